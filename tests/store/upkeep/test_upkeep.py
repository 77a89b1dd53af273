"""Migrating, cleaning up and backing up a store that is in use."""

import os
import pty
import random
import signal
import sqlite3
import threading
from contextlib import closing, suppress
from glob import glob
from itertools import islice

import pytest

from taskwarden.api import Tracker
from taskwarden.core.events import Checkpoint, End, Open, Reopen, ToolCall
from taskwarden.store import tasks
from taskwarden.store.search import fulltext
from taskwarden.store.sql import schema, sqlite
from taskwarden.store.upkeep import copying, upgrading
from taskwarden.system import daemon_contact
from tests.released.test_released import FORMATS, Release
from tests.support import until

CALLS = 3000


def found(warden, text):
    return [mention.task.id for mention in fulltext.find(warden.db, text).mentions]


def size(warden):
    return sum(map(os.path.getsize, glob(schema.sqlite_path(warden.settings) + "*")))


class LongRelease(Release):
    """Format 2, with long histories for the tasks `done` and `child`."""

    def _restore(self):
        db = super()._restore()
        mark = "?" if isinstance(db, sqlite3.Connection) else "%s"
        for task_id in ("done", "child"):
            (first,) = db.execute(f"SELECT max(seq) FROM events WHERE task_id = '{task_id}'").fetchone()
            data = f'{{{{"tool":"Bash","result":"{task_id}=>{{}}% ＷＩＤＥ{{}}。{"padding " * 60}"}}}}'
            rows = [(task_id, first + n, 1e9 + n, "tool_call", data.format(n, n)) for n in range(1, CALLS)]
            db.cursor().executemany(f"INSERT INTO events VALUES ({', '.join([mark] * 5)})", rows)
            records = f"""'"records":{first}', '"records":{first + CALLS - 1}'"""
            db.execute(f"UPDATE tasks SET body = replace(body, {records}) WHERE id = '{task_id}'")
        db.commit()
        return db

    def check_whole(self):
        for task_id in self.bodies:
            stored = [(at, kind) for owner, at, kind, _ in self.history if owner == task_id]
            assert [line[:2] for line in tasks.history(self.warden.db, task_id)][: len(stored)] == stored
        assert found(self.warden, "done=>7% wide2998。 orders.sql") == ["done"]
        assert found(self.warden, "child=>2999% wide2999。") == ["child"]
        assert found(self.warden, "=>3000%") == []


@pytest.fixture
def release(env):
    release = LongRelease(FORMATS[0], env)
    yield release
    release.warden.close()


def test_an_old_store_works_before_during_and_after_its_migration(database, release, cli):
    warden = release.warden
    release.check_whole()
    upgrading.work(warden.db, lambda steps: islice(steps, 15))
    release.check_whole()
    assert cli("checkpoint", "child", "late", "done")["ok"]
    assert upgrading.tasks_left(warden.db)  # an agent's report does not wait for it
    cli("list")
    assert not upgrading.tasks_left(warden.db)
    release.check_whole()
    assert tasks.history(warden.db, "child", kind="checkpoint")[-1].data["step"] == "late"
    assert warden.db.value("SELECT count(*) FROM events WHERE kind = 'tool_call'") < 20


