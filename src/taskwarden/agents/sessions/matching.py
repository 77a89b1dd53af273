"""Which session and task a payload belongs to, and which process is behind it."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from taskwarden.agents.payload import text
from taskwarden.agents.sessions import messages, prompts
from taskwarden.agents.sessions.agent import SessionAgent
from taskwarden.agents.sessions.hook_payload import Payload
from taskwarden.agents.sessions.polling import logins
from taskwarden.agents.sessions.session import Session, SessionLink, SessionMemory
from taskwarden.core.events import Amend, Open, Reopen
from taskwarden.core.links import Link, Links, TaskLink
from taskwarden.core.states import FINAL, State
from taskwarden.core.task import Task
from taskwarden.store import memos, tasks
from taskwarden.store.ledger import Ledger
from taskwarden.system import processes
from taskwarden.usage import claims
from taskwarden.wake.names import TmuxLink


class Origin(NamedTuple):
    """What an agent's own module can say about the process that ran the hook."""

    links: Links
    served: bool = False  # see SessionMemory.served
    shared: bool = False  # its environment is that of whoever started it, not this session's
    one_shot: bool = False  # see SessionMemory.one_shot


def agent_pid(payload: Payload, *programs: str) -> int:
    """The hook's parent, if that is the agent and not some wrapper that is about to exit. Otherwise 0."""
    pid = pid_in(payload, "parent")
    name = payload.env.get("program")
    if pid and name is None:  # the hook could not look it up
        name = next(iter(command_line(pid)), "")
    # On macOS, `ps` gives the whole path.
    return pid if name and os.path.basename(name).startswith(programs) else 0


def pid_in(payload: Payload, variable: str) -> int:
    value = payload.env.get(variable, "")
    return int(value) if value.isdecimal() and len(value) < 9 else 0


def command_line(pid: int) -> list[str]:
    import psutil

    try:
        return psutil.Process(pid).cmdline() if pid else []
    except psutil.Error:
        return []


def arguments(payload: Payload, pid: int) -> list[str]:
    """Its command line, even if the process is gone and only the hook has seen it."""
    noted = payload.env.get("arguments", "") if pid == pid_in(payload, "parent") else ""
    return command_line(pid) or noted.split("\x1f")[:-1]


def match(
    agent: SessionAgent,
    ledger: Ledger,
    payload: Payload,
    pid: int,
    origin_of: Callable[[Payload, int], Origin],
) -> Session | None:
    """The payload's session, with its task found, opened or reopened. None if it is to be passed over."""
    known = Session.recall(agent, ledger, payload.session_id, payload.at)
    session = known if known and known.task.status not in FINAL else None
    if session and pid in (0, session.memory.pid) and payload.event != "SessionStart":
        return session  # the common case: nothing about who reports to whom has changed
    # `-p --resume` works on a session that is still open elsewhere, and its end is not that one's.
    if session and pid != session.memory.pid and processes.alive(session.memory.process):
        return None if payload.event == "SessionEnd" else session
    origin = origin_of(payload, pid)
    if not session:
        if not (memory := _bind(agent, ledger, payload, pid, origin, was_known=bool(known))):
            return None
        session = Session(agent, ledger, payload.session_id, payload.at, memory)
    _describe(session, payload, pid, origin)
    return session


def _bind(
    agent: SessionAgent, ledger: Ledger, payload: Payload, pid: int, origin: Origin, *, was_known: bool
) -> SessionMemory | None:
    """Give a task to a session that has no running one."""
    own_id = agent.task_id(payload.session_id)
    named = None if origin.shared else ledger.get(payload.env.get("TASKWARDEN_TASK", ""))
    own = ledger.get(own_id)
    resumes = payload.event == "SessionStart" and _begins(payload)
    if resumes and named and named.links.get(TaskLink.SESSION_ID) == payload.session_id and not named.running:
        own = named  # resumed on behalf of the task that it once reported to
    if payload.event == "SessionEnd" and not (own and own.status not in FINAL):
        ledger.remember(memos.session_of(own_id), None)
        return None
    host = named if named and named.status not in FINAL and not (own and named.id == own.id) else None
    if host and _is_free(ledger, host, own_id, payload.at):
        claims.note(ledger.db, host.id, own_id, own_id)  # the host's next session will replace its links
        return SessionMemory(host.id, guest=True)
    if own:
        return _take_up(ledger, payload, own)
    if was_known and not _begins(payload):
        return None  # the task that it was a guest of is over
    goal = messages.UNTITLED.say(folder=text(payload.fields, "cwd") or "?")
    opening = Open(own_id, payload.at, goal, agent.name, state=State.IDLE)
    opening.parent_id = host.id if host else None if origin.shared else _enclosing(ledger, pid)
    opening.requester = payload.env.get("TASKWARDEN_REQUESTER", "")
    # The agent's environment is not the daemon's.
    opening.links = ledger.settings.under(payload.env).task_links() | {SessionLink.UNTITLED: "yes"}
    return SessionMemory(ledger.apply(opening).id)


