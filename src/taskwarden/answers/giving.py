"""The one way in which a question is answered."""

import re
import time
from collections.abc import Iterable

from taskwarden.agents.base import agent_named
from taskwarden.agents.route import NotWoken
from taskwarden.answers import delivering
from taskwarden.core.errors import Refusal, described
from taskwarden.core.links import TaskLink
from taskwarden.core.questions.question import DIALOGS, Answer, Fate, Question, checked
from taskwarden.core.questions.rules import Settle, Unsettle
from taskwarden.messages import answers as messages
from taskwarden.store.ledger import Ledger
from taskwarden.store.questions import changes, rows
from taskwarden.store.search import short_ids
from taskwarden.system import answer_pipe, processes
from taskwarden.text.clean import clean, line
from taskwarden.text.secrets import mask
from taskwarden.warden import Warden

# A dialog's hook starts a moment after its request is known.
_HOOK_START = 2.0


def listed(warden: Warden, task_id: str | None = None) -> list[Question]:
    """The open ones that something waits for, oldest first."""
    found = rows.open_ones(warden.db, warden.now(), task_id=task_id)
    return [rows.as_it_stands(question, warden.host) for question in found if not question.optional]


def by_id(warden: Warden, typed: str) -> list[Question]:
    """Closed ones count too, so that an old id never comes to mean a new question."""
    prefix = typed.strip().lower()
    return rows.starting_with(warden.db, prefix) if re.fullmatch("[0-9a-f]{4,16}", prefix) else []


def find(warden: Warden, typed: str) -> Question:
    """By its id or a prefix of that, or as the one open question of a task."""
    db, typed = warden.db, clean(typed.strip(), 200, by_randomness=False)
    last = rows.latest(db, typed)
    found = [] if last else by_id(warden, typed)
    if not found:
        task_id = typed if last else short_ids.complete(db, typed, warden.settings.language)
        if not task_id:
            raise Refusal(messages.NO_QUESTION.say(id=line(typed, 80)))
        found = rows.open_ones(db, warden.now(), task_id=task_id) or list(
            filter(None, [rows.latest(db, task_id)])
        )
        if not found:
            raise Refusal(messages.NONE_OPEN.say(id=task_id))
    if len(found) > 1:
        raise Refusal(messages.SEVERAL.say(id=typed, ids=", ".join(one.id for one in found)))
    return found[0]


def give(warden: Warden, question: Question, answer: Answer) -> Question:
    """The first answer wins. Whoever calls this has made sure that a person gave it. Raises Refusal."""
    _catch_up(warden, question)
    if question.kind not in DIALOGS and question.host != warden.host:
        raise Refusal(messages.ELSEWHERE.say(host=question.host))
    with warden.ledger() as ledger:
        task, now = ledger.get(question.task_id), warden.now()
        question = rows.as_it_stands(rows.get(ledger.db, question.id, lock=True) or question, warden.host)
        local = task and task.running and task.host == warden.host and question.kind in DIALOGS
        if (
            task
            and local
            and task.process
            and not processes.alive(task.process)
            and question.fate == Fate.OPEN
        ):
            question = question._replace(fate=Fate.GONE)
        answer = checked(question, answer._replace(by=line(clean(answer.by, 200), 200)), now)
        changes.settle(ledger, Settle(question.task_id, now, question.id, Fate.ANSWERED, answer))
        if (
            task
            and question.kind in DIALOGS
            and (agent := agent_named(ledger.settings, task.links.get(TaskLink.PROGRAM, "")))
        ):
            agent.answered(ledger, question, answer, now)
            if mask(answer.text) != answer.text:  # before the hook can see the masked one
                answer_pipe.poke(warden.settings.home, question.id, answer.text)
    if question.kind in DIALOGS:
        answer_pipe.poke(warden.settings.home, question.id)
    else:
        _deliver(warden, question, answer)
    return question._replace(
        fate=Fate.ANSWERED, answer=answer._replace(text=mask(answer.text)), closed_at=now
    )


def _catch_up(warden: Warden, question: Question) -> None:
    """The desk may have answered an instant ago, which only the agent's files and processes show."""
    deadline = time.monotonic() + min(question.asked_at + _HOOK_START - warden.now(), _HOOK_START)
    while (
        question.kind in DIALOGS
        and question.fate == Fate.OPEN
        and question.obstacle
        and time.monotonic() < deadline
    ):
        time.sleep(0.05)
        question = rows.get(warden.db, question.id) or question
    warden.drain()
    look_at_the_desk(warden, [question])


def look_at_the_desk(warden: Warden, questions: Iterable[Question]) -> None:
    for task_id in {question.task_id for question in questions if question.kind in DIALOGS}:
        task = warden.find(task_id)
        agent = task and agent_named(warden.settings, task.links.get(TaskLink.PROGRAM, ""))
        if agent and task and task.running and task.host == warden.host:
            agent.poll_task(warden, task)


def _deliver(warden: Warden, question: Question, answer: Answer) -> None:
    try:
        delivering.deliver(warden, question, answer)
    except BaseException as error:
        why = mask(str(error) if isinstance(error, NotWoken) else described(error))
        with warden.ledger() as ledger:
            _open_again(ledger, question, why, warden.now())
        if not isinstance(error, Exception):
            raise
        raise Refusal(messages.UNDELIVERED.say(why=why)) from None


def _open_again(ledger: Ledger, question: Question, why: str, now: float) -> None:
    if question.checkout:
        rows.save(ledger.db, question)
    else:
        ledger.apply(Unsettle(question.task_id, now, question.id, why))
