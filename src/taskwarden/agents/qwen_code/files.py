"""What Qwen Code's files say that its hooks leave out."""

import os
import re
from functools import partial

from taskwarden.agents.payload import number, parse, table, tables, text
from taskwarden.agents.sessions import children, messages, turns
from taskwarden.agents.sessions.hook_payload import Payload
from taskwarden.agents.sessions.polling import json_lines
from taskwarden.agents.sessions.session import Reaction, Session, SessionLink
from taskwarden.core.events import Throttle
from taskwarden.core.links import Link
from taskwarden.core.states import State, Status
from taskwarden.core.task import Task
from taskwarden.messages.words import say
from taskwarden.system import processes
from taskwarden.text.clean import Json
from taskwarden.text.provider_errors.types import ErrorKind, ProviderError

ACP = "acp"  # the entrypoint of a session in an editor
_ENDINGS = {"completed": Status.COMPLETED, "failed": Status.FAILED, "cancelled": Status.CANCELLED}
# The rows of the conversation, and those of failed requests.
_STEPS = (b'"role"', b'"qwen-code.api_error"')


class QwenCodeLink(Link):
    ZONE = "zone"  # its TZ variable
    RUNTIME_DIR = "runtime_dir"
    SLASH_COMMAND = "slash_command"  # it was started for one, which needs no turn
    STATUS_FILE = "status_file"  # a background command's


def look(session: Session) -> Reaction | None:
    """It only reads."""
    memory, task = session.memory, session.task
    if has_exited(session):
        # If a turn is cut off and nothing says why, the death itself is the news.
        ended = memory.turn != "open" or "" in memory.answers or api_error(last_step(session))
        return partial(end, session) if ended or _why_it_left(session) else None
    if _ended_children(session):
        return partial(settle_children, session)
    if json_lines.changed_at(task.links.get(SessionLink.TRANSCRIPT, "")) <= memory.turn_at:
        return None
    if memory.turn != "open":
        row = last_step(session)
        unasked = text(row, "type") == "user" and text(row, "provenance") != "real_user"
        return partial(_begin_turn, session, row) if unasked and _is_new(session, row) else None
    return _look_in_turn(session, last_step(session))


def _look_in_turn(session: Session, row: Json) -> Reaction | None:
    task = session.task
    # An editor's stop button fires no hook.
    if session.entrypoint == ACP and _is_cut_off(row) and _is_new(session, row):
        return partial(turns.interrupted, session) if session.at > json_lines.written_at(row) + 2 else None
    # It goes on trying for most of an hour, and fires no hook meanwhile.
    if task.own_state != State.RATE_LIMITED and (event := api_error(row)):
        error = provider_error(session, text(event, "error_message"), int(number(event, "status_code")))
        if error.kind == ErrorKind.LIMIT and json_lines.written_at(row) > task.active_at:
            delay = turns.exit_delay(session)
            return partial(session.tell, Throttle(task.id, session.at, error.message, error.resets_at, delay))
    return None


def _is_cut_off(row: Json) -> bool:
    if text(row, "type") != "assistant":
        return text(table(row, "toolCallResult"), "status") == "cancelled"
    calls = any("functionCall" in part for part in tables(table(row, "message"), "parts"))
    return "usageMetadata" not in row and not calls


def has_exited(session: Session) -> bool:
    """A headless session fires no hook at its end."""
    return session.headless and bool(session.memory.pid) and not processes.alive(session.memory.process)


def end(session: Session) -> None:
    catch_up(session)
    if why := _why_it_left(session):
        turns.gave_up(session, why)
    settle_children(session)
    turns.exited(session)


def _why_it_left(session: Session) -> str:
    """What we can guess of an exit before or during a turn. `run` has its output, and knows better."""
    task, turn = session.task, session.memory.turn
    if task.supervised:
        return ""
    if turn == "none" and session.memory.one_shot and QwenCodeLink.SLASH_COMMAND not in task.links:
        return say("It exited before its first turn. Check its login and its settings")
    limits = ", ".join(
        re.findall(r"--max-(?:session|wall|tool)[\w-]+", task.links.get(SessionLink.RIGHTS, ""))
    )
    if turn == "open" and limits:
        return say("It exited in the middle of a turn: it was killed, or reached its {limits}", limits=limits)
    return ""


