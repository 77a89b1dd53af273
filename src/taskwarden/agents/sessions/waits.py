"""What a session waits for between turns: background work, a scheduled prompt, or its own exit."""

from taskwarden.agents.sessions import children, messages
from taskwarden.agents.sessions.session import Session, SessionLink
from taskwarden.core.events import Amend, Wait
from taskwarden.core.states import State
from taskwarden.core.task import Task
from taskwarden.messages.words import joined
from taskwarden.text.clean import line

# Other Stop hooks run before a headless session exits.
_EXIT_TIME = 60.0


def begin(session: Session) -> bool:
    """Returns whether anything is yet to happen."""
    work, cron_at = children.running(session), session.memory.cron_at
    if work:
        reason = messages.BACKGROUND.say(work=names(work))
        agents = [child for child in work if child.links.get(SessionLink.KIND) in ("subagent", "workflow")]
        if cron_at or agents:
            # A teammate's end need not start a turn, and it has its own alerts.
            lapse = State.WORKING if cron_at or not all(map(children.is_teammate, agents)) else State.IDLE
            session.tell(Wait(session.task_id, session.at, reason, cron_at or None, lapse))
        else:
            _await_commands(session, work, reason)
    elif cron_at:
        session.tell(Wait(session.task_id, session.at, messages.SCHEDULED.say(), cron_at))
    elif session.memory.one_shot:  # nobody will prompt it again, so to stay is to hang
        for_exit(session, _EXIT_TIME)
    return bool(work or cron_at or session.memory.one_shot)


def for_exit(session: Session, seconds: float) -> None:
    session.tell(Wait(session.task_id, session.at, messages.EXIT.say(), session.at + seconds))


def names(work: list[Task]) -> str:
    return line(joined(", ", (child.goal for child in work)), 300)


def mark_as_server(session: Session, command: Task) -> None:
    session.tell(Amend(command.id, session.at, links={SessionLink.SERVER: "yes"}))


def _await_commands(session: Session, commands: list[Task], reason: str) -> None:
    """A command has no clock of its own, so the session's wait ends when the first of them is overdue."""
    times = [at for command in commands if (at := _overdue_at(session, command))]
    # Under `run` nobody may come, so there a wait that is over leads to a verdict.
    lapse = State.WORKING if session.headless and session.task.supervised else State.WAITING
    if not times and lapse == State.WAITING:
        lapse = State.IDLE
    session.tell(Wait(session.task_id, session.at, reason, min(times, default=None), lapse))


def _overdue_at(session: Session, command: Task) -> float | None:
    """None for a server, and for one that people have been told of."""
    from taskwarden.text.background import is_left_running, promises_more

    links, policy = command.links, session.ledger.settings.policy
    words = f"{links.get(SessionLink.COMMAND, '')} {command.goal}"
    # A headless session cannot exit before its servers do, so it waits for those too.
    known = SessionLink.SERVER in links and not promises_more(session.task.reply)
    if not session.headless and (known or is_left_running(words, session.task.reply)):
        mark_as_server(session, command)
        return None
    at = float(links.get(SessionLink.OVERDUE_AT, 0))
    if at and at <= session.memory.began_at:
        return None
    at = at or session.at + policy.wait_limit
    if asked := float(links.get(SessionLink.TIMEOUT, 0)):
        at = min(at, command.created_at + asked)
    at = max(at, session.at + min(policy.input_delay, policy.stale_after))  # its end may be on its way
    session.tell(Amend(command.id, session.at, links={SessionLink.OVERDUE_AT: str(at)}))
    return at
