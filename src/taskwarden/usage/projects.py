"""Which project a folder belongs to."""

import os
import re
from contextlib import suppress


def project_of(cwd: str) -> str:
    """The name of the git checkout that it is in, or else its own. Empty if it has none."""
    folder = os.path.normpath(cwd) if os.path.isabs(cwd) else "/"
    while name := os.path.basename(folder):
        if os.path.exists(mark := os.path.join(folder, ".git")):
            return _main_checkout(mark) or name
        folder = os.path.dirname(folder)
    return re.split(r"[/\\]", cwd.rstrip("/\\"))[-1]


def _main_checkout(mark: str) -> str:
    """A worktree is named after a branch or a task, and its work is for the checkout that it came from."""
    if os.path.isfile(mark):
        with suppress(OSError), open(mark, encoding="utf-8", errors="replace") as file:
            if found := re.search(r"([^/]+)/\.git/worktrees/", file.read(4096)):
                return found[1]
    return ""
