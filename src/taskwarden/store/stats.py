"""Outcomes, stalls and durations: by agent, over time, and since the beginning."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from taskwarden.core.states import Status
from taskwarden.store.search.index import DURATION_BUCKETS
from taskwarden.store.search.selection import ENDED, JUDGED, STATUS_GROUPS, Selection
from taskwarden.store.sql.database import Database, Rows


class Tally:
    def __init__(self, parts: Iterable["Tally"] = ()) -> None:
        self.counts, self.stalls, self.seconds = Counter[Status](), 0, 0.0
        for part in parts:
            self.counts.update(part.counts)
            self.stalls += part.stalls
            self.seconds += part.seconds

    def count(self, group: str) -> int:
        return sum(self.counts[status] for status in STATUS_GROUPS[group])

    @property
    def ended(self) -> int:
        return self.count(ENDED)

    @property
    def success_rate(self) -> float | None:
        return self.counts[Status.COMPLETED] / judged if (judged := self.count(JUDGED)) else None

    @property
    def mean(self) -> float | None:
        return self.seconds / self.ended if self.ended else None


class Totals(NamedTuple):
    """Since the store was made. These never fall."""

    endings: Counter[Status]
    stalls: int
    buckets: list[int]  # endings by DURATION_BUCKETS, and one more for longer ones
    seconds: float


def by_agent(db: Database, period: Selection, parts: Sequence[Mapping[str, Tally]] = ()) -> dict[str, Tally]:
    """The tasks of a period, and the stalls in it. Busiest first.

    Whoever has the `endings` of all its parts already spares a second reading of them.
    """
    parts, tallies = parts or [endings(db, period)], defaultdict[str, Tally](Tally)
    for agent in {agent for part in parts for agent in part}:
        tallies[agent] = Tally(part[agent] for part in parts if agent in part)
    for agent, count in _grouped(db, period._replace(status=Status.RUNNING), "agent, count(*)", "agent"):
        tallies[agent].counts[Status.RUNNING] = count
    for _, agent, _ in period.stalls(db):
        tallies[agent].stalls += 1
    return dict(sorted(tallies.items(), key=lambda item: (-item[1].counts.total(), item[0])))


def endings(db: Database, period: Selection) -> defaultdict[str, Tally]:
    """By agent, without stalls."""
    tallies, columns = defaultdict[str, Tally](Tally), "agent, status, count(*), sum(duration)"
    for agent, status, count, seconds in _grouped(
        db, period._replace(status=ENDED), columns, "status, agent"
    ):
        tallies[agent].counts[status] = count
        tallies[agent].seconds += seconds
    return tallies


def _grouped(db: Database, selection: Selection, columns: str, by: str) -> Rows:
    where, params = selection.where(db)
    return db.execute(f"SELECT {columns} FROM digests WHERE {where} GROUP BY {by}", params)


def percent(share: float) -> str:
    """To the nearest, but 0% is none and 100% is all."""
    return f"{min(max(math.floor(100 * share + 0.5), int(share > 0)), 99 + (share >= 1))}%"


def spread(db: Database, agent: str, since: float, ended: int) -> tuple[float | None, float | None]:
    """The median and the 90th percentile of the durations of an agent's `ended` tasks since then."""
    if not ended:
        return None, None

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
