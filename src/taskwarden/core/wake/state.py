"""What a task knows about being woken."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, Literal, NamedTuple

Beat = Literal["working", "waiting", "renewed", "paused", "done"]
Trouble = Literal["limit", "error", "loop", "death"]

WakeReason = Trouble | Literal["wake_at", "idle", "max_wake_at", "released", "asked"]
BEATS: tuple[Beat, ...] = ("working", "waiting", "renewed", "paused", "done")
TROUBLES: tuple[Trouble, ...] = ("limit", "error", "loop", "death")


class WakePhase(StrEnum):
    NONE = ""
    QUEUED = "queued"
    SENT = "sent"
    FAILED = "failed"


class WakePolicy(NamedTuple):
    idle_timeout: float = 300
    confirm_within: float = 120  # doubles with each attempt
    retry_after: float = 15  # doubles too
    attempts: int = 3
    budget: int = 50
    # For an agent that goes on by itself after a usage limit. Some 85 s after the reset has been seen.
    limit_grace: float = 180
    recover: Sequence[str] = ()


class WakeState(NamedTuple):
    """When and how a task's agent is to be woken. Stored by field name; every field is plain JSON."""

    # What the agent declared.
    status: Beat | Literal[""] = ""  # its last heartbeat, or "renewed" once a wake-up has begun
    wake_at: float | None = None
    idle_after: float | None = None  # wake after this much silence, when there is no `wake_at`
    max_wake_at: float | None = None
    awaits: Sequence[str] = ()  # tasks that have yet to end
    processes: Sequence[Sequence[Any]] = ()  # likewise: [pid, start time]
    awaited: Sequence[str] = ()  # all the tasks that the wait began with
    released: bool = False  # everything awaited has ended
    message: str = ""
    via: str = ""
    recover: Sequence[str] | None = None  # None: as the settings say

    # What stands in the way, or calls for a wake-up that nobody declared.
    interrupted: bool = False  # a person pressed Esc, and has not prompted since
    exited: bool = False  # its process is gone, and the task stays open to be resumed
    hold_until: float = 0  # a usage limit lasts until then
    trouble: Trouble | Literal[""] = ""
    recover_at: float | None = None
    recoveries: Sequence[float] = ()  # when the recent ones were planned

    # The wake-up under way.
    phase: WakePhase = WakePhase.NONE
    reason: WakeReason | Literal[""] = ""
    detail: str = ""
    once_via: str = ""
    attempt: int = 0
    sent_at: float = 0
    check_at: float | None = None  # when to try again, or give up
    error: str = ""
    told: bool = False  # people have heard that it did not get through

    number: int = 0  # of the last attempt ever queued; one with another number is void
    wakes: int = 0  # counted against the budget

    def without_wait(self) -> "WakeState":
        return self._replace(wake_at=None, idle_after=None, awaits=(), processes=(), released=False)

    def without_recovery(self) -> "WakeState":
        return self._replace(trouble="", recover_at=None)

    def without_attempt(self) -> "WakeState":
        return self._replace(
            phase=WakePhase.NONE,
            reason="",
            detail="",
            once_via="",
            attempt=0,
            sent_at=0,
            check_at=None,
            error="",
            told=False,
        )
