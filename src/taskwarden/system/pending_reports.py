"""Marking a report that is on its way to the store, so that its task is judged only after it.

The reporter locks the task's byte of an empty file. That needs no disk space, and ends with its process.
"""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from taskwarden.text.fingerprint import checksum

FILE = "daemon.reports"


@contextmanager
def mark(home: str, task_id: str) -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(OSError):  # no daemon has made the file yet, so none is judging
            file = os.open(os.path.join(home, FILE), os.O_RDONLY)
            stack.callback(os.close, file)
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, checksum(str(task_id)))
        yield


def marked(home: str, ids: Sequence[str]) -> set[str]:
    """Those of the tasks to which another process is reporting at this moment."""
    with suppress(OSError), open(os.path.join(home, FILE), "r+b") as file:
        if _held(file.fileno(), 0, 0):
            return {task_id for task_id in ids if _held(file.fileno(), 1, checksum(str(task_id)))}
    return set()


def prepare(home: str) -> None:
    with suppress(OSError):
        os.close(os.open(os.path.join(home, FILE), os.O_WRONLY | os.O_CREAT, 0o600))


def _held(file: int, length: int, start: int) -> bool:
    try:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, length, start)
    except (BlockingIOError, PermissionError):
        return True
    fcntl.lockf(file, fcntl.LOCK_UN, length, start)
    return False
