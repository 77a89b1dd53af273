"""The search index: one digest per task, kept in the transaction that changes the task."""

from contextlib import suppress

from taskwarden.core.errors import StoreTrouble
from taskwarden.core.task import Task
from taskwarden.store import memos, task_body, tasks
from taskwarden.store.memos import Memo
from taskwarden.store.search import causes, texts
from taskwarden.store.search.same_work import work_of
from taskwarden.store.search.terms import terms
from taskwarden.store.sql.database import Database

DURATION_BUCKETS = (10, 30, 60, 300, 900, 1800, 3600, 10800, 43200)
_CAUSES_EDITION = Memo[int]("search.causes")
_BATCH = 200


def index(db: Database, task: Task) -> None:
    """Replace the task's digest. Its row and events must be written already."""
    said = list(own_texts(task).values())
    # Packs are searched by their filters, and a running task's rows, which keep coming, where they lie.
    if not task.running:
        for (data,) in db.execute("SELECT data FROM events WHERE task_id = ?", (task.id,)):
            said += texts.of_stored(data)
    weights, result = terms(task.goal), task.result
    before = db.execute("SELECT status, stalls FROM digests WHERE task_id = ?", (task.id,)).fetchone()
    if before:
        db.execute("DELETE FROM digests WHERE task_id = ?", (task.id,))
    db.execute(
        "INSERT INTO digests (task_id, status, agent, created_at, stalls, ended_at, duration, step, cause,"
        " size, terms, pieces, work) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(task.id, task.status, task.agent, task.created_at, task.stalls),
            *((result.at, result.duration_ms / 1000) if result else (None, None)),
            *(causes.failure(task) or (None, None)),
            sum(weights.values()),
            " ".join([status_term(task.status), *weights]),
            " ".join(sorted(texts.words_in(said))),
            work_of(task),
        ),
    )
    _add_to_totals(db, task, *(before or ("running", 0)))


def _add_to_totals(db: Database, task: Task, status_before: str, stalls_before: int) -> None:
    ended = task.result if task.status != status_before else None
    seconds = ended.duration_ms / 1000 if ended else 0.0
    if ended or task.stalls > stalls_before:
        db.execute(
            "INSERT INTO totals VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (host, status, bucket) DO UPDATE SET"
            " endings = totals.endings + excluded.endings, seconds = totals.seconds + excluded.seconds,"
            " stalls = totals.stalls + excluded.stalls",
            (
                *(task.host, task.status, sum(seconds > bound for bound in DURATION_BUCKETS)),
                *(1 if ended else 0, seconds, max(task.stalls - stalls_before, 0)),
            ),
        )


def renew_causes(db: Database) -> None:
    """Causes that earlier rules have found are found anew, once, so that old and new failures meet.

    These two columns may be changed in place: no trigger reads them.
    """
    if (memos.read(db, _CAUSES_EDITION) or 0) >= causes.EDITION:
        return
    numbers = [n for (n,) in db.execute("SELECT n FROM digests WHERE cause IS NOT NULL")]
    with suppress(StoreTrouble):  # the old causes will do until the store takes a write
        # In batches, so that reporting agents never wait long for the store.
        for start in range(0, len(numbers), _BATCH):
            batch = ", ".join(map(str, numbers[start : start + _BATCH]))
            rows = db.execute(
                f"SELECT n, id, body FROM digests JOIN tasks ON id = task_id WHERE n IN ({batch})"
            )
            found = [(causes.failure(task), n) for n, *row in rows for task in tasks.readable([row])]
            db.execute_many(
                "UPDATE digests SET step = ?, cause = ? WHERE n = ? AND cause IS NOT NULL",
                [(*failure, n) for failure, n in found if failure],
            )
        memos.write(db, _CAUSES_EDITION, causes.EDITION)


def load_readable(db: Database, task_id: str) -> Task | None:
    """A task that the index names, unless its row is damaged or was deleted meanwhile."""
    try:
        return tasks.load(db, task_id)
    except task_body.BadRow:
        return None


def status_term(status: str) -> str:
    """Stands among a goal's terms, so that the index itself filters by status. No real term has a `_`."""
    return f"_{status}"


def own_texts(task: Task) -> dict[str, str]:
    return {
        "output": task.result.output if task.result else "",
        "goal": task.goal,
        "steps": ", ".join(step.name for step in task.steps),
        "id": task.id,
        "agent": task.agent,
    }
