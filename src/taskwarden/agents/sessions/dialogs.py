"""Permission dialogs and questions. No hook says that the desk has answered, so we go by what follows."""

from collections.abc import Sequence

from taskwarden.agents.payload import table, tables, text
from taskwarden.agents.sessions import calls, children, messages, refusals
from taskwarden.agents.sessions.answering import requests
from taskwarden.agents.sessions.hook_payload import Payload
from taskwarden.agents.sessions.polling import commands
from taskwarden.agents.sessions.session import Dialog, Session
from taskwarden.core.events import Activity, Ask, Wait
from taskwarden.core.questions.question import Fate, Question, QuestionKind, new_id
from taskwarden.core.questions.rules import Settle
from taskwarden.core.states import State
from taskwarden.store.questions import presence, rows
from taskwarden.text.clean import clean, line
from taskwarden.text.secrets import mask_file_values

_TOOL_ENDS = ("PostToolUse", "PostToolUseFailure")
_MOVES_ON = ("PostToolBatch", "Stop", "StopFailure", "SubagentStop", "ElicitationResult")
_MOST_OPEN = 50
# What is answered sooner than this was answered by another hook.
_PERSONS_PACE = 1.0


def requested(session: Session, payload: Payload) -> None:
    fields = payload.fields
    question = requests.question_of(fields, session.task_id, session.at)
    tool, arguments = text(fields, "tool_name"), mask_file_values(table(fields, "tool_input"), None)[0]
    command = text(arguments, "command")
    subject = clean(command or next((v for v in arguments.values() if isinstance(v, str)), ""), 1500)
    call = line(f"{tool}: {subject}" if subject else tool, 1800)
    summary = " / ".join(text(item, "question") for item in tables(arguments, "questions"))
    # A person's answer becomes part of the input of a choice or a plan.
    call_hash = calls.input_hash(fields) if question.kind == QuestionKind.PERMISSION else ""
    if call_hash and not session.memory.worked:
        refusals.asked(session, fields)
    digest = requests.digest(fields)
    # It is asked anew, or was known only from a notice.
    close(session, [one for one in session.memory.dialogs if one["digest"] in (digest, "")], Fate.GONE)
    summary = summary or messages.PERMISSION.say(call=call)
    _open(session, question, summary, payload.agent_id, call_hash, command, digest)
    if payload.agent_id and (child := children.actor(session, payload)):
        session.tell(Wait(child, session.at, line(call, 300)))


def show(session: Session, said: str, kind: QuestionKind, asker: str = "") -> None:
    """A dialog of which we know only these words."""
    question = Question(
        new_id(session.task_id, session.at), session.task_id, kind, clean(said, 20_000), session.at
    )
    _open(session, question, said, asker)


def _open(
    session: Session,
    question: Question,
    summary: str,
    asker: str,
    call: str = "",
    command: str = "",
    digest: str = "",
) -> None:
    """The dialog is the session's even when a subagent asks: that is the window to go to."""
    memory, summary = session.memory, clean(summary, 2000)
    close(session, memory.dialogs[:-_MOST_OPEN], Fate.GONE)
    dialog = Dialog(
        at=session.at,
        question=summary,
        asker=asker,
        call=call,
        command=clean(command, 200)[:200],
        id=question.id,
        digest=digest,
    )
    memory.dialogs = [*memory.dialogs, dialog]
    session.tell(Ask(session.task_id, session.at, summary, question))


def answered_by(session: Session, payload: Payload) -> list[Dialog]:
    """Other agents, and other calls of the same agent, go on while a dialog is open."""
    own = [dialog for dialog in session.memory.dialogs if dialog["asker"] == payload.agent_id]
    if session.agent.reports_answers:
        return own if payload.event in _MOVES_ON else []
    if own and payload.event in _TOOL_ENDS:
        return [dialog for dialog in own if dialog["call"] in ("", calls.input_hash(payload.fields))]
    # Calls that the model asked for at once each have a dialog, which at the latest ends with their batch.
    if payload.event == "PreToolUse" and session.memory.batches is None:
        return [dialog for dialog in own if not ((stored := _stored(session, dialog)) and stored.waiter)]
    return own if payload.event in _MOVES_ON else []


def correct_denials(session: Session, payload: Payload) -> None:
    """A call that we denied has run, so the desk had allowed it an instant before."""
    memory = session.memory
    own = [dialog for dialog in memory.denied if dialog["asker"] == payload.agent_id]
    if own and payload.event in _TOOL_ENDS:
        own = [dialog for dialog in own if dialog["call"] == calls.input_hash(payload.fields)]
        for dialog in own:
            session.tell(Settle(session.task_id, session.at, dialog["id"], Fate.OVERTAKEN))
    elif payload.event not in (*_MOVES_ON, "PreToolUse"):
        return
    memory.denied = [dialog for dialog in memory.denied if dialog not in own] or ()


def close(session: Session, dialogs: Sequence[Dialog] | None = None, fate: Fate = Fate.DESK) -> None:
    """These, or all."""
    memory = session.memory
    if not (closed := memory.dialogs if dialogs is None else dialogs):
        return
    # A process that runs the command of one of these says nothing of another dialog about the same.
    begun = {dialog["command"] for dialog in closed if fate != Fate.GONE}
    rest = (dialog for dialog in memory.dialogs if dialog not in closed)
    memory.dialogs = [dialog | {"command": ""} if dialog["command"] in begun else dialog for dialog in rest]
    fate = Fate.GONE if session.headless else fate
    for dialog in closed:
        session.tell(Settle(session.task_id, session.at, dialog["id"], fate))
        if fate == Fate.DESK and session.at >= dialog["at"] + _PERSONS_PACE:
            presence.saw(session.ledger.db, session.at, session.ledger.outbox.now())
        if dialog["asker"] and (child := children.find(session, dialog["asker"])):
            session.tell(Activity(child.id, session.at))


def keep_open(session: Session) -> None:
    if dialogs := session.memory.dialogs:
        task, said = session.task, dialogs[-1]["question"]
        if task.own_state != State.NEEDS_INPUT or (task.reason != said and not task.before_pause):
            session.tell(Ask(session.task_id, session.at, said, again=True))


def on_screen(session: Session) -> list[tuple[Dialog, float]]:
    """Those that the desk can answer, each with the time since when."""
    found = [(dialog, _stored(session, dialog)) for dialog in session.memory.dialogs]
    return [
        (dialog, max(dialog["at"], stored.released_at if stored else 0))
        for dialog, stored in found
        if not (stored and stored.holds)
    ]


def _stored(session: Session, dialog: Dialog) -> Question | None:
    question = rows.get(session.ledger.db, dialog["id"])
    return question and rows.as_it_stands(question, session.ledger.host)


def command_began(session: Session, dialog: Dialog) -> bool:
    """Whether the agent has started the command that the dialog asks about."""
    return bool(commands.processes_of(session, dialog["command"], dialog["at"]))
