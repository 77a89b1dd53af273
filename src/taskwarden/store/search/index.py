"""The search index: one digest per task, kept in the transaction that changes the task."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from taskwarden.core.effects import HistoryLine
from taskwarden.core.errors import StoreTrouble
from taskwarden.core.task import Task
from taskwarden.store import memos, task_body, tasks
from taskwarden.store.memos import Memo
from taskwarden.store.search import causes, late
from taskwarden.store.search.terms import pieces, terms
from taskwarden.store.sql import sentences
from taskwarden.store.sql.database import Database, to_json

DURATION_BUCKETS = (10, 30, 60, 300, 900, 1800, 3600, 10800, 43200)
# Our own words in a history, which would match every task.
_NOT_THE_AGENTS = frozenset({"status", "type", "advice", "lapse", sentences.KEY})
_CAUSES_EDITION = Memo[int]("search.causes")
_BATCH = 200


def update(db: Database, old: Task | None, task: Task, added: Sequence[HistoryLine]) -> None:
    """Take in a change, which added these lines to the history. They must be written already."""
    restored = len(added) >= task.records
    if not old or task.running or restored or _outcome(old) != _outcome(task):
        index(db, task)
        return
    before = own_texts(old)
    texts = [text for name, text in own_texts(task).items() if text != before[name]]
    texts += (text for line in added for text in event_texts(to_json(line.data)))
    late.add(db, task.id, pieces("\n".join(texts)))


def _outcome(task: Task) -> tuple[object, ...]:
    """What a digest's columns follow from, other than its pieces."""
    result = task.result and (task.result.at, task.result.duration_ms)
    return task.goal, task.status, task.agent, task.stalls, result, causes.failure(task)


def index(db: Database, task: Task) -> None:
    """Replace the task's digest. Its row and events must be written already."""
    texts = list(own_texts(task).values())
    # A running task's events keep coming, so they are searched where they lie.
    if not task.running:
        for (data,) in db.execute("SELECT data FROM events WHERE task_id = ?", (task.id,)):
            texts.extend(event_texts(data))
    weights, result = terms(task.goal), task.result
    before = db.execute("SELECT status, stalls FROM digests WHERE task_id = ?", (task.id,)).fetchone()
    if before:
        db.execute("DELETE FROM digests WHERE task_id = ?", (task.id,))
        late.forget(db, task.id)
    db.execute(
        "INSERT INTO digests (task_id, status, agent, created_at, stalls, ended_at, duration, step, cause,"
        " size, terms, pieces) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(task.id, task.status, task.agent, task.created_at, task.stalls),
            *((result.at, result.duration_ms / 1000) if result else (None, None)),
            *(causes.failure(task) or (None, None)),
            sum(weights.values()),
            " ".join([status_term(task.status), *weights]),
            " ".join(pieces("\n".join(texts))),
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


def event_texts(data: str) -> Iterator[str]:
    with suppress(ValueError, TypeError):  # a damaged record must not keep its task from ending
        yield from texts_in(dict(json.loads(data)))


def texts_in(fields: Mapping[str, object]) -> Iterator[str]:
    for key, value in fields.items():
        if key not in _NOT_THE_AGENTS:
            yield from _strings(value)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
