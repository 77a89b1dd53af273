"""Claude Code: its hooks, and the transcript and session file that say what the hooks leave out."""

import os
import re
from functools import partial

from taskwarden.agents.claude_code import permissions
from taskwarden.agents.payload import Json, number, parse, table, tables, text
from taskwarden.agents.sessions import calls, children, dialogs, hooks, json_lines, matching, turns
from taskwarden.agents.sessions.hook_payload import Payload
from taskwarden.agents.sessions.matching import Origin
from taskwarden.agents.sessions.session import Reaction, Session
from taskwarden.core.task import Task
from taskwarden.store.ledger import Ledger
from taskwarden.store.spool import SpoolEntry
from taskwarden.text.usage_limits import reset_time

_PASSING_ERRORS = ("rate_limit", "server_error", "overloaded")
_USAGE_LIMIT = re.compile(r"hit your [\w ]{0,20}limit|usage limit|limit reached|out of extra usage", re.I)
_DIALOG_NOTICES = ("permission_prompt", "elicitation_dialog")
_DIALOG_WAITS = ("permission prompt", "input needed")
_FED_BY_A_PROGRAM = {"--input-format", "--sdk-url"}
# The session file and the hooks are written a moment apart, in either order.
_SETTLE = 2.0
# For this long after an API error, its row may still be on its way to the transcript.
_ROW_DELAY = 60.0


def ingest(entry: SpoolEntry, ledger: Ledger) -> None:
    hooks.ingest(entry, ledger, _AGENT)


def _pid(payload: Payload) -> int:
    return matching.pid_in(payload, "CLAUDE_PID") or matching.agent_pid(payload, "claude")


def _origin(payload: Payload, pid: int) -> Origin:
    variables = {
        "entrypoint": "CLAUDE_CODE_ENTRYPOINT",
        "socket": "CLAUDE_CODE_MESSAGING_SOCKET",
        "config_dir": "CLAUDE_CONFIG_DIR",
    }
    links = {link: payload.env.get(variable, "") for link, variable in variables.items()}
    if command := matching.command_line(pid):
        links["rights"] = permissions.link(command)
    options = {word.partition("=")[0] for word in command}
    return Origin(links, one_shot=bool(options & {"-p", "--print"}) and not options & _FED_BY_A_PROGRAM)


def _stop_failure(session: Session, payload: Payload) -> None:
    error, message = text(payload.fields, "error"), text(payload.fields, "last_assistant_message")
    cause = ": ".join(filter(None, (error, message or text(payload.fields, "error_details"))))
    if payload.agent_id:
        # Only the subagent has failed. A limit will stop the session too, and be reported once, there.
        if child := session.ledger.get(children.actor(session, payload)):
            turns.end_subagent(session, child, "failed", cause, quiet=error == "rate_limit")
        return
    resets_at = None
    if error == "rate_limit":
        resets_at = _recorded_reset(session) or reset_time(message, session.at, payload.env.get("TZ", ""))
    if resets_at or (error == "rate_limit" and _USAGE_LIMIT.search(message)):
        turns.limited(session, message or error, resets_at)
    else:
        turns.failed(session, cause, passing=error in _PASSING_ERRORS)


def _notification(session: Session, payload: Payload) -> None:
    kind = text(payload.fields, "notification_type")
    if kind in _DIALOG_NOTICES and not session.memory.dialog:
        _elicitation(session, payload)
    elif kind == "idle_prompt" and session.memory.turn == "open" and not session.memory.dialog:
        _fell_idle(session)


def _elicitation(session: Session, payload: Payload) -> None:
    dialogs.show(session, text(payload.fields, "message"), payload.agent_id)


def _fell_idle(session: Session) -> None:
    """The turn is over, and no hook said so. A reply that no prompt has followed still stands."""
    if session.task.reply:
        turns.finish(session, session.task.reply)
    else:
        turns.interrupted(session)


