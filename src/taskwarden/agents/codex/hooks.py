"""What Codex's hook payloads mean, beyond those that all such agents share."""

from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from taskwarden.agents.codex import transcript
from taskwarden.agents.payload import table, text
from taskwarden.agents.sessions import calls, dialogs, matching, turns
from taskwarden.agents.sessions.hook_payload import Payload, name
from taskwarden.agents.sessions.hooks import Handler, Hooks
from taskwarden.agents.sessions.matching import Origin
from taskwarden.agents.sessions.polling import json_lines
from taskwarden.agents.sessions.session import Reaction, Session, SessionLink
from taskwarden.core.links import Links, TaskLink


def _tool_started(session: Session, payload: Payload) -> None:
    calls.started(session, payload)
    if text(payload.fields, "tool_name").endswith("request_user_input"):
        dialogs.requested(session, payload)


def _tool_ended(session: Session, payload: Payload) -> None:
    call_id = name(payload.fields, "tool_use_id")
    rows = json_lines.rows(text(payload.fields, "transcript_path"), call_id.encode()) if call_id else ()
    items = (table(table(row, "payload"), "item") for row in rows)
    item = next((item for item in items if text(item, "id") == call_id), {})
    # That is how `rg`, `grep` and `test` say no.
    found_nothing = item.get("exit_code") == 1 and not text(payload.fields, "tool_response").strip()
    calls.ended(session, payload, failed=text(item, "status") in ("failed", "declined") and not found_nothing)


def _after_catching_up(handler: Handler, session: Session, payload: Payload) -> None:
    """The turn before this payload may have ended in an error that nobody has read yet."""
    same_turn = payload.event != "SessionEnd" and name(payload.fields, "turn_id") == session.memory.turn_id
    if session.memory.turn == "open" and not payload.agent_id and not same_turn:
        transcript.catch_up(session)
    handler(session, payload)


class CodexHooks(Hooks):
    handlers: ClassVar[Mapping[str, Handler]] = {
        **Hooks.handlers,
        "PreToolUse": _tool_started,
        "PostToolUse": _tool_ended,
        "UserPromptSubmit": partial(_after_catching_up, turns.prompted),
        "SessionEnd": partial(_after_catching_up, turns.session_ended),
    }

    # At a tool call it takes `continue: false` for a broken hook, or for the call's result.
    halting = ("UserPromptSubmit", "Stop")

    def pid(self, payload: Payload) -> int:
        return matching.agent_pid(payload, "codex")

    def origin(self, payload: Payload, pid: int) -> Origin:
        words = matching.command_line(pid)
        served = "app-server" in words[:4]
        shared = served and any(word.startswith("unix://") or "daemon" in word for word in words[1:])
        start = json_lines.first_row(text(payload.fields, "transcript_path"))
        source = text(table(start, "payload"), "source")  # "cli", "exec" or "vscode"
        links: Links = {
            TaskLink.ENTRYPOINT: source,
            SessionLink.CONFIG_DIR: payload.env.get("CODEX_HOME", ""),
            transcript.CodexLink.ZONE: payload.env.get("TZ", ""),
        }
        return Origin(links, served, shared, source == "exec" and bool(words))

    def look(self, session: Session) -> Reaction | None:
        return transcript.look(session)
