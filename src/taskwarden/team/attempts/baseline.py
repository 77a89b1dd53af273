"""Telling an agent's work from what a person already had in the checkout when it began."""

import contextlib
import json
import os
import shutil
from collections.abc import Collection
from typing import Any

from taskwarden.config.team_folders import FOLDER
from taskwarden.system.files import write_atomic
from taskwarden.team.checkout import Checkout
from taskwarden.team.git.round_lock import ROUND_LOCK
from taskwarden.team.queue.card import TASKS, Card
from taskwarden.text.fingerprint import fingerprint

# File times are coarse, and a crashed round last looked at its agent up to a second earlier.
_SLACK = 1.5


class Baseline:
    """The uncommitted files and unpushed commits that are not this agent's. Without one, all are its own.

    The note's mtime is when the agent was last known to be at work, so that what a failed attempt left
    behind still counts as its own at the next.
    """

    def __init__(self, checkout: Checkout, card: Card, agent: str) -> None:
        self.repo, self.prefix = checkout.repo, checkout.committer.prefix
        self._stem = f"baseline-{fingerprint([self.prefix, card.key])}"
        self.note = checkout.repo.state / f"{self._stem}-{fingerprint(agent.casefold())}"

    def exists(self) -> bool:
        return self.note.exists()

    def take(self) -> None:
        self._inherit()
        files = {path: self._changed_at(path) for path in self.repo.dirty()}
        commits = set(self._marks().values())
        if self.exists():
            until, earlier = self.note.stat().st_mtime, self._read()
            until += 0 if self.note.with_suffix(".ended").exists() else _SLACK
            files = {path: at for path, at in files.items() if path in earlier["files"] or at > until}
            commits = {mark for mark in commits if mark in earlier["commits"] or int(mark.split()[0]) > until}
        self.note.with_suffix(".ended").unlink(missing_ok=True)
        note = {"files": files, "commits": sorted(commits), "head": self.repo.head()}
        write_atomic(self.note, json.dumps(note))

    def _inherit(self) -> None:
        """What another agent left behind at this task passes to the one that goes on with it."""
        for ended in self.repo.state.glob(f"{self._stem}-*.ended"):
            if not self.exists() and ended.with_suffix("").exists():
                shutil.copy2(ended.with_suffix(""), self.note)
                self.note.with_suffix(".ended").touch()

    def touch(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.utime(self.note)

    def end(self) -> None:
        """The agent has just stopped."""
        if self.exists():
            self.touch()
            self.note.with_suffix(".ended").touch()

    def forget(self) -> None:
        """Every agent's note on this task."""
        for note in self.repo.state.glob(f"{self._stem}-*"):
            note.unlink(missing_ok=True)

    def own_files(self) -> list[str]:
        """Task files are left out: each is changed by its own report, never along with another's."""
        foreign, apart = self._read()["files"], (f"{self.prefix}{TASKS}/", self.prefix + ROUND_LOCK)
        return sorted(
            path for path in self.repo.dirty() if path not in foreign and not path.startswith(apart)
        )

    def left_behind(self) -> list[str]:
        """What the agent had done here, and not pushed, by the time that it stopped."""
        if not self.exists():
            return []
        until = self.note.stat().st_mtime + _SLACK
        files = {path for path in self.own_files() if self._changed_at(path) <= until}
        marks, own = self._marks(), self.own_commits()
        return sorted(files | self.repo.files_in(one for one in own if int(marks[one].split()[0]) <= until))

    def shared_files(self) -> list[str]:
        """Files that held uncommitted work before the agent began, and have changed since."""
        foreign = self._read()["files"]
        touched = (
            path for path in self.repo.dirty() if foreign.get(path) not in (None, self._changed_at(path))
        )
        return sorted(path for path in touched if not path.startswith(f"{self.prefix}{TASKS}/"))

    def swept_up(self) -> list[str]:
        """Files that held uncommitted work before the agent began, and are in a commit of its own."""
        foreign = {path for path in self._read()["files"] if not path.startswith(f"{self.prefix}{FOLDER}/")}
        return sorted(foreign & self.repo.files_in(self.own_commits() if foreign else []))

    def has_commits(self, swept_up: Collection[str]) -> bool:
        """Whether anything but the team's own files has been committed since the agent began."""
        began = self._read().get("head")
        changed = set(self.repo.changed(began, "HEAD") if began else ()).difference(swept_up)
        return any(not path.startswith(f"{self.prefix}{FOLDER}/") for path in changed)

    def own_commits(self) -> list[str]:
        foreign = self._read()["commits"]
        return [commit for commit, mark in self._marks().items() if mark not in foreign]

    def _marks(self) -> dict[str, str]:
        """A rebase changes a commit's id, but not its date and subject."""
        commits = self.repo.outgoing(self.repo.tip())
        if not commits:
            return {}
        listed = "\n".join(commits).encode()
        marks = self.repo.run("log", "--no-walk=unsorted", "--stdin", "--format=%at %s", stdin=listed)
        return dict(zip(commits, marks.split("\n"), strict=True))

    def _changed_at(self, path: str) -> float:
        """A deleted file is dated by the folder that it left."""
        file = self.repo.top / path
        if os.path.lexists(file):
            return file.lstat().st_ctime
        return next(folder for folder in file.parents if folder.exists()).stat().st_ctime

    def _read(self) -> dict[str, Any]:
        found: dict[str, Any] = {"files": {}, "commits": []}
        return json.loads(self.note.read_bytes()) if self.exists() else found
