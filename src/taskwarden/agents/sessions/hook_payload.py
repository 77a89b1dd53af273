"""A hook's payload as hook.sh spools it."""

import re
from typing import NamedTuple

from taskwarden.agents.payload import parse, text
from taskwarden.text.clean import Json

_SAFE_ID = re.compile(r"[\w.:@-]{1,90}")
# Both agents put these before anything large.
_LEADING = re.compile(rb'"(session_id|hook_event_name|agent_id|agent_type|tool_name)": ?"([\w.:@-]*)"')
_HUGE = 1 << 20


class Payload(NamedTuple):
    at: float
    env: dict[str, str]
    fields: Json

    @property
    def event(self) -> str:
        return text(self.fields, "hook_event_name")

    @property
    def session_id(self) -> str:
        return name(self.fields, "session_id")

    @property
    def agent_id(self) -> str:
        """The subagent that this is about; empty for the main agent."""
        return name(self.fields, "agent_id")


def read(data: bytes, at: float) -> Payload:
    """`NAME=value` pairs, each ended by NUL, then one more NUL, then what the agent sent."""
    end = data.find(b"\0\0") if b"\0\0" in data else len(data)
    head, body = data[:end], memoryview(data)[end + 2 :]  # a copy could be 60 MB
    pairs = (pair.partition("=") for pair in head.decode(errors="replace").split("\0"))
    fields = parse(body)
    if not fields and len(body) > _HUGE:  # cut off by the hook, but still a sign of life
        fields = {
            key.decode(): value.decode() for key, value in reversed(_LEADING.findall(bytes(body[:8192])))
        }
    return Payload(at, {key: value for key, _, value in pairs if value}, fields)


def name(fields: Json, key: str) -> str:
    """An id, if it can be part of a task's."""
    value = fields.get(key)
    if value is None:
        return ""
    word = str(value) if isinstance(value, str | int) else ""
    return word if _SAFE_ID.fullmatch(word) else ""


def role(call: Json) -> str:
    """Claude Code's name for a tool that does the same, by which the shared code knows what a call means."""
    return text(call, "tool_role") or text(call, "tool_name")
