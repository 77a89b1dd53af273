"""Outcomes, stalls and durations: by agent, over time, and since the beginning."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from taskwarden.core.states import Status
from taskwarden.store.search.index import DURATION_BUCKETS
from taskwarden.store.sql.database import Database

END_OF_TIME = 1e18


class Tally:
    """Of ended tasks."""

    def __init__(self, parts: Iterable["Tally"] = ()) -> None:
        self.counts, self.stalls, self.seconds = Counter[Status](), 0, 0.0
        for part in parts:
            self.add(part.counts, part.stalls, part.seconds)

    def add(self, counts: dict[Status, int], stalls: int, seconds: float) -> None:
        self.counts.update(counts)
        self.stalls += stalls
        self.seconds += seconds

    @property
    def ended(self) -> int:
        return self.counts.total()

    @property
    def success_rate(self) -> float | None:
        """A cancelled task is neither a success nor a failure."""
        judged = self.ended - self.counts[Status.CANCELLED]
        return self.counts[Status.COMPLETED] / judged if judged else None

    @property
    def mean(self) -> float:
        return self.seconds / self.ended if self.ended else 0.0


class Totals(NamedTuple):
    """Since the store was made. These never fall."""

    endings: Counter[Status]
    stalls: int
    buckets: list[int]  # endings by DURATION_BUCKETS, and one more for longer ones
    seconds: float


def by_agent(db: Database, since: float = 0, until: float = END_OF_TIME) -> dict[str, Tally]:
    """The tasks that ended in that time."""
    tallies: dict[str, Tally] = {}
    for agent, status, count, stalls, seconds in db.execute(
        "SELECT agent, status, count(*), sum(stalls), sum(duration) FROM digests"
        " WHERE ended_at >= ? AND ended_at < ? GROUP BY status, agent",
        (since, until),
    ):
        tallies.setdefault(agent, Tally()).add({status: count}, stalls, seconds)
    return tallies


def running_by_agent(db: Database) -> dict[str, tuple[int, int]]:
    """How many tasks each has running, and how often those have stalled."""
    sql = "SELECT agent, count(*), sum(stalls) FROM tasks WHERE status = 'running' GROUP BY agent"
    return {agent: (count, stalls) for agent, count, stalls in db.execute(sql)}


def spread(db: Database, agent: str, since: float, ended: int) -> tuple[float, float]:
    """The median and the 90th percentile of the durations of an agent's `ended` tasks since then."""

    def at_rank(rank: int, count: int) -> float:
        rows = db.execute(
            "SELECT duration FROM digests WHERE agent = ? AND ended_at >= ?"
            f" ORDER BY duration DESC LIMIT {count} OFFSET {ended - rank}",
            (agent, since),
        )
        return float(sum(row[0] for row in rows) / max(len(rows), 1))

    return at_rank(ended // 2 + 1, 2 - ended % 2), at_rank(math.ceil(0.9 * ended), 1)


def agents(db: Database, most: int) -> list[str]:
    """By name. Hops along the index, as there are few agents and many tasks."""
    names: list[str] = []
    while len(names) < most and (
        name := db.value("SELECT min(agent) FROM digests WHERE agent > ?", (names[-1] if names else "",))
    ):
        names.append(name)
    return names


def totals(db: Database) -> Totals:
    endings, buckets, stalls, seconds = Counter[Status](), [0] * (len(DURATION_BUCKETS) + 1), 0, 0.0
    # A running task's latest stalls are added to the table only when it ends; one statement sees both.
    for status, bucket, count, its_seconds, its_stalls in db.execute(
        "SELECT status, bucket, endings, seconds, stalls FROM totals UNION ALL"
        " SELECT t.status, 0, 0, 0, t.stalls - d.stalls FROM tasks t JOIN digests d ON task_id = id"
        " WHERE t.status = 'running' AND t.stalls > 0"
    ):
        endings[status] += count
        buckets[bucket] += count
        stalls, seconds = stalls + its_stalls, seconds + its_seconds
    return Totals(endings, stalls, buckets, seconds)
