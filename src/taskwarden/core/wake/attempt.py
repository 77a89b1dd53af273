"""One wake-up: queued, sent, then confirmed by activity, tried again, or given up."""

from taskwarden.core.backoff import backoff
from taskwarden.core.change import Change
from taskwarden.core.effects import Wake
from taskwarden.core.errors import Refusal
from taskwarden.core.events import End, Event
from taskwarden.core.links import TaskLink
from taskwarden.core.states import AlertType, Kind, State, Status
from taskwarden.core.task import Task
from taskwarden.core.wake.state import WakePhase, WakeReason, WakeState
from taskwarden.messages import wake as messages
from taskwarden.messages.words import Words, joined, say

ASKED: WakeReason = "asked"
_LEFT_ALONE = {State.PAUSED: messages.PAUSED, State.NEEDS_INPUT: messages.NEEDS_INPUT}


class WakeNow(Event, kind=Kind.WAKE_NOW):
    """Somebody asks for a wake-up."""

    message: str = ""
    via: str = ""


class WakeClaimed(Event, kind=Kind.WAKE_CLAIMED):
    """Stored before the text leaves, so that it cannot leave twice."""

    number: int


class WakeSent(Event, kind=Kind.WAKE_SENT):
    number: int
    how: str


class WakeUndelivered(Event, kind=Kind.WAKE_UNDELIVERED):
    number: int
    error: str
    permanent: bool = False
    unsafe: bool = False


def wake_state(task: Task) -> WakeState:
    return task.alarm or WakeState()


def obstacle(task: Task) -> Words | None:
    """Why the agent must be left alone, if it must."""
    if task.running and task.state in _LEFT_ALONE:
        return _LEFT_ALONE[task.state]
    if task.running and TaskLink.OVER_BUDGET in task.links:
        return messages.OVER_BUDGET
    return messages.INTERRUPTED if wake_state(task).interrupted else None


def claimable(task: Task, number: int) -> bool:
    alarm = wake_state(task)
    return task.running and (alarm.phase, alarm.number) == (WakePhase.QUEUED, number) and not obstacle(task)


def begin(change: Change, reason: WakeReason, detail: str = "") -> None:
    task = change.task
    if reason != "loop":
        _end_wait(change)
    task.alarm = (
        wake_state(task)
        .without_attempt()
        .without_recovery()
        ._replace(reason=reason, detail=detail, attempt=1)
    )
    wakes = wake_state(task).wakes
    if wakes >= change.policy.wake.budget:
        _give_up(change, messages.BUDGET.say(count=wakes))
    else:
        task.alarm = wake_state(task)._replace(wakes=wakes + 1)
        _queue(change)


def _end_wait(change: Change) -> None:
    task = change.task
    status = wake_state(task).status
    task.alarm = wake_state(task).without_wait()._replace(status=status and "renewed")
    if task.state in (State.WAITING, State.RATE_LIMITED):
        change.enter(State.WAITING, messages.BEING_WOKEN.say())


def _queue(change: Change) -> None:
    task = change.task
    check_at = change.at + change.policy.wake.confirm_within
    task.alarm = wake_state(task)._replace(
        phase=WakePhase.QUEUED, number=wake_state(task).number + 1, check_at=check_at
    )
    alarm = wake_state(task)
    change.record(Kind.WAKE, {"reason": alarm.reason, "attempt": alarm.attempt})
    change.effects.append(Wake(task.id, change.at, alarm.reason, alarm.number))


def check(change: Change) -> None:
    """`check_at` has come, and nothing has followed the wake-up."""
    alarm = wake_state(change.task)
    if alarm.phase == WakePhase.QUEUED:  # it never left, so it was no attempt
        _queue(change)
    elif alarm.attempt < change.policy.wake.attempts:
        change.task.alarm = wake_state(change.task)._replace(attempt=alarm.attempt + 1)
        _queue(change)
    else:
        _give_up(change, alarm.error or messages.UNANSWERED.say(count=alarm.attempt))


