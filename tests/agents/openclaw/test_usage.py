import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.agents.openclaw.scene import MAIN, key
from tests.usage.rows import NOW, SONNET, counted, output_by, output_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# The columns that we read.
SCHEMA = """
PRAGMA journal_mode = wal; PRAGMA synchronous = off;
CREATE TABLE session_windows (session_id PRIMARY KEY, session_key);
CREATE TABLE transcript_events (session_id, seq, event_json, created_at, event_zstd, navigation_json);
"""


@pytest.fixture
def store(env):
    (folder := Path(env["HOME"], ".openclaw", "agents", "main", "agent")).mkdir(parents=True)
    with closing(sqlite3.connect(folder / "openclaw-agent.sqlite", isolation_level=None)) as db:
        db.executescript(SCHEMA)
        yield db


def say(db, session, output, *, packed=False, **fields):
    insert, at = "INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?, ?)", NOW * 1000 + output
    if db.execute("INSERT OR IGNORE INTO session_windows VALUES (?, ?)", (f"id{session}", session)).rowcount:
        db.execute(insert, (f"id{session}", 0, '{"type":"session","cwd":"/gone/desk"}', at, None, None))
    usage = {"input": 700, "output": output, "cacheRead": 300, "cacheWrite": 0}
    message = {"role": "assistant", "model": SONNET, "usage": usage, "timestamp": at, "responseId": "c"}
    event = json.dumps({"type": "message", "id": session, "message": message | fields})
    stored = (
        (None, at, zstd.compress(event.encode()), '{"role":"assistant"}')
        if packed
        else (event, at, None, None)
    )
    db.execute(insert, (f"id{session}", output, *stored))


def test_a_child_has_its_spend_and_so_has_its_parent(scene, store):
    parent = scene.spawn("parent")
    child = scene.spawn("child", owner=key("parent"))
    say(store, MAIN, 1)
    say(store, key("parent"), 2)
    say(store, key("child"), 4, packed=True)
    assert output_by(scene.warden, "task") == {"agent_main_main": 1, parent: 6}
    assert output_of(scene.warden, child) == [4]
    assert output_by(scene.warden, "project") == {"desk": 7}


def test_copies_and_deleted_rows_change_nothing(warden, store):
    say(store, MAIN, 1)
    say(store, "gone", 2)
    counted(warden)
    store.execute("DELETE FROM transcript_events WHERE session_id = 'idgone'")
    say(store, MAIN, 4)
    say(store, "fork", 1)
    assert output_by(warden, "task") == {"agent_main_main": 5, "gone": 2}


def test_a_coding_agent_that_it_drives_is_not_counted_twice(warden, store):
    say(store, key("coder", "acp"), 1)
    say(store, MAIN, 2, provider="claude-cli")
    assert not counted(warden).tokens


def test_a_store_of_another_shape_is_named_in_a_warning(warden, store, caplog):
    store.execute("DROP TABLE transcript_events")
    assert counted(warden).cost_usd is None
    assert "openclaw-agent.sqlite cannot be read" in caplog.text
