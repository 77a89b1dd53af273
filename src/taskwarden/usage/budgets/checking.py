"""Looking at budgets whenever spend is stored, in the same transaction."""

from collections.abc import Collection, Mapping
from typing import Any

from taskwarden.core.change import alert_about
from taskwarden.core.effects import OWN_ID, Alert
from taskwarden.core.events import Amend, Remark
from taskwarden.core.states import AlertType
from taskwarden.core.task import Task, handle
from taskwarden.messages import spending as messages
from taskwarden.messages.words import Words, joined
from taskwarden.store.ledger import Ledger
from taskwarden.store.memos import Memo
from taskwarden.store.questions import presence
from taskwarden.text.amounts import Amount
from taskwarden.usage import totals
from taskwarden.usage.budgets import levels, limits, stopping
from taskwarden.usage.budgets.levels import OVER, Standing

# A task's last rows may be counted after its end. Anything later is history.
_JUST_ENDED = 600
_UNUSUAL = "unusual"
_UNPRICED = Memo[dict[str, float]]("budget:unpriced")
_UNPRICED_AGAIN = 7 * 86400


def check(ledger: Ledger, task_ids: Collection[str], now: float) -> None:
    """These ids' own totals have changed. One need not be a task's, and the spend may be old."""
    recent = _recent(ledger, task_ids, now)
    family = {task.id: task for task_id in recent for task in limits.lineage(ledger, task_id)}
    family = {
        key: task for key, task in family.items() if not task.result or task.result.at > now - _JUST_ENDED
    }
    for task in family.values():
        if standing := limits.of_task(ledger, task):
            _check_task(ledger, task, standing, now)
        elif task.running and not task.parent_id and task.budget_told != _UNUSUAL:
            _check_unusual(ledger, task, now)
    if day := limits.of_day(ledger, now):
        _check_day(ledger, day, family, now)


def _recent(ledger: Ledger, task_ids: Collection[str], now: float) -> list[str]:
    """A first intake names thousands, which are not worth reading one by one."""
    if len(task_ids) < 20:
        return sorted(task_ids)
    sql = "SELECT id FROM tasks WHERE status = 'running' UNION SELECT id FROM tasks WHERE ended_at > ?"
    return sorted(
        task_id for (task_id,) in ledger.db.execute(sql, (now - _JUST_ENDED,)) if task_id in task_ids
    )


def _check_task(ledger: Ledger, task: Task, standing: Standing, now: float) -> None:
    _check_priced(ledger, standing.limit, totals.of_task(ledger.db, task.id), task, now)
    over, stops = standing.level == OVER, limits.stops(ledger) and task.running
    why, name = messages.USED.say(**standing.words()), handle(task.id)
    stopped = over and stops and stopping.stop(ledger, task, why, name, standing, now)
    if not standing.is_news(task.budget_told):
        return
    if over:
        fate = messages.STOPS if stopped else messages.CANNOT_STOP if stops else messages.GOES_ON
    else:
        fate = messages.WILL_STOP if stops else messages.GOES_ON
    task = ledger.apply(Amend(task.id, now, budget_told=standing.mark))
    title = messages.OVER_TITLE if over else messages.NEAR_TITLE
    raising = _raising(name, standing) if task.running else {}
    _tell(ledger, task, now, title, _joined(why, fate if task.running or stopped else None), **raising)


