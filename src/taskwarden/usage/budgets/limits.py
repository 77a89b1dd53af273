"""Which budget holds for a task, or for today, and how much of it is used."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TypedDict

from taskwarden.config.spending import BudgetSettings
from taskwarden.core.family import MAX_DEPTH
from taskwarden.core.task import Task
from taskwarden.store import memos
from taskwarden.store.ledger import Ledger
from taskwarden.store.memos import Memo
from taskwarden.store.task_body import BadRow
from taskwarden.text.amounts import parse_amount
from taskwarden.text.since import start_of_day
from taskwarden.usage import totals
from taskwarden.usage.budgets import levels
from taskwarden.usage.budgets.levels import Standing

# What stands for the whole day where a task's id would.
TODAY = "today"


class DayNotes(TypedDict):
    began_at: float
    budget: str  # in place of `per_day`, for this day only
    told: str


DAY = Memo[DayNotes]("budget:day")


def stops(ledger: Ledger) -> bool:
    return ledger.settings.section(BudgetSettings).action == "stop"


def of_task(ledger: Ledger, task: Task) -> Standing | None:
    """`per_task` is for tasks with no parent, whose total includes their children's."""
    usual = None if task.parent_id else ledger.settings.section(BudgetSettings).per_task
    if not (limit := parse_amount(task.budget) if task.budget else usual):
        return None
    return levels.standing(limit, totals.of_task(ledger.db, task.id), task.spent_before)


def day_notes(ledger: Ledger, now: float) -> DayNotes:
    began_at, notes = start_of_day(now, ledger.settings.zone), memos.read(ledger.db, DAY)
    return (
        notes if notes and notes["began_at"] == began_at else DayNotes(began_at=began_at, budget="", told="")
    )


def of_day(ledger: Ledger, now: float) -> Standing | None:
    notes = day_notes(ledger, now)
    limit = (
        parse_amount(notes["budget"]) if notes["budget"] else ledger.settings.section(BudgetSettings).per_day
    )
    return limit and levels.standing(limit, totals.overall(ledger.db, notes["began_at"]))


def day_is_closed(ledger: Ledger, now: float) -> bool:
    day = of_day(ledger, now) if stops(ledger) else None
    return bool(day and day.level == levels.OVER)


def lineage(ledger: Ledger, task_id: str | None) -> Iterator[Task]:
    """The task, then its ancestors."""
    with suppress(BadRow):
        for _ in range(MAX_DEPTH):
            if not (task := ledger.get(task_id) if task_id else None):
                return
            yield task
            task_id = task.parent_id
