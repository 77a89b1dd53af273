"""When an agent is woken: what it declares with a heartbeat, and what overrules that."""

from collections.abc import Callable, Sequence
from typing import Any

from taskwarden.core import events
from taskwarden.core.change import Change
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Event
from taskwarden.core.policy import Policy
from taskwarden.core.task import FINAL, Process, Task
from taskwarden.core.wake import attempt, recovery
from taskwarden.core.wake.attempt import obstacle, update, wake_state
from taskwarden.core.wake.recovery import outlives as outlives
from taskwarden.core.wake.state import PLAN, UNDER_WAY, WAIT, Beat, WakeState
from taskwarden.messages.wake import say

# Only the agent's own reports end these: a heartbeat may come from anyone.
BLOCKED = ("needs_input", "rate_limited")
# The end of a turn is missing on purpose: that turn may have begun before the wake-up.
_WORK = frozenset({"heartbeat", "note", "prompt", "checkpoint", "plan", "tool_start", "tool_call", "ask"})


class Heartbeat(Event):
    """None leaves a field as it is. A `max_wake_at` of 0 removes the bound."""

    status: Beat
    wake_at: float | None = None
    idle_after: float | None = None
    max_wake_at: float | None = None
    awaits: Sequence[str] = ()
    processes: Sequence[Process] = ()
    message: str | None = None


class WakeOptions(Event):
    """Not activity. None leaves a field as it is."""

    via: str | None = None
    recover: Sequence[str] | None = None


class Released(Event):
    """A task in `alarm.awaits`, or a process in `alarm.processes`, has ended."""

    awaited: str = ""
    pid: int = 0


def declared(task: Task) -> bool:
    """Whether the agent said that it waits, so that repeating a call is polling and not a loop."""
    return task.alarm is not None and task.alarm.status == "waiting"


def _conditions(task: Task) -> dict[str, float]:
    """When each reason for a wake-up comes true, the most telling first."""
    alarm = task.alarm
    if alarm is None or obstacle(task):
        return {}
    idle = alarm.idle_after is not None and alarm.wake_at is None
    times = {
        alarm.trouble: alarm.recover_at,
        "released" if alarm.released else "wake_at": alarm.wake_at,
        "idle": task.quiet_since + (alarm.idle_after or 0) if idle else None,
        "max_wake_at": alarm.max_wake_at,
        "check": alarm.check_at,
    }
    return {reason: max(at, alarm.hold_until) for reason, at in times.items() if at is not None}


def due(task: Task, policy: Policy) -> float | None:
    return min(_conditions(task).values(), default=None)


def reprieve(task: Task, policy: Policy) -> float:
    """No timeout before this: a wake-up that may yet revive the agent gets its chance first."""
    wake_at = due(task, policy)
    return 0 if wake_at is None else wake_at + 1


def tick(change: Change, now: float) -> None:
    task = change.task
    met = [reason for reason, at in _conditions(task).items() if at <= now]
    if "max_wake_at" in met:
        update(task, "max_wake_at")
    if met == ["check"]:
        attempt.check(change)
    elif met:
        attempt.begin(change, met[0], {"loop": task.loop, "error": task.fault}.get(met[0], ""))


def observe(change: Change, before: Task, event: Event) -> None:
    """Called after the rule of every event, Tick included."""
    task = change.task
    if not task.running:
        _close(change)
        return
    if isinstance(event, events.Rest) and event.interrupted:
        _cancel(change, *WAIT, "max_wake_at", "status", interrupted=True)
    elif task.alarm:
        _follow(change, event)
    recovery.observe(change, before, event)
    if task.alarm:
        _show_wait(change, before, event)


def _close(change: Change) -> None:
    if alarm := change.task.alarm:
        _cancel(change)
        done = alarm.status if alarm.status == "done" else ""
        change.task.alarm = WakeState(
            done, via=alarm.via, recover=alarm.recover, number=alarm.number, wakes=alarm.wakes
        )


def _cancel(change: Change, *fields: str, **values: Any) -> None:
    alarm = wake_state(change.task)
    if alarm.trouble or alarm.phase in ("queued", "failed") or declared(change.task):
        change.record("wake_cancelled", {})
    update(change.task, *PLAN, *UNDER_WAY, *fields, **values)


def _follow(change: Change, event: Event) -> None:
    task = change.task
    if _turn_goes_on(event):
        update(task, "interrupted")
    own_pause = task.state == "paused" and wake_state(task).status == "paused"
    if isinstance(event, events.Reopen):
        update(task, "status")
    elif own_pause and isinstance(event, events.Prompt) and event.turn and not event.metadata:
        update(task, "status")  # a person has given it new work, and it may forget to say so
        change.enter("working")
    elif isinstance(event, events.Pause):
        update(task, *PLAN, *UNDER_WAY, *(["status"] if own_pause else []))
    elif isinstance(event, events.Resume):
        update(task, "wakes", status="waiting" if declared(task) else "")
    elif isinstance(event, events.Rest | events.Wait):
        attempt.notice_stop(change)
    elif event.kind in _WORK or (isinstance(event, events.Activity) and not event.passive):
        attempt.notice_work(change)
        # A note or a heartbeat can be left for an agent that is out of quota, or gone.
        if event.kind not in ("heartbeat", "note") or not (task.state in BLOCKED or wake_state(task).exited):
            recovery.notice_work(change)


