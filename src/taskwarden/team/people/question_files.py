"""The files in which questions wait for a person, until they are settled."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from taskwarden.config.team_folders import ARCHIVE, Folders
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import joined, say
from taskwarden.team.checkout import Checkout, signers
from taskwarden.team.git.commits import FileChange, uncommitted
from taskwarden.team.people import wording
from taskwarden.team.people.wording import Concern
from taskwarden.team.queue.board import Board, read_bytes
from taskwarden.team.queue.card import Card, safe_id
from taskwarden.team.queue.documents import free_name, read_text, skim
from taskwarden.team.queue.draft import NOTE_LIMIT
from taskwarden.team.queue.question_page import QuestionPage, read_page, write_page
from taskwarden.text.clean import clean
from taskwarden.text.dates import read_time
from taskwarden.text.secrets import mask

_ARCHIVES = {"archive", "归档"}
_ABOUT_OPEN_WORK = (
    Concern.OVERDUE,
    Concern.LONG_PENDING,
    Concern.NO_AGENT,
    Concern.STUCK,
    Concern.DEAD_CLAIM,
)
_ANSWERED = ("answered", "已答复")
_TEXTS = (".md", ".markdown", ".txt")


class QuestionFile(NamedTuple):
    path: str  # from the root of the checkout
    page: QuestionPage
    card: Card | None
    unreadable: str = ""

    @property
    def is_stale(self) -> bool:
        """It shows an earlier question than the one that its task waits on."""
        return bool(self.card and 0 < self.page.number < self.card.question_number)

    @property
    def said(self) -> str:
        """What a person has answered, if the card does not have that yet."""
        # "已答复" with no answer is not yet one.
        said = self.page.answer or ("" if self.page.mark.lower() in _ANSWERED else self.page.mark)
        known = (one["note"] for one in self.card.decisions) if self.card else ()
        return "" if (self.is_stale or not waits(self.card)) and clean(said, NOTE_LIMIT) in known else said


def waits(card: Card | None) -> bool:
    """Whether a person has been asked about the card as it stands."""
    if not card or card.archived:
        return False
    asked = any(notice.get("reason") in _ABOUT_OPEN_WORK for notice in card.audit_log.notices)
    return bool(wording.standstill(card)) or (asked and card.is_open)


def ask(checkout: Checkout, card: Card, reason: Concern, detail: str) -> list[FileChange]:
    """A task's file gets its latest question. One in which a person has written is left as it is."""
    words = wording.about_card(card, reason, detail, checkout.zone)
    heading, text = joined(": ", (words.title, card.title)), f"{words.text}\n{words.advice}"
    page = mask(write_page(card.id, card.question_number, heading, text)).encode()
    for file in _open_files(checkout.root, checkout.folders):
        if (earlier := read_page(skim(file))).task_id == card.id:
            path = file.relative_to(checkout.root).as_posix()
            if earlier.untouched:
                return [FileChange(path, read_bytes(file), page)]
            if earlier.number in (0, card.question_number):
                return []
    folder = checkout.folders.questions
    changes = [FileChange(free_name(checkout.root, f"{folder}/task-{safe_id(card.id)}.md"), None, page)]
    # Other clones know the team's own folder only by finding it, and git keeps no empty one.
    if folder in checkout.folders.adopted and not (checkout.root / folder / ".gitkeep").exists():
        changes.append(FileChange(f"{folder}/.gitkeep", None, b""))
    return changes


def exist(checkout: Checkout) -> bool:
    return any(_open_files(checkout.root, checkout.folders))


def open_questions(folders: Folders, board: Board) -> list[QuestionFile]:
    return [_read(board, file) for file in _open_files(board.root, folders)]


def _open_files(root: Path, folders: Folders) -> Iterator[Path]:
    for folder in (root / name for name in folders.all_questions):
        for file in sorted(folder.rglob("*")):
            archived = _ARCHIVES.intersection(file.relative_to(folder).parent.parts)
            if file.is_file() and file.name[0] != "." and file.stem.upper() != "README" and not archived:
                yield file


def _read(board: Board, file: Path) -> QuestionFile:
    """A file that someone else has written is about a task if it is named after it."""
    try:
        text, unreadable = read_text(file) if file.suffix.lower() in _TEXTS else "", ""
    except Refusal as error:
        text, unreadable = "", str(error)
    page = read_page(text)
    names = [page.task_id] if page.task_id else [file.stem, "-".join(file.stem.split("-")[:2])]
    card = next(filter(None, map(board.find, names)), None)
    return QuestionFile(file.relative_to(board.root).as_posix(), page, card, unreadable)


def answered_and_moved(checkout: Checkout, board: Board, card: Card) -> QuestionFile | None:
    """The card's question, if someone has answered it and put it in an archive in one go."""
    if not (asked := card.question):
        return None
    repo, about = checkout.repo, f"<!-- task: {card.id} -->"
    found = repo.ask("grep", "-lzF", "-e", about, "--", checkout.committer.prefix or ".") or ""
    for path in filter(None, found.split("\0")):
        file = _read(board, repo.top / path)
        earlier = clean(file.said, NOTE_LIMIT) in (one["note"] for one in card.decisions)
        with contextlib.suppress(ValueError):
            moved_at = int(repo.run("log", "-1", "--format=%ct", "--", path))
            if (
                file.said
                and not (earlier or file.is_stale)
                and moved_at >= read_time(asked.get("at"), checkout.zone)
            ):
                return file
    return None


def why_not_taken(checkout: Checkout, file: QuestionFile) -> str:
    """An answer counts once a person has committed it: until then it may be half typed."""
    path = checkout.committer.prefix + file.path
    if path in checkout.repo.dirty():
        return uncommitted(file.path)
    author, _, subject = checkout.repo.run("log", "-1", "--format=%an%n%s", "--", path).partition("\n")
    if agents := sorted(filter(checkout.rules.member, signers(author, subject))):
        return say(
            "{file} was last written by {agent}, and only a person can answer",
            file=file.path,
            agent=agents[0],
        )
    return ""


def is_settled(file: QuestionFile) -> bool:
    """One about a task is settled only when that has moved on, with any answer in its `audit`."""
    if file.unreadable:
        return False
    if not (card := file.card):
        return bool(file.page.mark or file.page.ticked)
    if not (card.is_open or wording.standstill(card)) or card.archived:
        return bool(file.page.task_id or file.page.answer or file.page.mark or file.page.ticked)
    if file.is_stale:
        return not file.said
    last = next(reversed(card.sealed_entries), {})
    moved_on = not waits(card) or (not wording.standstill(card) and last.get("action") != "human_escalation")
    return moved_on and not file.said and bool(file.page.task_id or file.page.answer or file.page.mark)


def archiving(checkout: Checkout, files: list[QuestionFile]) -> list[FileChange]:
    moves: list[FileChange] = []
    for file in files:
        wanted = f"{ARCHIVE}/files/questions/{Path(file.path).name}"
        # With its content, so that the move is shared even if the answer was committed and not pushed.
        data = (checkout.root / file.path).read_bytes()
        moves.append(
            FileChange(free_name(checkout.root, wanted, [one.path for one in moves]), data, data, file.path)
        )
    return moves
