"""`taskwarden hook`. An agent waits for it and takes exit code 2 as an order, so click never sees it."""

import os
import sys

SOURCES = ("claude-code", "codex")
SCRIPT = os.path.join(os.path.dirname(os.path.dirname(__file__)), "agents", "sessions", "hook.sh")


def main(argv: list[str]) -> int:  # noqa: RET503 (exec does not return)
    """`argv` is what follows `hook`. The work is left to the script that `setup` installs."""
    if argv == ["--summon"]:
        return _summon()
    if len(argv) != 1 or argv[0] not in SOURCES:
        print(f"Usage: taskwarden hook {{{'|'.join(SOURCES)}}} < payload.json", file=sys.stderr)
        return 1
    home = os.path.expanduser(os.environ.get("TASKWARDEN_HOME") or "~/.taskwarden")
    env = os.environ | {"TASKWARDEN_HOME": home, "TASKWARDEN_PYTHON": sys.executable}
    env["PATH"] = f"{env.get('PATH', '')}:{os.defpath}".lstrip(":")
    os.execve("/bin/sh", ["sh", SCRIPT, argv[0], str(os.getppid()), "summon"], env)


def _summon() -> int:
    """The script runs this in the background when a daemon is called for."""
    from taskwarden.core.errors import Refusal
    from taskwarden.warden import Warden

    try:
        Warden().summon()
    except Refusal as error:
        print(error, file=sys.stderr)
        return 1
    return 0
