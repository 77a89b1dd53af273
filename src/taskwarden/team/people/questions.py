"""The one folder where questions wait for a person, until they are settled."""

import re
import textwrap
from pathlib import Path

from taskwarden.team.checkout import Checkout
from taskwarden.team.git.commits import Commit, FileChange
from taskwarden.team.people import wording
from taskwarden.team.people.wording import Concern
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import ARCHIVE, WAITING, Card, safe_id
from taskwarden.team.queue.documents import free_name, skim
from taskwarden.team.queue.fields import CardStatus
from taskwarden.text.clean import line
from taskwarden.text.secrets import mask

_ABOUT = re.compile(r"<!-- task: (.+) -->")
_SETTLED = re.compile(
    r"(?im)^(?:[-*>#]|[^\S\n])*(?:status|状态)\**\s*[:：][*\s]*(?:settled|resolved|answered|done|已确认|已解决|已完成|已答复)"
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


def archive_settled(checkout: Checkout) -> None:
    def draft() -> Commit | None:
        moves = settled_moves(checkout, checkout.board())
        return Commit(checkout.housekeeping("archive settled questions"), moves) if moves else None

    if open_questions(checkout) and draft():
        checkout.committer.commit(draft)


def _subject(page: str) -> str:
    found = _ABOUT.match(page)
    return found[1] if found else ""
