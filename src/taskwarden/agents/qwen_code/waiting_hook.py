"""A Qwen Code hook that stays behind, and passes wake-ups on to its session's inbox.

The inbox holds a stranger's message for review, and takes one from a process that the session has started.
The token that proves this never leaves the hook's environment.
"""

import json
import os
import socket
import sys
from contextlib import suppress

from taskwarden.agents.sessions.answering import doorbell


def main(home: str) -> None:
    inbox = os.environ.get("QWEN_CODE_MESSAGING_SOCKET", "")
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        session = json.loads(sys.stdin.buffer.read())["session_id"]
        pid = int(os.path.basename(inbox).partition(".")[0].partition("-")[0])
        # A headless session has no inbox, but may have inherited that of the session that started it.
        if "/" in session or pid <= 0 or not os.path.isdir(home) or not _is_ours(pid):
            return
        doorbell.leave_the_hook()
        while text := doorbell.wait(home, pid, session):
            _post(inbox, session, text.decode(errors="replace").strip())


def _is_ours(pid: int) -> bool:
    """Only shells lie between a hook and its session."""
    import psutil

    with suppress(psutil.Error):
        for parent in psutil.Process().parents():
            if parent.pid == pid or parent.name() not in ("sh", "bash", "dash", "zsh"):
                return parent.pid == pid
    return False


def _post(inbox: str, session: str, text: str) -> None:
    auth = {"type": "auth", "token": os.environ.get("QWEN_CODE_MESSAGING_TOKEN", "")}
    frame = {"type": "user", "msgId": os.urandom(16).hex(), "fromName": "taskwarden", "toSessionId": session}
    lines = (auth, frame | {"message": {"role": "user", "content": text}})
    with socket.socket(socket.AF_UNIX) as line:
        line.settimeout(5)
        line.connect(inbox)
        line.sendall("".join(json.dumps({"msgV": 1} | one) + "\n" for one in lines).encode())
        line.shutdown(socket.SHUT_WR)
        line.recv(1)
