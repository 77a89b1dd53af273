"""The slow part of a migration: packing the histories of format 4 and before, and indexing them anew.

The store works meanwhile, since a history may be rows or packs. Each slice is a transaction that takes its
tasks off the list, so any process may go on after another was killed, and several may work at once.
"""

from collections.abc import Iterator
from contextlib import suppress

from taskwarden.core.errors import Unavailable
from taskwarden.store import tasks
from taskwarden.store.events import writing
from taskwarden.store.search import index
from taskwarden.store.sql.database import Database


def tasks_left(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM upgrades"))


def steps(db: Database) -> Iterator[int]:
    """For `Database.in_slices`. After each step, the number of tasks that it has finished."""
    while row := db.execute(
        "SELECT n, task_id FROM upgrades WHERE task_id <> '' ORDER BY n LIMIT 1"
    ).fetchone():
        number, task_id = row
        locked = f"SELECT id, body FROM tasks WHERE id = ?{db.for_update}"
        blocks = writing.unpacked_blocks(db, task_id)
        for block in blocks:
            for task in tasks.readable(db.execute(locked, (task_id,))):
                # A running task's rows lack `folded`.
                few = block == blocks[-1] and not task.running
                writing.pack(db, task_id, block, least=writing.FEW if few else 1)
            yield 0
        for task in tasks.readable(db.execute(locked, (task_id,))):
            index.index(db, task)
        db.execute("DELETE FROM upgrades WHERE n = ?", (number,))
        yield 1


def finish(db: Database, most_bytes: float) -> None:
    """Once there are no more steps, and the store has shrunk."""
    with suppress(Unavailable):  # the free space is reused anyway, and `cleanup` tries again
        db.rewrite(most_bytes)
    db.execute("DELETE FROM upgrades WHERE task_id = ''")
