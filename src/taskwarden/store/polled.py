"""Choosing the tasks that a poller looks at, so that sessions left open for weeks cost next to nothing."""

from collections.abc import Iterable, Sequence
from typing import Any

from taskwarden.core.states import State
from taskwarden.core.task import Task
from taskwarden.store import tasks
from taskwarden.store.sql.database import Database, to_json

# Of those that rest: how many get a look each second, and at least each time.
_EACH_SECOND, _LEAST = 2, 4
_MOST_NAMED = 500  # with more than this, passing over the rest saves little
# An agent goes on writing its files for a moment after its turn.
_SETTLING = 10.0
_LINKED = "FROM tasks WHERE host = ? AND links IS NOT NULL"
_AWAKE = f"(state <> '{State.IDLE}' OR active_at > ?)"


class PolledTasks:
    """The running tasks with one of these links; with `value`, only where it has that text."""

    def __init__(self, links: Sequence[str], value: str | None = None) -> None:
        self._links, self._value = links, value
        self._linked = f"({' OR '.join(['links LIKE ?'] * len(links)) or '1 = 0'})"
        self._patterns = [f"% {link} %" for link in links]
        self._next: list[str] = []  # the resting ones whose turn has yet to come
        self._looked_at: float | None = None
        self.any_awake = False  # at the last look

    def due(self, db: Database, host: str, now: float, also: Iterable[str] = ()) -> list[Task]:
        """At first all. Then `also`, those at work and their parents, and in turn a few that rest."""
        rows = db.execute(f"SELECT id, parent_id {_LINKED} AND {_AWAKE}", (host, now - _SETTLING))
        awake = {task_id for row in rows for task_id in row if task_id}
        where, params = _LINKED, list[Any]([host])
        if self._looked_at is not None:
            ids = awake.union(
                also, self._take_turns(db, host, now, int(_EACH_SECOND * (now - self._looked_at)))
            )
            if len(ids) <= _MOST_NAMED:
                # The `|| ''` keeps SQLite from walking all of the host's tasks.
                where = f"FROM tasks WHERE host || '' = ? AND id IN ({', '.join('?' * len(ids)) or 'NULL'})"
                params += ids
        where, params = f"{where} AND {self._linked}", params + self._patterns
        if self._value is not None:
            where, params = f"{where} AND body LIKE ?", [*params, f"%:{to_json(self._value)}%"]
        found = list(filter(self._has_value, tasks.readable(db.execute(f"SELECT id, body {where}", params))))
        self._looked_at, self.any_awake = now, any(task.id in awake for task in found)
        return found

    def _take_turns(self, db: Database, host: str, now: float, count: int) -> list[str]:
        if not self._next:
            sql = f"SELECT id {_LINKED} AND {self._linked} AND NOT {_AWAKE}"
            self._next = [one for (one,) in db.execute(sql, [host, *self._patterns, now - _SETTLING])]
        taken, self._next = self._next[: max(count, _LEAST)], self._next[max(count, _LEAST) :]
        return taken

    def _has_value(self, task: Task) -> bool:
        return any(link in self._links and self._value in (None, text) for link, text in task.links.items())
