"""The board: every card of one checkout, and the files that could not be read."""

import errno
import os
from collections.abc import Iterator, Mapping
from datetime import tzinfo
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from taskwarden.config.team_folders import ARCHIVE, FOLDER
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import joined, say
from taskwarden.system import os_errors
from taskwarden.team.queue import fields
from taskwarden.team.queue.card import TASKS, BadField, Card, file_key, read_card

ADOPTION = f"{FOLDER}/taskwarden.json"
_TIDIED = f"{ARCHIVE}/files"
_USUAL_FILE = 32_000


class Problem(NamedTuple):
    file: str
    error: str


class Board:
    """The cards of an `earlier` board are used again where their files have not changed."""

    def __init__(
        self,
        root: Path,
        zone: tzinfo | None = None,
        baselines: Mapping[str, str] = {},
        earlier: "Board | None" = None,
    ) -> None:
        self._known = {card.path: card for card in earlier.cards.values()} if earlier else {}
        self.root, self.zone, self.baselines = root, zone, baselines
        self.cards: dict[str, Card] = {}
        self.problems: list[Problem] = []
        self.broken: dict[str, str] = {}  # by key, the file that cannot be used
        self.bad_fields: dict[str, str] = {}  # by file, the field that cannot be read
        self._by_name: dict[str, Card] = {}
        for card in self._read(TASKS):
            self._add(card)
        self.history, self._found = self._read_adoption()

    def find(self, task_id: str) -> Card | None:
        """The card that an id or a file name refers to, in the queue or else in the archive."""
        key = fields.id_key(task_id)
        card = self.cards.get(key) or self._by_name.get(key)
        return card if card or key in self.broken else self.archive.get(key)

    def get(self, task_id: str) -> Card:
        if card := self.find(task_id):
            return card
        if file := self.broken.get(fields.id_key(task_id)):
            raise Refusal(joined(": ", (file, dict(self.problems)[file])))
        raise Refusal(say("Task {id} not found in {folder}", id=task_id, folder=TASKS))

    @cached_property
    def archive(self) -> dict[str, Card]:
        """Read only when asked for, so that a long past costs nothing."""
        cards = list(self._read(ARCHIVE))
        return {file_key(card.path): card for card in cards} | {card.key: card for card in cards}

    def is_history(self, card: Card) -> bool:
        """Whether the card already stood like this when taskwarden was adopted."""
        then = self._found.get(card.key, card.status) if self.history is None else self.history.get(card.key)
        return then == card.status and not card.audit_log.managed

    def is_trusted(self, card: Card) -> bool:
        """Whether a completed card needs no more verifying."""
        audit_log = card.audit_log
        if audit_log.verified:
            return True
        return not (audit_log.claims or audit_log.reports) if card.archived else self.is_history(card)

    def _read(self, folder: str) -> Iterator[Card]:
        try:
            # Opening each file from its folder is quicker than by its path.
            inside = os.open(self.root / folder, os.O_RDONLY | os.O_DIRECTORY)
        except (FileNotFoundError, NotADirectoryError):
            return
        try:
            for entry in sorted(os.scandir(inside), key=attrgetter("name")):
                name = entry.name
                path = f"{folder}/{name}"
                if name[0] == "." or path == _TIDIED:
                    continue
                try:
                    if entry.is_dir(follow_symlinks=False):
                        yield from self._read(path)
                    # Unlike `is_file`, `stat` complains of a link that leads nowhere.
                    elif name[-5:].lower() == ".json" and (entry.is_file() or S_ISREG(entry.stat().st_mode)):
                        data, known = read_bytes(name, inside), self._known.get(path)
                        yield known if known and known.data == data else read_card(path, data, self.zone)
                except OSError as error:
                    if entry.is_symlink() and error.errno in (errno.ELOOP, errno.ENOENT):
                        self._reject(path, say("a link that leads to no file"), file_key(path))
                    elif error.errno != errno.ENOENT:  # else archived or renamed since it was listed
                        self._reject(path, os_errors.reason(error), file_key(path))
                except ValueError as error:
                    self._reject(path, str(error), file_key(path))
                    if isinstance(error, BadField):
                        self.bad_fields[path] = error.field
        finally:
            os.close(inside)

    def _add(self, card: Card) -> None:
        if card.key in self.broken:
            self._reject(card.path, _shared_id(card, self.broken[card.key]), card.key)
        elif twin := self.cards.pop(card.key, None):
            # A copied file: the one that is named after the id keeps it.
            self._by_name.pop(file_key(twin.path), None)
            owners = [one for one in (twin, card) if file_key(one.path) == card.key]
            for one, other in ((twin, card), (card, twin)):
                if len(owners) == 1 and one is owners[0]:
                    self.cards[one.key] = one
                else:
                    key = file_key(one.path) if len(owners) == 1 else one.key
                    self._reject(one.path, _shared_id(one, other.path), key)
        else:
            self.cards[card.key] = self._by_name[file_key(card.path)] = card

    def _reject(self, path: str, error: str, key: str) -> None:
        self.problems.append(Problem(path, error))
        self.broken.setdefault(key, path)

    def _read_adoption(self) -> tuple[dict[str, str] | None, dict[str, str]]:
        """The statuses that the first round accepted (None before it), and those that `team init` found."""
        try:
            adoption = fields.named(fields.decode(read_bytes(self.root / ADOPTION)))
        except FileNotFoundError:
            adoption = {}
        except (ValueError, OSError) as error:
            self.problems.append(Problem(ADOPTION, str(error)))
            return {}, {}
        history, found = adoption.get("history"), adoption.get("found")
        return history if isinstance(history, dict) else None, found if isinstance(found, dict) else {}


def _shared_id(card: Card, other: str) -> str:
    return say("task_id {id} is also that of {file}", id=card.id, file=other)


def read_bytes(path: str | Path, folder: int | None = None) -> bytes:
    """A file's bytes, but no more than it takes to see that it is too large."""
    descriptor = os.open(path, os.O_RDONLY, dir_fd=folder)
    try:
        data = os.read(descriptor, _USUAL_FILE)
        return data if len(data) < _USUAL_FILE else data + os.read(descriptor, fields.MAX_FILE)
    finally:
        os.close(descriptor)


def find_root(start: Path) -> Path:
    """The nearest folder, from `start` upward, that holds a team."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if (folder / FOLDER).is_dir():
            return folder
        if (folder / ".git").exists():
            break
    raise Refusal(
        say(
            "No {name}/ in {folder} or above it: run `taskwarden team init` in a git checkout",
            name=FOLDER,
            folder=start,
        )
    )
