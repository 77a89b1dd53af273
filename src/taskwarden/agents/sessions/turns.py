"""How turns and sessions begin and end."""

from collections.abc import Sequence

from taskwarden.agents.base import ask_each
from taskwarden.agents.payload import number, tables, text
from taskwarden.agents.sessions import children, dialogs, messages, prompts, replies, waits
from taskwarden.agents.sessions.hook_payload import Payload
from taskwarden.agents.sessions.session import Dialog, Session, SessionLink, Turn
from taskwarden.core.events import Activity, Amend, Fault, Prompt, Remark, Rest, RoundOver, Throttle
from taskwarden.core.links import TaskLink
from taskwarden.core.questions.question import Fate
from taskwarden.core.result import outcome_unknown
from taskwarden.core.states import State, Status
from taskwarden.core.task import Process, Task
from taskwarden.core.wake import recovery
from taskwarden.messages.words import joined
from taskwarden.text.fingerprint import fingerprint
from taskwarden.text.provider_errors.types import ErrorKind, ProviderError

# Reasons for a session's end that only a person gives.
_DELIBERATE = ("prompt_input_exit", "clear", "logout", "resume")
# A headless session exits right after an API error, and one alert is enough for both.
_EXIT_DELAY = 3.0
# An agent looks at its schedule once a minute.
_CRON_SLACK = 60.0
# After its last hook, an agent may take a few seconds more to exit.
_LAST_EXIT_TIME = 10.0
_NO_PROCESS = Process(0, "")


def session_started(session: Session, payload: Payload) -> None:
    source = text(payload.fields, "source")
    session.memory.forked |= source == "fork"
    if source == "compact":
        session.tell(Activity(session.task_id, session.at, passive=True))
    elif session.memory.guest and session.entrypoint == "cli" and session.memory.turn == "none":
        session.tell(Rest(session.task_id, session.at))


def compacting(session: Session, payload: Payload) -> None:
    """It happens within a turn and between turns alike, and changes neither."""
    if actor := children.actor(session, payload):
        session.tell(Activity(actor, session.at, messages.COMPACTING.say(), passive=True))
        if text(payload.fields, "trigger") != "manual":
            session.tell(RoundOver(actor, session.at, compaction=True))


def prompted(session: Session, payload: Payload) -> None:
    prompt = text(payload.fields, "prompt")
    if payload.agent_id:
        if child := children.actor(session, payload):
            session.tell(Amend(child, session.at, goal=prompt or None))
            session.tell(Prompt(child, session.at, prompt, turn=True))
        return
    if prompts.is_notice(prompt):
        children.noticed(session, prompt)
    automatic = payload.fields.get("automatic") or fingerprint(prompt) in session.memory.cron_prompts
    asked = "" if automatic else prompts.typed(prompt)
    if asked:
        dialogs.close(session)
        replies.note_prompt(session)
        if SessionLink.UNTITLED in session.task.links:
            session.tell(Amend(session.task_id, session.at, goal=asked, links={SessionLink.UNTITLED: ""}))
            ledger = session.ledger
            ask_each(
                ledger.settings, lambda agent: agent.adopt_session(ledger, session.task_id, asked, session.at)
            )
    # News of background work also arrives within a turn, and must not wipe out the traces of a loop.
    new_turn = bool(asked) or session.memory.turn != "open"
    metadata, routine = None if asked else {"automatic": True}, _is_routine(session, prompt, asked)
    session.tell(Prompt(session.task_id, session.at, asked or prompt, metadata, new_turn, routine))
    open_turn(session)


def _is_routine(session: Session, prompt: str, asked: str) -> bool:
    """Whether the turn that it starts is only the next round of the same."""
    memory = session.memory
    if not asked:
        last, news = memory.last_news, prompts.news(prompt)
        memory.last_news = news and f"{news} {len(children.running(session))}"  # one of several alike jobs
        return memory.last_news in ("", last)
    memory.last_news, memory.refused, memory.worked = "", "", False
    if not (session.headless and memory.guest):
        return False
    # A script that starts one session after another with the same words is no person.
    last, mark = session.task.links.get(SessionLink.PROMPT, ""), fingerprint(asked)
    session.tell(Amend(session.task_id, session.at, links={SessionLink.PROMPT: mark}))
    return mark == last


def open_turn(session: Session) -> None:
    session.set_turn("open")
    if session.memory.served and not session.task.process:
        session.tell(Amend(session.task_id, session.at, process=session.memory.process))


