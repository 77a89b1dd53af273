"""A task's spend and budget, as JSON and in words. None for the task is today."""

from taskwarden.core.task import Task
from taskwarden.formats import replies
from taskwarden.messages import spending as messages
from taskwarden.text.clean import Json
from taskwarden.usage import totals
from taskwarden.usage.budgets.levels import Standing
from taskwarden.warden import Warden


def standing_of(warden: Warden, task: Task | None) -> Standing | None:
    if task and not (task.budget or warden.settings.has("budget")):  # spares `status` the import of the rules
        return None
    from taskwarden.usage.budgets import limits

    return limits.of_task(warden.reader, task) if task else limits.of_day(warden.reader, warden.now())


def budget_json(warden: Warden, task: Task | None) -> Json:
    if not (standing := standing_of(warden, task)):
        return {"budget": None}
    limit = standing.limit
    return {
        "budget": {
            "limit": limit.value,
            "unit": limit.unit,
            "used": standing.used if standing.known else None,
            "percent": standing.percent if standing.known else None,
        }
    }


def budget_line(warden: Warden, task: Task | None) -> str:
    standing, words = standing_of(warden, task), messages.USED if task else messages.DAY_USED
    if not standing:
        return ""
    words = words if standing.known else messages.USE_UNKNOWN
    return words.say(**standing.words())


def report_json(warden: Warden, task: Task, total: totals.Spend, *, added: bool) -> Json:
    """The answer to a report of spend."""
    reply = {"ok": True, "task_id": task.id, "added": added, **total.figures(), "unpriced": total.unpriced}
    return reply | budget_json(warden, task)


def status_json(warden: Warden, task: Task) -> Json:
    spend, reply = (
        totals.json_of(totals.of_task(warden.db, task.id)),
        replies.status(task, warden.settings.zone),
    )
    reply["result"] = reply["result"] and reply["result"] | spend
    return reply | spend | budget_json(warden, task)
