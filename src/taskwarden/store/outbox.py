"""Effects waiting to be delivered: lease, send outside the transaction, then record."""

import json
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from taskwarden.core.backoff import backoff
from taskwarden.core.effects import PEOPLE
from taskwarden.core.task import Process
from taskwarden.messages.words import Sentence, Words
from taskwarden.store.sql import sentences
from taskwarden.store.sql.database import Database, to_json
from taskwarden.system import processes
from taskwarden.text.clean import clean

LEASE = 120.0
_LEASE_LEFT = 5.0
LONGEST_PAUSE = 300.0
DAMAGED = Words("its stored payload is damaged")
# The place of the `error` column in a list of sentences.
_ERROR = "~error"


class NewRow(NamedTuple):
    """A row that is yet to be queued."""

    lane: str
    task_id: str
    type: str
    payload: Mapping[str, Any]
    target: str = ""
    host: str | None = None  # if set, only that host may deliver it
    delay: float = 0


class Row(NamedTuple):
    id: str
    lane: str
    task_id: str
    type: str
    target: str
    payload: dict[str, Any]
    batch: str | None
    status: str
    attempts: int  # the one under way included
    error: str
    due_at: float
    created_at: float
    finished_at: float | None


COLUMNS = ", ".join(Row._fields)
_last_id = 0


def new_id() -> str:
    """Unique, and in the order of creation within a process even if the clock steps back."""
    global _last_id
    _last_id = max(_last_id + 1, time.time_ns())
    return f"{_last_id:016x}{os.urandom(4).hex()}"


def encode(payload: Mapping[str, Any], error: str = "") -> str:
    """An alert's sentences are listed in its `extra`: an older host takes any other new key for damage."""
    inner = dict(_alert_in(payload))
    entries = sentences.listed(inner | {_ERROR: error})
    if isinstance(inner.get("extra"), dict):
        inner["extra"] = sentences.with_list(inner["extra"], entries)
    else:
        inner = sentences.with_list(inner, entries)
    return to_json({**payload, "alert": inner} if _alert_in(payload) is not payload else inner)


def _alert_in(payload: Any) -> Any:
    """A channel's row wraps its alert. Any other payload stands for itself."""
    return payload["alert"] if isinstance(payload.get("alert"), dict) else payload


def _decoded(row: Row) -> Row:
    payload = dict(json.loads(str(row.payload)))
    inner = _alert_in(payload)
    holder = inner["extra"] if isinstance(inner.get("extra"), dict) else inner
    entries, inner[_ERROR] = holder.pop(sentences.KEY, None), row.error
    sentences.restore(inner, entries)
    return row._replace(error=inner.pop(_ERROR), payload=payload)


