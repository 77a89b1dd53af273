"""Noticing that the gateway starts, stops or dies, and reporting all that it cut off in one alert."""

import os
from contextlib import suppress
from typing import Literal

from taskwarden.agents.openclaw import messages
from taskwarden.agents.openclaw.names import OpenClawAlert
from taskwarden.agents.openclaw.tracking.memory import Gateway, OpenClawMemory
from taskwarden.agents.openclaw.tracking.runs import RunTasks
from taskwarden.agents.payload import number, text
from taskwarden.core.effects import PEOPLE, SIGNAL, Alert
from taskwarden.core.states import FINAL, Status
from taskwarden.core.task import Process, Task
from taskwarden.messages.words import joined
from taskwarden.system import processes
from taskwarden.text.clean import Json, line
from taskwarden.text.recipients import parse_requester

# An idle gateway that its service manager brings back within this time is not worth a message.
RESTART_SECONDS = 60
# A stopping gateway aborts its children just before it says that it stops.
_ABORT_SECONDS = 15
_MAX_LISTED = 20


def seen(runs: RunTasks, about: Json, at: float) -> None:
    """Note the process that wrote a spool entry. A new one means that the last one is gone."""
    memory, pid = runs.memory, int(number(about, "pid"))
    key = f"{pid} {number(about, 'startedAt'):.0f}"
    if not about.get("serving") or (memory.gateway and memory.gateway.key == key):
        return
    if memory.gateway and not _alive(memory.gateway) and memory.open_runs():
        went_down(runs, at, "died")
    same_pids = text(about, "pidNamespace") == _pid_namespace()
    memory.gateway = Gateway(key, list(processes.identify(pid, at)) if same_pids else None)


def started(memory: OpenClawMemory) -> None:
    if memory.gateway:
        memory.gateway.down_at = None
    memory.asked_at = 0


def visible(memory: OpenClawMemory) -> bool:
    """Whether the process ids that OpenClaw reports mean the same here."""
    return bool(memory.gateway and memory.gateway.process)


def _pid_namespace() -> str:
    with suppress(OSError):
        return os.readlink("/proc/self/ns/pid")
    return ""


def _alive(gateway: Gateway) -> bool:
    return bool(gateway.process and processes.alive(Process(*gateway.process)))


def vanished(memory: OpenClawMemory) -> bool:
    """Whether its process is gone although it never said that it would stop."""
    gateway = memory.gateway
    return bool(gateway and gateway.process and not gateway.down_at and not _alive(gateway))


def handle_vanished(runs: RunTasks, now: float) -> None:
    """Act on a gateway that has vanished."""
    if not (gateway := runs.memory.gateway):
        return
    gateway.missed_at = gateway.missed_at or now
    if runs.memory.open_runs() or now - gateway.missed_at >= RESTART_SECONDS:
        went_down(runs, now, "died")


def went_down(runs: RunTasks, at: float, how: Literal["died", "stopped"]) -> None:
    memory, cause = runs.memory, (messages.DIED if how == "died" else messages.STOPPED).say()
    if memory.gateway:
        memory.gateway.down_at = at
    hit: dict[str, Task] = {}
    for run in reversed(memory.runs.values()):
        runs.name(run)
        if not (task := runs.task(run)):
            continue
        if run.replied_at is not None and not run.delegates:
            runs.succeed(run, at)
        aborted = (
            task.status == Status.CANCELLED and how == "stopped" and at - (run.ended_at or 0) < _ABORT_SECONDS
        )
        if aborted or (run.open and task.status not in FINAL):
            hit[task.id] = task
        runs.end(run, at, Status.FAILED, cause, quiet=True)
    if hit or how == "died":
        for group in _by_recipient(list(hit.values())[::-1]):
            _announce(runs, at, cause, group)


def _by_recipient(tasks: list[Task]) -> list[list[Task]]:
    """People hear of their own tasks only. Those of nobody in particular go with the first person's."""
    groups: dict[str, list[Task]] = {}
    for task in tasks:
        groups.setdefault(task.notify_user or str(parse_requester(task.requester) or ""), []).append(task)
    unaddressed = groups.pop("", [])
    first, *others = [*groups.values()] or [[]]
    return [first + unaddressed, *others]


def _announce(runs: RunTasks, at: float, cause: str, tasks: list[Task]) -> None:
    listed = [joined(": ", (f"- {task.id}", line(task.goal, 60))) for task in tasks[:_MAX_LISTED]]
    words = {
        "title": messages.GATEWAY_TITLE.say(),
        "text": (messages.CUT_OFF if tasks else messages.NOTHING_RAN).say(cause=cause),
        "advice": messages.GATEWAY_ADVICE.say(),
        "tone": "bad",
        "fallback_user": text(runs.memory.settings, "userOpenId"),
        "workspace": runs.memory.workspace,
    }
    alert = Alert(
        OpenClawAlert.GATEWAY_DOWN,
        "openclaw-gateway",
        "",
        "openclaw",
        at,
        detail=joined("\n", listed),
        extra=words,
    )
    if tasks:
        first = tasks[0]
        alert = alert._replace(notify_user=first.notify_user, requester=first.requester)
    runs.ledger.announce(alert._replace(related=[task.id for task in tasks]), lanes=[PEOPLE, SIGNAL])
