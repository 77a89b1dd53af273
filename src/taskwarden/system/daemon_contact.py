"""Reaching this home's daemon, and starting one.

The daemon holds the read end of a named pipe. So a failed open says that none runs, with no pid file to
go stale, and one byte wakes it.
"""

import json
import os
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from taskwarden.system.files import write_atomic
from taskwarden.text.fingerprint import checksum

PIPE, LOCK, INFO, STARTING, LOG = "daemon.pipe", "daemon.lock", "daemon.json", "daemon.starting", "watch.log"
# For hooks, which cannot try the pipe: it holds the daemon's pid, and is dated ahead while that runs.
ALIVE = "daemon.alive"
# Each is there while people have been told of such trouble, and not yet that it is over.
OUTAGE, BAD_SETTINGS = "trouble.outage", "trouble.settings"
SUCCESSOR = "daemon.successor"
FROZEN_SECONDS = 20
LOOK, GIVE_WAY = b".", b"y"
# A daemon that has not finished a scan for this long is stuck or stopped.
STUCK_SECONDS = 60
_START_SECONDS = 10


def send(home: str, message: bytes = LOOK) -> bool:
    """Whether a daemon runs. It is woken, unless `message` is empty."""
    try:
        pipe = os.open(os.path.join(home, PIPE), os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return False
    with suppress(OSError):  # a full pipe will wake it just as well
        os.write(pipe, message)
    os.close(pipe)
    return True


def about(task_ids: Iterable[str]) -> bytes:
    """A message that wakes it, and names tasks that have changed."""
    return LOOK + b"".join(b"<%d>" % checksum(task_id) for task_id in list(task_ids)[:40])


def changed_tasks(said: bytes) -> set[int]:
    numbers = (part.partition(b">")[0] for part in said.split(b"<")[1:])
    return {int(number) for number in numbers if number.isdigit()}


def runs(home: str) -> bool:
    return send(home, b"")


def holder_of(home: str) -> dict[str, Any] | None:
    """The running daemon's `pid` and `store`, and whether it is a `background` one. None if none runs."""
    if not runs(home):
        return None
    try:
        with open(os.path.join(home, INFO)) as file:
            return dict(json.load(file))
    except (OSError, ValueError):
        return {"background": True}


def last_beat(home: str) -> float | None:
    """When the daemon last finished a scan. None if none runs."""
    try:
        return os.stat(os.path.join(home, INFO)).st_mtime if runs(home) else None
    except FileNotFoundError:
        return time.time()


def mark_alive(home: str, seconds: float, pid: int | None = None) -> None:
    path = os.path.join(home, ALIVE)
    with suppress(OSError):
        if pid is not None:  # in place, which needs no new space
            with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
                file.write(f"{pid:<10}\n")
        os.utime(path, (time.time(), time.time() + seconds))


def seems_frozen(home: str) -> bool:
    """Of a daemon that runs. It also seems so for a moment after the machine has slept."""
    try:
        return os.stat(os.path.join(home, ALIVE)).st_mtime < time.time()
    except OSError:  # it is of a version that kept no such file
        return bool(outdated_pid(home))


def outdated_pid(home: str) -> int | None:
    """Of a daemon of the first release. It can neither use the store any more nor restart by itself."""
    holder = holder_of(home) or {}
    return None if "format" in holder else holder.get("pid")


def gone_for(home: str) -> float:
    """The seconds since a daemon last said that it lives."""
    try:
        return time.time() - os.stat(os.path.join(home, ALIVE)).st_mtime + FROZEN_SECONDS
    except OSError:
        return float("inf")


def name_successor(home: str, format: int, env: Mapping[str, str]) -> None:
    """Tell a daemon that can no longer read the store which installation can."""
    with suppress(OSError):
        facts = {"format": format, "python": sys.executable, "path": env.get("PYTHONPATH", "")}
        write_atomic(os.path.join(home, SUCCESSOR), json.dumps(facts))
    send(home)


def starting(home: str) -> bool:
    try:
        return abs(time.time() - os.stat(os.path.join(home, STARTING)).st_mtime) < _START_SECONDS
    except FileNotFoundError:
        return False


def launch(home: str, env: Mapping[str, str], options: Sequence[str] = ()) -> None:
    """Start a daemon in the background, unless one is on its way."""
    import subprocess

    if starting(home):
        return
    with suppress(OSError), open(os.path.join(home, STARTING), "w"):
        pass
    command = [sys.executable, "-P", "-m", "taskwarden", "watch", "--background", *options]
    # The shell exits at once, so that the daemon is nobody's child and nobody has to wait for it.
    subprocess.run(
        ["/bin/sh", "-c", '"$@" &', "sh", *command],
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
        check=False,
    )
