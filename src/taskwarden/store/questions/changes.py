"""What opening, telling, reminding and closing do to a stored question."""

from typing import TYPE_CHECKING

from taskwarden.core.effects import CARDS, PEOPLE, Alert, Closed, Opened
from taskwarden.core.questions.question import DIALOGS, Fate, Question
from taskwarden.core.questions.rules import Settle
from taskwarden.core.states import State
from taskwarden.store.questions import rows
from taskwarden.text.clean import cut
from taskwarden.text.secrets import mask

if TYPE_CHECKING:
    from taskwarden.store.ledger import Ledger

# After the first message: one reminder, then the fallback.
STAGES = ("reminder", "fallback")
_DETAIL = 5000
# By then a written answer has been delivered, or its question is open again.
_DELIVERY = 15


def follow(ledger: "Ledger", effect: Opened | Closed) -> None:
    if isinstance(effect, Opened):
        rows.add(ledger.db, effect.question)
    elif question := rows.get(ledger.db, effect.question_id, lock=True):
        answer = question.answer if effect.fate == Fate.OVERTAKEN else effect.answer
        answer = answer and answer._replace(text=mask(answer.text))
        update(ledger, question._replace(fate=effect.fate, answer=answer, closed_at=effect.at))


def update(ledger: "Ledger", question: Question) -> None:
    """For a change that the messages about it must show."""
    rows.save(ledger.db, question)
    sql = "SELECT 1 FROM chat_messages WHERE task_id = ? AND question_id = ?"
    if ledger.db.value(sql, (question.task_id, question.id)):
        undelivered = question.answer and question.kind not in DIALOGS
        ledger.queue(
            CARDS, question.task_id, "card", {}, target=question.id, delay=_DELIVERY * bool(undelivered)
        )


def settle(ledger: "Ledger", event: Settle) -> None:
    """Through its task, which keeps the history. A team's question has none."""
    task = ledger.get(event.task_id)
    if task and event.question_id in task.questions:
        ledger.apply(event)
    else:
        follow(ledger, Closed(event.question_id, event.at, event.fate, event.answer))


def first_told(ledger: "Ledger", alert: Alert) -> Alert:
    """Returns the alert with its own question's text, where the task knows only that of the latest."""
    if not (question := rows.get(ledger.db, alert.extra["question"], lock=True)) or question.alert:
        return alert
    alert = alert if question.checkout else alert._replace(detail=cut(question.text, _DETAIL))
    pause = ledger.settings.general.remind_after
    remind_at = alert.at + pause if pause and not question.optional else None
    rows.save(ledger.db, question._replace(alert=alert._asdict(), remind_at=remind_at))
    return alert


def see_to(ledger: "Ledger", question_id: str, now: float) -> None:
    """Its reminder, or its expiry, is due."""
    if not (question := rows.get(ledger.db, question_id)):
        return rows.set_aside(ledger.db, question_id)
    task = ledger.get(question.task_id)  # locked first, as everywhere
    question = rows.get(ledger.db, question_id, lock=True) or question
    if question.fate == Fate.OPEN and now >= question.expires_at:
        return settle(ledger, Settle(question.task_id, now, question.id, Fate.EXPIRED))
    if question.fate != Fate.OPEN or not question.alert or not question.remind_at or now < question.remind_at:
        return None
    later, count = now + ledger.settings.general.remind_after, question.reminders
    if not (task and (task.muted_until > now or (task.running and task.state == State.PAUSED))):
        alert = Alert(**question.alert)
        extra = {**alert.extra, "stage": STAGES[count]}
        ledger.announce(alert._replace(at=now, elapsed=now - question.asked_at, extra=extra), lanes=[PEOPLE])
        count += 1
    goes_on = count == 0 or (count < len(STAGES) and ledger.settings.has_fallback)
    rows.save(ledger.db, question._replace(reminders=count, remind_at=later if goes_on else None))
    return None
