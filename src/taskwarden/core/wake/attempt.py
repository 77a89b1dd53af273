"""One wake-up: queued, sent, then confirmed by activity, tried again, or given up."""

from typing import Any

from taskwarden.core.change import Change
from taskwarden.core.effects import Wake
from taskwarden.core.errors import Refusal
from taskwarden.core.events import End, Event
from taskwarden.core.task import Task
from taskwarden.core.wake.state import PLAN, UNDER_WAY, WAIT, WakeState
from taskwarden.messages.wake import say

ASKED = "asked"


class WakeNow(Event):
    """Somebody asks for a wake-up."""

    message: str = ""
    via: str = ""


class WakeClaimed(Event):
    """Stored before the text leaves, so that it cannot leave twice."""

    number: int


class WakeSent(Event):
    number: int
    how: str


class WakeUndelivered(Event):
    number: int
    error: str
    permanent: bool = False
    unsafe: bool = False


def wake_state(task: Task) -> WakeState:
    return task.alarm or WakeState()


def update(task: Task, *cleared: str, **values: Any) -> None:
    task.alarm = wake_state(task).without(*cleared)._replace(**values)


def obstacle(task: Task) -> str:
    """Why the agent must be left alone, if it must: a key of `wake_texts`."""
    if task.state in ("paused", "needs_input") and task.running:
        return task.state
    return "interrupted" if wake_state(task).interrupted else ""


def claimable(task: Task, number: int) -> bool:
    alarm = wake_state(task)
    return task.running and (alarm.phase, alarm.number) == ("queued", number) and not obstacle(task)


def begin(change: Change, reason: str, detail: str = "") -> None:
    task = change.task
    if reason != "loop":
        _end_wait(change)
    update(task, *UNDER_WAY, *PLAN, reason=reason, detail=detail, attempt=1)
    wakes = wake_state(task).wakes
    if wakes >= change.policy.wake.budget:
        _give_up(change, say("budget", change.policy.language, count=wakes))
    else:
        update(task, wakes=wakes + 1)
        _queue(change)


def _end_wait(change: Change) -> None:
    task = change.task
    status = wake_state(task).status
    update(task, *WAIT, status=status and "renewed")
    if task.state in ("waiting", "rate_limited"):
        change.enter("waiting", say("being_woken", change.policy.language))


def _queue(change: Change) -> None:
    task = change.task
    check_at = change.at + change.policy.wake.confirm_within
    update(task, phase="queued", number=wake_state(task).number + 1, check_at=check_at)
    alarm = wake_state(task)
    change.record("wake", {"reason": alarm.reason, "attempt": alarm.attempt})
    change.effects.append(Wake(task.id, change.at, alarm.reason, alarm.number))


def check(change: Change) -> None:
    """`check_at` has come, and nothing has followed the wake-up."""
    alarm = wake_state(change.task)
    if alarm.phase == "queued":  # it never left, so it was no attempt
        _queue(change)
    elif alarm.attempt < change.policy.wake.attempts:
        update(change.task, attempt=alarm.attempt + 1)
        _queue(change)
    else:
        _give_up(change, alarm.error or say("unanswered", change.policy.language, count=alarm.attempt))


def _tell(change: Change, why: str) -> None:
    task = change.task
    if not wake_state(task).told:
        update(task, told=True)
        detail = "\n".join(filter(None, (why, task.fault)))
        change.alert("wake_failed", detail, elapsed=change.at - task.active_at)


def _give_up(change: Change, why: str) -> None:
    task = change.task
    _tell(change, why)
    change.record("wake_abandoned", {"note": why})
    update(task, *UNDER_WAY)
    if wake_state(task).exited:
        change.end(End(task.id, change.at, "failed", why, quiet=True))
    elif task.state == "waiting" and wake_state(task).status != "waiting":
        # People have just been told, so no stall alert. A session that ended its turn can be left idle.
        task.quiet_since = max(task.quiet_since, change.at)
        change.enter("idle" if task.reply or task.fault else "stalled", why)


def wake_now(change: Change, event: WakeNow) -> None:
    task = change.task
    if key := obstacle(task):
        raise Refusal(f"Task {task.id} is not woken: {say(key, 'en')}")
    # A wake-up already under way keeps its reason, and so its retries if this attempt fails.
    reason = wake_state(task).reason or ASKED
    update(task, *UNDER_WAY, reason=reason, detail=event.message, once_via=event.via, attempt=1, wakes=0)
    _queue(change)


def claimed(change: Change, event: WakeClaimed) -> None:
    if claimable(change.task, event.number):
        patience = change.policy.wake.confirm_within * 2 ** (wake_state(change.task).attempt - 1)
        update(change.task, "error", phase="sent", sent_at=event.at, check_at=event.at + patience)


def _current(task: Task, number: int) -> bool:
    alarm = wake_state(task)
    return (alarm.phase, alarm.number) == ("sent", number)


def sent(change: Change, event: WakeSent) -> None:
    change.record(event.kind, {"note": event.how})
    # One that was asked for ends a declared wait only now, so that a failure leaves the wait as it was.
    if _current(change.task, event.number) and wake_state(change.task).reason == ASKED:
        update(change.task, *PLAN)
        _end_wait(change)


def undelivered(change: Change, event: WakeUndelivered) -> None:
    task, policy = change.task, change.policy.wake
    change.record(event.kind, {"note": event.error})
    alarm = wake_state(task)
    if not _current(task, event.number):
        return
    if alarm.reason == ASKED and alarm.attempt == 1:  # whoever asked sees the error
        update(task, *UNDER_WAY)
    elif event.permanent or alarm.attempt >= policy.attempts:
        _give_up(change, event.error)
    else:
        pause = policy.retry_after * 2 ** (alarm.attempt - 1)
        update(task, phase="failed", error=event.error, check_at=event.at + pause)
        if event.unsafe:
            _tell(change, event.error)


def notice_work(change: Change) -> None:
    """The agent itself did something."""
    task = change.task
    alarm = wake_state(task)
    if alarm.phase == "sent" and change.at >= alarm.sent_at:
        change.record("wake_confirmed", {"after": round(change.at - alarm.sent_at, 3)})
        if alarm.told:
            change.alert("recovered", elapsed=change.at - alarm.sent_at)
        update(task, *UNDER_WAY)
    elif alarm.phase == "failed":
        # It could not be reached because it is busy. That is no reason to alarm anyone.
        patience = change.policy.wake.confirm_within + max(task.open_calls.values(), default=0)
        update(task, attempt=1, check_at=change.at + patience)


def notice_stop(change: Change) -> None:
    """The agent's turn or process is over, so a wake-up that it was too busy for can go now."""
    if wake_state(change.task).phase == "failed":
        update(change.task, check_at=change.at)
