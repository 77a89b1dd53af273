"""Applying the passing of time, and the deaths of processes, to stored tasks."""

import time
from collections.abc import Callable, Iterable, Sequence

from taskwarden.agents.base import take_last_look
from taskwarden.core import deadlines
from taskwarden.core.effects import Alert
from taskwarden.core.errors import StoreTrouble
from taskwarden.core.events import Died, Slept
from taskwarden.core.policy import Policy
from taskwarden.core.states import AlertType
from taskwarden.core.task import Process, Task
from taskwarden.messages import tasks as messages
from taskwarden.messages.words import say
from taskwarden.store import hosts, memos, tasks
from taskwarden.store.ledger import Ledger
from taskwarden.system import task_locks
from taskwarden.system.logger import log, log_failure
from taskwarden.warden import Warden

BATCH = 200
# A smaller change of the clock is noise.
JUMP = 2.0
_BAD_ROW_RETRY = 3600
# A report that has been on its way for longer is stuck, as when its process was stopped.
_REPORT_WAIT = 60


def publish_thresholds(warden: Warden) -> None:
    """Make this watcher's defaults the host's. Due times worked out by other defaults are void."""
    policy, db = warden.settings.policy, warden.db
    wanted = (policy.stale_after, policy.timeout_after)
    host = hosts.get(db, warden.host)
    if host and (host.stale_after, host.timeout_after) == wanted:
        return
    with db.transaction():
        hosts.update(db, warden.host, stale_after=wanted[0], timeout_after=wanted[1])
        tasks.make_due(db, warden.host, min(wanted))


def clock_offset(warden: Warden) -> float:
    """The monotonic clock stands still in sleep and ignores steps, so this changes by just as much."""
    return warden.now() - time.monotonic()


def discount_lost_time(warden: Warden, deaf: float = 0, *, lossy: bool = False) -> None:
    """Take sleep and clock steps out of the tasks' silence, and `deaf` seconds in which nothing was heard.

    The offset is stored, so a jump counts once, whoever sees it first and even if no daemon ran then.
    """
    offset, host = clock_offset(warden), hosts.get(warden.db, warden.host)
    if not (deaf or warden.db.waited) and host and host.clock is not None and abs(offset - host.clock) < JUMP:
        return
    with warden.db.transaction():
        warden.db.lock(f"clock {warden.host}")
        host = hosts.get(warden.db, warden.host)
        jump = offset - host.clock if host and host.clock is not None else 0
        hosts.update(warden.db, warden.host, clock=offset)
        deaf, warden.db.waited = max(deaf, warden.db.waited), 0
        if jump <= -JUMP and warden.db.dialect == "sqlite":
            warden.outbox.rewind(-jump)
        if seconds := deaf + (jump if abs(jump) >= JUMP else 0):
            log().info("%+.0f s of sleep, clock step or outage are not counted as silence", seconds)
            now = warden.now()
            ids = tasks.running_ids(warden.db, warden.host)
            each(warden, ids, lambda ledger, task_id: ledger.apply(Slept(task_id, now, seconds, lossy)))


def fail_dead(
    warden: Warden, dead: Iterable[Process], can_hear: Callable[[Task], bool] = lambda task: True
) -> None:
    """Fail the tasks of dead processes. Drain the spool first: it may hold their last words."""
    held = {
        task_id: process for process in dead for task_id in tasks.held_by(warden.db, warden.host, process)
    }
    elsewhere = task_locks.marked(warden.settings.home, task_locks.SUPERVISING, list(held)) if held else ()
    ids = [task_id for task_id in held if task_id not in elsewhere]
    for task_id in ids:
        take_last_look(warden, task_id)

    def one(ledger: Ledger, task_id: str) -> Task:
        task = ledger.get(task_id)
        missed = bool(task and (ledger.may_have_missed_end(task) or not can_hear(task)))
        return ledger.apply(Died(task_id, warden.now(), held[task_id], missed))

    each(warden, ids, one)


def judge_due(
    warden: Warden,
    host: str,
    now: float,
    *,
    policy: Policy | None = None,
    quiet_before: float = 0,
    batches: int = 10**9,
) -> list[Task]:
    """Judge what is due on `host` at `now`, by its clock. Returns the tasks that timed out.

    People are not told about tasks that have been silent since `quiet_before`.
    """
    ended: list[Task] = []
    for _ in range(batches):
        if warden.db.waited:
            discount_lost_time(warden)
        due_at = tasks.next_due(warden.db, host)
        if due_at is None or due_at > now:
            break
        with warden.db.transaction():
            if warden.db.waited:  # reports are queued behind us
                continue
            ids = tasks.take_due(warden.db, host, now, BATCH)
            ended += judge(warden, ids, now, policy, quiet_before)
            # A task that its own judgement leaves due must not keep the loop spinning.
            tasks.postpone(warden.db, ids, now, now + 1)
        if not ids:
            break
    _remind(warden, host, now)
    return ended


def _remind(warden: Warden, host: str, now: float) -> None:
    if not warden.db.value("SELECT 1 FROM questions WHERE host = ? AND due_at <= ? LIMIT 1", (host, now)):
        return
    from taskwarden.store.questions import changes, rows

    for question_id in rows.due_ids(warden.db, host, now):
        try:
            with warden.ledger() as ledger:
                changes.see_to(ledger, question_id, now)
        except (StoreTrouble, ImportError):
            raise
        except Exception as error:
            log_failure(say("Question {id} cannot be seen to", id=question_id), error)
            rows.set_aside(warden.db, question_id)


def judge(
    warden: Warden, ids: Sequence[str], now: float, policy: Policy | None, quiet_before: float = 0
) -> list[Task]:
    speaking = task_locks.marked(warden.settings.home, task_locks.REPORTING, ids)

    def one(ledger: Ledger, task_id: str) -> Task | None:
        before = ledger.get(task_id)
        if not before:
            return None
        if (
            task_id in speaking
            and now < (deadlines.due(before, ledger.policy(before.host)) or 0) + _REPORT_WAIT
        ):
            return None
        task = ledger.judge(task_id, now, policy=policy, quiet=before.active_at <= quiet_before)
        return task if before.running and not task.running else None

    return each(warden, ids, one)


def each(warden: Warden, ids: Sequence[str], action: Callable[[Ledger, str], Task | None]) -> list[Task]:
    """Do it to every task. One bad row must neither stop the rest nor go unmentioned."""
    if not ids:
        return []
    if len(ids) <= BATCH:
        try:
            with warden.ledger() as ledger:
                ledger.preload(ids)
                return [task for task_id in ids if (task := action(ledger, task_id))]
        except (StoreTrouble, ImportError):
            raise
        except Exception as error:
            if len(ids) == 1:
                _set_aside(warden, ids[0], error)
                return []
    half = len(ids) // 2
    return each(warden, ids[:half], action) + each(warden, ids[half:], action)


def _set_aside(warden: Warden, task_id: str, error: Exception) -> None:
    with warden.ledger() as ledger:
        ledger.db.check()
        now = ledger.outbox.now()
        goal, agent = tasks.set_aside(ledger.db, task_id, now + _BAD_ROW_RETRY)
        if not ledger.recall(memo := memos.damage_of(task_id)):
            log_failure(say("Task {id} cannot be judged", id=task_id), error)
            ledger.remember(memo, now)
            detail = messages.UNREADABLE.say()
            ledger.announce(Alert(AlertType.FAILED, task_id, goal, agent, now, detail=detail))
