"""Reading a hook's payload, matching it to its session, and turning it into events."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from taskwarden.agents.payload import text
from taskwarden.agents.sessions import calls, children, dialogs, hook_payload, matching, replies, turns
from taskwarden.agents.sessions.agent import SessionAgent
from taskwarden.agents.sessions.hook_payload import Payload, name
from taskwarden.agents.sessions.matching import Origin
from taskwarden.agents.sessions.session import Reaction, Session, SessionLink, Turn
from taskwarden.core.events import Amend
from taskwarden.core.links import TaskLink
from taskwarden.core.states import State
from taskwarden.store.ledger import Ledger
from taskwarden.store.memos import Memo
from taskwarden.store.spool import SpoolEntry
from taskwarden.text.clean import Json

Handler = Callable[[Session, Payload], None]
_NOTES_PLACE = ("SessionStart", "UserPromptSubmit", "PermissionRequest", "Stop", "StopFailure")


class Hooks:
    """What one agent's payloads and files mean. A subclass adds to `handlers`, and overrides the rest."""

    handlers: ClassVar[Mapping[str, Handler]] = {
        "SessionStart": turns.session_started,
        "SessionEnd": turns.session_ended,
        "UserPromptSubmit": turns.prompted,
        "PreToolUse": calls.started,
        "PostToolUse": calls.ended,
        "PostToolUseFailure": calls.ended,
        "PermissionRequest": dialogs.requested,
        "PreCompact": turns.compacting,
        "SubagentStart": children.started,
        "SubagentStop": turns.subagent_stopped,
        "Stop": turns.stopped,
        "Interrupt": turns.interrupted,
    }

    # The events at which a hook can end the turn.
    halting: ClassVar[tuple[str, ...]] = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")

    # By the agent's name for a tool, the `role` of that tool.
    roles: ClassVar[Mapping[str, str]] = {}

    def translated(self, fields: Json) -> Json:
        """A payload, or one call in it, in the shape that the handlers know."""
        known = self.roles.get(text(fields, "tool_name"))
        return fields | {"tool_role": known} if known else fields

    def pid(self, payload: Payload) -> int:
        """The agent's process, whose death fails the task; 0 if it is not known."""
        return 0

    def origin(self, payload: Payload, pid: int) -> Origin:
        """Asked only when the session, or its process, is new."""
        return Origin({})

    def look(self, session: Session) -> Reaction | None:
        """What the session's files say that no hook has. This only reads; the reaction changes the task."""
        return None

    def dialog_shows(self, session: Session, asker: str, env: Mapping[str, str]) -> bool:
        """Whether the desk can answer while a hook, which has this environment, waits."""
        return False

    def stop_outputs(self, reason: str) -> dict[str, Json]:
        """What a hook prints, by event, for a session that must stop. No tool call goes through."""
        outputs: dict[str, Json] = {
            event: {"continue": False, "stopReason": reason} for event in self.halting
        }
        deny = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }
        return outputs | {"PreToolUse": outputs.get("PreToolUse", {}) | {"hookSpecificOutput": deny}}

    def read(self, agent: SessionAgent, entry: SpoolEntry, ledger: Ledger) -> None:
        payload = hook_payload.read(entry.data, entry.at)
        payload = payload._replace(fields=self.translated(payload.fields))
        if not (handler := self.handlers.get(payload.event)) or not payload.session_id:
            return
        session = matching.match(agent, ledger, payload, self.pid(payload), self.origin)
        if not session or session.new or payload.event not in ("PreToolUse", "PostToolBatch"):  # once a call
            ledger.remember(last_arrival(ledger.host, agent), payload.at)
        if session:
            _handle(session, payload, handler)
            if TaskLink.OVER_BUDGET in session.task.links and not session.over:
                session.memory.stopped_calls += payload.event == "PreToolUse"
                if payload.event in self.halting and session.memory.turn == "open" and not payload.agent_id:
                    turns.halt(session)
            session.save()


def last_arrival(host: str, agent: SessionAgent) -> Memo[float]:
    """When this agent's last payload came."""
    return Memo(f"hooks:{host}:{agent.name}", held=True)


def _handle(session: Session, payload: Payload, handler: Handler) -> None:
    memory = session.memory
    if not payload.agent_id:
        mode = text(payload.fields, "permission_mode")
        if mode and mode != session.task.links.get(SessionLink.PERMISSION_MODE):
            session.tell(Amend(session.task_id, session.at, links={SessionLink.PERMISSION_MODE: mode}))
        if payload.event in _NOTES_PLACE:
            replies.note_place(session, text(payload.fields, "cwd"))
        if _opens_turn(payload.event, memory.turn):
            turns.open_turn(session)
    dialogs.close(session, answered := dialogs.answered_by(session, payload))
    dialogs.correct_denials(session, payload)
    handler(session, payload)
    if not payload.agent_id:
        memory.turn_id = (
            name(payload.fields, "turn_id") or name(payload.fields, "prompt_id") or memory.turn_id
        )
    if answered and not memory.dialogs and session.task.own_state == State.NEEDS_INPUT:
        turns.go_on(session)
    if memory.turn == "interrupted" and session.task.own_state == State.WORKING and not session.over:
        turns.interrupted(session)  # the call that Esc cut short has reported its end
    dialogs.keep_open(session)


def _opens_turn(event: str, turn: Turn) -> bool:
    """A queued prompt, or another hook that blocks Stop, starts a turn without saying so."""
    if event in ("PreToolUse", "PermissionRequest"):
        return turn != "open"
    return event in ("PostToolUse", "PostToolUseFailure") and turn not in ("open", "interrupted")
