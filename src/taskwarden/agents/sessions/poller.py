"""Reading the files of running sessions, for what no hook reports."""

from taskwarden.agents.sessions.agent import SessionAgent
from taskwarden.core.links import TaskLink
from taskwarden.core.task import Task
from taskwarden.store import tasks
from taskwarden.warden import Warden

_PAUSE = 1.0


def poll(agent: SessionAgent, warden: Warden) -> float | None:
    watched = tasks.running(warden.db, warden.host, link=TaskLink.PROGRAM, value=agent.name)
    trouble = None
    for task in watched:
        try:
            _poll_session(agent, warden, task)
        except Exception as error:  # one damaged session must not blind us to the rest
            trouble = error
    if trouble:
        raise trouble
    return _PAUSE if watched else None


def _poll_session(agent: SessionAgent, warden: Warden, task: Task) -> None:
    from taskwarden.agents.sessions.session import Session

    look, now = agent.hooks().look, warden.now()
    # Most looks find nothing, and need not hold up writers with a transaction.
    session = Session.reporting_to(warden.reader, task, now)
    if session and look(session):
        warden.drain()  # a hook may have said the same, and better
        with warden.ledger() as ledger:
            session = Session.reporting_to(ledger, task, now)
            if session and session.task.running and (reaction := look(session)):
                reaction()
                session.save()
