"""A copy of this host's running tasks, kept in memory against the day that the store is lost."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from types import MappingProxyType
from typing import Any, NamedTuple

from taskwarden.core.effects import NOT_FOR_PEOPLE
from taskwarden.core.task import Task
from taskwarden.store import hosts, outbox, tasks
from taskwarden.store.sql import schema, serial
from taskwarden.store.sql.database import Database
from taskwarden.system import daemon_contact
from taskwarden.text.fingerprint import checksum
from taskwarden.warden import Warden

# Copying takes at most one part in this many of a core, reckoned over this many seconds.
_SHARE, _BURST = 50, 10
# With no news, a copy can have missed only signs of life, so a large one is renewed less often.
_IDLE_SHARE, _LONGEST_IDLE = 400, 30
_RUNNING = "FROM tasks WHERE status = 'running' AND host = ?"
# A session that reports to a task of someone else's has its memo under another name than that task's.
_SESSIONS = (
    f"SELECT key, value FROM memos WHERE key IN (SELECT 'session:' || id {_RUNNING})"
    " UNION SELECT key, value FROM memos"
    " WHERE key > 'session:' AND key < 'session;' AND value LIKE '%\"guest\":true%'"
)


class Snapshot(NamedTuple):
    at: float = 0
    bodies: Mapping[str, str] = MappingProxyType({})  # by task id
    memos: Sequence[Any] = ()
    applied: frozenset[str] = frozenset()  # spool entries
    alone: bool = True  # no other host can report to these tasks
    alerts: Sequence[Any] = ()  # the outbox rows that have yet to reach people
    outdated: frozenset[int] = frozenset()  # the checksums of the ids of tasks that have changed since

    def is_current(self, task_id: str) -> bool:
        return checksum(task_id) not in self.outdated


class RunningCopy:
    def __init__(self) -> None:
        self.snapshot = Snapshot()
        self._db: Database | None = None  # the connection that last worked
        self._host = ""
        self._not_before = self._idle_until = 0.0
        self._serial = 0
        self._edition: object = None  # of the store, when the snapshot was taken
        self._counted: Mapping[str, str] = {}  # the tasks that there were when it last rose

    def some_task(self) -> Task | None:
        return next(iter(tasks.readable(list(self.snapshot.bodies.items())[-1:])), None)

    def refresh(self, warden: Warden, *, news: bool = True) -> None:
        if not news and time.monotonic() < self._idle_until:
            return
        if (began := time.monotonic()) >= self._not_before and self._db is warden.db:
            cpu = time.thread_time()
            self._renew(self._db, warden.now())
            took = time.thread_time() - cpu
            self._idle_until = began + min(_IDLE_SHARE * took, _LONGEST_IDLE)
            self._not_before = max(self._not_before, began - _BURST) + min(_SHARE * took, _BURST)

    def _renew(self, db: Database, now: float) -> None:
        if (edition := db.edition()) == self._edition:
            self.snapshot = self.snapshot._replace(at=now, outdated=frozenset())
            return
        snapshot = _take(db, self._host, now)
        if not self._is_another(db):
            self.snapshot, self._edition = snapshot, edition

    def _is_another(self, db: Database) -> bool:
        return serial.stored(db, self._host) < self._serial

    def try_refresh(self, now: float) -> None:
        """A store that is locked or newer can often still be read."""
        with suppress(Exception):
            if self._db and not self._db.replaced:
                self._renew(self._db, now)

    def hear(self, said: bytes) -> None:
        """Writers name the tasks that they have changed, in case the store is lost before we have looked."""
        if changed := daemon_contact.changed_tasks(said):
            self.snapshot = self.snapshot._replace(outdated=self.snapshot.outdated | changed)

    def check(self, warden: Warden) -> bool:
        """Prove that the store takes our writes. Returns whether it was another, and has got our tasks."""
        moved = bool(self._db and self._db.replaced)
        db, self._host, bodies = warden.db, warden.host, self.snapshot.bodies
        with warden.ledger() as ledger:
            schema.verify(db)
            replaced = self._is_another(db) or (moved and not all(map(ledger.get, self.snapshot.bodies)))
            for task in tasks.readable(self.snapshot.bodies.items()) if replaced else ():
                ledger.take_over(task)
            if replaced:
                db.execute_many("INSERT INTO memos VALUES (?, ?) ON CONFLICT DO NOTHING", self.snapshot.memos)
                ledger.outbox.take_over(self.snapshot.alerts)
            number = self._serial
            if replaced or not number or (bodies is not self._counted and bodies.keys() - self._counted):
                number = serial.advance(db, self._host, number)
        if number != self._serial:
            serial.publish(warden.settings.home, number)
        self._serial, self._counted, self._db = number, bodies, db
        return replaced


def _take(db: Database, host: str, now: float) -> Snapshot:
    # Read first: an entry that is applied meanwhile had better count twice than not at all.
    applied = frozenset(name for (name,) in db.execute("SELECT name FROM spooled WHERE host = ?", (host,)))
    bodies = dict(db.execute(f"SELECT id, body {_RUNNING} ORDER BY created_at", (host,)))
    kept = db.execute(_SESSIONS, (host,)) if bodies else []
    alone = not host or len(hosts.everyone(db)) < 2  # or else the others will send the alerts
    where = f"status = 'pending' AND lane NOT IN ({NOT_FOR_PEOPLE})"
    alerts = db.execute(f"SELECT {outbox.COLUMNS} FROM outbox WHERE {where}") if alone else []
    return Snapshot(now, bodies, kept, applied, alone, alerts)
