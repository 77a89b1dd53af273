"""The store as one SQLite file."""

import _sqlite3 as sqlite3  # the package around it only adds date adapters, and the import of datetime
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from typing import Any

from taskwarden.core.errors import Refusal, Unavailable, Unusable
from taskwarden.messages.words import say
from taskwarden.store.sql.database import LONG_WAIT, PATIENCE, Database, Rows
from taskwarden.system.files import free_bytes

MEMORY = ":memory:"
# Reading more than this in one statement would keep writers waiting.
_CHECKED_WHOLE = 32 << 20
_BULKY = ("events", "packs", "digest", "usage_calls")  # how their names begin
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


def _get_bit(data: object, number: int) -> int:
    """As PostgreSQL's. A damaged filter rules nothing out."""
    return data[number >> 3] >> (number & 7) & 1 if isinstance(data, bytes) and data else 1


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
        self._connection.create_function("get_bit", 2, _get_bit, deterministic=True)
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

    def edition(self) -> object:
        return self, self.value("PRAGMA data_version"), self._connection.total_changes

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
            if str(error).startswith("Could not decode") and sql.startswith("SELECT"):
                return self._with_damaged_text(sql, params)
            raise self._explain(error) from error
        rows.rowcount = cursor.rowcount
        return rows

    def _with_damaged_text(self, sql: str, params: Sequence[Any]) -> Rows:
        """Not always, since it makes reading slower."""
        self._connection.text_factory = lambda raw: raw.decode(errors="replace")
        try:
            return self.execute(sql, params)
        finally:
            self._connection.text_factory = str

    def _when_free(self, sql: str, params: Sequence[Any], began: float) -> sqlite3.Cursor:
        """SQLite's own wait could go on after the file has been moved. It would then take the journal of the
        new store for its own, and ruin both."""
        while True:
            try:
                return self._connection.execute(sql, params)
            except sqlite3.OperationalError as error:
                busy = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
                if not busy or time.monotonic() - began >= self._patience():
                    raise
                time.sleep(min(0.001 + (time.monotonic() - began) / 16, self.longest_pause))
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

    def check(self, *, whole: bool = False) -> None:
        waited, parts = self.waited, ["1"]
        if not whole and self._used_bytes() > _CHECKED_WHOLE:
            parts = [f'"{table}"' for table in self.tables() if not table.startswith(_BULKY)]
        for part in parts:
            verdict = self.value(f"PRAGMA quick_check({part})")
            self.waited = waited  # on a large store it is slow by itself
            if verdict != "ok":
                raise self._damaged(" ".join(verdict.split())[:200])

    def _used_bytes(self) -> int:
        pages, free, size = (self.value(f"PRAGMA {n}") for n in ("page_count", "freelist_count", "page_size"))
        return int((pages - free) * size)

    def shrink_at_each_commit(self) -> None:
        """It takes effect in a new file, or when the file is next rewritten."""
        self.execute("PRAGMA auto_vacuum = FULL")

    def shrink(self) -> None:
        for index in ("digest_terms", "digest_pieces"):
            self.in_slices(self._merging(index))

    def rewrite(self, most_bytes: float) -> None:
        room = free_bytes(os.path.dirname(self.name)) / 3  # for a copy, and a journal
        if not self.value("PRAGMA auto_vacuum") and self._used_bytes() < min(most_bytes, room):
            self.shrink_at_each_commit()
            self.execute("VACUUM")
        self.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # with WAL, the files shrink only now

    def _merging(self, index: str) -> Iterator[None]:
        """A full-text index keeps what is deleted until its segments are merged."""
        pages = -50  # a negative number begins a merge of all of them
        while True:
            before = self._connection.total_changes
            self.execute(f"INSERT INTO {index} ({index}, rank) VALUES ('merge', ?)", (pages,))
            if self._connection.total_changes - before < 2:
                return
            pages = 50
            yield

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
