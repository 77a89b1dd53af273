"""Bringing the store up to date with the agents' transcripts, a slice at a time.

Any number of processes may do so at once, and be killed at any point: a call is stored under its own key.
"""

import os
import time
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from taskwarden.agents.base import STOPS, ask_each
from taskwarden.agents.meter import Meter
from taskwarden.system.logger import log_failure
from taskwarden.usage import claims
from taskwarden.usage.pricing import editions
from taskwarden.usage.reading import bookmarks
from taskwarden.usage.reading.backlog import Backlog, Transcript
from taskwarden.usage.reading.watched import Claimant, WatchedTasks
from taskwarden.warden import Warden

if TYPE_CHECKING:  # most looks find nothing to store
    from taskwarden.usage.pricing.prices import PriceList
    from taskwarden.usage.reading.batch import ReadBatch

# Verdicts wait for a first look, and the daemon's other threads need their turn between two.
_SLICE, _BREATH = 0.2, 0.1
_PAUSE = 0.4


def poll(warden: Warden) -> float | None:
    """One slice. Returns the seconds until the next; None if no session works, and all is read."""
    intake = _intake_of(warden)
    try:
        more = intake.step(_SLICE)
        if warden.settings.has("budget") or os.path.isdir(os.path.join(warden.settings.home, STOPS)):
            from taskwarden.usage.budgets import stopping

            stopping.enforce(warden)
        return _BREATH if more else _PAUSE if intake.watching else None
    except BaseException:
        _intake_of.cache_clear()  # it may hold for read what was never stored
        raise


def catch_up(warden: Warden) -> None:
    """Count all that the transcripts hold now, however long that takes."""
    intake = Intake(warden)
    intake.sweep()
    while intake.step(10 * _SLICE, sweeps=False):
        pass


@lru_cache(1)
def _intake_of(warden: Warden) -> "Intake":
    """New settings come with a new warden."""
    return Intake(warden)


class Intake:
    def __init__(self, warden: Warden) -> None:
        self._warden = warden
        self._meters = dict(ask_each(warden.settings, lambda agent: _named(agent.name, agent.meter())))
        self._backlog, self._tasks = Backlog(self._meters), WatchedTasks(self._meters)
        self._complaints: dict[str, str] = {}
        self.watching = False  # some session is at work

    @cached_property
    def _prices(self) -> "PriceList":
        from taskwarden.usage.pricing.prices import PriceList

        return PriceList(self._warden.settings)

    def step(self, seconds: float, *, sweeps: bool = True) -> bool:
        """Work for about so long, on running sessions first. Returns whether more is waiting."""
        warden, backlog, deadline = self._warden, self._backlog, time.monotonic() + seconds
        running = self._tasks.running(warden)
        self.watching = self._tasks.any_awake
        ended = self._tasks.ended(warden)
        backlog.look(self._transcripts_of(running), self._transcripts_of(ended.claimants), warden.now())
        if sweeps and backlog.sweep_is_due(warden):
            self.sweep()
        self._read(deadline)
        backlog.save_sweep(warden)
        while not backlog.urgent:
            self._tasks.pass_over(warden, ended)
            if not ended.more or time.monotonic() > deadline:
                break
            ended = self._tasks.ended(warden)
            backlog.look((), self._transcripts_of(ended.claimants), warden.now())
        return self._revise(deadline) or ended.more or bool(backlog.next())

    def sweep(self) -> None:
        self._tasks.forget()  # the store may have been replaced
        found: dict[str, str] = {}
        for agent, meter in self._meters.items():
            try:
                found |= dict.fromkeys(meter.transcripts(self._warden.settings), agent)
            except Exception as error:  # a plugin's must not stop the others
                self._complain(agent, error)
        self._backlog.sweep(self._warden, found)

    def _transcripts_of(self, claimants: Iterable[Claimant]) -> Iterator[Transcript]:
        for _, agent, claim in claimants:
            for path in self._meters[agent].transcripts_of(self._warden.settings, claim):
                yield path, agent

    def _read(self, deadline: float) -> None:
        """At least one piece, so that the slowest machine gets on."""
        batch = None
        while found := self._backlog.next():
            batch = self._read_piece(*found, batch)
            if time.monotonic() > deadline:
                break
            if batch and batch.full:
                batch.store(self._warden, self._prices)
                batch = None
        if batch:
            batch.store(self._warden, self._prices)

    def _read_piece(self, path: str, agent: str, batch: "ReadBatch | None") -> "ReadBatch | None":
        stamp = self._backlog.stamp(path, agent)  # first, so that a row that comes meanwhile changes it
        mark = (batch and batch.marks.get(path)) or bookmarks.load(self._warden.db, self._warden.host, path)
        reading = None
        if stamp and stamp != mark.stamp:
            try:
                reading = self._meters[agent].read(path, mark.place)
            except Exception as error:  # one bad file must not stop the rest; each sweep tries it again
                self._complain(path, error)
        if reading and reading.more:
            self._backlog.postpone(path)
        else:
            self._backlog.done(path, stamp)
        if reading:
            from taskwarden.usage.reading.batch import ReadBatch

            batch = batch or ReadBatch()
            batch.add(agent, path, stamp, reading)
        return batch

    def _revise(self, deadline: float) -> bool:
        """Follow new claims and new prices with what is counted already. Returns whether more is to do."""
        warden, db, host = self._warden, self._warden.db, self._warden.host
        if not db.value("SELECT 1 FROM usage_accounts LIMIT 1"):
            return False
        edition = self._prices.edition
        while claims.any_unsettled(db) or editions.progress(db, host, edition) is not None:
            from taskwarden.usage import storing

            storing.revise(warden, self._prices)
            if time.monotonic() > deadline:
                return True
        return False

    def _complain(self, what: str, error: Exception) -> None:
        if self._complaints.get(what) != str(error) and not isinstance(error, FileNotFoundError):
            self._complaints[what] = str(error)
            log_failure(f"usage: {what}", error)


def _named(name: str, meter: Meter | None) -> tuple[str, Meter] | None:
    return (name, meter) if meter else None
