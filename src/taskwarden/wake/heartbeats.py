"""What an agent says and asks: heartbeat, progress and brief. The CLI and HTTP call these."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from taskwarden.agents.base import all_agents
from taskwarden.core.errors import Refusal, Unknown
from taskwarden.core.events import Amend, Open, Released, Reopen
from taskwarden.core.links import Links
from taskwarden.core.states import State
from taskwarden.core.task import Task, check_id
from taskwarden.core.wake import attempt, notes, recovery
from taskwarden.core.wake.schedule import Heartbeat, WakeOptions, due
from taskwarden.core.wake.state import Beat
from taskwarden.messages.words import joined, say
from taskwarden.store.ledger import Ledger
from taskwarden.system import processes
from taskwarden.text.dates import iso
from taskwarden.wake import brief, routing
from taskwarden.wake.names import WakeLink
from taskwarden.warden import Warden

MAX_AWAITED = 200


def own_task(warden: Warden) -> str:
    """The id of the task that this process belongs to."""
    warden.drain()
    env = warden.settings.env
    session = routing.session_here(warden.reader, env)
    if task_id := session.id if session else env.get("TASKWARDEN_TASK"):
        return task_id
    agents = joined(" or ", (agent.title for agent in all_agents(warden.settings) if agent.hook_script))
    raise Refusal(
        say(
            "Name the task: this is no watched {agents} session, and TASKWARDEN_TASK is not set",
            agents=agents,
        )
    )


class Declaration(NamedTuple):
    """One heartbeat. Without a status, only `via` and `recover` are set. Times are seconds from now."""

    status: Beat | None
    wake_in: float | None = None
    max_wake_in: float | None = None
    timeout: float | None = None
    wait_for: Sequence[str] = ()
    wait_pid: Sequence[int] = ()
    message: str | None = None
    via: str | None = None
    recover: Sequence[str] | None = None
    goal: str = ""
    agent: str = ""


def heartbeat(warden: Warden, task_id: str, said: Declaration) -> Task:
    """For a heartbeat from this very process, whose environment may show the way back to the agent."""
    warden.drain()
    opening = warden.opening(check_id(task_id), said.goal or task_id, said.agent or "agent")
    with warden.ledger() as ledger:
        task = declare(ledger, opening, said)
        if links := routing.links_here(ledger, task, attempt.wake_state(task).via if said.via else ""):
            task = ledger.apply(Amend(task_id, opening.at, links=links))
    if task.running:
        warden.ensure_daemon(b"")
    return task


def declare(ledger: Ledger, opening: Open, said: Declaration) -> Task:
    """Apply a heartbeat at the time of `opening`, which opens the task if it is new."""
    task_id, now = opening.task_id, opening.at
    if said.status != "waiting" and (said.wait_for or said.wait_pid):
        raise Refusal(say("Waiting for a task or a process needs the status waiting"))
    if len(said.wait_for) + len(said.wait_pid) > MAX_AWAITED:
        raise Refusal(say("A task can wait for at most {most} tasks and processes", most=MAX_AWAITED))
    via = said.via and routing.spelled(ledger.settings, said.via)
    task = _find(ledger, task_id, opening if said.status else None)
    if said.wait_pid and task.host != ledger.host:
        raise Refusal(
            say(
                "Task {id} is watched from host {host}, which cannot see these processes",
                id=task_id,
                host=task.host,
            )
        )
    if said.wait_pid or said.goal:
        links: Links = {WakeLink.AWAITS_PROCESS: "yes"} if said.wait_pid else {}
        ledger.apply(Amend(task_id, now, goal=said.goal or None, links=links))
    task = ledger.apply(WakeOptions(task_id, now, via, said.recover))
    if not said.status:
        return task
    if said.status == "waiting" and recovery.reopens(task):
        ledger.apply(Reopen(task_id, now, State.IDLE))
        ledger.apply(recovery.Exited(task_id, now))
    wake_at, max_wake_at = (None if span is None else now + span for span in (said.wake_in, said.max_wake_in))
    running = [processes.identify(pid) for pid in dict.fromkeys(said.wait_pid)]
    times = (wake_at, said.timeout, max_wake_at)
    task = ledger.apply(Heartbeat(task_id, now, said.status, *times, [*said.wait_for], running, said.message))
    for other in said.wait_for:
        if not _find(ledger, other).running:
            task = ledger.apply(Released(task_id, now, other))
    return task


def _find(ledger: Ledger, task_id: str, opening: Open | None = None) -> Task:
    if task := ledger.get(check_id(task_id)) or (opening and ledger.apply(opening)):
        return task
    raise Unknown(task_id)


def schedule(warden: Warden, task: Task) -> dict[str, Any]:
    """When and how the task is to be woken, as JSON."""
    alarm, zone = attempt.wake_state(task), warden.settings.zone
    times = {"wake_at": alarm.wake_at, "max_wake_at": alarm.max_wake_at}
    times["next_wake_at"] = due(task) if task.running else None
    return {
        "task_id": task.id,
        "status": task.status,
        "state": task.state if task.running else None,
        "heartbeat": alarm.status or None,
        **{name: at and iso(at, zone) for name, at in times.items()},
        "waits_for": [*alarm.awaits, *(f"pid {process[0]}" for process in alarm.processes)],
        "via": routing.choose(warden.reader, task)[0] or None,
        "recover": list(warden.settings.policy.wake.recover if alarm.recover is None else alarm.recover),
        "wakes": alarm.wakes,
    }


def progress(
    warden: Warden,
    task_id: str,
    *,
    task: str | None = None,
    subtasks: Sequence[dict[str, str]] = (),
    windows: Sequence[str] | None = None,
    next_action: str | None = None,
    clear: bool = False,
) -> Task:
    """Add to the task's notes, opening it if it is new. A subtask has an id, and a status, a note or both."""
    warden.drain()
    opening = warden.opening(check_id(task_id), task or task_id, "agent")
    with warden.ledger() as ledger:
        found = _find(ledger, task_id, opening)
        kept = {} if clear else found.notes
        # A checkpoint may have moved a subtask on since it was noted.
        statuses = {} if clear else {step.name: step.status for step in found.steps}
        merged = {subtask["id"]: subtask for subtask in kept.get("subtasks", ())}
        merged = {
            key: subtask | {"status": statuses.get(key, subtask["status"])} for key, subtask in merged.items()
        }
        for subtask in subtasks:
            key = subtask["id"]
            merged[key] = merged.get(key, {"id": key, "status": statuses.get(key, "pending")}) | subtask
        given = {"task": task, "windows": windows and [*filter(None, windows)], "next_action": next_action}
        new = kept | {key: value for key, value in given.items() if value is not None}
        found = ledger.apply(notes.checked(task_id, warden.now(), new | {"subtasks": list(merged.values())}))
    warden.ensure_daemon(b"")
    return found


def read_brief(warden: Warden, task_id: str) -> brief.Brief:
    warden.drain()
    ledger = warden.reader
    return brief.read(ledger, _find(ledger, task_id))
