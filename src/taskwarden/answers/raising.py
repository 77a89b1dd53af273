"""A person sets or raises a budget."""

from taskwarden.core.errors import Refusal
from taskwarden.core.events import Amend, Remark
from taskwarden.core.links import TaskLink
from taskwarden.core.task import handle
from taskwarden.messages import spending as messages
from taskwarden.messages.words import joined
from taskwarden.store import tasks
from taskwarden.text.amounts import Amount
from taskwarden.usage.budgets import checking, limits, stopping
from taskwarden.wake import now as waking
from taskwarden.warden import Warden


def set_budget(warden: Warden, task_id: str | None, amount: Amount | None, by: str) -> str:
    """Of a task or, with None, of today. No amount doubles it. Returns what has been done, in words."""
    now = warden.now()
    warden.drain()
    marked = tasks.running(warden.db, warden.host, link=TaskLink.OVER_BUDGET)
    with warden.ledger() as ledger:
        ledger.db.lock("usage")
        task = None if task_id is None else warden.get(task_id)
        if task and not task.running:
            raise Refusal(messages.ALREADY_ENDED.say(id=task.id))
        standing = limits.of_task(ledger, task) if task else limits.of_day(ledger, now)
        if not (amount := amount or (standing and standing.doubled)):
            raise Refusal(messages.NO_BUDGET.say())
        if task:
            ledger.apply(Amend(task.id, now, budget=str(amount)))
            ledger.apply(Remark(task.id, now, messages.SET_BY.say(amount=amount, by=by)))
        else:
            notes = limits.day_notes(ledger, now)
            notes["budget"] = str(amount)
            ledger.remember(limits.DAY, notes)
        checking.check(ledger, [task.id] if task else [], now)  # it may be less than is spent already
    stopping.enforce(warden)
    done = messages.RAISED if task else messages.DAY_RAISED
    lines = [done.say(id=task and handle(task.id), amount=amount)]
    for halted in marked:
        is_free = TaskLink.OVER_BUDGET not in warden.get(halted.id).links
        if is_free and halted.reply == halted.links[TaskLink.OVER_BUDGET]:  # we ended its turn
            try:
                waking.wake(warden, halted.id, message=messages.GO_ON.say())
            except Refusal:
                lines.append(messages.PROMPT_IT.say(id=handle(halted.id)))
    return joined("\n", lines)
