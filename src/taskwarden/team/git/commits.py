"""The one way that a change to the team's files reaches the disk, a commit and the remote.

A change is drafted from the files as they stand after a pull, and pushed before it is written. If the push
loses a race it is drafted again, so a draft's conditions ("still pending") hold on the shared branch.
The commit is built beside the index, on the shared branch: nothing else in the checkout rides along.
"""

import contextlib
import logging
import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import Words, say
from taskwarden.system.files import write_atomic
from taskwarden.team.git.leaks import holds_secret
from taskwarden.team.git.program import Blob, Blobs, GitError
from taskwarden.team.git.repo import PUSH_TRIES, Behind, RemoteUnreachable, Repo, keeps_changing

log = logging.getLogger(__name__)

TRAILER = "Recorded-by: taskwarden"
_KEPT = Words("{why}. The change is kept here, and goes out with the next round.")
_CHANGING = Words("The task files keep changing: try again")


class FileChange(NamedTuple):
    """`path` gets `after`, provided that it still holds `before` (None: that it does not exist).

    With `origin`, that file moves to `path` first; `before` and `after` may then both be None.
    """

    path: str
    before: bytes | None
    after: bytes | None
    origin: str | None = None

    @property
    def source(self) -> str:
        return self.origin or self.path


class Commit(NamedTuple):
    """One commit's worth. The uncommitted edits in the `adopt` files are part of it."""

    subject: str
    changes: Sequence[FileChange]
    adopt: Collection[str] = ()


class Uncommitted(Refusal):
    """A change that had to be shared is to a file that holds someone's uncommitted edits."""


def uncommitted(path: str) -> str:
    return say("{file} has uncommitted edits: commit them", file=path)