def test_a_migration_gives_space_back_and_shows_its_progress(release, cli):
    before, (terminal, theirs) = size(release.warden), pty.openpty()
    command = cli.start("stats", stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with open(terminal, "rb", buffering=0) as screen, suppress(OSError):
        while more := screen.read(4096):
            shown += more
    assert command.wait() == 0
    assert b"Upgrading the store" in shown
    assert size(release.warden) < before / 5


def test_words_of_rows_that_stay_rows_are_found_when_their_task_runs_again(database, release, cli):
    warden = release.warden
    warden.db.execute(
        """UPDATE events SET data = '{"note":"Ошибка 失败，重试"}' WHERE task_id = 'refused' AND seq = 1"""
    )
    cli("list")
    warden.apply(Reopen("refused", warden.now()))
    assert found(warden, "ошибка 失败，重试") == ["refused"]


@pytest.mark.parametrize("damage", ["a byte", "a page"])
def test_damage_in_one_history_stops_neither_the_migration_nor_a_command(release, cli, damage):
    warden = release.warden
    warden.db.execute(
        "UPDATE events SET data = CAST(x'7b22ff227d' AS TEXT) WHERE task_id = 'done' AND seq = 9"
    )
    if damage == "a page":
        with open(warden.db.name, "r+b") as file:
            file.seek(file.read().index(b"done=>1500%") // 4096 * 4096)
            file.write(b"\0")
    warden.close()
    assert cli("status", "child")["status"] == "running"
    assert not upgrading.tasks_left(warden.db)
    assert len(tasks.history(warden.db, "child")) > CALLS - 1


def test_a_command_that_an_agent_may_wait_for_leaves_the_migration_to_a_daemon(release, cli):
    assert cli("status", "done", env={"TASKWARDEN_AUTOSTART": "1"})["status"] == "completed"
    assert daemon_contact.starting(release.warden.settings.home) or daemon_contact.runs(
        release.warden.settings.home
    )
    until(lambda: not upgrading.tasks_left(release.warden.db))


def test_the_daemon_migrates_in_the_background(database, release, cli):
    cli.watch()
    until(lambda: not upgrading.tasks_left(release.warden.db))
    release.check_whole()


@pytest.mark.trial
def test_a_migration_survives_kills(database, release, cli):
    chance, kills = random.Random(1), 0
    while upgrading.tasks_left(release.warden.db):
        command = cli.start("list")
        packs = release.warden.db.value("SELECT count(*) FROM packs")
        while command.poll() is None and release.warden.db.value("SELECT count(*) FROM packs") == packs:
            threading.Event().wait(0.002)
        threading.Event().wait(chance.uniform(0, 0.03))
        command.kill()
        kills += command.wait() == -signal.SIGKILL
        release.check_whole()
    assert kills
    assert not release.warden.db.value("SELECT count(*) FROM events WHERE kind = 'tool_call' AND seq > 99")


def fill(warden, count, calls=300):
    chance = random.Random(2)
    for n in range(count):
        task_id, at = f"t{n}", warden.now()
        made = (
            ToolCall(task_id, at, "Bash", i, f"needle{n}. {chance.randbytes(200).hex(' ')}")
            for i in range(calls)
        )
        ending = Checkpoint(task_id, at, "plan", "done", "milestone"), End(task_id, at, "completed", "kept")
        warden.apply(Open(task_id, at, "goal", "coder"), *made, *ending)


@pytest.mark.parametrize("wal", [False, True])
@pytest.mark.parametrize("keep_results", [False, True])
def test_cleanup_gives_the_space_back(warden, monkeypatch, keep_results, wal):
    monkeypatch.setattr(sqlite, "wal_is_safe", lambda version: wal)
    warden.db.rewrite(0)
    empty = size(warden)
    fill(warden, 8)
    full = size(warden)
    assert Tracker(warden).cleanup(0, keep_results=keep_results) == 8
    assert size(warden) - empty < (full - empty) / 8
    assert found(warden, "needle") == []
    assert len(found(warden, "milestone kept")) == 8 * keep_results
    assert Tracker(warden).cleanup(0, keep_results=keep_results) == 0


def test_cleanup_of_details_keeps_the_rest_of_a_packed_history(database, warden):
    fill(warden, 1)
    assert Tracker(warden).cleanup(0, keep_results=True) == 1
    assert [line.kind for line in tasks.history(warden.db, "t0")] == ["open", "checkpoint", "result"]


def test_others_write_between_the_slices_of_long_work(warden):
    warden.apply(Open("t", warden.now(), "goal", "coder"))
    reporter = threading.Thread(target=lambda: warden.apply(Checkpoint("t", warden.now(), "plan", "done")))

    def steps():
        reporter.start()
        while reporter.is_alive():  # in one transaction, this would last until the reporter gives up
            yield warden.db.execute("UPDATE hosts SET skew = 0")

    warden.db.in_slices(steps())
    assert warden.get("t").last_step == "plan"


def test_a_backup_is_of_one_instant_while_reports_come(database, warden, cli, tmp_path):
    fill(warden, 3)
    warden.apply(Open("busy", warden.now(), "goal", "coder"))
    over = threading.Event()

    def report():
        with closing(warden):
            while not over.wait(0.001):
                warden.apply(
                    *(ToolCall("busy", warden.now(), "Bash", os.urandom(99).hex(" ")) for _ in range(9))
                )

    reporter = threading.Thread(target=report)
    reporter.start()
    try:
        files = [cli("backup", tmp_path / f"copy{n}")["file"] for n in range(3)]
    finally:
        over.set()
        reporter.join()
    for file in files:
        with closing(schema.open_file(file)) as copy:
            assert copy.value("PRAGMA integrity_check") == "ok"
            assert len(tasks.history(copy, "busy")) == tasks.load(copy, "busy").records
            assert tasks.history(copy, "t1") == tasks.history(warden.db, "t1")
            assert [one.task.id for one in fulltext.find(copy, "needle2.").mentions] == ["t2"]


def test_a_backup_with_wal_holds_what_is_only_in_the_log(warden, monkeypatch, tmp_path):
    monkeypatch.setattr(sqlite, "wal_is_safe", lambda version: True)
    fill(warden, 1)
    copying.backup(warden.db, str(tmp_path / "copy"))
    with closing(schema.open_file(str(tmp_path / "copy"))) as copy:
        assert tasks.history(copy, "t0") == tasks.history(warden.db, "t0")


def test_packs_move_to_postgresql(warden, postgres_server):
    from taskwarden.store.sql.postgres import Postgres

    fill(warden, 2)
    with closing(schema.migrate(Postgres(postgres_server.schema()))) as target:
        assert copying.copy(warden.db, target, host="")["packs"] == 6
        assert tasks.history(target, "t1") == tasks.history(warden.db, "t1")
        assert [one.task.id for one in fulltext.find(target, "needle1.").mentions] == ["t1"]
