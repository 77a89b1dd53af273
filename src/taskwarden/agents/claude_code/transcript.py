"""What Claude Code's transcript and session file say that its hooks leave out."""

import os
from functools import partial

from taskwarden.agents.payload import number, parse, table, tables, text
from taskwarden.agents.sessions import children, dialogs, turns
from taskwarden.agents.sessions.polling import json_lines, life
from taskwarden.agents.sessions.session import Reaction, Session, SessionLink
from taskwarden.core.questions.question import QuestionKind
from taskwarden.core.states import BUSY, State
from taskwarden.core.task import Task
from taskwarden.text.clean import Json
from taskwarden.text.provider_errors.types import ErrorKind, ProviderError

_DIALOG_WAITS = {"permission prompt": QuestionKind.PERMISSION, "input needed": QuestionKind.CHOICE}
# The session file and the hooks are written a moment apart, in either order.
_SETTLE = 2.0
# For this long after an API error, its row may still be on its way to the transcript.
_ROW_DELAY = 60.0


def look(session: Session) -> Reaction | None:
    """What its files say that no hook has. It only reads."""
    memory, task = session.memory, session.task
    if memory.turn == "open" and _shows_interrupt(session):
        return partial(turns.interrupted, session)
    if memory.turn == "failed" and session.at < memory.turn_at + _ROW_DELAY:
        resets_at = reset_in(error_row(session))
        if resets_at > session.at + _ROW_DELAY and resets_at != task.until and task.state != State.PAUSED:
            return partial(turns.failed, session, ProviderError(ErrorKind.LIMIT, "", resets_at), task.fault)
    return _look_at_status(session) or _look_for_work(session)


def _look_for_work(session: Session) -> Reaction | None:
    """Thinking and text are written block by block, and fire no hook."""
    task = session.task
    path = task.links.get(SessionLink.TRANSCRIPT, "")
    changed_at = json_lines.changed_at(path) if task.state in BUSY else 0
    if (
        changed_at > task.active_at + life.SETTLE
        and text(row := _last_message(session), "type") == "assistant"
    ):
        return life.wrote_at(session, task, json_lines.written_at(row) or changed_at)
    return None


def _look_at_status(session: Session) -> Reaction | None:
    memory, task = session.memory, session.task
    file = _session_file(session)
    status, since = text(file, "status"), number(file, "statusUpdatedAt") / 1000
    settled = session.at > max(since, memory.turn_at) + _SETTLE
    if memory.dialogs:
        shown = dialogs.on_screen(session)
        closed = [dialog for dialog, shown_at in shown if status != "waiting" and since > shown_at]
        if not closed and (status != "waiting" or len(memory.dialogs) > 1):  # the next of several may show
            closed = [dialog for dialog, _ in shown if dialogs.command_began(session, dialog)][:1]
        return partial(turns.answered, session, closed) if closed else None
    if not settled:
        return None
    if status in ("idle", "shell"):
        # It stays busy for as long as a subagent runs, and Ctrl-C kills those without a word.
        subagents = filter(children.is_subagent, children.running(session))
        killed = [c for c in subagents if c.active_at < since and not children.is_teammate(c)]
        if killed:
            return partial(_drop_subagents, session, killed)
        if memory.turn == "open" and since > task.active_at:
            return partial(turns.fell_idle, session)
    if memory.turn == "open" and since > task.active_at and text(file, "waitingFor") in _DIALOG_WAITS:
        return partial(_unannounced_dialog, session, text(file, "waitingFor"))
    # Still busy after Stop: a queued prompt has begun its turn, or another hook has blocked the stop.
    stopped = memory.turn == "replied" and task.own_state == State.IDLE and session.attended
    if stopped and status == "busy" and since < memory.turn_at:
        return partial(turns.resumed, session)
    # A turn that is sent to the background goes on in a fork, with no prompt.
    if memory.forked and memory.turn == "none" and status == "busy":
        return partial(turns.resumed, session)
    return None


def _drop_subagents(session: Session, killed: list[Task]) -> None:
    for child in killed:
        children.drop(session, child)
    if session.task.own_state == State.WAITING:
        turns.go_on(session)


def _unannounced_dialog(session: Session, question: str) -> None:
    dialogs.show(session, question, _DIALOG_WAITS[question])


def waits(session: Session) -> bool:
    """Whether a dialog is on its screen."""
    return text(_session_file(session), "status") == "waiting"


def _session_file(session: Session) -> Json:
    """Undocumented, so nothing depends on it alone: without it we know less, but nothing wrong."""
    links = session.task.links
    folder = (
        links.get(SessionLink.CONFIG_DIR) or links.get(SessionLink.TRANSCRIPT, "").rpartition("/projects/")[0]
    )
    file = parse(json_lines.tail(os.path.join(folder, "sessions", f"{session.memory.pid}.json")))
    return file if text(file, "sessionId") == session.id else {}


def _last_message(session: Session) -> Json:
    rows = json_lines.rows(session.task.links.get(SessionLink.TRANSCRIPT, ""), b'"role"')
    return next((row for row in rows if text(row, "type") in ("user", "assistant")), {})


def error_row(session: Session) -> Json:
    """The row of the API error that has ended its turn, if it is written yet."""
    row = _last_message(session)
    return row if text(row, "type") == "assistant" else {}


def reset_in(row: Json) -> float:
    return number(table(row, "quotaLimits"), "resetsAt")


def _shows_interrupt(session: Session) -> bool:
    """Versions without the Interrupt hook leave only this row."""
    row, memory = _last_message(session), session.memory
    said = (text(block, "text") for block in tables(table(row, "message"), "content"))
    ours = text(row, "promptId") == memory.turn_id != "" or json_lines.written_at(row) >= memory.turn_at
    return ours and text(row, "type") == "user" and any(s.startswith("[Request interrupted by") for s in said)
