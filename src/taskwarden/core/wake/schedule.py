"""When an agent is woken: what it declares with a heartbeat, and what overrules that."""

from collections.abc import Callable, Sequence
from typing import Any

from taskwarden.core import events
from taskwarden.core.change import Change
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Event, Released
from taskwarden.core.states import BLOCKED, FINAL, Kind, State, Status
from taskwarden.core.task import Process, Task
from taskwarden.core.wake import attempt, notes, recovery
from taskwarden.core.wake.attempt import obstacle, wake_state
from taskwarden.core.wake.state import Beat, WakePhase, WakeReason, WakeState
from taskwarden.messages import wake as messages
from taskwarden.messages.words import say

# The end of a turn is missing on purpose: that turn may have begun before the wake-up.
_WORK = frozenset(
    {
        Kind.HEARTBEAT,
        Kind.NOTE,
        Kind.PROMPT,
        Kind.CHECKPOINT,
        Kind.PLAN,
        Kind.TOOL_START,
        Kind.TOOL_CALL,
        Kind.ASK,
    }
)


class Heartbeat(Event, kind=Kind.HEARTBEAT):
    """None leaves a field as it is. A `max_wake_at` of 0 removes the bound."""

    status: Beat
    wake_at: float | None = None
    idle_after: float | None = None
    max_wake_at: float | None = None
    awaits: Sequence[str] = ()
    processes: Sequence[Process] = ()
    message: str | None = None


class WakeOptions(Event, kind=Kind.WAKE_OPTIONS):
    """Not activity. None leaves a field as it is."""

    via: str | None = None
    recover: Sequence[str] | None = None


def _reasons(task: Task) -> dict[WakeReason, float]:
    """When each reason for a wake-up comes true, the most telling first."""
    alarm = task.alarm
    if alarm is None or obstacle(task):
        return {}
    idle = alarm.idle_after is not None and alarm.wake_at is None
    times: dict[WakeReason, float | None] = {alarm.trouble: alarm.recover_at} if alarm.trouble else {}
    times["released" if alarm.released else "wake_at"] = alarm.wake_at
    times["idle"] = task.quiet_since + (alarm.idle_after or 0) if idle else None
    times["max_wake_at"] = alarm.max_wake_at
    return {reason: max(at, alarm.hold_until) for reason, at in times.items() if at is not None}


def _check_at(task: Task) -> float | None:
    """When the wake-up that is under way is tried again, or given up."""
    alarm = task.alarm
    if alarm is None or alarm.check_at is None or obstacle(task):
        return None
    return max(alarm.check_at, alarm.hold_until)


def due(task: Task) -> float | None:
    return min((at for at in (*_reasons(task).values(), _check_at(task)) if at is not None), default=None)


def tick(change: Change, now: float) -> None:
    task = change.task
    met = [reason for reason, at in _reasons(task).items() if at <= now]
    if "max_wake_at" in met:
        task.alarm = wake_state(task)._replace(max_wake_at=None)
    if met:
        attempt.begin(
            change, met[0], task.loop if met[0] == "loop" else task.fault if met[0] == "error" else ""
        )
    elif (check_at := _check_at(task)) is not None and check_at <= now:
        attempt.check(change)


def observe(change: Change, before: Task, event: Event) -> None:
    """Called after the rule of every event, Tick included."""
    task = change.task
    if not task.running:
        _close(change)
        return
    if isinstance(event, events.Rest) and event.interrupted:
        task.alarm = _cancel(change).without_wait()._replace(max_wake_at=None, status="", interrupted=True)
    elif task.alarm:
        _follow(change, event)
    recovery.observe(change, before, event)
    if task.alarm:
        _show_wait(change, before, event)


def _close(change: Change) -> None:
    if alarm := change.task.alarm:
        _cancel(change)
        change.task.alarm = WakeState(
            "done" if alarm.status == "done" else "",
            via=alarm.via,
            recover=alarm.recover,
            number=alarm.number,
            wakes=alarm.wakes,
        )


def _cancel(change: Change) -> WakeState:
    """What is left once nothing is planned or under way."""
    alarm = wake_state(change.task)
    if alarm.trouble or alarm.phase in (WakePhase.QUEUED, WakePhase.FAILED) or change.task.awaits_wake_up:
        change.record(Kind.WAKE_CANCELLED, {})
    return alarm.without_recovery().without_attempt()


def _follow(change: Change, event: Event) -> None:
    task = change.task
    if _turn_goes_on(event):
        task.alarm = wake_state(task)._replace(interrupted=False)
    own_pause = task.state == State.PAUSED and wake_state(task).status == "paused"
    if isinstance(event, events.Reopen):
        task.alarm = wake_state(task)._replace(status="")
    elif own_pause and isinstance(event, events.Prompt) and event.turn and not event.metadata:
        task.alarm = wake_state(task)._replace(
            status=""
        )  # a person has given it new work, and it may forget to say so
        change.enter(State.WORKING)
    elif isinstance(event, events.Pause):
        alarm = wake_state(task).without_attempt()
        task.alarm = alarm._replace(status="") if own_pause else alarm
    elif isinstance(event, events.Resume):
        task.alarm = wake_state(task)._replace(wakes=0, status="waiting" if task.awaits_wake_up else "")
    elif isinstance(event, events.Rest | events.Wait):
        attempt.notice_stop(change)
    elif event.kind in _WORK or (isinstance(event, events.Activity) and not event.passive):
        attempt.notice_work(change)
        # A note or a heartbeat can be left for an agent that is out of quota, or gone.
        if event.kind not in (Kind.HEARTBEAT, Kind.NOTE) or not (
            task.state in BLOCKED or wake_state(task).exited
        ):
            recovery.notice_work(change)


