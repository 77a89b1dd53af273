"""Which project and branch a folder belongs to. No git is started, since this runs inside transactions."""

import os
from contextlib import suppress


def place_in(folder: str) -> dict[str, str]:
    """The checkout that holds it, or else the folder itself. A worktree goes by its main checkout's name."""
    folder = root = folder.rstrip("/")
    while root:
        git = f"{root}/.git"
        if linked := _first_line(git).removeprefix("gitdir:").strip():
            git = os.path.normpath(os.path.join(root, linked))
        if head := _first_line(f"{git}/HEAD"):
            main, is_worktree, _ = git.partition("/.git/worktrees/")
            branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head[:7]
            # With reftable, HEAD names no real branch.
            return {
                "project": os.path.basename(main if is_worktree else root),
                "branch": branch.removesuffix(".invalid"),
            }
        root = root.rpartition("/")[0]
    return {"project": os.path.basename(folder), "branch": ""} if folder else {}


def _first_line(path: str) -> str:
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8", errors="replace") as file:
                return file.readline(1000).strip()
    return ""
