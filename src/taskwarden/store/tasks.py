"""Task rows."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from taskwarden.core.effects import HistoryLine
from taskwarden.core.links import Link
from taskwarden.core.states import Kind, Status
from taskwarden.core.task import Process, Task, place_of
from taskwarden.store.events import reading
from taskwarden.store.sql.database import Database, to_json
from taskwarden.store.task_body import BadRow, decode, encode

_COLUMNS = (
    *("host", "goal", "agent", "status", "state", "parent_id", "created_at", "active_at", "ended_at"),
    *(
        "due_at",
        "progress_pct",
        "stalls",
        "last_step",
        "output",
        "pid",
        "pid_started",
        "links",
        "place",
        "body",
    ),
)
_INSERT = f"INSERT INTO tasks ({', '.join(_COLUMNS)}, id) VALUES ({'?, ' * len(_COLUMNS)}?)"
_UPDATE = f"UPDATE tasks SET {' = ?, '.join(_COLUMNS)} = ? WHERE id = ?"


def load(db: Database, task_id: str, *, lock: bool = False) -> Task | None:
    rows = db.execute("SELECT body FROM tasks WHERE id = ?" + (db.for_update if lock else ""), (task_id,))
    return decode(task_id, rows[0][0]) if rows else None


def salvage(db: Database, task_id: str) -> Task:
    """What the other columns say of a task whose body is damaged."""
    columns = "goal, agent, created_at, active_at, active_at, host, parent_id"
    *start, parent_id = db.execute(f"SELECT {columns} FROM tasks WHERE id = ?", (task_id,))[0]
    task = Task(task_id, *start)
    task.parent_id = parent_id
    task.records = next((row[0] for row in reading.newest_first(db, task_id)), 0)
    return task


def take_due(db: Database, host: str, now: float, limit: int) -> list[str]:
    """Lock some due tasks, passing over those that another daemon is judging."""
    sql = "SELECT id FROM tasks WHERE host = ? AND due_at <= ? ORDER BY due_at LIMIT ?"
    return [task_id for (task_id,) in db.execute(sql + db.skip_locked, (host, now, limit))]


def save(db: Database, tasks: Iterable[tuple[Task, float | None]], *, new: bool) -> None:
    """Write tasks, each with its due time."""
    db.execute_many(_INSERT if new else _UPDATE, (_row(task, due_at) for task, due_at in tasks))


def _row(task: Task, due_at: float | None) -> tuple[Any, ...]:
    result = task.result
    process = task.process if task.running and task.process else (None, None)
    links = f" {' '.join(task.links)} " if task.running and task.links else None
    place = place_of(task)
    return (
        *(task.host, task.goal, task.agent, task.status, task.state if task.running else None),
        *(task.parent_id, task.created_at, task.active_at, result and result.at, due_at),
        *(task.progress_pct, task.stalls, result.last_step if result else task.last_step),
        *(
            result and result.output,
            *process,
            links,
            to_json(place) if place else None,
            encode(task),
            task.id,
        ),
    )


def history(
    db: Database, task_id: str, *, kind: Kind | None = None, last: int | None = None
) -> list[HistoryLine]:
    """Oldest first. A record that cannot be read is kept, as kind "damaged"."""
    rows = islice(reading.newest_first(db, task_id, kinds=[kind] if kind else ()), last or None)
    return [reading.line(*row[1:]) for row in rows][::-1]


def count(db: Database, status: Status | None = None) -> int:
    where, params = ("WHERE status = ?", [status]) if status else ("", [])
    return int(db.value(f"SELECT COUNT(*) FROM tasks {where}", params))


def running(db: Database, host: str, *, link: Link | None = None, value: str | None = None) -> list[Task]:
    """This host's running tasks; with `link`, those that have it, with any text or with `value`.

    Bad rows are left out.
    """
    if not link:
        return readable(
            db.execute("SELECT id, body FROM tasks WHERE status = 'running' AND host = ?", (host,))
        )
    sql = "SELECT id, body FROM tasks WHERE host = ? AND links IS NOT NULL AND links LIKE ?"
    params = [host, f"% {link} %"]
    if value is not None:
        sql, params = f"{sql} AND body LIKE ?", [*params, f"%{to_json(link)}:{to_json(value)}%"]
    found = readable(db.execute(sql, params))
    return [task for task in found if link in task.links and value in (None, task.links[link])]


def readable(rows: Iterable[Sequence[str]]) -> list[Task]:
    """The tasks in (id, body) rows, without those that are damaged."""
    tasks = []
    for task_id, body in rows:
        try:
            tasks.append(decode(task_id, body))
        except BadRow:
            continue
    return tasks


def running_ids(db: Database, host: str, *, silent_since: float = float("inf")) -> list[str]:
    sql = "SELECT id FROM tasks WHERE status = 'running' AND host = ? AND active_at <= ? ORDER BY created_at"
    return [task_id for (task_id,) in db.execute(sql, (host, silent_since))]


def any_running(db: Database, host: str, opened: tuple[float, float] = (0, float("inf"))) -> bool:
    sql = "SELECT 1 FROM tasks WHERE status = 'running' AND host = ? AND created_at > ? AND created_at <= ?"
    return bool(db.value(sql + " LIMIT 1", (host, *opened)))


def next_due(db: Database, host: str) -> float | None:
    # The upper bound also leaves out a damaged value: SQLite sorts text after every number.
    due_at: float | None = db.value("SELECT MIN(due_at) FROM tasks WHERE host = ? AND due_at < 1e18", (host,))
    return due_at


def processes(db: Database, host: str) -> list[Process]:
    sql = "SELECT DISTINCT pid, pid_started FROM tasks WHERE host = ? AND pid IS NOT NULL AND pid < 1e10"
    return [Process(*row) for row in db.execute(sql, (host,))]


def held_by(db: Database, host: str, process: Process) -> list[str]:
    """The running tasks of a process, parents before their children."""
    sql = "SELECT id FROM tasks WHERE host = ? AND pid = ? AND pid_started = ? ORDER BY created_at"
    return [task_id for (task_id,) in db.execute(sql, (host, *process))]


def make_due(db: Database, host: str, silence: float) -> None:
    """Have every task judged by the time that it has been silent this long."""
    db.execute(
        "UPDATE tasks SET due_at = active_at + ? WHERE host = ? AND due_at > active_at + ?",
        (silence, host, silence),
    )


def hasten(db: Database, ids: Iterable[str], now: float) -> None:
    db.execute_many(
        "UPDATE tasks SET due_at = ? WHERE id = ? AND due_at > ?", ((now, one, now) for one in ids)
    )


def postpone(db: Database, ids: Sequence[str], due_by: float, until: float) -> None:
    if ids:
        sql = f"UPDATE tasks SET due_at = ? WHERE due_at <= ? AND id IN ({', '.join('?' * len(ids))})"
        db.execute(sql, (until, due_by, *ids))


def set_aside(db: Database, task_id: str, until: float) -> tuple[str, str]:
    """Stop looking at a damaged row for a while. Returns its goal and agent."""
    db.execute("UPDATE tasks SET due_at = ?, pid = NULL WHERE id = ?", (until, task_id))
    goal, agent = db.execute("SELECT goal, agent FROM tasks WHERE id = ?", (task_id,))[0]
    return str(goal), str(agent)
