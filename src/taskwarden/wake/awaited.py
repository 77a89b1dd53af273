"""A follower of processes: those that agents wait for, and those that a wake-up started."""

import os
import signal
from contextlib import suppress

from taskwarden.core.events import Amend
from taskwarden.core.task import Process
from taskwarden.core.wake.attempt import wake_state
from taskwarden.core.wake.schedule import Released
from taskwarden.store import tasks
from taskwarden.store.ledger import Ledger
from taskwarden.system.processes import alive
from taskwarden.warden import Warden

# Marks the tasks that wait for a process, so that one indexed query finds them.
LINK = "awaits_process"
_LOOK_EVERY = 0.5
# An agent that is told to stop gets this long before it is killed.
_GRACE = 10


def follow(warden: Warden) -> float | None:
    waiting = tasks.running(warden.db, warden.host, link=LINK)
    for task in waiting:
        processes = [Process(*process) for process in wake_state(task).processes]
        if ended := [process for process in processes if not alive(process)]:
            warden.apply(*(Released(task.id, warden.now(), pid=process.pid) for process in ended))
        elif not processes:
            with warden.ledger() as ledger:
                if (fresh := ledger.get(task.id)) and not wake_state(fresh).processes:
                    ledger.apply(Amend(task.id, warden.now(), links={LINK: ""}))
    return _LOOK_EVERY if _stop_abandoned(warden) or waiting else None


def adopt(ledger: Ledger, task_id: str, started: list[Process], now: float) -> None:
    if started:
        ledger.remember(
            _key(ledger.host), [*_started(ledger), *([task_id, now, *process] for process in started)]
        )


def _key(host: str) -> str:
    return f"wake started:{host}"


def _started(ledger: Ledger) -> list[list[object]]:
    return list(ledger.recall(_key(ledger.host)) or ())


def _stop_abandoned(warden: Warden) -> bool:
    """Stop a resumed agent whose task timed out or was cancelled: with no terminal, nobody else would."""
    entries = warden.reader.recall(_key(warden.host)) or ()
    gone = []
    for entry in entries:
        task_id, since, pid, started = entry
        task = warden.find(task_id)
        result = task and task.result
        if not alive(Process(pid, started)):
            gone.append(entry)
        elif result and result.at > since and result.status in ("timeout", "cancelled"):
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL if warden.now() > result.at + _GRACE else signal.SIGTERM)
    if gone:
        with warden.ledger() as ledger:
            ledger.remember(_key(warden.host), [e for e in _started(ledger) if e not in gone] or None)
    return len(entries) > len(gone)
