"""Starting the team commands that agents have handed to the daemon."""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from taskwarden.config.checkouts import notes_on, remember_checkout
from taskwarden.config.settings import Settings
from taskwarden.system.files import write_atomic
from taskwarden.warden import Warden

_FOLDER = "team-requests"
# Whoever asked has given up by then, and has said so.
_LIFETIME = 60
_children: list[subprocess.Popen[bytes]] = []


def leave(settings: Settings, root: Path, arguments: Sequence[str]) -> Path:
    """The file is gone once the daemon has taken it."""
    remember_checkout(settings, root)
    (folder := Path(settings.home, _FOLDER)).mkdir(exist_ok=True)
    write_atomic(request := folder / f"{os.urandom(6).hex()}.json", json.dumps([str(root), arguments]))
    return request


def poll(warden: Warden) -> float | None:
    _children[:] = [child for child in _children if child.poll() is None]
    folder = os.path.join(warden.settings.home, _FOLDER)
    for request in Path(folder).glob("[!.]*.json") if os.path.isdir(folder) else ():
        with contextlib.suppress(FileNotFoundError, ValueError):  # taken back, or not ours
            data, age = request.read_bytes(), warden.now() - request.stat().st_mtime
            request.unlink()
            root, (command, *rest) = json.loads(data)
            if age < _LIFETIME:
                _children.append(start(warden.settings, Path(root), [command, "--handed-over", *rest])[0])
    return 1.0 if _children else None


def start(settings: Settings, root: Path, arguments: Sequence[str]) -> tuple[subprocess.Popen[bytes], Path]:
    """`taskwarden team` in that checkout, and the file that takes its output."""
    remember_checkout(settings, root)
    output = notes_on(settings, root) / f"last-{arguments[0]}.log"
    output.unlink(missing_ok=True)  # a command that is still running keeps its own
    with output.open("wb") as file:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "taskwarden", "team", *arguments],
            cwd=root,
            env=settings.detached_env,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # a round outlives a restart of the daemon
        )
    return child, output
