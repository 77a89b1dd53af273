"""Reporting a supervised command's events, and keeping them while the store cannot be used."""

import math
import os
import time
from contextlib import ExitStack, nullcontext, suppress

from taskwarden.core import deadlines, rules
from taskwarden.core.effects import Alert
from taskwarden.core.errors import Refusal, StoreTrouble, Unavailable, Unknown, Unusable, described
from taskwarden.core.events import End, Event, Open
from taskwarden.core.states import Status
from taskwarden.core.task import Task
from taskwarden.daemon.other_hosts import BEAT
from taskwarden.daemon.outage import disk
from taskwarden.daemon.outage.notices import GRACE, Notices, Trouble
from taskwarden.messages import watcher as messages
from taskwarden.messages.words import say
from taskwarden.store import hosts, spool, told
from taskwarden.store.sql import schema
from taskwarden.store.sql.database import WATCHER_PATIENCE
from taskwarden.system import daemon_contact, processes, task_locks
from taskwarden.system.files import disk_is_full, make_private
from taskwarden.warden import Warden

_RECONNECT = _VERIFY_EVERY = 2.0
_TELL_SECONDS = 10
# A look that takes this long was asleep, stopped or locked out of the store.
HELD_UP = 3.0


class Reporter:
    """`task` is the stored task, or our own reckoning of it during an outage."""

    def __init__(self, warden: Warden, opening: Open) -> None:
        self._warden = warden
        self._outage: Refusal | None = None
        self._down_since = self._verified_at = 0.0
        self._notices = Notices(warden.settings, warden.now, lambda: self.task)
        self._retry_at = 0.0
        self._unsent: list[Event] = []  # not even the spool would take these
        self._ours: set[str] = set()  # spool entries that are known not to be someone else's news
        self._deaf_at = self._beat_at = 0.0
        self._opened = False  # the store is known to have taken our opening
        self.policy = warden.settings.policy
        opening.process, opening.supervised = processes.current(), True
        # Before the task is there to be judged: in another pid namespace, our pid means nothing.
        self._held = ExitStack()
        make_private(warden.settings.home)
        task_locks.prepare(warden.settings.home, task_locks.SUPERVISING)
        self._held.enter_context(
            task_locks.mark(warden.settings.home, task_locks.SUPERVISING, opening.task_id)
        )
        alone, began = self.alone, time.monotonic()
        try:
            self.task, self._opened = self._open(opening), True
        except Exception as error:
            if not _is_outage(error):
                self._held.close()
                raise
            self._cut_off(error, began)
            self.task = rules.begin(self._pinned(opening).cleaned(), None, self.policy).task
            self._send(opening)
        if alone:
            self._notices.check_settings()
            if self.online:
                self._notices.end(daemon_contact.OUTAGE)

    def _tell_of_outage(self) -> None:
        lasting = isinstance(self._outage, Unusable) or time.monotonic() - self._down_since >= GRACE
        if self._outage and lasting and self._retry_at < math.inf and self.alone:
            home = self._warden.settings.home
            full = disk.trouble(home, was_full=False) if disk_is_full(home) else None
            self._notices.begin(daemon_contact.OUTAGE, full or Trouble(messages.STORE, str(self._outage)))

    def close(self) -> None:
        self._held.close()
        self._tell_of_outage()
        self._notices.flush(_TELL_SECONDS)

    @property
    def alone(self) -> bool:
        """Otherwise it is for the daemon to tell of trouble."""
        return not daemon_contact.runs(self._warden.settings.home)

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
                    say(
                        "Task {id} belongs to host {host}; run it there, or use another id",
                        id=known.id,
                        host=known.host,
                    )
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

    def _cut_off(self, error: Exception, began: float) -> None:
        now = time.monotonic()
        if self.online:
            self._down_since = max(began, now - WATCHER_PATIENCE)
        if not isinstance(error, Unavailable):
            self._warden.close()  # the next connection may find another store
        self._outage = error if isinstance(error, Refusal) else Unavailable(described(error))
        self._retry_at = now + _RECONNECT

    def report(self, event: Event) -> None:
        """A refusal is no concern here: it means that the task has been ended, or deleted, by other means."""
        if self.online:
            began = time.monotonic()
            try:
                self._store(event)
            except Exception as error:
                if not _is_outage(error):
                    return
                self._cut_off(error, began)
        if not self.online and isinstance(event, End) and self._store_was_replaced():
            self.report(event)
        elif not self.online:
            with suppress(Refusal):
                change = rules.apply(self.task, event.cleaned(), self.policy)
                self.task = change.task
                if isinstance(event, End):
                    self._tell([one for one in change.effects if isinstance(one, Alert) and not one.quiet])
                self._send(event)

    def _store(self, event: Event) -> None:
        if isinstance(event, End):
            schema.verify(self._warden.db)
        try:
            self.task = self._warden.apply(event)
        except Unknown:
            self._put_back()
            self.task = self._warden.apply(event)

    def _store_was_replaced(self) -> bool:
        """Then it must have the task again before we go, or our result would be for an unknown one."""
        with suppress(Exception):
            if (
                self._opened
                and not self._warden.settings.database_url
                and not self._warden.find(self.task.id)
            ):
                self._retry_at = 0
                self.refresh(judge=False)
        return self.online

    def _put_back(self) -> Task:
        """The store has been replaced by one that lacks our task, unless that had ended and was deleted."""
        if self.task.running and self._opened:
            alone, task = self.alone, self.task.copy()
            with self._warden.ledger() as ledger:
                ledger.take_over(task)
            if alone:
                self._notices.say_mended(messages.REPLACED, count=1)
        return self.task

    def _tell(self, alerts: list[Alert]) -> None:
        """Nobody else may know of the task, and we are about to exit."""
        if alerts:
            self._notices.send(alerts)
            sent = {(alert.type, alert.at) for alert in self._notices.flush(_TELL_SECONDS)}
            heard = [told.Told(a.task_id, a.type, a.at, 0) for a in alerts if (a.type, a.at) in sent]
            with suppress(OSError):
                told.spool_them(self._warden.settings.spool_dir, heard)

    def _send(self, event: Event | None) -> None:
        if event:
            kinds = [type(earlier) for earlier in self._unsent[-1:]]
            self._unsent[len(self._unsent) - (kinds == [type(event)]) :] = [
                event
            ]  # bounded, for signs of life
        with suppress(Refusal):
            while self._unsent and self._outage:
                self._ours.add(self._warden.defer(self._unsent[0], self._outage))
                del self._unsent[0]

    def refresh(self, *, judge: bool = True) -> None:
        """Read the task again, and judge it if it is due."""
        now = self._warden.now()
        if disk_is_full(self._warden.settings.home):
            self._deaf_at = now
        self._send(None)
        began = time.monotonic()
        self._tell_of_outage()
        if self._unsent or began < self._retry_at:
            return
        try:
            if self._outage or began - self._verified_at >= _VERIFY_EVERY:
                self._verify()
                if not self._warden.find(self.task.id):  # before the spool, which may hold its events
                    self._put_back()
            self._warden.drain()
            stored = self._warden.find(self.task.id) or self._put_back()
            if not self._opened and stored.process != self.task.process:
                self._retry_at = math.inf  # the id was taken: that task's fate is not our command's
                return
            self.task, self._outage, self._opened = stored, None, True
            if self._notices.is_open(daemon_contact.OUTAGE):
                self._notices.end(daemon_contact.OUTAGE)
            self._vouch(now)
            due_at = deadlines.due(self.task, self.policy)
            due = (due_at is not None and due_at <= now) or deadlines.past_timeout(
                self.task, now, self.policy
            )
            if judge and due and self._could_hear(now, self.policy.stale_after):
                with self._warden.ledger() as ledger:
                    if self._warden.now() - now < HELD_UP:  # or reports may be queued behind us
                        self.task = ledger.judge(self.task.id, now)
        except Exception as error:
            if _is_outage(error):
                self._cut_off(error, began)

    def _verify(self) -> None:
        """A store that is locked can still be read. Many runs would get in each other's way for nothing."""
        self._verified_at, db = time.monotonic(), self._warden.db
        with db.transaction() if self._outage or self.alone else nullcontext():
            schema.verify(db)
        if db.dialect == "sqlite" and disk_is_full(self._warden.settings.home):
            raise Unavailable(say("The disk that holds {home} is full", home=self._warden.settings.home))

    def _vouch(self, now: float) -> None:
        """With no daemon here, other hosts would take this one for lost."""
        warden = self._warden
        # Nor may they judge our tasks while one is only restarting, with deaths and lost time yet to count.
        gone = (
            warden.host
            and daemon_contact.gone_for(warden.settings.home) > warden.settings.general.host_timeout / 3
        )
        if gone and abs(now - self._beat_at) >= BEAT and self.alone:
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
        try:
            names = set(spool.waiting(folder)) - self._ours
        except OSError:
            return True
        for name in names:
            with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
                if self.task.id.encode() in file.read(65536):
                    return True
            self._ours.add(name)
        return False


def _is_outage(error: Exception) -> bool:
    """Even one that we have not foreseen: the command must not lose its supervisor over it."""
    return isinstance(error, StoreTrouble) or not isinstance(error, Refusal)
