"""The settings that the rules go by."""

from typing import TYPE_CHECKING, NamedTuple

from taskwarden.core.wake.state import WakePolicy

if TYPE_CHECKING:
    from datetime import tzinfo

    from taskwarden.core.questions.presence import Presence

_WAKE = WakePolicy()


class Policy(NamedTuple):
    """The settings that the rules go by. Times are seconds."""

    stale_after: float = 300
    timeout_after: float = 600
    input_delay: float = 30
    wait_limit: float = 7200
    progress_every: float = 300
    wanted: frozenset[str] = frozenset()  # optional alert types that some channel asks for
    wake: WakePolicy = _WAKE
    zone: "tzinfo | None" = None
    delay_is_set: bool = False  # the user has chosen `input_delay`, so presence does not move it
    finished_after: float = 180
    question_lifetime: float = 86400
    presence: "Presence | None" = None  # looked up only for the events that need it

    @property
    def poll_gap(self) -> float:
        """The time between two calls that makes a repeat a poll. Who waits less long also polls faster."""
        return min(max(self.wait_limit / 30, 1), 20)

    def with_thresholds(self, stale_after: float | None, timeout_after: float | None) -> "Policy":
        """Raising only the stall threshold must not let the timeout overtake it."""
        if stale_after is None and timeout_after is None:
            return self
        if timeout_after is None:
            timeout_after = max(self.timeout_after, 2 * (stale_after or 0))
        return self._replace(
            stale_after=self.stale_after if stale_after is None else stale_after, timeout_after=timeout_after
        )
