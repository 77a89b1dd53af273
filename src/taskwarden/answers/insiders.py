"""Keeping a watched agent from answering for a person."""

from collections.abc import Mapping
from contextlib import suppress

import psutil

from taskwarden.agents.base import ask_each
from taskwarden.core.errors import Refusal
from taskwarden.core.links import TaskLink
from taskwarden.messages import answers as messages
from taskwarden.store import tasks
from taskwarden.system import processes
from taskwarden.wake import routing
from taskwarden.warden import Warden


def require_person(warden: Warden, pid: int | None = None) -> None:
    """Refuse if this process, or that one, is part of a watched task. It stops a slip, not an attack."""
    warden.drain()
    family = _family(pid)
    found = _by_process(warden, [process.pid for process in family])
    # A process that has left its parent still has the variables, and one that dropped them has the parent.
    for env in (*[warden.settings.env] * (pid is None), *map(_environment, family)):
        found = found or _by_environment(warden, env)
    if found:
        raise Refusal(messages.INSIDER.say(id=found))


def _family(pid: int | None) -> list[psutil.Process]:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return [process, *process.parents()]
    return []


def _environment(process: psutil.Process) -> Mapping[str, str]:
    with suppress(psutil.Error, OSError):
        return process.environ()
    return {}


def _by_process(warden: Warden, pids: list[int]) -> str:
    db, host, names = warden.db, warden.host, set(map(str, pids))
    held = (task_id for pid in pids for task_id in tasks.held_by(db, host, processes.identify(pid)))
    # A session that reports to someone else's task is not that task's process.
    guests = tasks.running(db, host, link=TaskLink.SESSION_PID)
    return next(held, "") or next(
        (task.id for task in guests if task.links[TaskLink.SESSION_PID] in names), ""
    )


def _by_environment(warden: Warden, env: Mapping[str, str]) -> str:
    ledger = warden.reader
    for task in (ledger.get(env.get("TASKWARDEN_TASK", "")), routing.session_here(ledger, env)):
        if task and task.running:
            return task.id
    links = ask_each(warden.settings, lambda agent: agent.links_back(env))
    return next((name for own in links for name in own.values()), "")
