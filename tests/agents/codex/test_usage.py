from pathlib import Path

import pytest

from taskwarden.agents.meter import Quota
from taskwarden.usage import quotas
from taskwarden.usage.totals import Spend
from tests.usage.rows import NOW, append, counted, output_by, stamp


@pytest.fixture
def folder(env):
    return Path(env["HOME"], ".codex", "sessions", "2027", "01", "15")


def row(kind, at=NOW, **payload):
    return {"timestamp": stamp(at), "type": kind, "payload": payload}


def start(thread, at=NOW, **more):
    return row("session_meta", at, id=thread, cwd="/gone/shop", **more)


def turn(name, model="gpt-5.1-codex"):
    return row("turn_context", turn_id=name, model=model)


def used(times):
    return {"input_tokens": 1000 * times, "cached_input_tokens": 600 * times, "output_tokens": times}


def count(total, last, at=NOW, **more):
    info = {"total_token_usage": used(total), "last_token_usage": used(last)}
    return row("event_msg", at, type="token_count", info=info, **more)


def record(total, last, **more):
    return row(
        "token_usage_record", response_id="r", usage=used(last), thread_token_usage=used(total), **more
    )


def test_running_totals_count_by_what_they_gain(warden, folder):
    empty = row("event_msg", type="token_count", info=None)
    for one in (start("t"), turn("1"), empty, count(1, 1), count(1, 1), count(3, 2)):
        append(folder / "t.jsonl", one)
        total = counted(warden)
    assert total == Spend(1200, 3, 0, 1800, 0.001755)
    append(folder / "t.jsonl", turn("2", "own"), count(3, 2), count(1, 1))  # it begins anew
    assert output_by(warden, "model") == {"gpt-5.1-codex": 3, "own": 1}
    append(folder / "t.jsonl", turn("3", "own"), count(1, 1), count(5, 5), count(5, 5))  # anew, and higher
    assert output_by(warden, "model")["own"] == 6


def test_a_record_and_its_running_total_are_one_call(warden, folder):
    append(folder / "t.jsonl", start("t"), turn("1"), count(1, 1), record(1, 1), record(3, 2), count(3, 2))
    assert output_by(warden, "task") == {"codex-t": 3}


def test_a_fork_pays_for_none_of_its_history(warden, folder):
    later = NOW + 60
    copy = (start("t", later), turn("1"), count(1, 1, later), count(3, 2, later))
    append(folder / "f.jsonl", start("f", later, forked_from_id="t"), *copy, turn("2"), count(7, 4, later))
    append(folder / "g.jsonl", start("g", later, forked_from_id="t"), turn("3"), count(11, 8, later))
    counted(warden)
    append(folder / "t.jsonl", start("t"), turn("1"), count(1, 1), count(3, 2))
    assert output_by(warden, "task") == {"codex-t": 3, "codex-f": 4, "codex-g": 8}


def test_a_subagent_without_a_task_counts_to_its_session(warden, folder):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "t"}}}
    append(folder / "k.jsonl", start("k", source=source), start("t"), record(2, 2, thread_id="k"))
    assert output_by(warden, "task") == {"codex-t": 2}


def test_the_latest_quota_that_is_not_null_stands(database, warden, folder):
    def limits(percent, at):
        primary = percent and {"used_percent": percent, "window_minutes": 300, "resets_at": NOW + 99}
        return count(1, 1, at, rate_limits={"limit_id": "codex", "primary": primary, "secondary": None})

    append(folder / "t.jsonl", start("t"), limits(10, NOW), limits(83.5, NOW + 1), limits(None, NOW + 2))
    counted(warden)
    append(folder / "old.jsonl", start("old"), limits(5, NOW - 9))
    counted(warden)
    assert quotas.current(warden.db, warden.host, NOW) == {"codex": [Quota("5h", 0.835, NOW + 99, NOW + 1)]}
