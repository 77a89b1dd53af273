"""What Claude Code's hook payloads mean, beyond those that all such agents share."""

from collections.abc import Mapping
from typing import ClassVar

from taskwarden.agents.claude_code import permissions, transcript
from taskwarden.agents.claude_code.names import ClaudeCodeLink
from taskwarden.agents.payload import number, text
from taskwarden.agents.sessions import calls, children, dialogs, matching, turns
from taskwarden.agents.sessions.hook_payload import Payload
from taskwarden.agents.sessions.hooks import Handler, Hooks
from taskwarden.agents.sessions.matching import Origin
from taskwarden.agents.sessions.session import Reaction, Session, SessionLink
from taskwarden.core.links import Links, TaskLink
from taskwarden.core.questions.question import QuestionKind
from taskwarden.core.states import Status

_DIALOG_NOTICES = {"permission_prompt": QuestionKind.PERMISSION, "elicitation_dialog": QuestionKind.CHOICE}
_FED_BY_A_PROGRAM = {"--input-format", "--sdk-url"}


def _stop_failure(session: Session, payload: Payload) -> None:
    from taskwarden.text.provider_errors.kinds import read_error

    error, message = text(payload.fields, "error"), text(payload.fields, "last_assistant_message")
    cause = ": ".join(filter(None, (error, message or text(payload.fields, "error_details"))))
    if payload.agent_id:
        # Only the subagent has failed. A limit will stop the session too, and be reported once, there.
        if child := session.ledger.get(children.actor(session, payload)):
            turns.end_subagent(session, child, Status.FAILED, cause, quiet=error == "rate_limit")
        return
    row = transcript.error_row(session)
    found = read_error(
        message or text(payload.fields, "error_details"),
        session.at,
        zone=payload.env.get("TZ", ""),
        status=int(number(row, "apiErrorStatus")),
        code=error,
        resets_at=transcript.reset_in(row) if error == "rate_limit" else 0,
    )
    turns.failed(session, found, cause)


def _notification(session: Session, payload: Payload) -> None:
    kind = text(payload.fields, "notification_type")
    if kind in _DIALOG_NOTICES and not session.memory.dialogs:
        dialogs.show(session, text(payload.fields, "message"), _DIALOG_NOTICES[kind], payload.agent_id)
    elif kind == "idle_prompt" and session.memory.turn == "open" and not session.memory.dialogs:
        turns.fell_idle(session)


def _elicitation(session: Session, payload: Payload) -> None:
    dialogs.show(session, text(payload.fields, "message"), QuestionKind.CHOICE, payload.agent_id)


class ClaudeCodeHooks(Hooks):
    handlers: ClassVar[Mapping[str, Handler]] = {
        **Hooks.handlers,
        "PostToolBatch": calls.batch_ended,
        "StopFailure": _stop_failure,
        "Notification": _notification,
        "Elicitation": _elicitation,
        "ElicitationResult": lambda session, payload: None,  # like any answer, it closes the dialog
    }

    def pid(self, payload: Payload) -> int:
        return matching.pid_in(payload, "CLAUDE_PID") or matching.agent_pid(payload, "claude")

    def origin(self, payload: Payload, pid: int) -> Origin:
        variables: Links = {
            TaskLink.ENTRYPOINT: "CLAUDE_CODE_ENTRYPOINT",
            ClaudeCodeLink.SOCKET: "CLAUDE_CODE_MESSAGING_SOCKET",
            SessionLink.CONFIG_DIR: "CLAUDE_CONFIG_DIR",
        }
        links = {link: payload.env.get(variable, "") for link, variable in variables.items()}
        if command := matching.arguments(payload, pid):
            links[SessionLink.RIGHTS] = permissions.RIGHTS.link(command)
        options = {word.partition("=")[0] for word in command}
        return Origin(links, one_shot=bool(options & {"-p", "--print"}) and not options & _FED_BY_A_PROGRAM)

    def look(self, session: Session) -> Reaction | None:
        return transcript.look(session)

    def dialog_shows(self, session: Session, asker: str, env: Mapping[str, str]) -> bool:
        """That of a subagent in the background does not."""
        in_terminal = env.get("CLAUDE_CODE_ENTRYPOINT", "cli") == "cli"
        return in_terminal and (not asker or (len(session.memory.dialogs) == 1 and transcript.waits(session)))
