"""Reading what the legacy scripts wrote. They took no locks, so any file may be empty or cut off."""

import json
import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path

from taskwarden.core import events, rules
from taskwarden.core.effects import HistoryLine
from taskwarden.core.errors import Refusal
from taskwarden.core.policy import Policy
from taskwarden.core.states import STATUSES, Kind, State, Status
from taskwarden.core.task import Step
from taskwarden.messages.words import say
from taskwarden.system import os_errors
from taskwarden.system.files import file_name
from taskwarden.text.clean import Json, clean

Complain = Callable[[Path, str], None]

# Each file, and the key of the list that it holds.
FILES = {
    "task_plan": "steps",
    "progress": "events",
    "tool_calls": "calls",
    "prompt_snapshots": "snapshots",
    "result": "",
}
MAX_BYTES = 256 << 20
_THEIR_ZONE = timezone(timedelta(hours=8))
_POLICY = Policy()


class RebuiltTask:
    """A task rebuilt by the usual rules from what happened to it, with nobody being told."""

    def __init__(self, path: Path, opening: events.Open) -> None:
        change = rules.begin(opening.cleaned(), None, _POLICY)
        self.path, self.task, self.records = path, change.task, change.history
        self.size = 0  # grows with what its files hold

    def add(self, event: events.Event) -> None:
        change = rules.apply(self.task, event.cleaned(), _POLICY)
        self.task = change.task
        self.records += [record for record in change.history if record.kind != Kind.ALERT]


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Refusal(say("larger than {size} MB", size=MAX_BYTES >> 20))
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal(say("not UTF-8 text")) from None
    except OSError as error:
        raise Refusal(say("cannot be read: {why}", why=os_errors.reason(error))) from None


def _file(path: Path, complain: Complain) -> Json:
    try:
        content = json.loads(_text(path))
    except (Refusal, ValueError, RecursionError) as error:
        complain(
            path,
            str(error)
            if isinstance(error, Refusal)
            else say("empty, cut off or not JSON ({error})", error=error),
        )
        return {}
    key = FILES[path.stem]
    items = (content.get(key) or []) if isinstance(content, dict) else None
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        complain(
            path,
            say('not an object with a list of objects in "{key}"', key=key)
            if key
            else say("not a JSON object"),
        )
        return {}
    return dict(content) | {key: items}


def _time(value: object) -> float:
    try:
        at = datetime.fromisoformat(str(value).strip().upper())
        seconds = at.replace(tzinfo=at.tzinfo or _THEIR_ZONE).timestamp()
    except ValueError:
        seconds = -1
    if not 0 <= seconds < 1e11:
        raise Refusal(
            say("{value!r} is not an ISO 8601 time such as 2026-04-12T09:30:00+08:00", value=str(value)[:50])
        )
    return seconds


def _str(item: Json, key: str) -> str:
    value = item.get(key)
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def task_folder(folder: Path, complain: Complain) -> RebuiltTask | None:
    """Whatever can be saved of a task; None if that is nothing."""
    paths = {name: folder / f"{name}.json" for name in FILES}
    files = {name: _file(path, complain) if path.exists() else {} for name, path in paths.items()}
    if not any(files.values()):
        return None
    plan, result = files["task_plan"], files["result"]

    def dated(name: str, value: object) -> float:
        try:
            return _time(value)
        except Refusal as error:
            complain(paths[name], say("{error}; the file's own time is used", error=error))
            return paths[name].stat().st_mtime

    # An id that is too long for a file name was shortened in the folder's.
    named = _str(plan, "task_id")
    task_id = named if named.isprintable() and file_name(named) == folder.name else folder.name
    happened = sorted(_happenings(task_id, files, dated), key=lambda event: event.at)
    ended_at = dated("result", result.get("completed_at")) if result else None
    first: Json = next(iter(files["progress"].get("events", [])), {})
    if plan or first:
        created_at = (
            dated("task_plan", plan.get("created_at")) if plan else dated("progress", first.get("time"))
        )
    else:
        created_at = min([event.at for event in happened] + [ended_at or folder.stat().st_mtime])
    # Without its plan, a task's first event still names its goal and agent.
    goal, _, agent = _str(first, "detail").removeprefix("Goal: ").rpartition(", Agent: ")
    steps = [Step(_str(step, "name"), _str(step, "status") or "pending") for step in plan.get("steps", [])]
    opening = events.Open(
        task_id, created_at, _str(plan, "goal") or goal, _str(plan, "agent") or agent, steps
    )
    opening.notify_user, opening.requester = _str(plan, "notify_user"), _str(plan, "requester")
    past = RebuiltTask(folder, opening)
    planned = past.task.steps
    for event in happened:
        past.add(event)
    past.task.steps, past.size = planned, len(happened) + bool(result) + bool(plan)
    source = "result" if _str(result, "status") or not plan else "task_plan"  # of the status
    _end(past, plan, result, ended_at, lambda why: complain(paths[source], why))
    return past


