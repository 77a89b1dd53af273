"""Reporting a supervised command's events, and keeping them while the store cannot be used."""

import math
import os
import time
from contextlib import suppress

from taskwarden.core import deadlines, rules
from taskwarden.core.errors import Refusal, Unavailable
from taskwarden.core.events import Event, Open
from taskwarden.core.states import Status
from taskwarden.core.task import Task
from taskwarden.daemon.other_hosts import BEAT
from taskwarden.store import hosts, spool
from taskwarden.system import daemon_contact, processes
from taskwarden.system.files import disk_is_full
from taskwarden.warden import Warden

_RECONNECT = 2.0
# A look that takes this long was asleep, stopped or locked out of the store.
HELD_UP = 3.0


class Reporter:
    """`task` is the stored task, or our own reckoning of it during an outage."""

    def __init__(self, warden: Warden, opening: Open) -> None:
        self._warden = warden
        self._outage: Unavailable | None = None
        self._retry_at = 0.0
        self._unsent: list[Event] = []  # not even the spool would take these
        self._ours: set[str] = set()  # spool entries that are known not to be someone else's news
        self._deaf_at = self._beat_at = 0.0
        self._opened = False  # the store is known to have taken our opening
        self.policy = warden.settings.policy
        opening.process, opening.supervised = processes.current(), True
        try:
            self.task, self._opened = self._open(opening), True
        except Unavailable as error:
            self._cut_off(error)
            self.task = rules.begin(self._pinned(opening).cleaned(), None, self.policy).task
            self._send(opening)

    def _pinned(self, opening: Open) -> Open:
        """The thresholds are fixed now: a command must not be killed because some default changed."""
        self.policy = self.policy.with_thresholds(opening.stale_after, opening.timeout_after)
        opening.stale_after, opening.timeout_after = self.policy.stale_after, self.policy.timeout_after
        return opening

    def _open(self, opening: Open) -> Task:
        self._warden.drain()
        with self._warden.ledger() as ledger:
            if daemon_contact.runs(self._warden.settings.home):
                self.policy = ledger.policy(ledger.host)
            known = ledger.get(opening.task_id)
            if known and known.host != ledger.host:
                raise Refusal(
                    f"Task {known.id} belongs to host {known.host}; run it there, or use another id"
                )
            if known:  # opened with `init`, to be carried out by this command
                self.policy = self.policy.with_thresholds(known.stale_after, known.timeout_after)
            return ledger.apply(self._pinned(opening))

    @property
    def online(self) -> bool:
        return self._outage is None

    @property
    def settled(self) -> bool:
        """Whether all that was reported is on disk."""
        return not self._unsent

    def _cut_off(self, error: Unavailable) -> None:
        self._outage, self._retry_at = error, time.monotonic() + _RECONNECT

    def report(self, event: Event) -> None:
        """A refusal is no concern here: it means that the task has been ended, or deleted, by other means."""
        if self.online:
            try:
                self.task = self._warden.apply(event)
            except Unavailable as error:
                self._cut_off(error)
            except Refusal:
                return
        if not self.online:
            with suppress(Refusal):
                self.task = rules.apply(self.task, event.cleaned(), self.policy).task
                self._send(event)

    def _send(self, event: Event | None) -> None:
        if event:
            kinds = [type(earlier) for earlier in self._unsent[-1:]]
            self._unsent[len(self._unsent) - (kinds == [type(event)]) :] = [
                event
            ]  # bounded, for signs of life
        with suppress(Unavailable):
            while self._unsent and self._outage:
                self._ours.add(self._warden.defer(self._unsent[0], self._outage))
                del self._unsent[0]

    def refresh(self, *, judge: bool = True) -> None:
        """Read the task again, and judge it if it is due."""
        now = self._warden.now()
        if disk_is_full(self._warden.settings.home):
            self._deaf_at = now
        self._send(None)
        if self._unsent or time.monotonic() < self._retry_at:
            return
        try:
            self._warden.drain()
            stored = self._warden.find(self.task.id) or self.task
            if not self._opened and stored.process != self.task.process:
                self._retry_at = math.inf  # the id was taken: that task's fate is not our command's
                return
            self.task, self._outage, self._opened = stored, None, True
            self._vouch(now)
            due_at = deadlines.due(self.task, self.policy)
            due = (due_at is not None and due_at <= now) or deadlines.past_timeout(
                self.task, now, self.policy
            )
            if judge and due and self._could_hear(now, self.policy.stale_after):
                with self._warden.ledger() as ledger:
                    if self._warden.now() - now < HELD_UP:  # or reports may be queued behind us
                        self.task = ledger.judge(self.task.id, now)
        except Unavailable as error:
            self._cut_off(error)
        except Refusal:
            return

    def _vouch(self, now: float) -> None:
        """With no daemon here, other hosts would take this one for lost."""
        warden = self._warden
        if warden.host and abs(now - self._beat_at) >= BEAT and not daemon_contact.runs(warden.settings.home):
            self._beat_at = now
            hosts.update(warden.db, warden.host, seen_at=now, skew=warden.db.skew)

    def _could_hear(self, now: float, seconds: float) -> bool:
        return now - self._deaf_at > seconds

    def timed_out(self, now: float) -> bool:
        """Only when we are sure: a report that we could not read may say that all is well."""
        if self.task.status == Status.TIMEOUT:
            return True
        sure = self._could_hear(now, self.policy.timeout_after) and self._warden.now() - now < HELD_UP
        if not (sure and deadlines.past_timeout(self.task, now, self.policy)) or (
            not self.online and self._news_waits()
        ):
            return False
        if not self.online and self._retry_at < math.inf:  # the store may be back, with news from the spool
            self._retry_at = 0
            self.refresh(judge=False)
            return not self.online and not self._news_waits()
        return True

    def _news_waits(self) -> bool:
        folder = self._warden.settings.spool_dir
        for name in set(spool.waiting(folder)) - self._ours:
            with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
                if self.task.id.encode() in file.read(65536):
                    return True
            self._ours.add(name)
        return False
