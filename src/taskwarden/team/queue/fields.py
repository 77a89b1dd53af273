"""A task file's keys and values, in the spellings that people and agents use."""

import json
import re
import unicodedata
from enum import StrEnum
from functools import lru_cache
from typing import Any

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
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

# People use these for notes of their own too, so beside the English key they are left alone.
_CHINESE_KEYS = {
    spelling: name
    for name, spellings in {
        "task_id": "编号 任务编号 任务id",
        "title": "标题 名称 任务名称 任务标题 任务",
        "description": "描述 说明 内容 任务描述",
        "status": "状态 任务状态",
        "assigned_to": "执行者 执行人 分配给 指派给 智能体",
        "priority": "优先级",
        "deadline": "截止 截止时间 截止日期 期限",
        "scheduled_at": "计划时间 计划开始时间",
        "depends_on": "前置 前置任务 前置依赖 依赖任务",
        "output_docs": "产出文件 输出文件 产出文档",
        "requires": "所需能力",
        "product": "产品",
        "notify": "通知 通知人",
        "result": "结果",
        "summary": "摘要 总结 产出简述",
        "error": "错误 阻塞原因",
        "name": "姓名 名字",
        "en": "英文名",
        "dingtalk_id": "钉钉id 钉钉号",
    }.items()
    for spelling in spellings.split()
}
_IN_CHARGE = "负责人"  # the agent, unless another key names that; then it is the person

_STATUSES: dict[str, CardStatus] = {
    spelling: status
    for status, others in {
        CardStatus.PENDING: "todo 待处理 待办 待执行 未开始",
        CardStatus.IN_PROGRESS: "inprogress running 进行中 执行中 处理中",
        CardStatus.COMPLETED: "complete done 完成 已完成",
        CardStatus.BLOCKED: "阻塞 已阻塞 受阻",
        CardStatus.CANCELLED: "canceled 取消 已取消 作废 已作废",
        CardStatus.RETRY: "重试 待重试",
        CardStatus.NEEDS_REVIEW: "needsreview 待审核 待复核 待验收",
        CardStatus.FAILED: "失败 已失败",
    }.items()
    for spelling in (status, *others.split())
}
_PRIORITIES = {
    spelling: level
    for level, spellings in enumerate(
        (
            "urgent critical 紧急 最高 加急 特急",
            "high 高 较高 重要",
            "medium normal 中 中等 普通 一般 正常",
            "low 低 较低 最低",
        )
    )
    for spelling in spellings.split()
}
_RESULTS = {
    spelling: result
    for result, others in {
        "success": "成功",
        "partial": "部分完成 部分成功",
        "failed": "failure error 失败 已失败",
        "skipped": "skip 跳过 已跳过",
    }.items()
    for spelling in (result, *others.split())
}
# What a Chinese input method types in place of JSON's punctuation.
_FULL_WIDTH = dict(zip("，、：“”＂｛｝［］【】\u3000", ',,:"""{}[][] ', strict=True))
_SEPARATORS = re.compile(r"[,;，；、\n]")
_JOINERS = re.compile(r"[+＋,;，；、]")
_NOTHING = ("", "-", "none", "null", "n/a", "无")


def budget(value: object) -> str:
    """One that is an object is the user's own."""
    from taskwarden.text.amounts import parse_amount

    try:
        return "" if is_blank(value) or isinstance(value, dict | list) else str(parse_amount(value))
    except Refusal as error:
        raise ValueError(str(error)) from None


def decode(data: bytes) -> Any:
    """Parse JSON, raising ValueError with the place and cause of any fault."""
    if len(data) > MAX_FILE:
        why = say(
            "larger than {size} MB: keep bulky material in a file of its own",
            size=MAX_FILE // 1_000_000,
        )
        raise ValueError(why)
    try:
        return _DECODER.decode(data.decode(json.detect_encoding(data)))
    except UnicodeError:
        raise ValueError(say("not UTF-8 text: save it as UTF-8")) from None
    except RecursionError:
        raise ValueError(say("nested too deeply")) from None
    except json.JSONDecodeError as error:
        raise ValueError(_why_not_json(error)) from None


