"""Telling a person's prompt from those that an agent gives itself, and from our wake-ups."""

import re

from taskwarden.text.volatile import steady_hash

_NOTICE = "<task-notification>"
_NEWS = (_NOTICE, "<subagent_notification>", "<teammate-message", "<task id=")
_ROUTINE = (
    *("[taskwarden", "Your claude.ai usage limit has reset", "Stop hook feedback", "<hook_prompt"),
    *("<goal_context", "<codex_internal_context", "Continue working toward the active thread goal"),
)
_CONTEXT = ("system-reminder", "ide_opened_file", "ide_selection")
_PASTE = re.compile(r"</?pasted_content[^<>]{0,100}>")
_LONGEST = 100_000


def is_notice(prompt: str) -> bool:
    """Whether it tells of background work that has ended."""
    return prompt.lstrip().startswith(_NOTICE)


def typed(prompt: str) -> str:
    """What a person asked for, without the wrapping that the agent adds. Empty if nobody asked."""
    rest = _PASTE.sub("", prompt[:_LONGEST]).strip()
    while tag := next((tag for tag in _CONTEXT if rest.startswith(f"<{tag}>")), None):
        rest = rest.partition(f"</{tag}>")[2].strip()
    return "" if rest.startswith(_NEWS + _ROUTINE) else rest


def news(prompt: str) -> str:
    """A hash of what it says about other work, whatever that work's ids; empty if it is about none."""
    if not prompt.lstrip().startswith(_NEWS):
        return ""
    told = [[notice[tag] for tag in ("status", "summary", "result")] for notice in notices(prompt)]
    return steady_hash(told or prompt[:_LONGEST])


def notices(prompt: str) -> list[dict[str, str]]:
    """The id, status, summary and result of each piece of work that the prompt tells of."""
    return [
        {tag: _inside(block, tag) for tag in ("task-id", "status", "summary", "result")}
        for block in prompt.split(_NOTICE)[1:]
    ]


def _inside(block: str, tag: str) -> str:
    return block.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
