"""The token counts and limits in Codex's transcripts.

Newer versions write a record for each reply. Older ones write only running totals, and repeat them.
"""

import os
from collections.abc import Iterator

from taskwarden.agents.meter import (
    JsonLinesMeter,
    MeterReading,
    ModelCall,
    Quota,
    Spender,
    Tokens,
    files_under,
    row_time,
    token_count,
)
from taskwarden.agents.payload import number, table, text
from taskwarden.agents.sessions.polling.claims import SessionMeter
from taskwarden.config.settings import Settings
from taskwarden.text.clean import Json

_NAME = "codex"
_COUNTS = ("input_tokens", "output_tokens", "cache_write_input_tokens", "cached_input_tokens")


class CodexMeter(SessionMeter, JsonLinesMeter):
    def transcripts(self, settings: Settings) -> list[str]:
        home = settings.path(settings.env.get("CODEX_HOME") or "~/.codex")
        folders = (os.path.join(home, name) for name in ("sessions", "archived_sessions"))
        return [path for folder in folders for path in files_under(folder, (".jsonl",))]

    def wants(self, line: bytes) -> bool:
        return b'"token_' in line or b'"turn_context"' in line or b'"session_meta"' in line

    def take(self, row: Json, notes: Json, reading: MeterReading, path: str) -> None:
        kind, event = text(row, "type"), table(row, "payload")
        if kind == "session_meta":
            _note_start(event, notes)
        elif kind == "turn_context":
            notes.update(model=text(event, "model"), turn=text(event, "turn_id"))
        elif kind == "token_usage_record":
            reading.calls += _recorded(event, notes, path, row_time(row, path))
        elif text(event, "type") == "token_count":
            at = row_time(row, path)
            reading.calls += _grown(table(event, "info"), notes, path, at)
            reading.quotas += _quotas(table(event, "rate_limits"), at)


def _task_id(session_id: str) -> str:
    return f"{_NAME}-{session_id}"


def _note_start(start: Json, notes: Json) -> None:
    """A fork's own start may be followed by copies of its ancestors', the oldest last."""
    notes["root"] = text(start, "id")
    if "thread" not in notes:
        parent = text(table(table(table(start, "source"), "subagent"), "thread_spawn"), "parent_thread_id")
        notes.update(
            thread=text(start, "id"),
            session=(text(start, "session_id") or parent) if table(start, "source") else "",
            cwd=text(start, "cwd"),
            forked=bool(start.get("forked_from_id")),
        )


def _recorded(record: Json, notes: Json, path: str, at: float) -> Iterator[ModelCall]:
    notes["recorded"] = True
    total = _counts(table(record, "thread_token_usage"))
    if total != notes.get("total"):  # or its running total came first
        key = f"{text(record, 'response_id')} {text(record, 'turn_id')} {total}"
        yield from _call(key, at, _spender(record, notes, path), _counts(table(record, "usage")))


def _grown(info: Json, notes: Json, path: str, at: float) -> Iterator[ModelCall]:
    """What the running total has gained."""
    total = _counts(table(info, "total_token_usage"))
    if notes.get("recorded") or not any(total):
        return
    before = notes.get("total") or [0] * len(total)
    gain = [now - then for now, then in zip(total, before, strict=True)]
    last = _counts(table(info, "last_token_usage"))
    # A fork begins with its parent's total, and a resumed session may begin anew.
    if min(gain) < 0 or before != total == last or (notes.get("forked") and not any(before)):
        gain = last
    notes["total"] = total
    # A fork's copy of a row has a new date, but the same turn.
    key = f"{notes.get('turn') or notes.get('root') or os.path.basename(path)} {total}"
    yield from _call(key, at, _spender({}, notes, path), gain)


def _counts(usage: Json) -> list[int]:
    return [token_count(usage, name) for name in _COUNTS]


def _call(key: str, at: float, spender: Spender, counts: list[int]) -> Iterator[ModelCall]:
    """Its input includes the cached tokens, as its output does the reasoning."""
    whole, output, written, read = counts
    if any(counts):
        yield ModelCall(key, at, spender, Tokens(max(whole - written - read, 0), output, written, read))


def _spender(record: Json, notes: Json, path: str) -> Spender:
    thread_id = text(record, "thread_id") or text(notes, "thread") or _id_in_name(path)
    own = thread_id == notes.get("thread")
    session_id = (text(notes, "session") if own else text(record, "session_id")) or thread_id
    session = _task_id(session_id)
    thread = session if thread_id == session_id else f"{session}.{thread_id}"
    return Spender(thread, session, text(notes, "cwd"), text(record, "model") or text(notes, "model"))


def _id_in_name(path: str) -> str:
    return os.path.basename(path).removesuffix(".jsonl")[-36:]


def _quotas(limits: Json, at: float) -> Iterator[Quota]:
    """A reply without these headers leaves them null, which says nothing."""
    limit = text(limits, "limit_id")
    for place in ("primary", "secondary"):
        window = table(limits, place)
        if isinstance(window.get("used_percent"), int | float):
            name = _length(int(number(window, "window_minutes"))) or place
            wait = number(window, "resets_in_seconds")
            yield Quota(
                name if limit in ("", _NAME) else f"{name}_{limit}",
                number(window, "used_percent") / 100,
                number(window, "resets_at") or (at + wait if wait else None),
                at,
            )


def _length(minutes: int) -> str:
    unit, size = next(pair for pair in (("d", 1440), ("h", 60), ("m", 1)) if minutes % pair[1] == 0)
    return f"{minutes // size}{unit}" if minutes else ""
