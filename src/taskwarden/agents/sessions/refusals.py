"""Whether a session has got anything done, or has only been refused its tools."""

import re

from taskwarden.agents.payload import text
from taskwarden.agents.sessions.hook_payload import role
from taskwarden.agents.sessions.session import Session
from taskwarden.core.progress import call_summary
from taskwarden.text.clean import Json, clean
from taskwarden.text.shell import command_in, only_reads

_EDITS = ("Write", "Edit", "MultiEdit", "NotebookEdit", "apply_patch")
_LOOKS = r"Read|Glob|Grep|LS|Web\w+|view_image|mcp__.*(?:get|list|read|search|query|fetch|find).*"
_BOOKKEEPING = r"ToolSearch|Todo\w+|Task\w*|Agent|Skill|StructuredOutput|update_plan|write_stdin"
# Codex does not mark these as failures.
_SANDBOXED = r"approval request failed|(?:patch|command) rejected|Rejected\(|Read-only file system"
_REFUSED = (
    r"(?i)requested permissions? to|requires? approval|permission (?:to use|for this).{0,300}denied"
    r"|requires permission to use|rejected permission to use|rule which prevents you"
    rf"|\bwas blocked\b|PreToolUse.{{0,60}}(?:hook|block)|doesn't want to proceed|{_SANDBOXED}"
)
# A refusal is a sentence or two, at the start of the result.
_HEAD = 600


def asked(session: Session, call: Json) -> None:
    """A request for permission counts as refused until its call has run: no hook may say otherwise."""
    session.memory.refused = clean(call_summary(text(call, "tool_name"), call.get("tool_input")), 200)


def ended(session: Session, call: Json, result: str, *, failed: bool, ran: bool) -> None:
    """`ran` is false if the call's only trace is the end of its batch."""
    memory, tool, command = session.memory, role(call), command_in(call.get("tool_input"))
    if memory.worked or (not failed and re.fullmatch(_BOOKKEEPING, tool)):
        return
    looks = bool(re.fullmatch(_LOOKS, tool) or (command and tool not in _EDITS and only_reads(command)))
    if (failed or not looks) and re.search(_REFUSED if failed else _SANDBOXED, result[:_HEAD]):
        asked(session, call)
    elif not failed and not looks:
        memory.worked, memory.refused = True, ""
    elif ran and not memory.refused.lower().startswith(tuple(map(str.lower, _EDITS))):
        memory.refused = ""  # it has found another way, unless it was to edit
