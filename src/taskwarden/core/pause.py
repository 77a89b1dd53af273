"""A person's pause. It hides the task's own state, which goes on following what the agent reports."""

from collections.abc import Callable
from typing import Any

from taskwarden.core.change import Change
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Event, Pause, Resume
from taskwarden.core.states import State
from taskwarden.core.task import Task
from taskwarden.messages.statuses import in_words
from taskwarden.messages.words import Words

_KEPT = ("state", "reason", "until", "until_guessed", "lapse", "notice", "notice_at")
_NOT_PAUSED = Words("Task {id} has ended ({status}) and cannot be paused")
_NOT_RESUMED = Words("Task {id} has ended ({status}) and cannot be resumed")


def pause(change: Change, event: Pause) -> None:
    _must_run(change.task, _NOT_PAUSED)
    if change.task.state != State.PAUSED:
        change.keep(event)
        _hide(change, event.reason)


def resume(change: Change, event: Resume) -> None:
    task = change.task
    _must_run(task, _NOT_RESUMED)
    if task.state != State.PAUSED:
        return
    change.keep(event)
    task.quiet_since = max(task.quiet_since, event.at)
    if task.before_pause:
        _show(task)
    else:  # it paused itself, and if its turn is over it has no reason to speak now
        change.enter(State.IDLE if task.reply else State.WORKING)


def apply_beneath(change: Change, event: Event, rule: Callable[[Change, Any], None]) -> None:
    """Apply an agent's report to the hidden state. Nobody is told of anything until the pause ends."""
    reason = change.task.reason
    _show(change.task)
    change.paused = True
    rule(change, event)
    change.paused = False
    _hide(change, reason)


def _hide(change: Change, reason: str) -> None:
    kept = {name: getattr(change.task, name) for name in _KEPT}
    change.enter(State.PAUSED, reason)
    change.task.before_pause = kept


def _show(task: Task) -> None:
    vars(task).update(task.before_pause, state=task.own_state, lapse=State(task.before_pause["lapse"]))
    task.before_pause = {}


def _must_run(task: Task, refusal: Words) -> None:
    if not task.running:
        raise Refusal(refusal.say(id=task.id, status=in_words(task.status)))
