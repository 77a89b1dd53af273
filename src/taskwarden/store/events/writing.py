"""Adding to histories, and packing them a block at a time, so that no report pays for a long one.

Call these in a transaction that has locked the task.
"""

from collections.abc import Collection, Iterable
from typing import Any

from taskwarden.core.effects import HistoryLine
from taskwarden.core.states import BUSY, Kind
from taskwarden.core.task import Task
from taskwarden.store.events.reading import BLOCK, block_of
from taskwarden.store.sql import sentences
from taskwarden.store.sql.database import Database

# A task that has stopped keeps this many characters as rows. A pack of fewer would save nothing.
FEW = 6000
_IN_BLOCK = f"task_id = ? AND seq > ? * {BLOCK} AND seq <= (? + 1) * {BLOCK}"
# Figures date stalls by their alerts, in SQL.
_PACKED = f"kind <> '{Kind.ALERT}'"


def append(db: Database, records: Iterable[tuple[str, int, HistoryLine]]) -> None:
    """Each item is a task id, the record's number, and the record."""
    sql = "INSERT INTO events (task_id, seq, at, kind, data, folded) VALUES (?, ?, ?, ?, ?, ?)"
    db.execute_many(sql, (_row(task_id, seq, *record) for task_id, seq, record in records))


def _row(task_id: str, seq: int, at: float, kind: Kind, fields: dict[str, Any]) -> tuple[Any, ...]:
    data, folded = sentences.dumps(fields), None
    if not data.isascii():
        from taskwarden.store.search import texts

        folded = texts.respelled(texts.of_fields(fields)) or None
    return task_id, seq, at, kind, data, folded


def add_folded(db: Database, task_id: str) -> None:
    """To rows from before that column."""
    from taskwarden.store.search import texts

    rows = db.execute("SELECT seq, data FROM events WHERE task_id = ? AND folded IS NULL", (task_id,))
    found = ((texts.respelled(texts.of_stored(data)), task_id, seq) for seq, data in rows)
    db.execute_many(
        "UPDATE events SET folded = ? WHERE task_id = ? AND seq = ?", (row for row in found if row[0])
    )


def pack_after(db: Database, task: Task, added: int) -> None:
    """Pack the blocks that its latest records have filled; and the last one, unless more is about to come."""
    for block in range((task.records - added) // BLOCK, task.records // BLOCK):
        pack(db, task.id, block)
    if not task.running or task.state not in BUSY:
        pack(db, task.id, task.records // BLOCK, least=FEW)


def unpacked_blocks(db: Database, task_id: str) -> list[int]:
    rows = db.execute(f"SELECT seq FROM events WHERE task_id = ? AND {_PACKED}", (task_id,))
    return sorted({block_of(seq) for (seq,) in rows})


def pack(db: Database, task_id: str, block: int, *, least: int = 1) -> None:
    """Move the block's rows into its pack, if they have that many characters. A damaged one stays a row."""
    key = (task_id, block, block)
    found = db.execute(f"SELECT seq, at, kind, data FROM events WHERE {_IN_BLOCK} AND {_PACKED}", key)
    rows = [row for row in found if tuple(map(type, row)) == (int, float, str, str) and "\n" not in row[3]]
    if sum(len(row[3]) for row in rows) >= least and _rewrite(db, task_id, block, rows):
        kept = ", ".join(map(str, {row[0] for row in found} - {row[0] for row in rows})) or "0"
        db.execute(f"DELETE FROM events WHERE {_IN_BLOCK} AND {_PACKED} AND seq NOT IN ({kept})", key)


def _rewrite(db: Database, task_id: str, block: int, added: list[Any], without: Collection[str] = ()) -> bool:
    """A damaged pack is left for whoever may want to repair it."""
    from taskwarden.store.events import packs

    where, key = "FROM packs WHERE task_id = ? AND block = ?", (task_id, block)
    body = db.value(f"SELECT body {where}", key)
    if (known := [] if body is None else packs.decode(body)) is None:
        return False
    if known:
        db.execute(f"DELETE {where}", key)
    if rows := {row[0]: row for row in (*known, *added) if row[2] not in without}:
        db.execute(
            "INSERT INTO packs VALUES (?, ?, ?, ?, ?, ?)", (*key, *packs.encode(sorted(rows.values())))
        )
    return True


def blocks_with(db: Database, task_id: str, kinds: Collection[Kind]) -> list[int]:
    marks, holds = ", ".join("?" * len(kinds)), " OR ".join(["kinds LIKE ?"] * len(kinds))
    rows = db.execute(
        f"SELECT (seq - 1) / {BLOCK} FROM events WHERE task_id = ? AND kind IN ({marks})"
        f" UNION SELECT block FROM packs WHERE task_id = ? AND ({holds})",
        (task_id, *kinds, task_id, *(f'%"{kind}"%' for kind in kinds)),
    )
    return [block for (block,) in rows]


def drop(db: Database, task_id: str, block: int, kinds: Collection[Kind]) -> None:
    sql = f"DELETE FROM events WHERE {_IN_BLOCK} AND kind IN ({', '.join('?' * len(kinds))})"
    db.execute(sql, (task_id, block, block, *kinds))
    _rewrite(db, task_id, block, [], without=kinds)


def clear(db: Database, task_id: str) -> None:
    for table in ("events", "packs"):
        db.execute(f"DELETE FROM {table} WHERE task_id = ?", (task_id,))
