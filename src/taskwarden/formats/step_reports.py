"""`checkpoint` and `tool-call`: the event that their arguments stand for, and the reply."""

import json
from collections.abc import Mapping
from typing import Any

from taskwarden.core.events import Checkpoint, ToolCall
from taskwarden.core.task import Task, check_id
from taskwarden.text.clean import Json

Report = Checkpoint | ToolCall


def event_of(command: str, given: Mapping[str, Any], at: float) -> Report:
    task_id = check_id(given["task_id"])
    if command == "checkpoint":
        return Checkpoint(task_id, at, given["step"], given["status"], given.get("note", ""))
    args, result, error = loose_json(given.get("args")), given.get("result"), given.get("error")
    result = "\n".join(filter(None, (result, error))) if error else result
    return ToolCall(task_id, at, given["tool"], args, result, given.get("context", ""), error is not None)


def reply_to(event: Report, task: Task | None) -> Json:
    if isinstance(event, ToolCall):
        return {"call_count": task and task.calls}
    matched = task is not None and task.running and task.step_index(event.step) is not None
    return {"task_id": event.task_id, "step": event.step, "status": event.status, "matched": matched}


def loose_json(text: str | None) -> Any:
    """JSON if it is; anything else is kept as {"raw": text}."""
    try:
        return json.loads(text) if text else None
    except (ValueError, RecursionError):
        return {"raw": text}
