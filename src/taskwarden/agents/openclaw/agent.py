"""The daemon's way in. Where there is no OpenClaw it costs one query and one stat."""

import os

from taskwarden.agents.openclaw.config import binding_file
from taskwarden.agents.openclaw.entry import memory_key
from taskwarden.warden import Warden


def follow(warden: Warden) -> float | None:
    bound, reader = os.path.exists(binding_file(warden.settings)), warden.reader
    if not bound and not reader.recall(memory_key(reader)):
        return None
    from taskwarden.agents.openclaw.tracking import poller

    return poller.poll(warden, bound)
