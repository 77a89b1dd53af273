"""What only Codex's transcript tells: API errors, usage limits, and turns and work that fire no hook."""

from functools import partial

from taskwarden.agents.payload import number, table, text
from taskwarden.agents.sessions import children, dialogs, messages, turns
from taskwarden.agents.sessions.hook_payload import name
from taskwarden.agents.sessions.polling import json_lines, life
from taskwarden.agents.sessions.session import Reaction, Session, SessionLink
from taskwarden.core.links import Link
from taskwarden.core.states import State, Status
from taskwarden.core.task import Task
from taskwarden.text.clean import Json
from taskwarden.text.provider_errors.types import ErrorKind, ProviderError

_BOUNDARIES = ("task_started", "task_complete", "turn_aborted")
# A turn's last rows come after its last hook, so for this long a file's time does not show a new turn.
_NEXT_TURN = 60.0
# A session in a server has no process of its own, and quitting it sends nothing.
_FORGOTTEN_AFTER = 24 * 3600


class CodexLink(Link):
    ZONE = "zone"  # its TZ variable, in which it words the time of a reset


def catch_up(session: Session) -> None:
    """End the open turn, if the transcript has."""
    _close_turn(session, _ending(session))


def _ending(session: Session) -> Json:
    """The row that ends the session's open turn, if there is one."""
    memory = session.memory
    for row in json_lines.rows(
        session.task.links.get(SessionLink.TRANSCRIPT, ""), b'"task_complete"', b'"turn_aborted"'
    ):
        event, at = table(row, "payload"), json_lines.written_at(row)
        ours = text(event, "turn_id") == memory.turn_id != "" or memory.turn_at <= at <= session.at
        if ours and text(event, "type") in _BOUNDARIES:
            return event | {"at": at}
        if at < memory.turn_at:
            break
    return {}


def _close_turn(session: Session, ending: Json) -> None:
    if not ending:
        return
    dialogs.close(session)
    if text(ending, "type") == "turn_aborted":
        turns.interrupted(session)
    elif error := table(ending, "error"):
        turns.failed(session, _provider_error(session, error, number(ending, "at")), text(error, "message"))
    else:
        reply = text(ending, "last_agent_message")
        turns.replied(session, reply, not reply.strip())


def _provider_error(session: Session, error: Json, at: float = 0) -> ProviderError:
    """The sentence says which limit was hit, to the minute. The last count of tokens may know the second."""
    from taskwarden.text.provider_errors.kinds import read_error

    links, code = session.task.links, str(error.get("codex_error_info") or "")
    found = read_error(
        text(error, "message"), at or session.at, zone=links.get(CodexLink.ZONE, ""), code=code
    )
    if found.kind != ErrorKind.LIMIT:
        return found
    count = next(json_lines.rows(links.get(SessionLink.TRANSCRIPT, ""), b'"token_count"'), {})
    limits, said = table(table(count, "payload"), "rate_limits"), found.resets_at
    windows = [table(limits, "primary"), table(limits, "secondary")]
    spent = [number(window, "resets_at") for window in windows if number(window, "used_percent") >= 100]
    exact = (at for at in spent if at > session.at and abs(at - (said or at)) <= 60)
    return found._replace(resets_at=max(exact, default=said))


def look(session: Session) -> Reaction | None:
    """What its files say that no hook has. It only reads."""
    memory, task = session.memory, session.task
    path = task.links.get(SessionLink.TRANSCRIPT, "")
    if memory.turn == "open" and (ending := _ending(session)):
        return partial(_close_turn, session, ending)
    for dialog, shown_at in dialogs.on_screen(session):
        asker = children.find(session, dialog["asker"])
        answered_at = _last_item_at(asker.links.get(SessionLink.OWN_TRANSCRIPT, "") if asker else path)
        if answered_at > shown_at + life.SETTLE or dialogs.command_began(session, dialog):
            return partial(turns.answered, session, [dialog])
    if memory.turn == "open":
        finding = _look_for_work(session, task, path)
    else:
        finding = _look_between_turns(session, path)
    subagents = (_look_at_subagent(session, child) for child in children.running(session))
    return finding or next(filter(None, subagents), None)


def _look_for_work(session: Session, task: Task, path: str) -> Reaction | None:
    """Polling a long command fires no hook."""
    return life.wrote_at(session, task, _last_item_at(path))


def _look_between_turns(session: Session, path: str) -> Reaction | None:
    memory, task = session.memory, session.task
    just_ended = session.at < memory.turn_at + _NEXT_TURN
    if just_ended or json_lines.changed_at(path) > memory.turn_at + life.SETTLE:
        row = _last_boundary(path)
        event, at = table(row, "payload"), json_lines.written_at(row)
        # Codex starts turns of its own, towards a goal. Its prompt hook gets a moment to speak first.
        if text(event, "type") == "task_started" and memory.turn_at < at < session.at - life.SETTLE:
            return partial(_begin_turn, session, name(event, "turn_id"))
        # Such a turn may also have begun and failed since our last look.
        since = task.active_at if memory.turn == "none" else memory.turn_at
        is_new = (
            name(event, "turn_id") != memory.turn_id and since + life.SETTLE < at < session.at - life.SETTLE
        )
        if is_new and table(event, "error"):
            return partial(_pass_turn, session, event | {"at": at})
    if task.state == State.IDLE and not task.process and session.at > task.active_at + _FORGOTTEN_AFTER:
        return partial(turns.session_ended, session)
    return None


def _begin_turn(session: Session, turn_id: str) -> None:
    session.memory.turn_id = turn_id
    turns.resumed(session)


def _pass_turn(session: Session, ending: Json) -> None:
    _begin_turn(session, name(ending, "turn_id"))
    _close_turn(session, ending)


def _look_at_subagent(session: Session, child: Task) -> Reaction | None:
    path = child.links.get(SessionLink.OWN_TRANSCRIPT, "")
    row = _last_boundary(path)
    event = table(row, "payload")
    if json_lines.written_at(row) >= child.active_at - life.SETTLE:
        if text(event, "type") == "turn_aborted":
            return partial(turns.end_subagent, session, child, Status.CANCELLED, messages.VANISHED.say())
        if error := table(event, "error"):
            limit = _provider_error(session, error).kind == ErrorKind.LIMIT
            return partial(
                turns.end_subagent, session, child, Status.FAILED, text(error, "message"), quiet=limit
            )
    return _look_for_work(session, child, path)


def _last_boundary(path: str) -> Json:
    rows = json_lines.rows(path, *(f'"{kind}"'.encode() for kind in _BOUNDARIES))
    return next((row for row in rows if text(table(row, "payload"), "type") in _BOUNDARIES), {})


def _last_item_at(path: str) -> float:
    """When the model or a tool last added to the conversation."""
    return json_lines.written_at(next(json_lines.rows(path, b'"response_item"'), {}))
