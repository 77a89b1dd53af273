"""One git checkout, with what every team command needs to read it and to change it."""

import contextlib
import logging
import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from taskwarden.config.team import TeamSettings
from taskwarden.config.team_folders import Folders, find_folders
from taskwarden.messages.words import say
from taskwarden.store.memos import Memo
from taskwarden.team.git.commits import Commit, Committer
from taskwarden.team.git.program import GitError
from taskwarden.team.git.repo import Repo
from taskwarden.team.queue.board import Board, read_bytes
from taskwarden.team.queue.card import Card, read_card
from taskwarden.team.queue.draft import Draft
from taskwarden.team.queue.labels import label
from taskwarden.text.clean import line
from taskwarden.text.secrets import mask
from taskwarden.warden import Warden


class Checkout:
    def __init__(self, root: Path, warden: Warden) -> None:
        self.root, self.warden, self.settings, self.clock = root, warden, warden.settings, warden.now
        self.rules = self.settings.section(TeamSettings)
        self.zone = self.settings.zone
        self._board: Board | None = None  # as last read
        self.repo = Repo(root)
        self.committer = Committer(self.repo, root)

    @cached_property
    def identity(self) -> str:
        """Marks the claims and notices that are this machine's to see through."""
        memo = Memo[str](f"team:identity:{self.warden.host}")
        with self.warden.ledger() as ledger:
            if not (found := ledger.recall(memo)):
                ledger.remember(memo, found := os.urandom(6).hex())
        return found

    def refresh(self) -> None:
        """Pull before only looking, where a stale view is better than none."""
        try:
            self.committer.sync()
        except GitError as error:
            logging.getLogger(__name__).warning("%s", say("This may be out of date. {why}", why=error))

    def board(self) -> Board:
        self._board = Board(self.root, self.zone, self.rules.baselines, self._board)
        return self._board

    def reread(self, card: Card, root: Path | None = None) -> Card | None:
        """The card as it reads now, here or in a worktree; None if it is gone or broken."""
        with contextlib.suppress(OSError, ValueError):
            return read_card(card.path, read_bytes((root or self.root) / card.path), self.zone)
        return None

    def shared_copy(self, card: Card) -> Card | None:
        """The card as it reads on the shared branch, as last fetched; None if it is gone or broken."""
        with contextlib.suppress(GitError, ValueError):
            data = self.repo.content(self.repo.tip(), self.committer.prefix + card.path)
            return read_card(card.path, data or b"", self.zone)
        return None

    @cached_property
    def folders(self) -> Folders:
        return find_folders(self.root, self.rules)

    def draft(self, card: Card, by: str = "") -> Draft:
        return Draft(card, by or self.rules.coordinator, self.clock(), self.zone)

    def amend(
        self, task_id: str, edit: Callable[[Draft, Board], None], *, by: str = "", exclusive: bool = False
    ) -> Card | None:
        """Run `edit` on the card as it stands after a pull, and record it. None if it logged nothing."""
        drafts: list[Draft] = []

        def commit() -> Commit | None:
            board = self.board()
            drafts.append(draft := self.draft(board.get(task_id), by))
            edit(draft, board)
            if not draft.actions:
                return None
            card = draft.original
            summary = draft.summary or say("task {id} {action}", id=card.id, action=label(draft.actions[0]))
            return Commit(subject(draft.by, card, summary), draft.changes(), [card.path] * draft.adopt)

        return drafts[-1].card if self.committer.commit(commit, exclusive=exclusive) else None

    def housekeeping(self, summary: str) -> str:
        """The subject of a commit that is about no one task."""
        return f"{self.rules.coordinator} team: {summary}"


def signers(author: str, subject: str) -> set[str]:
    """An agent's commit is known by its name, as the author or as the subject's first word."""
    return {name.casefold() for name in (author, *re.split("[ :：]", subject)[0].split("+"))}


def subject(agent: str, card: Card, summary: str) -> str:
    return line(mask(f"{agent} {card.product or card.id}: {summary}"), 200)
