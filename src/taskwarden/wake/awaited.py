"""Polling the processes that agents wait for, and those that a wake-up started."""

import os
import signal
from contextlib import suppress

from taskwarden.core.events import Amend, Released
from taskwarden.core.states import Status
from taskwarden.core.task import Process
from taskwarden.core.wake.attempt import wake_state
from taskwarden.store import tasks
from taskwarden.store.ledger import Ledger
from taskwarden.store.memos import Memo
from taskwarden.system.processes import alive
from taskwarden.wake.names import WakeLink
from taskwarden.warden import Warden

_LOOK_EVERY = 0.5
# An agent that is told to stop gets this long before it is killed.
_GRACE = 10


def poll(warden: Warden) -> float | None:
    waiting = tasks.running(warden.db, warden.host, link=WakeLink.AWAITS_PROCESS)
    for task in waiting:
        processes = [Process(*process) for process in wake_state(task).processes]
        if ended := [process for process in processes if not alive(process)]:
            warden.apply(*(Released(task.id, warden.now(), pid=process.pid) for process in ended))
        elif not processes:
            with warden.ledger() as ledger:
                if (fresh := ledger.get(task.id)) and not wake_state(fresh).processes:
                    ledger.apply(Amend(task.id, warden.now(), links={WakeLink.AWAITS_PROCESS: ""}))
    return _LOOK_EVERY if _stop_abandoned(warden) or waiting else None


def _started(host: str) -> Memo[list[tuple[str, float, int, str]]]:
    """For each process that a wake-up left running: its task, since when, its pid and its start time."""
    return Memo(f"wake started:{host}")


def adopt(ledger: Ledger, task_id: str, started: list[Process], now: float) -> None:
    if started:
        memo = _started(ledger.host)
        ledger.remember(memo, [*(ledger.recall(memo) or ()), *((task_id, now, *one) for one in started)])


def _stop_abandoned(warden: Warden) -> bool:
    """Stop a resumed agent whose task timed out or was cancelled: with no terminal, nobody else would."""
    memo = _started(warden.host)
    entries = warden.reader.recall(memo) or ()
    gone = []
    for entry in entries:
        task_id, since, pid, started = entry
        task = warden.find(task_id)
        result = task and task.result
        if not alive(Process(pid, started)):
            gone.append(entry)
        elif result and result.at > since and result.status in (Status.TIMEOUT, Status.CANCELLED):
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL if warden.now() > result.at + _GRACE else signal.SIGTERM)
    if gone:
        with warden.ledger() as ledger:
            ledger.remember(memo, [e for e in ledger.recall(memo) or () if e not in gone] or None)
    return len(entries) > len(gone)