def _turn_goes_on(event: Event) -> bool:
    """Only sources that also report the end of a turn send these."""
    return isinstance(event, events.ToolStart) or (isinstance(event, events.Prompt) and event.turn)


def _show_wait(change: Change, before: Task, event: Event) -> None:
    """A task that expects a wake-up is `waiting`, whatever the agent reports as it winds up its turn."""
    task, alarm = change.task, wake_state(change.task)
    if not (declared(task) or alarm.trouble not in ("", "loop") or alarm.exited) or alarm.interrupted:
        return
    was_still = before.state in ("waiting", "rate_limited", "paused") and not _turn_goes_on(event)
    if task.state in ("idle", "waiting") or (task.state in ("working", "looping") and was_still):
        # Set by hand, as `enter` would drop an API error's alert.
        task.state, task.until, task.lapse = "waiting", due(task, change.policy), "working"
        task.reason = task.fault or say(
            "being_woken" if alarm.phase else "to_be_woken", change.policy.language
        )
        if alarm.phase:
            task.until = None


def _heartbeat(change: Change, event: Heartbeat) -> None:
    task, before = change.task, wake_state(change.task)
    if event.status == "done" and task.status == "completed":
        update(task, status="done")
        return
    if task.status in FINAL:
        raise Refusal(
            f"Task {task.id} has ended ({task.status}) and takes no more heartbeats; use another id"
        )
    if event.status != before.status or event.details().keys() != {"status"}:
        change.keep(event)
    if event.status == "done":
        update(task, status="done")
        change.end(events.End(task.id, event.at, "completed", event.message or ""))
        return
    # An agent may lift its own pause, never a person's.
    if task.state == "paused" and before.status == "paused" and event.status != "paused":
        change.enter("working")
    if task.state in BLOCKED:
        change.live(passive=True)
    else:
        change.work()
    _declare(change, event)


def _declare(change: Change, event: Heartbeat) -> None:
    task, alarm = change.task, wake_state(change.task)
    if alarm.phase != "sent" and (alarm.reason != "max_wake_at" or event.status != "working"):
        update(task, *UNDER_WAY)
    update(task, *WAIT, "awaited", status=event.status)
    if event.message is not None or event.status == "waiting":
        update(task, message=event.message or "")
    if event.max_wake_at is not None:
        update(task, max_wake_at=event.max_wake_at or None)
    if event.status == "waiting":
        _wait(change, event)
    elif event.status == "paused":
        theirs = task.state == "paused" and alarm.status != "paused"
        update(task, *PLAN, "max_wake_at", status="" if theirs else "paused")
        change.enter("paused", task.reason if theirs else event.message or "")


def _wait(change: Change, event: Heartbeat) -> None:
    task, policy = change.task, change.policy
    if task.id in event.awaits:
        raise Refusal(f"Task {task.id} cannot wait for itself")
    idle_after = event.idle_after
    if idle_after is None and event.wake_at is None:
        idle_after = policy.wait_limit if event.awaits or event.processes else policy.wake.idle_timeout
    awaits = list(dict.fromkeys(event.awaits))
    update(task, wake_at=event.wake_at, idle_after=idle_after, awaits=awaits, awaited=awaits)
    update(task, processes=[list(process) for process in event.processes])
    if not obstacle(task) and task.state not in BLOCKED:
        change.enter("waiting")
    elif wake_state(task).interrupted and task.state == "working":
        change.enter("idle", "interrupted")
    elif task.state == "rate_limited" and not wake_state(task).hold_until:
        recovery.hold(change)


def _options(change: Change, event: WakeOptions) -> None:
    before = wake_state(change.task)
    update(change.task, **event.details())
    if change.task.alarm != before:
        change.keep(event)


def _released(change: Change, event: Released) -> None:
    alarm = wake_state(change.task)
    awaits = [other for other in alarm.awaits if other != event.awaited]
    processes = [process for process in alarm.processes if process[0] != event.pid]
    if len(awaits) + len(processes) == len(alarm.awaits) + len(alarm.processes):
        return
    change.keep(event)
    update(change.task, awaits=awaits, processes=processes)
    if not awaits and not processes:
        update(change.task, wake_at=event.at, released=True)


RULES: dict[type[Event], Callable[[Change, Any], None]] = {
    Heartbeat: _heartbeat,
    WakeOptions: _options,
    Released: _released,
    recovery.Exited: recovery.exited,
    attempt.WakeNow: attempt.wake_now,
    attempt.WakeClaimed: attempt.claimed,
    attempt.WakeSent: attempt.sent,
    attempt.WakeUndelivered: attempt.undelivered,
}
