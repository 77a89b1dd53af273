"""A worktree for each attempt, so that nobody else's work is taken for its own.

One is kept until its task is finished, and for as long as it holds anything that is not pushed. Files that
git ignores are moved aside, since they may be results.
"""

import contextlib
import os
import re
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from taskwarden.config.checkouts import notes_on
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.system.files import write_atomic
from taskwarden.team.attempts.baseline import Baseline
from taskwarden.team.attempts.push import commit_work, push_work
from taskwarden.team.checkout import Checkout, subject
from taskwarden.team.git.program import GitError
from taskwarden.team.git.repo import Behind, Repo, Trunk
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import TASKS, Card, safe_id
from taskwarden.team.queue.documents import free_name
from taskwarden.team.queue.fields import CardStatus
from taskwarden.text.fingerprint import fingerprint

_BRANCHES = "taskwarden/"
_PUSH_SETTINGS = "taskwarden-push.config"
# Ignored files that tools make again.
_REBUILT = re.compile(
    r"(?:^|/)(?:__pycache__|node_modules|\.?venv|\.tox|\.gradle|\.\w*cache|[^/]+\.egg-info|\.DS_Store)(?:/|$)|\.pyc$"
)


class Worktree:
    def __init__(self, checkout: Checkout, card: Card, agent: str) -> None:
        """An agent that stands in for another goes on in that one's worktree."""
        self.checkout, self.card, self.agent = checkout, card, agent
        present = set(map(str.casefold, card.agents))
        earlier = [name for name in _claimants(card) if name not in present] if len(present) == 1 else []
        folders = [_top(checkout, card, name) for name in (agent, *earlier)]
        self.top = next(filter(Path.exists, folders), folders[0])
        self.root = self.top / checkout.committer.prefix
        self.branch = _BRANCHES + self.top.name
        self.kept = self.top.parent.with_name("kept") / self.top.name
        self._tasks = checkout.committer.prefix + TASKS

    @cached_property
    def repo(self) -> Repo:
        """Only once it is there."""
        return Repo(self.top)

    def open(self) -> str:
        """A retry goes on where the last attempt stopped. Returns why it is out of date, if it is."""
        repo = self.checkout.repo
        with repo.turn:
            trunk, fresh = repo.trunk(), not (self.top.exists() or repo.resolve(self.branch))
            if not self.top.exists():
                start = ("--no-track", "-b", self.branch, trunk.ref) if fresh else (self.branch,)
                repo.run("worktree", "add", "--quiet", "--force", str(self.top), *start)
            repo.run("config", f"branch.{self.branch}.remote", trunk.remote or ".")
            repo.run("config", f"branch.{self.branch}.merge", f"refs/heads/{trunk.branch}")
            # An agent's plain `git push` must reach the team's branch.
            write_atomic(repo.common / _PUSH_SETTINGS, "[push]\n\tdefault = upstream\n", mode=0o644)
            repo.run("config", f"includeIf.onbranch:{_BRANCHES}.path", _PUSH_SETTINGS)
            self.repo.give_to_attempt(Trunk(trunk.remote or ".", trunk.branch))
            try:
                if not fresh:
                    self._catch_up(self.repo)
            except GitError as error:
                return str(error)
        return ""

    def _catch_up(self, own: Repo) -> None:
        """Whatever the last attempt wrote in the task files has been read and judged."""
        own.ask("checkout", "--quiet", "HEAD", "--", self._tasks)
        tip = own.tip()
        own.catch_up(tip, self._task_files(own.files_in(own.outgoing(tip))))

    def _task_files(self, paths: Collection[str]) -> list[str]:
        return [path for path in paths if path.startswith(f"{self._tasks}/")]

    def unpushed(self) -> set[str]:
        return self.repo.dirty() | self.repo.files_in(self.repo.outgoing(self.checkout.repo.tip()))

    def ignored(self) -> list[str]:
        listed = self.repo.names("status", "--porcelain", "--ignored=matching", "--untracked-files=normal")
        paths = (entry[3:] for entry in listed if entry.startswith("!! "))
        return [
            path
            for path in paths
            if not (_REBUILT.search(path) or (self.top / path / "CACHEDIR.TAG").exists())
        ]

    def commits(self) -> list[str]:
        """Those that were made here, pushed or not."""
        made = ("--walk-reflogs", "--grep-reflog=^commit", "--format=%H", "HEAD", "--")
        return (self.repo.ask("log", *made) or "").split()

    def push(self, summary: str) -> None:
        """Do what the agent's `done` would have done with its work."""
        own = Checkout(self.root, self.checkout.warden)
        with own.repo.turn:
            baseline = Baseline(own, self.card, self.agent)
            commit_work(own, baseline, self.card, subject(self.agent, self.card, summary))
            push_work(own, baseline, self._task_files(own.repo.files_in(baseline.own_commits())))
            with contextlib.suppress(Behind):
                self._catch_up(own.repo)

    def remove_if_pushed(self) -> None:
        repo = self.checkout.repo
        with repo.turn, contextlib.suppress(GitError, OSError):
            if not self.unpushed():
                for path in (path.rstrip("/") for path in self.ignored()):
                    (target := self.kept / free_name(self.kept, path)).parent.mkdir(
                        parents=True, exist_ok=True
                    )
                    os.rename(self.top / path, target)
                repo.run("worktree", "remove", str(self.top))
                repo.run("branch", "--quiet", "-D", self.branch)


def worktrees_of(checkout: Checkout, card: Card) -> list[Worktree]:
    """Those that the card's assignees have on this machine."""
    return [one for name in card.agents if (one := Worktree(checkout, card, name)).top.exists()]


def own_checkout(checkout: Checkout, card: Card, agent: str) -> Checkout:
    """Where the agent's work is, if a round has given it a worktree and it reports from the person's."""
    if not card.audit_log.held_by(agent).get("worktree") or checkout.repo.is_an_attempts:
        return checkout
    if (worktree := Worktree(checkout, card, agent)).top.exists():
        return Checkout(worktree.root, checkout.warden)
    raise Refusal(say("Task {id} was given a worktree of its own: report from there", id=card.id))


def remove_finished(checkout: Checkout, board: Board, in_use: Collection[Path] = ()) -> None:
    left = set(_folder(checkout).glob("*")).difference(in_use)
    for card in (*board.cards.values(), *board.archive.values()) if left else ():
        stem = f"{safe_id(card.id)[:30]}-"
        if any(top.name.startswith(stem) for top in left) and _is_over(card):
            for agent in _claimants(card):
                if (worktree := Worktree(checkout, card, agent)).top in left:
                    worktree.remove_if_pushed()
                    left.remove(worktree.top)


def _is_over(card: Card) -> bool:
    verified = card.status == CardStatus.COMPLETED and card.audit_log.verified
    return verified or (card.status == CardStatus.CANCELLED and not card.audit_log.claims)


def _claimants(card: Card) -> list[str]:
    """Latest first."""
    claims = (entry for entry in reversed(card.sealed_entries) if entry["action"] == "claimed")
    return list(dict.fromkeys(str(entry.get("agent")).casefold() for entry in claims))


def _top(checkout: Checkout, card: Card, agent: str) -> Path:
    """The agent's name may be spelled otherwise in each place."""
    unique = fingerprint([checkout.committer.prefix, card.key, agent.casefold()])
    named = _folder(checkout) / f"{safe_id(card.id)[:30]}-{safe_id(agent)[:30]}-{unique}"
    return next(named.parent.glob(f"*-{unique}"), named)


def _folder(checkout: Checkout) -> Path:
    return notes_on(checkout.settings, checkout.root) / "worktrees"
