"""The daemon's second thread, which acts when its loop cannot: it tells people, and watches from memory."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from taskwarden.config.settings import Settings
from taskwarden.daemon.outage.freeze import FROZEN
from taskwarden.daemon.outage.notices import GRACE, Notices, Trouble
from taskwarden.daemon.outage.running_copy import RunningCopy
from taskwarden.daemon.outage.standby import Standby
from taskwarden.messages import watcher as messages
from taskwarden.messages.words import say
from taskwarden.store import told
from taskwarden.system import daemon_contact
from taskwarden.system.daemon_contact import OUTAGE
from taskwarden.system.logger import log_failure

Part = Literal["home", "disk", "package", "scan", "alerts"]
# The seconds for which each must be in trouble. The first explains those after it.
_GRACES: dict[Part, float] = {"home": 2, "disk": 0, "package": GRACE, "scan": GRACE, "alerts": GRACE}
_STANDBY_AFTER, _OVER_AFTER, _STUCK_AFTER = 2.0, 2.0, 30.0


class OutageMonitor(threading.Thread):
    """`worked_at` says when, by the monotonic clock, the loop last got anywhere."""

    def __init__(
        self, settings: Settings, clock: Callable[[], float], worked_at: Callable[[], float]
    ) -> None:
        super().__init__(name="outage monitor", daemon=True)
        self.copy = RunningCopy()
        self.notices = Notices(settings, clock, self.copy.some_task)
        self._clock, self._worked_at = clock, worked_at
        self._troubles: dict[Part, tuple[Trouble, float]] = {}
        self._troubled_at = self._thawed_at = time.monotonic()
        self._turn = threading.RLock()
        self._standby: Standby | None = None
        self._paused = self._deaf = self._has_scanned = False
        self._known_until = 0.0
        self._told: list[told.Told] = []  # and not spooled yet
        self.leaving = threading.Event()
        self.marks_alive = True

    @property
    def all_well(self) -> bool:
        return not self._troubles

    @property
    def has_work(self) -> bool:
        with self._turn:
            return self.notices.pending or not self._standby or self._standby.has_work

    def note(self, part: Part, trouble: Trouble | None, since: float = math.inf) -> None:
        if not trouble:
            self._troubles.pop(part, None)
            return
        known, now = self._troubles.get(part), time.monotonic()
        self._troubles[part] = trouble, known[1] if known else max(min(since, now), now - FROZEN)

    def lasted(self, part: Part) -> float:
        known = self._troubles.get(part)
        return time.monotonic() - known[1] if known else 0

    def scan_failed(self, trouble: Trouble, since: float, *, deaf: bool) -> None:
        """Others may go on writing to a store that fails us, so it is read again, if it can be."""
        now = self._clock()
        self.note("scan", trouble, since)
        self.copy.try_refresh(now)
        self._known_until, self._deaf, self._paused = now, deaf, False

    def store_answers(self) -> None:
        """Before the store judges anything, it must know what people have heard already."""
        if self._standby or self._told:
            with self._turn:
                self._paused = True
                if self._standby:
                    self._standby.memory.workers.wait_until_idle(3)
                self._pass_on_told()

    def scan_worked(self) -> None:
        self._has_scanned = True
        if self._troubles.pop("scan", None):
            with self._turn:
                self._standby, self._known_until = None, 0

    def run(self) -> None:
        last = time.monotonic()
        while not self.leaving.wait(0.25 if self._troubles else 1):
            now = time.monotonic()
            try:
                with self._turn:
                    if now - last > FROZEN:  # we stood still ourselves
                        self._thawed_at = now
                        if self._standby:
                            self._standby.discount(now - last)
                    self._tell(now)
                    self.notices.tell_of_mistake()
                    self._stand_by()
            except Exception as error:
                log_failure(say("Watching from memory failed"), error)
            last = time.monotonic()

    def _tell(self, now: float) -> None:
        troubles = dict(self._troubles)
        if now - max(self._worked_at(), self._thawed_at) > _STUCK_AFTER:
            troubles.setdefault("scan", (Trouble(messages.STUCK), -math.inf))
        elif self.marks_alive:
            daemon_contact.mark_alive(self.notices.settings.home, daemon_contact.FROZEN_SECONDS)
        if not troubles:
            if self._has_scanned and now - self._troubled_at >= _OVER_AFTER:
                self.notices.end(OUTAGE)
            return
        self._troubled_at = now
        due = any(now - since >= _GRACES[part] for part, (_, since) in troubles.items())
        if due and not self.notices.is_open(OUTAGE):
            self.notices.begin(OUTAGE, next(troubles[part][0] for part in _GRACES if part in troubles))

    def _stand_by(self) -> None:
        if self._paused or self.lasted("scan") < _STANDBY_AFTER:
            return
        # In this order: the loop takes a snapshot first, and then says up to when it holds.
        known_until, snapshot = self._known_until, self.copy.snapshot
        self._standby = standby = self._standby or Standby(self.notices.settings, self._clock)
        standby.deaf |= self._deaf
        standby.hooks_lost |= "home" in self._troubles
        standby.take(snapshot)
        standby.step(known_until)
        if "home" not in self._troubles:  # the spool's folder would bring it back
            self._pass_on_told()

    def _pass_on_told(self) -> None:
        self._told += self._standby.newly_told() if self._standby else []
        with suppress(OSError):
            if self._told:
                told.spool_them(self.notices.settings.spool_dir, self._told)
                self._told = []
