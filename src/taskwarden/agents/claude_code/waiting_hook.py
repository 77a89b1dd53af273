"""A Claude Code hook that waits for a wake-up.

Claude Code runs it in the background (`asyncRewake`). When it prints to stderr and exits 2, the session
starts a turn with that text: nothing is typed, so a draft or a dialog is left alone. It listens on a named
pipe, `<home>/doorbells/<pid>.<session>`, and imports little, as it starts with every turn.
"""

import json
import os
import select
import sys
from contextlib import suppress

# Not 2, which Python itself exits with on a bad command line. The hook's command turns this into 2.
WOKEN = 75
_LOOK_EVERY = 2.0
# The longest that a Node timer can wait is under 25 days.
_TIMEOUT = 24 * 86400
EVENTS = ("UserPromptSubmit", "Stop", "StopFailure")


def hook(installed: str) -> dict[str, object]:
    """The entry for settings.json. `installed` is the file that setup puts in our home, and knows it by.

    `claude -p` does not exit while a hook waits, so only a terminal session gets one.
    """
    import shlex

    script = (
        '[ "$CLAUDE_CODE_ENTRYPOINT" = cli ] || exit 0; "$0" -P -m taskwarden.wake.doorbell "${1%/*}"; '
        f"[ $? = {WOKEN} ] && exit 2; exit 0"
    )
    command = shlex.join(["/bin/sh", "-c", script, sys.executable, installed])
    # With `async`, a version that does not know `asyncRewake` still does not wait for it.
    return {"type": "command", "command": command, "async": True, "asyncRewake": True, "timeout": _TIMEOUT}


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


def main(home: str) -> int:
    home = os.path.expanduser(os.environ.get("TASKWARDEN_HOME") or home)
    try:
        payload = json.loads(sys.stdin.buffer.read())
        session, pid = payload["session_id"], int(os.environ["CLAUDE_PID"])
        if payload.get("agent_id") or "/" in session or pid <= 0 or not os.path.isdir(home):
            return 0
        text = wait(home, pid, session)
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return 0
    sys.stderr.buffer.write(text)
    sys.stderr.flush()
    return WOKEN if text else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
