"""A task that has stopped for a person, as a question in the store; and closing what is settled."""

from contextlib import suppress

from taskwarden.core.effects import Closed
from taskwarden.core.errors import Unavailable
from taskwarden.core.questions.question import Choice, Fate, Question, QuestionKind, new_id
from taskwarden.messages.words import joined, say
from taskwarden.store.ledger import Ledger
from taskwarden.store.questions import changes, rows
from taskwarden.team.checkout import Checkout
from taskwarden.team.git.commits import Commit, FileChange
from taskwarden.team.people import question_files, wording
from taskwarden.team.people.wording import Concern, standstill
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import Card
from taskwarden.text.clean import clean

# Nothing runs out while a team waits, and a decision may take a holiday.
_DECISION_TIME = 30 * 86400


def stored_form(
    checkout: Checkout, card: Card, reason: Concern, notice: str, words: wording.NoticeParts
) -> Question:
    """The same question for `taskwarden questions`, through which it can be answered."""
    now = checkout.clock()
    return Question(
        new_id(notice),
        card.id,
        QuestionKind.TEAM,
        clean(joined("\n", (joined(": ", (words.title, card.title)), words.text)), 20_000),
        now,
        choices=[Choice([say("Accept")])] if reason == Concern.NEEDS_REVIEW else (),
        checkout=str(checkout.root),
        host=checkout.warden.host,
        expires_at=now + max(checkout.settings.general.question_lifetime, _DECISION_TIME),
    )


def replace_stored(ledger: Ledger, question: Question) -> None:
    if rows.get(ledger.db, question.id):
        return
    for earlier in rows.open_ones(ledger.db, question.asked_at, task_id=question.task_id):
        if earlier.checkout == question.checkout:
            changes.follow(ledger, Closed(earlier.id, question.asked_at, Fate.GONE))
    rows.add(ledger.db, question)


def is_current(question: Question, card: Card | None) -> bool:
    """Another clone may have answered it, and the task may have stopped again for something else."""
    if not card or card.archived or not standstill(card):
        return False
    return any(new_id(str(one.get("notice"))) == question.id for one in card.audit_log.notices)


def _close_stored(checkout: Checkout) -> None:
    warden, now = checkout.warden, checkout.clock()
    if asked := [one for one in rows.open_ones(warden.db, now) if one.checkout == str(checkout.root)]:
        board = checkout.board()
        for question in asked:
            if not is_current(question, board.find(question.task_id)):
                with warden.ledger() as ledger:
                    changes.follow(ledger, Closed(question.id, now, Fate.DESK))


def archive_settled(checkout: Checkout) -> None:
    with suppress(Unavailable):
        _close_stored(checkout)

    def draft() -> Commit | None:
        moves = settled_moves(checkout, checkout.board())
        return Commit(checkout.housekeeping(say("archive settled questions")), moves) if moves else None

    if question_files.exist(checkout) and draft():
        checkout.committer.commit(draft)


def settled_moves(checkout: Checkout, board: Board) -> list[FileChange]:
    """One that a person is typing in stays where it is."""
    settled = list(filter(question_files.is_settled, question_files.open_questions(checkout.folders, board)))
    prefix = checkout.committer.prefix
    edited = checkout.repo.edited(prefix or ".") if settled and checkout.repo.head() else set()
    return question_files.archiving(checkout, [file for file in settled if prefix + file.path not in edited])