def _take_up(ledger: Ledger, payload: Payload, task: Task) -> SessionMemory | None:
    memory = SessionMemory(task.id)
    if task.status in FINAL and task.result:
        if not _begins(payload) or payload.at <= task.result.at:
            return None
        memory.earlier = (task.status, task.result.output)
        ledger.apply(Reopen(task.id, payload.at, State.IDLE))
    return memory


def _begins(payload: Payload) -> bool:
    """Only new work takes up an ended session, and never the stragglers of its last turn."""
    if payload.event == "SessionStart":
        return text(payload.fields, "source") != "compact"
    prompt = text(payload.fields, "prompt")
    return payload.event == "UserPromptSubmit" and not payload.agent_id and not prompts.is_notice(prompt)


def _is_free(ledger: Ledger, host: Task, own_id: str, at: float) -> bool:
    """A session that an agent starts inherits TASKWARDEN_TASK, while the outer one still reports there."""
    holder = Session.reporting_to(ledger, host, at)
    if holder is None or holder.own_id == own_id:
        return True
    return bool(holder.memory.started) and not processes.alive(holder.memory.process)


def _enclosing(ledger: Ledger, pid: int) -> str | None:
    """The task of the nearest watched session among the process's ancestors."""
    if not pid:
        return None
    import psutil

    ledger.flush()
    with suppress(psutil.Error):
        for ancestor in psutil.Process(pid).parents():
            for task_id in tasks.held_by(ledger.db, ledger.host, processes.identify(ancestor.pid)):
                if (task := ledger.get(task_id)) and TaskLink.SESSION_ID in task.links:
                    return task_id
    return None


def _describe(session: Session, payload: Payload, pid: int, origin: Origin) -> None:
    """Record what it takes to follow the session, to see it die and to wake it."""
    memory, task = session.memory, session.task
    links: dict[Link, str] = {
        **origin.links,
        TaskLink.PROGRAM: session.agent.name,
        TaskLink.SESSION_ID: session.id,
        TaskLink.SESSION_PID: str(pid or memory.pid or ""),
    }
    links |= _wake_links(session.agent, links.get(TaskLink.ENTRYPOINT, session.entrypoint))
    if not payload.agent_id:
        links |= {
            SessionLink.CWD: text(payload.fields, SessionLink.CWD),
            SessionLink.TRANSCRIPT: text(payload.fields, "transcript_path")
            or links.get(SessionLink.TRANSCRIPT, ""),
        }
    # A nested session inherits the outer one's pane, and typing there would reach the wrong agent.
    parent = session.ledger.get(task.parent_id or "")
    pane = payload.env.get("TMUX_PANE", "")
    borrowed = origin.served or (parent is not None and parent.links.get(TmuxLink.PANE) == pane)
    links |= {
        TmuxLink.SERVER: "" if borrowed else payload.env.get("TMUX", ""),
        TmuxLink.PANE: "" if borrowed else pane,
    }
    session.tell(Amend(session.task_id, session.at, links=links))
    if pid:
        ours = not task.process or task.process == memory.process or not processes.alive(task.process)
        memory.pid, memory.started = processes.identify(pid, payload.at)
        memory.served, memory.one_shot = origin.served, origin.one_shot
        logins.keep(session)
        if ours and not task.supervised:
            session.tell(Amend(session.task_id, session.at, process=memory.process))


def _wake_links(agent: SessionAgent, entrypoint: str) -> Links:
    """What the rules need to know of this agent."""
    return {
        TaskLink.RESUMED_BY: agent.name if agent.resumes else "",
        TaskLink.GOES_ON_AFTER_LIMIT: "yes" if agent.goes_on_after_limit and entrypoint == "cli" else "",
        TaskLink.RESET_MARGIN: str(agent.reset_margin or ""),
    }
