"""Reading the files of running sessions, for what no hook reports."""

from importlib import import_module

from taskwarden.core.task import Task
from taskwarden.store import tasks
from taskwarden.warden import Warden

_PAUSE = 1.0
_SOURCES = {"claude-code": "taskwarden.agents.claude_code.hooks", "codex": "taskwarden.agents.codex.hooks"}


def follow(warden: Warden) -> float | None:
    running = tasks.running(warden.db, warden.host, link="session_id")
    watched = [task for task in running if task.links.get("program") in _SOURCES]
    trouble = None
    for task in watched:
        try:
            _follow(warden, task)
        except Exception as error:  # one damaged session must not blind us to the rest
            trouble = error
    if trouble:
        raise trouble
    return _PAUSE if watched else None


def _follow(warden: Warden, task: Task) -> None:
    from taskwarden.agents.sessions.session import Session

    look, now = import_module(_SOURCES[task.links["program"]]).look, warden.now()
    # Most looks find nothing, and need not hold up writers with a transaction.
    session = Session.reporting_to(warden.reader, task, now)
    if session and look(session):
        warden.drain()  # a hook may have said the same, and better
        with warden.ledger() as ledger:
            session = Session.reporting_to(ledger, task, now)
            if session and session.task.running and (finding := look(session)):
                finding()
                session.save()
