"""ClawTeam's data folder (0.2 and 0.3). It is only read, and its inboxes are never opened."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from taskwarden.agents.clawteam.config import DEFAULT_FOLDER, ClawTeamSettings
from taskwarden.agents.payload import number, parse, table, text
from taskwarden.config.settings import Settings
from taskwarden.text.clean import Json

_MAX_BYTES = 1 << 20
_STATUSES = ("pending", "in_progress", "completed", "blocked")
# Where a worker leaves a trace: the folder, and the keys for who and when.
_TRACES = (
    ("teams/{}/events", "from", "timestamp"),
    ("sessions/{}", "agentName", "savedAt"),
    ("costs/{}", "agentName", "reportedAt"),
)


class BoardTask(NamedTuple):
    """One task of a team."""

    id: str
    subject: str
    status: str
    owner: str
    locked_by: str
    blocked_by: list[str]
    created_at: float
    started_at: float | None
    updated_at: float


class Spawn(NamedTuple):
    pid: int  # 0 if unknown
    at: float  # no earlier than the spawn


class Trace(NamedTuple):
    worker: str
    at: float
    message: str


def root(settings: Settings) -> str:
    """The folder that ClawTeam itself would use, unless our own settings name another."""
    if named := settings.env.get("CLAWTEAM_DATA_DIR"):
        return settings.path(named)
    if named := settings.section(ClawTeamSettings).data_dir:
        return settings.path(named, settings.home)
    default = settings.path(DEFAULT_FOLDER)
    return settings.path(text(_read(f"{default}/config.json"), "data_dir") or default, default)


def teams(root: str) -> list[str]:
    return sorted({entry.name for entry in _entries(f"{root}/tasks") if entry.is_dir()})


def changed_at(root: str, team: str) -> float:
    """ClawTeam renames every file into place, which its folder shows."""
    folders = (f"{root}/tasks/{team}", f"{root}/teams/{team}", f"{root}/teams/{team}/events")
    return max(map(_changed_at, folders))


def description(root: str, team: str) -> str:
    return text(_read(f"{root}/teams/{team}/config.json"), "description")


def items(root: str, team: str, now: float) -> dict[str, BoardTask | None]:
    """By id, oldest first. A file that cannot be read gives None: its task is not gone."""
    found: dict[str, BoardTask | None] = {}
    for entry in _entries(f"{root}/tasks/{team}"):
        if entry.name.startswith("task-") and entry.name.endswith(".json"):
            item_id = entry.name.removeprefix("task-").removesuffix(".json")
            found[item_id] = _item(item_id, _read(entry.path), min(_changed_at(entry.path), now), now)
    return dict(sorted(found.items(), key=lambda item: item[1].created_at if item[1] else 0))


def _item(item_id: str, fields: Json, saved_at: float, now: float) -> BoardTask | None:
    status = text(fields, "status").strip().lower()
    if status not in _STATUSES:
        return None
    blocked_by = fields.get("blockedBy")
    updated_at = _time(fields, "updatedAt", now) or saved_at
    return BoardTask(
        item_id,
        text(fields, "subject") or item_id,
        status,
        text(fields, "owner"),
        text(fields, "lockedBy"),
        [str(other) for other in blocked_by] if isinstance(blocked_by, list) else [],
        _time(fields, "createdAt", now) or updated_at,
        _time(fields, "startedAt", now),
        updated_at,
    )


def spawns(root: str, team: str) -> dict[str, Spawn]:
    path = f"{root}/teams/{team}/spawn_registry.json"
    registry, saved_at = _read(path), 0.0
    with suppress(OSError):
        saved_at = os.stat(path).st_mtime
    entries = {name: table(registry, name) for name in registry}
    return {
        name: Spawn(int(min(number(entry, "pid"), 2**31 - 1)), number(entry, "spawned_at") or saved_at)
        for name, entry in entries.items()
    }


def traces(root: str, team: str, since: float, now: float) -> Iterator[Trace]:
    """The messages, saved sessions and cost reports in the files written after `since`."""
    for folder, who, when in _TRACES:
        for entry in _entries(f"{root}/{folder.format(team)}"):
            if entry.name.endswith(".json") and _changed_at(entry.path) > since:
                fields = _read(entry.path)
                if (worker := text(fields, who)) and (at := _time(fields, when, now)):
                    yield Trace(worker, at, text(fields, "content"))


def _time(fields: Json, key: str, now: float) -> float | None:
    """Never in the future: a worker's fast clock must not buy it silence."""
    try:
        moment = datetime.fromisoformat(text(fields, key))
        at = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
    return at if 0 < at <= now + 5 else None


def _entries(folder: str) -> list[os.DirEntry[str]]:
    """A folder that cannot be listed raises, so that its tasks are not taken for deleted."""
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _changed_at(path: str) -> float:
    try:
        return os.stat(path).st_ctime
    except OSError:
        return 0


def _read(path: str) -> Json:
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return parse(file.read(_MAX_BYTES))
    return {}
