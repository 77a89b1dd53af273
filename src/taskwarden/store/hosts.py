"""The machines that share the store."""

import os
from contextlib import suppress
from typing import Any, NamedTuple

from taskwarden.config.settings import Settings
from taskwarden.store.sql.database import Database
from taskwarden.system.files import make_private, write_atomic


class Host(NamedTuple):
    """See the table's comments in the first migration."""

    name: str
    stale_after: float | None = None
    timeout_after: float | None = None
    clock: float | None = None
    skew: float = 0
    seen_at: float | None = None
    lost_at: float | None = None


_SELECT = f"SELECT {', '.join(Host._fields)} FROM hosts"


def own_name(settings: Settings) -> str:
    """Kept in the home folder, since a laptop's host name changes with its network."""
    if not settings.database_url:
        return ""
    if settings.general.host:
        return settings.general.host
    path = os.path.join(settings.home, "host")
    if not os.path.exists(path):
        make_private(settings.home)
        with suppress(FileExistsError):
            write_atomic(path, f"{os.uname().nodename}-{os.urandom(3).hex()}\n", replace=False)
    with open(path, encoding="utf-8") as file:
        return file.read().strip()


def get(db: Database, name: str) -> Host | None:
    row = db.execute(f"{_SELECT} WHERE name = ?", (name,)).fetchone()
    return row and Host(*row)


def everyone(db: Database) -> list[Host]:
    return [Host(*row) for row in db.execute(f"{_SELECT} ORDER BY name")]


def update(db: Database, name: str, **values: Any) -> None:
    changes = ", ".join(f"{column} = excluded.{column}" for column in values)
    db.execute(
        f"INSERT INTO hosts (name, {', '.join(values)}) VALUES (?{', ?' * len(values)}) "
        f"ON CONFLICT (name) DO UPDATE SET {changes}",
        (name, *values.values()),
    )


def declare_lost(db: Database, host: Host, at: float) -> bool:
    """True for exactly one of the daemons that try, and for none if the host has spoken meanwhile."""
    sql = "UPDATE hosts SET lost_at = ? WHERE name = ? AND COALESCE(lost_at, 0) = ? AND seen_at = ?"
    return db.execute(sql, (at, host.name, host.lost_at or 0.0, host.seen_at)).rowcount == 1


def declare_back(db: Database, name: str) -> bool:
    """True for exactly one of the daemons that try."""
    sql = "UPDATE hosts SET lost_at = NULL WHERE name = ? AND lost_at IS NOT NULL"
    return db.execute(sql, (name,)).rowcount == 1