class Outbox:
    """Its times are by the database's clock, which all hosts share."""

    def __init__(self, db: Database, host: str, clock: Callable[[], float]) -> None:
        self.db, self.host, self._clock = db, host, clock

    def now(self) -> float:
        return self._clock() + self.db.skew

    def add(self, *items: NewRow) -> list[str]:
        """Queue rows, and return their ids."""
        ids, now = [new_id() for _ in items], self.now()
        self.db.execute_many(
            "INSERT INTO outbox (id, lane, task_id, type, payload, target, host, status, attempts, error,"
            " due_at, created_at) VALUES (?, ?, ?, ?, ?, ?, ?, 'pending', 0, '', ?, ?)",
            (
                (row_id, lane, task_id, type, encode(payload), target, host, now + delay, now)
                for row_id, (lane, task_id, type, payload, target, host, delay) in zip(
                    ids, items, strict=True
                )
            ),
        )
        return ids

    def take_over(self, rows: Sequence[Sequence[Any]]) -> None:
        """Rows of another store, as COLUMNS. Their leases there run out soon."""
        marks, soon = ", ".join("?" * len(Row._fields)), self.now() + _LEASE_LEFT
        self.db.execute_many(
            f"INSERT INTO outbox ({COLUMNS}) VALUES ({marks}) ON CONFLICT DO NOTHING",
            (row._replace(due_at=min(row.due_at, soon)) for row in map(Row._make, rows)),
        )

    def _mine(self, task_id: str | None) -> tuple[str, list[Any]]:
        sql = "status = 'pending' AND (host IS NULL OR host = ?)"
        return (sql, [self.host]) if task_id is None else (f"{sql} AND task_id = ?", [self.host, task_id])

    @staticmethod
    def _due(task_id: str | None) -> str:
        # `run` has a head start on its own task's alerts, as it may know channels that the daemon does not.
        return "due_at" if task_id is None else f"CASE WHEN lane = '{PEOPLE}' THEN 0 ELSE due_at END"

    def claim(
        self, lane: str, limit: int = 1, *, task_id: str | None = None, lease: float = LEASE
    ) -> list[Row]:
        """Lease due rows, oldest first."""
        with self.db.transaction():
            return self.lease(self.due(lane, limit, task_id), lease)

    def due(self, lane: str, limit: int, task_id: str | None = None) -> list[Row]:
        """Due rows, oldest first, kept from others until this transaction ends."""
        mine, params = self._mine(task_id)
        where = f"{mine} AND lane = ? AND {self._due(task_id)} <= ? ORDER BY due_at, id LIMIT ?"
        rows = self.select(where + self.db.skip_locked, (*params, lane, self.now(), limit))
        return sorted(rows, key=lambda row: row.id)

    def select(self, where: str, params: Sequence[Any]) -> list[Row]:
        """The rows that an SQL condition picks. A pending one that cannot be read is set aside instead."""
        rows = []
        for row in map(Row._make, self.db.execute(f"SELECT {COLUMNS} FROM outbox WHERE {where}", params)):
            try:
                rows.append(_decoded(row))
            except (ValueError, TypeError):
                if row.status == "pending":
                    self.finish(row, "failed", DAMAGED.say())
                else:
                    rows.append(row._replace(payload={}))
        return rows

    def lease(self, rows: Sequence[Row], seconds: float = LEASE) -> list[Row]:
        """Count an attempt, and keep the rows from others while it is under way."""
        holder = to_json([self.host, *processes.current()])
        self.db.execute_many(
            "UPDATE outbox SET attempts = attempts + 1, holder = ?, due_at = ? WHERE id = ?",
            ((holder, self.now() + seconds, row.id) for row in rows),
        )
        return [row._replace(attempts=row.attempts + 1) for row in rows]

    def finish(self, row: Row, status: str = "sent", error: str = "") -> None:
        self.db.execute(
            "UPDATE outbox SET status = ?, error = ?, holder = NULL, finished_at = ? WHERE id = ?",
            (status, self._kept(row, error), self.now(), row.id),
        )

    def retry(self, row: Row, error: str, delay: float | None = None) -> None:
        self.db.execute(
            "UPDATE outbox SET error = ?, holder = NULL, due_at = ? WHERE id = ? AND status = 'pending'",
            (
                self._kept(row, error),
                self.now() + (backoff(row.attempts, most=LONGEST_PAUSE) if delay is None else delay),
                row.id,
            ),
        )

    def _kept(self, row: Row, error: str) -> str:
        """The error as its column holds it. How it was made goes into the payload, as that now stands."""
        if isinstance(error := clean(error, 500), Sentence):
            with suppress(ValueError, TypeError):  # a damaged payload stays as it is
                stored = self.db.value("SELECT payload FROM outbox WHERE id = ?", (row.id,))
                payload = encode(_decoded(row._replace(payload=stored)).payload, error)
                self.db.execute("UPDATE outbox SET payload = ? WHERE id = ?", (payload, row.id))
        return error

    def lanes(self, task_id: str | None = None) -> dict[str, float]:
        """Each lane with work pending, and the seconds until its next row is due (0 or less: now)."""
        mine, params = self._mine(task_id)
        sql = (
            f"SELECT lane, MIN({self._due(task_id)}) FROM outbox WHERE {mine} AND due_at < 1e18 GROUP BY lane"
        )
        return {lane: due_at - self.now() for lane, due_at in self.db.execute(sql, params)}

    def reclaim(self) -> None:
        """Free the leases of this host's dead processes now, instead of when they run out."""
        for (holder,) in self.db.execute("SELECT DISTINCT holder FROM outbox WHERE holder IS NOT NULL"):
            host, *process = json.loads(holder)
            if host == self.host and not processes.alive(Process(*process)):
                self.db.execute(
                    "UPDATE outbox SET holder = NULL, due_at = ? WHERE holder = ?", (self.now(), holder)
                )

    def rewind(self, seconds: float) -> None:
        """The clock was set back by `seconds`: nothing should wait that much longer."""
        sql = "UPDATE outbox SET due_at = due_at - ? WHERE status = 'pending' AND created_at > ?"
        self.db.execute(sql, (seconds, self.now()))
