"""The settings, the connection and the transaction. Everything changes tasks through this."""

import os
import time
from _thread import _local as ThreadLocal  # `threading.local`, without the cost of importing threading
from _thread import get_ident
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from taskwarden.config.settings import Settings
from taskwarden.core.effects import EXPORT, SIGNAL
from taskwarden.core.errors import Refusal, StoreTrouble, Unavailable, Unknown, Unusable
from taskwarden.core.events import Activity, End, Event, Open
from taskwarden.core.links import TaskLink
from taskwarden.core.states import Status
from taskwarden.core.task import Task, check_id
from taskwarden.messages.words import say, set_language
from taskwarden.store import hosts, spool, tasks
from taskwarden.store.sql import schema
from taskwarden.store.sql.database import LONG_WAIT, PATIENCE, Database
from taskwarden.system import daemon_contact, dropped, task_locks
from taskwarden.system.files import make_private

if TYPE_CHECKING:  # the commands that only read need neither, nor the rules behind them
    from taskwarden.store.ledger import Ledger
    from taskwarden.store.outbox import Outbox

_TRIES = 3


def _place_here(env: Mapping[str, str]) -> dict[str, str]:
    from taskwarden.system.projects import place_in

    place = {"pane": env.get("TMUX_PANE", "")}
    with suppress(OSError):  # the folder has been deleted
        place |= place_in(here := os.getcwd())
        if here != place["checkout"]:  # one command does other work in another folder
            place["folder"] = here
    return place


