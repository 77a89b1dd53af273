"""Which project and branch a folder belongs to. No git is started, since this runs inside transactions."""

import os
from contextlib import suppress


def place_in(folder: str) -> dict[str, str]:
    """The checkout that holds it, or else the folder itself. A worktree goes by its main checkout's name."""
    root = os.path.normpath(folder).rstrip("/") if os.path.isabs(folder) else ""
    while root:
        if os.path.lexists(git := f"{root}/.git"):
            if linked := _first_line(git).removeprefix("gitdir:").strip():
                git = os.path.normpath(os.path.join(root, linked))
            main, is_worktree, _ = git.partition("/.git/worktrees/")
            head, checkout = _first_line(f"{git}/HEAD"), main if is_worktree else root
            branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head[:7]
            # With reftable, HEAD names no real branch.
            branch = branch.removesuffix(".invalid")
            return {"project": os.path.basename(checkout), "branch": branch, "checkout": checkout}
        root = root.rpartition("/")[0]
    name = folder.replace("\\", "/").rstrip("/").rpartition("/")[2]
    return {"project": name, "branch": "", "checkout": ""} if folder else {}


def project_of(folder: str) -> str:
    return place_in(folder).get("project", "")


def _first_line(path: str) -> str:
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8", errors="replace") as file:
                return file.readline(1000).strip()
    return ""
