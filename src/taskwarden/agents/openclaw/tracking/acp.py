"""Joining an ACP run and the coding agent's session behind it, so that they alert once.

OpenClaw tells the agent nothing by which to know its run, so the session is recognised by its first prompt.
"""

from taskwarden.agents.openclaw.tracking.memory import Run, recalled
from taskwarden.core.change import alert_about
from taskwarden.core.events import Amend, End
from taskwarden.core.links import TaskLink
from taskwarden.core.states import FINAL, AlertType, State, Status
from taskwarden.store import tasks
from taskwarden.store.ledger import Ledger
from taskwarden.text.clean import clean

# What only the agent's own hooks can see. Silence and endings are the run's to report.
_RELAYED = {
    State.LOOPING: AlertType.LOOPING,
    State.NEEDS_INPUT: AlertType.NEEDS_INPUT,
    State.RATE_LIMITED: AlertType.RATE_LIMITED,
}
_COMPARED = 1000
# OpenClaw starts the agent before it announces the run.
_START_SECONDS = 60


def adopt(ledger: Ledger, task_id: str, prompt: str, at: float) -> None:
    """Put a session under the ACP run that sent it this first prompt, if there is one."""
    with recalled(ledger) as memory:
        for run in memory.open_runs():
            if run.kind == "acp" and run.task_id and not run.agent_task and _sent(run, prompt):
                _link(ledger, run, task_id, at)
                return


def expect(ledger: Ledger, run: Run, task_text: str) -> None:
    """Note what the run has asked its agent. The agent's hook may have reported that prompt already."""
    if run.words:
        return
    run.words = clean(" ".join(task_text.split()), 5000)[:_COMPARED]
    ledger.flush()
    for task in tasks.running(ledger.db, ledger.host, link=TaskLink.SESSION_ID):
        fresh = task.created_at > run.started_at - _START_SECONDS and task.id != run.task_id
        if fresh and not task.parent_id and _sent(run, task.goal):
            _link(ledger, run, task.id, run.started_at)
            return


def _link(ledger: Ledger, run: Run, task_id: str, at: float) -> None:
    run.agent_task = task_id
    ledger.apply(Amend(task_id, at, parent_id=run.task_id, muted=True))


def _sent(run: Run, prompt: str) -> bool:
    """OpenClaw may put context before the task's text. A short text must end the prompt, to count."""
    words = clean(" ".join(prompt.split()), 100_000)
    return bool(run.words) and (words.endswith(run.words) or (len(run.words) >= 40 and run.words in words))


def relay(ledger: Ledger, run: Run, now: float) -> None:
    """Raise the muted session's troubles on the run's task, and close the session with the run."""
    task, session = ledger.get(run.task_id), ledger.get(run.agent_task)
    if not task or not session:
        return
    if not run.open:
        result = task.result
        status, output = (result.status, result.output) if result else (Status.COMPLETED, run.reply)
        if session.status not in FINAL:
            ledger.apply(End(session.id, now, status, output))
        # A session that lasts may be given further turns, and no run stands for those.
        ledger.apply(
            Amend(session.id, now, muted=False, requester=task.requester, notify_user=task.notify_user)
        )
        run.agent_task = ""
        return
    trouble = _RELAYED.get(session.state) if session.running and not session.notice else None
    if trouble and trouble != run.relayed:
        alert = alert_about(task, trouble, now, session.reason)
        ledger.announce(alert._replace(until=session.until, elapsed=now - session.active_at))
    run.relayed = trouble or ""
