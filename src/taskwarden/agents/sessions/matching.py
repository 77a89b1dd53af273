"""Which task a payload belongs to, and which process is behind it."""

import os
from contextlib import suppress
from typing import NamedTuple

from taskwarden.agents.payload import text
from taskwarden.agents.sessions import prompts
from taskwarden.agents.sessions.hook_payload import Payload
from taskwarden.agents.sessions.session import Session, SessionMemory
from taskwarden.core.events import Amend, Open, Reopen
from taskwarden.core.task import FINAL, Task
from taskwarden.store import tasks
from taskwarden.system import processes


class Origin(NamedTuple):
    """What an agent's own module can say about the process that ran the hook."""

    links: dict[str, str]
    served: bool = False  # see Memory.served
    shared: bool = False  # its environment is that of whoever started it, not this session's
    one_shot: bool = False  # see Memory.one_shot


def agent_pid(payload: Payload, program: str) -> int:
    """The hook's parent, if that is the agent and not some wrapper that is about to exit. Otherwise 0."""
    pid = pid_in(payload, "parent")
    name = payload.env.get("program")
    if pid and name is None:  # only Linux lets the hook look it up
        name = os.path.basename(next(iter(command_line(pid)), ""))
    return pid if name and name.startswith(program) else 0


def pid_in(payload: Payload, variable: str) -> int:
    value = payload.env.get(variable, "")
    return int(value) if value.isdecimal() and len(value) < 9 else 0


def command_line(pid: int) -> list[str]:
    import psutil

    try:
        return psutil.Process(pid).cmdline() if pid else []
    except psutil.Error:
        return []


def is_settled(session: Session, payload: Payload, pid: int) -> bool:
    """The common case: nothing about who reports to whom has changed."""
    same = session.known and pid in (0, session.memory.pid) and session.task.status not in FINAL
    return same and payload.event != "SessionStart"


def join(session: Session, payload: Payload, pid: int, origin: Origin) -> bool:
    """Find, open or reopen the session's task. False if the payload is to be passed over."""
    if session.known and session.task.status not in FINAL:
        # `-p --resume` works on a session that is still open elsewhere, and its end is not that one's.
        if pid != session.memory.pid and processes.alive(session.memory.process):
            return payload.event != "SessionEnd"
    elif not _bind(session, payload, pid, origin):
        return False
    _describe(session, payload, pid, origin)
    return True


def _bind(session: Session, payload: Payload, pid: int, origin: Origin) -> bool:
    ledger = session.ledger
    named = None if origin.shared else ledger.get(payload.env.get("TASKWARDEN_TASK", ""))
    own = ledger.get(session.own_id)
    resumes = payload.event == "SessionStart" and _begins(payload)
    if resumes and named and named.links.get("session_id") == session.id and not named.running:
        own = named  # resumed on behalf of the task that it once reported to
    if payload.event == "SessionEnd" and not (own and own.status not in FINAL):
        session.known = False
        return False
    host = named if named and named.status not in FINAL and not (own and named.id == own.id) else None
    if host and _is_free(session, host):
        session.memory = SessionMemory(host.id, guest=True)
    elif own:
        return _take_up(session, payload, own)
    elif session.known and not _begins(payload):
        return False  # the task that it was a guest of is over
    else:
        parent_id = host.id if host else None if origin.shared else _enclosing(session, pid)
        session.memory = SessionMemory(session.own_id)
        session.tell(
            Open,
            session.say("untitled", folder=text(payload.fields, "cwd") or "?"),
            session.program,
            state="idle",
            parent_id=parent_id,
            requester=payload.env.get("TASKWARDEN_REQUESTER", ""),
            links=_task_links(session, payload) | {"untitled": "yes"},
        )
    session.known = True
    return True


def _task_links(session: Session, payload: Payload) -> dict[str, str]:
    """What the agent's environment, which is not the daemon's, says about its tasks."""
    return session.ledger.settings.under(payload.env).task_links()


def _take_up(session: Session, payload: Payload, task: Task) -> bool:
    memory = SessionMemory(task.id)
    if task.status in FINAL and task.result:
        if not _begins(payload) or payload.at <= task.result.at:
            return False
        memory.earlier = (task.status, task.result.output)
        session.tell(Reopen, "idle", to=task.id)
    session.memory, session.known = memory, True
    return True


def _begins(payload: Payload) -> bool:
    """Only new work takes up an ended session, and never the stragglers of its last turn."""
    if payload.event == "SessionStart":
        return text(payload.fields, "source") != "compact"
    prompt = text(payload.fields, "prompt")
    return payload.event == "UserPromptSubmit" and not payload.agent_id and not prompts.is_notice(prompt)


def _is_free(session: Session, host: Task) -> bool:
    """A session that an agent starts inherits TASKWARDEN_TASK, while the outer one still reports there."""
    holder = Session.reporting_to(session.ledger, host, session.at)
    if holder is None or holder.own_id == session.own_id:
        return True
    return bool(holder.memory.started) and not processes.alive(holder.memory.process)


def _enclosing(session: Session, pid: int) -> str | None:
    """The task of the nearest watched session among the process's ancestors."""
    if not pid:
        return None
    import psutil

    ledger = session.ledger
    ledger.flush()
    with suppress(psutil.Error):
        for ancestor in psutil.Process(pid).parents():
            for task_id in tasks.held_by(ledger.db, ledger.host, processes.identify(ancestor.pid)):
                if (task := ledger.get(task_id)) and "session_id" in task.links:
                    return task_id
    return None


def _describe(session: Session, payload: Payload, pid: int, origin: Origin) -> None:
    """Record what it takes to follow the session, to see it die and to wake it."""
    memory, task = session.memory, session.task
    links = origin.links | {"program": session.program, "session_id": session.id}
    if not payload.agent_id:
        links |= {"cwd": text(payload.fields, "cwd"), "transcript": text(payload.fields, "transcript_path")}
    # A nested session inherits the outer one's pane, and typing there would reach the wrong agent.
    parent = session.ledger.get(task.parent_id or "")
    pane = payload.env.get("TMUX_PANE", "")
    borrowed = origin.served or (parent is not None and parent.links.get("tmux_pane") == pane)
    links |= {"tmux": "" if borrowed else payload.env.get("TMUX", ""), "tmux_pane": "" if borrowed else pane}
    session.tell(Amend, links=links)
    if pid:
        ours = not task.process or task.process == memory.process or not processes.alive(task.process)
        memory.pid, memory.started = processes.identify(pid, payload.at)
        memory.served, memory.one_shot = origin.served, origin.one_shot
        if ours and not task.supervised:
            session.tell(Amend, process=memory.process)
