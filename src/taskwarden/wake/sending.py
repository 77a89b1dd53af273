"""Sending one wake-up: claim it in a transaction, send it outside any, and record what came of it."""

from dataclasses import replace
from typing import NamedTuple

from taskwarden.agents.base import ask_each
from taskwarden.agents.route import NotWoken, Unsafe, Wakeup
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Activity
from taskwarden.core.links import TaskLink
from taskwarden.core.states import Status
from taskwarden.core.task import Task
from taskwarden.core.wake import attempt as attempts
from taskwarden.messages import wake as messages
from taskwarden.messages.words import say
from taskwarden.store.ledger import Ledger
from taskwarden.store.outbox import Row
from taskwarden.system.logger import log_failure
from taskwarden.wake import awaited, brief, routing


class WakeAttempt(NamedTuple):
    row: Row
    route: str
    wakeup: Wakeup


SendResult = str | NotWoken  # how it was sent, or why not


def claim(ledger: Ledger, row: Row, now: float) -> WakeAttempt | None:
    """Look at the task once more. Whatever happens after this transaction, the row is not sent again."""
    task, number = ledger.get(row.task_id), row.payload["number"]
    if not task or not attempts.claimable(task, number):
        ledger.outbox.finish(row, "dropped", say("no longer called for"))
        return None
    alarm = attempts.wake_state(task)
    via, agent = routing.choose(ledger, task, alarm.once_via)
    ledger.apply(attempts.WakeClaimed(task.id, now, number))
    if agent is not task and alarm.attempt > 1 and not alarm.error and agent.active_at > alarm.sent_at:
        # Its session did go on after the last attempt, and only never said so under this task's name.
        ledger.apply(Activity(task.id, now))
        ledger.outbox.finish(row, "dropped", say("its session went on"))
        return None
    notes = brief.read(ledger, task)
    text = brief.message(notes, ledger.settings, alarm.reason or attempts.ASKED, alarm.detail, number)
    wakeup = Wakeup(id=row.id, task=agent, text=text, settings=ledger.settings, attempt=alarm.attempt)
    attempt = WakeAttempt(row, via, wakeup)
    if agent is not task and (why := objection(agent)):
        record(ledger, attempt, why, now)
        return None
    return attempt


def objection(session: Task) -> NotWoken | None:
    """What a person did to a session also holds for the tasks that are woken through it."""
    if obstacle := attempts.obstacle(session):
        why = say("its session {id} is left alone: {why}", id=session.id, why=obstacle.say())
        return Unsafe(why, permanent=obstacle is not messages.NEEDS_INPUT)
    if session.links.get(TaskLink.ENTRYPOINT) == "cli" and session.status in (
        Status.COMPLETED,
        Status.CANCELLED,
    ):
        return NotWoken(say("its session {id} was closed", id=session.id), permanent=True)
    return None


def send(via: str, wakeup: Wakeup) -> SendResult:
    """Never raises: whatever goes wrong must end in a retry or an alert."""
    if not via:
        return NotWoken(say("no route leads to its agent: name one with --via"), permanent=True)
    try:
        route, target = routing.parse(wakeup.settings, via)
        return str(route.send(replace(wakeup, target=target)) or via)
    except NotWoken as error:
        return error
    except Refusal as error:
        return NotWoken(str(error), permanent=True)
    except Exception as error:
        log_failure(say("The route {via} failed", via=via), error)
        return NotWoken(f"{type(error).__name__}: {error}")


def record(ledger: Ledger, attempt: WakeAttempt, outcome: SendResult, now: float) -> None:
    row = attempt.row
    failed = isinstance(outcome, NotWoken)
    ledger.outbox.finish(row, "failed" if failed else "sent", str(outcome) if failed else "")
    awaited.adopt(ledger, attempt.wakeup.task.id, attempt.wakeup.started, now)
    if not (task := ledger.get(row.task_id)):
        return
    if isinstance(outcome, NotWoken):
        facts = (str(outcome), outcome.permanent, isinstance(outcome, Unsafe))
        ledger.apply(attempts.WakeUndelivered(task.id, now, row.payload["number"], *facts))
        return
    ledger.apply(attempts.WakeSent(task.id, now, row.payload["number"], outcome))
    ask_each(ledger.settings, lambda agent: agent.woken(ledger, task))
