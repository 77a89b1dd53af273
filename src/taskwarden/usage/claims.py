"""Which task a thread's spend belongs to. A resumed session may work for one task after another."""

from collections.abc import Sequence
from typing import NamedTuple

from taskwarden.core.states import Status
from taskwarden.store.sql.database import Database

# A thread's first row may be dated a little before its task, and its last one after the end.
_EARLY, _LATE = 1.0, 60.0


class Tenure(NamedTuple):
    """The time in which a thread may have worked for a task."""

    task_id: str
    began_at: float
    ended_at: float | None
    status: str


def note(db: Database, task_id: str, thread: str, session: str) -> None:
    """It is safe to repeat, and may come after the thread's calls: intake then moves them."""
    db.execute(
        "INSERT INTO usage_claims SELECT ?, id, ?, 0 FROM tasks WHERE id = ? ON CONFLICT DO NOTHING",
        (thread, session, task_id),
    )


def tenures(db: Database, thread: str) -> list[Tenure]:
    """Newest first."""
    sql = (
        "SELECT id, created_at, ended_at, status FROM usage_claims JOIN tasks ON id = task_id"
        " WHERE thread = ? ORDER BY created_at DESC, id"
    )
    return [Tenure(*row) for row in db.execute(sql, (thread,))]


def any_unsettled(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM usage_claims WHERE settled = 0 LIMIT 1"))


def holder(held: Sequence[Tenure], at: float) -> str:
    """The task that it worked for at that time; empty if none."""
    begun = [tenure for tenure in held if tenure.began_at - _EARLY <= at]
    for late in (0, _LATE):
        for tenure in begun:
            if tenure.ended_at is None or at <= tenure.ended_at + late:
                return tenure.task_id
    # A timeout is only our verdict, and the next hook takes it back.
    return begun[0].task_id if begun and begun[0].status == Status.TIMEOUT else ""
