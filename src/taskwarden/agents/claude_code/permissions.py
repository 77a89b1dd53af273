"""What a Claude Code session's command line allows and forbids. Resuming it forgets all of that."""

import json
from collections.abc import Sequence

from taskwarden.text.secrets import MASK

_TOOL_LISTS = ("--allowedTools", "--allowed-tools", "--disallowedTools", "--disallowed-tools", "--tools")
_SWITCHES = ("--restricted", "--strict-mcp-config", "--disable-slash-commands", "--no-chrome")
_LIMITS = ("--setting-sources", "--max-turns", "--max-budget-usd")
# These can forbid things too, but their values may name commands, which we never take from a task.
OPAQUE = ("--settings", "--agent", "--plugin-dir", "--plugin-url")


def link(command: Sequence[str]) -> str:
    """For the task's link `rights`, which is missing if the process was gone before anyone looked."""
    return json.dumps(_flags(command), ensure_ascii=False)


def flags(link: str) -> list[str] | None:
    """The arguments that give a session the same rights again, or None if the link was cut or masked."""
    try:
        return None if MASK in link else _flags([str(word) for word in json.loads(link)])
    except (ValueError, TypeError, RecursionError):
        return None


def _flags(words: Sequence[str]) -> list[str]:
    kept, taking = [], ""
    for word in words:
        if word == "--":
            break
        if word.startswith("-"):
            name, joined, _ = word.partition("=")
            taking = name if not joined and name in (*_TOOL_LISTS, *_LIMITS) else ""
            if name in (*_TOOL_LISTS, *_SWITCHES, *_LIMITS, *OPAQUE):
                kept.append(name if name in OPAQUE else word)
        elif taking:
            kept.append(word)
            taking = taking if taking in _TOOL_LISTS else ""
    return kept
