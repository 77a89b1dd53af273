"""The named pipe, `<home>/doorbells/<pid>.<session>`, on which a session's hook waits for a wake-up."""

import os
import select
from contextlib import suppress

_LOOK_EVERY = 2.0


def hand_over(home: str, session: str, text: str) -> bool:
    """Hand the text to the session's waiting hook. False if none waits."""
    folder = os.path.join(home, "doorbells")
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        pid, _, owner = name.partition(".")
        if owner == session and pid.isdecimal() and _runs(int(pid)):
            try:
                with open(os.open(os.path.join(folder, name), os.O_WRONLY | os.O_NONBLOCK), "wb") as pipe:
                    os.set_blocking(pipe.fileno(), True)
                    pipe.write(text.encode() + b"\0")
            except OSError:  # nobody reads it
                continue
            return True
    return False


def wait(home: str, pid: int, session: str) -> bytes:
    """The text of a wake-up; empty once the agent is gone, or a newer hook has taken over."""
    folder = os.path.join(home, "doorbells")
    os.makedirs(folder, 0o700, exist_ok=True)
    path, draft = os.path.join(folder, f"{pid}.{session}"), os.path.join(folder, f".{os.getpid()}")
    os.mkfifo(draft, 0o600)
    # Open for writing too, or the pipe would read as ended whenever no writer has it.
    pipe = os.open(draft, os.O_RDWR)
    os.replace(draft, path)
    _sweep(folder, pid, keep=path)
    text = b""
    try:
        while not text.endswith(b"\0"):
            if select.select([pipe], [], [], _LOOK_EVERY)[0]:
                text += os.read(pipe, 65536)
            elif not (_runs(pid) and _is(pipe, path)):
                return b""
        return text.replace(b"\0", b"\n")
    finally:
        if _is(pipe, path):
            os.unlink(path)
        os.close(pipe)


def leave_the_hook() -> None:
    """The agent sees its hook end, and this process goes on. It must have no database open."""
    if os.fork():
        os._exit(0)
    os.setsid()
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)


def _sweep(folder: str, pid: int, keep: str) -> None:
    """Delete the pipes of this process's earlier sessions, and of processes that are gone."""
    for entry in os.scandir(folder):
        owner = entry.name.partition(".")[0]
        if owner.isdecimal() and entry.path != keep and (int(owner) == pid or not _runs(int(owner))):
            with suppress(FileNotFoundError):
                os.unlink(entry.path)


def _is(pipe: int, path: str) -> bool:
    try:
        return os.path.samestat(os.fstat(pipe), os.stat(path))
    except OSError:
        return False


def _runs(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True
