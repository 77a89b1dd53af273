"""A little disk space held back, so that a full disk can still be reported."""

import os
from contextlib import suppress

from taskwarden.core.effects import PEOPLE
from taskwarden.core.result import own_trouble
from taskwarden.core.states import AlertType
from taskwarden.messages import tasks as messages
from taskwarden.system.files import disk_is_full, free_bytes, write_atomic
from taskwarden.warden import Warden

SIZE = 1 << 20


def disk_has_room(warden: Warden) -> bool:
    """When the disk fills, spend the reserve on one alert; lay it in again once there is plenty."""
    home = warden.settings.home
    path = os.path.join(home, "reserve")
    if not disk_is_full(home):
        if not os.path.exists(path) and free_bytes(home) > 8 * SIZE:
            with suppress(OSError):
                write_atomic(path, os.urandom(SIZE))  # zeros might be compressed away
        return True
    if os.path.exists(path):
        os.unlink(path)
        alert = own_trouble(
            AlertType.DISK_FULL,
            "taskwarden",
            home,
            warden.now(),
            warden.settings.language,
            messages.DISK_FULL,
            home=home,
        )
        with warden.ledger() as ledger:
            ledger.announce(alert, lanes=[PEOPLE])
    return False
