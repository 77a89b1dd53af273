"""When a task's questions open and close, and when a person is told of them.

A task keeps only what these rules need of each, as a `Waiting`. The store keeps the whole.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from taskwarden.core.change import Change
from taskwarden.core.effects import Closed, Opened
from taskwarden.core.events import Ask, Event, Prompt
from taskwarden.core.questions import presence
from taskwarden.core.questions.question import DIALOGS, Answer, Fate, Question, QuestionKind, new_id
from taskwarden.core.states import AlertType, Kind, State, Status
from taskwarden.core.task import Task
from taskwarden.text.clean import clean


class Waiting(NamedTuple):
    kind: str
    asked_at: float
    tell_at: float | None  # None once people have been told, or if they need not be
    lasted: float = 0  # the turn, of a reply
    headless: bool = False
    lone: bool = False  # no session will say that it is settled, so it lasts as long as the task's state


class TurnOver(Event, kind=Kind.TURN_OVER):
    """The agent has replied, and waits for a person."""

    full: Question
    headless: bool = False  # a program takes the reply, and the session ends


class Settle(Event, kind=Kind.ANSWER):
    """A question has met its fate. An answer must have been checked."""

    question_id: str
    fate: Fate
    answer: Answer | None = None


class Unsettle(Event, kind=Kind.ANSWER_UNDELIVERED):
    """A reply did not reach the agent, so its question is open again."""

    question_id: str
    note: str


def _waiting(task: Task) -> dict[str, Waiting]:
    return {key: Waiting(*fields) for key, fields in task.questions.items()}


def _keep(task: Task, question_id: str, waiting: Waiting) -> None:
    task.questions = task.questions | {question_id: list(waiting)}


def _open(change: Change, question: Question, *, tell: bool, **facts: Any) -> None:
    task = change.task
    waiting = Waiting(question.kind, question.asked_at, None, **facts)
    _keep(task, question.id, waiting._replace(tell_at=_tell_at(change, waiting) if tell else None))
    expires_at = question.asked_at + change.policy.question_lifetime
    change.effects.append(Opened(question._replace(host=task.host, expires_at=expires_at)))


def _close(change: Change, question_id: str, fate: Fate, answer: Answer | None = None) -> None:
    change.task.questions = {key: one for key, one in change.task.questions.items() if key != question_id}
    change.effects.append(Closed(question_id, change.at, fate, answer))


def _tell_at(change: Change, waiting: Waiting) -> float:
    task, policy = change.task, change.policy
    longest = policy.with_thresholds(task.stale_after, task.timeout_after).stale_after
    asked_at = min(waiting.asked_at, change.at)
    if policy.delay_is_set:
        at = asked_at + min(policy.input_delay, longest)
    else:
        longest = min(longest, presence.LONGEST_DELAY)
        at = (policy.presence or presence.Presence()).tell_at(
            asked_at, change.at, policy.input_delay, longest
        )
    return max(min(at, asked_at + policy.question_lifetime / 2), task.muted_until)


def ask(change: Change, event: Ask) -> None:
    """Without `full` it keeps the task waiting, or else opens a question that is only its text."""
    task = change.task
    if not change.live():
        return
    question, began = event.full, task.state != State.NEEDS_INPUT
    if began:
        change.enter(State.NEEDS_INPUT, event.question)
    task.reason = event.question
    if not question and began and not event.again:
        key = new_id(task.id, event.at)
        question = Question(key, task.id, QuestionKind.CHOICE, event.question, event.at)
    if question and question.id not in task.questions:
        change.record(event.kind, {"question": event.question, "question_id": question.id})
        _open(change, question, tell=True, lone=not event.full)


def turn_over(change: Change, event: TurnOver) -> None:
    task, policy, question = change.task, change.policy, event.full
    rests = task.own_state == State.IDLE or (task.own_state == State.WAITING and task.lapse == State.IDLE)
    if not task.running or task.awaits_wake_up or (question.optional and not (rests or event.headless)):
        return
    for key, waiting in _waiting(task).items():
        if waiting.kind == QuestionKind.REPLY:
            _close(change, key, Fate.GONE)
    lasted, asks = event.at - (task.unheard_since or event.at), not question.optional
    long = lasted >= policy.finished_after
    expected = bool(task.answered_away) or bool(policy.presence and policy.presence.said_away(event.at))
    tell = expected or (asks and long if event.headless else asks or long)
    if not tell:
        task.unheard_since = 0
    if tell or asks:
        _open(change, question, tell=tell, lasted=lasted, headless=event.headless)


def settle(change: Change, event: Settle) -> None:
    task, answer = change.task, event.answer
    if event.question_id not in task.questions and event.fate != Fate.OVERTAKEN:
        return
    said: dict[str, Any] = {"question_id": event.question_id, "fate": event.fate}
    if answer:
        said |= {"action": answer.action, "by": answer.by, "via": answer.via}
        said["note"] = clean(", ".join(answer.chosen) or answer.text, 5000)
        if task.questions[event.question_id][0] == QuestionKind.REPLY:
            task.answered_away = "reply"
        elif answer.via != "terminal":
            task.answered_away = "yes"
    if answer or event.fate in (Fate.OVERTAKEN, Fate.EXPIRED):
        change.record(event.kind, said)
    _close(change, event.question_id, event.fate, answer)


def unsettle(change: Change, event: Unsettle) -> None:
    task = change.task
    change.record(event.kind, {"question_id": event.question_id, "note": event.note})
    task.answered_away = ""
    _keep(task, event.question_id, Waiting(QuestionKind.REPLY, event.at, None, headless=not task.running))
    change.effects.append(Closed(event.question_id, event.at, Fate.OPEN))


def tick(change: Change) -> None:
    task = change.task
    for key, waiting in _waiting(task).items():
        if waiting.tell_at is not None:
            waiting = waiting._replace(asked_at=min(waiting.asked_at, change.at))
            due_at = _tell_at(change, waiting)
            _keep(task, key, waiting._replace(tell_at=due_at))
            if due_at <= change.at:
                _tell(change, key, waiting)


def _tell(change: Change, key: str, waiting: Waiting) -> None:
    task = change.task
    _keep(task, key, waiting._replace(tell_at=None))
    if waiting.kind in DIALOGS:
        change.alert(AlertType.NEEDS_INPUT, task.reason, elapsed=change.at - waiting.asked_at, question=key)
    else:
        task.unheard_since, task.answered_away = 0, ""
        change.alert(AlertType.FINISHED, task.reply, elapsed=waiting.lasted, question=key)


def observe(change: Change, event: Event) -> None:
    """Called after the rule of every event: what the task has moved on from is no longer asked."""
    task = change.task
    for key, waiting in _waiting(task).items():
        if waiting.kind in DIALOGS:
            if not task.running:
                goes_on = task.status == Status.CANCELLED and not task.supervised
                _close(change, key, Fate.UNWATCHED if goes_on else Fate.GONE)
            elif waiting.lone and task.own_state != State.NEEDS_INPUT:
                _close(change, key, Fate.DESK)
        elif task.status == Status.COMPLETED and waiting.headless:
            if waiting.tell_at is not None:  # it can be resumed with a reply, and no tick will come
                _tell(change, key, waiting)
        elif not task.running or task.own_state not in (State.IDLE, State.WAITING):
            typed = isinstance(event, Prompt) and not event.metadata
            _close(change, key, Fate.DESK if typed else Fate.GONE)


RULES: dict[type[Event], Callable[[Change, Any], None]] = {
    TurnOver: turn_over,
    Settle: settle,
    Unsettle: unsettle,
}
