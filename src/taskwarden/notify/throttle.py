"""When a channel may send next. Pure: the state is kept in the store, where every process sees it."""

import math
from dataclasses import dataclass, replace

from taskwarden.core.backoff import backoff

# One failure may be the message's own. This many in a row mean that the channel is down.
_OUTAGE = 3
_LONGEST_HOLD = 60.0
_LONGEST_ASKED = 3600.0


@dataclass(frozen=True, slots=True)
class Throttling:
    """A leaky bucket that is empty again at `drained`, and a hold on a channel that is down or throttled."""

    # When this was last changed.
    at: float = 0.0
    drained: float = 0.0
    held_until: float = 0.0
    failures: int = 0
    # The monthly quota is spent: messages go straight to the fallback until then.
    closed_until: float = 0.0
    closed_for: str = ""

    def seen_at(self, now: float) -> "Throttling":
        """A clock that steps back must not lengthen a wait."""
        step = max(0.0, self.at - now)
        return replace(self, at=now, drained=self.drained - step, held_until=self.held_until - step)

    def ready_at(self, burst: int, gap: float) -> float:
        return max(self.held_until, self.drained - (burst - 1) * gap)

    def room(self, burst: int, gap: float) -> int:
        """How many messages could leave at once."""
        return burst - math.ceil(max(0.0, self.drained - self.at) / gap) if gap else burst

    @property
    def down(self) -> bool:
        return self.failures >= _OUTAGE

    def sending(self, gap: float) -> "Throttling":
        return replace(self, drained=max(self.drained, self.at) + gap)

    def answered(self) -> "Throttling":
        return Throttling(self.at, self.drained)

    def failed(self, asked: float) -> "Throttling":
        failures = self.failures + 1
        hold = backoff(failures - _OUTAGE + 1, most=_LONGEST_HOLD) if failures >= _OUTAGE else 0
        return replace(self, failures=failures, held_until=self.at + max(hold, min(asked, _LONGEST_ASKED)))
