"""The daemon's way to the store."""

import os
import threading
import time
from collections.abc import Callable

from taskwarden.config.settings import Settings
from taskwarden.core.errors import Unavailable
from taskwarden.daemon.workers import LaneThread
from taskwarden.messages.words import say
from taskwarden.store.sql import schema
from taskwarden.store.sql.database import WATCHER_PATIENCE, Database
from taskwarden.store.sql.spares import Spares
from taskwarden.store.sql.sqlite import Sqlite
from taskwarden.warden import Warden

# Whoever has moved the store aside may be about to put a backup in its place.
_REPLACEMENT_WAIT = 4.0


class DaemonWarden(Warden):
    """Make it in the loop's thread. It never brings back a home that someone has deleted."""

    def __init__(self, settings: Settings, clock: Callable[[], float], *, first: bool = False) -> None:
        super().__init__(settings, clock, patience=WATCHER_PATIENCE)
        self.delivers = True
        self.home_stands: Callable[[], bool] = lambda: True
        self.loop_db: Database | None = None
        self._spares = Spares()
        self._loop_drains = threading.RLock()
        self._missing_since: float | None = -_REPLACEMENT_WAIT if first else None

    def drain(self) -> int:
        """Other threads wait for the loop, or each would go through a whole backlog. It waits for none."""
        with self._loop_drains:
            if self.in_own_thread:
                return super().drain()
        return super().drain()

    def _connect(self) -> Database:
        if not self.home_stands():
            raise Unavailable(say("{path} is gone", path=self.settings.home))
        if not self.settings.database_url:
            self._await_file()
        elif isinstance(threading.current_thread(), LaneThread):
            return self._spares.take(super()._connect)
        db = super()._connect()
        if self.in_own_thread:
            self.loop_db = db
            if self.settings.database_url:
                self._spares.fill(lambda: schema.connect(self.settings))
            elif isinstance(db, Sqlite):  # it has no queue, so we must ask more often than a crowd does
                db.longest_pause = 0.005
        return db

    def _await_file(self) -> None:
        if os.path.exists(path := schema.sqlite_path(self.settings)):
            self._missing_since = None
            return
        self._missing_since = self._missing_since or time.monotonic()
        if time.monotonic() - self._missing_since < _REPLACEMENT_WAIT:
            raise Unavailable(say("The store {path} is gone", path=path))

    def _disconnect(self, db: Database) -> None:
        """The loop's own stays open for whoever still holds it, as it may be the only one that can read."""
        if db is not self.loop_db:
            self._spares.put(db) if self.settings.database_url else db.close()
