"""The heartbeat and progress files: reading them safely, and what their fields mean."""

import grp
import json
import os
import pwd
import stat
from typing import Any, NamedTuple

from taskwarden.core.errors import Refusal
from taskwarden.core.wake.state import BEATS, Beat
from taskwarden.messages.words import say
from taskwarden.system import os_errors
from taskwarden.text.durations import parse_duration

MAX_BYTES = 1 << 20
# In the year 5138. A larger time is in milliseconds.
_LATEST = 1e11


class HalfWritten(Refusal):
    """Not JSON, which it may become in a moment."""


class LoadedFile(NamedTuple):
    fields: dict[str, Any]
    raw: bytes
    info: os.stat_result


class Declared(NamedTuple):
    """The fields of a heartbeat file. A time of 0 is none."""

    status: Beat
    ts: float
    timeout: float | None
    wake_at: float
    max_wake_at: float
    tab: str
    renewal_msg: str
    via: str


def load(path: str) -> LoadedFile | None:
    """None if there is no such file. Its text becomes a prompt, so it must be the user's alone."""
    try:
        link = os.lstat(path)
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            info = os.fstat(file.fileno())
            if not stat.S_ISREG(info.st_mode):
                raise Refusal(say("it is not a regular file"))
            if {link.st_uid, info.st_uid} != {os.geteuid()}:
                raise Refusal(say("it is refused, because another user owns it"))
            if info.st_mode & stat.S_IWOTH or (info.st_mode & stat.S_IWGRP and not _private(info.st_gid)):
                raise Refusal(say("it is refused, because other users can write to it; run chmod go-w on it"))
            raw = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Refusal(say("it cannot be read: {why}", why=os_errors.reason(error))) from None
    return LoadedFile(parse(raw), raw, info)


def _private(gid: int) -> bool:
    """Many systems give each user a group of their own, and make new files writable by it."""
    try:
        group, user = grp.getgrgid(gid), pwd.getpwuid(os.geteuid())
    except KeyError:
        return False
    return gid != 0 and gid == user.pw_gid and {group.gr_name, *group.gr_mem} == {user.pw_name}


def parse(raw: bytes) -> dict[str, Any]:
    if len(raw) > MAX_BYTES:
        raise Refusal(say("it is larger than 1 MB"))
    try:
        fields = json.loads(raw)
    except UnicodeDecodeError:
        raise HalfWritten(say("it is not UTF-8 text")) from None
    except (ValueError, RecursionError) as error:
        raise HalfWritten(say("it is not valid JSON: {error}", error=error)) from None
    if not isinstance(fields, dict):
        raise Refusal(say("it must hold one JSON object"))
    return fields


def declared(fields: dict[str, Any]) -> Declared:
    fields = _folded(fields)
    word = _text(fields, "status").lower()
    status = next((beat for beat in BEATS if beat == word), None)
    if not status:
        raise _wrong(fields, "status", say("one of {choices}", choices=", ".join(BEATS)))
    try:
        timeout = None if fields.get("timeout") in (None, "") else parse_duration(fields["timeout"])
    except Refusal:
        raise _wrong(fields, "timeout", say("a number of seconds")) from None
    ts, wake_at, max_wake_at = (_time(fields, key) for key in ("ts", "wake_at", "max_wake_at"))
    tab, message, via = (_text(fields, key) for key in ("tab", "renewal_msg", "via"))
    return Declared(status, ts, timeout, wake_at, max_wake_at, tab, message, via)


def renewed(fields: dict[str, Any]) -> bytes:
    """The same file, with every other key as it was."""
    fields = {key: "renewed" if _fold(key) == "status" else value for key, value in fields.items()}
    return json.dumps(fields, ensure_ascii=False, indent=2).encode(errors="backslashreplace") + b"\n"


def notes(fields: dict[str, Any]) -> dict[str, Any]:
    fields = _folded(fields)
    subtasks = []
    for number, item in enumerate(_list(fields, "subtasks"), 1):
        if not isinstance(item, dict) or not _text(item := _folded(item), "id"):
            raise Refusal(say('subtask {number} must be an object with an "id"', number=number))
        subtask = {"id": _text(item, "id"), "status": _text(item, "status") or "pending"}
        subtasks.append(subtask | ({"note": note} if (note := _text(item, "note")) else {}))
    windows = [
        f"{key.removesuffix('windows').rstrip('_')}: {_text({key: window}, key)}".removeprefix(": ")
        for key in fields
        if key.endswith("windows")
        for window in _list(fields, key)
    ]
    texts = {key: _text(fields, key) for key in ("task", "next_action")}
    return texts | {"subtasks": subtasks, "windows": windows}


def _fold(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def _folded(fields: dict[str, Any]) -> dict[str, Any]:
    return {_fold(key): value for key, value in fields.items()}


def _wrong(fields: dict[str, Any], key: str, wanted: str) -> Refusal:
    if key not in fields:
        return Refusal(say('"{key}" is missing, but must be {wanted}', key=key, wanted=wanted))
    found = json.dumps(fields[key], ensure_ascii=False)[:80]
    return Refusal(say('"{key}" is {found}, but must be {wanted}', key=key, found=found, wanted=wanted))


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    if isinstance(value, dict | list | bool):
        raise _wrong(fields, key, say("text"))
    return "" if value is None else str(value).strip().encode(errors="replace").decode()


def _list(fields: dict[str, Any], key: str) -> list[Any]:
    value = fields.get(key) or []
    if not isinstance(value, list):
        raise _wrong(fields, key, say("a list"))
    return value


def _time(fields: dict[str, Any], key: str) -> float:
    try:
        at = float(_text(fields, key) or 0)
    except (ValueError, Refusal):
        at = -1
    if not 0 <= at < _LATEST:
        raise _wrong(fields, key, say("0 or a time in seconds since 1970, as `date +%s` prints it"))
    return at
