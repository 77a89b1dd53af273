"""A task's five files, as the legacy scripts wrote them."""

import os
from contextlib import suppress
from datetime import tzinfo

from taskwarden.core.effects import HistoryLine
from taskwarden.core.states import Kind
from taskwarden.core.task import Task
from taskwarden.formats import replies
from taskwarden.store import tasks
from taskwarden.store.sql.database import Database
from taskwarden.system.files import file_name, write_atomic
from taskwarden.text.clean import Json
from taskwarden.text.dates import iso

_ACTIONS = {Kind.OPEN: "task_created", Kind.RESULT: "task_completed"}


def _event(record: HistoryLine, zone: tzinfo | None) -> Json:
    action = record.data.get("type") if record.kind == Kind.ALERT else _ACTIONS.get(record.kind, record.kind)
    named: Json = {key: record.data[key] for key in ("step", "status", "tool") if key in record.data}
    return {"time": iso(record.at, zone), "action": action, **named, "detail": replies.detail(record)}


def contents(task: Task, history: list[HistoryLine], zone: tzinfo | None) -> dict[str, Json]:
    """The five files of a task's folder, by name without ".json". A running task has no result."""
    ending = replies.result(task, zone)
    plan = replies.row(task, zone) | {
        "notify_user": task.notify_user,
        "requester": task.requester,
        "steps": replies.steps(task),
        "current_step": 0,
    }
    snapshots = [
        {
            "prompt_content": data.get("text", ""),
            "timestamp": iso(at, zone),
            "metadata": data.get("metadata", {}),
        }
        for at, kind, data in history
        if kind == Kind.PROMPT
    ]
    files: dict[str, Json] = {
        "task_plan": plan | ({"completed_at": ending["completed_at"]} if ending else {}),
        "progress": {
            "task_id": task.id,
            "events": [_event(r, zone) for r in history if r.kind != Kind.PROMPT],
        },
        "tool_calls": {
            "task_id": task.id,
            "calls": [replies.tool_call(r, zone) for r in history if r.kind == Kind.TOOL_CALL],
        },
        "prompt_snapshots": {"task_id": task.id, "snapshots": snapshots},
    }
    return files | ({"result": ending} if ending else {})


def export(db: Database, task: Task, root: str, zone: tzinfo | None) -> str:
    """Write the task's folder under `root`, and return its path."""
    folder = os.path.join(root, file_name(task.id))
    os.makedirs(folder, 0o700, exist_ok=True)
    files = contents(task, tasks.history(db, task.id), zone)
    for name, content in files.items():
        write_atomic(os.path.join(folder, f"{name}.json"), replies.as_file(content))
    if "result" not in files:
        with suppress(FileNotFoundError):  # left from a timeout that activity has since undone
            os.unlink(os.path.join(folder, "result.json"))
    return folder
