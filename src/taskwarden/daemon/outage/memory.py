"""A store in memory, from which alerts leave by the usual channels, retries and fallbacks."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from taskwarden.config.settings import Settings
from taskwarden.core.effects import NOT_FOR_PEOPLE, PEOPLE
from taskwarden.core.states import AlertType
from taskwarden.daemon.workers import LaneWorkers
from taskwarden.notify.delivery import Delivery, delivery_of
from taskwarden.store.outbox import Row
from taskwarden.store.sql import schema
from taskwarden.store.sql.database import Database, Rows
from taskwarden.store.sql.sqlite import MEMORY, Sqlite
from taskwarden.warden import Warden

_SOON = 4.0
# Files and wake-ups are left to the real store, and so is the verdict on a report to an unknown task.
_ONLY_ALERTS = f"""
CREATE TRIGGER only_alerts BEFORE INSERT ON outbox
WHEN NEW.lane IN ({NOT_FOR_PEOPLE}) OR NEW.type = '{AlertType.REPORT_REFUSED}'
BEGIN SELECT RAISE(IGNORE); END"""


class _SharedMemory(Sqlite):
    """One connection, at which threads take turns."""

    def __init__(self) -> None:
        self._turn = threading.RLock()
        super().__init__(MEMORY)

    def execute(self, sql: str, params: Sequence[Any] = ()) -> Rows:
        with self._turn:
            return super().execute(sql, params)

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._turn:
            super().execute_many(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._turn, super().transaction():
            yield


class MemoryWarden(Warden):
    def __init__(self, settings: Settings, clock: Callable[[], float]) -> None:
        super().__init__(settings, clock)
        self.host, self.delivers = "", True
        self._db = schema.migrate(_SharedMemory())
        self._db.execute(_ONLY_ALERTS)
        self.workers = LaneWorkers()

    @property
    def db(self) -> Database:
        return self._db

    def drain(self) -> int:
        return 0

    def _pass_on(self, lanes: set[str], changed: set[str]) -> None:
        pass

    def deliver(self) -> bool:
        """Start what is due. Returns whether any alert is still on its way."""
        self.workers.dispatch(self)
        return bool(self.workers.busy or self.outbox.lanes())

    def flush(self, limit: float) -> None:
        """Wait, while another thread delivers and there is hope that it soon will have."""
        deadline = time.monotonic() + limit
        while time.monotonic() < deadline:
            with self._db.transaction():
                if not (self.workers.busy or min(self.outbox.lanes().values(), default=_SOON) < _SOON):
                    return
            time.sleep(0.02)

    def delivered(self) -> list[tuple[Row, Delivery]]:
        rows = self.outbox.select("status = 'sent' AND lane <> ?", [PEOPLE])
        return [(row, delivery) for row in rows if (delivery := delivery_of(row))]
