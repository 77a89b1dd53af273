"""The store in PostgreSQL, shared by several hosts."""

import logging
import time
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from taskwarden.config.settings import checked_database_url
from taskwarden.core.errors import Refusal, Unavailable, Unusable
from taskwarden.messages.words import joined, say
from taskwarden.store.sql.database import LONG_PATIENCE, PATIENCE, Database, Rows

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
except ImportError:
    raise Refusal(
        say("PostgreSQL needs the `postgres` extra: in the checkout, pip install '.[postgres]'")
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
# And compiling a query would take longer than any of ours runs.
_SESSION = "SET idle_in_transaction_session_timeout = '15s'; SET lock_timeout = '20s'; SET jit = off"
_REFUSALS = (
    psycopg.errors.InsufficientPrivilege,
    psycopg.errors.InvalidSchemaName,
    psycopg.errors.UndefinedTable,
)


class _Connection(psycopg.Connection[Any]):
    """A server that is frozen still has a kernel that answers, so TCP's own limits would never end a call."""

    limit = PATIENCE

    def wait(self, gen: Generator[Any, Any, Any], *args: Any, **options: Any) -> Any:
        return super().wait(self._within_limit(gen), *args, **options)

    def _within_limit(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        silence = 0.0
        try:
            wanted = next(steps)
            while silence < self.limit:
                began = time.monotonic()
                ready = yield wanted
                # Each wait is a tenth of a second. One that is far longer says that we were stopped.
                silence = 0 if ready else silence + min(time.monotonic() - began, 1)
                wanted = steps.send(ready)
        except StopIteration as done:
            return done.value
        self.pgconn.finish()
        raise psycopg.OperationalError(say("no answer within {seconds:g} s", seconds=self.limit))


class Postgres(Database):
    dialect = "postgres"
    begin = "BEGIN"
    for_update = " FOR NO KEY UPDATE"
    skip_locked = " FOR NO KEY UPDATE SKIP LOCKED"

    def __init__(self, url: str, patience: Callable[[], float] = lambda: PATIENCE) -> None:
        self._patience = patience
        try:
            self._params: dict[str, Any] = _DEFAULTS | conninfo_to_dict(checked_database_url(url))
        except Refusal as error:
            raise Unusable(joined(": ", ["TASKWARDEN_DATABASE_URL", str(error)])) from None
        except psycopg.Error:
            # The driver's message would quote the URL, password and all.
            raise Unusable(
                say("The database URL is not valid: write postgresql://user:password@host/name")
            ) from None
        self.name = f"{self._params.get('host', 'localhost')}/{self._params.get('dbname', '')}"
        self._connection: _Connection | None = None

    @contextmanager
    def _connected(self, limit: float = 0) -> Iterator[_Connection]:
        try:
            # Never in mid-transaction: the rest of it would run on its own.
            if self._connection is None or (self._connection.closed and not self._in_transaction):
                self._connection = _Connection.connect(**self._params, autocommit=True)
                self._connection.limit = self._patience()
                self._connection.execute(_SESSION)
                self.measure_skew()
            self._connection.limit = limit or self._patience()
            yield self._connection
        except (psycopg.OperationalError, psycopg.InternalError, psycopg.errors.UniqueViolation) as error:
            # A unique violation is two hosts making the same row at once; the second try finds it.
            if error.diag.table_name == "events":  # but a history is locked with its task: this is damage
                raise
            why = str(error).partition("\n")[0]
            raise Unavailable(
                say("The database {name} cannot be used right now: {why}", name=self.name, why=why)
            ) from error
        except _REFUSALS as error:
            raise Unusable(
                say("The database {name} refuses: {why}", name=self.name, why=error.diag.message_primary)
            ) from error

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
        with self._connected(LONG_PATIENCE) as connection:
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

    def shrink(self) -> None:
        self.execute_script("VACUUM tasks, events, packs, digests, outbox")

    def notify(self, host: str) -> None:
        self.execute("SELECT pg_notify(?, ?)", (CHANNEL, host))

    def listen(self, seconds: float) -> Iterator[str]:
        with self._connected(seconds + PATIENCE) as connection:
            connection.execute(f"LISTEN {CHANNEL}")
            for message in connection.notifies(timeout=seconds):
                yield message.payload

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()


def _translate(sql: str) -> str:
    return sql.replace("%", "%%").replace("?", "%s")
