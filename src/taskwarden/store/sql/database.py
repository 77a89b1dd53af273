"""What the store needs from a database. SQLite and PostgreSQL each fill in the few gaps."""

import json
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal

from taskwarden.core.errors import Refusal

# Writers that merely take turns wait far less than this.
LONG_WAIT = 2.0
# The seconds that a call may wait for the store: for most, for those who must not miss a death
# meanwhile, and for work on the whole store.
PATIENCE, WATCHER_PATIENCE, LONG_PATIENCE = 30.0, 4.0, 3600.0

# Long work holds the store for a slice, and then leaves it for longer than a writer pauses by then.
_SLICE, _GAP = 0.03, 0.015


class Rows(list[Any]):
    """The rows of one statement, already fetched, so that no read lock outlives the call."""

    rowcount = 0

    def fetchone(self) -> Any:
        return self[0] if self else None

    def fetchall(self) -> list[Any]:
        return self


class Database(ABC):
    """One connection. SQL uses `?` placeholders. Driver errors become Refusal or Unavailable."""

    dialect: Literal["sqlite", "postgres"]
    name: str  # for messages, with no password in it
    begin: str
    for_update = ""
    skip_locked = ""
    skew = 0.0  # the database's clock minus ours
    waited = 0.0  # seconds in which the whole store was held against us, and so against every writer
    committed_at = 0.0  # by the monotonic clock
    _in_transaction = False

    @abstractmethod
    def execute(self, sql: str, params: Sequence[Any] = ()) -> Rows: ...

    @abstractmethod
    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    @abstractmethod
    def execute_script(self, sql: str) -> None: ...

    @abstractmethod
    def tables(self) -> list[str]: ...

    @abstractmethod
    def columns(self, table: str) -> list[str]: ...

    @abstractmethod
    def lock(self, name: str) -> None:
        """Keep out other transactions that take the same lock, until this one ends."""

    @abstractmethod
    def check(self) -> None:
        """Refuse a store that is damaged. It is quick, so it may pass over histories."""

    @abstractmethod
    def shrink(self) -> None:
        """Give the space of deleted rows back, without keeping others waiting."""

    def rewrite(self, most_bytes: float) -> None:  # noqa: B027  (a server's files are its own)
        """Once, for a file of an earlier format that cannot shrink, unless it is larger. Writers wait."""

    @abstractmethod
    def close(self) -> None: ...

    @property
    def replaced(self) -> bool:
        """Another store has taken its place, and nothing is under way on this one."""
        return False

    def edition(self) -> object:
        """It stays equal only for as long as nothing is written."""
        return object()

    def measure_skew(self) -> None:  # noqa: B027  (a file has no clock of its own)
        """Bring `skew` up to date."""

    def notify(self, host: str) -> None:  # noqa: B027  (nor other hosts)
        """Wake another host's daemon once this transaction commits."""

    def listen(self, seconds: float) -> Iterator[str]:
        """The hosts named by `notify`, as they come."""
        return iter(())

    def value(self, sql: str, params: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.execute(sql, params)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. A nested use is undone by itself, and commits with the outer one."""
        if self._in_transaction:
            self.execute("SAVEPOINT nested")
            try:
                yield
            except BaseException:
                with suppress(Refusal):
                    self.execute("ROLLBACK TO nested")
                    self.execute("RELEASE nested")
                raise
            self.execute("RELEASE nested")
            return
        self.execute(self.begin)
        self._in_transaction = True
        try:
            yield
            self.execute("COMMIT")
            self.committed_at = time.monotonic()
        except BaseException:
            with suppress(Refusal):
                self.execute("ROLLBACK")
            raise
        finally:
            self._in_transaction = False

    def in_slices(self, steps: Iterator[object]) -> None:
        """Take the steps in short transactions, between which others get their turn."""
        while True:
            with self.transaction():
                deadline = time.monotonic() + _SLICE
                if all(time.monotonic() < deadline for _ in steps):
                    return
            time.sleep(_GAP)


def like_literal(text: str) -> str:
    """For a pattern of `LIKE ? ESCAPE '!'`, in which it stands for itself."""
    return re.sub("[%_!]", r"!\g<0>", text)


to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
