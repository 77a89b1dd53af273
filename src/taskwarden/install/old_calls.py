"""Finding the lines of a user's instructions that still call the scripts which taskwarden replaces."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from taskwarden.messages.words import say

_MAX_BYTES = 10 << 20
_SERVICE = "taskwarden setup service"


class _Script(NamedTuple):
    successor: str
    commands: str = ""  # those that keep their names


_SCRIPTS = {
    "task_tracker.py": _Script(
        "taskwarden",
        "init checkpoint complete fail timeout status list tool-call prompt-snapshot trace-summary "
        "cleanup watchdog watch",
    ),
    "query_api.py": _Script("taskwarden", "similar failures trace"),
    "clawteam-bridge.sh": _Script("taskwarden clawteam", "init gate notify complete fail status"),
    "claude-progress.sh": _Script("taskwarden setup claude-code"),
    "watchdog.sh": _Script("taskwarden watch --heartbeat-file /tmp/claude_heartbeat.json"),
    "a11y_msg.sh": _Script("taskwarden wake"),
    "watch.pid": _Script(_SERVICE),
    "_heartbeat_pending.json": _Script("taskwarden signals --clear"),
}
# ASCII only, since Chinese text runs straight into a name.
_NAME = rf"(?ai)(?<![\w-])({'|'.join(map(re.escape, _SCRIPTS))})(?!\w)"
_VARIABLE = r"(?a)\$\{?(\w+)\}?"
_NEXT_WORD = r"""[\s\\"'`“”‘’「」*]*([a-z-]*)"""


class OldCall(NamedTuple):
    path: Path
    line: int
    script: str
    successor: str

    @property
    def found(self) -> str:
        return say("{path}:{line} still uses {script}", path=self.path, line=self.line, script=self.script)

    @property
    def fix(self) -> str:
        return say("replace it with `{command}`", command=self.successor)


def old_calls(path: Path) -> list[OldCall]:
    """It only reads. A file that cannot be read calls nothing."""
    lines = _lines(path)
    variables: dict[str, str] = {}  # such as TRACKER=/path/task_tracker.py
    found = []
    for number, line in enumerate(lines, 1):
        continued = line + "".join(lines[number : number + 1]) * line.rstrip().endswith("\\")
        for script, end in _mentions(line, variables):
            found.append(OldCall(path, number, script, _successor(script, continued[end:])))
    return list(dict.fromkeys(found))


def _lines(path: Path) -> list[str]:
    """With full-width letters and Markdown's escapes undone."""
    try:
        raw = path.read_bytes() if path.is_file() and path.stat().st_size <= _MAX_BYTES else b""
    except OSError:
        return []
    text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    return re.split(r"\r\n?|\n", unicodedata.normalize("NFKC", text).replace("\\_", "_"))


def _mentions(line: str, variables: dict[str, str]) -> Iterator[tuple[str, int]]:
    """Each script that the line names, and where the name ends. It adds to `variables`."""
    for found in re.finditer(_NAME, line):
        if assigned := re.findall(r"(?a)\b(\w+)=", line[: found.start()][-500:]):
            variables[assigned[-1]] = found[1].lower()
        yield found[1].lower(), found.end()
    for found in re.finditer(_VARIABLE, line):
        if found[1] in variables:
            yield variables[found[1]], found.end()


def _successor(script: str, rest: str) -> str:
    successor, commands = _SCRIPTS[script]
    word = re.findall(_NEXT_WORD, rest[:200])[0]
    if word not in commands.split():
        return successor
    # An agent no longer has to keep the daemon alive.
    return _SERVICE if word == "watch" else f"{successor} {word}"