def look(session: Session) -> Reaction | None:
    """What its files say that no hook has. It only reads."""
    memory, task = session.memory, session.task
    if memory.turn == "open" and _shows_interrupt(session):
        return partial(turns.interrupted, session)
    if memory.turn == "failed" and session.at < memory.turn_at + _ROW_DELAY:
        resets_at = _recorded_reset(session)
        if resets_at > session.at + _ROW_DELAY and resets_at != task.until and task.state != "paused":
            return partial(turns.limited, session, task.fault, resets_at)
    return _look_at_status(session)


def _look_at_status(session: Session) -> Reaction | None:
    memory, task = session.memory, session.task
    file = _session_file(session)
    status, since = text(file, "status"), number(file, "statusUpdatedAt") / 1000
    settled = session.at > max(since, memory.turn_at) + _SETTLE
    if memory.dialog:
        closed = status != "waiting" and (since > memory.dialog["at"] or dialogs.command_began(session))
        return partial(turns.answered, session) if closed else None
    if not settled:
        return None
    if status in ("idle", "shell"):
        # It stays busy for as long as a subagent runs, and Ctrl-C kills those without a word.
        killed = [c for c in children.running(session) if children.is_subagent(c) and c.active_at < since]
        if killed:
            return partial(_drop_subagents, session, killed)
        if memory.turn == "open" and since > task.active_at:
            return partial(_fell_idle, session)
    if memory.turn == "open" and since > task.active_at and text(file, "waitingFor") in _DIALOG_WAITS:
        return partial(_unannounced_dialog, session, text(file, "waitingFor"))
    # Still busy after Stop: a queued prompt has begun its turn, or another hook has blocked the stop.
    stopped = memory.turn == "replied" and task.state == "idle" and session.attended
    if stopped and status == "busy" and since < memory.turn_at:
        return partial(turns.resumed, session)
    # A turn that is sent to the background goes on in a fork, with no prompt.
    if memory.forked and memory.turn == "none" and status == "busy":
        return partial(turns.resumed, session)
    return None


def _drop_subagents(session: Session, killed: list[Task]) -> None:
    for child in killed:
        children.drop(session, child)
    if session.task.state == "waiting":
        turns.go_on(session)


def _unannounced_dialog(session: Session, question: str) -> None:
    dialogs.show(session, question)
    dialogs.keep_open(session)


def _session_file(session: Session) -> Json:
    """Undocumented, so nothing depends on it alone: without it we know less, but nothing wrong."""
    links = session.task.links
    folder = links.get("config_dir") or links.get("transcript", "").rpartition("/projects/")[0]
    file = parse(json_lines.tail(os.path.join(folder, "sessions", f"{session.memory.pid}.json")))
    return file if text(file, "sessionId") == session.id else {}


def _last_message(session: Session) -> Json:
    rows = json_lines.rows(session.task.links.get("transcript", ""), b'"role"')
    return next((row for row in rows if text(row, "type") in ("user", "assistant")), {})


def _recorded_reset(session: Session) -> float:
    return number(table(_last_message(session), "quotaLimits"), "resetsAt")


def _shows_interrupt(session: Session) -> bool:
    """Versions without the Interrupt hook leave only this row."""
    row, memory = _last_message(session), session.memory
    said = (text(block, "text") for block in tables(table(row, "message"), "content"))
    ours = text(row, "promptId") == memory.turn_id != "" or json_lines.written_at(row) >= memory.turn_at
    return ours and text(row, "type") == "user" and any(s.startswith("[Request interrupted by") for s in said)


_AGENT = hooks.Agent(
    "claude-code",
    hooks.COMMON
    | {
        "PostToolUseFailure": calls.ended,
        "PostToolBatch": calls.batch_ended,
        "StopFailure": _stop_failure,
        "Notification": _notification,
        "Elicitation": _elicitation,
        "ElicitationResult": lambda session, payload: None,  # like any answer, it closes the dialog
    },
    _pid,
    _origin,
)
