"""Which prices the stored costs were worked out at, as far as this host knows."""

from typing import TypedDict

from taskwarden.store import memos
from taskwarden.store.sql.database import Database


class Priced(TypedDict):
    edition: str
    up_to: int | None  # the last account that has these prices; None when all have


def _memo(host: str) -> memos.Memo[Priced]:
    """For each host, or two with different settings would undo each other's work without end."""
    return memos.Memo(f"usage prices {host}")


def progress(db: Database, host: str, edition: str) -> int | None:
    """The account after which costs are still to be worked out anew. None if there is nothing to do."""
    priced = memos.read(db, _memo(host))
    if priced and priced["edition"] == edition:
        return priced["up_to"]
    return -1 if db.value("SELECT 1 FROM usage_accounts LIMIT 1") else None


def note(db: Database, host: str, edition: str, up_to: int | None) -> None:
    memos.write(db, _memo(host), Priced(edition=edition, up_to=up_to))
