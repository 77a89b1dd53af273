"""Reading how an agent's JSON output ends: Claude Code's, Codex's, Gemini CLI's and those like them."""

import json
from typing import Any

from taskwarden.messages.words import say
from taskwarden.text.clean import Json
from taskwarden.text.provider_errors.kinds import read_error
from taskwarden.text.provider_errors.types import ErrorKind, ProviderError

_EVENTS = ("result", "assistant", "user", "system", "message", "init", "stream_event", "rate_limit_event")
_FAMILIES = ("thread.", "turn.", "item.", "tool_")


def is_event(row: Json) -> bool:
    """Whether this is a row of an agent's stream, and not the body of an API's answer."""
    kind = str(row.get("type"))
    if kind == "error":
        return "message" in row and "error" not in row
    return kind in _EVENTS or kind.startswith(_FAMILIES) or "api_error_status" in row


def last_error(events: list[Json], at: float, zone: str) -> ProviderError | None:
    """The error that the stream ends with. What the agent or its tools said is never read."""
    events = [row for row in events if not _is_aside(row)]
    if not events:
        return None
    row = events[-1]
    if refusal := _refusal(row):
        reset = _number(refusal.get("resetsAt"))
        error = read_error("", at, code="usage_limit_reached", resets_at=reset)
        return error._replace(message=say("Usage limit reached"))
    if not _is_failure(row):
        return None
    status = int(_number(row.get("api_error_status") or row.get("error_status")))
    labels = (row.get(name) for name in ("api_error", "api_error_type", "error"))
    code = next((label for label in labels if isinstance(label, str)), "")
    reset = _standing_reset(events) if status in (0, 429) else 0
    error = read_error(_words(row) or code, at, zone=zone, status=status, code=code, resets_at=reset)
    return error if status or error.kind is not ErrorKind.OTHER else None


def _is_aside(row: Json) -> bool:
    if row.get("type") == "rate_limit_event":
        return not _refusal(row)
    return row.get("type") == "system" and row.get("subtype") != "api_retry"


def _is_failure(row: Json) -> bool:
    if row.get("type") == "assistant":
        return bool(row.get("error") or row.get("is_api_error_message"))
    if row.get("type", "result") == "result":
        failed = row.get("is_error", row.get("api_error_status") or row.get("status") == "error")
        return bool(failed) and not str(row.get("subtype")).startswith("error_max")
    return row.get("type") in ("turn.failed", "error", "system")


def _refusal(row: Json) -> Json:
    """The details of a spent allowance, unless paid extra usage carries the work on."""
    info = row.get("rate_limit_info")
    if isinstance(info, dict) and info.get("status") == "rejected" and not info.get("isUsingOverage"):
        return info
    return {}


def _standing_reset(events: list[Json]) -> float:
    """The reset of a refusal that no work has followed."""
    for row in reversed(events):
        if refusal := _refusal(row):
            return _number(refusal.get("resetsAt"))
        if not _is_failure(row):
            break
    return 0


def _words(row: Json) -> str:
    said = next(filter(None, (row.get(name) for name in ("result", "errors", "message", "error"))), "")
    if isinstance(said, dict) and "content" in said:
        said = said["content"]
    if isinstance(said, list):
        return "\n".join(str(part.get("text", "") if isinstance(part, dict) else part) for part in said)
    return said if isinstance(said, str) else json.dumps(said, ensure_ascii=False)


def _number(value: Any) -> float:
    return value if isinstance(value, int | float) and 0 < value < 1e14 else 0
