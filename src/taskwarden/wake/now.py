"""Waking an agent because somebody asks, from their own process, so that they see how it went."""

from taskwarden.agents.route import NotWoken, Wakeup
from taskwarden.core.effects import WAKE
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Amend
from taskwarden.core.links import TaskLink
from taskwarden.core.states import FINAL
from taskwarden.core.task import Task
from taskwarden.core.wake import attempt as attempts
from taskwarden.core.wake import recovery
from taskwarden.messages.statuses import in_words
from taskwarden.messages.words import say
from taskwarden.store.ledger import Ledger
from taskwarden.store.outbox import new_id
from taskwarden.store.task_body import BadRow
from taskwarden.text.clean import clean
from taskwarden.text.secrets import mask
from taskwarden.wake import awaited, brief, late, routing, sending
from taskwarden.wake.names import TmuxLink
from taskwarden.warden import Warden

_UNNUMBERED = 0  # an ended task has no attempts, so the outcome is only a line of its history


def wake(warden: Warden, task_id: str, *, message: str = "", via: str = "", local: bool = False) -> str:
    """Returns how the text was sent; a Refusal says why it was not. `local`: the asker runs this process."""
    via = routing.spelled(warden.settings, via)
    warden.drain()
    task = warden.get(task_id)
    if task.host != warden.host:
        raise Refusal(say("Task {id} runs on host {host}; wake it from there", id=task_id, host=task.host))
    with warden.ledger() as ledger:
        if local and via:
            task = _note_askers_links(ledger, task, via, warden.now())
        route, agent = routing.choose(ledger, task, via)
    if task.status in FINAL and not (recovery.reopens(task) and route == task.links[TaskLink.RESUMED_BY]):
        raise Refusal(
            say("Task {id} has ended ({status}) and is not woken", id=task_id, status=in_words(task.status))
        )
    outcome: sending.SendResult | None = sending.objection(agent) if agent is not task else None
    if not outcome and task.running:
        outcome = _wake_running(warden, task, message, via)
    elif not outcome:
        outcome = _wake_ended(warden, task, agent, message, route)
    if isinstance(outcome, NotWoken):
        raise Refusal(say("Task {id} is not woken: {why}", id=task_id, why=mask(str(outcome))))
    return outcome


def _note_askers_links(ledger: Ledger, task: Task, via: str, now: float) -> Task:
    """Their environment says where a named target is, such as a pane. Their own is not the agent's."""
    route, target = routing.parse(ledger.settings, via)
    if (
        target
        and TmuxLink.PANE not in task.links
        and (links := route.links_when_chosen(task, ledger.settings.env, target))
    ):
        return ledger.apply(Amend(task.id, now, links=links))
    return task


def _wake_running(warden: Warden, task: Task, message: str, via: str) -> sending.SendResult:
    with warden.ledger() as ledger:
        ledger.apply(attempts.WakeNow(task.id, warden.now(), message, via))
        ledger.flush()
        # Claimed in the same transaction, so that no daemon takes it. Any earlier row is void now.
        rows = ledger.outbox.claim(WAKE, 1000, task_id=task.id)
        claimed = [attempt for row in rows if (attempt := sending.claim(ledger, row, warden.now()))]
    if not claimed:
        return NotWoken(say("it has just moved on"))
    row, route, wakeup = claimed[0]
    outcome = _send(warden, route, wakeup)
    with warden.ledger() as ledger:
        sending.record(ledger, claimed[0], outcome, warden.now())
    if not isinstance(outcome, NotWoken):
        late.record_failure(warden, wakeup, task.id, row.payload["number"])
    return outcome


def _wake_ended(warden: Warden, task: Task, agent: Task, message: str, route: str) -> sending.SendResult:
    """Its result stands until the agent shows life, which reopens the task as it always does."""
    notes = brief.read(warden.reader, task)
    text = brief.message(notes, warden.settings, attempts.ASKED, clean(message, 5000), task.records)
    wakeup = Wakeup(id=new_id(), task=agent, text=text, settings=warden.settings)
    outcome = _send(warden, route, wakeup)
    news = attempts.WakeUndelivered if isinstance(outcome, NotWoken) else attempts.WakeSent
    with warden.ledger() as ledger:
        ledger.apply(news(task.id, warden.now(), _UNNUMBERED, str(outcome)))
        awaited.adopt(ledger, agent.id, wakeup.started, warden.now())
    if not isinstance(outcome, NotWoken):
        late.record_failure(warden, wakeup, task.id, _UNNUMBERED)
    return outcome


def _send(warden: Warden, route: str, wakeup: Wakeup) -> sending.SendResult:
    outcome = sending.send(route, wakeup)
    return late.wait_for_failure(warden, wakeup) or outcome


def is_possible(ledger: Ledger, task: Task) -> bool:
    """Whether to offer it: a button that can only fail is worse than none."""
    if task.host != ledger.host or task.status in FINAL or attempts.obstacle(task):
        return False
    try:
        return bool(routing.choose(ledger, task)[0])
    except BadRow:
        return False
