"""Pinging a dead-man URL, so that someone else notices when we fall silent."""

import time

from taskwarden.config.service_env import variable
from taskwarden.core.effects import Alert
from taskwarden.core.errors import TryLater
from taskwarden.core.states import AlertType
from taskwarden.messages.words import say
from taskwarden.store.sql import schema
from taskwarden.system import daemon_contact
from taskwarden.warden import Warden

_LATE_SCAN, _LOOK_AGAIN = 5.0, 2.0
# Healthchecks takes five pings a minute.
_RETRY = 20.0


def poll(warden: Warden) -> float | None:
    settings = warden.settings
    if not (settings.has("notify") or variable(settings, "TASKWARDEN_DEADMAN_URL")):
        return None
    from taskwarden.config.channels import DeadmanSettings, with_environment

    config = with_environment(settings, DeadmanSettings)
    if not config.url:
        return None
    if not _alert_could_leave(warden):
        return min(config.every, _LOOK_AGAIN)
    from taskwarden.notify import http
    from taskwarden.notify.channel import Undelivered

    try:
        reply = http.request("GET", config.url)
        # Healthchecks answers 200 even so.
        ignored = reply.raw.strip() in (b"OK (not found)", b"OK (rate limited)")
        if reply.status >= 300 or ignored:
            raise Undelivered(reply.raw.decode() if ignored else f"HTTP {reply.status}")
    except Undelivered as error:
        raise TryLater(
            say("the dead-man ping failed: {error}", error=error), max(min(config.every, _RETRY), 0.1)
        ) from None
    return max(config.every, 0.1)


def _alert_could_leave(warden: Warden) -> bool:
    from taskwarden.notify.addressing import Addresser
    from taskwarden.notify.trying import attempt
    from taskwarden.store import deliveries

    settings, outbox = warden.settings, warden.outbox
    # This thread outlives a loop that is stuck, and must not vouch for it.
    beat = daemon_contact.last_beat(settings.home)
    if beat is not None and time.time() - beat > _LATE_SCAN:
        return False
    with warden.ledger() as ledger:
        schema.verify(ledger.db)
    addresser = Addresser(settings)
    ways = [channel for channel in addresser.channels.values() if channel.name != "desktop"]
    if not ways:
        return not (settings.mistake or addresser.mistakes) and deliveries.last_reached_someone(outbox)
    since = deliveries.all_failing_since(outbox)
    if since is not None and outbox.now() - since >= _LATE_SCAN:
        return False
    # A personal channel's probe is a login, which vendors count. It needs someone to write to.
    if any(channel.personal for channel in ways) and (
        addresser.plan(Alert(AlertType.STALE, "", "", "", warden.now())).destinations
        or deliveries.last_reached_someone(outbox)
    ):
        return True
    return any(not attempt(channel, channel.probe) for channel in ways if not channel.personal)
