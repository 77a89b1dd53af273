"""Moving what is finished, temporary, outdated or duplicated into the archive. Nothing is deleted."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import PurePosixPath
from typing import NamedTuple

from taskwarden.config.team_folders import ARCHIVE, FOLDER
from taskwarden.messages.words import say
from taskwarden.team.checkout import Checkout
from taskwarden.team.git.commits import Commit, FileChange
from taskwarden.team.people import questions
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import FINISHED, Card
from taskwarden.team.queue.documents import free_name
from taskwarden.team.queue.duplicates import older_copies, opening
from taskwarden.team.queue.fields import CardStatus
from taskwarden.team.queue.labels import label

_OUTDATED = re.compile(
    r"(?im)^(?:status|状态) *[:：] *(?:obsolete|expired|disproved|已?(?:过期|失效|作废|证伪)) *$"
)


class Move(NamedTuple):
    source: str
    target: str
    reason: str


def tidy(checkout: Checkout, *, apply: bool) -> list[Move]:
    moves: list[Move] = []

    def draft() -> Commit | None:
        board = checkout.board()
        moves[:] = _plan(checkout, board)
        targets = {move.source: move.target for move in moves}
        cards = {card.path: card for card in board.cards.values()}
        changes = []
        for source, target in targets.items():
            if card := cards.get(source):
                edit = checkout.draft(card)
                if targets.keys() & card.output_docs:
                    edit.set("output_docs", [targets.get(doc, doc) for doc in card.output_docs])
                edit.log("archived")
                changes += edit.changes(moved_to=target)
            else:
                changes.append(FileChange(target, None, None, source))
        return (
            Commit(checkout.housekeeping(say("archive {n} file|archive {n} files", n=len(changes))), changes)
            if changes
            else None
        )

    if apply:
        checkout.committer.commit(draft)
        return moves
    return _plan(checkout, checkout.board())


def _plan(checkout: Checkout, board: Board) -> list[Move]:
    moves: dict[str, Move] = {}
    taken: set[str] = set()
    for source, wanted, reason in _candidates(checkout, board):
        if source not in moves:
            moves[source] = Move(source, free_name(checkout.root, wanted, taken), reason)
            taken.add(moves[source].target)
    return list(moves.values())


def _candidates(checkout: Checkout, board: Board) -> Iterator[Move]:
    finished = [card for card in board.cards.values() if _is_finished(board, card)]
    open_cards = [card for card in board.cards.values() if not _is_finished(board, card)]
    needed = [
        *open_cards,
        *filter(None, (board.find(name) for card in open_cards for name in card.depends_on)),
    ]
    in_use = {str(PurePosixPath(doc)) for card in needed for doc in card.output_docs}
    files = [path for path in _working_files(checkout) if path not in in_use]
    for card in finished:
        yield Move(
            card.path,
            f"{ARCHIVE}/{PurePosixPath(card.path).name}",
            say("{status} task", status=label(card.status)),
        )
        results = set(card.output_docs).intersection(files) if checkout.rules.results_archive else ()
        for path in map(PurePosixPath, sorted(results) if card.status == CardStatus.COMPLETED else ()):
            yield Move(
                str(path),
                str(path.parent / checkout.rules.results_archive / path.name),
                say("result of {id}", id=card.id),
            )
    for move in questions.settled_moves(checkout, board):
        yield Move(move.source, move.path, say("settled question"))
    clutter: dict[str, str] = {}
    for name in files:
        if any(
            fnmatch(PurePosixPath(name).name.lower(), pattern.lower()) for pattern in checkout.rules.temporary
        ):
            clutter[name] = say("temporary file")
        elif _OUTDATED.search(opening(checkout.root / name)):
            clutter[name] = say("marked as outdated")
    dirty, rest = checkout.repo.dirty(), [name for name in files if name not in clutter]
    for name, newer in older_copies(checkout.root, rest, lambda name: _age(checkout, name, dirty)).items():
        clutter[name] = say("an older copy of {file}", file=newer)
    yield from (Move(name, f"{checkout.folders.archive}/{name}", reason) for name, reason in clutter.items())


def _is_finished(board: Board, card: Card) -> bool:
    if card.status == CardStatus.COMPLETED:
        return board.is_trusted(card) and (not card.failed or board.is_history(card))
    return card.status in FINISHED and not card.audit_log.claims


def _working_files(checkout: Checkout) -> list[str]:
    """Tracked and untracked files, outside the team's own folders, the archives and hidden folders."""
    rules, prefix = checkout.rules, checkout.committer.prefix
    listed = checkout.repo.names(
        "ls-files", "--cached", "--others", "--exclude-standard", "--", prefix or "."
    )
    apart = tuple(f"{name}/" for name in (FOLDER, checkout.folders.archive, *checkout.folders.all_questions))
    archives = {"archive", "归档", rules.results_archive}
    found = []
    for name in sorted({name.removeprefix(prefix) for name in listed} - {rules.broadcast_file}):
        file, folders = checkout.root / name, PurePosixPath(name).parent.parts
        hidden = any(folder.startswith(".") or folder in archives for folder in folders)
        if not hidden and not name.startswith(apart) and file.is_file() and not file.is_symlink():
            found.append(name)
    return found


def _age(checkout: Checkout, name: str, dirty: set[str]) -> tuple[float, float, str]:
    """A clone dates every file by when it was made, so a committed file goes by its last commit."""
    path, changed = checkout.committer.prefix + name, (checkout.root / name).stat().st_mtime
    committed = None if path in dirty else checkout.repo.ask("log", "-1", "--format=%at", "--", path)
    return float(committed or changed), changed, name
