"""The `git` program, run so that it never prompts, never hangs and outlives our own crash."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from taskwarden.core.backoff import backoff
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.system import os_errors
from taskwarden.text.clean import clean

PATIENCE = 600
_LOCK_TRIES = 6
_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
}
# Set when we are called from a git hook; they would point every command at that hook's repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


class GitError(Refusal):
    pass


class Blob(NamedTuple):
    mode: str
    id: str


# By path from the top of the repository; None is a file that is not there.
Blobs = Mapping[str, Blob | None]


class Git:
    """One working tree. Paths are from its top, which may lie above the team's folder."""

    def __init__(self, folder: Path) -> None:
        self.top = folder
        self._identity: dict[str, str] = {}
        try:
            found = self.run("rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir")
        except GitError as error:
            raise GitError(
                say("{folder} is not a usable git checkout ({why})", folder=folder, why=str(error))
            ) from None
        self.top, self.private, self.common = ((folder / line).resolve() for line in found.split("\n"))
        if not self.ask("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"):
            for role in ("AUTHOR", "COMMITTER"):
                self._identity |= {
                    f"GIT_{role}_NAME": "taskwarden",
                    f"GIT_{role}_EMAIL": "taskwarden@localhost",
                }

    @cached_property
    def state(self) -> Path:
        """Our own notes on this working tree, where no commit can pick them up."""
        (folder := self.private / "taskwarden").mkdir(exist_ok=True)
        return folder

    def raw(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        inherited = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        environment = self._identity | inherited | _ENVIRONMENT | dict(env or {})
        for attempt in range(1, _LOCK_TRIES + 1):
            code, out, err = self._call(args, stdin, environment)
            if not code:
                return out
            if b".lock': File exists" not in err or args[0] == "push" or attempt == _LOCK_TRIES:
                break
            time.sleep(backoff(attempt, first=0.125))  # an editor or an agent is using git here too
        lines = (err + out).decode(errors="replace").splitlines()
        said = " ".join(line.strip() for line in lines if not line.startswith("hint:"))
        raise GitError(f"git {args[0]}: {clean(said, 600)}")

    def _call(self, args: Iterable[str], stdin: bytes, env: dict[str, str]) -> tuple[int, bytes, bytes]:
        pipe = subprocess.PIPE
        try:
            # In a session of its own, so that killing us leaves no half-written index behind.
            child = subprocess.Popen(
                ["git", *args],
                cwd=self.top,
                env=env,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                start_new_session=True,
            )
        except OSError as error:
            raise GitError(
                say("Cannot run git in {folder}: {why}", folder=self.top, why=os_errors.reason(error))
            ) from None
        with child:
            try:
                out, err = child.communicate(stdin, PATIENCE)
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGTERM)
                return 1, b"", say("no answer in {n} s", n=PATIENCE).encode()
        return child.returncode, out, err

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin, env=env)).rstrip("\n")

    def ask(self, *args: str) -> str | None:
        """The answer, or None where git says no."""
        try:
            return self.run(*args)
        except GitError:
            return None

    def names(self, command: str, *args: str) -> list[str]:
        return [name for name in self.run(command, "-z", *args).split("\0") if name]

    def add(self, paths: Iterable[str], env: Mapping[str, str] | None = None) -> None:
        """Stage these files as they are on disk, present or not."""
        self.run(
            "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=_listed(paths), env=env
        )

    def commit_only(self, paths: Iterable[str], message: str) -> None:
        """An ordinary commit, with the repository's hooks, that leaves other staged files staged."""
        options = ("--quiet", "--only", "--pathspec-from-file=-", "--pathspec-file-nul")
        self.run("commit", *options, f"--message={message}", stdin=_listed(paths))

    def resolve(self, name: str) -> str | None:
        return self.ask("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def head(self) -> str | None:
        return self.resolve("HEAD")

    def contains(self, commit: str | None, ancestor: str | None) -> bool:
        if ancestor is None or commit is None or commit == ancestor:
            return ancestor in (None, commit)
        return self.ask("merge-base", "--is-ancestor", ancestor, commit) is not None

    def dirty(self) -> set[str]:
        """Every path with a change that is not committed, untracked files included."""
        return {
            line[3:] for line in self.names("status", "--porcelain", "--no-renames", "--untracked-files=all")
        }

    def edited(self, folder: str) -> set[str]:
        """The committed files in a folder that have been changed since."""
        return set(self.names("diff", "--name-only", "--no-renames", "--diff-filter=M", "HEAD", "--", folder))

    def files_in(self, commits: Iterable[str]) -> set[str]:
        """Every path that these commits change."""
        listing = ("diff-tree", "-r", "--root", "--name-only", "--no-commit-id")
        return {path for commit in commits for path in self.names(*listing, commit)}

    def changed(self, old: str, new: str) -> list[str]:
        return self.names("diff-tree", "-r", "--name-only", old, new)

    def blobs(self, commit: str | None, paths: Iterable[str]) -> dict[str, Blob | None]:
        found: dict[str, Blob | None] = dict.fromkeys(paths)
        if commit and found:
            for line in self.names("ls-tree", "-r", commit, "--", *(found if len(found) < 200 else ())):
                facts, _, path = line.partition("\t")
                if path in found:
                    found[path] = Blob(facts.split()[0], facts.split()[2])
        return found

    def content(self, commit: str | None, path: str) -> bytes | None:
        blob = self.blobs(commit, [path])[path]
        return blob and self.raw("cat-file", "blob", blob.id)

    def store(self, path: str, data: bytes) -> Blob:
        return Blob("100644", self.run("hash-object", "-w", "--stdin", f"--path={path}", stdin=data))

    def stage(self, blobs: Blobs, env: Mapping[str, str] | None = None) -> None:
        gone = Blob("0", self._nothing)
        lines = (f"{(blob or gone).mode} {(blob or gone).id}\t{path}\0" for path, blob in blobs.items())
        self.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(lines)), env=env)

    @cached_property
    def _nothing(self) -> str:
        return "0" * len(self.run("hash-object", "--stdin"))

    @contextlib.contextmanager
    def side_index(self, commit: str | None) -> Iterator[dict[str, str]]:
        """The environment for an index that starts as `commit`, so that the person's own stays as it is."""
        with TemporaryDirectory(dir=self.state) as folder:
            env = {"GIT_INDEX_FILE": f"{folder}/index"}
            self.run("read-tree", commit or "--empty", env=env)
            yield env

    def commit_on(self, parent: str | None, blobs: Blobs, message: str) -> str:
        """A commit that differs from `parent` in these files alone. No branch moves."""
        with self.side_index(parent) as env:
            self.stage(blobs, env)
            tree = self.run("write-tree", env=env)
        parents = ("-p", parent) if parent else ()
        return self.run("commit-tree", tree, *parents, stdin=message.encode(errors="replace"))

    def exclude(self, pattern: str) -> None:
        """Keep a path out of `git add -A` in this clone."""
        file = self.common / "info" / "exclude"
        file.parent.mkdir(exist_ok=True)
        with file.open("a+", errors="replace") as handle:
            handle.seek(0)
            if pattern not in handle.read().splitlines():
                handle.write(f"\n{pattern}\n")


def _listed(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
