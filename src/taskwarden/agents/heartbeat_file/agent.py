"""A follower of the heartbeat file, and the progress file, that an agent writes by hand."""

from taskwarden.config.wake import Wake
from taskwarden.core.errors import Finished
from taskwarden.warden import Warden

_LOOK_EVERY = 0.5


def follow(warden: Warden) -> float | None:
    if not warden.settings.section(Wake).heartbeat_file:
        return None
    from taskwarden.agents.heartbeat_file.poller import FileReader

    # A daemon that has the file from config.toml serves other tasks too, and waits for the next run.
    if FileReader(warden).both() and "heartbeat_file" in warden.settings.flags.get("wake", ()):
        raise Finished
    return _LOOK_EVERY
