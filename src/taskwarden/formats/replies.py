"""A task as JSON, in the shapes that the legacy scripts printed. Keys are only ever added."""

import json
import os
from datetime import tzinfo

from taskwarden.core.effects import HistoryLine
from taskwarden.core.states import Kind, Status
from taskwarden.core.task import Task, handle, place_of
from taskwarden.messages.words import worded
from taskwarden.store.summaries import Summary
from taskwarden.text.clean import Json, cut
from taskwarden.text.dates import iso

_DETAILS = ("note", "output", "detail", "question", "cause", "reason", "reply")


def row(task: Task | Summary, zone: tzinfo | None) -> Json:
    place = place_of(task) if isinstance(task, Task) else task.place
    return {
        "task_id": task.id,
        "goal": worded(task.goal),
        "agent": task.agent,
        "status": task.status,
        "progress_pct": task.progress_pct,
        "created_at": iso(task.created_at, zone),
        "state": task.state if task.status == Status.RUNNING else None,
        "parent_id": task.parent_id,
        "handle": handle(task.id),
        **{key: place.get(key) for key in ("request", "project", "branch", "pane", "label")},
        "host": place.get("host") or os.uname().nodename,
    }


def status(task: Task, zone: tzinfo | None) -> Json:
    return row(task, zone) | {
        "has_result": task.result is not None,
        "result_status": task.result and task.result.status,
        "reason": worded(task.reason) if task.running else "",
        "until": iso(task.until, zone) if task.running and task.until else None,
        "reply": worded(task.reply),
        "last_step": task.last_step,
        "last_activity_at": iso(task.active_at, zone),
        "steps": steps(task),
        "result": result(task, zone),
    }


def steps(task: Task) -> list[Json]:
    return [{"id": n, "name": step.name, "status": step.status} for n, step in enumerate(task.steps, 1)]


def result(task: Task, zone: tzinfo | None) -> Json | None:
    if (ending := task.result) is None:
        return None
    return {
        "task_id": task.id,
        "status": ending.status,
        "output": worded(ending.output),
        "last_step": ending.last_step,
        "duration_ms": ending.duration_ms,
        "completed_at": iso(ending.at, zone),
        "steps_done": ending.steps_done,
        "steps_total": ending.steps_total,
        "last_tool_calls": ending.last_tools,
        "next_action": worded(ending.advice),
        "exit_code": ending.exit_code,
        "signal": ending.signal,
    }


def tool_call(record: HistoryLine, zone: tzinfo | None) -> Json:
    data = record.data
    return {
        "tool_name": data.get("tool", ""),
        "args": data.get("args", {}),
        "result": data.get("result", ""),
        "timestamp": iso(record.at, zone),
        "context": data.get("context", ""),
    } | ({"error": True} if data.get("error") else {})


def detail(record: HistoryLine) -> str:
    """What a line of the history says, beyond its kind."""
    data = record.data
    if record.kind == Kind.OPEN:
        return f"Goal: {data.get('goal', '')}, Agent: {data.get('agent', '')}"
    if record.kind == Kind.TOOL_CALL:
        return "Args: " + cut(json.dumps(data.get("args", {}), ensure_ascii=False), 200)
    return worded(str(next((data[key] for key in _DETAILS if data.get(key)), "")))


def as_file(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"
