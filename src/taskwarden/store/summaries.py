"""Tasks as lists show them, read from the columns alone."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from types import MappingProxyType
from typing import Any, NamedTuple

from taskwarden.core.states import State, Status, StatusName
from taskwarden.store.sql.database import Database, like_literal, to_json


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


class Wanted(NamedTuple):
    status: Status | StatusName | None = None
    since: float | None = None  # active since then
    project: str | None = None
    folded: bool = False  # without sessions' background commands

    def where(self) -> tuple[str, list[Any]]:
        conditions, params = ["1 = 1", *[f"NOT ({_BACKGROUND})"] * self.folded], list[Any]()
        if self.since is not None:
            conditions.append("(active_at >= ? OR ended_at >= ?)")
            params += [self.since, self.since]
        if self.project is not None:
            conditions.append("lower(place) LIKE lower(?) ESCAPE '!'")
            literal = like_literal(to_json(self.project.strip().rstrip("/")))
            params.append(f'%"project":{literal}%')
        return " AND ".join(conditions), params


_SELECT = f"SELECT {', '.join(Summary._fields)}, host FROM tasks WHERE"
_BACKGROUND = "parent_id IS NOT NULL AND substr(agent, length(agent) - 5) = ':shell'"
_BATCH = 500


def newest(
    db: Database, status: Status | StatusName | None = None, limit: int | None = None
) -> list[Summary]:
    return matching(db, Wanted(status), limit)


def matching(db: Database, wanted: Wanted, limit: int | None = None) -> list[Summary]:
    """Running tasks, newest first; then ended ones, latest ending first."""
    (where, params), page = wanted.where(), "" if limit is None else f" LIMIT {limit:d}"
    sql = f"{_SELECT} {where} AND status = ? ORDER BY created_at DESC{page}"
    rows = db.execute(sql, (*params, wanted.status or "running"))
    if wanted.status is None:
        rows += db.execute(f"{_SELECT} {where} AND ended_at IS NOT NULL ORDER BY ended_at DESC{page}", params)
    return list(map(_summary, rows[:limit]))


def count(db: Database, wanted: Wanted) -> int:
    (where, params), status = wanted.where(), [wanted.status] if wanted.status else []
    sql = f"SELECT COUNT(*) FROM tasks WHERE {where}" + " AND status = ?" * len(status)
    return int(db.value(sql, [*params, *status]))


def background_commands(db: Database, parents: Sequence[Summary]) -> dict[str, list[Summary]]:
    """By parent, oldest first."""
    found: dict[str, list[Summary]] = {}
    for start in range(0, len(parents), _BATCH):
        ids = [parent.id for parent in parents[start : start + _BATCH]]
        sql = f"{_SELECT} parent_id IN ({', '.join('?' * len(ids))}) AND {_BACKGROUND} ORDER BY created_at"
        for command in map(_summary, db.execute(sql, ids)):
            found.setdefault(str(command.parent_id), []).append(command)
    return found


def _summary(row: Sequence[Any]) -> Summary:
    """The host is from its own column, which a move to another store changes."""
    return Summary._make((*row[:-2], _read_place(row[-2]) | {"host": row[-1]}))


def _read_place(stored: str | None) -> dict[str, str]:
    with suppress(ValueError, TypeError):
        return dict(json.loads(stored)) if stored else {}
    return {}
