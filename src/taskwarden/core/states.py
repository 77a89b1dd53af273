"""The fixed names: how a task stands, what a history holds, and what an alert can be about.

Every value is stored, and shown in JSON, so none may change. Compare them with `==`: one that was read from
a spool entry or an outbox row is plain text.
"""

from enum import StrEnum
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from taskwarden.core.task import Task


class Status(StrEnum):
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    TIMEOUT = "timeout"
    CANCELLED = "cancelled"

    __repr__ = str.__repr__  # the Python API shows these as plain text


# As a program that uses the Python API spells them.
StatusName = Literal["running", "completed", "failed", "timeout", "cancelled"]
STATUSES = tuple(Status)
# `timeout` is missing on purpose: it is only our verdict, and the agent may prove it wrong.
FINAL = frozenset({Status.COMPLETED, Status.FAILED, Status.CANCELLED})
BAD_ENDINGS = frozenset({Status.FAILED, Status.TIMEOUT})


class State(StrEnum):
    """What a running task is doing."""

    WORKING = "working"
    STALLED = "stalled"
    LOOPING = "looping"
    WAITING = "waiting"
    RATE_LIMITED = "rate_limited"
    NEEDS_INPUT = "needs_input"
    IDLE = "idle"
    PAUSED = "paused"

    __repr__ = str.__repr__


# The states in which silence counts.
BUSY = frozenset({State.WORKING, State.STALLED, State.LOOPING})
# Only the agent's own reports end these: a heartbeat may come from anyone.
BLOCKED = frozenset({State.NEEDS_INPUT, State.RATE_LIMITED})


class Sign(StrEnum):
    """How a task that has nothing to say still shows life."""

    BUSY = "busy"  # its processes compute, read or write
    REPEATS = "repeats"  # it prints the same again and again
    BLOCKED = "blocked"  # whoever reads its output has stopped


class AnyAlertType(StrEnum):
    """An agent, or the team, derives from this to list alert types of its own."""


class AlertType(AnyAlertType):
    STALE = "stale"
    RECOVERED = "recovered"
    TIMEOUT = "timeout"
    FAILED = "failed"
    LOOPING = "looping"
    NEEDS_INPUT = "needs_input"
    FINISHED = "finished"
    RATE_LIMITED = "rate_limited"
    API_ERROR = "api_error"
    WAKE_FAILED = "wake_failed"
    BUDGET = "budget"
    QUOTA = "quota"
    DIGEST = "digest"
    HOST_LOST = "host_lost"
    CANCELLED = "cancelled"
    COMPLETED = "completed"
    PROGRESS = "progress"
    HOST_BACK = "host_back"
    DISK_FULL = "disk_full"
    WATCHER = "watcher"
    REPORT_REFUSED = "report_refused"
    TEST = "test"


# Sent only where a task or a channel asks for them. Every other type is sent by default.
OPTIONAL = frozenset({AlertType.COMPLETED, AlertType.CANCELLED, AlertType.PROGRESS})
# An ending raises the alert of the same name.
ENDING_ALERTS = frozenset(AlertType(status) for status in Status if status != Status.RUNNING)


class Kind(StrEnum):
    """Of an event, in the spool and in a history."""

    OPEN = "open"
    AMEND = "amend"
    ALIVE = "alive"
    ACTIVITY = "activity"
    REMARK = "remark"
    PROMPT = "prompt"
    CHECKPOINT = "checkpoint"
    PLAN = "plan"
    TOOL_START = "tool_start"
    TOOL_CALL = "tool_call"
    ROUND = "round"
    REST = "rest"
    WAIT = "wait"
    ASK = "ask"
    TURN_OVER = "turn_over"
    ANSWER = "answer"
    ANSWER_UNDELIVERED = "answer_undelivered"
    MUTE = "mute"
    THROTTLE = "throttle"
    FAULT = "fault"
    PAUSE = "pause"
    RESUME = "resume"
    END = "end"
    REOPEN = "reopen"
    DIED = "died"
    SLEPT = "slept"
    TICK = "tick"
    NOTE = "note"
    HEARTBEAT = "heartbeat"
    WAKE_OPTIONS = "wake_options"
    RELEASED = "released"
    EXITED = "exited"
    WAKE_NOW = "wake_now"
    WAKE_CLAIMED = "wake_claimed"
    WAKE_SENT = "wake_sent"
    WAKE_UNDELIVERED = "wake_undelivered"
    # Lines that the rules add to a history, with no event of their own.
    ALERT = "alert"
    RESULT = "result"
    WAKE = "wake"
    WAKE_CONFIRMED = "wake_confirmed"
    WAKE_CANCELLED = "wake_cancelled"
    WAKE_ABANDONED = "wake_abandoned"
    RECOVERY_PLANNED = "recovery_planned"
    RECOVERY_DROPPED = "recovery_dropped"
    DAMAGED = "damaged"  # shown in place of a line that cannot be read


Condition = Status | State | Literal[AlertType.API_ERROR]
# The conditions of a running task that need a person.
TROUBLE: frozenset[Condition] = frozenset(
    {State.NEEDS_INPUT, AlertType.API_ERROR, State.STALLED, State.LOOPING}
)


def condition(task: "Task") -> Condition:
    """The one word for how a task stands. An agent stopped by an API error is idle, but not by choice."""
    if not task.running:
        return task.status
    return AlertType.API_ERROR if task.state == State.IDLE and task.fault else task.state