def _why_not_json(error: json.JSONDecodeError) -> str:
    if re.search(r"(?m)^<{7} ", error.doc):
        return say("holds git conflict markers: keep one side")
    if not error.doc.strip():
        return say("the file is empty")
    place = {"line": error.lineno, "column": error.colno}
    before, at = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 1]
    # A text that is closed with the wrong quote runs on to the line's end, or to the next key's quote.
    runs_on = error.doc[error.pos :] if error.msg.startswith("Unterminated") else before
    quote = re.search(r'(”)[,，\s}\]]*"?\Z', runs_on)
    if typed := at if at in _FULL_WIDTH else quote and quote[1]:
        return say(
            "not valid JSON: a full-width {typed} in place of {wanted} (line {line}, column {column})",
            typed=say("comma '，'") if typed == "，" else repr(typed),
            wanted=repr(_FULL_WIDTH[typed]),
            **place,
        )
    if at in ("/", "#", "`"):
        return say(
            "not valid JSON: it allows no comment or code fence (line {line}, column {column})", **place
        )
    if at == "," or (at in ("}", "]") and before.endswith(",")):
        return say("not valid JSON: one comma too many (line {line}, column {column})", **place)
    return say(
        "not valid JSON: check the commas, quotes and brackets at line {line}, column {column}", **place
    )


def _unique(pairs: list[tuple[str, Any]]) -> Json:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: Json = {}
        for key, value in pairs:
            if seen.setdefault(key, value) != value:
                raise ValueError(say('"{key}" is given twice: keep one', key=key))
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_unique)


def encode(document: Any) -> bytes:
    # Half a surrogate pair has no UTF-8 form; its backslash escape is the JSON that it came from.
    return (json.dumps(document, ensure_ascii=False, indent=2) + "\n").encode(errors="backslashreplace")


@lru_cache(maxsize=1024)
def key_name(key: str) -> str:
    """The schema's name for a key: `Depends-On`, `dependsOn` and `dependencies` are `depends_on`."""
    name = unicodedata.normalize("NFKC", key).strip().lower()
    bare = re.sub(r"[\s_-]", "", name)
    return _KEYS.get(bare) or _CHINESE_KEYS.get(bare, name)


def named(mapping: object) -> Json:
    """`mapping` under the schema's key names; empty if it is no mapping."""
    if not isinstance(mapping, dict):
        return {}
    names = _respelled(tuple(mapping))
    return dict(zip(names, mapping.values(), strict=True)) if names else mapping.copy()


@lru_cache(maxsize=256)
def _respelled(keys: tuple[str, ...]) -> tuple[str, ...] | None:
    """None if they are right as they are. The files of one team mostly have the same keys."""
    english = {key_name(key) for key in keys if key.isascii()} - {"status", "depends_on"}
    names = [key if key_name(key) in english and not key.isascii() else key_name(key) for key in keys]
    if _IN_CHARGE in names and (free := [name for name in ("assigned_to", "owner") if name not in names]):
        names[names.index(_IN_CHARGE)] = free[0]
    return tuple(names) if tuple(names) != keys else None


def keys_for(document: Json, name: str) -> list[str]:
    """How this file spells a field: not at all, in one way or in several."""
    keys = tuple(document)
    return [key for key, meant in zip(keys, _respelled(keys) or keys, strict=True) if meant == name]


def put(document: Json, name: str, value: object) -> None:
    """Set a field under the spelling, and at the place, that the file already has for it."""
    keys = keys_for(document, name)
    if name == "status":  # a remark such as "状态": "等供应商报价" stays
        keys = [key for key in keys if key.isascii() or is_status(document[key])]
    for key in keys or [name]:
        document[key] = value


def drop(document: Json, name: str) -> None:
    for key in keys_for(document, name):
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
            raise ValueError(say("must be a list of names"))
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


@lru_cache(maxsize=1024)
def _status_word(typed: str) -> str:
    """Without a remark after it, as in 已取消（客户撤单）."""
    return re.split(r"_*[(,:;.!。—]", _keyword(typed))[0] or _keyword(typed)


def is_status(value: object) -> bool:
    return _status_word(str(value)) in _STATUSES


def status(value: object) -> CardStatus:
    word = _status_word(str(value)) or "pending"
    if word not in _STATUSES:
        known = ", ".join(CardStatus)
        raise ValueError(say('"{value}" is not one of {known}', value=value, known=known))
    return _STATUSES[word]


def priority(value: object) -> int:
    word = _keyword(str(value))
    if word in ("p0", "p1", "p2"):
        return int(word[1])
    if number := re.fullmatch(r"p*(\d)(?:[^\x00-\x7f]+|_?\(\w+\))?", word):  # "P0（紧急）" too
        return int(number[1])
    if is_blank(value):
        return DEFAULT_PRIORITY
    word = re.sub("优先级?$|优$", "", word)
    if word not in _PRIORITIES:
        raise ValueError(say('"{value}" is not P0, P1 or P2', value=value))
    return _PRIORITIES[word]


def result(value: object) -> str:
    """`success`, `partial`, `failed` or `skipped`; empty for anything else."""
    return _RESULTS.get(_keyword(str(value)), "")


def entries(value: object) -> list[Any]:
    """A list of anything, also when its one entry was typed without brackets."""
    return value if isinstance(value, list) else [value] if value else []
