"""Looking at running sessions, for what no hook reports."""

from functools import lru_cache

from taskwarden.agents.sessions.agent import SessionAgent
from taskwarden.core.links import TaskLink
from taskwarden.core.task import Task
from taskwarden.store.polled import PolledTasks
from taskwarden.system import process_load
from taskwarden.warden import Warden

_PAUSE, _LEAST_PAUSE = 1.0, 0.1


@lru_cache(16)
def _sessions_of(warden: Warden, program: str) -> PolledTasks:
    return PolledTasks([TaskLink.PROGRAM], program)


def poll(agent: SessionAgent, warden: Warden) -> float | None:
    sessions = _sessions_of(warden, agent.name)
    watched = sessions.due(warden.db, warden.host, warden.now())
    trouble = None
    for task in watched:
        try:
            poll_task(agent, warden, task)
        except Exception as error:  # one damaged session must not blind us to the rest
            trouble = error
    if trouble:
        raise trouble
    if not sessions.any_awake:
        return None
    threshold = min(task.stale_after or warden.settings.policy.stale_after for task in watched)
    return min(_PAUSE, max(_LEAST_PAUSE, process_load.interval(threshold) / 2))


def poll_task(agent: SessionAgent, warden: Warden, task: Task) -> None:
    from taskwarden.agents.sessions.polling import life, logins
    from taskwarden.agents.sessions.session import Session

    look, now = agent.hooks().look, warden.now()
    # Most looks find nothing, and need not hold up writers with a transaction.
    if not (session := Session.reporting_to(warden.reader, task, now)):
        return
    logins.keep(session)
    record = life.measure(session)
    if record or look(session):
        warden.drain()  # a hook may have said the same, and better
        with warden.ledger() as ledger:
            session = Session.reporting_to(ledger, task, now)
            if session and session.task.running:
                if reaction := look(session):
                    reaction()
                if record:
                    record(session)
                session.save()
