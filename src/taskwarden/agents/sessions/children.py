"""Subagents, workflows and background commands: tasks that live inside a session's."""

from taskwarden.agents.payload import text
from taskwarden.agents.sessions import messages, prompts
from taskwarden.agents.sessions.hook_payload import Payload, name
from taskwarden.agents.sessions.session import Session, SessionLink
from taskwarden.core.events import Amend, Open, Reopen, Wait
from taskwarden.core.links import Links
from taskwarden.core.states import FINAL, State, Status
from taskwarden.core.task import Task
from taskwarden.text.clean import Json
from taskwarden.text.durations import YEAR

_STATUSES: dict[str, Status] = {Status.COMPLETED: Status.COMPLETED, Status.FAILED: Status.FAILED}
_UNDER_WAY = ("running", "pending", "")


def find(session: Session, key: str) -> Task | None:
    return session.ledger.get(_id(session, key))


def running(session: Session) -> list[Task]:
    family = session.ledger.children(session.task.id, running=True)
    return [child for child in family if child.id.startswith(_id(session, ""))]


def is_subagent(child: Task) -> bool:
    return child.links.get(SessionLink.KIND) == "subagent"


def is_teammate(child: Task) -> bool:
    return SessionLink.TEAMMATE in child.links


def actor(session: Session, payload: Payload) -> str:
    """The task of whoever acted: the session's own, or a subagent's. Empty for the agent's housekeeping."""
    if not payload.agent_id:
        return session.task_id
    child = find(session, payload.agent_id)
    if child is None:
        # Compaction and the like run as subagents without a type.
        kind = text(payload.fields, "agent_type")
        return _open_subagent(session, payload, kind).id if kind else ""
    if child.status in FINAL and payload.event in ("SubagentStart", "UserPromptSubmit", "PreToolUse"):
        session.tell(Reopen(child.id, session.at))  # a finished subagent can be sent more work
    return child.id


def started(session: Session, payload: Payload) -> None:
    actor(session, payload)


def launched(
    session: Session, key: str, kind: str, description: str, command: str = "", timeout: float = 0
) -> None:
    """Work goes on in the background. It may be known already, and even be over."""
    facts = {
        SessionLink.BACKGROUND: "yes",
        SessionLink.COMMAND: command,
        SessionLink.TIMEOUT: str(timeout or ""),
    }
    links: Links = {link: fact for link, fact in facts.items() if fact}
    if child := find(session, key):
        # It outlives the subagent that may have started it.
        session.tell(
            Amend(child.id, session.at, goal=description or None, parent_id=session.task.id, links=links)
        )
    elif kind == "subagent":
        _open(session, key, kind, description or messages.SUBAGENT.say(type=kind), links)
    else:
        # A command tells nothing until it ends, and a server never ends. So it has no clock of its own.
        child = _open(session, key, kind, description or kind, links)
        session.tell(Wait(child.id, session.at, messages.RUNNING.say(), session.at + YEAR, State.IDLE))


def reconcile(session: Session, listed: list[Json]) -> None:
    """Believe the agent's own list: work that was killed, or lost its last hook, reports no end."""
    under_way = {name(work, "id"): work for work in listed if text(work, "status") in _UNDER_WAY}
    # A teammate is listed under another id than its hooks give, and as running even while it rests.
    teammates = {key for key, work in under_way.items() if "teammate" in text(work, "type")}
    for key, work in under_way.items():
        if key and key not in teammates and not find(session, key):
            kind = name(work, "type") or "shell"
            launched(session, key, kind, text(work, "description"), text(work, "command"))
    expected = {_id(session, key) for key in under_way.keys() - teammates}
    workflow = _workflow(session)
    for child in running(session):
        if child.id in expected:
            continue
        if workflow in expected and SessionLink.BACKGROUND not in child.links:  # its agents are never listed
            session.tell(Amend(child.id, session.at, parent_id=workflow))
        elif (
            teammates
            and is_subagent(child)
            and (is_teammate(child) or SessionLink.BACKGROUND not in child.links)
        ):
            marks: Links = {SessionLink.BACKGROUND: "yes", SessionLink.TEAMMATE: "yes"}
            session.tell(Amend(child.id, session.at, links=marks))
        else:
            drop(session, child)


def drop(session: Session, child: Task) -> None:
    session.end(child, Status.CANCELLED, messages.VANISHED.say(), quiet=True)


def noticed(session: Session, prompt: str) -> None:
    """The agent has been told that background work ended, and deals with a failure itself."""
    for notice in prompts.notices(prompt):
        child = find(session, name(notice, "task-id"))
        if child and notice["status"] not in _UNDER_WAY:
            if child.status == Status.CANCELLED:  # it left the list just before its notice came
                child = session.tell(Reopen(child.id, session.at))
            status = _STATUSES.get(notice["status"], Status.CANCELLED)
            session.end(child, status, notice["result"] or notice["summary"], quiet=True)


def stop_foreground(session: Session) -> None:
    for child in running(session):
        if SessionLink.BACKGROUND not in child.links:
            session.end(child, Status.CANCELLED, messages.INTERRUPTED.say(), quiet=True)


def _open_subagent(session: Session, payload: Payload, kind: str) -> Task:
    # The start of a subagent does not name the call that asked for it, but they come in order.
    briefs = session.memory.briefs
    session.memory.briefs = briefs[1:]
    asker, brief = briefs[0] if briefs else (_workflow(session), "")
    goal = brief or messages.SUBAGENT.say(type=kind)
    links: Links = {}
    if session.agent.subagents_stand_alone:
        links = {
            SessionLink.BACKGROUND: "yes",
            SessionLink.OWN_TRANSCRIPT: text(payload.fields, "transcript_path"),
        }
    return _open(session, payload.agent_id, "subagent", goal, links, asker)


def _workflow(session: Session) -> str:
    """The id of the newest one under way, if any."""
    return next((c.id for c in reversed(running(session)) if c.links.get(SessionLink.KIND) == "workflow"), "")


def _open(session: Session, key: str, kind: str, goal: str, links: Links, asker: str = "") -> Task:
    """Under whoever waits for it, so that its work explains their silence."""
    waiting = session.ledger.get(asker)
    parent = session.task
    return session.tell(
        Open(
            _id(session, key),
            session.at,
            goal,
            f"{session.agent.name}:{kind}",
            parent_id=waiting.id if waiting and waiting.running else parent.id,
            bound=True,
            links={**links, SessionLink.KIND: kind},
            muted=parent.muted or kind != "subagent",
            stale_after=parent.stale_after,
            timeout_after=parent.timeout_after,
        )
    )


def _id(session: Session, key: str) -> str:
    return f"{session.own_id}.{key}"
