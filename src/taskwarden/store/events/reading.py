"""Reading a history, whichever of its records are rows and whichever are packed."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from operator import itemgetter
from typing import TYPE_CHECKING

from taskwarden.core.effects import HistoryLine
from taskwarden.core.states import Kind
from taskwarden.store.sql import sentences
from taskwarden.store.sql.database import Database

if TYPE_CHECKING:  # most histories are short, and need no decompressing
    from taskwarden.store.events.packs import Row

BLOCK = 128
LAST = 2**31 - 1
_MOST_BLOCKS_AT_ONCE = 32


def block_of(seq: int) -> int:
    return (seq - 1) // BLOCK


def newest_first(
    db: Database, task_id: str, *, before: int = LAST, kinds: Collection[str] = ()
) -> "Iterator[Row]":
    """Reads only as far as it is asked. With `kinds`, only such records."""
    top, count = block_of(min(before - 1, length(db, task_id))) + 1, 1
    while top > 0:
        bottom = max(top - count, 0)
        rows = in_blocks(db, task_id, bottom, top, kinds)
        yield from (row for row in reversed(rows) if row[0] < before)
        top, count = bottom, min(2 * count, _MOST_BLOCKS_AT_ONCE)


def in_blocks(db: Database, task_id: str, first: int, end: int, kinds: Collection[str] = ()) -> "list[Row]":
    """Oldest first. It is one statement, or a record that is being packed could be missed."""
    holds = " OR ".join(["kinds LIKE ?"] * len(kinds)) or "1 = 1"
    found = db.execute(
        "SELECT seq, at, kind, data, NULL FROM events WHERE task_id = ? AND seq > ? AND seq <= ? UNION ALL"
        " SELECT block, at, NULL, NULL, body FROM packs"
        f" WHERE task_id = ? AND block >= ? AND block < ? AND ({holds})",
        (task_id, first * BLOCK, end * BLOCK, task_id, first, end, *(f'%"{kind}"%' for kind in kinds)),
    )
    rows: list[Row] = []
    for number, at, kind, data, body in found:
        rows += [(number, at, kind, data)] if body is None else _unpacked(number, at, body)
    return sorted((row for row in rows if not kinds or row[2] in kinds), key=itemgetter(0))


def _unpacked(block: int, at: float, body: bytes) -> "list[Row]":
    from taskwarden.store.events import packs

    return packs.decode(body) or [(block * BLOCK + 1, at if isinstance(at, float) else 0, Kind.DAMAGED, "")]


def line(at: float, kind: Kind, text: str) -> HistoryLine:
    """A record that cannot be read is kept, as kind "damaged"."""
    try:
        return HistoryLine(at, kind, dict(sentences.loads(text)))
    except (ValueError, TypeError):
        return HistoryLine(at, Kind.DAMAGED, {"note": str(text)})


def length(db: Database, task_id: str) -> int:
    """No record has a higher number. It is exact only if the last one is a row."""
    sql = (
        "SELECT (SELECT max(seq) FROM events WHERE task_id = ?),"
        f" (SELECT (max(block) + 1) * {BLOCK} FROM packs WHERE task_id = ?)"
    )
    return max(int(number or 0) for number in db.execute(sql, (task_id, task_id))[0])


def counts(db: Database, task_id: str) -> dict[Kind, int]:
    """How many records of each kind the history holds."""
    found = Counter[Kind]()
    sql = (
        "SELECT kind, count(*) FROM events WHERE task_id = ? GROUP BY kind"
        " UNION ALL SELECT kinds, NULL FROM packs WHERE task_id = ?"
    )
    for kind, count in db.execute(sql, (task_id, task_id)):
        with suppress(ValueError, TypeError):
            found.update({kind: count} if count else dict(json.loads(kind)))
    return found
