"""Deleting old tasks."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from taskwarden.core.effects import SIGNAL
from taskwarden.core.links import TaskLink
from taskwarden.core.states import Kind
from taskwarden.store import memos, tasks
from taskwarden.store.events import writing
from taskwarden.store.search import index
from taskwarden.store.sql.database import Database, Rows
from taskwarden.system import daemon_contact

_DETAILS = (Kind.TOOL_CALL, Kind.PROMPT)
_REWRITTEN_IN_USE = 16 << 20  # more would keep reporters waiting, and a daemon would tell of an outage


class Cleaned(NamedTuple):
    shortened_ids: set[str]  # of the tasks that have lost only their tool calls and prompts
    task_ids: set[str]  # of those that were deleted
    signal_ids: set[str]  # of the deleted alerts that had no task, such as a gateway's
    signal_folders: set[str]  # where their files may be

    @property
    def tasks(self) -> int:
        return len(self.shortened_ids) + len(self.task_ids)


def cleanup(db: Database, ended_before: float, *, keep_results: bool) -> Cleaned:
    """Delete tasks that ended before then, or only their tool calls and prompts."""
    cleaned = Cleaned(set(), set(), set(), set())
    old = [task_id for (task_id,) in db.execute("SELECT id FROM tasks WHERE ended_at <= ?", (ended_before,))]
    clean = _shorten if keep_results else _remove
    db.in_slices(step for task_id in old for step in clean(db, task_id, ended_before, cleaned))
    if not keep_results:
        _remove_leftovers(db, ended_before, cleaned)
    cleaned.signal_folders.discard("")
    return cleaned


def give_space_back(db: Database, home: str) -> None:
    db.shrink()
    db.rewrite(_REWRITTEN_IN_USE if daemon_contact.runs(home) else math.inf)


def _if_still_old(db: Database, task_id: str, ended_before: float) -> Rows:
    """Asked again under the lock: activity may have reopened it."""
    sql = f"SELECT id, body FROM tasks WHERE id = ? AND ended_at <= ?{db.for_update}"
    return db.execute(sql, (task_id, ended_before))


def _shorten(db: Database, task_id: str, ended_before: float, cleaned: Cleaned) -> Iterator[None]:
    for block in writing.blocks_with(db, task_id, _DETAILS):
        if rows := _if_still_old(db, task_id, ended_before):
            writing.drop(db, task_id, block, _DETAILS)
            cleaned.shortened_ids.add(task_id)
            for task in tasks.readable(rows):
                index.index(db, task)
        yield
    yield


def _remove(db: Database, task_id: str, ended_before: float, cleaned: Cleaned) -> Iterator[None]:
    if rows := _if_still_old(db, task_id, ended_before):
        cleaned.signal_folders.update(one.links.get(TaskLink.SIGNAL_DIR, "") for one in tasks.readable(rows))
        cleaned.signal_folders.update(_drop_signals(db, task_id))
        _delete(db, task_id)
        cleaned.task_ids.add(task_id)
    yield


def _remove_leftovers(db: Database, ended_before: float, cleaned: Cleaned) -> None:
    sql = (
        "SELECT id, target FROM outbox WHERE lane = ? AND status = 'sent' AND finished_at <= ?"
        " AND NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.id = outbox.task_id)"
    )
    for signal_id, folder in db.execute(sql, (SIGNAL, ended_before)):
        cleaned.signal_ids.add(signal_id)
        cleaned.signal_folders.add(folder)
    orphan = "NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.id = task_id)"
    # Beside an alert that has not arrived, these rows keep a retry or a fallback from repeating it.
    delivered = (
        "status IN ('sent', 'merged') AND finished_at <= ? AND NOT EXISTS"
        " (SELECT 1 FROM outbox other WHERE other.task_id = outbox.task_id AND other.type = outbox.type"
        " AND other.status IN ('failed', 'pending'))"
    )
    for table, key, where in (
        ("questions", "id", f"due_at IS NULL AND asked_at <= ? AND {orphan}"),
        ("chat_messages", "token", f"created_at <= ? AND {orphan}"),
        ("outbox", "id", delivered),
    ):
        keys = [one for (one,) in db.execute(f"SELECT {key} FROM {table} WHERE {where}", (ended_before,))]
        sql = f"DELETE FROM {table} WHERE {where} AND {key} = ?"
        db.in_slices(db.execute(sql, (ended_before, one)) for one in keys)


def _drop_signals(db: Database, task_id: str) -> set[str]:
    """Returns their folders. One that still waits goes too, or it would be written after the rest is gone."""
    where, params = "FROM outbox WHERE task_id = ? AND lane = ?", (task_id, SIGNAL)
    folders = {folder for (folder,) in db.execute(f"SELECT target {where}", params)}
    db.execute(f"DELETE {where}", params)
    return folders


def _delete(db: Database, task_id: str) -> None:
    memos.write(db, memos.session_of(task_id), None)
    memos.write(db, memos.damage_of(task_id), None)
    db.execute("DELETE FROM questions WHERE task_id = ?", (task_id,))
    db.execute("DELETE FROM chat_messages WHERE task_id = ?", (task_id,))
    # Its spend stays in the totals, and must not pass to a later task with the same id.
    db.execute(
        "UPDATE usage_accounts SET task_id = COALESCE((SELECT parent.id FROM tasks child JOIN tasks parent"
        " ON parent.id = child.parent_id WHERE child.id = ?), '') WHERE task_id = ?",
        (task_id, task_id),
    )
    db.execute("DELETE FROM tasks WHERE id = ?", (task_id,))
