"""Where the person is, as far as we know. All hosts share it."""

from typing import Any

from taskwarden.core.questions.presence import Presence
from taskwarden.store import memos
from taskwarden.store.memos import Memo
from taskwarden.store.sql.database import Database

_MEMO = Memo[dict[str, Any]]("presence")


def read(db: Database, *, lock: bool = False) -> Presence:
    stored = memos.read(db, _MEMO, lock=lock) or {}
    return Presence(**{name: stored[name] for name in stored.keys() & Presence._fields})


def change(db: Database, **fields: float) -> Presence:
    now = read(db, lock=True)._replace(**fields)
    memos.write(db, _MEMO, now._asdict())
    return now


def saw(db: Database, at: float, now: float) -> None:
    """A sign of the person at the desk. One that lies ahead is from before the clock was set back."""
    if not at <= read(db).seen_at <= now:
        change(db, seen_at=at)
