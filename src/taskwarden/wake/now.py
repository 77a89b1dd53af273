"""Waking an agent because somebody asks, from their own process, so that they see how it went."""

from taskwarden.agents.route import NotWoken, Wakeup
from taskwarden.config.wake import Wake
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Amend, Remark
from taskwarden.core.task import FINAL, Task
from taskwarden.core.wake import attempt as ringing
from taskwarden.core.wake import recovery
from taskwarden.store.outbox import WAKE, new_id
from taskwarden.text.clean import clean, mask
from taskwarden.wake import awaited, brief, routing, sending
from taskwarden.warden import Warden


def wake(warden: Warden, task_id: str, *, message: str = "", via: str = "", local: bool = False) -> str:
    """Returns how the text was sent; a Refusal says why it was not. `local`: the asker runs this process."""
    via = warden.settings.section(Wake).spelled(via)
    warden.drain()
    task = warden.get(task_id)
    if task.host != warden.host:
        raise Refusal(f"Task {task_id} runs on host {task.host}; wake it from there")
    with warden.ledger() as ledger:
        # The asker's environment says which server a named pane is on. Their own pane is not the agent's.
        if local and via.startswith("tmux:") and "tmux_pane" not in task.links:
            task = ledger.apply(Amend(task_id, warden.now(), links=routing.links_here(ledger, task, via)))
        route, agent = routing.choose(ledger, task, via)
    if task.status in FINAL and not (recovery.reopens(task) and route in recovery.RESUMING_ROUTES):
        raise Refusal(f"Task {task_id} has ended ({task.status}) and is not woken")
    outcome: sending.SendResult | None = sending.objection(agent) if agent is not task else None
    if not outcome and task.running:
        outcome = _wake_running(warden, task, message, via)
    elif not outcome:
        outcome = _wake_ended(warden, task, agent, message, route)
    if isinstance(outcome, NotWoken):
        raise Refusal(f"Task {task_id} is not woken: {mask(str(outcome))}")
    return outcome


def _wake_running(warden: Warden, task: Task, message: str, via: str) -> sending.SendResult:
    with warden.ledger() as ledger:
        ledger.apply(ringing.WakeNow(task.id, warden.now(), message, via))
        ledger.flush()
        # Claimed in the same transaction, so that no daemon takes it. Any earlier row is void now.
        rows = ledger.outbox.claim(WAKE, 1000, task_id=task.id)
        attempts = [attempt for row in rows if (attempt := sending.claim(ledger, row, warden.now()))]
    if not attempts:
        return NotWoken("it has just moved on")
    outcome = sending.send(attempts[0].route, attempts[0].wakeup)
    with warden.ledger() as ledger:
        sending.record(ledger, attempts[0], outcome, warden.now())
    return outcome


def _wake_ended(warden: Warden, task: Task, agent: Task, message: str, route: str) -> sending.SendResult:
    """Its result stands until the agent shows life, which reopens the task as it always does."""
    notes = brief.read(warden.reader, task)
    text = brief.message(notes, warden.settings.language, ringing.ASKED, clean(message, 5000), task.records)
    wakeup = Wakeup(id=new_id(), task=agent, text=text, settings=warden.settings)
    outcome = sending.send(route, wakeup)
    with warden.ledger() as ledger:
        ledger.apply(Remark(task.id, warden.now(), f"wake: {outcome}"))
        awaited.adopt(ledger, agent.id, wakeup.started, warden.now())
    return outcome
