"""Looking at running sessions, for what no hook reports."""

from functools import lru_cache
from typing import NamedTuple

from taskwarden.agents.sessions.agent import SessionAgent
from taskwarden.agents.sessions.polling.json_lines import changed_at
from taskwarden.agents.sessions.session import Session, SessionLink
from taskwarden.core.links import TaskLink
from taskwarden.core.task import Task
from taskwarden.store.polled import PolledTasks
from taskwarden.system import process_load
from taskwarden.warden import Warden

_PAUSE, _LEAST_PAUSE = 1.0, 0.1
# A row is acted on only once a hook has had its moment to speak.
_FRESH = 3.0
_FORGOTTEN_AFTER = 900.0


class _Look(NamedTuple):
    at: float
    transcript: str
    changed_at: float

    @property
    def is_outdated(self) -> bool:
        return self.changed_at > self.at - _FRESH or changed_at(self.transcript) != self.changed_at


class _Sessions:
    """One agent's. A resting session need not wait for its turn if its transcript has changed."""

    def __init__(self, program: str) -> None:
        self.polled = PolledTasks([TaskLink.PROGRAM], program)
        self._looks: dict[str, _Look] = {}  # the latest, by task

    def due(self, warden: Warden) -> list[Task]:
        now = warden.now()
        changed = {task_id for task_id, look in self._looks.items() if look.is_outdated}
        found = self.polled.due(warden.db, warden.host, now, changed)
        for task_id, look in list(self._looks.items()):
            if task_id in changed or look.at < now - _FORGOTTEN_AFTER:  # unless it runs, it stays away
                del self._looks[task_id]
        for task in found:
            if path := task.links.get(SessionLink.TRANSCRIPT):
                self._looks[task.id] = _Look(now, path, changed_at(path))
        return found


@lru_cache(16)
def _sessions_of(warden: Warden, program: str) -> _Sessions:
    return _Sessions(program)


def poll(agent: SessionAgent, warden: Warden) -> float | None:
    sessions = _sessions_of(warden, agent.name)
    watched = sessions.due(warden)
    trouble = None
    for task in watched:
        try:
            poll_task(agent, warden, task)
        except Exception as error:  # one damaged session must not blind us to the rest
            trouble = error
    if trouble:
        raise trouble
    if not sessions.polled.any_awake:
        return None
    threshold = min(task.stale_after or warden.settings.policy.stale_after for task in watched)
    return min(_PAUSE, max(_LEAST_PAUSE, process_load.interval(threshold) / 2))


def poll_task(agent: SessionAgent, warden: Warden, task: Task) -> None:
    from taskwarden.agents.sessions.polling import life, logins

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
