"""How far this host has read each transcript."""

from collections.abc import Iterable
from typing import NamedTuple

from taskwarden.agents.payload import parse
from taskwarden.store.sql.database import Database, to_json
from taskwarden.text.clean import Json


class Bookmark(NamedTuple):
    agent: str
    stamp: str  # of the file when it had been read to its end; empty until then
    place: Json  # its meter's own


def stamps(db: Database, host: str) -> list[tuple[str, str, str]]:
    """Each transcript's path, agent and stamp."""
    return db.execute("SELECT path, agent, stamp FROM usage_files WHERE host = ?", (host,))


def load(db: Database, host: str, path: str) -> Bookmark:
    sql = "SELECT agent, stamp, bookmark FROM usage_files WHERE host = ? AND path = ?"
    agent, stamp, place = db.execute(sql, (host, path)).fetchone() or ("", "", "{}")
    return Bookmark(agent, stamp, parse(place.encode()))


def save(db: Database, host: str, marks: dict[str, Bookmark]) -> None:
    db.execute_many(
        "INSERT INTO usage_files VALUES (?, ?, ?, ?, ?) ON CONFLICT (host, path)"
        " DO UPDATE SET stamp = excluded.stamp, bookmark = excluded.bookmark",
        (
            (host, path, agent, stamp, to_json(place).encode(errors="replace").decode())
            for path, (agent, stamp, place) in marks.items()
        ),
    )


def forget(db: Database, host: str, paths: Iterable[str]) -> None:
    db.execute_many("DELETE FROM usage_files WHERE host = ? AND path = ?", ((host, path) for path in paths))
