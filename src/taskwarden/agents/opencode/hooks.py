"""What our plugin's payloads mean. It sends OpenCode's own facts, under the names of the shared hooks."""

import json
import re
from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from taskwarden.agents.opencode import names
from taskwarden.agents.opencode.agent import OpenCode
from taskwarden.agents.opencode.names import OpenCodeLink
from taskwarden.agents.payload import number, table, tables, text
from taskwarden.agents.sessions import children, matching, turns
from taskwarden.agents.sessions.answering import requests
from taskwarden.agents.sessions.hook_payload import Payload
from taskwarden.agents.sessions.hooks import Handler, Hooks
from taskwarden.agents.sessions.matching import Origin
from taskwarden.agents.sessions.session import Reaction, Session, SessionLink
from taskwarden.core.events import Activity, Amend, Throttle, Wait
from taskwarden.core.links import Links, TaskLink
from taskwarden.core.states import State
from taskwarden.messages.words import say
from taskwarden.store import tasks
from taskwarden.system import processes
from taskwarden.text.clean import Json, line
from taskwarden.text.provider_errors.types import ErrorKind, ProviderError

_ROLES = {
    **{tool: tool.title() for tool in ("bash", "write", "edit", "read", "glob", "grep", "task", "skill")},
    "list": "LS",
    "webfetch": "WebFetch",
    "websearch": "WebSearch",
    "todowrite": "TodoWrite",
    "question": "AskUserQuestion",
}
_ABORTED = "MessageAbortedError"
# On its way out it aborts each turn, at most this long before it says that it ends.
_EXIT_TIME = 2.0
# A retry that is further off than this waits for a limit's reset.
_DISTANT = 60.0
# It gives up after so many. A version that does not must come to stall.
_MOST_RETRIES = 5
_QUICKER_THAN_A_PERSON = 0.7
_FORGOTTEN_AFTER = 24 * 3600


def _prompted(session: Session, payload: Payload) -> None:
    fields, model = payload.fields, table(payload.fields, "model")
    links: Links = {
        OpenCodeLink.AGENT: text(fields, "agent"),
        OpenCodeLink.MODEL: "/".join(filter(None, (text(model, "providerID"), text(model, "modelID")))),
        OpenCodeLink.SOCKET: text(fields, "socket"),
        OpenCodeLink.REFUSED_AT_ONCE: "",
    }
    if not payload.agent_id and any(session.task.links.get(key, "") != new for key, new in links.items()):
        session.tell(Amend(session.task_id, session.at, links=links))
    _leave_behind(session)
    # `opencode run` puts quotes around each argument that has a space.
    if session.entrypoint != "cli" and (
        quoted := re.fullmatch(r'"((?:[^"]|(?<=\\)")*)"\s*', text(fields, "prompt"))
    ):
        fields = fields | {"prompt": quoted[1].replace('\\"', '"')}
    turns.prompted(session, payload._replace(fields=fields))


def _leave_behind(session: Session) -> None:
    """A terminal keeps the sessions that its user has moved on from. Its death is no failure of theirs."""
    if session.entrypoint != "cli" or not session.memory.pid:
        return
    ledger, session.memory.served = session.ledger, False
    ledger.flush()
    for task_id in tasks.held_by(ledger.db, ledger.host, session.memory.process):
        task = ledger.get(task_id) if task_id != session.task_id else None
        if other := task and Session.reporting_to(ledger, task, session.at):
            other.memory.served = True
            if other.memory.turn != "open":
                turns.release_process(other)
            other.save()
    if not session.task.process:
        session.tell(Amend(session.task_id, session.at, process=session.memory.process))


def _stopped(session: Session, payload: Payload) -> None:
    """It has gone idle, for whatever reason."""
    error, finish = table(payload.fields, "error"), text(payload.fields, "finish")
    attached = OpenCodeLink.REFUSED_AT_ONCE in session.task.links
    if error and text(error, "name") != _ABORTED:
        cause = text(table(error, "data"), "message") or text(error, "name")
        turns.either_failed(session, payload, _provider_error(session, payload, cause), cause)
    elif not error and finish == "tool-calls" and (session.headless or attached) and not payload.agent_id:
        call = next(reversed(session.task.last_tools), "")
        turns.gave_up(session, say("With nobody to ask, it was refused {call}, and stopped there", call=call))
        if attached:  # that client has left, and the server will not say so
            turns.exited(session)
    elif error or ("finish" in payload.fields and finish in ("", "tool-calls")):
        turns.interrupted(session, payload)
    elif payload.agent_id:
        turns.subagent_stopped(session, payload)
    else:
        turns.stopped(session, payload)


def _provider_error(session: Session, payload: Payload, message: str, resets_at: float = 0) -> ProviderError:
    from taskwarden.text.provider_errors.kinds import read_error

    data = table(table(payload.fields, "error"), "data")
    status, zone = int(number(data, "statusCode")), payload.env.get("TZ", "")
    body = text(data, "responseBody")
    said = body if message and message in body else message  # the body has the provider's own code too
    return read_error(said, session.at, zone=zone, status=status, resets_at=resets_at)


