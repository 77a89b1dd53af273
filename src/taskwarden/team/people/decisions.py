"""A task that has stopped for a person, as a question; and their answer, as a change to its file."""

from pathlib import Path

from taskwarden.core.errors import Refusal
from taskwarden.core.questions.question import Answer, Question, pick
from taskwarden.messages import team as messages
from taskwarden.team.checkout import Checkout
from taskwarden.team.commands import edits
from taskwarden.team.people import questions
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.draft import Draft
from taskwarden.team.queue.fields import CardStatus
from taskwarden.warden import Warden


def decide(warden: Warden, question: Question, answer: Answer) -> None:
    """A review's one option accepts the work. Any text reopens the task, and goes into its agent's prompt."""
    checkout = Checkout(Path(question.checkout), warden)
    if answer.action == "choose" or pick(question.choices, [answer.text]):
        edits.accept(checkout, question.task_id, answer.by)
        return

    def reopen(draft: Draft, board: Board) -> None:
        if not questions.standstill(card := draft.original) or card.archived:
            raise Refusal(messages.MOVED_ON.say(warden.settings.language, id=card.id, status=card.status))
        draft.set_status(CardStatus.PENDING)
        draft.log("reopened", note=answer.text, decided_by=answer.by)

    checkout.amend(question.task_id, reopen, by=edits.PERSON)
    questions.archive_settled(checkout)
