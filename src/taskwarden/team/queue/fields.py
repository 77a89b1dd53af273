"""A task file's keys and values, in the spellings that people and agents use."""

import json
import re
import unicodedata
from enum import StrEnum
from functools import lru_cache
from typing import Any

from taskwarden.core.errors import Refusal
from taskwarden.text.clean import Json

MAX_FILE = 4_000_000
DEFAULT_PRIORITY = 2


class CardStatus(StrEnum):
    PENDING = "pending"
    IN_PROGRESS = "in_progress"
    COMPLETED = "completed"
    BLOCKED = "blocked"
    CANCELLED = "cancelled"
    RETRY = "retry"
    NEEDS_REVIEW = "needs_review"
    FAILED = "failed"


_KEYS = {
    name.replace("_", ""): name
    for name in (
        *("task_id", "assigned_to", "depends_on", "output_docs", "scheduled_at", "next_retry"),
        *("created_at", "updated_at", "dingtalk_id", "user_id"),
    )
} | {"assignee": "assigned_to"}
# Taken for a key of the user's own, any of these would let a task start too early.
_KEYS |= dict.fromkeys(("dependencies", "dependency", "depends", "dependon", "依赖"), "depends_on")

_STATUSES: dict[str, CardStatus] = {
    spelling: status
    for status, others in {
        CardStatus.PENDING: "todo 待处理 待办 待执行",
        CardStatus.IN_PROGRESS: "inprogress running 进行中 执行中",
        CardStatus.COMPLETED: "complete done 完成 已完成",
        CardStatus.BLOCKED: "阻塞 已阻塞",
        CardStatus.CANCELLED: "canceled 取消 已取消",
        CardStatus.RETRY: "重试",
        CardStatus.NEEDS_REVIEW: "needsreview 待审核",
        CardStatus.FAILED: "失败",
    }.items()
    for spelling in (status, *others.split())
}
_PRIORITIES = {"urgent": 0, "high": 1, "medium": 2, "normal": 2, "low": 3}
_SEPARATORS = re.compile(r"[,;，；、\n]")
_JOINERS = re.compile(r"[+＋,;，；、]")
_NOTHING = ("", "-", "none", "null", "n/a", "无")


def budget(value: object) -> str:
    """One that is an object is the user's own."""
    from taskwarden.text.amounts import parse_amount

    try:
        return "" if is_blank(value) or isinstance(value, dict | list) else str(parse_amount(value))
    except Refusal as error:
        raise ValueError(error) from None


def decode(data: bytes) -> Any:
    """Parse JSON, raising ValueError with the place and cause of any fault."""
    if len(data) > MAX_FILE:
        raise ValueError(f"larger than {MAX_FILE // 1_000_000} MB: keep bulky material in a file of its own")
    try:
        return _DECODER.decode(data.decode(json.detect_encoding(data)))
    except UnicodeError:
        raise ValueError("not UTF-8 text: save it as UTF-8") from None
    except RecursionError:
        raise ValueError("nested too deeply") from None
    except json.JSONDecodeError as error:
        if re.search(rb"^<{7} ", data, re.MULTILINE):
            raise ValueError("holds git conflict markers: keep one side") from None
        raise ValueError(f"not valid JSON: {error.msg} (line {error.lineno}, column {error.colno})") from None


def _unique(pairs: list[tuple[str, Any]]) -> Json:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: Json = {}
        for key, value in pairs:
            if seen.setdefault(key, value) != value:
                raise ValueError(f'"{key}" is given twice: keep one')
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_unique)


def encode(document: Any) -> bytes:
    # Half a surrogate pair has no UTF-8 form; its backslash escape is the JSON that it came from.
    return (json.dumps(document, ensure_ascii=False, indent=2) + "\n").encode(errors="backslashreplace")


@lru_cache(maxsize=1024)
def key_name(key: str) -> str:
    """The schema's name for a key: `Depends-On`, `dependsOn` and `dependencies` are `depends_on`."""
    name = key.strip().lower()
    return _KEYS.get(re.sub(r"[\s_-]", "", name), name)


def named(mapping: object) -> Json:
    """`mapping` under the schema's key names; empty if it is no mapping."""
    if not isinstance(mapping, dict):
        return {}
    names = _respelled(tuple(mapping))
    return dict(zip(names, mapping.values(), strict=True)) if names else mapping.copy()


@lru_cache(maxsize=256)
def _respelled(keys: tuple[str, ...]) -> tuple[str, ...] | None:
    """None if they are right as they are. The files of one team mostly have the same keys."""
    return names if (names := tuple(map(key_name, keys))) != keys else None


def put(document: Json, name: str, value: object) -> None:
    """Set a field under the spelling, and at the place, that the file already has for it."""
    for key in [key for key in document if key_name(key) == name] or [name]:
        document[key] = value


def drop(document: Json, name: str) -> None:
    for key in [key for key in document if key_name(key) == name]:
        del document[key]


def text(value: object) -> str:
    return "" if value is None else str(value).strip()


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in _NOTHING)


def items(value: object, separators: re.Pattern[str] = _SEPARATORS) -> tuple[str, ...]:
    """A list of names, also when it was typed as one string."""
    if value is None or value == []:
        return ()
    parts = (
        separators.split(value) if isinstance(value, str) else value if isinstance(value, list) else [value]
    )
    names: dict[str, None] = {}
    for part in parts:
        if isinstance(part, (dict, list, bool)):
            raise ValueError("must be a list of names")
        if not is_blank(part):
            names[text(part)] = None
    return tuple(names)


def agents(value: object) -> tuple[str, ...]:
    return _agents("+".join(items(value)) if not isinstance(value, str) else value)


@lru_cache(maxsize=1024)
def _agents(joined: str) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for name in items(joined, _JOINERS):
        first.setdefault(name.casefold(), name)
    return tuple(first.values())


def id_key(task_id: str) -> str:
    """What two spellings of one id share: `Task-A1`, `a1` and `task-a1.json` are the same task."""
    return task_id.casefold().removesuffix(".json").removeprefix("task-")


@lru_cache(maxsize=1024)
def _keyword(typed: str) -> str:
    """A Chinese input method types letters and digits at full width."""
    return unicodedata.normalize("NFKC", typed).strip().lower().replace("-", "_").replace(" ", "_")


def status(value: object) -> CardStatus:
    word = _keyword(str(value)) or "pending"
    if word not in _STATUSES:
        raise ValueError(f'"{value}" is not one of {", ".join(dict.fromkeys(_STATUSES.values()))}')
    return _STATUSES[word]


def priority(value: object) -> int:
    word = _keyword(str(value))
    digit = word.lstrip("p")
    if len(digit) == 1 and digit.isdecimal():
        return int(digit)
    if is_blank(value):
        return DEFAULT_PRIORITY
    if word not in _PRIORITIES:
        raise ValueError(f'"{value}" is not P0, P1 or P2')
    return _PRIORITIES[word]


def entries(value: object) -> list[Any]:
    """A list of anything, also when its one entry was typed without brackets."""
    return value if isinstance(value, list) else [value] if value else []
