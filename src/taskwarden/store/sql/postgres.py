"""The store in PostgreSQL, shared by several hosts."""

import logging
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from taskwarden.core.errors import Refusal, Unavailable
from taskwarden.store.sql.database import Database, Rows

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
except ImportError:
    raise Refusal(
        "PostgreSQL needs the `postgres` extra: in the checkout, pip install '.[postgres]'"
    ) from None

# It warns of a lost connection on stderr, beside the error that we report.
logging.getLogger("psycopg").addHandler(logging.NullHandler())

CHANNEL = "taskwarden"
# A database that has gone away must be noticed in seconds, since reports wait in the spool meanwhile.
_DEFAULTS = {
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
}
# A daemon that is suspended in mid-transaction must not hold its rows against the others for long.
_SESSION = "SET idle_in_transaction_session_timeout = '15s'; SET lock_timeout = '20s'"


class Postgres(Database):
    dialect = "postgres"
    begin = "BEGIN"
    for_update = " FOR NO KEY UPDATE"
    skip_locked = " FOR NO KEY UPDATE SKIP LOCKED"

    def __init__(self, url: str) -> None:
        try:
            self._params: dict[str, Any] = _DEFAULTS | conninfo_to_dict(url)
        except psycopg.Error:
            # The driver's message would quote the URL, password and all.
            raise Refusal(
                "The database URL is not valid: write postgresql://user:password@host/name"
            ) from None
        self.name = f"{self._params.get('host', 'localhost')}/{self._params.get('dbname', '')}"
        self._connection: psycopg.Connection[Any] | None = None

    @contextmanager
    def _connected(self) -> Iterator[psycopg.Connection[Any]]:
        try:
            # Never in mid-transaction: the rest of it would run on its own.
            if self._connection is None or (self._connection.closed and not self._in_transaction):
                self._connection = psycopg.connect(**self._params, autocommit=True)
                self._connection.execute(_SESSION)
                self.measure_skew()
            yield self._connection
        except (psycopg.OperationalError, psycopg.InternalError, psycopg.errors.UniqueViolation) as error:
            # A unique violation is two hosts making the same row at once; the second try finds it.
            if error.diag.table_name == "events":  # but a history is locked with its task: this is damage
                raise
            why = str(error).partition("\n")[0]
            raise Unavailable(f"The database {self.name} cannot be used right now: {why}") from error
        except (psycopg.errors.InsufficientPrivilege, psycopg.errors.InvalidSchemaName) as error:
            raise Refusal(f"The database {self.name} refuses: {error.diag.message_primary}") from error

    def measure_skew(self) -> None:
        before = time.time()
        theirs = self.value("SELECT extract(epoch FROM clock_timestamp())::float8")
        after = time.time()
        if after - before < 1:  # a slow answer says more about the wait than about the clocks
            skew = theirs - (before + after) / 2
            self.skew = skew if abs(skew) > 0.5 else 0.0

    def execute(self, sql: str, params: Sequence[Any] = ()) -> Rows:
        with self._connected() as connection:
            cursor = connection.execute(_translate(sql), params)
            rows = Rows(cursor.fetchall() if cursor.rownumber is not None else ())
        rows.rowcount = cursor.rowcount
        return rows

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        if rows := list(rows):
            with self._connected() as connection:
                connection.cursor().executemany(_translate(sql), rows)

    def execute_script(self, sql: str) -> None:
        with self._connected() as connection:
            connection.execute(sql)

    def tables(self) -> list[str]:
        return [
            name
            for (name,) in self.execute("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        ]

    def columns(self, table: str) -> list[str]:
        sql = "SELECT attname FROM pg_attribute WHERE attrelid = ?::regclass AND attnum > 0 ORDER BY attnum"
        return [name for (name,) in self.execute(sql, (table,))]

    def lock(self, name: str) -> None:
        self.execute(
            "SELECT pg_advisory_xact_lock(hashtext(current_schema()), ?)", (zlib.crc32(name.encode()) >> 1,)
        )

    def check(self) -> None:
        """The server looks after its own files."""

    def notify(self, host: str) -> None:
        self.execute("SELECT pg_notify(?, ?)", (CHANNEL, host))

    def listen(self, seconds: float) -> Iterator[str]:
        with self._connected() as connection:
            connection.execute(f"LISTEN {CHANNEL}")
            for message in connection.notifies(timeout=seconds):
                yield message.payload

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()


def _translate(sql: str) -> str:
    return sql.replace("%", "%%").replace("?", "%s")