class Committer:
    def __init__(self, repo: Repo, root: Path) -> None:
        self.repo, self.root = repo, root
        self.prefix = "" if root == repo.top else f"{root.relative_to(repo.top).as_posix()}/"
        self._intent = repo.state / "intent"

    def sync(self) -> str | None:
        """Pull, and push what was recorded while the remote was away. Returns the shared branch's tip."""
        with self.repo.turn:
            self._finish_interrupted()
            for _ in range(PUSH_TRIES):
                tip = self.repo.pull()
                if not tip or not (paths := self._unsent(tip)):
                    return tip
                blobs = self.repo.blobs("HEAD", paths)
                self.repo.push(self.repo.commit_on(tip, blobs, f"Send task records\n\n{TRAILER}\n"), tip)
            raise keeps_changing()

    def commit(self, draft: Callable[[], Commit | None], *, exclusive: bool = False) -> Commit | None:
        """Make the changes that `draft` returns, and return them.

        A file with uncommitted edits is changed in place and left uncommitted, unless the record adopts it.
        Without the remote, the commit waits for the next sync.
        Where the pull is stopped, a change goes ahead if the remote has not changed its files.
        An `exclusive` change does none of this: it is on the shared branch, or it is refused.
        """
        with self.repo.turn:
            for _ in range(PUSH_TRIES):
                tip, trouble = self._connect(exclusive)
                planned = draft()
                if not planned:
                    return None
                head = self.repo.head()
                blobs = self._shareable(planned, head, tip, exclusive)
                if not all(map(self._stands, planned.changes)):
                    continue
                if not blobs:
                    return self._write(planned, draft)
                if isinstance(trouble, Behind) and self.repo.blobs(head, blobs) != self.repo.blobs(
                    tip, blobs
                ):
                    raise trouble
                message = f"{planned.subject}\n\n{TRAILER}\n"
                local = self.repo.commit_on(head, blobs, message)
                shared = local if tip in (head, None) else self.repo.commit_on(tip, blobs, message)
                if not isinstance(trouble, RemoteUnreachable) and not self._push(shared, tip, exclusive):
                    continue
                write_atomic(self._intent, local)
                try:
                    return self._write(planned, draft)
                finally:
                    self._land(head, local, blobs)
            raise Refusal(_CHANGING.say())

    def _connect(self, exclusive: bool) -> tuple[str | None, GitError | None]:
        try:
            return self.sync(), None
        except (RemoteUnreachable, Behind) as error:
            if exclusive:
                raise
            log.warning("%s", error if isinstance(error, Behind) else _KEPT.say(why=error))
            return self.repo.tip(), error

    def _push(self, commit: str, tip: str | None, exclusive: bool) -> bool:
        try:
            return self.repo.push(commit, tip)
        except RemoteUnreachable as error:
            if exclusive:
                raise
            log.warning("%s", _KEPT.say(why=error))
            return True

    def _shareable(self, planned: Commit, head: str | None, tip: str | None, exclusive: bool) -> Blobs:
        sources = [self.prefix + change.source for change in planned.changes]
        dirty = self.repo.dirty()
        committed, pushed = self.repo.blobs(head, sources), self.repo.blobs(tip, sources)
        blobs: dict[str, Blob | None] = {}
        for change, source in zip(planned.changes, sources, strict=True):
            blob, new = committed[source], change.before is None and not change.origin
            private = not new and (source in dirty or not blob)
            if private and change.source not in planned.adopt:
                cause = uncommitted(change.source)
            elif change.after is None and blob != pushed[source]:
                cause = say("{file} is not pushed", file=change.source)
            elif (private or blob != pushed[source]) and self._leaks(change, tip):
                cause = say("{file} holds a secret: remove it", file=change.source)
            else:
                path = self.prefix + change.path
                blobs[source] = None
                blobs[path] = blob if change.after is None else self.repo.store(path, change.after)
                continue
            # No other clone can race for a file that it has never seen.
            if exclusive and pushed[source]:
                raise Uncommitted(cause)
        return blobs

    def _leaks(self, change: FileChange, tip: str | None) -> bool:
        known = set((self.repo.content(tip, self.prefix + change.source) or b"").splitlines())
        added = b"\n".join(line for line in (change.after or b"").splitlines() if line not in known)
        return holds_secret(added.decode(errors="replace"))

    def _stands(self, change: FileChange) -> bool:
        """Whether the disk is still as the draft found it."""
        source, target = self.root / change.source, self.root / change.path
        if not target.parent.resolve().is_relative_to(self.root):
            raise Refusal(say("{file} leads out of the checkout", file=change.path))
        if (change.origin or change.before is None) and os.path.lexists(target):
            return False
        if change.before is None:
            return not change.origin or source.exists()
        return source.is_file() and source.read_bytes() == change.before

    def _write(self, planned: Commit | None, draft: Callable[[], Commit | None]) -> Commit | None:
        """An edit made since the draft is kept: the change is drafted again, on top of it."""
        for _ in range(PUSH_TRIES):
            if not planned:
                return None
            if all(map(self._stands, planned.changes)):
                for change in planned.changes:
                    self._apply(change)
                return planned
            planned = draft()
        raise Refusal(_CHANGING.say())

    def _apply(self, change: FileChange) -> None:
        target = self.root / change.path
        target.parent.mkdir(parents=True, exist_ok=True)
        if change.origin:
            (self.root / change.origin).rename(target)
        if change.after is not None:
            write_atomic(target, change.after, mode=target.stat().st_mode if target.exists() else 0o644)

    def _land(self, head: str | None, commit: str, blobs: Blobs) -> None:
        self.repo.stage(blobs)
        self.repo.run("update-ref", "-m", "taskwarden", "HEAD", commit, head or "")
        self._intent.unlink()
        with contextlib.suppress(Behind):  # the change is made; the next pull says what is wrong
            self.repo.catch_up(self.repo.tip())

    def _finish_interrupted(self) -> None:
        """Files that a crash left written but not committed must not pass for a person's edits."""
        if not self._intent.exists():
            return
        commit = self._intent.read_text()
        if self.repo.resolve(f"{commit}^") == self.repo.head():
            try:
                self.repo.advance(commit)
            except GitError as error:
                log.warning("%s", say("An interrupted change was left uncommitted: {why}", why=error))
        self._intent.unlink()

    def _unsent(self, tip: str) -> set[str]:
        only_names = ("--format=", "--name-only", "--no-renames")
        ours = self.repo.names("log", f"--grep=^{TRAILER}$", *only_names, f"{tip}..HEAD")
        return set(ours).intersection(self.repo.changed(tip, "HEAD")) if ours else set()
