"""Moving what is finished, temporary, outdated or duplicated into the archive. Nothing is deleted."""

import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import PurePosixPath
from typing import NamedTuple

from taskwarden.team.checkout import Checkout
from taskwarden.team.git.commits import Commit, FileChange
from taskwarden.team.people import questions
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import ARCHIVE, FINISHED, FOLDER, Card
from taskwarden.team.queue.documents import free_name, skim
from taskwarden.team.queue.fields import CardStatus

_DOCUMENTS = (".md", ".markdown", ".pdf", ".doc", ".docx", ".xlsx", ".pptx")
# Every folder may have its own, under the same name and title.
_FIXTURES = (
    "readme",
    "soul",
    "identity",
    "agents",
    "claude",
    "skill",
    "index",
    "license",
    "changelog",
    "user",
)
_FENCED = re.compile(r"(?ms)^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)")
_COPY = re.compile(r"(?:\s*[(（]\d{1,2}[)）]|[\s_-]+copy(?: \d+)?|[\s_-]*副本\d*|[\s_-]+v\d+)+$")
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
        return Commit(checkout.housekeeping(f"archive {len(changes)} files"), changes) if changes else None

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
        yield Move(card.path, f"{ARCHIVE}/{PurePosixPath(card.path).name}", f"{card.status} task")
        results = set(card.output_docs).intersection(files) if checkout.rules.results_archive else ()
        for path in map(PurePosixPath, sorted(results) if card.status == CardStatus.COMPLETED else ()):
            yield Move(
                str(path),
                str(path.parent / checkout.rules.results_archive / path.name),
                f"result of {card.id}",
            )
    for move in questions.settled_moves(checkout, board):
        yield Move(move.source, move.path, "settled question")
    clutter = {}
    for name in files:
        if any(
            fnmatch(PurePosixPath(name).name.lower(), pattern.lower()) for pattern in checkout.rules.temporary
        ):
            clutter[name] = "temporary file"
        elif _OUTDATED.search(_opening(checkout, name)):
            clutter[name] = "marked as outdated"
    clutter |= _older_twins(checkout, [name for name in files if name not in clutter])
    yield from (
        Move(name, f"{checkout.rules.archive_dir}/{name}", reason) for name, reason in clutter.items()
    )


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
    apart = (f"{FOLDER}/", f"{rules.archive_dir}/", f"{rules.questions_dir}/")
    archives = {"archive", "归档", rules.results_archive}
    found = []
    for name in sorted({name.removeprefix(prefix) for name in listed} - {rules.broadcast_file}):
        file, folders = checkout.root / name, PurePosixPath(name).parent.parts
        hidden = any(folder.startswith(".") or folder in archives for folder in folders)
        if not hidden and not name.startswith(apart) and file.is_file() and not file.is_symlink():
            found.append(name)
    return found


def _older_twins(checkout: Checkout, files: list[str]) -> dict[str, str]:
    """In one folder a name or a title makes twins; across folders it takes both."""
    groups: dict[tuple[object, ...], list[str]] = defaultdict(list)
    for name in files:
        path = PurePosixPath(name.casefold())
        if path.suffix not in _DOCUMENTS or path.name.partition(".")[0] in _FIXTURES:
            continue
        stem, opening = _COPY.sub("", path.stem) + path.suffix, _opening(checkout, name)
        groups["name", path.parent, stem].append(name)
        if title := re.search(r"(?m)^(?:# +|title: *)(\S.*)", _FENCED.sub("", opening)):
            words = " ".join(title[1].casefold().strip("\"' ").split())
            groups["title", path.parent, words].append(name)
            groups["name and title", stem, words].append(name)
    older: dict[str, str] = {}
    dirty = checkout.repo.dirty() if groups else set()
    for (sameness, *_), twins in groups.items():
        if len(twins) > 1:
            *rest, newest = sorted(twins, key=lambda name: _age(checkout, name, dirty))
            older |= {
                name: f"older than {newest}, by the same {sameness}" for name in rest if name not in older
            }
    return older


def _age(checkout: Checkout, name: str, dirty: set[str]) -> tuple[float, float, str]:
    """A clone dates every file by when it was made, so a committed file goes by its last commit."""
    path, changed = checkout.committer.prefix + name, (checkout.root / name).stat().st_mtime
    committed = None if path in dirty else checkout.repo.ask("log", "-1", "--format=%at", "--", path)
    return float(committed or changed), changed, name


def _opening(checkout: Checkout, name: str) -> str:
    return skim(checkout.root / name, 1000) if name.lower().endswith((".md", ".markdown")) else ""
