"""Stopping what is over its budget, and letting it go on once it no longer is."""

from taskwarden.agents.base import ask_each
from taskwarden.core.events import Amend, End
from taskwarden.core.family import MAX_DEPTH
from taskwarden.core.links import TaskLink
from taskwarden.core.states import Status
from taskwarden.core.task import Task
from taskwarden.messages import spending as messages
from taskwarden.store import tasks
from taskwarden.store.ledger import Ledger
from taskwarden.usage.budgets import levels, limits
from taskwarden.usage.budgets.levels import Standing
from taskwarden.warden import Warden


def stop(
    ledger: Ledger, task: Task, why: str, name: str, standing: Standing, now: float, depth: int = 0
) -> bool:
    """With all below it. Each is marked; a command of ours is ended, and a session left to `enforce`.

    Returns whether there was a way to stop any of them. `name` is that of the budget.
    """
    task = ledger.get(task.id) or task
    below = ledger.children(task.id, running=True) if depth < MAX_DEPTH else []
    stopped = [stop(ledger, child, why, name, standing, now, depth + 1) for child in below]
    if not (task.running and (task.supervised or ask_each(ledger.settings, lambda one: one.can_stop(task)))):
        return any(stopped)
    if TaskLink.OVER_BUDGET not in task.links:
        said = messages.STOPPED.say(why=why, id=name, amount=standing.doubled)
        ledger.apply(Amend(task.id, now, links={TaskLink.OVER_BUDGET: said}))
    if task.supervised:
        ledger.apply(End(task.id, now, Status.CANCELLED, messages.ENDED.say(why=why), quiet=True))
    return True


def is_stopped(ledger: Ledger, task_id: str) -> bool:
    task = ledger.get(task_id)
    return task is not None and TaskLink.OVER_BUDGET in task.links


def enforce(warden: Warden) -> None:
    """Have each agent keep just the marked tasks stopped. A raise, a new day or new settings lift a mark."""
    marked, now = tasks.running(warden.db, warden.host, link=TaskLink.OVER_BUDGET), warden.now()
    if free := [task for task in marked if not _is_over(warden.reader, task, now)]:
        with warden.ledger() as ledger:
            for task in free:
                ledger.apply(Amend(task.id, now, links={TaskLink.OVER_BUDGET: ""}))
    held = [task for task in marked if task not in free]
    ask_each(warden.settings, lambda agent: agent.keep_stopped(warden, list(filter(agent.can_stop, held))))


def _is_over(ledger: Ledger, task: Task, now: float) -> bool:
    standings = (limits.of_task(ledger, one) for one in limits.lineage(ledger, task.id))
    over = limits.stops(ledger) and any(standing and standing.level == levels.OVER for standing in standings)
    return over or limits.day_is_closed(ledger, now)
