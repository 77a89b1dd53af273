"""What the passing of time does to a task."""

from taskwarden.core.change import Change
from taskwarden.core.events import End, Slept, Tick
from taskwarden.core.policy import Policy
from taskwarden.core.result import say
from taskwarden.core.task import BUSY, Task
from taskwarden.core.wake import schedule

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
    return stall_at, max(timeout_at, schedule.reprieve(task, policy))


def due(task: Task, policy: Policy) -> float | None:
    """The next time at which a Tick could change the task."""
    if not task.running or task.state == "paused":
        return None
    times = [task.notice_at, task.until, schedule.due(task, policy)]
    if task.state in BUSY:
        stall_at, timeout_at = _verdict_times(task, policy)
        times += [timeout_at] if task.state == "stalled" else [stall_at, timeout_at]
    return min((time for time in times if time is not None), default=None)


def excuse(child: Task, parent: Task, now: float, policy: Policy) -> float:
    """Until when a child's declared silence also explains its parent's."""
    # A wait that may just lapse is a background command, such as a server. It must not hide a hang.
    if not child.running or child.state in ("stalled", "idle") or child.lapse == "idle":
        return 0
    if child.state in BUSY:
        allowed = child.open_calls or child.excused_until or child.quiet_since > child.active_at
        return deadlines(child, policy)[0] if allowed or _lends_patience(child, parent, policy) else 0
    return (
        min(now, child.until or now)
        + policy.with_thresholds(child.stale_after, child.timeout_after).stale_after
    )


def _lends_patience(child: Task, parent: Task, policy: Policy) -> bool:
    """A child's longer threshold is declared silence too, unless the parent has limits of its own."""
    usual = policy.with_thresholds(parent.stale_after, parent.timeout_after) == policy
    aside = child.active_at > parent.active_at  # its activity does not count for the parent either
    return usual and not aside and (child.stale_after or 0) > policy.stale_after


def covers(child: Task, parent: Task, now: float, policy: Policy) -> bool:
    """Whether the child's silence is all there is to say about the parent's: one hang is one alert."""
    same_people = (child.notify_user, child.requester) == (parent.notify_user, parent.requester)
    stall_at, timeout_at = deadlines(child, policy)
    busy = child.running and child.state in BUSY
    if deadlines(parent, policy)[1] > now:
        stuck = busy and stall_at <= now
    else:  # only a timeout covers a timeout, and a bound child would end unannounced with its parent
        stuck = child.status == "timeout" or (busy and not child.bound and timeout_at <= now)
    return stuck and same_people and not child.muted and child.active_at >= parent.active_at


def tick(change: Change, event: Tick) -> None:
    task, now = change.task, event.at
    if not task.running or task.state == "paused":
        return
    change.quiet = event.quiet
    if task.notice_at is not None and task.notice_at <= now:
        type, task.notice, task.notice_at = task.notice, "", None
        change.alert(type, task.reason, elapsed=now - task.active_at)
    schedule.tick(change, now)
    if task.until is not None and task.until <= now:
        _lapse(change, task.until)
    if task.state not in BUSY:
        return
    if task.state != "stalled" and event.excused_until > now:
        task.excused_until = event.excused_until
    stall_at, timeout_at = _verdict_times(task, change.policy)
    if timeout_at <= now:
        change.quiet = task.hushed = event.quiet or event.covered
        change.end(End(task.id, now, "timeout", "" if task.loop else task.reason))
    elif stall_at <= now and task.state != "stalled":
        task.stalls += 1
        change.quiet = task.hushed = event.quiet or event.covered
        change.enter("stalled", task.reason)
        change.alert("stale", task.reason, elapsed=now - task.quiet_since)


def _lapse(change: Change, until: float) -> None:
    """The wait is over, and silence counts from its end."""
    task = change.task
    key = "unresumed" if task.state == "rate_limited" else "overdue"
    reason = say(key, change.policy.language, reason=task.reason) if task.reason else ""
    task.quiet_since = max(task.quiet_since, until)
    change.enter(task.lapse, reason if task.lapse == "working" else "")


def slept(change: Change, event: Slept) -> None:
    task, now, seconds = change.task, event.at, event.seconds
    # After a step back, activity that is not in the future may have been dated by the new clock already.
    if not task.running or (seconds < 0 and task.quiet_since <= now):
        return
    if seconds >= 0 and task.quiet_since > now:  # it waited in the spool, and later news has overtaken it
        return
    afresh = event.lossy and task.state != "stalled"
    task.quiet_since = now if afresh else min(task.quiet_since + seconds, now)
    task.active_at = min(task.active_at, now)
    task.excused_until = 0
    if task.notice_at is not None:
        task.notice_at = min(task.notice_at, now + change.policy.input_delay)
    if task.until is not None:
        task.until = max(task.until, now)
