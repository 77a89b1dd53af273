"""Deleting old tasks."""

from typing import NamedTuple

from taskwarden.core.effects import SIGNAL
from taskwarden.core.links import TaskLink
from taskwarden.store import memos, tasks
from taskwarden.store.search import index, late
from taskwarden.store.sql.database import Database

_BATCH = 500


class Cleaned(NamedTuple):
    tasks: int
    task_ids: set[str]  # of those that were deleted
    signal_ids: set[str]  # of the deleted alerts that had no task, such as a gateway's
    signal_folders: set[str]  # where their files may be


def cleanup(db: Database, ended_before: float, *, keep_results: bool) -> Cleaned:
    """Delete tasks that ended before then, or only their tool calls and prompts."""
    cleaned, deleted, signal_ids, folders = 0, set[str](), set[str](), set[str]()
    old = [task_id for (task_id,) in db.execute("SELECT id FROM tasks WHERE ended_at <= ?", (ended_before,))]
    # In batches, so that reporting agents never wait long for the store.
    for start in range(0, len(old), _BATCH):
        with db.transaction():
            for task_id in old[start : start + _BATCH]:
                # Asked again under the lock: activity may have reopened it.
                sql = f"SELECT id, body FROM tasks WHERE id = ? AND ended_at <= ?{db.for_update}"
                if not (rows := db.execute(sql, (task_id, ended_before))):
                    continue
                if keep_results:
                    sql = "DELETE FROM events WHERE task_id = ? AND kind IN ('tool_call', 'prompt')"
                    if db.execute(sql, (task_id,)).rowcount:
                        cleaned += 1
                        for task in tasks.readable(rows):
                            index.index(db, task)
                else:
                    folders |= {task.links.get(TaskLink.SIGNAL_DIR, "") for task in tasks.readable(rows)}
                    folders |= _drop_signals(db, task_id)
                    _delete(db, task_id)
                    deleted.add(task_id)
                    cleaned += 1
    if not keep_results:
        sql = (
            "SELECT id, target FROM outbox WHERE lane = ? AND status = 'sent' AND finished_at <= ?"
            " AND NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.id = outbox.task_id)"
        )
        for signal_id, folder in db.execute(sql, (SIGNAL, ended_before)):
            signal_ids.add(signal_id)
            folders.add(folder)
        for table, since in (("questions", "due_at IS NULL AND asked_at"), ("chat_messages", "created_at")):
            kept = f"SELECT 1 FROM tasks WHERE tasks.id = {table}.task_id"
            db.execute(f"DELETE FROM {table} WHERE {since} <= ? AND NOT EXISTS ({kept})", (ended_before,))
        # Beside an alert that has not arrived, these rows keep a retry or a fallback from repeating it.
        db.execute(
            "DELETE FROM outbox WHERE status IN ('sent', 'merged') AND finished_at <= ? AND NOT EXISTS"
            " (SELECT 1 FROM outbox other WHERE other.task_id = outbox.task_id AND other.type = outbox.type"
            " AND other.status IN ('failed', 'pending'))",
            (ended_before,),
        )
    return Cleaned(cleaned, deleted, signal_ids, folders - {""})


def _drop_signals(db: Database, task_id: str) -> set[str]:
    """Returns their folders. One that still waits goes too, or it would be written after the rest is gone."""
    where, params = "FROM outbox WHERE task_id = ? AND lane = ?", (task_id, SIGNAL)
    folders = {folder for (folder,) in db.execute(f"SELECT target {where}", params)}
    db.execute(f"DELETE {where}", params)
    return folders


def _delete(db: Database, task_id: str) -> None:
    memos.write(db, memos.session_of(task_id), None)
    memos.write(db, memos.damage_of(task_id), None)
    late.forget(db, task_id)
    db.execute("DELETE FROM questions WHERE task_id = ?", (task_id,))
    db.execute("DELETE FROM chat_messages WHERE task_id = ?", (task_id,))
    # Its spend stays in the totals, and must not pass to a later task with the same id.
    db.execute(
        "UPDATE usage_accounts SET task_id = COALESCE((SELECT parent.id FROM tasks child JOIN tasks parent"
        " ON parent.id = child.parent_id WHERE child.id = ?), '') WHERE task_id = ?",
        (task_id, task_id),
    )
    db.execute("DELETE FROM tasks WHERE id = ?", (task_id,))
