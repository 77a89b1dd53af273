"""A task in the JSON shapes that the legacy scripts printed and wrote. Keys are only ever added."""

import json
from datetime import tzinfo
from typing import Any

from taskwarden.core.effects import Alert, HistoryLine
from taskwarden.core.task import Task
from taskwarden.store.tasks import Summary
from taskwarden.text.clean import cut
from taskwarden.text.durations import iso

Json = dict[str, Any]

_ACTIONS = {"open": "task_created", "result": "task_completed"}
_SIGNAL_ACTIONS = {"timeout": "timeout", "recovered": "recovered", "completed": "completed"}
_DETAILS = ("note", "output", "detail", "question", "cause", "reason", "reply")


def row(task: Task | Summary, zone: tzinfo | None) -> Json:
    return {
        "task_id": task.id,
        "goal": task.goal,
        "agent": task.agent,
        "status": task.status,
        "progress_pct": task.progress_pct,
        "created_at": iso(task.created_at, zone),
        "state": task.state if task.status == "running" else None,
        "parent_id": task.parent_id,
    }


def status(task: Task, zone: tzinfo | None) -> Json:
    return row(task, zone) | {
        "has_result": task.result is not None,
        "result_status": task.result and task.result.status,
        "reason": task.reason if task.running else "",
        "until": iso(task.until, zone) if task.running and task.until else None,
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
        "output": ending.output,
        "last_step": ending.last_step,
        "duration_ms": ending.duration_ms,
        "completed_at": iso(ending.at, zone),
        "steps_done": ending.steps_done,
        "steps_total": ending.steps_total,
        "last_tool_calls": ending.last_tools,
        "next_action": ending.advice,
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
    if record.kind == "open":
        return f"Goal: {data.get('goal', '')}, Agent: {data.get('agent', '')}"
    if record.kind == "tool_call":
        return "Args: " + cut(json.dumps(data.get("args", {}), ensure_ascii=False), 200)
    return str(next((data[key] for key in _DETAILS if data.get(key)), ""))


def _event(record: HistoryLine, zone: tzinfo | None) -> Json:
    action = record.data.get("type") if record.kind == "alert" else _ACTIONS.get(record.kind, record.kind)
    named: Json = {key: record.data[key] for key in ("step", "status", "tool") if key in record.data}
    return {"time": iso(record.at, zone), "action": action, **named, "detail": detail(record)}


def trace(task: Task, history: list[HistoryLine], zone: tzinfo | None) -> dict[str, Json]:
    """The five files of a task's folder, by name without ".json". A running task has no result."""
    ending = result(task, zone)
    plan = row(task, zone) | {
        "notify_user": task.notify_user,
        "requester": task.requester,
        "steps": steps(task),
        "current_step": 0,
    }
    snapshots = [
        {
            "prompt_content": data.get("text", ""),
            "timestamp": iso(at, zone),
            "metadata": data.get("metadata", {}),
        }
        for at, kind, data in history
        if kind == "prompt"
    ]
    files: dict[str, Json] = {
        "task_plan": plan | ({"completed_at": ending["completed_at"]} if ending else {}),
        "progress": {"task_id": task.id, "events": [_event(r, zone) for r in history if r.kind != "prompt"]},
        "tool_calls": {
            "task_id": task.id,
            "calls": [tool_call(r, zone) for r in history if r.kind == "tool_call"],
        },
        "prompt_snapshots": {"task_id": task.id, "snapshots": snapshots},
    }
    return files | ({"result": ending} if ending else {})


def signal(alert: Alert, alert_id: str, zone: tzinfo | None) -> Json:
    return {
        "task_id": alert.task_id,
        "goal": alert.goal,
        "agent": alert.agent,
        "elapsed_min": int(alert.elapsed // 60),
        "last_step": alert.last_step,
        "action": _SIGNAL_ACTIONS.get(alert.type, "check_and_handle"),
        "type": alert.type,
        "created_at": iso(alert.at, zone),
        "detail": alert.detail,
        "id": alert_id,
    } | dict(alert.extra.get("signal", {}))
