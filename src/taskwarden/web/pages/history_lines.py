"""A task's history as lines of its page: a summary, and the whole behind it."""

import json
from typing import Any, NamedTuple

from taskwarden.core.effects import HistoryLine
from taskwarden.core.progress import call_summary
from taskwarden.core.questions.presence import FOREVER
from taskwarden.core.states import Kind, Status
from taskwarden.core.task import Step, Task
from taskwarden.messages import dashboard as messages
from taskwarden.messages.answers import FATES
from taskwarden.messages.words import worded
from taskwarden.text.clean import Json, line
from taskwarden.text.telling import telling_line
from taskwarden.web.pages.timeline import step_name, step_tone
from taskwarden.web.wording import Wording

_SHORT = 70
_TEXTS = (
    "note",
    "text",
    "question",
    "cause",
    "reason",
    "reply",
    "detail",
    "output",
    "message",
    "goal",
    "via",
)
_TONES: dict[Kind, str] = {
    **dict.fromkeys((Kind.WAIT, Kind.THROTTLE, Kind.WAKE, Kind.WAKE_SENT), "calm"),
    **dict.fromkeys((Kind.FAULT, Kind.WAKE_UNDELIVERED, Kind.WAKE_ABANDONED, Kind.ANSWER_UNDELIVERED), "bad"),
    **dict.fromkeys((Kind.ASK, Kind.ANSWER), "ask"),
    Kind.WAKE_CONFIRMED: "good",
}


class ShownLine(NamedTuple):
    seq: int
    at: float
    kind: Kind
    tone: str
    summary: str
    detail: str


def alert_tone(type: str) -> str:
    if type in ("recovered", "completed", "finished", "host_back"):
        return "good"
    if type in ("failed", "api_error", "wake_failed", "host_lost", "disk_full"):
        return "bad"
    tones = {"needs_input": "ask", "rate_limited": "calm", "cancelled": "plain", "digest": "plain"}
    return tones.get(type, "warn")


def shown_line(task: Task, seq: int, record: HistoryLine, wording: Wording) -> ShownLine:
    at, kind, data = record
    if kind == Kind.TOOL_CALL:
        return _tool_call(seq, record)
    keys = ("note",) if kind == Kind.ANSWER else _TEXTS
    text = "\n".join(worded(str(data[key]), wording.language) for key in keys if data.get(key))
    if kind in (Kind.WAKE, Kind.RECOVERY_PLANNED, Kind.RECOVERY_DROPPED):
        text = wording.say(messages.WAKE_REASONS[text]) if text in messages.WAKE_REASONS else text
    if kind == Kind.WAKE and data.get("attempt", 1) != 1:  # nobody has asked again, whatever began it
        text = wording.say(messages.WAKE_REPEATED, number=data["attempt"])
    head, tone = "", _TONES.get(kind, "plain")
    if kind == Kind.CHECKPOINT:
        step = Step(step_name(task, str(data.get("step", ""))), str(data.get("status", "")))
        head, tone = (
            f"{step.name} · {wording.label('completed' if step.done else step.status)}",
            step_tone(step),
        )
    elif kind in (Kind.ALERT, Kind.RESULT, Kind.HEARTBEAT):
        name = str(data.get("type") or data.get("status"))
        head, tone = wording.label(name), "plain" if kind == Kind.HEARTBEAT else alert_tone(name)
        if name in ("stale", "recovered") and data.get("elapsed"):
            head += " · " + wording.say(messages.SILENT_FOR, span=wording.span(data["elapsed"]))
    elif kind == Kind.ANSWER:
        head = _answer(data, wording)
    elif kind == Kind.MUTE:
        head = _mute(data, wording)
    gist = telling_line(text) if kind == Kind.RESULT and data.get("status") == Status.FAILED else text
    summary = line(" · ".join(filter(None, (head, gist))), 200)
    return ShownLine(seq, at, kind, tone, summary, text if len(summary) > _SHORT or "\n" in text else "")


def _answer(data: Json, wording: Wording) -> str:
    if words := messages.ANSWERED.get(data.get("action", "")):
        return wording.say(words, by=data.get("by", "?"), via=wording.label(str(data.get("via", "?"))))
    return wording.say(FATES.get(data.get("fate", ""), FATES["answered"]))


def _mute(data: Json, wording: Wording) -> str:
    until, by = data.get("until") or 0, data.get("by") or "?"
    if 0 < until < FOREVER:
        return wording.say(messages.MUTED_UNTIL, by=by, time=wording.when(until))
    return wording.say(messages.MUTED if until else messages.UNMUTED, by=by)


def _tool_call(seq: int, record: HistoryLine) -> ShownLine:
    data = record.data
    summary = line(call_summary(str(data.get("tool", "")), data.get("args")), 200)
    parts = (_pretty(data.get("args")), data.get("context"), data.get("result"))
    detail = "\n\n".join(map(str, filter(None, parts)))
    return ShownLine(seq, record.at, record.kind, "bad" if data.get("error") else "plain", summary, detail)


def _pretty(args: Any) -> str:
    if isinstance(args, dict):
        return "\n".join(f"{name}: {_flat(value)}" for name, value in args.items())
    return "" if args is None else _flat(args)


def _flat(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
