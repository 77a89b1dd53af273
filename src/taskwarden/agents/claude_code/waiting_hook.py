"""A Claude Code hook that waits for a wake-up.

Claude Code runs it in the background (`asyncRewake`). When it prints to stderr and exits 2, the session
starts a turn with that text: nothing is typed, so a draft or a dialog is left alone. It imports little, as
it starts with every turn.
"""

import json
import os
import sys

from taskwarden.agents.sessions.answering.doorbell import wait

# Not 2, which Python itself exits with on a bad command line. The hook's command turns this into 2.
WOKEN = 75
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
