"""What a person can do to a task from any alert."""

from contextlib import suppress
from typing import Literal

from taskwarden.answers import giving, raising
from taskwarden.core import events
from taskwarden.core.effects import OWN_ID
from taskwarden.core.errors import Refusal
from taskwarden.core.questions.presence import FOREVER
from taskwarden.core.questions.question import DIALOGS, Answer
from taskwarden.core.states import Status
from taskwarden.core.task import Task, handle
from taskwarden.messages import answers as messages
from taskwarden.messages.words import joined
from taskwarden.text.amounts import parse_amount
from taskwarden.text.durations import parse_duration, span
from taskwarden.wake import now as waking
from taskwarden.warden import Warden

Verb = Literal["wake", "pause", "resume", "cancel", "mute", "unmute", "raise"]


def mute(warden: Warden, task_id: str, seconds: float | None, by: str) -> Task:
    """None is for good, and 0 ends it."""
    now = warden.now()
    return warden.apply(
        events.Mute(task_id, now, FOREVER if seconds is None else seconds and now + seconds, by)
    )


def steer(warden: Warden, task_id: str, verb: Verb, by: str, rest: str = "") -> str:
    """Returns what has been done, in words. `rest` is a wake-up's message, a reason, a time or an amount."""
    now, name = warden.now(), handle(task_id)
    if verb == "raise":
        return raising.set_budget(
            warden, None if task_id == OWN_ID else task_id, parse_amount(rest) if rest else None, by
        )
    if verb == "wake":
        waking.wake(warden, task_id, message=rest)
    elif verb == "pause":
        warden.apply(events.Pause(task_id, now, messages.PAUSED_BY.say(by=by)))
    elif verb == "resume":
        warden.apply(events.Resume(task_id, now))
    elif verb == "cancel":
        why = joined("\n", (messages.CANCELLED_BY.say(by=by), rest.strip()))
        for question in giving.listed(warden, task_id):  # or its agent would wait there, unwatched
            if question.kind in DIALOGS:
                with suppress(Refusal):
                    giving.give(warden, question, Answer("deny", f"{why}\n{messages.STOP_WORK.say()}", by=by))
        if not warden.apply(events.End(task_id, now, Status.CANCELLED, why)).supervised:
            return messages.ONLY_UNWATCHED.say(id=name)
    else:
        seconds = 0 if verb == "unmute" else parse_duration(rest) if rest else None
        mute(warden, task_id, seconds, by)
        if seconds:
            return messages.MUTED_FOR.say(id=name, span=span(seconds))
    return messages.DONE[verb].say(id=name)
