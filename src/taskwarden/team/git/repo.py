"""Keeping a checkout level with the branch that the team shares. Never a force, a stash or a reset."""

import contextlib
import json
import shutil
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from taskwarden.messages.words import joined, say
from taskwarden.system.files import write_atomic
from taskwarden.team.git.program import Git, GitError

if TYPE_CHECKING:
    from filelock import BaseFileLock

# A push loses only to another that went through, so this many racers can all get their turn.
PUSH_TRIES = 30
_JUST_FETCH = ("--quiet", "--no-tags", "--no-auto-gc", "--no-write-fetch-head")
_PIN = "taskwarden.branch"
_GIVEN = "trunk"
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


class RemoteUnreachable(GitError):
    """The remote does not answer, or will not take a push."""


class Behind(GitError):
    """The checkout cannot take what the remote has, until a person or an agent sorts it out."""


class Trunk(NamedTuple):
    """The shared branch. `remote` is "." for an agent's worktree in a repository without one."""

    remote: str | None
    branch: str

    @property
    def ref(self) -> str:
        local = self.remote in (None, ".")
        return f"refs/heads/{self.branch}" if local else f"refs/remotes/{self.remote}/{self.branch}"


class Repo(Git):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._known: tuple[str, Trunk] | None = None

    @cached_property
    def turn(self) -> "BaseFileLock":
        """One of our processes at a time moves branches and task files, across all of a clone's worktrees."""
        from filelock import FileLock  # slow to load, and only looking needs no turn

        return FileLock(self.common / "taskwarden.lock")

    def branch(self) -> str:
        name = self.ask("symbolic-ref", "--quiet", "HEAD")
        if not name or any((self.private / mark).exists() for mark in _UNDER_WAY):
            raise GitError(say("{folder} is on no branch, or in a merge or rebase", folder=self.top))
        return name.removeprefix("refs/heads/")

    def trunk(self) -> Trunk:
        """As of the last fetch."""
        return self._known[1] if self._known else self._find_trunk()

    def _find_trunk(self) -> Trunk:
        branch = self.branch()
        if not self._known or self._known[0] != branch:
            remotes = self.run("remote").split()
            trunk = Trunk("origin" if "origin" in remotes else next(iter(remotes), None), branch)
            if merge := self.ask("config", f"branch.{branch}.merge"):
                trunk = Trunk(
                    self.ask("config", f"branch.{branch}.remote"), merge.removeprefix("refs/heads/")
                )
            if self.is_an_attempts:
                trunk = Trunk(*json.loads((self.state / _GIVEN).read_bytes()))
            elif (pinned := self.ask("config", _PIN)) not in (None, trunk.branch):
                why = say(
                    "{folder} is on {branch}, but the team works on {pinned}: switch back to it",
                    folder=self.top,
                    branch=branch,
                    pinned=pinned,
                )
                moved = say("If the team has moved, its owner runs: git config {key} BRANCH", key=_PIN)
                raise GitError(joined(". ", (why, moved)))
            self._known = branch, trunk
        return self._known[1]

    def give_to_attempt(self, trunk: Trunk) -> None:
        """This worktree's work goes to `trunk`, whichever branch its agent switches to."""
        write_atomic(self.state / _GIVEN, json.dumps(trunk))

    @property
    def is_an_attempts(self) -> bool:
        return (self.state / _GIVEN).exists()

    def require_team_branch(self) -> None:
        """Raises what a fetch would, as far as that shows without the network."""
        remote = self.trunk().remote
        if (
            remote not in (None, ".")
            and not self.tip()
            and self.run("for-each-ref", f"refs/remotes/{remote}/")
        ):
            raise _no_such_branch(self.trunk())

    def pin_trunk(self) -> None:
        """Another branch has its own, stale task files: following a switch would start them all again."""
        with self.turn:
            if not self.ask("config", _PIN):
                self.run("config", _PIN, self.trunk().branch)

    def tip(self) -> str | None:
        """The shared branch as last seen."""
        return self.resolve(self.trunk().ref)

    def fetch(self) -> str | None:
        trunk = self._find_trunk()
        if trunk.remote and trunk.remote != ".":
            try:
                self.run("fetch", *_JUST_FETCH, trunk.remote, f"+refs/heads/{trunk.branch}:{trunk.ref}")
            except GitError as error:
                branches = self.ask("ls-remote", "--heads", trunk.remote)
                if branches == "":
                    return None
                if branches and f"refs/heads/{trunk.branch}" not in branches.split():
                    raise _no_such_branch(trunk) from None
                why = say("Cannot reach {remote}: {why}", remote=trunk.remote, why=str(error))
                raise RemoteUnreachable(why) from None
        return self.resolve(trunk.ref)

    def has_moved(self) -> bool:
        """Whether the remote has more than was last fetched. Asking needs no turn."""
        remote, branch = self.trunk()
        listed = remote not in (None, ".") and self.ask("ls-remote", str(remote), f"refs/heads/{branch}")
        return bool(listed) and str(listed).split()[0] != self.tip()

    def push(self, commit: str, tip: str | None) -> bool:
        """Put a descendant of `tip` on the shared branch. False if someone else got there first."""
        remote, branch = self.trunk()
        try:
            if remote == ".":
                self._checkout_of(branch).advance(commit)
            elif remote:
                self.run("push", "--quiet", remote, f"{commit}:refs/heads/{branch}")
        except GitError as error:
            moved = self.fetch()
            if self.contains(moved, commit):
                return True  # only the answer was lost
            if moved != tip or "cannot lock ref" in str(error):
                return False
            raise RemoteUnreachable(
                say("Cannot push to {remote}: {why}", remote=remote, why=str(error))
            ) from None
        if remote and remote != ".":
            self.run("update-ref", Trunk(remote, branch).ref, commit)
        return True

    def pull(self) -> str | None:
        tip = self.fetch()
        self.catch_up(tip)
        return tip

    def catch_up(self, tip: str | None, theirs: Collection[str] = ()) -> None:
        """Bring `tip` into the checkout, with local commits on top and uncommitted work left where it is.

        What local commits have done to the paths in `theirs` is dropped.
        """
        try:
            self._catch_up(tip, theirs)
        except GitError as error:
            raise Behind(self._in_the_way(tip) or str(error)) from None

    def _in_the_way(self, tip: str | None) -> str:
        incoming = (
            tip and self.head() and self.ask("diff", "-z", "--name-only", "--no-renames", f"HEAD...{tip}")
        )
        if not (files := sorted(self.dirty().intersection((incoming or "").split("\0")))):
            return ""
        return say(
            "Uncommitted work in {folder} is in the way of a pull: commit or move {files}",
            folder=self.top,
            files=", ".join(files[:10]),
        )

    def _catch_up(self, tip: str | None, theirs: Collection[str]) -> None:
        head = self.head()
        if tip is None or self.contains(head, tip):
            return
        if head is None or self.contains(tip, head):
            self.advance(tip)
            return
        base = self.ask("merge-base", head, tip)
        if not base:
            raise GitError(
                say("{branch} shares no history with {other}", branch=self.branch(), other=self.trunk().ref)
            )
        if self.run("rev-list", "--merges", f"{tip}..{head}"):
            with self._scratch_worktree(head) as scratch:
                scratch.run("merge", "--no-edit", "--no-verify", tip)
                target = scratch.run("rev-parse", "HEAD")
        else:
            agreed = set(self.changed(base, tip)) - set(self.changed(head, tip))
            target = self.replay(self.outgoing(tip), tip, agreed.union(theirs))
        self._stage_matching(head, target)
        if self.head() != head:
            raise GitError(say("A commit was made here during the pull: try again"))
        self.run("checkout", "--quiet", "--no-overwrite-ignore", "-B", self.branch(), target)

    def advance(self, commit: str) -> None:
        """Fast-forward. Git refuses where that would touch uncommitted work."""
        if head := self.head():
            self._stage_matching(head, commit)
        self.run("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit)

    def outgoing(self, tip: str | None) -> list[str]:
        """Local commits that the shared branch lacks, oldest first."""
        if self.head() in (None, tip):
            return []
        span = ("--cherry-pick", "--right-only", f"{tip}...HEAD") if tip else ("HEAD",)
        return self.run("rev-list", "--reverse", "--topo-order", "--no-merges", *span).split()

    def replay(self, commits: Sequence[str], onto: str, agreed: Collection[str] = ()) -> str:
        """Rebase `commits` out of sight. The `agreed` paths stay as `onto` has them."""
        if not commits:
            return onto
        between = self.run("rev-list", "--reverse", f"{onto}..{commits[-1]}").split()
        if not agreed and between == list(commits) and self.contains(commits[-1], onto):
            return commits[-1]
        settled = self.blobs(onto, agreed)
        with self._scratch_worktree(onto) as scratch:
            for commit in commits:
                applied = scratch.ask("cherry-pick", "--no-commit", commit) is not None
                unmerged = set(scratch.names("diff", "--name-only", "--diff-filter=U"))
                if unmerged - set(agreed) or not (applied or unmerged):
                    files = ", ".join(sorted(unmerged - set(agreed))) or commit[:8]
                    raise GitError(
                        say(
                            "Local commits conflict with the remote in {files}: run git pull --rebase",
                            files=files,
                        )
                    )
                scratch.stage(dict.fromkeys(unmerged))
                scratch.stage(settled)
                if scratch.names("diff", "--cached", "--name-only"):
                    scratch.run("commit", "--quiet", "--no-verify", "--allow-empty-message", "-C", commit)
                scratch.run("reset", "--quiet", "--hard")
            return scratch.run("rev-parse", "HEAD")

    def _stage_matching(self, head: str, target: str) -> None:
        """An uncommitted file that already reads as it will after the move is no obstacle to it."""
        paths = self.dirty().intersection(self.changed(head, target))
        paths -= set(self.names("diff", "--cached", "--name-only", "--no-renames"))
        matching = {}
        for path, blob in self.blobs(target, paths).items():
            present = self.ask("hash-object", "--", path) if (self.top / path).exists() else None
            if present == (blob and blob.id):
                matching[path] = blob
        if matching:
            self.stage(matching)
        self.ask("update-index", "-q", "--refresh")

    @contextlib.contextmanager
    def _scratch_worktree(self, commit: str) -> Iterator[Git]:
        """A throwaway worktree of our own."""
        folder = self.common / "taskwarden-bench"
        shutil.rmtree(folder, ignore_errors=True)
        self.run("worktree", "add", "--quiet", "--force", "--no-checkout", "--detach", str(folder), commit)
        try:
            scratch = Git(folder)
            scratch.run("reset", "--quiet", "--hard")
            yield scratch
        finally:
            self.ask("worktree", "remove", "--force", str(folder))

    def _checkout_of(self, branch: str) -> "Repo":
        folder = self.run("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}")
        if not folder:
            raise GitError(say("Branch {branch} is not checked out anywhere", branch=branch))
        return Repo(Path(folder))


def _no_such_branch(trunk: Trunk) -> GitError:
    return GitError(
        say("{remote} has no branch {branch}: push it, or switch to the team's", **trunk._asdict())
    )


def keeps_changing() -> RemoteUnreachable:
    return RemoteUnreachable(say("The remote keeps changing: try again"))
