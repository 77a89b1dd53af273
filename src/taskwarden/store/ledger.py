"""One transaction's worth of changes: rows, history and effects are written together or not at all."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from taskwarden.config.settings import Settings
from taskwarden.core import deadlines, family, rules
from taskwarden.core.change import Change
from taskwarden.core.effects import EXPORT, PEOPLE, SIGNAL, WAKE, Alert, HistoryLine, Wake
from taskwarden.core.errors import Unknown
from taskwarden.core.events import Alive, End, Event, Open, Released, Slept, Tick
from taskwarden.core.links import TaskLink
from taskwarden.core.policy import Policy
from taskwarden.core.result import export_folder
from taskwarden.core.states import Kind
from taskwarden.core.task import Task, check_id
from taskwarden.store import hosts, memos, task_body, tasks
from taskwarden.store.events import reading, writing
from taskwarden.store.hosts import Host
from taskwarden.store.memos import Memo, T
from taskwarden.store.outbox import NewRow, Outbox
from taskwarden.system import dropped
from taskwarden.text.clean import clean, clean_json

if TYPE_CHECKING:
    from taskwarden.store.told import AlreadyTold

_SUPERVISOR_HEAD_START = 2.0
# The events whose rules go by where the person is.
_ASKING, _TIMING = (Kind.ASK, Kind.TURN_OVER), (Kind.TICK, Kind.MUTE, Kind.SLEPT)


class Ledger:
    """Get one from `Warden.ledger()`. Tasks are read once, locked, and written when it closes."""

    def __init__(self, outbox: Outbox, settings: Settings) -> None:
        self.db, self.host, self.outbox, self.settings = outbox.db, outbox.host, outbox, settings
        self.lanes: set[str] = set()  # those that got a row
        self.sooner = False  # something is due earlier than a daemon may think
        self.changed: set[str] = set()  # the tasks that stand otherwise
        self._tasks: dict[str, Task | None] = {}
        self._stored: dict[str, Task | None] = {}  # the changed tasks, as the store still has them
        self._records: list[tuple[str, int, HistoryLine]] = []
        self._effects: list[NewRow] = []
        self._hosts: dict[str, Host] = {}
        self._memos: dict[str, Any] = {}
        self._unwritten: set[str] = set()  # of those

    @cached_property
    def told(self) -> "AlreadyTold":
        from taskwarden.store.told import AlreadyTold

        return AlreadyTold(self.db, self.host)

    @cached_property
    def _dropped_at(self) -> dict[str, float]:
        kinds = (dropped.HOOKS, dropped.REPORTS, dropped.RESULTS)
        return {kind: dropped.last(self.settings.home, kind) for kind in kinds}

    def may_have_missed_end(self, task: Task) -> bool:
        hooks = self._dropped_at[dropped.HOOKS] if TaskLink.SESSION_ID in task.links else 0
        return max(hooks, self._dropped_at[dropped.RESULTS]) >= task.active_at

    def get(self, task_id: str) -> Task | None:
        if task_id not in self._tasks:
            self._tasks[task_id] = tasks.load(self.db, task_id, lock=True)
        return self._tasks[task_id]

    def children(self, task_id: str, *, running: bool = False) -> list[Task]:
        """Oldest first."""
        parent = self.get(task_id)
        if not parent or not parent.has_children:
            return []
        self.flush()
        only = " AND ended_at IS NULL" if running else ""
        sql = f"SELECT id, body FROM tasks WHERE parent_id = ?{only} ORDER BY created_at"
        return tasks.readable(self.db.execute(sql, (task_id,)))

    def preload(self, ids: Sequence[str]) -> None:
        """Read and lock many tasks in one query."""
        sql = f"SELECT id, body FROM tasks WHERE id IN ({', '.join('?' * len(ids))}){self.db.for_update}"
        self._tasks = {task.id: task for task in tasks.readable(self.db.execute(sql, ids))} | self._tasks

    def policy(self, host: str) -> Policy:
        """With the thresholds of that host's watcher, so that every writer works out the same due time."""
        row = self._host(host)
        return self.settings.policy.with_thresholds(row.stale_after, row.timeout_after)

    def _host(self, name: str) -> Host:
        if name not in self._hosts:
            row = hosts.get(self.db, name)
            if row is None and name == self.host:
                hosts.update(self.db, name, skew=self.db.skew)
            self._hosts[name] = row or Host(name, skew=self.db.skew)
        return self._hosts[name]

    def apply(self, event: Event, *, repeated: bool = False) -> Task:
        """The one way in which a task changes. The event is dated by this host's clock.

        One that is `repeated` is passed over if the history has it already.
        """
        if repeated and (task := self.get(event.task_id)) and self._is_recorded(event):
            return task
        event = event.cleaned()
        if isinstance(event, End):
            try:
                self.get(event.task_id)
            except task_body.BadRow:  # it must still be possible to end it
                self._tasks[event.task_id] = tasks.salvage(self.db, event.task_id)
        return self._apply(event, self.host)

    def _is_recorded(self, event: Event) -> bool:
        """Looks back until a whole block is older: records that waited in the spool may stand after it."""
        older = 0
        for _, at, kind, _ in reading.newest_first(self.db, event.task_id):
            if (at, kind) == (event.at, event.kind):
                return True
            if (older := older + 1 if at < event.at else 0) > reading.BLOCK:
                break
        return False

    def judge(self, task_id: str, now: float, *, policy: Policy | None = None, quiet: bool = False) -> Task:
        """Apply the passing of time. `now` is by the clock of the task's host."""
        task = self._must_get(task_id)
        policy = policy or self.policy(task.host)
        task = self._excused(task, now)
        return self._change(task, self._tick(task, now, policy, quiet=quiet), policy)

    def _excused(self, task: Task, now: float) -> Task:
        """Its silence counts only from when we last had to drop a report."""
        if (
            task.host == self.host
            and task.quiet_since < (at := max(self._dropped_at.values())) <= self.outbox.now() + 60
        ):
            return self._apply(Slept(task.id, min(at, now), 0, lossy=True), self.host)
        return task

    def _tick(self, task: Task, now: float, policy: Policy, *, quiet: bool = False, depth: int = 0) -> Tick:
        children = self.children(task.id, running=not family.ended_children_count(task))
        for child in children:
            # What excuses a child excuses its parent, whichever of them is judged first.
            if child.has_children and child.running and depth < family.MAX_DEPTH:
                excused_until = self._tick(child, now, policy, depth=depth + 1).excused_until
                child.excused_until = excused_until if excused_until > now else child.excused_until
        return family.tick(task, children, now, policy, quiet=quiet)

    def restore(self, task: Task, records: list[HistoryLine]) -> None:
        """Store a task that lived elsewhere, with its history and no effects, over any earlier copy."""
        if known := self.get(task.id):
            self.flush()
            writing.clear(self.db, task.id)
        task.host, task.records = self.host, len(records)
        self._put(known, task, records)

    def take_over(self, task: Task) -> None:
        """Store a running task that this store lacks, or has from an earlier day, as a backup would."""
        with suppress(task_body.BadRow):
            known = self.get(task.id)
            if not known or known.active_at < task.active_at:
                self.restore(task, tasks.history(self.db, task.id))

    def _must_get(self, task_id: str) -> Task:
        if task := self.get(check_id(task_id)):
            return task
        raise Unknown(task_id)

    def _apply(self, event: Event, dated_by: str, depth: int = 0) -> Task:
        if isinstance(event, Open) and self.get(event.task_id) is None:
            parent = self._must_get(event.parent_id) if event.parent_id else None
            change = rules.begin(event, parent, self.policy(self.host))
            change.task.host = self.host
            return self._settle(None, change)
        task = self._must_get(event.task_id)
        if isinstance(event, Alive):
            task = self._excused(task, event.at)
        if task.host != dated_by:
            event = event.shifted(self._host(dated_by).skew - self._host(task.host).skew)
        return self._change(task, event, self.policy(task.host), depth)

    def _change(self, task: Task, event: Event, policy: Policy, depth: int = 0) -> Task:
        if event.kind in _ASKING or (task.questions and event.kind in _TIMING):
            from taskwarden.store.questions import presence

            policy = policy._replace(presence=presence.read(self.db))
        return self._settle(task, rules.apply(task, event, policy), depth)

    def _settle(self, before: Task | None, change: Change, depth: int = 0) -> Task:
        task = change.task
        self._put(before, task, change.history)
        for effect in change.effects:
            if isinstance(effect, Wake):
                self.queue(WAKE, task.id, "wake", effect._asdict(), host=task.host)
            elif isinstance(effect, Alert):
                self._announce(effect, task)
            else:
                from taskwarden.store.questions import changes

                changes.follow(self, effect)
        if task.parent_id and depth < family.MAX_DEPTH:
            self._tell_parent(task.parent_id, change, depth)
        if family.has_just_ended(before, task):
            self._after_end(task, change.at, depth)
        return self._tasks[task.id] or task

    def _put(self, before: Task | None, task: Task, records: list[HistoryLine]) -> None:
        self._stored.setdefault(task.id, before)
        self._tasks[task.id] = task
        first = task.records - len(records) + 1
        self._records += [(task.id, seq, record) for seq, record in enumerate(records, first)]

    def _tell_parent(self, parent_id: str, change: Change, depth: int) -> None:
        with suppress(task_body.BadRow):
            if not (parent := self.get(parent_id)):
                return
            if not parent.has_children:
                marked = parent.copy()
                marked.has_children = True
                self._put(parent, marked, [])
            if news := family.news_for_parent(parent, change):
                self._apply(news, change.task.host, depth + 1)

    def _after_end(self, task: Task, at: float, depth: int) -> None:
        if folder := export_folder(task, self.settings.trace_dir):
            self.queue(EXPORT, task.id, "export", {}, host=task.host, target=folder)
        children = self.children(task.id, running=True) if depth < family.MAX_DEPTH else []
        for ending in family.endings(task, children, at):
            self._apply(ending, task.host, depth + 1)
        for (waiter,) in self.db.execute("SELECT task_id FROM waits WHERE awaited = ?", (task.id,)):
            with suppress(task_body.BadRow):
                self._apply(Released(waiter, at, task.id), task.host)

    def announce(self, alert: Alert, *, lanes: Iterable[str] | None = None) -> None:
        """Queue an alert that no rule raised. Its task need not exist.

        `lanes` chooses among PEOPLE, SIGNAL and REQUESTER. `extra["signal"]` adds keys to the signal
        file, and `extra["signal_name"]` names it.
        """
        texts: dict[str, Any] = {k: clean(v, 5000) for k, v in alert._asdict().items() if isinstance(v, str)}
        texts |= {"task_id": alert.task_id, "extra": clean_json(dict(alert.extra), 5000)}
        task = None
        with suppress(task_body.BadRow):
            task = self.get(alert.task_id)
        self._announce(alert._replace(**texts), task, lanes)

    def _announce(self, alert: Alert, task: Task | None, lanes: Iterable[str] | None = None) -> None:
        if "question" in alert.extra:
            from taskwarden.store.questions import changes

            alert = changes.first_told(self, alert)
        payload, host = alert._asdict(), task.host if task else self.host
        for lane in alert.lanes if lanes is None else lanes:
            if lane == PEOPLE:
                if task and (self.told.covers(alert, task) or self._is_muted(task, alert.at)):
                    continue
                delay = _SUPERVISOR_HEAD_START if task and task.supervised else 0
                self.queue(lane, alert.task_id, alert.type, payload, delay=delay)
            else:
                folder = task.links.get(TaskLink.SIGNAL_DIR, "") if task and lane == SIGNAL else ""
                self.queue(lane, alert.task_id, alert.type, payload, host=host, target=folder)

    def _is_muted(self, task: Task, now: float, depth: int = 0) -> bool:
        """What lives inside a muted task is muted with it."""
        if task.muted_until > now:
            return True
        with suppress(task_body.BadRow):
            if task.bound and depth < family.MAX_DEPTH and (parent := self.get(task.parent_id or "")):
                return self._is_muted(parent, now, depth + 1)
        return False

    def queue(self, lane: str, task_id: str, type: str, payload: dict[str, Any], **options: Any) -> None:
        self._effects.append(NewRow(lane, task_id, type, payload, **options))
        self.lanes.add(lane)

    def recall(self, memo: "Memo[T]") -> T | None:
        if not memo.held or memo.key not in self._memos:
            self._memos[memo.key] = memos.read(self.db, memo, lock=True)
        value: T | None = self._memos[memo.key]
        return value

    def remember(self, memo: "Memo[T]", value: T | None) -> None:
        """None forgets."""
        if memo.held:
            self._memos[memo.key] = value
            self._unwritten.add(memo.key)
        else:
            memos.write(self.db, memo, value)

    def flush(self) -> None:
        """Write what has changed, so that SQL in this transaction sees it."""
        for key in sorted(self._unwritten):
            memos.write(self.db, Memo(key), self._memos[key])
        self._unwritten.clear()
        changed = [(old, task) for task_id, old in self._stored.items() if (task := self._tasks[task_id])]
        rows = [(old, task, deadlines.due(task, self.policy(task.host))) for old, task in changed]
        tasks.save(self.db, ((task, due) for old, task, due in rows if old is None), new=True)
        tasks.save(self.db, ((task, due) for old, task, due in rows if old is not None), new=False)
        writing.append(self.db, self._records)
        self.outbox.add(*self._effects)
        added = Counter(task_id for task_id, _, _ in self._records)
        self._stored, self._records, self._effects = {}, [], []
        for old, task, due in rows:
            was_due = old and deadlines.due(old, self.policy(task.host))
            if old and _standing(old) != _standing(task):
                self.changed.add(task.id)
            if not old or (due is not None and (not was_due or due < was_due)):
                self.sooner = True
            if added[task.id] or (old and old.state != task.state):
                writing.pack_after(self.db, task, added[task.id])
            if not old or not task.running or (old.goal, old.status) != (task.goal, task.status):
                from taskwarden.store.search import index  # most reports change nothing in it

                index.index(self.db, task)
            if _awaited(old) != _awaited(task):
                self.db.execute("DELETE FROM waits WHERE task_id = ?", (task.id,))
                self.db.execute_many(
                    "INSERT INTO waits VALUES (?, ?)", ((on, task.id) for on in _awaited(task))
                )
        for host in {task.host for _, task in changed} - {self.host}:
            self.db.notify(host)


def _standing(task: Task) -> tuple[object, ...]:
    """What the daemon's copy of a task must not be wrong about."""
    return task.process, task.status, task.state, task.until


def _awaited(task: Task | None) -> set[str]:
    return set(task.alarm.awaits) if task and task.alarm else set()
