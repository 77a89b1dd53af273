"""The named pipe that has a waiting hook look at its question now. What it carries decides nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def _path(home: str, question_id: str) -> str:
    return os.path.join(home, "waiting", question_id)


@contextmanager
def opened(home: str, question_id: str) -> Iterator[int]:
    path = _path(home, question_id)
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    os.mkfifo(path, 0o600)
    # Open for writing too, or it would read as ended whenever no writer has it.
    pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)
    try:
        yield pipe
    finally:
        os.close(pipe)
        with suppress(OSError):
            os.unlink(path)


def read(pipe: int) -> bytes:
    with suppress(BlockingIOError):
        return os.read(pipe, 1 << 17)
    return b""


def poke(home: str, question_id: str, text: str = "") -> None:
    with suppress(OSError):
        pipe = os.open(_path(home, question_id), os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.write(pipe, text.encode(errors="replace") + b"\0")
        finally:
            os.close(pipe)


def sweep(home: str, before: float) -> None:
    """Delete those of hooks that were killed."""
    with suppress(OSError):
        for entry in os.scandir(_path(home, "")):
            if entry.stat().st_mtime < before:
                os.unlink(entry)
