"""The lane worker for people: it addresses new alerts, sends one message, or turns to the fallback."""

from taskwarden.core.effects import CARDS, PEOPLE
from taskwarden.messages.words import say
from taskwarden.notify import dispatch, fallback
from taskwarden.notify.addressing import Addresser
from taskwarden.notify.chat import cards
from taskwarden.notify.sender import Sender, exclusive
from taskwarden.store import deliveries, hosts
from taskwarden.store.outbox import Row
from taskwarden.system import daemon_contact
from taskwarden.warden import Warden

_BATCH = 500
# Another process may have this channel's credentials in its environment, and gets this long to use them.
_LEFT_FOR_OTHERS = 600
_LEFT_FOR_HOSTS = 5
_LOOK_AGAIN = 10.0


def step(warden: Warden, lane: str, task_id: str | None = None) -> float | None:
    addresser, outbox = Addresser(warden.settings), warden.outbox
    if lane == PEOPLE:
        with exclusive(warden):
            settled = [
                dispatch.address(outbox, addresser, row, may_pass=_others_will_look(warden, row, task_id))
                for row in outbox.due(PEOPLE, _BATCH, task_id)
            ]
        return 0 if any(settled) else None
    if lane == deliveries.TIMERS:
        return fallback.step(warden, addresser, task_id)
    if lane == CARDS:
        return cards.step(warden, addresser.channels, task_id)
    if channel := addresser.channels.get(lane):
        pause = Sender(warden, addresser, channel).step(task_id)
        # A long wait may be cut short by `notify retry`, or by new settings.
        return pause and min(pause, _LOOK_AGAIN)
    with exclusive(warden):
        for row in deliveries.abandoned(outbox, lane, _LEFT_FOR_OTHERS):
            if delivery := dispatch.open_delivery(outbox, row):
                dispatch.give_up(
                    outbox,
                    addresser,
                    row,
                    delivery,
                    say("{channel} is not configured any more", channel=lane),
                )
    return _LOOK_AGAIN


def _others_will_look(warden: Warden, row: Row, task_id: str | None) -> bool:
    """Whether a new alert will soon be seen by a daemon, which may have channels that this process lacks."""
    if row.target:  # a retry, whose outcome someone is waiting for
        return False
    if task_id is not None and daemon_contact.runs(warden.settings.home):
        return True
    now, timeout = warden.outbox.now(), warden.settings.general.host_timeout
    return now - row.due_at < _LEFT_FOR_HOSTS and any(
        host.name != warden.host and now - (host.seen_at or 0) < timeout for host in hosts.everyone(warden.db)
    )
