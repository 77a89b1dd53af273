"""What the passing of time does to a task, and how signs of life put that off."""

from taskwarden.core.change import Change
from taskwarden.core.events import Alive, End, Slept, Tick
from taskwarden.core.policy import Policy
from taskwarden.core.states import BUSY, AlertType, Sign, State, Status
from taskwarden.core.task import Task
from taskwarden.messages import tasks as messages
from taskwarden.text.durations import span

# An open tool call may be silent for this many stall thresholds, or for what it asked for plus one.
CALL_FACTOR = 3
MAX_ALLOWANCE = 6 * 3600
# `run` ends its own command on time. Anyone else waits this much longer, in case `run` itself is stuck.
SUPERVISOR_LEAD = 60
_SIGNS = {Sign.BUSY: messages.BUSY, Sign.REPEATS: messages.SAME_LINE, Sign.BLOCKED: messages.UNREAD}


def deadlines(task: Task, policy: Policy) -> tuple[float, float]:
    """When its silence becomes a stall, and when a timeout."""
    return _counted_from(max(task.quiet_since, task.alive_at), task, policy)


def _counted_from(since: float, task: Task, policy: Policy) -> tuple[float, float]:
    limits = policy.with_thresholds(task.stale_after, task.timeout_after)
    allowance = limits.stale_after
    if task.open_calls:
        asked = min(max(task.open_calls.values()), MAX_ALLOWANCE)
        allowance = max(CALL_FACTOR * allowance, asked + allowance)
    declared = max(since + allowance, task.excused_until)
    stall_at = max(declared, since + task.pace)
    return stall_at, (declared if task.firm_timeout else stall_at) + limits.timeout_after - limits.stale_after


def alive(change: Change, event: Alive) -> None:
    """It is not ended while it lives. But people hear, once, that it has had nothing to say for long."""
    task, now = change.task, event.at
    if not task.running or task.stopping or task.state not in BUSY or now <= task.alive_at:
        return
    if task.state == State.STALLED and event.sign != Sign.BLOCKED:
        change.recover(now - max(task.quiet_since, task.alive_at))
    task.alive_at = now
    stall_at, timeout_at = _counted_from(task.quiet_since, task, change.policy)
    due_at = timeout_at if event.sign == Sign.BUSY else min(stall_at, timeout_at)
    if now < due_at or task.told_of_silence or task.state != State.WORKING:
        return
    task.told_of_silence, silence = True, now - task.quiet_since
    reason = _SIGNS[event.sign].say(line=event.note)
    if event.sign == Sign.REPEATS:
        task.loop = reason
        change.enter(State.LOOPING)
        change.alert(AlertType.LOOPING, reason, elapsed=silence, advice=_how_to_stop(task))
    elif event.sign == Sign.BLOCKED:
        task.stalls += 1
        change.enter(State.STALLED, reason)
        change.alert(AlertType.STALE, reason, elapsed=silence)
    else:
        change.enter(State.WORKING, reason)
        news = messages.BUSY_NEWS.say(span=span(silence))
        change.alert(AlertType.STALE, reason, elapsed=silence, title=messages.BUSY_TITLE.say(), text=news)


def _how_to_stop(task: Task) -> str:
    import shlex

    return messages.STOP_IT.say(id=shlex.quote(task.id))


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
    times = [task.notice_at, task.until, _wake_due(task), *(one[2] for one in task.questions.values())]
    if task.state in BUSY:
        stall_at, timeout_at = _verdict_times(task, policy)
        times += [timeout_at] if task.state == State.STALLED else [stall_at, timeout_at]
    return min((time for time in times if time is not None), default=None)


def past_timeout(task: Task, now: float, policy: Policy) -> bool:
    """For `run`, which ends its command on time: no lead, and no reprieve for a wake-up."""
    return task.running and task.state in BUSY and deadlines(task, policy)[1] <= now


def lingers(task: Task, alive_at: float, now: float, policy: Policy) -> bool:
    """A command that has reported its own result may still hang on its way out."""
    return task.result is not None and now - max(task.result.at, alive_at) >= policy.timeout_after


def tick(change: Change, event: Tick) -> None:
    task, now = change.task, event.at
    if not task.running or task.state == State.PAUSED:
        return
    change.quiet = event.quiet
    if task.notice and task.notice_at is not None and task.notice_at <= now:
        type, task.notice, task.notice_at = task.notice, "", None
        change.alert(type, task.reason, elapsed=now - task.active_at)
    review_questions(change)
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
        change.end(End(task.id, now, Status.TIMEOUT, "" if task.loop else _cause(task)))
    elif stall_at <= now and task.state != State.STALLED:
        task.stalls += 1
        change.quiet = task.hushed = event.quiet or event.covered
        change.enter(State.STALLED, _cause(task))
        change.alert(AlertType.STALE, task.reason, elapsed=now - task.quiet_since)


def review_questions(change: Change) -> None:
    if change.task.questions and change.task.state != State.PAUSED:
        from taskwarden.core.questions import rules

        rules.tick(change)


def _cause(task: Task) -> str:
    """That it was busy, or repeated a line, is no longer true."""
    return "" if task.told_of_silence else task.reason


def _lapse(change: Change, until: float) -> None:
    """The wait is over, and silence counts from its end."""
    task = change.task
    if task.lapse == State.WAITING:
        overdue = messages.STILL_WAITING.say(reason=task.reason)
        change.enter(State.WAITING, task.reason)
        change.alert(AlertType.STALE, overdue, elapsed=change.at - task.quiet_since)
        return
    words = messages.UNRESUMED if task.state == State.RATE_LIMITED else messages.OVERDUE
    reason = words.say(reason=task.reason) if task.reason else ""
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
    task.alive_at = task.alive_at and min(task.alive_at + seconds, now)
    task.news_at = task.news_at and min(task.news_at + seconds, now)
    task.active_at = min(task.active_at, now)
    task.excused_until = 0
    if task.notice_at is not None:
        task.notice_at = min(task.notice_at, now + change.policy.input_delay)
    if task.until is not None:
        task.until = max(task.until, now)
    if seconds < 0:
        review_questions(change)
