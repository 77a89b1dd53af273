"""The one folder where questions wait for a person, until they are settled."""

import re
import textwrap
from contextlib import suppress
from pathlib import Path

from taskwarden.core.effects import Closed
from taskwarden.core.errors import Unavailable
from taskwarden.core.questions.question import Choice, Fate, Question, QuestionKind, new_id
from taskwarden.messages import team as messages
from taskwarden.store.ledger import Ledger
from taskwarden.store.questions import changes, rows
from taskwarden.team.checkout import Checkout
from taskwarden.team.git.commits import Commit, FileChange
from taskwarden.team.people import wording
from taskwarden.team.people.wording import Concern
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import ARCHIVE, WAITING, Card, safe_id
from taskwarden.team.queue.documents import free_name, skim
from taskwarden.team.queue.fields import CardStatus
from taskwarden.text.clean import clean, line
from taskwarden.text.secrets import mask

# Nothing runs out while a team waits, and a decision may take a holiday.
_DECISION_TIME = 30 * 86400
_ABOUT = re.compile(r"<!-- task: (.+) -->")
_SETTLED = re.compile(
    r"(?im)^(?:[-*>#]|[^\S\n])*(?:status|状态)\**\s*[:：][*\s]*(?:settled|resolved|answered|done|已确认|已解决|已完成|已答复)"
)


def standstill(card: Card) -> tuple[Concern, str] | None:
    """The reason and the cause, if the card waits for a person."""
    if card.status == CardStatus.FAILED or (card.status == CardStatus.COMPLETED and card.failed):
        return Concern.FAILED, card.error or card.summary
    return (
        (Concern(card.status), card.error)
        if card.status in (CardStatus.BLOCKED, CardStatus.NEEDS_REVIEW)
        else None
    )


def ask(checkout: Checkout, card: Card, reason: Concern, detail: str) -> list[FileChange]:
    """A file for the question, unless one about this task is open already."""
    if any(_subject(skim(file)) == line(card.id, 200) for file in open_questions(checkout)):
        return []
    words = {
        part: said[checkout.settings.language]
        for part, said in wording.about_card(card, reason, detail, checkout.zone).items()
    }
    # Indented, so that an agent's text is shown as text and cannot pass for an answer.
    body = textwrap.indent(f"{words['text']}\n{words['advice']}", "    | ")
    page = mask(f"<!-- task: {line(card.id, 200)} -->\n# {words['title']}: {line(card.title, 200)}\n\n{body}")
    path = free_name(checkout.root, f"{checkout.rules.questions_dir}/task-{safe_id(card.id)}.md")
    return [FileChange(path, None, f"{page}\n".encode())]


def open_questions(checkout: Checkout) -> list[Path]:
    files = (checkout.root / checkout.rules.questions_dir).rglob("*")
    return sorted(file for file in files if file.is_file() and file.name[0] != "." and file.stem != "README")


def is_settled(file: Path, board: Board) -> bool:
    """It says so, its boxes are all ticked, or the task that it is about has moved on."""
    page = skim(file)
    boxes = re.findall(r"(?m)^[^\S\n]*[-*] \[(.)\]", page)
    if _SETTLED.search(page) or (boxes and " " not in boxes):
        return True
    card = board.find(_subject(page)) if _subject(page) else None
    if not card or (
        card.status not in (*WAITING, CardStatus.IN_PROGRESS, CardStatus.COMPLETED, CardStatus.CANCELLED)
    ):
        return False
    if card.status == CardStatus.COMPLETED:
        return not card.failed or card.archived
    reasons = {str(notice.get("reason")) for notice in card.audit_log.notices}
    last = next(reversed(card.sealed_entries), {})
    stopped = reasons & {"blocked", "failed", "needs_review"}
    return card.status == CardStatus.CANCELLED or bool(stopped) or last.get("action") != "human_escalation"


def settled_moves(checkout: Checkout, board: Board) -> list[FileChange]:
    moves: list[FileChange] = []
    for file in open_questions(checkout):
        if is_settled(file, board):
            target = free_name(
                checkout.root, f"{ARCHIVE}/files/questions/{file.name}", [move.path for move in moves]
            )
            moves.append(FileChange(target, None, None, file.relative_to(checkout.root).as_posix()))
    return moves


def stored_form(
    checkout: Checkout, card: Card, reason: Concern, notice: str, words: wording.NoticeParts
) -> Question:
    """The same question for `taskwarden questions`, through which it can be answered."""
    language, now = checkout.settings.language, checkout.clock()
    return Question(
        new_id(notice),
        card.id,
        QuestionKind.TEAM,
        clean(f"{words['title'][language]}: {card.title}\n{words['text'][language]}", 20_000),
        now,
        choices=[Choice([messages.ACCEPT.say(language)])] if reason == Concern.NEEDS_REVIEW else (),
        checkout=str(checkout.root),
        host=checkout.warden.host,
        expires_at=now + max(checkout.settings.general.question_lifetime, _DECISION_TIME),
    )


def replace_stored(ledger: Ledger, question: Question) -> None:
    for earlier in rows.open_ones(ledger.db, question.asked_at, task_id=question.task_id):
        if earlier.checkout == question.checkout:
            changes.follow(ledger, Closed(earlier.id, question.asked_at, Fate.GONE))
    rows.add(ledger.db, question)


def _close_stored(checkout: Checkout) -> None:
    warden, now = checkout.warden, checkout.clock()
    if asked := [one for one in rows.open_ones(warden.db, now) if one.checkout == str(checkout.root)]:
        board = checkout.board()
        for question in asked:
            if not (card := board.find(question.task_id)) or card.archived or not standstill(card):
                with warden.ledger() as ledger:
                    changes.follow(ledger, Closed(question.id, now, Fate.DESK))


def archive_settled(checkout: Checkout) -> None:
    with suppress(Unavailable):
        _close_stored(checkout)

    def draft() -> Commit | None:
        moves = settled_moves(checkout, checkout.board())
        return Commit(checkout.housekeeping("archive settled questions"), moves) if moves else None

    if open_questions(checkout) and draft():
        checkout.committer.commit(draft)


def _subject(page: str) -> str:
    found = _ABOUT.match(page)
    return found[1] if found else ""