def _check_day(ledger: Ledger, day: Standing, family: Mapping[str, Task], now: float) -> None:
    notes, over, stops = limits.day_notes(ledger, now), day.level == OVER, limits.stops(ledger)
    spenders = [task for task in family.values() if task.parent_id not in family]
    latest = max(spenders, key=lambda task: task.active_at, default=None)
    _check_priced(ledger, day.limit, totals.overall(ledger.db, notes["began_at"]), latest, now)
    why = messages.DAY_USED.say(**day.words())
    if day.is_news(notes["told"]):
        notes["told"] = day.mark
        ledger.remember(limits.DAY, notes)
        title = messages.DAY_OVER_TITLE if over else messages.DAY_NEAR_TITLE
        text = _joined(why, messages.DAY_STOPS if over and stops else None)
        own = {"title": title.say(), "text": text, **_raising(limits.TODAY, day)}
        ledger.announce(general_alert(AlertType.BUDGET, latest, now, own))
    if over and stops:
        free = [key for key in family if not stopping.is_stopped(ledger, key)]
        for task in spenders:
            stopping.stop(ledger, task, why, limits.TODAY, day, now)
        # The day's own alert names no task, and comes only once.
        halted = {key: family[key] for key in free if stopping.is_stopped(ledger, key)}
        for task in halted.values():
            if task.parent_id not in halted:
                _tell(ledger, task, now, messages.DAY_STOPPED_TITLE, why, **_raising(limits.TODAY, day))


def _check_unusual(ledger: Ledger, task: Task, now: float) -> None:
    """Only what it has spent since a person last prompted it counts."""
    db = ledger.db
    spend = totals.of_task(db, task.id) or totals.Spend()
    least = levels.measure_of(spend)
    if levels.used(spend, least) < least.value or presence.read(db).here_until(now) > now:
        return
    used = levels.used(totals.of_task_since(db, task.id, max(task.requested_at, task.created_at) - 1), least)
    if used < least.value:
        return
    usual, far = levels.usual_and_far(least, totals.of_finished(db, 50))
    if used >= far:
        task = ledger.apply(Amend(task.id, now, budget_told=_UNUSUAL))
        figures = {
            name: levels.in_words(least._replace(value=value or 0))
            for name, value in (("used", used), ("usual", usual))
        }
        text = (messages.UNUSUAL if usual else messages.MUCH).say(**figures)
        limit = Standing(least, levels.used(spend, least)).doubled
        advice = messages.TO_LIMIT.say(id=handle(task.id), amount=limit)
        _tell(ledger, task, now, messages.UNUSUAL_TITLE, text, advice=advice)


def _check_priced(
    ledger: Ledger, limit: Amount, spend: totals.Spend | None, task: Task | None, now: float
) -> None:
    """A budget that cannot see what is spent would otherwise stay silent."""
    if limit.unit != "usd" or not spend or not spend.unpriced:
        return
    told = {model: at for model, at in (ledger.recall(_UNPRICED) or {}).items() if now - at < _UNPRICED_AGAIN}
    if models := [model for model in spend.unpriced if model not in told]:
        ledger.remember(_UNPRICED, told | dict.fromkeys(models, now))
        own = {
            "title": messages.UNPRICED_TITLE.say(),
            "text": messages.UNPRICED.say(models=", ".join(models)),
            "advice": messages.SET_PRICE.say(),
        }
        ledger.announce(general_alert(AlertType.BUDGET, task, now, own))


def _joined(text: str, more: Words | None) -> str:
    return joined(" ", (text, more.say())) if more else text


def _raising(name: str, standing: Standing) -> dict[str, Any]:
    return {"advice": messages.TO_RAISE.say(id=name, amount=standing.doubled), "raises": name}


def _tell(ledger: Ledger, task: Task, now: float, title: Words, text: str, **own: Any) -> None:
    ledger.apply(Remark(task.id, now, text))
    alert = alert_about(task, AlertType.BUDGET, now, text)
    ledger.announce(alert._replace(extra={**alert.extra, "title": title.say(), "text": text, **own}))


def general_alert(type: AlertType, task: Task | None, now: float, own: Mapping[str, Any]) -> Alert:
    """It is about no one task, but where nobody else is named, it goes to this one's people."""
    people = {"last_user": task.notify_user, "last_requester": task.requester} if task else {}
    default_user = alert_about(task, type, now).default_user if task else ""
    return Alert(
        type,
        OWN_ID,
        "",
        "",
        now,
        detail=own["text"],
        default_user=default_user,
        extra={**own, **people},
    )