def resumed(session: Session) -> None:
    """A turn has begun, and no hook said so."""
    open_turn(session)
    session.tell(Activity(session.task_id, session.at))


def stopped(session: Session, payload: Payload) -> None:
    fields = payload.fields
    if "background_tasks" in fields:
        children.reconcile(session, tables(fields, "background_tasks"))
    crons = tables(fields, "session_crons")
    times = [number(cron, "next_fire_at") / 1000 for cron in crons]
    session.memory.cron_at = min((max(time, session.at + _CRON_SLACK) for time in times if time), default=0)
    session.memory.cron_prompts = tuple(fingerprint(text(cron, "prompt")) for cron in crons)
    replied(session, *_take_reply(session, payload))


def _take_reply(session: Session, payload: Payload) -> tuple[str, bool]:
    """The reply that ends a turn, and whether it is known to be empty."""
    fields, answers = payload.fields, dict(session.memory.answers)
    reply = answers.pop(payload.agent_id, "") or text(fields, "last_assistant_message")
    session.memory.answers = answers
    # Claude Code leaves out an empty reply; versions too old for `background_tasks` leave out any.
    told = "last_assistant_message" in fields or "background_tasks" in fields
    return reply, told and not reply.strip()


def replied(session: Session, reply: str, empty: bool) -> None:
    if _is_cut_short(session):
        halt(session)
        return
    _finish(session, reply, empty)
    if reply or empty:
        session.tell(RoundOver(session.task_id, session.at, reply))
    replies.offer(session, reply)


def _finish(session: Session, reply: str, empty: bool = False) -> None:
    _close_turn(session, "empty" if empty else "replied")
    session.tell(Rest(session.task_id, session.at, reply))
    waits.begin(session)


def halt(session: Session) -> None:
    """The turn is over because its budget is, whatever the agent says."""
    dialogs.close(session, fate=Fate.GONE)
    _finish(session, session.task.links[TaskLink.OVER_BUDGET])


def _is_cut_short(session: Session) -> bool:
    """A turn that would have ended now anyway keeps its own reply."""
    reason = session.task.links.get(TaskLink.OVER_BUDGET)
    return bool(reason) and (session.memory.stopped_calls > 0 or session.task.reply == reason)


def go_on(session: Session) -> None:
    """Put the task back into the state that its turn calls for."""
    if session.memory.turn == "open":
        session.tell(Activity(session.task_id, session.at))
    elif not waits.begin(session):
        session.tell(Rest(session.task_id, session.at, session.task.reply))


def answered(session: Session, closed: Sequence[Dialog], fate: Fate = Fate.DESK) -> None:
    dialogs.close(session, closed, fate)
    if session.memory.dialogs:
        dialogs.keep_open(session)
    else:
        go_on(session)


def interrupted(session: Session, payload: Payload | None = None) -> None:
    if payload and payload.agent_id:
        if child := children.find(session, payload.agent_id):
            end_subagent(session, child, Status.CANCELLED, messages.INTERRUPTED.say())
        return
    dialogs.close(session)
    children.stop_foreground(session)
    why = session.task.links[TaskLink.OVER_BUDGET] if _is_cut_short(session) else ""
    _close_turn(session, "interrupted")
    session.tell(Rest(session.task_id, session.at, why, interrupted=True))


def fell_idle(session: Session) -> None:
    """The turn is over, and no hook said so. A reply that no prompt has followed still stands."""
    if session.task.reply:
        _finish(session, session.task.reply)
    else:
        interrupted(session)


def failed(session: Session, error: ProviderError, cause: str) -> None:
    """An API error has ended the turn. `cause` is how the agent words it."""
    _close_turn(session, "failed")
    task_id, delay = session.task_id, exit_delay(session)
    if error.kind == ErrorKind.LIMIT:
        session.tell(Throttle(task_id, session.at, error.message or cause, error.resets_at, delay))
        return
    alarm = session.task.alarm
    resumed = error.kind == ErrorKind.LOGIN and session.headless and alarm and alarm.number
    parts = (cause, error.meaning(), messages.NO_LOGIN.say() if resumed else "")
    cause = joined("\n", parts) or messages.UNEXPLAINED.say()
    session.tell(Fault(task_id, session.at, cause, error.kind == ErrorKind.PASSING, delay, error.resets_at))


def either_failed(session: Session, payload: Payload, error: ProviderError, cause: str) -> None:
    """The session, or only a subagent. A limit will stop the session too, and be reported once, there."""
    if not payload.agent_id:
        failed(session, error, cause)
    elif child := session.ledger.get(children.actor(session, payload)):
        end_subagent(session, child, Status.FAILED, cause, quiet=error.kind == ErrorKind.LIMIT)


