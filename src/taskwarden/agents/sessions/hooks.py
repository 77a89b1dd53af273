"""The way of a payload from the spool to a session."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from taskwarden.agents.payload import text
from taskwarden.agents.sessions import calls, children, dialogs, matching, turns
from taskwarden.agents.sessions.hook_payload import Payload, name, read
from taskwarden.agents.sessions.matching import Origin
from taskwarden.agents.sessions.session import Program, Session, Turn
from taskwarden.core.events import Amend
from taskwarden.store.ledger import Ledger
from taskwarden.store.spool import SpoolEntry

Handler = Callable[[Session, Payload], None]

COMMON: dict[str, Handler] = {
    "SessionStart": turns.session_started,
    "SessionEnd": turns.session_ended,
    "UserPromptSubmit": turns.prompted,
    "PreToolUse": calls.started,
    "PostToolUse": calls.ended,
    "PermissionRequest": dialogs.requested,
    "PreCompact": turns.compacting,
    "SubagentStart": children.started,
    "SubagentStop": turns.subagent_stopped,
    "Stop": turns.stopped,
    "Interrupt": turns.interrupted,
}


class Agent(NamedTuple):
    program: Program
    handlers: Mapping[str, Handler]
    pid: Callable[[Payload], int]
    origin: Callable[[Payload, int], Origin]


def arrival_key(host: str, program: Program) -> str:
    """Under which the store remembers when this agent's last payload came."""
    return f"hooks:{host}:{program}"


def ingest(entry: SpoolEntry, ledger: Ledger, agent: Agent) -> None:
    payload = read(entry.data, entry.at)
    handler = agent.handlers.get(payload.event)
    if not handler or not payload.session_id:
        return
    session = Session(ledger, agent.program, payload.session_id, payload.at)
    if not session.known or payload.event not in ("PreToolUse", "PostToolBatch"):  # once a call is enough
        ledger.remember(arrival_key(ledger.host, agent.program), payload.at)
    pid = agent.pid(payload)
    settled = matching.is_settled(session, payload, pid)
    if settled or matching.join(session, payload, pid, agent.origin(payload, pid)):
        _handle(session, payload, handler)
    session.save()


def _handle(session: Session, payload: Payload, handler: Handler) -> None:
    memory = session.memory
    if not payload.agent_id:
        mode = text(payload.fields, "permission_mode")
        if mode and mode != session.task.links.get("permission_mode"):
            session.tell(Amend, links={"permission_mode": mode})
        if _opens_turn(payload.event, memory.turn):
            turns.open_turn(session)
    answered = dialogs.is_answered(session, payload)
    if answered:
        dialogs.close(session)
    handler(session, payload)
    if not payload.agent_id:
        memory.turn_id = (
            name(payload.fields, "turn_id") or name(payload.fields, "prompt_id") or memory.turn_id
        )
    if answered and session.task.state == "needs_input":
        turns.go_on(session)
    if memory.turn == "interrupted" and session.task.state == "working" and session.known:
        turns.interrupted(session)  # the call that Esc cut short has reported its end
    dialogs.keep_open(session)


def _opens_turn(event: str, turn: Turn) -> bool:
    """A queued prompt, or another hook that blocks Stop, starts a turn without saying so."""
    if event in ("PreToolUse", "PermissionRequest"):
        return turn != "open"
    return event in ("PostToolUse", "PostToolUseFailure") and turn not in ("open", "interrupted")
