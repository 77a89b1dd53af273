"""The daemon's loop: drain the spool, judge what is due, deliver, and sleep until there is more."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from taskwarden.answers.chat.listening import Chats
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal, StoreTrouble, Unavailable, described
from taskwarden.daemon import deadman, judge, other_hosts, pollers, team_cron, team_requests
from taskwarden.daemon.connection import DaemonWarden
from taskwarden.daemon.deaths import DeathDetector
from taskwarden.daemon.lock import DaemonLock
from taskwarden.daemon.outage import disk, package
from taskwarden.daemon.outage.freeze import FreezeDetector
from taskwarden.daemon.outage.lost_time import LostTime
from taskwarden.daemon.outage.monitor import OutageMonitor
from taskwarden.daemon.outage.notices import Trouble
from taskwarden.daemon.reloading import SettingsFile
from taskwarden.daemon.reports import ReportServer
from taskwarden.daemon.upgrade import Upgrader
from taskwarden.daemon.workers import LaneWorkers
from taskwarden.messages import watcher as messages
from taskwarden.messages.words import say
from taskwarden.notify import channels, delivery_log, dispatch
from taskwarden.store import spool, tasks
from taskwarden.store.outbox import Row
from taskwarden.store.questions import rows as questions
from taskwarden.system import daemon_contact, dropped
from taskwarden.system.files import disk_is_full
from taskwarden.system.logger import log
from taskwarden.warden import Warden

# Hooks do not write to our pipe, as that would cost them time, so we look at the spool this often.
SPOOL_CHECK = 0.25
ROUND = 1.0
# However fast reports come, scans leave the store to their writers this long.
_WRITERS_TURN = 0.02
_BEHIND = 0.3
# A home that is being deleted, or copied back, is left alone for this long.
_HOME_WAIT = 3.0
_LONG_WORK = 600
_DUTIES: dict[str, pollers.Poll] = {
    "dead-man URL": deadman.poll,
    "team schedule": team_cron.poll,
    "team requests": team_requests.poll,
    "digest": pollers.digest,
}
_CHATS = "chats"


class Daemon:
    def __init__(
        self,
        warden: Warden,
        *,
        interval: float = 60,
        background: bool = False,
        on_signal: Callable[[Row], object] = lambda row: None,
    ) -> None:
        self._interval, self._background = interval, background
        self._home = warden.settings.home
        self.lock = DaemonLock(self._home, warden.settings.store, background=background)
        self.warden = self._new_warden(warden.settings, warden.now, first=True)
        self.package = package.PackageFiles()
        self._settings = SettingsFile(warden.settings)
        self._monitor = OutageMonitor(warden.settings, warden.now, self._worked_at)
        self._workers = LaneWorkers(on_done=self._wake_up, on_signal=on_signal)
        self._pollers: dict[str, pollers.Poller] = {}
        self._upgrader = Upgrader()
        self._duties = _DUTIES | {_CHATS: Chats(lambda: self.warden).poll, "upgrade": self._upgrader.poll}
        self._reports = ReportServer(lambda: self.warden, self.lock.stands)
        self._deaths, self._other_hosts, self._freezes = (
            DeathDetector(),
            other_hosts.OtherHosts(),
            FreezeDetector(),
        )
        self._stopping = self.finished = False
        self._lost = LostTime(self._home, warden.now)
        self._published = self._checked = False
        self._round_at = self._scan_at = self._sweep_at = 0.0
        self._needed_at = self._turned_at = time.monotonic()
        self._complaint = ""
        self._homeless_since: float | None = None

    def _new_warden(
        self, settings: Settings, clock: Callable[[], float], *, first: bool = False
    ) -> DaemonWarden:
        warden = DaemonWarden(settings, clock, first=first)
        warden.home_stands = lambda: os.path.exists(os.path.join(self._home, daemon_contact.PIPE))
        return warden

    def _worked_at(self) -> float:
        db = self.warden.loop_db
        return max(self._turned_at, db.committed_at if db else 0)

    @property
    def has_tasks(self) -> bool:
        return bool(self._monitor.copy.snapshot.bodies)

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
            self._begin()
            self._freezes.start()
            self._start_pollers()
            self._reports.start()
            if self.warden.settings.database_url:
                threading.Thread(target=self._listen, name="listen", daemon=True).start()
            while not self._stopping:
                self._attempt()
                self._sleep()
            self._monitor.copy.try_refresh(self.warden.now())
        finally:
            self._monitor.leaving.set()
            self._reports.remove_socket()
            self.lock.close()
            for poller in self._pollers.values():
                poller.leaving = True
                poller.nudge.set()
            # A send that is cut off would be repeated by the next daemon.
            self._workers.wait_until_idle(3)
            self._monitor.notices.flush(3)
            self.lock.leave()

    def _begin(self) -> None:
        notices = self._monitor.notices
        self._lost.inherit()
        self._monitor.start()
        try:
            with suppress(Unavailable):
                self._check_store()
        except Refusal as error:
            if not self._background:  # whoever started us is to know, and a service will try again
                notices.begin(daemon_contact.OUTAGE, Trouble(messages.STORE, str(error)))
                raise
        notices.check_settings()
        if self.lock.frozen_pid:
            notices.say_mended(messages.FROZEN, pid=self.lock.frozen_pid)
        needs = (self.warden.settings, package.TO_WATCH)
        threading.Thread(target=package.preload, args=needs, name="preload", daemon=True).start()

    def _start_pollers(self) -> None:
        """Plugins come and go with the settings."""
        wanted = pollers.observers(self.warden.settings) | self._duties
        for name in self._pollers.keys() - wanted.keys():
            self._pollers.pop(name).leaving = True
        for name, poll in wanted.items():
            if name not in self._pollers:
                self._pollers[name] = pollers.Poller(name, poll, lambda: self.warden, self._finish)
                self._pollers[name].start()

    def _attempt(self) -> None:
        self._turned_at = began = time.monotonic()
        # An outage is over only when a whole round has found it so.
        new_round = began >= self._round_at or self._lost.since is not None
        try:
            if new_round:
                self._round_at = began + ROUND
                self._look_around()
            if not self._stopping:
                self._scan(new_round)
                self._complaint = ""
        except Exception as error:
            self._failed(error, began)
            self._round_at = self._scan_at = time.monotonic() + ROUND
            time.sleep(SPOOL_CHECK)

    def _failed(self, error: Exception, began: float) -> None:
        if self._complaint != (complaint := str(error)):
            log().error(
                say("Cannot scan: {error}", error=error), exc_info=not isinstance(error, Refusal | OSError)
            )
        self._complaint, self._deaths.outdated = complaint, True
        if isinstance(error, Refusal | OSError):
            self._go_deaf(began)
        if not self._stopping:
            self._hear(0)
        ours = spool.is_our_fault(error)
        words = messages.STORE if isinstance(error, StoreTrouble | OSError) and not ours else messages.STUCK
        self._monitor.scan_failed(
            Trouble(words, described(error)),
            began,
            deaf="too many" in complaint or "connection slots" in complaint,  # others keep theirs
        )
        if not isinstance(error, Unavailable):
            self.warden.close()  # the next connection may find another store

    def _look_around(self) -> None:
        """At all that we need besides the store."""
        monitor = self._monitor
        if not self.lock.stands():
            self._home_lost()
        self._homeless_since = None
        monitor.note("home", None)
        trouble = self.package.look(self._home, failing=bool(monitor.lasted("scan")))
        monitor.note("package", trouble, self.package.changed_at)
        if self.package.successor:
            log().info("Restarting into the version that is installed now")
            self._stopping = True
            return
        self._reload()
        monitor.note("disk", disk.trouble(self._home, was_full=bool(monitor.lasted("disk"))))
        if disk_is_full(self._home):
            dropped.mark(self._home, dropped.REPORTS)  # not all who drop one can say so
            if not self.warden.settings.database_url:
                raise Unavailable(say("The disk that holds {home} is full", home=self._home))

    def _home_lost(self) -> None:
        """Returns once we hold the home again. Without one we stay only for what we can still tell."""
        monitor, settings = self._monitor, self.warden.settings
        monitor.note("home", None if os.path.isdir(self._home) else Trouble(messages.HOME_GONE))
        self._homeless_since = self._homeless_since or time.monotonic()
        self._settings.lost, lasted = True, time.monotonic() - self._homeless_since
        if lasted > _HOME_WAIT and os.path.isdir(self._home):
            self.lock.leave()
            self._stopping = True
            with suppress(Refusal):
                if self.lock.take():
                    self._stopping = False
                    self._reports.start()
                    return
            self._check_store()  # the daemon there gets our tasks
        told = monitor.notices.is_open(daemon_contact.OUTAGE)
        done = lasted > settings.general.linger + _HOME_WAIT or (told and not monitor.has_work)
        self._stopping |= done or not (channels.configured(settings) or os.path.isdir(self._home))
        raise Unavailable(say("{path} is gone", path=self._home))

    def _check_store(self) -> None:
        monitor = self._monitor
        if not self._checked:
            self._at_length(self.warden.db.check)
        self._checked = True
        if monitor.copy.check(self.warden):
            log().warning(say("The store has been replaced"))
            self._published, self._lost.lossy, self._deaths.outdated = False, True, True
            self._go_deaf(time.monotonic())
            if self._settings.lost:  # whoever made the home anew had no channel to send through
                for row in delivery_log.failures(self.warden.outbox):
                    with self.warden.ledger() as ledger:
                        dispatch.address_again(ledger.outbox, row)
            if not monitor.notices.is_open(daemon_contact.OUTAGE):
                monitor.notices.say_mended(messages.REPLACED, count=len(monitor.copy.snapshot.bodies))
        monitor.store_answers()

    def _at_length(self, work: Callable[[], None]) -> None:
        """Without seeming stuck."""
        self._turned_at = time.monotonic() + _LONG_WORK
        work()
        self._turned_at = time.monotonic()

    def _go_deaf(self, since: float) -> None:
        self._lost.add(since)
        self._other_hosts.forget()

    def _sleep(self) -> None:
        while not self._stopping:
            began = time.monotonic()
            said = self._hear(min(SPOOL_CHECK, self._round_at - began, self._scan_at - began))
            now = time.monotonic()
            if said and not self._monitor.lasted("scan"):
                with suppress(Exception):  # at once: the store may be lost before the scan
                    self._monitor.copy.refresh(self.warden)
            if said or self._spool_has_news():
                self._tell_pollers()
                time.sleep(_WRITERS_TURN)
                self._deaths.outdated, self._scan_at = True, 0
            if now >= min(self._round_at, self._scan_at):
                return

    def _tell_pollers(self) -> None:
        for poller in self._pollers.values():
            poller.hear_news()

    def _hear(self, seconds: float) -> bytes:
        said = self.lock.wait(seconds)
        self._monitor.copy.hear(said)
        if said and _CHATS in self._pollers:  # OpenClaw's plugin may have left an answer
            self._pollers[_CHATS].nudge.set()
        if daemon_contact.GIVE_WAY in said and self._background:
            log().info("Giving way to another daemon")
            self._stopping = True
        return said

    def _spool_has_news(self) -> bool:
        with suppress(OSError):  # the next scan says what is wrong
            return bool(spool.waiting(self.warden.settings.spool_dir))
        return False

    def _scan(self, new_round: bool) -> None:
        warden, dead = self.warden, []
        if new_round:
            self._check_store()
            dead = self._deaths.dead(warden)
        # Read before the spool is, so that nothing dated earlier can still be waiting there.
        now, offset = warden.now(), judge.clock_offset(warden)
        self._deaths.outdated |= (drained := bool(warden.drain()))
        if drained:
            self._tell_pollers()
        if frozen_at := self._freezes.missed_since():
            self._go_deaf(frozen_at)
        if not self._published:
            judge.publish_thresholds(warden)
            self._published = True
        self._lost.catch_up(
            warden, offset, [one for name, one in self._pollers.items() if name not in self._duties]
        )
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
        self._monitor.copy.refresh(warden, news=drained or bool(dead) or not new_round)
        self._monitor.scan_worked()
        failure = self._workers.failure
        self._monitor.note("alerts", Trouble(messages.STUCK, failure) if failure else None)
        if self._monitor.all_well:
            self.lock.beat()
        if new_round:
            self._tidy()

    def _reload(self) -> None:
        file, notices = self._settings, self._monitor.notices
        if not file.changed():
            return
        if file.mistake:
            log().error(say("Going on with the last good settings: {mistake}", mistake=file.mistake))
        if file.settings is not self.warden.settings:
            self.warden, notices.settings = self._new_warden(file.settings, self.warden.now), file.settings
            self._published = False
            self._start_pollers()
            self._tell_pollers()
            log().info("Settings reloaded")
        notices.check_settings(file.mistake)

    def _tidy(self) -> None:
        if self._upgrader.only_finish_is_left:
            self._at_length(lambda: self._upgrader.finish(self.warden))
        now = time.monotonic()
        if now >= self._sweep_at:
            self._sweep_at = now + 600
            spool.sweep(self.warden.settings.spool_dir, self.warden.now())
        if not self._background or self._needed():
            self._needed_at = now
        elif now - self._needed_at >= self.warden.settings.general.linger:
            # Closed first: whoever opens a task after our last look finds no daemon, and starts one.
            self._monitor.marks_alive = False
            self.lock.close()
            try:
                self._stopping = not self._needed()
            finally:
                if not self._stopping:
                    self.lock.open()
                    self._monitor.marks_alive = True

    def _needed(self) -> bool:
        return (
            self._workers.busy
            or self._monitor.notices.pending
            or any(poller.polling for poller in self._pollers.values())
            or bool(spool.waiting(self.warden.settings.spool_dir))
            or tasks.any_running(self.warden.db, self.warden.host)
            or bool(self.warden.outbox.lanes())
            or questions.any_reminder(self.warden.db, self.warden.host)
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
