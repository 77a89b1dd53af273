"""Pinging a dead-man URL, so that someone else notices when we fall silent."""

import time

from taskwarden.config.service_env import variable
from taskwarden.core.errors import Refusal
from taskwarden.system import daemon_contact
from taskwarden.warden import Warden


def poll(warden: Warden) -> float | None:
    settings = warden.settings
    if not (settings.has("notify") or variable(settings, "TASKWARDEN_DEADMAN_URL")):
        return None
    from taskwarden.config.channels import DeadmanSettings, with_environment

    config = with_environment(settings, DeadmanSettings)
    if not config.url:
        return None
    # This thread outlives a loop that is stuck, and must not vouch for it.
    beat = daemon_contact.last_beat(settings.home)
    if beat is not None and time.time() - beat > daemon_contact.STUCK_SECONDS:
        return min(config.every, daemon_contact.BEAT_SECONDS)
    from taskwarden.notify import http
    from taskwarden.notify.channel import Undelivered

    try:
        status = http.request("GET", config.url).status
    except Undelivered as error:
        raise Refusal(f"the dead-man ping failed: {error}") from None
    if status >= 300:
        raise Refusal(f"the dead-man ping failed: HTTP {status}")
    return max(config.every, 0.1)
