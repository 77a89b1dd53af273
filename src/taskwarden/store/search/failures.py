"""What keeps going wrong: failed and timed-out tasks, grouped by step and by cause."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from taskwarden.core.states import Status
from taskwarden.core.task import Task
from taskwarden.store.search.causes import telling_line
from taskwarden.store.search.similar import Goals
from taskwarden.store.search.terms import fold
from taskwarden.store.sql.database import Database

MOST_PATTERNS = 10
EXAMPLES = 3
# A later success is offered as the way out, so it must be more than loosely related.
LEAST_LIKENESS = 0.3
_RECENT = 1500  # what came later is among the newest entries, so a small budget finds it


class Failure(NamedTuple):
    at: float
    n: int
    step: str
    cause: str
    agent: str
    status: Status


class Example(NamedTuple):
    task_id: str
    goal: str
    status: Status
    error: str
    at: float


class Pattern(NamedTuple):
    name: str
    failures: list[Failure]  # newest first

    def agents(self) -> dict[str, int]:
        """How often each failed, commonest first."""
        return dict(Counter(failure.agent for failure in self.failures).most_common())


class Explained(NamedTuple):
    pattern: Pattern
    examples: list[Example]
    later_success: Task | None


def failures(db: Database, *, step: str = "", since: float = 0) -> list[Failure]:
    """Newest first. `step` is any part of a step's name."""
    rows = db.execute(
        "SELECT ended_at, n, step, cause, agent, status FROM digests"
        " WHERE cause IS NOT NULL AND ended_at >= ? ORDER BY ended_at DESC, n DESC",
        (since,),
    )
    wanted = fold(step.strip())
    return list(map(Failure._make, (row for row in rows if wanted in fold(row[2])) if wanted else rows))


def patterns(found: Iterable[Failure], field: str) -> list[Pattern]:
    """The commonest, and the most recent among equals. Letter case does not part them."""
    groups, column = defaultdict[str, list[Failure]](list), Failure._fields.index(field)
    for failure in found:
        groups[str(failure[column]).lower()].append(failure)
    commonest = sorted(groups.values(), key=len, reverse=True)[:MOST_PATTERNS]
    return [Pattern(getattr(group[0], field), group) for group in commonest]


def explain(db: Database, found: Iterable[Pattern]) -> list[Explained]:
    """Each pattern with its latest examples, and a task like one of them that completed afterwards."""
    goals = Goals(db, budget=_RECENT)

    @cache
    def later_success(example: Example) -> Task | None:
        matches = goals.like(example.goal, k=1, status="completed", after=example.at)
        return next((task for task, similarity in matches if similarity >= LEAST_LIKENESS), None)

    explained = []
    for pattern in found:
        examples = _examples(db, pattern)
        explained.append(Explained(pattern, examples, next(filter(None, map(later_success, examples)), None)))
    return explained


def _examples(db: Database, pattern: Pattern) -> list[Example]:
    numbers = ", ".join(str(failure.n) for failure in pattern.failures[:EXAMPLES])
    rows = db.execute(
        "SELECT id, goal, t.status, output, t.ended_at FROM digests JOIN tasks t ON id = task_id"
        f" WHERE n IN ({numbers}) ORDER BY t.ended_at DESC, n DESC"
    )
    return [
        Example(task_id, goal, status, telling_line(output or "") if status == "failed" else "", at)
        for task_id, goal, status, output, at in rows
    ]
