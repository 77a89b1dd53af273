"""Small values that a part of taskwarden keeps between runs. Keys are shared by all hosts."""

from typing import Any, Generic, TypeVar

from taskwarden.store.sql import sentences
from taskwarden.store.sql.database import Database

T = TypeVar("T")


class Memo(Generic[T]):
    """A key, with the type of what is kept under it. That must be plain JSON, and masked already.

    One that is `held` is treated as a task is: a ledger reads it once, and writes it when it closes. Nobody
    may change its value in place, or reach it in that transaction other than through the ledger.
    """

    def __init__(self, key: str, *, held: bool = False) -> None:
        self.key, self.held = key, held


def read(db: Database, memo: Memo[T], *, lock: bool = False) -> T | None:
    text = db.value("SELECT value FROM memos WHERE key = ?" + (db.for_update if lock else ""), (memo.key,))
    value: T | None = sentences.loads(text) if text else None
    return value


def write(db: Database, memo: Memo[T], value: T | None) -> None:
    """None forgets."""
    if value is None:
        db.execute("DELETE FROM memos WHERE key = ?", (memo.key,))
    else:
        sql = "INSERT INTO memos VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value"
        db.execute(sql, (memo.key, sentences.dumps(value)))


def session_of(task_id: str) -> "Memo[dict[str, Any]]":
    """What an agent knows of the session that this task is named after. It is deleted with the task."""
    return Memo(f"session:{task_id}", held=True)


def damage_of(task_id: str) -> "Memo[float]":
    """When people were told that the task's row is damaged. It is deleted with the task."""
    return Memo(f"damaged {task_id}")