def _retries(session: Session, payload: Payload) -> None:
    """It waits to try a request again, or that has worked."""
    fields, actor = payload.fields, children.actor(session, payload)
    if text(fields, "type") != "retry":
        session.tell(Activity(actor, session.at))
        if payload.agent_id and session.task.own_state == State.RATE_LIMITED:
            session.tell(Activity(session.task_id, session.at))
        return
    message, at = text(fields, "message"), number(fields, "next") / 1000
    error = _provider_error(session, payload, message, at if at > session.at + _DISTANT else 0)
    if error.kind == ErrorKind.LIMIT:  # it is told once, for the session
        session.tell(
            Throttle(session.task_id, session.at, message, error.resets_at, turns.exit_delay(session))
        )
    if (payload.agent_id or error.kind != ErrorKind.LIMIT) and number(fields, "attempt") <= _MOST_RETRIES:
        reason = say("another try, after: {error}", error=line(message, 300))
        session.tell(Wait(actor, session.at, reason, max(at, session.at)))


def _replied(session: Session, payload: Payload) -> None:
    digest = requests.digest(payload.fields)
    if closed := [dialog for dialog in session.memory.dialogs if dialog["digest"] == digest]:
        turns.answered(session, closed)
        at_once = session.at < closed[0]["at"] + _QUICKER_THAN_A_PERSON and session.entrypoint == "server"
        if at_once and text(payload.fields, "reply") == "reject":
            session.tell(Amend(session.task_id, session.at, links={OpenCodeLink.REFUSED_AT_ONCE: "yes"}))
    # The call that we have refused reports its end too, which must not pass for the desk's approval.
    if text(payload.fields, "reply") not in ("once", "always"):
        session.memory.denied = [one for one in session.memory.denied if one["digest"] != digest] or ()


def _ended(session: Session, payload: Payload) -> None:
    memory = session.memory
    if text(payload.fields, "reason") == "other" and memory.turn == "interrupted":
        memory.turn = "open" if session.at < memory.turn_at + _EXIT_TIME else memory.turn
    turns.session_ended(session, payload)


class OpenCodeHooks(Hooks):
    handlers: ClassVar[Mapping[str, Handler]] = {
        **Hooks.handlers,
        "UserPromptSubmit": _prompted,
        "Stop": _stopped,
        "SubagentStop": _stopped,
        "Retry": _retries,
        "PermissionReplied": _replied,
        "SessionEnd": _ended,
    }
    roles = _ROLES

    def translated(self, fields: Json) -> Json:
        fields = super().translated(fields)
        if asked := tables(table(fields, "tool_input"), "questions"):
            questions = [one | {"multiSelect": one.get("multiple") is True} for one in asked]
            fields = fields | {"tool_input": {"questions": questions}}
        if not (state := table(fields, "state")):
            return fields
        said, code = text(state, "error") or text(state, "output"), table(state, "metadata").get("exit")
        # With 1 and no output, `rg`, `grep` and `test` only say no.
        found_nothing = code == 1 and said in ("", "(no output)")
        failed = text(state, "status") == "error" or bool(code and not found_nothing)
        event = "PostToolUseFailure" if failed else "PostToolUse"
        # A subagent's id differs each time, and would hide a loop.
        said = re.sub(r'\A<task id="\w+"', "<task", said)
        return fields | {"hook_event_name": event, "tool_input": state.get("input"), "tool_response": said}

    def pid(self, payload: Payload) -> int:
        """Our plugin names its own process, whatever that is called."""
        return matching.pid_in(payload, "parent") if "entrypoint" in payload.fields else 0

    def origin(self, payload: Payload, pid: int) -> Origin:
        fields, entrypoint = payload.fields, text(payload.fields, "entrypoint")
        variables = {name: payload.env[name] for name in OpenCode.hook_variables if name in payload.env}
        links: Links = {
            TaskLink.ENTRYPOINT: entrypoint,
            OpenCodeLink.VARIABLES: json.dumps(variables, ensure_ascii=False) if variables else "",
            OpenCodeLink.AUTO: "yes" if fields.get("auto") is True else "",
            OpenCodeLink.INLINE: text(fields, "inline"),
            SessionLink.TRANSCRIPT: names.database(payload.env),
        }
        served = entrypoint == "server"
        return Origin(links, served, served, one_shot=entrypoint == OpenCode.headless_entrypoint)

    def look(self, session: Session) -> Reaction | None:
        """Between turns a server's session has no process, and nothing may ever say that it is over."""
        memory, task = session.memory, session.task
        if memory.served and memory.turn != "open":
            forgotten = task.state == State.IDLE and session.at > task.active_at + _FORGOTTEN_AFTER
            if forgotten or not processes.alive(memory.process):
                return partial(turns.exited, session)
        return None

    def dialog_shows(self, session: Session, asker: str, env: Mapping[str, str]) -> bool:
        return True
