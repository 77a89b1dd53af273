"""The slow part of a migration: packing the histories of format 4 and before, and indexing them anew.

The store works meanwhile, since a history may be rows or packs. Each slice is a transaction that takes its
tasks off the list, so any process may go on after another was killed, and several may work at once.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

from taskwarden.core.errors import StoreTrouble, Unusable
from taskwarden.store import tasks
from taskwarden.store.events import writing
from taskwarden.store.search import index
from taskwarden.store.sql.database import Database

_DONE = "DELETE FROM upgrades WHERE n = ?"


def tasks_left(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM upgrades"))


def work(db: Database, through: Callable[[Iterator[int]], Iterator[int]]) -> None:
    """`through` may watch the steps, or cut them short. Each gives the number of tasks that it finished."""
    while True:
        begun: list[int] = []
        try:
            return db.in_slices(through(_steps(db, begun)))
        except Unusable:  # a task on a damaged page stays as it is, and holds up no other
            if not (begun and db.execute(_DONE, begun).rowcount):
                raise


def _steps(db: Database, begun: list[int]) -> Iterator[int]:
    while rows := db.execute("SELECT n, task_id FROM upgrades WHERE task_id <> '' ORDER BY n LIMIT 1"):
        begun[:], task_id = rows[0][:1], rows[0][1]
        locked = f"SELECT id, body FROM tasks WHERE id = ?{db.for_update}"
        blocks = writing.unpacked_blocks(db, task_id)
        for block in blocks:
            if db.execute(locked, (task_id,)):
                writing.pack(db, task_id, block, least=writing.FEW if block == blocks[-1] else 1)
            yield 0
        for task in tasks.readable(db.execute(locked, (task_id,))):
            writing.add_folded(db, task_id)
            index.index(db, task)
        db.execute(_DONE, begun)
        yield 1


def finish(db: Database, most_bytes: float) -> None:
    """Once there are no more steps, and the store has shrunk."""
    with suppress(StoreTrouble):  # the free space is reused anyway, and `cleanup` tries again
        db.rewrite(most_bytes)
    db.execute("DELETE FROM upgrades WHERE task_id = ''")
