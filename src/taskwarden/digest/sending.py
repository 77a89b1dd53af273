"""Sending the digest, when asked or on its schedule."""

from collections.abc import Sequence
from datetime import UTC, datetime

from taskwarden.config.spending import DigestSettings
from taskwarden.core.effects import PEOPLE, Alert
from taskwarden.core.states import AlertType
from taskwarden.digest import wording
from taskwarden.digest.gathering import Project, gather
from taskwarden.messages import digest as messages
from taskwarden.store import memos
from taskwarden.store.memos import Memo
from taskwarden.store.search.index import load_readable
from taskwarden.text.durations import span
from taskwarden.usage.budgets.checking import general_alert
from taskwarden.warden import Warden

DAY = 86400
# When the schedule was last seen to, by any host, and when it last sent one.
_LAST = Memo[list[float]]("digest:last")
_LOOK_AGAIN = 30.0


def alert(warden: Warden, projects: Sequence[Project], since: float) -> Alert:
    now, total = warden.now(), wording.whole(projects)
    own = {
        "title": messages.TITLE.say(span=span(round(now - since, -1))),
        "text": wording.for_phone(projects),
        "advice": messages.ADVICE.say(),
    }
    some = next(iter(total.waiting + total.failed + total.finished), None)
    task = load_readable(warden.db, some.task_id) if some else None
    return general_alert(AlertType.DIGEST, task, now, own)


def poll(warden: Warden) -> float | None:
    """A time that was missed, in sleep or downtime, is made up once. With no news, nothing is sent."""
    if not (schedule := warden.settings.section(DigestSettings).schedule):
        return None
    from cronsim import CronSim

    now, last = warden.now(), memos.read(warden.db, _LAST)
    if not last or last[0] > now:
        with warden.ledger() as ledger:
            ledger.remember(_LAST, last := [now, 0])
    times = CronSim(schedule, datetime.fromtimestamp(last[0], warden.settings.zone))
    if (wait := next(times, datetime(2999, 1, 1, tzinfo=UTC)).timestamp() - now) > 0:
        return float(min(wait, _LOOK_AGAIN))
    since = last[1] or now - DAY
    projects = gather(warden, since)
    with warden.ledger() as ledger:
        if ledger.recall(_LAST) == last:
            ledger.remember(_LAST, [now, now])
            if projects:
                ledger.announce(alert(warden, projects, since), lanes=[PEOPLE])
    return 0
