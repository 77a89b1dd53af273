"""What an agent leaves for itself, to read when it is woken."""

import json
from typing import Any

from taskwarden.core import progress
from taskwarden.core.change import Change
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Event, Plan
from taskwarden.core.states import BLOCKED, FINAL, Kind
from taskwarden.core.task import MAX_STEPS, Step
from taskwarden.messages.words import say

MAX_ITEMS, MAX_NAME, MAX_TEXT, MAX_SIZE = 200, 200, 15_000, 50_000


class Note(Event, kind=Kind.NOTE):
    """The whole of the notes: task, subtasks [{id, status, note}], windows and next_action."""

    notes: dict[str, Any]


def checked(task_id: str, at: float, notes: dict[str, Any]) -> Note:
    """Notes that are too large are refused, since cutting them would lose the agent's place unnoticed."""
    if (count := len(notes.get("subtasks", ()))) > MAX_ITEMS:
        raise Refusal(say("Notes hold at most {most} subtasks, not {count}", most=MAX_ITEMS, count=count))
    if (count := len(notes.get("windows", ()))) > MAX_ITEMS:
        raise Refusal(say("Notes hold at most {most} windows, not {count}", most=MAX_ITEMS, count=count))
    for subtask in notes.get("subtasks", ()):
        if not 0 < len(subtask["id"]) <= MAX_NAME or len(subtask["status"]) > MAX_NAME:
            raise Refusal(
                say(
                    "A subtask's id and status take 1 to {most} characters: {id!r}",
                    most=MAX_NAME,
                    id=subtask["id"][:50],
                )
            )
    longest = max(len(notes.get(name, "")) for name in ("task", "next_action"))
    if longest > MAX_TEXT or len(json.dumps(notes, ensure_ascii=False)) > MAX_SIZE:
        raise Refusal(
            say(
                "Notes hold at most {most} characters, and {longest} in one text",
                most=MAX_SIZE,
                longest=MAX_TEXT,
            )
        )
    return Note(task_id, at, notes)


def note(change: Change, event: Note) -> None:
    """Subtasks are steps too, so that they count as progress wherever that is shown."""
    task = change.task
    if task.status in FINAL:
        raise Refusal(
            say("Task {id} has ended ({status}) and takes no more notes", id=task.id, status=task.status)
        )
    statuses = {subtask["id"]: subtask["status"] for subtask in event.notes.get("subtasks", ())}
    dropped = {subtask["id"] for subtask in task.notes.get("subtasks", ())} - statuses.keys()
    steps = [s._replace(status=statuses.pop(s.name, s.status)) for s in task.steps if s.name not in dropped]
    steps = [*steps, *(Step(*subtask) for subtask in statuses.items())][:MAX_STEPS]
    if event.notes.get("next_action") != task.notes.get("next_action"):
        change.record(event.kind, {"note": event.notes.get("next_action", "")})
    task.notes = event.notes
    if task.state in BLOCKED:
        change.live(passive=True)
        task.steps = steps
    else:
        progress.plan(change, Plan(task.id, event.at, steps))
