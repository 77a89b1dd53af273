"""Working through the outbox, a lane at a time.

A lane's worker is a function `step(warden, lane, task_id) -> float | None`. It claims some due rows (only
those of `task_id`, unless that is None), sends them and records the outcome. It returns the seconds that it
wants before its next call, or None if it found nothing that it could do.
"""

import threading
import time
from collections.abc import Callable

from taskwarden.agents.base import all_agents
from taskwarden.core.effects import EXPORT, PEOPLE, SIGNAL, WAKE
from taskwarden.core.errors import described
from taskwarden.messages.words import say
from taskwarden.store.outbox import Row
from taskwarden.system.logger import log_failure
from taskwarden.warden import Warden

_IDLE_PAUSE = 0.5
_ERROR_PAUSE = 5.0


class LaneThread(threading.Thread):
    """It lives for one turn, and so does its connection."""


class LaneWorkers:
    """A thread for each lane with work, so that one that hangs holds up no other."""

    def __init__(
        self,
        task_id: str | None = None,
        on_done: Callable[[], object] = lambda: None,
        on_signal: Callable[[Row], object] = lambda row: None,
    ) -> None:
        self._task_id, self._on_done, self._on_signal = task_id, on_done, on_signal
        self._busy: set[str] = set()
        self._caught_up = threading.Event()
        self._caught_up.set()
        self._not_before: dict[str, float] = {}
        self._stuck: set[str] = set()  # lanes whose last turn got nowhere
        self.failure = ""  # why no alert can be addressed

    @property
    def busy(self) -> bool:
        return bool(self._busy)

    def wait_until_idle(self, limit: float) -> None:
        deadline = time.monotonic() + limit
        while self.busy and time.monotonic() < deadline:
            time.sleep(0.02)

    def give_way(self, behind: bool) -> None:
        """In a storm, judging comes first: while it is behind, each lane takes only a step a second."""
        self._caught_up.clear() if behind else self._caught_up.set()

    def dispatch(self, warden: Warden) -> dict[str, float]:
        """Start what is due. Returns the other lanes with work, and the seconds until each is due."""
        waits, lanes = {}, warden.outbox.lanes(self._task_id)
        self.failure = self.failure if PEOPLE in lanes else ""
        for lane, wait in lanes.items():
            if lane in self._busy:
                continue
            if (wait := max(wait, self._not_before.get(lane, 0) - time.monotonic())) > 0:
                waits[lane] = wait
            else:
                self._busy.add(lane)
                LaneThread(target=self._work, args=(warden, lane), name=lane, daemon=True).start()
        return waits

    def flush(self, warden: Warden, *, patience: float, limit: float) -> None:
        """Deliver until nothing is due within `patience` seconds, for at most `limit` seconds."""
        deadline = time.monotonic() + limit
        while time.monotonic() < deadline:
            was_busy = self.busy
            waits = self.dispatch(warden)
            soon = any(wait <= patience and lane not in self._stuck for lane, wait in waits.items())
            if not (was_busy or self.busy or soon):
                return
            time.sleep(0.02)

    def _work(self, warden: Warden, lane: str) -> None:
        pause: float | None = None
        try:
            pause = self._step(warden, lane)
            self.failure = "" if lane == PEOPLE else self.failure
            self._stuck.add(lane) if pause is None else self._stuck.discard(lane)
            while pause is not None and pause <= 0:
                self._caught_up.wait(1)
                pause = self._step(warden, lane)
        except Exception as error:
            log_failure(say("Lane {lane} failed", lane=lane), error)
            self.failure = described(error) if lane == PEOPLE else self.failure
            self._stuck.add(lane)
            pause = _ERROR_PAUSE
        finally:
            warden.close()
            self._not_before[lane] = time.monotonic() + (pause or (_IDLE_PAUSE if lane in self._stuck else 0))
            self._busy.discard(lane)
            self._on_done()

    def _step(self, warden: Warden, lane: str) -> float | None:
        if lane not in (SIGNAL, EXPORT):
            return _worker(warden, lane)(warden, lane, self._task_id)
        from taskwarden.formats import worker as files

        rows = files.deliver(warden.outbox, warden.settings, lane, self._task_id)
        for row in rows:
            if lane == SIGNAL and row.attempts == 1:
                self._on_signal(row)
        return 0 if rows else None


def _worker(warden: Warden, lane: str) -> Callable[[Warden, str, str | None], float | None]:
    if lane == WAKE:
        from taskwarden.wake import worker as waking

        return waking.step
    if owner := next((agent for agent in all_agents(warden.settings) if lane in agent.lanes), None):
        return owner.deliver
    # Every other lane is `people`, or a channel's.
    from taskwarden.notify import worker as notifying

    return notifying.step