def _happenings(
    task_id: str, files: dict[str, Json], dated: Callable[[str, object], float]
) -> Iterator[events.Event]:
    calls = files["tool_calls"].get("calls")
    for item in files["progress"].get("events", []):
        action, detail = _str(item, "action").strip().lower(), _str(item, "detail")
        if action == "task_created" or (action == "tool_call" and calls):
            continue
        at = dated("progress", item.get("time"))
        if action == "checkpoint":
            yield events.Checkpoint(task_id, at, _str(item, "step"), _str(item, "status"), detail)
        elif action == "tool_call":
            yield events.ToolCall(task_id, at, _str(item, "tool"), {"raw": detail.removeprefix("Args: ")})
        elif action != "task_completed" or item is not files["progress"]["events"][-1] or not files["result"]:
            yield events.Remark(task_id, at, ": ".join(filter(None, (action, _str(item, "status"), detail))))
    for call in calls or []:
        at = dated("tool_calls", call.get("timestamp"))
        told = (call.get("args"), _str(call, "result"), _str(call, "context"), call.get("error") is True)
        yield events.ToolCall(task_id, at, _str(call, "tool_name"), *told)
    for snapshot in files["prompt_snapshots"].get("snapshots", []):
        at = dated("prompt_snapshots", snapshot.get("timestamp"))
        yield events.Prompt(task_id, at, _str(snapshot, "prompt_content"), snapshot.get("metadata"))


def _end(
    past: RebuiltTask, plan: Json, result: Json, ended_at: float | None, complain: Callable[[str], None]
) -> None:
    task = past.task
    task.state, task.reason, task.loop, task.marks = State.WORKING, "", "", []
    # The old scripts let a late checkpoint set a finished task running again; its result is what counts.
    named = (_str(result, "status") or _str(plan, "status") or "running").strip().lower()
    status: Status | None = next((known for known in STATUSES if known == named), None)
    if status is None:
        complain(say("unknown status {status!r}; it is taken as running", status=named))
    if status is None or status == Status.RUNNING:
        return
    try:
        duration = float(_str(result, "duration_ms").replace(",", ""))
    except ValueError:
        duration = 0
    known = 0 < duration < 1e13
    output = _str(result, "output")
    past.add(events.End(task.id, ended_at or task.active_at, status, output, _str(result, "last_step")))
    ending = past.task.result
    assert ending
    # A timeout's report is theirs, and is kept word for word.
    ending = ending._replace(output=clean(output, events.LIMITS["output"]) or ending.output)
    past.task.result = ending._replace(duration_ms=round(duration)) if known else ending
    past.records[-1] = HistoryLine(ending.at, Kind.RESULT, past.task.result._asdict())


def progress_log(path: Path, complain: Complain) -> RebuiltTask | None:
    """A Claude Code session, from the old hook's log: indented objects, back to back."""
    task_id, past, cause = f"claude-{path.stem}", None, ""
    last = ""
    for item in _objects(_text(path), lambda why: complain(path, why)):
        try:
            at = _time(item.get("time"))
        except Refusal as error:
            complain(path, str(error))
            continue
        past = past or RebuiltTask(
            path, events.Open(task_id, at, say("Claude Code session {id}", id=path.stem), "claude-code")
        )
        last, tool = _str(item, "event"), _str(item, "tool")
        if last in ("post", "fail"):
            told = _str(item, "error") or _str(item, "output")
            past.add(
                events.ToolCall(task_id, at, tool, {"raw": _str(item, "input")}, told, error=last == "fail")
            )
        else:
            words = [
                _str(item, key) for key in ("event", "tool", "input", "agent", "outcome", "error", "reason")
            ]
            past.add(events.Activity(task_id, at, " ".join(filter(None, words))))
        past.size, cause = past.size + 1, _str(item, "error") or _str(item, "reason")
    if past:
        status = {"session_end": "completed", "session_fail": "failed"}.get(last, "running")
        _end(past, {}, {"status": status, "output": cause}, None, lambda why: complain(path, why))
    return past


def _objects(text: str, complain: Callable[[str], None]) -> Iterator[Json]:
    decoder, opening, position = json.JSONDecoder(), re.compile(r"\S"), 0
    while found := opening.search(text, position):
        try:
            item, position = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError):
            item, position = None, text.find("\n{", found.end()) % (len(text) + 1)
        if isinstance(item, dict):
            yield item
        else:
            number = text.count("\n", 0, found.start()) + 1
            complain(say("the entry on line {number} is cut off or not a JSON object", number=number))