def _tell_people(change: Change, why: str) -> None:
    task = change.task
    if not wake_state(task).told:
        task.alarm = wake_state(task)._replace(told=True)
        detail = joined("\n", (why, task.fault))
        change.alert(AlertType.WAKE_FAILED, detail, elapsed=change.at - task.active_at)


def _give_up(change: Change, why: str) -> None:
    task = change.task
    _tell_people(change, why)
    change.record(Kind.WAKE_ABANDONED, {"note": why})
    task.alarm = wake_state(task).without_attempt()
    if wake_state(task).exited:
        change.end(End(task.id, change.at, Status.FAILED, why, quiet=True))
    elif task.state == State.WAITING and wake_state(task).status != "waiting":
        # People have just been told, so no stall alert. A session that ended its turn can be left idle.
        task.quiet_since = max(task.quiet_since, change.at)
        change.enter(State.IDLE if task.reply or task.fault else State.STALLED, why)


def wake_now(change: Change, event: WakeNow) -> None:
    task = change.task
    if why := obstacle(task):
        raise Refusal(say("Task {id} is not woken: {why}", id=task.id, why=why.say()))
    # A wake-up already under way keeps its reason, and so its retries if this attempt fails.
    reason = wake_state(task).reason or ASKED
    task.alarm = (
        wake_state(task)
        .without_attempt()
        ._replace(reason=reason, detail=event.message, once_via=event.via, attempt=1, wakes=0)
    )
    _queue(change)


def claimed(change: Change, event: WakeClaimed) -> None:
    if claimable(change.task, event.number):
        patience = backoff(wake_state(change.task).attempt, first=change.policy.wake.confirm_within)
        change.task.alarm = wake_state(change.task)._replace(
            error="", phase=WakePhase.SENT, sent_at=event.at, check_at=event.at + patience
        )


def _current(task: Task, number: int) -> bool:
    alarm = wake_state(task)
    return (alarm.phase, alarm.number) == (WakePhase.SENT, number)


def sent(change: Change, event: WakeSent) -> None:
    change.record(event.kind, {"note": event.how})
    # One that was asked for ends a declared wait only now, so that a failure leaves the wait as it was.
    if _current(change.task, event.number) and wake_state(change.task).reason == ASKED:
        change.task.alarm = wake_state(change.task).without_recovery()
        _end_wait(change)


def undelivered(change: Change, event: WakeUndelivered) -> None:
    task, policy = change.task, change.policy.wake
    change.record(event.kind, {"note": event.error})
    alarm = wake_state(task)
    if not _current(task, event.number):
        return
    if alarm.reason == ASKED and alarm.attempt == 1:  # whoever asked sees the error
        task.alarm = wake_state(task).without_attempt()
    elif event.permanent or alarm.attempt >= policy.attempts:
        _give_up(change, event.error)
    else:
        pause = backoff(alarm.attempt, first=policy.retry_after)
        task.alarm = wake_state(task)._replace(
            phase=WakePhase.FAILED, error=event.error, check_at=event.at + pause
        )
        if event.unsafe:
            _tell_people(change, event.error)


def notice_work(change: Change) -> None:
    """The agent itself did something."""
    task = change.task
    alarm = wake_state(task)
    if alarm.phase == WakePhase.SENT and change.at >= alarm.sent_at:
        change.record(Kind.WAKE_CONFIRMED, {"after": round(change.at - alarm.sent_at, 3)})
        if alarm.told:
            change.alert(AlertType.RECOVERED, elapsed=change.at - alarm.sent_at)
        task.alarm = wake_state(task).without_attempt()
    elif alarm.phase == WakePhase.FAILED:
        # It could not be reached because it is busy. That is no reason to alarm anyone.
        patience = change.policy.wake.confirm_within + max(task.open_calls.values(), default=0)
        task.alarm = wake_state(task)._replace(attempt=1, check_at=change.at + patience)


def notice_stop(change: Change) -> None:
    """The agent's turn or process is over, so a wake-up that it was too busy for can go now."""
    if wake_state(change.task).phase == WakePhase.FAILED:
        change.task.alarm = wake_state(change.task)._replace(check_at=change.at)
