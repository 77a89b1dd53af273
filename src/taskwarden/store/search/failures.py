"""What keeps going wrong: failed and timed-out tasks, grouped by step and by cause."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from taskwarden.core.states import Status
from taskwarden.core.task import Task
from taskwarden.store import tasks
from taskwarden.store.search import index
from taskwarden.store.search.same_work import later_successes
from taskwarden.store.search.selection import UNSUCCESSFUL, Selection
from taskwarden.store.search.similar import Goals
from taskwarden.store.search.terms import fold
from taskwarden.store.sql.database import Database

MOST_PATTERNS = 10
EXAMPLES = 3
# A similar success is offered as a hint, so it must be more than loosely related.
LEAST_LIKENESS = 0.3
_RECENT = 1500  # what came later is among the newest entries, so a small budget finds it


class Failure(NamedTuple):
    at: float
    n: int
    step: str
    cause: str
    agent: str
    status: Status


class Pattern(NamedTuple):
    name: str
    failures: list[Failure]  # newest first

    def agents(self) -> dict[str, int]:
        """How often each failed, commonest first."""
        return dict(Counter(failure.agent for failure in self.failures).most_common())


class Explained(NamedTuple):
    pattern: Pattern
    examples: list[Task]  # the latest
    made_good: int  # how many of its tasks' own work has succeeded since
    later_success: Task | None  # of the latest of those
    similar_success: Task | None  # if there is none: a later one with a goal like an example's


def failures(db: Database, among: Selection, *, in_step: str = "") -> list[Failure]:
    """Newest first. `in_step` is any part of a step's name."""
    index.renew_causes(db)
    where, params = among._replace(status=UNSUCCESSFUL).where(db)
    columns = "ended_at, n, step, cause, agent, status"
    rows = db.execute(f"SELECT {columns} FROM digests WHERE {where} ORDER BY ended_at DESC, n DESC", params)
    wanted = fold(in_step.strip())
    return list(map(Failure._make, (row for row in rows if wanted in fold(row[2])) if wanted else rows))


def patterns(found: Iterable[Failure], field: str) -> list[Pattern]:
    """The commonest first, and the most recent among equals. Letter case does not part them."""
    groups, column = defaultdict[str, list[Failure]](list), Failure._fields.index(field)
    for failure in found:
        groups[str(failure[column]).lower()].append(failure)
    commonest = sorted(groups.values(), key=len, reverse=True)
    return [Pattern(getattr(group[0], field), group) for group in commonest]


def explain(db: Database, among: Selection, found: Iterable[Pattern]) -> list[Explained]:
    """Each pattern of the failures `among` with its latest examples, and what has succeeded since."""
    goals = Goals(db, budget=_RECENT)
    successes = later_successes(db, *among._replace(status=UNSUCCESSFUL).where(db))

    @cache
    def similar_success(goal: str, after: float) -> Task | None:
        matches = goals.like(goal, k=1, status=Status.COMPLETED, after=after)
        return next((task for task, similarity in matches if similarity >= LEAST_LIKENESS), None)

    def explained(pattern: Pattern) -> Explained:
        examples = _examples(db, pattern)
        if same := [successes[failure.n] for failure in pattern.failures if failure.n in successes]:
            return Explained(pattern, examples, len(same), index.load_readable(db, same[0]), None)
        similar = (similar_success(task.goal, task.result.at) for task in examples if task.result)
        return Explained(pattern, examples, 0, None, next(filter(None, similar), None))

    return list(map(explained, found))


def _examples(db: Database, pattern: Pattern) -> list[Task]:
    numbers = ", ".join(str(failure.n) for failure in pattern.failures[:EXAMPLES])
    sql = f"SELECT id, body FROM digests JOIN tasks t ON id = task_id WHERE n IN ({numbers})"
    return tasks.readable(db.execute(f"{sql} ORDER BY t.ended_at DESC, n DESC"))