def gave_up(session: Session, why: str) -> None:
    """The agent itself has cut the turn short. If the session ends now, it has failed."""
    _close_turn(session, "failed")
    session.tell(Rest(session.task_id, session.at, why))


def exit_delay(session: Session) -> float:
    return _EXIT_DELAY if session.headless or session.task.supervised else 0


def _close_turn(session: Session, turn: Turn) -> None:
    if session.memory.turn == "open":
        session.memory.looped = bool(session.task.loop)
    session.set_turn(turn)
    session.memory.briefs = ()
    if session.memory.served:
        release_process(session)


def release_process(session: Session) -> None:
    if session.task.process == session.memory.process:
        session.tell(Amend(session.task_id, session.at, process=_NO_PROCESS))


def subagent_stopped(session: Session, payload: Payload) -> None:
    if child := children.find(session, payload.agent_id):
        reply, empty = _take_reply(session, payload)
        if empty:
            end_subagent(session, child, Status.FAILED, messages.EMPTY.say())
        else:
            end_subagent(session, child, Status.COMPLETED, reply)


def end_subagent(session: Session, child: Task, status: Status, output: str, *, quiet: bool = True) -> None:
    session.end(child, status, output, quiet=quiet)
    if (
        (not session.agent.prompts_itself or children.is_teammate(child))
        and session.memory.turn == "replied"
        and session.task.own_state == State.WAITING
    ):
        go_on(session)


def session_ended(session: Session, payload: Payload | None = None) -> None:
    memory, task = session.memory, session.task
    if payload and "background_tasks" in payload.fields:
        children.reconcile(session, tables(payload.fields, "background_tasks"))
    deliberate = payload is None or text(payload.fields, "reason") in _DELIBERATE
    status, output = _outcome(session, deliberate)
    dialogs.close(session, fate=Fate.GONE)
    session.over = True
    to_be_woken = recovery.outlives(task) and not deliberate  # waking a headless session is resuming it
    if not to_be_woken:
        release_process(session)
    if not to_be_woken and not task.supervised and (not memory.guest or status == Status.FAILED):
        if status == Status.TIMEOUT:
            session.tell(outcome_unknown(task.id, session.at))
        else:
            session.end(task, status, output, quiet=memory.turn == "none")
        return
    session.tell(
        Remark(
            session.task_id,
            session.at,
            messages.LEFT.say(id=session.id, status=status, output=output),
        )
    )
    for child in children.running(session):
        children.drop(session, child)
    if to_be_woken or task.fault or not task.running or task.state == State.STALLED:
        return
    if status == Status.FAILED:  # so that the command around it does not pass for a success
        session.tell(Fault(session.task_id, session.at, output, delay=_EXIT_DELAY))
    elif task.supervised and memory.one_shot:
        waits.for_exit(session, _LAST_EXIT_TIME)
    else:  # whoever holds the task must end it, and their silence counts from here
        session.tell(Activity(session.task_id, session.at))


def exited(session: Session) -> None:
    """Its process has ended in good order, as far as we know, and no hook has said so."""
    session_ended(session, Payload(session.at, {}, {}))


def _outcome(session: Session, deliberate: bool) -> tuple[Status, str]:
    task, turn = session.task, session.memory.turn
    unhappy: Status = Status.CANCELLED if deliberate else Status.FAILED
    work = children.running(session)
    if turn == "none":
        return session.memory.earlier or (Status.CANCELLED, messages.UNUSED.say())
    if _is_cut_short(session):
        return Status.CANCELLED, task.links[TaskLink.OVER_BUDGET]
    if turn == "failed":
        return Status.FAILED, task.fault or task.reply or messages.UNEXPLAINED.say()
    if turn == "open" and session.ledger.may_have_missed_end(task):
        return Status.TIMEOUT, ""
    if turn == "open":
        return unhappy, messages.CUT_OFF.say()
    if turn == "interrupted":
        return Status.CANCELLED, messages.INTERRUPTED.say()
    if any(map(children.is_subagent, work)) or (work and not deliberate and not session.attended):
        return unhappy, messages.UNFINISHED.say(work=waits.names(work))
    if turn == "empty":
        return unhappy, messages.EMPTY.say()
    if session.memory.refused and session.headless:
        cause = messages.REFUSED.say(call=session.memory.refused)
        return Status.FAILED, joined("\n", (cause, task.reply.rstrip()))
    return Status.COMPLETED, task.reply
