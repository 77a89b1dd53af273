"""Tasks as lists show them, read from the columns alone."""

import json
from collections.abc import Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import NamedTuple

from taskwarden.core.states import State, Status, StatusName
from taskwarden.store.sql.database import Database


class Summary(NamedTuple):
    id: str
    goal: str
    agent: str
    status: Status
    state: State | None
    parent_id: str | None
    created_at: float
    active_at: float
    ended_at: float | None
    progress_pct: int
    place: Mapping[str, str] = MappingProxyType({})  # as `place_of` gives it


def newest(
    db: Database, status: Status | StatusName | None = None, limit: int | None = None
) -> list[Summary]:
    """Running tasks, newest first; then ended ones, latest ending first."""
    select = f"SELECT {', '.join(Summary._fields)}, host FROM tasks WHERE"
    page = "" if limit is None else f" LIMIT {limit:d}"
    rows = db.execute(f"{select} status = ? ORDER BY created_at DESC{page}", (status or "running",))
    if status is None:
        rows += db.execute(f"{select} ended_at IS NOT NULL ORDER BY ended_at DESC{page}")
    return [Summary._make((*row[:-2], _place(*row[-2:]))) for row in rows[:limit]]


def _place(stored: str | None, host: str) -> dict[str, str]:
    """The host is from its own column, which a move to another store changes."""
    place = {}
    with suppress(ValueError, TypeError):
        place = dict(json.loads(stored)) if stored else {}
    return place | {"host": host}
