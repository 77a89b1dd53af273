"""Deleting old tasks."""

from taskwarden.store import memos, tasks
from taskwarden.store.search import index
from taskwarden.store.sql.database import Database

_BATCH = 500


def cleanup(db: Database, ended_before: float, *, keep_results: bool) -> int:
    """Delete tasks that ended before then, or only their tool calls and prompts. Returns how many."""
    cleaned = 0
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
                    memos.write(db, memos.session_of(task_id), None)
                    memos.write(db, memos.damage_of(task_id), None)
                    cleaned += db.execute("DELETE FROM tasks WHERE id = ?", (task_id,)).rowcount
    if not keep_results:
        # Beside an undelivered alert, these rows keep a retry from repeating what did arrive.
        db.execute(
            "DELETE FROM outbox WHERE status IN ('sent', 'merged') AND finished_at <= ? AND NOT EXISTS"
            " (SELECT 1 FROM outbox other WHERE other.task_id = outbox.task_id AND other.type = outbox.type"
            " AND other.status = 'failed')",
            (ended_before,),
        )
    return cleaned
