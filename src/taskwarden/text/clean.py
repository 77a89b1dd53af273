"""Making an agent's text safe to keep and to show."""

import json
import re
from functools import lru_cache
from typing import Any

from taskwarden.messages.words import Sentence, assembled, censored, edited, one_line
from taskwarden.text.secrets import MASK, is_secret_field, mask

Json = dict[str, Any]  # a JSON object

_MARKER = "... (truncated, total "
# A secret that straddles the cut must be seen whole to be recognised.
_OVERLAP = 1000
# A sentence is searched for secrets whole, so one that is longer is kept only as plain text.
_LONGEST_SENTENCE = 50_000
_TOO_SHORT_FOR_A_SECRET = 8  # as are most keys, tools' names and hashes
_MAX_DEPTH = 20
_MAX_ITEMS = 200
_ESCAPES = (
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
# Tool names and keys come again and again, and a call's input comes with its start and its end.
_mask_head = lru_cache(maxsize=512)(mask)


def cut(text: str, limit: int, total: int | None = None) -> str:
    """Keep `limit` characters and say how long the whole was. Cutting twice changes nothing more."""
    if (total or len(text)) <= limit or _was_cut(text, limit):
        return text
    if isinstance(text, Sentence):
        return edited(text, lambda part: cut(part, limit))
    return text[:limit] + ending_of_cut(total or len(text))


def ending_of_cut(total: int) -> str:
    return f"{_MARKER}{total} chars)"


def _full_length(text: str) -> int:
    """What it had before any earlier cut."""
    stated = text[-50:].rpartition(_MARKER)[2].removesuffix(" chars)") if _MARKER in text[-50:] else ""
    return max(len(text), int(stated) if stated.isdecimal() else 0)


def beginning(text: str, limit: int) -> str:
    """As `cut`, without saying so."""
    return edited(text, lambda part: part[:limit]) if isinstance(text, Sentence) else text[:limit]


def _was_cut(text: str, limit: int) -> bool:
    return len(text) < limit + 50 and text.endswith(" chars)") and _MARKER in text


def clean(text: str, limit: int, *, by_randomness: bool = True) -> str:
    """Text as it is stored: valid Unicode without NUL, secrets masked, cut to `limit`."""
    if not text or (len(text) <= _TOO_SHORT_FOR_A_SECRET <= limit and text.isascii() and text.isalnum()):
        return text
    if isinstance(text, Sentence) and len(text) <= _LONGEST_SENTENCE:
        masked = censored(text, lambda part: clean(part, _LONGEST_SENTENCE, by_randomness=by_randomness))
        return cut(masked, limit)
    head = text[: limit + _OVERLAP].encode(errors="replace").decode().replace("\0", "")
    head = _mask_head(head) if by_randomness else _mask_head(head, by_randomness=False)
    if len(head) <= limit and len(text) <= limit + _OVERLAP:
        return head
    return cut(head, limit, max(_full_length(text), len(head)))


def clean_id(text: str, limit: int) -> str:
    """As `clean`, for what may be an id or an address: those are random, and of no use once masked."""
    return clean(text, limit, by_randomness=" " in text)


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
        if "value" in value and is_secret_field(str(value.get("name") or value.get("key")), value["value"]):
            value = value | {"value": MASK}  # a variable, as Kubernetes and CI services write it
        kept = {
            clean(str(key), 200): _field(str(key), item, limit, depth - 1)
            for key, item in list(value.items())[:_MAX_ITEMS]
        }
        return kept | ({"...": f"{_MARKER}{len(value)} items)"} if len(value) > _MAX_ITEMS else {})
    items = [_walk(item, limit, depth - 1) for item in _as_command(list(value[:_MAX_ITEMS]))]
    return items + ([f"{_MARKER}{len(value)} items)"] if len(value) > _MAX_ITEMS else [])


def _field(key: str, value: Any, limit: int, depth: int) -> Any:
    if is_secret_field(key, value):
        return MASK
    if isinstance(value, str) and (key == "id" or key.endswith(("_id", "Id", "_user"))):
        return clean_id(value, limit)
    return _walk(value, limit, depth)


def _as_command(words: list[Any]) -> list[Any]:
    """A list may be a command's words, where an option in one says that the next is a secret."""
    if not any(isinstance(word, str) and word.startswith("-") for word in words):
        return words
    # Any other item is cleaned by itself, and only holds its place here.
    line = [
        word if isinstance(word, str) and len(word) < 200 and " " not in word else "item" for word in words
    ]
    masked = mask(" ".join(line), by_randomness=False).split(" ")
    if len(masked) != len(line):
        return words
    return [word if new == old else new for word, old, new in zip(words, line, masked, strict=True)]


def plain(text: str) -> str:
    """Text without escape sequences or control characters, other than newline and tab."""
    if text.isprintable():
        return text
    if isinstance(text, Sentence):
        return edited(text, plain)
    return re.sub(_ESCAPES, "", text.replace("\r\n", "\n").replace("\r", "\n"))


def printed_json(data: Any, indent: int | None = None) -> bytes:
    text = json.dumps(data, ensure_ascii=False, indent=indent)
    if not text.isascii():
        # JSON escapes the low control characters, but a terminal also obeys these two.
        text = text.replace("\x9b", "\\u009b").replace("\x9d", "\\u009d")
    return text.encode(errors="backslashreplace") + b"\n"


def line(text: str, limit: int) -> str:
    """The start of a text as one plain line."""
    flat = one_line(plain(text[: limit * 8]), limit)
    if not isinstance(text, Sentence):
        return flat
    values = edited(text, lambda part: plain(part[: limit * 8])).values
    return assembled(flat, text.key, values, text.language, min(limit, text.width or limit))
