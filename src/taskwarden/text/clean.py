"""Making an agent's text safe to keep and to show."""

import json
import re
from functools import lru_cache
from typing import Any

from taskwarden.text.secrets import MASK, mask, names_secret

Json = dict[str, Any]  # a JSON object

_MARKER = "... (truncated, total "
# A secret that straddles the cut must be seen whole to be recognised.
_OVERLAP = 1000
_MAX_DEPTH = 20
_MAX_ITEMS = 200
_ESCAPES = (
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
# Tool names and keys come again and again, and a call's input comes with its start and its end.
_mask_head = lru_cache(maxsize=128)(mask)


def cut(text: str, limit: int, total: int | None = None) -> str:
    """Keep `limit` characters and say how long the whole was. Cutting twice changes nothing more."""
    if (total or len(text)) <= limit or _was_cut(text, limit):
        return text
    return f"{text[:limit]}{_MARKER}{total or len(text)} chars)"


def _was_cut(text: str, limit: int) -> bool:
    return len(text) < limit + 50 and text.endswith(" chars)") and _MARKER in text


def clean(text: str, limit: int) -> str:
    """Text as it is stored: valid Unicode without NUL, secrets masked, cut to `limit`."""
    if not text:
        return text
    head = _mask_head(text[: limit + _OVERLAP].encode(errors="replace").decode().replace("\0", ""))
    if len(head) <= limit and len(text) <= limit + _OVERLAP:
        return head
    return cut(head, limit, max(len(text), len(head)))


def clean_json(value: Any, limit: int) -> Any:
    """A JSON value as it is stored. One that stays larger than 4 times `limit` becomes {"raw": cut text}."""
    cleaned = _walk(value, limit, _MAX_DEPTH)
    text = json.dumps(cleaned, ensure_ascii=False)
    return cleaned if len(text) <= 4 * limit else {"raw": cut(text, limit)}


def _walk(value: Any, limit: int, depth: int) -> Any:
    if value is None or isinstance(value, int) or (isinstance(value, float) and value - value == 0):
        return value
    if not isinstance(value, dict | list | tuple):
        return clean(str(value), limit)
    if depth == 0:
        return f"{_MARKER}{len(value)} items)"
    if isinstance(value, dict):
        if value.get("value") and names_secret(str(value.get("name") or value.get("key"))):
            value = value | {"value": MASK}  # a variable, as Kubernetes and CI services write it
        kept = {
            clean(str(key), 200): MASK if item and names_secret(str(key)) else _walk(item, limit, depth - 1)
            for key, item in list(value.items())[:_MAX_ITEMS]
        }
        return kept | ({"...": f"{_MARKER}{len(value)} items)"} if len(value) > _MAX_ITEMS else {})
    items = [
        MASK if _is_secret_flag(before) else _walk(item, limit, depth - 1)
        for before, item in zip([None, *value], value[:_MAX_ITEMS], strict=False)
    ]
    return items + ([f"{_MARKER}{len(value)} items)"] if len(value) > _MAX_ITEMS else [])


def _is_secret_flag(word: object) -> bool:
    return isinstance(word, str) and word.startswith("--") and len(word) < 50 and names_secret(word)


def plain(text: str) -> str:
    """Text without escape sequences or control characters, other than newline and tab."""
    if text.isprintable():
        return text
    return re.sub(_ESCAPES, "", text.replace("\r\n", "\n").replace("\r", "\n"))


def line(text: str, limit: int) -> str:
    """The start of a text as one plain line."""
    flat = " ".join(plain(text[: limit * 8]).split())
    return flat if len(flat) <= limit else flat[: limit - 1] + "…"
