"""Real processes, writing at once and being killed."""

import random
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from taskwarden.core.events import Checkpoint, Open
from taskwarden.daemon import judge
from taskwarden.store import tasks
from taskwarden.store.sql import sqlite
from tests.support import alerts, until

pytestmark = [pytest.mark.trial, pytest.mark.usefixtures("database")]

WRITER = """
import sys, taskwarden
task = taskwarden.Tracker().task("t")
for n in range(int(sys.argv[2])):
    assert task.checkpoint(f"{sys.argv[1]}-{n}", "running")
    print(f"{sys.argv[1]}-{n}", flush=True)
"""


def writer(env, name, count):
    return subprocess.Popen(
        [sys.executable, "-c", WRITER, str(name), str(count)], env=env, stdout=subprocess.PIPE, text=True
    )


def stored(warden):
    return [record.data["step"] for record in tasks.history(warden.db, "t", kind="checkpoint")]


def test_sixteen_writers_lose_nothing(cli, env, warden):
    cli("init", "t", "goal", "agent")
    writers = [writer(env, n, 15) for n in range(16)]
    for process in writers:
        process.communicate()
    assert [process.returncode for process in writers] == [0] * 16
    assert sorted(stored(warden)) == sorted(f"{w}-{n}" for w in range(16) for n in range(15))


def test_many_first_commands_at_once_make_one_store(cli):
    inits = [cli.start("init", f"t{n}", "goal", "agent", stderr=subprocess.DEVNULL) for n in range(6)]
    assert [init.wait() for init in inits] == [0] * 6
    assert cli("list")["count"] == 6


def test_a_killed_writer_loses_nothing_that_was_acknowledged(cli, env, warden):
    cli("init", "t", "goal", "agent")
    chance, acknowledged = random.Random(1), []
    for n in range(6):
        process = writer(env, n, 10_000)
        acknowledged.append(process.stdout.readline().strip())
        time.sleep(chance.uniform(0, 0.05))
        process.kill()
        acknowledged += process.stdout.read().split("\n")[:-1]
        process.communicate()
    warden.db.check()
    assert set(acknowledged) <= set(stored(warden))
    assert warden.get("t").records == len(stored(warden)) + 1


def test_every_alert_arrives_though_the_daemon_is_killed_again_and_again(cli, env, webhook):
    script = "import taskwarden\nfor n in range(30): "
    script += "taskwarden.Tracker().init(f't{n}', 'g', stale_threshold=.1 + n / 15, timeout=900)"
    subprocess.run([sys.executable, "-c", script], env=env, check=True)
    chance = random.Random(2)
    for _ in range(5):
        daemon = cli.watch()
        time.sleep(chance.uniform(0, 0.7))
        daemon.kill()
        daemon.wait()
    cli.watch()
    until(lambda: len({body["task_id"] for body in webhook.bodies}) == 30)
    assert len({body["id"] for body in webhook.bodies}) == 30
    until(lambda: cli("signals")["count"] >= 30)
    assert sorted(signal["task_id"] for signal in cli("signals")["signals"]) == sorted(
        f"t{n}" for n in range(30)
    )


def test_a_backup_taken_in_use_is_whole(cli, env, tmp_path):
    cli("init", "t", "实现用户认证", "agent")
    process = writer(env, "w", 10_000)
    first = process.stdout.readline().strip()
    try:
        cli("backup", tmp_path / "copy.db")
    finally:
        process.kill()
        process.communicate()
    assert "already exists" in cli.refused("backup", tmp_path / "copy.db")
    (tmp_path / "restored").mkdir()
    shutil.copy(tmp_path / "copy.db", tmp_path / "restored/taskwarden.db")
    restored = {"TASKWARDEN_HOME": tmp_path / "restored", "TASKWARDEN_DATABASE_URL": None}
    events = cli("trace", "t", env=restored)["progress"]["events"]
    assert [event["step"] for event in events[1:]] == [f"w-{n}" for n in range(len(events) - 1)]
    assert events[1]["step"] == first
    assert cli("checkpoint", "t", "after", "done", env=restored)["ok"]


@contextmanager
def locked(warden, clock, seconds):
    """Another program holds the store for a moment, in which `seconds` pass on the test's clock."""
    other = sqlite3.connect(warden.db.name, check_same_thread=False)
    other.execute("BEGIN EXCLUSIVE")
    release = threading.Timer(0.5, lambda: (clock.advance(seconds), other.close()))
    release.start()
    yield
    release.join()


def test_waiting_for_a_locked_store_is_not_silence(warden, clock, monkeypatch):
    if warden.db.dialect != "sqlite":
        pytest.skip("only a file can be locked whole")
    monkeypatch.setattr(sqlite, "LONG_WAIT", 0.3)
    warden.apply(Open("t", clock(), "g", "a", stale_after=10))
    with locked(warden, clock, 20):
        warden.apply(Checkpoint("t", clock(), "a", "running"))
    assert warden.get("t").active_at == clock()
    # Now the judge is kept waiting, just as the task falls due.
    clock.advance(10.1)
    with locked(warden, clock, 0):
        judge.judge_due(warden, warden.host, clock())
    assert alerts(warden) == []
    judge.judge_due(warden, warden.host, clock.advance(10))
    assert [alert["type"] for alert in alerts(warden)] == ["stale"]
