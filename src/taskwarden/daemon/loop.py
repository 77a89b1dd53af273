"""The daemon's loop: drain the spool, judge what is due, deliver, and sleep until there is more."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal, Unavailable
from taskwarden.daemon import deadman, disk_reserve, judge, other_hosts, pollers, team_cron
from taskwarden.daemon.deaths import DeathDetector
from taskwarden.daemon.freeze import FreezeDetector
from taskwarden.daemon.lock import DaemonLock
from taskwarden.daemon.workers import LaneWorkers
from taskwarden.store import spool, tasks
from taskwarden.store.outbox import Row
from taskwarden.system import daemon_contact
from taskwarden.system.logger import log
from taskwarden.warden import Warden

# Hooks do not write to our pipe, as that would cost them time, so we look at the spool this often.
SPOOL_CHECK = 0.25
ROUND = 1.0
# However fast reports come, scans leave the store to their writers this long.
_WRITERS_TURN = 0.02
_POLLER_WAIT = 3.0
_BEHIND = 0.3
_DUTIES: dict[str, pollers.Poll] = {"dead-man URL": deadman.poll, "team schedule": team_cron.poll}


class Daemon:
    def __init__(
        self,
        warden: Warden,
        *,
        interval: float = 60,
        background: bool = False,
        on_signal: Callable[[Row], object] = lambda row: None,
    ) -> None:
        self.warden, self._interval, self._background = warden, interval, background
        warden.delivers = True
        self._home = warden.settings.home
        self.lock = DaemonLock(self._home, warden.settings.store, background=background)
        self._workers = LaneWorkers(on_done=self._wake_up, on_signal=on_signal)
        self._pollers: dict[str, pollers.Poller] = {}
        self._deaths, self._other_hosts, self._freezes = (
            DeathDetector(),
            other_hosts.OtherHosts(),
            FreezeDetector(),
        )
        self._stopping = self.finished = False
        self._config = _stamp(warden.settings.file)
        self._offset: float | None = None  # of the clock, when time was last kept
        self._deaf_since: float | None = None
        self._published = self._disk_was_full = False
        self._round_at = self._scan_at = self._sweep_at = 0.0
        self._needed_at = time.monotonic()
        self._complaint = ""

    def stop(self) -> None:
        self._stopping = True
        self._wake_up()

    def _finish(self) -> None:
        self.finished = True
        self.stop()

    def _wake_up(self) -> None:
        daemon_contact.send(self._home)

    def run(self) -> None:
        """Watch until stopped. The lock must have been taken."""
        try:
            with suppress(Unavailable):
                self.warden.db.check()
            self._freezes.start()
            self._start_pollers()
            if self.warden.settings.database_url:
                threading.Thread(target=self._listen, name="listen", daemon=True).start()
            while not self._stopping:
                self._attempt()
                self._sleep()
        finally:
            self.lock.close()
            for poller in self._pollers.values():
                poller.leaving = True
                poller.nudge.set()
            # A send that is cut off would be repeated by the next daemon.
            deadline = time.monotonic() + 3
            while self._workers.busy and time.monotonic() < deadline:
                time.sleep(0.02)
            self.lock.leave()

    def _start_pollers(self) -> None:
        """Plugins come and go with the settings."""
        wanted = pollers.observers(self.warden.settings) | _DUTIES
        for name in self._pollers.keys() - wanted.keys():
            self._pollers.pop(name).leaving = True
        for name, poll in wanted.items():
            if name not in self._pollers:
                self._pollers[name] = pollers.Poller(name, poll, lambda: self.warden, self._finish)
                self._pollers[name].start()

    def _attempt(self) -> None:
        if not self.lock.stands():
            self._stopping = True
            return
        began = time.monotonic()
        try:
            self._scan()
            self._complaint = ""
        except Exception as error:
            if self._complaint != (complaint := str(error)):
                log().error("Cannot scan: %s", error, exc_info=not isinstance(error, Refusal))
            self._complaint, self._deaths.outdated = complaint, True
            if isinstance(error, Refusal | OSError):
                self._go_deaf(began)
            self._round_at = self._scan_at = time.monotonic() + ROUND
            time.sleep(SPOOL_CHECK)

    def _go_deaf(self, since: float) -> None:
        self._deaf_since = min(since, self._deaf_since or since)
        self._other_hosts.forget()

    def _sleep(self) -> None:
        while not self._stopping:
            began = time.monotonic()
            said = self.lock.wait(min(SPOOL_CHECK, self._round_at - began, self._scan_at - began))
            now = time.monotonic()
            if daemon_contact.GIVE_WAY in said and self._background:
                log().info("Giving way to another daemon")
                self._stopping = True
            if said or spool.waiting(self.warden.settings.spool_dir):
                time.sleep(_WRITERS_TURN)
                self._deaths.outdated, self._scan_at = True, 0
            if now >= min(self._round_at, self._scan_at):
                return

    def _scan(self) -> None:
        warden, began = self.warden, time.monotonic()
        # An outage is over only when a whole round has found it so.
        new_round = began >= self._round_at or self._deaf_since is not None
        dead = []
        if new_round:
            self._round_at = began + ROUND
            self._reload()
            warden = self.warden
            if not disk_reserve.disk_has_room(warden):
                self._disk_was_full = True
                self._workers.dispatch(warden)
                raise Unavailable(f"The disk that holds {self._home} is full")
            dead = self._deaths.dead(warden)
        # Read before the spool is, so that nothing dated earlier can still be waiting there.
        now, offset = warden.now(), judge.clock_offset(warden)
        self._deaths.outdated |= bool(warden.drain())
        if frozen_at := self._freezes.missed_since():
            self._go_deaf(frozen_at)
        self._catch_up(offset)
        judge.fail_dead(warden, dead)
        judge.judge_due(warden, warden.host, now, batches=5)
        if new_round:
            if warden.settings.database_url:
                self._other_hosts.beat(warden, now)
            warden.outbox.reclaim()
        waits = self._workers.dispatch(warden)
        due_at = tasks.next_due(warden.db, warden.host)
        self._workers.give_way(due_at is not None and due_at < warden.now() - _BEHIND)
        wait = min(
            self._interval, *waits.values(), self._interval if due_at is None else due_at - warden.now()
        )
        self._scan_at = time.monotonic() + max(wait, 0.005)
        if new_round:
            self._tidy()

    def _catch_up(self, offset: float) -> None:
        """After a start, a sleep or an outage: learn what happened meanwhile before judging anything."""
        if not self._published:
            judge.publish_thresholds(self.warden)
            self._published = True
        if self._deaf_since is None and self._offset is not None and abs(offset - self._offset) < judge.JUMP:
            return
        deadline = time.monotonic() + _POLLER_WAIT
        observers = [poller for name, poller in self._pollers.items() if name not in _DUTIES]
        for poller in observers if self._offset is not None else ():
            poller.looked.clear()
            poller.nudge.set()
        for poller in observers:
            poller.looked.wait(deadline - time.monotonic())
        deaf = time.monotonic() - self._deaf_since if self._deaf_since else 0
        judge.discount_lost_time(self.warden, deaf, lossy=self._disk_was_full)
        self._offset, self._deaf_since, self._disk_was_full = offset, None, False

    def _reload(self) -> None:
        old = self.warden.settings
        if (stamp := _stamp(old.file)) == self._config:
            return
        self._config = stamp
        try:
            if (new := Settings(old.env, old.flags)).store != old.store:
                raise Refusal("another database or host name needs a restart")
        except Refusal as error:
            log().error("Keeping the settings as they were: %s", error)
            return
        self.warden = Warden(new, self.warden.now)
        self.warden.delivers, self._published = True, False
        self._start_pollers()
        log().info("Settings reloaded")

    def _tidy(self) -> None:
        now = time.monotonic()
        self.lock.beat()
        if now >= self._sweep_at:
            self._sweep_at = now + 600
            spool.sweep(self.warden.settings.spool_dir, self.warden.now())
        if not self._background or self._needed():
            self._needed_at = now
        elif now - self._needed_at >= self.warden.settings.general.linger:
            # Closed first: whoever opens a task after our last look finds no daemon, and starts one.
            self.lock.close()
            try:
                self._stopping = not self._needed()
            finally:
                if not self._stopping:
                    self.lock.open()

    def _needed(self) -> bool:
        return (
            self._workers.busy
            or any(poller.polling for poller in self._pollers.values())
            or bool(spool.waiting(self.warden.settings.spool_dir))
            or tasks.any_running(self.warden.db, self.warden.host)
            or bool(self.warden.outbox.lanes())
        )

    def _listen(self) -> None:
        """Another host may change one of our tasks, and cannot reach our pipe."""
        while not self._stopping:
            try:
                for host in self.warden.db.listen(5):
                    if host == self.warden.host:
                        self._wake_up()
            except Refusal:
                time.sleep(ROUND)


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        info = os.stat(path)
    except OSError:
        return None
    return info.st_mtime_ns, info.st_size
