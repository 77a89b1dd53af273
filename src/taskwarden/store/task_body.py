"""A task as the JSON text that is stored.

Hosts that share a store are not upgraded at the same moment. So keys that a newer version has added, to the
task, its result or its wake state, are kept aside in `Task.unknown` and written back.
"""

from typing import Any

from taskwarden.core.errors import Refusal
from taskwarden.core.links import TaskLink
from taskwarden.core.states import State, Status
from taskwarden.core.task import Process, Result, Step, Task
from taskwarden.core.wake.state import WakeState
from taskwarden.messages.words import say
from taskwarden.store.sql import sentences

_BLANK = {key: value for key, value in vars(Task("", "", "", 0, 0, 0)).items() if key != "unknown"}
_TYPES: dict[str, Any] = {
    key: int | float if isinstance(value, int) else str if isinstance(value, str) else type(value)
    for key, value in _BLANK.items()
    if value is not None
}
_REQUIRED = ("goal", "agent", "created_at", "active_at", "quiet_since")
_PARTS: dict[str, Any] = {"result": Result, "alarm": WakeState}
_NAMES = {name.value: name for name in (*Status, *State)}


class BadRow(Refusal):
    def __init__(self, task_id: str) -> None:
        super().__init__(say("The stored record of task {id} is damaged", id=task_id))


def encode(task: Task) -> str:
    body = {
        key: value
        for key, value in vars(task).items()
        if key != "unknown" and (value != _BLANK[key] or key in _REQUIRED)
    }
    for key in body.keys() & _PARTS:
        body[key] = body[key]._asdict()
    for key, value in task.unknown.items():
        if key not in _PARTS:
            body[key] = value
        # What was said of one result does not hold for the next.
        elif key in body and body[key].get("at") == value.get("at"):
            body[key] = value | body[key]
    return sentences.dumps(body)


def decode(task_id: str, text: str) -> Task:
    try:
        body = sentences.loads(text)
        if not all(isinstance(value, _TYPES.get(key, object)) for key, value in body.items()):
            raise BadRow(task_id)
        unknown = {key: body.pop(key) for key in body.keys() - _BLANK.keys()}
        for key in body.keys() & _PARTS:
            stored, fields = body[key], _PARTS[key]._fields
            if stored.keys() - fields:
                unknown[key], stored = stored, {name: stored[name] for name in stored.keys() & fields}
            body[key] = _PARTS[key](**_with_names(stored, "status") if key == "result" else stored)
        body["steps"] = [Step(*step) for step in body.get("steps", ())]
        if "process" in body:
            body["process"] = Process(*body["process"])
        if "links" in body:
            _add_wake_links(body["links"])
        return Task(**_with_names(body, "status", "state", "lapse"), unknown=unknown)
    except (ValueError, TypeError, AttributeError) as error:
        raise BadRow(task_id) from error


def _with_names(fields: dict[str, Any], *keys: str) -> dict[str, Any]:
    """A state that only a newer version knows stays text."""
    for key in keys:
        if key in fields:
            fields[key] = _NAMES.get(fields[key], fields[key])
    return fields


def _add_wake_links(links: dict[Any, str]) -> None:
    """The first release stored only an agent's name, from which its rules knew how that agent is woken."""
    program = links.get(TaskLink.PROGRAM)
    if (
        program in ("claude-code", "codex")
        and TaskLink.SESSION_ID in links
        and TaskLink.RESUMED_BY not in links
    ):
        links[TaskLink.RESUMED_BY] = program
        if program == "codex":
            links[TaskLink.RESET_MARGIN] = "60"
        elif links.get(TaskLink.ENTRYPOINT) == "cli":
            links[TaskLink.GOES_ON_AFTER_LIMIT] = "yes"
    if "openclaw_session" in links:
        links.setdefault(TaskLink.WOKEN_BY, "openclaw")