def catch_up(session: Session) -> None:
    """Its turn is over, and if that was for an API error or a structured reply, no hook has said so."""
    if session.memory.turn != "open":
        return
    if "" in session.memory.answers:
        turns.stopped(session, Payload(session.at, {}, {}))
    elif event := api_error(last_step(session, before=session.at)):
        cause = text(event, "error_message")
        turns.failed(session, provider_error(session, cause, int(number(event, "status_code"))), cause)


def provider_error(session: Session, message: str, status: int = 0, code: str = "") -> ProviderError:
    from taskwarden.text.provider_errors.kinds import read_error

    zone = session.task.links.get(QwenCodeLink.ZONE, "")
    return read_error(message, session.at, zone=zone, status=status, code=code)


def last_step(session: Session, before: float = float("inf")) -> Json:
    for row in json_lines.rows(session.task.links.get(SessionLink.TRANSCRIPT, ""), *_STEPS):
        if (text(row, "type") != "system" or api_error(row)) and json_lines.written_at(row) <= before:
            return row
    return {}


def api_error(row: Json) -> Json:
    """The error, if it is of the main conversation. Subagents and side requests note theirs here too."""
    event = table(table(row, "systemPayload"), "uiEvent")
    own = re.fullmatch(r"[\w-]+########\d+|[0-9a-f]+", text(event, "prompt_id"))
    return event if text(event, "event.name") == "qwen-code.api_error" and own else {}


def words(row: Json) -> str:
    parts = tables(table(row, "message"), "parts")
    return "".join(text(part, "text") for part in parts if not part.get("thought"))


def _is_new(session: Session, row: Json) -> bool:
    return session.memory.turn_at < json_lines.written_at(row) <= session.at


def _begin_turn(session: Session, row: Json) -> None:
    """News of background work, a scheduled prompt and a message to its inbox fire no hook."""
    turns.prompted(session, Payload(session.at, {}, {"prompt": words(row), "automatic": True}))


def settle_children(session: Session) -> None:
    """Only a subagent that succeeds fires a hook, and a background command never does."""
    for child, status, cause in _ended_children(session):
        tell = status == Status.FAILED and children.is_subagent(child)
        quiet = not tell or provider_error(session, cause).kind == ErrorKind.LIMIT
        session.end(child, status, cause, quiet=quiet)
        if status == Status.CANCELLED and session.task.own_state == State.WAITING:
            turns.go_on(session)  # no news of it will start a turn


def _ended_children(session: Session) -> list[tuple[Task, Status, str]]:
    found: list[tuple[Task, Status, str]] = []
    exited = has_exited(session)
    for child in children.running(session):
        note = parse(json_lines.tail(path := _status_file(session, child)))
        status = _ENDINGS.get(text(note, "status"))
        if exited and status in (None, Status.CANCELLED):  # its exit has cut this short
            status = Status.CANCELLED if _is_server(session, child) else None
        if status and children.is_subagent(child):
            # One that has succeeded says so itself, with its reply, and a resumed one has an old note.
            if status != Status.COMPLETED and json_lines.changed_at(path) >= child.active_at - 1:
                found.append((child, status, _why(session, child, note)))
            elif exited or session.at > max(json_lines.changed_at(path), child.active_at) + 2:
                found.append((child, status, text(note, "lastError")))
        elif status:
            found.append((child, status, text(note, "error")))
    return found


def _is_server(session: Session, child: Task) -> bool:
    from taskwarden.text.background import is_left_running

    command = child.links.get(SessionLink.COMMAND, "")
    return bool(command) and is_left_running(f"{command} {child.goal}", session.task.reply)


def _why(session: Session, child: Task, note: Json) -> str:
    rows = json_lines.rows(session.task.links.get(SessionLink.TRANSCRIPT, ""), b'"qwen-code.api_error"')
    events = (table(table(row, "systemPayload"), "uiEvent") for row in rows)
    own = (event for event in events if f"#{_key(child, session)}#" in text(event, "prompt_id"))
    return text(next(own, {}), "error_message") or text(note, "lastError") or messages.VANISHED.say()


def _key(child: Task, session: Session) -> str:
    return child.id.removeprefix(f"{session.own_id}.")


def _status_file(session: Session, child: Task) -> str:
    if not children.is_subagent(child):
        return child.links.get(QwenCodeLink.STATUS_FILE, "")
    project = os.path.dirname(os.path.dirname(session.task.links.get(SessionLink.TRANSCRIPT, "")))
    return os.path.join(project, "subagents", session.id, f"agent-{_key(child, session)}.meta.json")
