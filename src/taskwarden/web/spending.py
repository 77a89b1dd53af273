"""Spend, budgets and quotas as the pages and `top` show them."""

from typing import NamedTuple
from urllib.parse import quote

from taskwarden.agents.meter import Quota
from taskwarden.core.links import TaskLink
from taskwarden.core.task import Task
from taskwarden.text.since import start_of_day
from taskwarden.usage import quotas, totals
from taskwarden.usage.budgets import levels, limits
from taskwarden.usage.budgets.levels import Standing
from taskwarden.usage.totals import Spend
from taskwarden.warden import Warden


class Budget(NamedTuple):
    task: Task | None  # None is today
    standing: Standing
    spend: Spend | None

    @property
    def used(self) -> str:
        """Empty if unknown."""
        limit, used, known = self.standing
        lacks_a_part = limit.unit == "usd" and bool(self.spend and self.spend.unpriced)
        return levels.in_words(limit._replace(value=used)) + "+" * lacks_a_part if known else ""

    @property
    def tone(self) -> str:
        return {levels.OVER: "bad", levels.NEAR: "warn"}.get(self.standing.level, "good")

    @property
    def path(self) -> str:
        """Where a new amount is posted."""
        return f"/api/tasks/{quote(self.task.id, safe='')}/budget" if self.task else "/api/budget"


class Today(NamedTuple):
    spend: Spend | None
    budget: Budget | None
    quotas: list[tuple[str, Quota]]  # each with its agent


def today(warden: Warden) -> Today:
    now = warden.now()
    spend = totals.grouped(warden.db, (), start_of_day(now, warden.settings.zone)).get(())
    standing, known = limits.of_day(warden.reader, now), quotas.current(warden.db, warden.host, now)
    windows = [(agent, quota) for agent in sorted(known) for quota in known[agent]]
    return Today(spend, standing and Budget(None, standing, spend), windows)


def budget_of(warden: Warden, task: Task) -> Budget | None:
    standing = limits.of_task(warden.reader, task)
    return standing and Budget(task, standing, totals.of_task(warden.db, task.id))


def holding(warden: Warden, day: Budget | None, task: Task) -> Budget | None:
    """The budget that keeps it stopped: its own, an ancestor's or today's."""
    if not task.running or TaskLink.OVER_BUDGET not in task.links:
        return None
    budgets = (*(budget_of(warden, one) for one in limits.lineage(warden.reader, task.id)), day)
    return next((one for one in budgets if one and one.standing.level == levels.OVER), None)
