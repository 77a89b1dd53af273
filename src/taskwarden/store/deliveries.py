"""The outbox's rows that are meant for people: which go together, which are outdated, and their log."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from taskwarden.core.effects import NOT_FOR_PEOPLE, PEOPLE
from taskwarden.messages.words import Words, joined, worded
from taskwarden.store.memos import Memo
from taskwarden.store.outbox import NewRow, Outbox, Row, encode

# The lane of the timers that `notify.fallback` keeps. No channel's name has a hyphen.
TIMERS = "fallback-timers"
# A `people` row that was addressed lives on in its channels' rows.
_FOR_PEOPLE = f"lane NOT IN ({NOT_FOR_PEOPLE}, '{TIMERS}') AND NOT (lane = '{PEOPLE}' AND status = 'sent')"
_SAME_THREAD = (
    "SELECT 1 FROM outbox other WHERE other.task_id = outbox.task_id AND other.lane = outbox.lane"
    " AND other.target = outbox.target AND other.status || '' = 'pending'"
)
# A task's news keeps its order, but one message that is never accepted must not hold back the rest for good.
_EARLIER = f"{_SAME_THREAD} AND other.id < outbox.id AND other.attempts < 10"
_WAITING = "status = 'pending' AND lane = ?"
_LARGEST_DIGEST = 1000
# Queries go by these two errors, so they are stored in English, and their words must never change.
REPLACED = Words("replaced by a retry")
_DISMISSAL = Words("dismissed")
# A dismissed row is stored as `merged`, which every release can show, and its error starts with this.
DISMISSED = _DISMISSAL.en
_IS_DISMISSED = f"substr(error, 1, {len(DISMISSED)}) = '{DISMISSED}'"


class Timer(NamedTuple):
    """A delivery that may yet have to be passed on to the fallback."""

    row_id: str
    task_id: str
    started_at: float
    is_fallback: bool
    lane: str
    pending: bool
    # It has been tried three times, or waits behind one that has, however the channel treats others.
    keeps_failing: bool


def head(outbox: Outbox, lane: str, task_id: str | None = None) -> Row | None:
    """The row to send next."""
    only, params = ("", []) if task_id is None else ("AND task_id = ?", [task_id])
    where = f"{_WAITING} {only} AND due_at <= ? AND NOT EXISTS ({_EARLIER}) ORDER BY due_at, id LIMIT 1"
    return next(iter(outbox.select(where, (lane, *params, outbox.now()))), None)


def companions(outbox: Outbox, row: Row, *, same_target: bool) -> list[Row]:
    """The rows that could share a message with this one, itself first. Once sent, a batch never grows."""
    if row.batch:
        return outbox.select(f"{_WAITING} AND batch = ? ORDER BY id", (row.lane, row.batch))
    only, params = ("AND target = ?", [row.target]) if same_target else ("", [])
    where = (
        f"{_WAITING} {only} AND batch IS NULL AND id <> ? AND due_at <= ?"
        f" AND NOT EXISTS ({_EARLIER} AND (other.batch IS NOT NULL OR other.due_at > ?))"
        f" ORDER BY id LIMIT {_LARGEST_DIGEST}"
    )
    return [row, *outbox.select(where, (row.lane, *params, row.id, outbox.now(), outbox.now()))]


def set_batch(outbox: Outbox, rows: Iterable[Row], batch: str | None) -> None:
    outbox.db.execute_many("UPDATE outbox SET batch = ? WHERE id = ?", ((batch, row.id) for row in rows))


def rewrite(outbox: Outbox, row: Row, payload: Mapping[str, Any]) -> None:
    outbox.db.execute("UPDATE outbox SET payload = ? WHERE id = ?", (encode(payload, row.error), row.id))


def recovered_unheard(outbox: Outbox, lane: str) -> list[Row]:
    """Recoveries and completions whose stall is still waiting to be sent."""
    stall = f"{_SAME_THREAD} AND other.id < outbox.id AND other.type = 'stale' AND other.holder IS NULL"
    good = "type IN ('recovered', 'completed')"
    where = f"{_WAITING} AND {good} AND batch IS NULL AND EXISTS ({stall}) ORDER BY id"
    return outbox.select(where, (lane,))


def stalls_before(outbox: Outbox, row: Row) -> list[Row]:
    stall = "type IN ('stale', 'timeout') AND holder IS NULL"
    where = f"{_WAITING} AND task_id = ? AND target = ? AND id < ? AND {stall}"
    return outbox.select(where, (row.lane, row.task_id, row.target, row.id))


def outdated_progress(outbox: Outbox, lane: str) -> list[Row]:
    later = f"{_SAME_THREAD} AND other.id > outbox.id"
    return outbox.select(f"{_WAITING} AND type = 'progress' AND holder IS NULL AND EXISTS ({later})", (lane,))


def hasten(outbox: Outbox, lane: str) -> None:
    """Make everything in the lane due now."""
    outbox.db.execute(
        f"UPDATE outbox SET due_at = ? WHERE {_WAITING} AND holder IS NULL", (outbox.now(), lane)
    )


def abandoned(outbox: Outbox, lane: str, seconds: float) -> list[Row]:
    """Rows that have been due this long without anyone trying them."""
    return outbox.select(f"{_WAITING} AND due_at < ? ORDER BY id", (lane, outbox.now() - seconds))


def rows_of_alert(outbox: Outbox, row: Row, origin: str) -> list[Row]:
    """The rows that carry one alert, or have failed to, less those that a retry has replaced."""
    where = "task_id = ? AND type = ? AND error <> ? AND (id = ? OR target = ? OR payload LIKE ?)"
    params = (row.task_id, row.type, REPLACED.en, origin, origin, f'%"origin":"{origin}"%')
    return outbox.select(f"{where} AND {_FOR_PEOPLE} ORDER BY id", params)


def start_timer(outbox: Outbox, task_id: str, row_id: str, *, is_fallback: bool) -> None:
    outbox.add(NewRow(TIMERS, task_id, "fallback" if is_fallback else "first", {}, target=row_id))


def stop_timer(outbox: Outbox, task_id: str, row_id: str) -> bool:
    """Returns whether there was one."""
    sql = "DELETE FROM outbox WHERE task_id = ? AND lane = ? AND target = ?"
    return bool(outbox.db.execute(sql, (task_id, TIMERS, row_id)).rowcount)


def has_timer(outbox: Outbox, row: Row) -> bool:
    return bool(outbox.select("task_id = ? AND lane = ? AND target = ?", (row.task_id, TIMERS, row.id)))


def timers(outbox: Outbox, task_id: str | None = None) -> list[Timer]:
    """Oldest first."""
    only, params = ("", []) if task_id is None else ("AND timer.task_id = ?", [task_id])
    sql = (
        "SELECT timer.target, timer.task_id, timer.created_at, timer.type = 'fallback',"
        " COALESCE(outbox.lane, ''), COALESCE(outbox.status, '') = 'pending',"
        f" EXISTS ({_SAME_THREAD} AND other.id <= outbox.id AND other.attempts >= 3)"
        " FROM outbox timer LEFT JOIN outbox ON outbox.id = timer.target"
        f" WHERE timer.status = 'pending' AND timer.lane = ? {only} ORDER BY timer.id"
    )
    return list(map(Timer._make, outbox.db.execute(sql, (TIMERS, *params))))


def failing_since(lane: str) -> "Memo[float]":
    """When the channel was first asked, if it has given no final answer since."""
    return Memo(f"failing {lane}")


def dismiss(outbox: Outbox, row: Row) -> None:
    said = joined(": ", [_DISMISSAL.say(), row.error])
    outbox.finish(row, "merged", worded(said, "en"))


def is_dismissed(row: Row) -> bool:
    return row.status == "merged" and row.error.startswith(DISMISSED)


def all_failing_since(outbox: Outbox) -> float | None:
    """When the oldest message that is being retried was queued, unless another has been delivered since."""
    failing = f"SELECT MIN(created_at) FROM outbox WHERE status = 'pending' AND error <> '' AND {_FOR_PEOPLE}"
    if (since := outbox.db.value(failing)) is None:
        return None
    sent = f"SELECT 1 FROM outbox WHERE status = 'sent' AND finished_at > ? AND {_FOR_PEOPLE} LIMIT 1"
    return None if outbox.db.value(sent, (since,)) else float(since)


def last_reached_someone(outbox: Outbox) -> bool:
    """True also before the first: tasks may each name their own recipient."""
    ended = f"status IN ('sent', 'failed') AND {_FOR_PEOPLE}"
    return bool(
        outbox.db.value(f"SELECT status FROM outbox WHERE {ended} ORDER BY id DESC LIMIT 1") != "failed"
    )


def last_tried(outbox: Outbox, lane: str) -> Row | None:
    """The row that shows how the channel fared last: one that is being retried, or else the last to end."""
    tried = "lane = ? AND (status IN ('sent', 'failed') OR (status = 'pending' AND error <> ''))"
    return next(
        iter(outbox.select(f"{tried} ORDER BY COALESCE(finished_at, due_at) DESC LIMIT 1", (lane,))), None
    )


def find(outbox: Outbox, row_id: str) -> Row | None:
    return next(iter(outbox.select(f"id = ? AND {_FOR_PEOPLE}", (row_id,))), None)


def backlog(outbox: Outbox, status: str) -> tuple[int, float | None]:
    """How many rows are pending, or failed, and when the oldest was queued."""
    sql = f"SELECT COUNT(*), MIN(created_at) FROM outbox WHERE status = ? AND {_FOR_PEOPLE}"
    count, oldest = outbox.db.execute(sql, (status,))[0]
    return count, oldest


def log(
    outbox: Outbox, *, status: str | None = None, task_id: str | None = None, limit: int | None = None
) -> list[Row]:
    """Newest first. `status` is a stored one, or DISMISSED."""
    conditions = [_FOR_PEOPLE]
    if status in ("merged", DISMISSED):
        conditions.append(_IS_DISMISSED if status == DISMISSED else f"NOT ({_IS_DISMISSED})")
        status = "merged"
    given = {name: value for name, value in (("status", status), ("task_id", task_id)) if value is not None}
    where = " AND ".join([*conditions, *(f"{name} = ?" for name in given)])
    return outbox.select(f"{where} ORDER BY id DESC{f' LIMIT {limit:d}' if limit else ''}", [*given.values()])
