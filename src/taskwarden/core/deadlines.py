"""What the passing of time does to a task."""

from taskwarden.core.change import Change
from taskwarden.core.events import End, Slept, Tick
from taskwarden.core.policy import Policy
from taskwarden.core.states import BUSY, AlertType, State, Status
from taskwarden.core.task import Task
from taskwarden.messages import tasks as messages

# An open tool call may be silent for this many stall thresholds, or for what it asked for plus one.
CALL_FACTOR = 3
MAX_ALLOWANCE = 6 * 3600
# `run` ends its own command on time. Anyone else waits this much longer, in case `run` itself is stuck.
SUPERVISOR_LEAD = 60


def deadlines(task: Task, policy: Policy) -> tuple[float, float]:
    """When its silence becomes a stall, and when a timeout."""
    limits = policy.with_thresholds(task.stale_after, task.timeout_after)
    allowance = limits.stale_after
    if task.open_calls:
        asked = min(max(task.open_calls.values()), MAX_ALLOWANCE)
        allowance = max(CALL_FACTOR * allowance, asked + allowance)
    stall_at = max(task.quiet_since + allowance, task.excused_until)
    return stall_at, stall_at + limits.timeout_after - limits.stale_after


def _verdict_times(task: Task, policy: Policy) -> tuple[float, float]:
    stall_at, timeout_at = deadlines(task, policy)
    timeout_at += SUPERVISOR_LEAD if task.supervised else 0
    # A wake-up that may yet revive the agent gets its chance first.
    wake_at = _wake_due(task)
    return stall_at, timeout_at if wake_at is None else max(timeout_at, wake_at + 1)


def _wake_due(task: Task) -> float | None:
    if not task.alarm:
        return None
    from taskwarden.core.wake import schedule

    return schedule.due(task)


def due(task: Task, policy: Policy) -> float | None:
    """The next time at which a Tick could change the task."""
    if not task.running or task.state == State.PAUSED:
        return None
    times = [task.notice_at, task.until, _wake_due(task)]
    if task.state in BUSY:
        stall_at, timeout_at = _verdict_times(task, policy)
        times += [timeout_at] if task.state == State.STALLED else [stall_at, timeout_at]
    return min((time for time in times if time is not None), default=None)


def past_timeout(task: Task, now: float, policy: Policy) -> bool:
    """For `run`, which ends its command on time: no lead, and no reprieve for a wake-up."""
    return task.running and task.state in BUSY and deadlines(task, policy)[1] <= now


def lingers(task: Task, spoke_at: float, now: float, policy: Policy) -> bool:
    """A command that has reported its own result may still hang on its way out."""
    return task.result is not None and now - max(task.result.at, spoke_at) >= policy.timeout_after


def tick(change: Change, event: Tick) -> None:
    task, now = change.task, event.at
    if not task.running or task.state == State.PAUSED:
        return
    change.quiet = event.quiet
    if task.notice and task.notice_at is not None and task.notice_at <= now:
        type, task.notice, task.notice_at = task.notice, "", None
        change.alert(type, task.reason, elapsed=now - task.active_at)
    if task.alarm:
        from taskwarden.core.wake import schedule

        schedule.tick(change, now)
    if task.until is not None and task.until <= now:
        _lapse(change, task.until)
    if task.state not in BUSY:
        return
    if task.state != State.STALLED and event.excused_until > now:
        task.excused_until = event.excused_until
    stall_at, timeout_at = _verdict_times(task, change.policy)
    if timeout_at <= now:
        change.quiet = task.hushed = event.quiet or event.covered
        change.end(End(task.id, now, Status.TIMEOUT, "" if task.loop else task.reason))
    elif stall_at <= now and task.state != State.STALLED:
        task.stalls += 1
        change.quiet = task.hushed = event.quiet or event.covered
        change.enter(State.STALLED, task.reason)
        change.alert(AlertType.STALE, task.reason, elapsed=now - task.quiet_since)


def _lapse(change: Change, until: float) -> None:
    """The wait is over, and silence counts from its end."""
    task = change.task
    words = messages.UNRESUMED if task.state == State.RATE_LIMITED else messages.OVERDUE
    reason = words.say(change.policy.language, reason=task.reason) if task.reason else ""
    task.quiet_since = max(task.quiet_since, until)
    change.enter(task.lapse, reason if task.lapse == State.WORKING else "")


def slept(change: Change, event: Slept) -> None:
    task, now, seconds = change.task, event.at, event.seconds
    # After a step back, activity that is not in the future may have been dated by the new clock already.
    if not task.running or (seconds < 0 and task.quiet_since <= now):
        return
    if seconds >= 0 and task.quiet_since > now:  # it waited in the spool, and later news has overtaken it
        return
    afresh = event.lossy and task.state != State.STALLED
    task.quiet_since = now if afresh else min(task.quiet_since + seconds, now)
    task.active_at = min(task.active_at, now)
    task.excused_until = 0
    if task.notice_at is not None:
        task.notice_at = min(task.notice_at, now + change.policy.input_delay)
    if task.until is not None:
        task.until = max(task.until, now)
