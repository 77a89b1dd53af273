import json
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from taskwarden.agents.meter import opened_to_read
from taskwarden.core.errors import Refusal
from taskwarden.text.secrets import mask
from tests.usage.rows import NOW, counted, output_by

# Starts as OpenCode does, with no patience for a lock, and is killed each time.
STARTS = """
import os, sqlite3, sys
for _ in range(40):
    if not os.fork():
        db = sqlite3.connect(sys.argv[1], timeout=0, isolation_level=None)
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA busy_timeout = 5000; PRAGMA synchronous = OFF")
        db.execute("CREATE TABLE IF NOT EXISTS t (x)")
        db.execute("INSERT INTO t VALUES (zeroblob(9000))")
        os._exit(0)
    assert os.wait()[1] == 0
"""


@pytest.fixture
def store(env):
    path = Path(env["HOME"], ".local/share/opencode/opencode.db")
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(
            """PRAGMA journal_mode = WAL;
            CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT);
            CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT);
            INSERT INTO session VALUES ('root', NULL), ('kid', 'root'), ('fork', NULL)"""
        )
        yield db


def reply(store, key, session, began, output=None):
    times = {"created": began} | ({"completed": NOW * 1000} if output else {})
    tokens = {"input": 10, "output": output or 0, "reasoning": 1, "cache": {"read": 3, "write": 2}}
    data = json.dumps({"role": "assistant", "modelID": "m", "time": times, "tokens": tokens})
    upsert = "INSERT INTO message VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET data = excluded.data"
    store.execute(upsert, (key, session, began, data))


def test_a_reply_counts_once_it_is_complete_and_not_again_in_a_fork(warden, store):
    reply(store, "a", "root", 1)
    reply(store, "b", "kid", 2, output=4)
    assert counted(warden)[:4] == (10, 5, 2, 3)
    reply(store, "a", "root", 1, output=9)
    reply(store, "c", "fork", 1, output=9)
    assert counted(warden)[:4] == (20, 15, 4, 6)
    assert output_by(warden, "task") == {"opencode-root": 15}


def test_a_row_in_the_place_of_a_deleted_one_is_counted(warden, store):
    reply(store, "a", "root", 1, output=1)
    counted(warden)
    store.execute("DELETE FROM message")
    reply(store, "b", "root", 2, output=1)
    assert counted(warden).output_tokens == 4


def test_reading_never_keeps_opencode_from_starting(tmp_path):
    path, reads = str(tmp_path / "opencode.db"), 0
    with subprocess.Popen([sys.executable, "-c", STARTS, path]) as starts:
        while starts.poll() is None:
            with suppress(Refusal), opened_to_read(path) as db:
                reads += bool(db.execute("SELECT count(*) FROM t").fetchone())
    assert (starts.returncode, reads > 0) == (0, True)


def test_a_tasks_id_is_not_taken_for_a_secret():
    said = "taskwarden brief opencode-ses_d293b24ebffeEie407EqHJSgrV"
    assert mask(said) == said
