"""Warning once before an agent's quota runs out."""

from collections.abc import Iterable

from taskwarden.agents.base import agent_named
from taskwarden.agents.meter import Quota
from taskwarden.core.links import TaskLink
from taskwarden.core.states import AlertType
from taskwarden.messages import spending as messages
from taskwarden.messages.words import joined
from taskwarden.store import tasks
from taskwarden.store.ledger import Ledger
from taskwarden.store.memos import Memo
from taskwarden.text.durations import span
from taskwarden.usage import quotas
from taskwarden.usage.budgets.checking import general_alert

_WARN_FROM = 0.8
# With less than this left, an attempt at a task will not get through.
_SPENT = 0.97
# An old transcript is no news.
_FRESH = 900
# Where no reset is named, a report is believed this long.
_UNNAMED_RESET = 3600


def note(ledger: Ledger, agent: str, reported: Iterable[Quota], now: float) -> None:
    if not quotas.keep(ledger.db, ledger.host, agent, reported):
        return
    memo = Memo[dict[str, float]](f"quota told:{ledger.host}:{agent}")  # by window, until when that holds
    told = ledger.recall(memo) or {}
    for quota in quotas.current(ledger.db, ledger.host, now).get(agent, ()):
        if quota.used >= _WARN_FROM and now - quota.at < _FRESH:
            # One that has run out is told as `rate_limited`.
            if quota.used < 1 and told.get(quota.window, 0) <= now:
                _warn(ledger, agent, quota, now)
            ledger.remember(memo, told := told | {quota.window: quota.resets_at or now + 5 * _UNNAMED_RESET})


def _warn(ledger: Ledger, agent: str, quota: Quota, now: float) -> None:
    said = messages.QUOTA.say(percent=quota.percent, window=quota.window)
    resets = messages.RESETS.say(span=span(quota.resets_at - now)) if quota.resets_at else ""

    known = agent_named(ledger.settings, agent)
    own = {
        "title": messages.QUOTA_TITLE.say(agent=(known and known.title) or agent),
        "text": joined(" ", (said, resets)),
        "advice": messages.QUOTA_ADVICE.say(),
    }
    sessions = tasks.running(ledger.db, ledger.host, link=TaskLink.PROGRAM, value=agent)
    latest = max(sessions, key=lambda task: task.active_at, default=None)
    alert = general_alert(AlertType.QUOTA, latest, now, own)
    ledger.announce(alert._replace(agent=agent, until=quota.resets_at))


def spent(ledger: Ledger, agent: str, now: float) -> Quota | None:
    """A quota of this agent's that new work is sure to hit."""
    found = quotas.current(ledger.db, ledger.host, now).get(agent, ())
    return next((q for q in found if q.used >= _SPENT and (q.resets_at or now - q.at < _UNNAMED_RESET)), None)
