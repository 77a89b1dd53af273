"""Which tasks a figure counts. The figure and the list behind it are made from the same `Selection`."""

from typing import Any, NamedTuple

from taskwarden.core.events import LIMITS
from taskwarden.core.states import BAD_ENDINGS, STATUSES, Status
from taskwarden.store.search.same_work import later_successes
from taskwarden.store.sql.database import Database
from taskwarden.text.clean import clean

END_OF_TIME = 1e18
NAMELESS = " "  # selects the agent whose name is empty
ENDED, JUDGED, UNSUCCESSFUL = "ended", "judged", "unsuccessful"
# What `Selection.status` may be.
STATUS_GROUPS: dict[str, tuple[Status, ...]] = {
    **{status: (status,) for status in STATUSES},
    UNSUCCESSFUL: tuple(sorted(BAD_ENDINGS)),
    JUDGED: (Status.COMPLETED, *sorted(BAD_ENDINGS)),  # a cancelled task is neither a success nor a failure
    ENDED: STATUSES[1:],
}

# A task's counter says how often it has stalled, and its latest alerts of that type say when.
_STALLS = """
SELECT task_id, agent, at FROM (
    SELECT own.task_id, agent, at, stalls,
        row_number() OVER (PARTITION BY own.task_id ORDER BY seq DESC) AS nth
    FROM (
        SELECT task_id, agent, stalls FROM digests WHERE ended_at >= ? AND stalls > 0 UNION ALL
        SELECT task_id, d.agent, t.stalls FROM tasks t JOIN digests d ON task_id = id
        WHERE t.status = 'running' AND t.stalls > 0
    ) own CROSS JOIN events e
    WHERE e.task_id = own.task_id AND kind = 'alert' AND data LIKE ? AND data NOT LIKE ?
) dated WHERE nth <= stalls AND at >= ? AND at < ?
"""


class Selection(NamedTuple):
    """A task lies in the period in which it ended, and a running one in any that reaches the present."""

    status: str = ""
    agent: str = ""
    since: float = 0
    until: float = END_OF_TIME
    step: str = ""  # the whole name, in any letter case
    cause: str = ""  # likewise
    stalled: bool = False  # those that stalled in the period, whenever they ended
    made_good: bool = False  # the failures whose work has succeeded since

    def where(self, db: Database) -> tuple[str, list[Any]]:
        """A condition on `digests`."""
        parts: list[tuple[str, list[Any]]] = [self._period()]
        if self.status == UNSUCCESSFUL or self.step or self.cause or self.made_good:
            parts.append(("cause IS NOT NULL", []))  # which has an index
        if self.status and (self.stalled or self.status not in (ENDED, UNSUCCESSFUL)):  # else it is implied
            parts.append(_among("status", STATUS_GROUPS[self.status]))
        if self.agent:
            parts.append(
                ("agent = ?", ["" if self.agent == NAMELESS else clean(self.agent, LIMITS["agent"])])
            )
        for column, name in (("step", self.step), ("cause", self.cause)):
            if name:
                parts.append(_among(column, _spellings(db, column, name)))
        sql, params = " AND ".join(sql for sql, _ in parts), [value for _, own in parts for value in own]
        if self.made_good:
            sql += f" AND n IN ({', '.join(map(str, later_successes(db, sql, params))) or 'NULL'})"
        return sql, params

    def _period(self) -> tuple[str, list[Any]]:
        if self.stalled:
            return f"task_id IN (SELECT task_id FROM ({_STALLS}) stalled)", self._stall_params()
        ended = "ended_at >= ? AND ended_at < ?"
        if not self.since and self.until == END_OF_TIME and self.status not in (ENDED, Status.RUNNING):
            return "1 = 1", []  # so that a list is read from the newest, and stops at a full page
        if self.until < END_OF_TIME or Status.RUNNING not in STATUS_GROUPS.get(self.status, STATUSES):
            return ended, [self.since, self.until]
        if self.status == Status.RUNNING:  # only the tasks themselves have an index of these
            return "task_id IN (SELECT id FROM tasks WHERE status = 'running')", []
        return f"({ended} OR ended_at IS NULL)", [self.since, self.until]

    def _stall_params(self) -> list[Any]:
        return [self.since, '%"type":"stale"%', '%"stall":false%', self.since, self.until]

    def count(self, db: Database) -> int:
        where, params = self.where(db)
        return int(db.value(f"SELECT count(*) FROM digests WHERE {where}", params))

    def ids(self, db: Database) -> set[str]:
        where, params = self.where(db)
        return {task_id for (task_id,) in db.execute(f"SELECT task_id FROM digests WHERE {where}", params)}

    def stalls(self, db: Database) -> list[tuple[str, str, float]]:
        """The task, agent and time of every stall in the period."""
        return db.execute(_STALLS, self._stall_params())


def _among(column: str, values: tuple[str, ...]) -> tuple[str, list[Any]]:
    return f"{column} IN ({', '.join('?' * len(values)) or 'NULL'})", list(values)


def _spellings(db: Database, column: str, name: str) -> tuple[str, ...]:
    """SQL's lower() may know ASCII only."""
    known = db.execute(f"SELECT DISTINCT {column} FROM digests WHERE cause IS NOT NULL")
    return tuple(text for (text,) in known if text.lower() == name.lower())
