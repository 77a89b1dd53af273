"""The store as one SQLite file."""

import _sqlite3 as sqlite3  # the package around it only adds date adapters, and the import of datetime
import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext, suppress
from typing import Any

from taskwarden.core.errors import Refusal, Unavailable, Unusable
from taskwarden.messages.words import say
from taskwarden.store.sql.database import LONG_WAIT, PATIENCE, Database, Rows

MEMORY = ":memory:"
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_PASSING = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_PROTOCOL,
)


def wal_is_safe(version: tuple[int, ...]) -> bool:
    """Earlier versions can, rarely, corrupt a WAL database when two connections write or checkpoint."""
    return version >= (3, 51, 3) or (3, 50, 7) <= version < (3, 51) or (3, 44, 6) <= version < (3, 45)


class Sqlite(Database):
    dialect = "sqlite"
    # The default would take the write lock only at the first write, and fail there instead of waiting.
    begin = "BEGIN IMMEDIATE"
    longest_pause = 0.1  # between two tries for the lock

    def __init__(self, path: str, patience: Callable[[], float] = lambda: PATIENCE) -> None:
        self.name, self._patience = path, patience
        if path != MEMORY and not os.path.exists(path):
            # Not open() and close(): closing any descriptor of the file drops this process's locks on it.
            with suppress(OSError):
                os.mknod(path, 0o600)
        try:
            self._connection = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
        except sqlite3.Error as error:
            raise self._explain(error) from error
        self._file = self._identity()
        self.execute("PRAGMA foreign_keys = ON")

    def _identity(self) -> tuple[int, int] | None:
        try:
            info = os.stat(self.name)
        except OSError:
            return None
        return info.st_dev, info.st_ino

    @property
    def replaced(self) -> bool:
        return not self._in_transaction and self._identity() != self._file

    def choose_journal(self) -> None:
        """Called only once the store is known to be ours and sound, because it may write."""
        wanted = "wal" if wal_is_safe(tuple(map(int, sqlite3.sqlite_version.split(".")))) else "delete"
        if self.value("PRAGMA journal_mode") != wanted:
            with suppress(sqlite3.OperationalError):  # in use elsewhere; the next connection tries again
                self._connection.execute(f"PRAGMA journal_mode = {wanted}")

    def _must_hold(self) -> None:
        # A full disk makes SQLite roll back by itself, and the rest of the transaction would run on its own.
        if self._in_transaction and not self._connection.in_transaction:
            raise Unavailable(
                say("The store {name} cannot be used right now: a write was rolled back", name=self.name)
            )

    def execute(self, sql: str, params: Sequence[Any] = ()) -> Rows:
        self._must_hold()
        try:
            began = time.monotonic()
            cursor = self._when_free(sql, params, began)
            if (took := time.monotonic() - began) > LONG_WAIT:
                self.waited += took
            rows = Rows(cursor)
        except sqlite3.Error as error:
            raise self._explain(error) from error
        rows.rowcount = cursor.rowcount
        return rows

    def _when_free(self, sql: str, params: Sequence[Any], began: float) -> sqlite3.Cursor:
        """SQLite's own wait could go on after the file has been moved. It would then take the journal of the
        new store for its own, and ruin both."""
        pause = 0.001
        while True:
            try:
                return self._connection.execute(sql, params)
            except sqlite3.OperationalError as error:
                busy = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
                if not busy or time.monotonic() - began >= self._patience():
                    raise
                time.sleep(pause)
                pause = min(1.5 * pause, self.longest_pause)
                if self.replaced:
                    raise

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._must_hold()
        try:
            if rows := list(rows):  # even for none, the statement would be compiled
                with nullcontext() if self._in_transaction else self.transaction():
                    self._connection.executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def execute_script(self, sql: str) -> None:
        # The driver's executescript() would commit the open transaction first.
        statement = ""
        for line in sql.splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                self.execute(statement)
                statement = ""

    def tables(self) -> list[str]:
        return [name for (name,) in self.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]

    def columns(self, table: str) -> list[str]:
        return [
            name for (name,) in self.execute("SELECT name FROM pragma_table_info(?) ORDER BY cid", (table,))
        ]

    def lock(self, name: str) -> None:
        """A transaction has the whole file to itself already."""

    def check(self) -> None:
        waited, verdict = self.waited, self.value("PRAGMA quick_check(1)")
        self.waited = waited  # on a large store it is slow by itself
        if verdict != "ok":
            raise self._damaged(" ".join(verdict.split()))

    def copy_to(self, path: str) -> None:
        """A consistent copy, even while others write."""
        self.execute("VACUUM INTO ?", (path,))

    def close(self) -> None:
        self._connection.close()

    def _explain(self, error: sqlite3.Error) -> Exception:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _DAMAGED or str(error).startswith("no such table"):
            return self._damaged(str(error))
        if code in _PASSING:
            return Unavailable(
                say("The store {name} cannot be used right now: {error}", name=self.name, error=error)
            )
        return type(error)(*error.args)

    def _damaged(self, why: str) -> Refusal:
        return Unusable(
            say(
                "The store {name} is damaged ({why}) and was left untouched. Put a backup in its place, "
                "or move it aside to start afresh",
                name=self.name,
                why=why,
            )
        )