class Warden:
    """May be shared by threads and across a fork: each gets its own connection.

    `patience` is how long a call to the store may take in the thread that makes the warden.
    """

    # What this process does with its first connection.
    at_first_connection: ClassVar[list[Callable[["Warden", Database], None]]] = []

    def __init__(
        self,
        settings: Settings | None = None,
        clock: Callable[[], float] = time.time,
        *,
        patience: float = PATIENCE,
    ) -> None:
        self._patience, self._maker = patience, get_ident()
        self.settings = settings or Settings()
        set_language(self.settings.language)
        self.now = clock
        self.delivers = False  # this process works through the outbox itself, as the daemon does
        self.outage: Refusal | None = None  # why a report last had to wait in the spool
        self._local = ThreadLocal()

    @cached_property
    def host(self) -> str:
        return hosts.own_name(self.settings)

    @property
    def db(self) -> Database:
        connections: dict[int, Database] = vars(self._local).setdefault("connections", {})
        if os.getpid() not in connections or connections[os.getpid()].replaced:
            connections.pop(os.getpid(), None)
            connections[os.getpid()] = self._connect()
        return connections[os.getpid()]

    @property
    def in_own_thread(self) -> bool:
        return get_ident() == self._maker

    def _connect(self) -> Database:
        db = schema.connect(self.settings, self._patience if self.in_own_thread else PATIENCE)
        while self.at_first_connection:
            self.at_first_connection.pop()(self, db)
        return db

    def _disconnect(self, db: Database) -> None:
        db.close()

    @property
    def outbox(self) -> "Outbox":
        from taskwarden.store.outbox import Outbox

        return Outbox(self.db, self.host, self.now)

    @property
    def reader(self) -> "Ledger":
        """For looking only: it opens no transaction, so it keeps no writer waiting."""
        from taskwarden.store.ledger import Ledger

        return Ledger(self.outbox, self.settings)

    def close(self) -> None:
        """Close this thread's connection. The next use opens another."""
        if db := vars(self._local).get("connections", {}).pop(os.getpid(), None):
            self._disconnect(db)

    @contextmanager
    def ledger(self) -> Iterator["Ledger"]:
        """One transaction. Keep it short, and do not nest it: other writers wait."""
        with self.db.transaction():
            ledger = self.reader
            yield ledger
            ledger.flush()
        if ledger.lanes or ledger.sooner or ledger.changed:
            self._pass_on(ledger.lanes, ledger.changed)

    def apply(self, *events: Event) -> Task:
        """Apply events together, after any that wait in the spool. Returns the last one's task."""
        with task_locks.mark(self.settings.home, task_locks.REPORTING, events[-1].task_id):
            task = self._store(events)
        if task.running:
            self.ensure_daemon(b"")
        return task

    def _store(self, events: Sequence[Event], *, repeated: bool = False) -> Task:
        began = self.now()
        self.drain()
        tries = _TRIES if self.db.dialect == "postgres" else 1
        while True:
            try:
                with self.ledger() as ledger:
                    task = [ledger.apply(event, repeated=repeated) for event in events][-1]
                    if self.now() - began > LONG_WAIT and task.running and task.active_at == events[-1].at:
                        # The agent was not silent meanwhile: it was waiting for us.
                        task = ledger.apply(Activity(task.id, self.now(), passive=True))
                return task
            except Unknown:
                self._require_same_store()
                raise
            except Unavailable:  # hosts can deadlock over a parent and its child; one of them must retry
                tries -= 1
                if not tries:
                    raise

    def opening(
        self,
        task_id: str,
        goal: str,
        agent: str,
        *,
        parent_id: str | None = None,
        requester: str = "",
        notify_user: str = "",
    ) -> Open:
        """The event that opens a task from this process, with what its environment says about it."""
        env = self.settings.env
        if notify_user:
            from taskwarden.text.recipients import require_target

            try:
                require_target(notify_user)
            except Refusal as error:
                raise Refusal(
                    say("Cannot notify {target!r}: {error}", target=notify_user, error=error)
                ) from None
        if parent_id is None and (enclosing := env.get("TASKWARDEN_TASK", task_id)) != task_id:
            with suppress(Refusal):  # a stale variable must not keep a task from being watched
                parent_id = self.get(enclosing).id
        requester = requester or env.get("TASKWARDEN_REQUESTER", "")
        links = self.settings.task_links()
        return Open(
            task_id,
            self.now(),
            goal,
            agent,
            parent_id=parent_id,
            requester=requester,
            notify_user=notify_user,
            links=links,
            place=_place_here(env),
        )

    def report(self, event: Event, *, repeated: bool = False) -> Task | None:
        """As `apply`; but if the store cannot be used, the event waits in the spool and None is returned."""
        began = self.now()
        with task_locks.mark(self.settings.home, task_locks.REPORTING, event.task_id):
            try:
                task = self._store([event], repeated=repeated)
            except StoreTrouble as error:
                # A daemon watches from the spool even then.
                if isinstance(error, Unusable) and not daemon_contact.runs(self.settings.home):
                    raise
                self.defer(event, error, repeated=repeated)
                if self.now() - began > LONG_WAIT and not isinstance(event, End):
                    with suppress(Refusal):  # the agent was not silent meanwhile: it was waiting for us
                        self.defer(Activity(event.task_id, self.now(), passive=True), error)
                return None
        if task.running:
            self.ensure_daemon(b"")
        return task

    def defer(self, event: Event, cause: Refusal, *, repeated: bool = False) -> str:
        """Put an event in the spool, and return the entry's name. Raises `cause` if that fails too."""
        from taskwarden.store import deferred

        self.outage = cause
        try:
            make_private(self.settings.home)
            name = spool.write(
                self.settings.spool_dir, "reports", deferred.encode(event, repeated=repeated), event.at
            )
        except OSError:
            # A failure that is dropped shows as one anyway, when its process dies.
            result = isinstance(event, End) and event.status != Status.FAILED
            dropped.mark(self.settings.home, dropped.RESULTS if result else dropped.REPORTS)
            raise cause from None
        self.ensure_daemon()
        return name

    def drain(self) -> int:
        """Apply what waits in the spool. Returns how many entries there were."""
        return spool.drain(self.settings.spool_dir, self._ledger_of_same_store, self._read)

    @contextmanager
    def _ledger_of_same_store(self) -> Iterator["Ledger"]:
        with self.ledger() as ledger:
            self._require_same_store()
            yield ledger

    def _require_same_store(self) -> None:
        from taskwarden.store.sql import serial

        serial.require_same(self.db, self.host, self.settings.home)

    def _read(self, entry: spool.SpoolEntry, ledger: "Ledger") -> None:
        if not ledger.settings.registry.reads(entry.source):
            # Its plugin may have been added since this process read the settings.
            try:
                ledger.settings = Settings(self.settings.env, self.settings.flags)
            except Refusal as error:
                raise ImportError(error) from None
        ledger.settings.registry.spool_reader(entry.source)(entry, ledger)

    def find(self, task_id: str) -> Task | None:
        return tasks.load(self.db, check_id(task_id))

    def get(self, task_id: str) -> Task:
        if task := self.find(task_id):
            return task
        raise Unknown(task_id)

    def ensure_daemon(self, message: bytes = daemon_contact.LOOK, options: Sequence[str] = ()) -> bool:
        """Have the daemon look now, or start one if that is allowed. Returns whether one was at work."""
        if daemon_contact.send(self.settings.home, message) and not daemon_contact.seems_frozen(
            self.settings.home
        ):
            return True
        if self.settings.autostart and not self.delivers:
            links = self.settings.task_links()
            folders = {
                "SIGNAL_DIR": links.get(TaskLink.SIGNAL_DIR),
                "TASK_TRACE_DIR": links.get(TaskLink.TRACE_DIR),
            }
            with suppress(OSError):  # the change is stored; commands will warn that nobody watches
                env = self.settings.detached_env | {k: v for k, v in folders.items() if v}
                daemon_contact.launch(self.settings.home, env, options)
        return False

    def _pass_on(self, lanes: set[str], changed: set[str]) -> None:
        if changed and not self.delivers:  # first, since the store may be lost at any moment
            daemon_contact.send(self.settings.home, daemon_contact.about(changed))
        # Files need no network, so whoever caused them writes them: they are there when the command returns.
        if not self.delivers and (
            mine := lanes & ({EXPORT} if daemon_contact.runs(self.settings.home) else {EXPORT, SIGNAL})
        ):
            from taskwarden.formats import worker as files

            with suppress(Unavailable):
                for lane in mine:
                    while files.deliver(self.outbox, self.settings, lane):
                        pass
        self.ensure_daemon()
