"""Knowing that the store is still the one that the daemon has been watching.

The daemon writes a rising number into the store, and then into the home. A store with a lower one has been
put in its place, and lacks the running tasks until the daemon has carried them over.
"""

import os
import time
from contextlib import suppress

from taskwarden.core.errors import Unavailable
from taskwarden.messages.words import say
from taskwarden.store import memos
from taskwarden.store.memos import Memo
from taskwarden.store.sql.database import Database
from taskwarden.system import daemon_contact

_FILE = "daemon.serial"


def _memo(host: str) -> Memo[int]:
    return Memo(f"serial:{host}")


def stored(db: Database, host: str) -> int:
    return memos.read(db, _memo(host)) or 0


def advance(db: Database, host: str, last: int) -> int:
    memos.write(db, _memo(host), serial := max(time.time_ns(), last + 1))
    return serial


def publish(home: str, serial: int) -> None:
    with (
        suppress(OSError),
        open(os.open(os.path.join(home, _FILE), os.O_WRONLY | os.O_CREAT, 0o600), "w") as file,
    ):
        file.write(f"{serial:<20}")


def require_same(db: Database, host: str, home: str) -> None:
    with suppress(OSError, ValueError), open(os.path.join(home, _FILE)) as file:
        if int(file.read()) > stored(db, host) and daemon_contact.send(home, b""):
            raise Unavailable(say("The store {name} has just been replaced", name=db.name))