def _turn_goes_on(event: Event) -> bool:
    """Only agents that also report the end of a turn send these."""
    return isinstance(event, events.ToolStart) or (isinstance(event, events.Prompt) and event.turn)


def _show_wait(change: Change, before: Task, event: Event) -> None:
    """A task that expects a wake-up is `waiting`, whatever the agent reports as it winds up its turn."""
    task, alarm = change.task, wake_state(change.task)
    if not (task.awaits_wake_up or alarm.trouble not in ("", "loop") or alarm.exited) or alarm.interrupted:
        return
    was_still = before.state in (State.WAITING, State.RATE_LIMITED, State.PAUSED) and not _turn_goes_on(event)
    if task.state in (State.IDLE, State.WAITING) or (
        task.state in (State.WORKING, State.LOOPING) and was_still
    ):
        # Set by hand, as `enter` would drop an API error's alert.
        task.state, task.until, task.lapse = State.WAITING, due(task), State.WORKING
        task.reason = task.fault or (messages.BEING_WOKEN if alarm.phase else messages.TO_BE_WOKEN).say()
        if alarm.phase:
            task.until = None


def _heartbeat(change: Change, event: Heartbeat) -> None:
    task, before = change.task, wake_state(change.task)
    if event.status == "done" and task.status == Status.COMPLETED:
        task.alarm = wake_state(task)._replace(status="done")
        return
    if task.status in FINAL:
        raise Refusal(
            say(
                "Task {id} has ended ({status}) and takes no more heartbeats; use another id",
                id=task.id,
                status=task.status,
            )
        )
    if event.status != before.status or event.details().keys() != {"status"}:
        change.keep(event)
    if event.status == "done":
        task.alarm = wake_state(task)._replace(status="done")
        change.end(events.End(task.id, event.at, Status.COMPLETED, event.message or ""))
        return
    # An agent may lift its own pause, never a person's.
    if task.state == State.PAUSED and before.status == "paused" and event.status != "paused":
        change.enter(State.WORKING)
    if task.state in BLOCKED:
        change.live(passive=True)
    else:
        change.work()
    _declare(change, event)


def _declare(change: Change, event: Heartbeat) -> None:
    task, alarm = change.task, wake_state(change.task)
    if alarm.phase != WakePhase.SENT and (alarm.reason != "max_wake_at" or event.status != "working"):
        task.alarm = wake_state(task).without_attempt()
    task.alarm = wake_state(task).without_wait()._replace(awaited=(), status=event.status)
    if event.message is not None or event.status == "waiting":
        task.alarm = wake_state(task)._replace(message=event.message or "")
    if event.max_wake_at is not None:
        task.alarm = wake_state(task)._replace(max_wake_at=event.max_wake_at or None)
    if event.status == "waiting":
        _wait(change, event)
    elif event.status == "paused":
        theirs = task.state == State.PAUSED and alarm.status != "paused"
        task.alarm = (
            wake_state(task).without_recovery()._replace(max_wake_at=None, status="" if theirs else "paused")
        )
        change.enter(State.PAUSED, task.reason if theirs else event.message or "")


def _wait(change: Change, event: Heartbeat) -> None:
    task, policy = change.task, change.policy
    if task.id in event.awaits:
        raise Refusal(say("Task {id} cannot wait for itself", id=task.id))
    idle_after = event.idle_after
    if idle_after is None and event.wake_at is None:
        idle_after = policy.wait_limit if event.awaits or event.processes else policy.wake.idle_timeout
    awaits = list(dict.fromkeys(event.awaits))
    task.alarm = wake_state(task)._replace(
        wake_at=event.wake_at, idle_after=idle_after, awaits=awaits, awaited=awaits
    )
    task.alarm = wake_state(task)._replace(processes=[list(process) for process in event.processes])
    if not obstacle(task) and task.state not in BLOCKED:
        change.enter(State.WAITING)
    elif wake_state(task).interrupted and task.state == State.WORKING:
        change.enter(State.IDLE, say("interrupted"))
    elif task.state == State.RATE_LIMITED and not wake_state(task).hold_until:
        recovery.hold(change)


def _options(change: Change, event: WakeOptions) -> None:
    before = wake_state(change.task)
    change.task.alarm = before._replace(
        via=before.via if event.via is None else event.via,
        recover=before.recover if event.recover is None else event.recover,
    )
    if change.task.alarm != before:
        change.keep(event)


def _released(change: Change, event: Released) -> None:
    alarm = wake_state(change.task)
    awaits = [other for other in alarm.awaits if other != event.awaited]
    processes = [process for process in alarm.processes if process[0] != event.pid]
    if len(awaits) + len(processes) == len(alarm.awaits) + len(alarm.processes):
        return
    change.keep(event)
    change.task.alarm = wake_state(change.task)._replace(awaits=awaits, processes=processes)
    if not awaits and not processes:
        change.task.alarm = wake_state(change.task)._replace(wake_at=event.at, released=True)


RULES: dict[type[Event], Callable[[Change, Any], None]] = {
    Heartbeat: _heartbeat,
    notes.Note: notes.note,
    WakeOptions: _options,
    Released: _released,
    recovery.Exited: recovery.exited,
    attempt.WakeNow: attempt.wake_now,
    attempt.WakeClaimed: attempt.claimed,
    attempt.WakeSent: attempt.sent,
    attempt.WakeUndelivered: attempt.undelivered,
}
