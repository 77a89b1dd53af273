"""A worktree for each agent that works alongside others. One that holds unpushed work is never removed."""

import contextlib
from pathlib import Path

from taskwarden.config.checkouts import notes_on
from taskwarden.team.checkout import Checkout
from taskwarden.team.git.commits import Uncommitted
from taskwarden.team.git.program import GitError
from taskwarden.team.git.repo import Repo
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import FINISHED, TASKS, Card, safe_id
from taskwarden.text.fingerprint import fingerprint


class Worktree:
    def __init__(self, checkout: Checkout, card: Card, agent: str) -> None:
        self.checkout, self.card = checkout, card
        unique = fingerprint([checkout.committer.prefix, card.key, agent.casefold()])
        self.name = f"{safe_id(card.id)[:30]}-{safe_id(agent)[:30]}-{unique}"
        self.top = _folder(checkout) / self.name
        self.root = self.top / checkout.committer.prefix
        self.branch = f"taskwarden/{self.name}"

    def require_shared_card(self) -> None:
        if not self.checkout.repo.content("HEAD", self.checkout.committer.prefix + self.card.path):
            raise Uncommitted(f"{self.card.path} is not committed, so no worktree can see it")

    def open(self) -> Path:
        """A retry goes on in the worktree that the last attempt left."""
        repo = self.checkout.repo
        with repo.turn:
            trunk = repo.trunk()
            if not self.top.exists():
                start = (
                    (self.branch,)
                    if repo.resolve(self.branch)
                    else ("--no-track", "-b", self.branch, trunk.ref)
                )
                repo.run("worktree", "add", "--quiet", "--force", str(self.top), *start)
            repo.run("config", f"branch.{self.branch}.remote", trunk.remote or ".")
            repo.run("config", f"branch.{self.branch}.merge", f"refs/heads/{trunk.branch}")
            own = Repo(self.top)
            # Whatever the last attempt wrote in the task files has been read and judged.
            own.ask("checkout", "--quiet", "HEAD", "--", self.checkout.committer.prefix + TASKS)
            own.catch_up(own.tip())
        return self.root

    def remove_if_pushed(self) -> bool:
        repo = self.checkout.repo
        with repo.turn, contextlib.suppress(GitError):
            own = Repo(self.top)
            if not own.dirty() and not own.outgoing(repo.tip()):
                repo.run("worktree", "remove", str(self.top))
                repo.run("branch", "--quiet", "-D", self.branch)
        return not self.top.exists()


def remove_finished(checkout: Checkout, board: Board) -> None:
    """The worktrees that a crashed round had no time to remove."""
    if not any(_folder(checkout).glob("*")):
        return
    for card in board.cards.values():
        for agent in card.agents if card.status in FINISHED else ():
            if (worktree := Worktree(checkout, card, agent)).top.exists():
                worktree.remove_if_pushed()


def _folder(checkout: Checkout) -> Path:
    return notes_on(checkout.settings, checkout.root) / "worktrees"
