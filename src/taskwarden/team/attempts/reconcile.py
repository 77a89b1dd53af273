"""Catching up with whatever happened while no round was watching: reports, crashes and lapsed claims."""

from taskwarden.core.task import Process
from taskwarden.messages.words import say
from taskwarden.system.processes import alive
from taskwarden.team.attempts import running, verify
from taskwarden.team.attempts.claims import expires_at
from taskwarden.team.checkout import Checkout
from taskwarden.team.layout import note_history
from taskwarden.team.people import decisions, notices, questions
from taskwarden.team.queue.board import ADOPTION, Board
from taskwarden.team.queue.card import TASKS, Card, file_key
from taskwarden.team.queue.fields import CardStatus, text
from taskwarden.text.clean import Json


def why_dead(checkout: Checkout, held: Json) -> str | None:
    """Why nobody can still be working under this claim."""
    if held.get("home") == checkout.identity and isinstance(held.get("pid"), int):
        return None if alive(Process(held["pid"], text(held.get("started")))) else say("its round crashed")
    return say("its claim ran out") if expires_at(held, checkout) < checkout.clock() else None


def reconcile(checkout: Checkout) -> Board:
    """Pull, close the claims that are over, verify what says completed, and tell whoever must know."""
    checkout.committer.sync()
    board = adopted_board(checkout)
    if any([_close_claims(checkout, card) for card in _all_cards(board)]):  # noqa: C419
        board = checkout.board()
    slipped = _slipped_into_archive(checkout, board)
    for card in _all_cards(board):
        doubtful = card.path in slipped or not board.is_trusted(card)
        if card.status == CardStatus.COMPLETED and not card.audit_log.claims and doubtful:
            with notices.confined(checkout, card):
                verify.verify(checkout, card)
    decisions.take_written_answers(checkout)
    notices.tell_of_standstills(checkout)
    questions.archive_settled(checkout)
    return checkout.board()


def adopted_board(checkout: Checkout) -> Board:
    """The board, once it is settled which of its statuses are history."""
    if (board := checkout.board()).history is not None:
        return board
    note_history(checkout)
    return checkout.board()


def _all_cards(board: Board) -> list[Card]:
    """An agent may move its own task to the archive before anyone has verified it."""
    archived = {card.path: card for card in board.archive.values() if board.find(card.id) is card}
    return [*board.cards.values(), *archived.values()]


def _slipped_into_archive(checkout: Checkout, board: Board) -> set[str]:
    """Archived cards that nobody verified, though they were in the queue after its history was settled."""
    unproven = [
        card for card in board.archive.values() if not (card.audit_log.verified or board.is_history(card))
    ]
    repo, prefix = checkout.repo, checkout.committer.prefix
    settled = unproven and repo.ask("log", "-1", "--format=%H", "--", prefix + ADOPTION)
    if not settled:
        return set()
    deleted = ("--no-renames", "--diff-filter=D", "--name-only")
    left = repo.names("log", *deleted, "--format=", f"{settled}..", "--", prefix + TASKS)
    left += repo.names("diff", *deleted, "HEAD", "--", prefix + TASKS)
    keys = set(map(file_key, left))
    return {card.path for card in unproven if file_key(card.path) in keys}


def _close_claims(checkout: Checkout, card: Card) -> bool:
    closed = False
    for held in card.audit_log.claims.values():
        cause = why_dead(checkout, held)
        # A live round concludes its own attempts. An agent that pulled its work has no round.
        if cause or (card.status != CardStatus.IN_PROGRESS and not held.get("pid")):
            name = text(held["agent"])
            running.end_orphan(checkout, held)
            why = cause or say("it gave the task back")
            ending = running.Ending(say("{agent} was lost: {why}", agent=name, why=why))
            with notices.confined(checkout, card):
                verify.conclude(checkout, card, name, ending)
            running.close_attempt(checkout, held, checkout.reread(card), ending)
            closed = True
    return closed
