"""The round lock, which cron jobs that know nothing of taskwarden honour too: a pid and a time."""

import contextlib
import os
import re
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.system.files import write_atomic
from taskwarden.team.git.program import Git
from taskwarden.text.dates import read_time
from taskwarden.text.fingerprint import fingerprint

ROUND_LOCK = ".cron-context/shared/.cron.lock"
VALID_FOR = 300
REFRESH_EVERY = 30
_TIME = r"\d{4}[-/]\d\d?[-/]\d\d?[T ][\d:.]+(?: ?(?:Z|[-+]\d\d:?\d\d))?|\b(?P<epoch>\d{13}|\d{10})\b"


class Locked(Refusal):
    """Another round is under way."""


@contextlib.contextmanager
def round_lock(
    root: Path, git: Git, clock: Callable[[], float], refresh: float = REFRESH_EVERY
) -> Iterator[None]:
    """Between our own rounds an OS lock decides, which no crash leaves behind and no sleep lets expire."""
    from filelock import FileLock, Timeout  # slow to load, and most who import this take no lock

    file = root / ROUND_LOCK
    signature = f"taskwarden {fingerprint([os.uname().nodename, str(root)])}"
    ours = FileLock(git.state / f"round-{fingerprint(str(root))}.lock")

    def stamp(replace: bool = True) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(file, f"{os.getpid()} {int(clock())}\n{signature}\n", mode=0o644, replace=replace)

    def keep_fresh() -> None:
        while not over.wait(refresh):
            with contextlib.suppress(OSError):
                stamp()

    try:
        ours.acquire(blocking=False)
    except Timeout:
        raise Locked(say("Another round is running in {folder}", folder=root)) from None
    with contextlib.ExitStack() as stack:
        stack.callback(ours.release)
        git.exclude(f"**/{ROUND_LOCK}")
        git.exclude(f"**/{os.path.dirname(ROUND_LOCK)}/.*.tmp")
        try:
            stamp(replace=False)
        except FileExistsError:
            _honour(file, signature, clock())
            stamp()
        stack.callback(file.unlink, missing_ok=True)
        over, keeper = threading.Event(), threading.Thread(target=keep_fresh, daemon=True)
        keeper.start()
        stack.callback(keeper.join)
        stack.callback(over.set)
        yield


def _honour(file: Path, signature: str, now: float) -> None:
    """Refuse if someone else's lock is fresh. Its pid proves nothing: a shell that wrote it may have left."""
    with contextlib.suppress(FileNotFoundError):
        text, written = file.read_text(errors="replace"), file.stat().st_mtime
        if found := re.search(_TIME, text):
            with contextlib.suppress(ValueError):
                written = min(written, read_time(int(found[0]) if found["epoch"] else found[0], None))
        if signature not in text and now - written < VALID_FOR:
            raise Locked(
                say(
                    "{file} is held by another job, and expires in {n} s",
                    file=ROUND_LOCK,
                    n=round(written + VALID_FOR - now),
                )
            )
