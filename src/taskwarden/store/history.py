"""Reading parts of a task's history, or of the list of tasks, without loading all of it."""

from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Any

from taskwarden.core.effects import HistoryLine
from taskwarden.core.questions.question import Question
from taskwarden.core.states import BAD_ENDINGS, Kind
from taskwarden.core.task import Task
from taskwarden.store import summaries, tasks
from taskwarden.store.events import reading
from taskwarden.store.questions import rows as question_rows
from taskwarden.store.search.fulltext import Mention, Mentions
from taskwarden.store.search.index import load_readable
from taskwarden.store.sql.database import Database
from taskwarden.store.summaries import Summary

# What the record of an ending holds if the ending was an alert too.
_BAD_RESULTS = [f'"status":"{status}"' for status in BAD_ENDINGS]
_OUTLINED = (Kind.CHECKPOINT, Kind.ALERT, Kind.RESULT, Kind.HEARTBEAT, Kind.ANSWER)


def _of_kind(db: Database, task_id: str, kind: str, before: int = 0) -> Iterator[tuple[int, Any, Any, str]]:
    kinds = [Kind.ALERT, Kind.RESULT] if kind == Kind.ALERT else [kind] if kind else []
    for row in reading.newest_first(db, task_id, before=before or reading.LAST, kinds=kinds):
        if kind in ("", row[2]) or any(mark in str(row[3]) for mark in _BAD_RESULTS):
            yield row


def page(
    db: Database, task_id: str, size: int, *, before: int = 0, kind: str = ""
) -> list[tuple[int, HistoryLine]]:
    """Numbered records, newest first."""
    return [(row[0], reading.line(*row[1:])) for row in islice(_of_kind(db, task_id, kind, before), size)]


def newer_page(db: Database, task_id: str, size: int, *, before: int, kind: str) -> int | None:
    """The `before` of the page that precedes this one. None if that is the first."""
    newer = [row[0] for row in takewhile(lambda row: row[0] >= before, _of_kind(db, task_id, kind))]
    return newer[-size - 1] if len(newer) > size else None


def outline(db: Database, task_id: str) -> list[HistoryLine]:
    """Every record, but without the data that a timeline does not need, which is that of most tool calls."""
    return [
        reading.line(at, kind, data)
        if kind in _OUTLINED or '"error":true' in str(data)
        else HistoryLine(at, kind, {})
        for _, at, kind, data in reading.newest_first(db, task_id)
    ][::-1]


def questions(db: Database, task_id: str, most: int) -> list[Question]:
    """Newest first, whether open or not. A team's card may have the same id, and is left out."""
    sql = f"SELECT id FROM questions WHERE task_id = ? ORDER BY asked_at DESC LIMIT {most:d}"
    found = (question_rows.get(db, question_id) for (question_id,) in db.execute(sql, (task_id,)))
    return [question for question in found if question and not question.checkout]


def children(db: Database, task_id: str, most: int) -> list[Task]:
    """Those that run come first, then the newest."""
    sql = "SELECT id, body FROM tasks WHERE parent_id = ? ORDER BY status <> 'running', created_at DESC"
    return tasks.readable(db.execute(f"{sql} LIMIT {most:d}", (task_id,)))


def folded(db: Database, limit: int, offset: int) -> tuple[Mentions, dict[str, list[Summary]]]:
    """Tasks, newest first, and apart from them their background commands.

    A command whose session has been deleted is listed as a task.
    """
    where, params = summaries.Wanted(folded=True).where()
    rows = db.execute(
        f"SELECT task_id FROM digests WHERE EXISTS (SELECT 1 FROM tasks own WHERE id = task_id AND ({where}"
        " OR NOT EXISTS (SELECT 1 FROM tasks WHERE id = own.parent_id)))"
        f" ORDER BY created_at DESC, task_id LIMIT {limit + 1:d} OFFSET {offset:d}",
        params,
    )
    found = list(filter(None, (load_readable(db, task_id) for (task_id,) in rows[:limit])))
    mentions = Mentions([Mention(task, "goal", "") for task in found], len(rows) > limit)
    return mentions, summaries.background_commands(db, list(map(_summary, found)))


def _summary(task: Task) -> Summary:
    times = task.created_at, task.active_at, task.result.at if task.result else None
    return Summary(
        task.id, task.goal, task.agent, task.status, task.state, task.parent_id, *times, task.progress_pct
    )
