"""Getting a written answer to an agent that has no dialog open, or into a team's files."""

from taskwarden.agents.route import NotWoken, Wakeup
from taskwarden.core.events import Remark
from taskwarden.core.links import TaskLink
from taskwarden.core.questions.question import Answer, Question
from taskwarden.messages import answers as messages
from taskwarden.messages.words import say
from taskwarden.registry import TEAM_DECISIONS, load
from taskwarden.store.outbox import new_id
from taskwarden.text.clean import plain
from taskwarden.wake import awaited
from taskwarden.warden import Warden

_QUITS = ("exit", "quit")


def deliver(warden: Warden, question: Question, answer: Answer) -> None:
    """Raises NotWoken or Refusal."""
    if question.checkout:
        load(TEAM_DECISIONS)(warden, question, answer)
        return
    settings, task = warden.settings, warden.get(question.task_id)
    if not (route := settings.registry.route(task.links.get(TaskLink.PROGRAM, ""))):
        raise NotWoken(messages.NO_ROUTE.say())
    wakeup = Wakeup(id=new_id(), task=task, text=as_prompt(answer.text), settings=settings)
    how = route.reply(wakeup)
    with warden.ledger() as ledger:
        ledger.apply(Remark(task.id, warden.now(), say("reply: {how}", how=how)))
        awaited.adopt(ledger, task.id, wakeup.started, warden.now())


def as_prompt(text: str) -> str:
    """An agent takes a first / or ! for a command, some words too, and a last backslash for a new line."""
    text = plain(text.encode(errors="replace").decode()).strip()
    harmless = text[:1].isalnum() and text.casefold() not in _QUITS
    return ("" if harmless else messages.REPLY_PREFIX.say()) + text + " ." * text.endswith("\\")
