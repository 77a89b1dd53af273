import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from taskwarden.core import events as e
from taskwarden.daemon import judge
from taskwarden.store import deferred, spool, tasks
from tests.support import alerts

pytestmark = pytest.mark.usefixtures("database")


def put(warden, event):
    return spool.write(warden.settings.spool_dir, "reports", deferred.encode(event), event.at)


def steps(warden):
    return [record.data["step"] for record in tasks.history(warden.db, "t", kind="checkpoint")]


def test_entries_are_applied_in_order_and_once_by_any_number_of_drainers(warden, monkeypatch):
    monkeypatch.setattr(spool, "BATCH", 7)
    warden.apply(e.Open("t", warden.now(), "g", "a"))
    for n in reversed(range(60)):
        put(warden, e.Checkpoint("t", warden.now() + n, str(n), "running"))

    def drain(_):
        warden.drain()
        warden.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(drain, range(4)))
    assert steps(warden) == [str(n) for n in range(60)]
    assert spool.waiting(warden.settings.spool_dir) == []


def test_a_crash_between_commit_and_delete_repeats_nothing(warden, tmp_path):
    warden.apply(e.Open("t", warden.now(), "g", "a"))
    path = os.path.join(warden.settings.spool_dir, put(warden, e.Checkpoint("t", warden.now(), "a", "done")))
    os.link(path, tmp_path / "kept")
    warden.drain()
    os.rename(tmp_path / "kept", path)
    warden.drain()
    assert steps(warden) == ["a"]
    assert not os.path.exists(path)


def test_a_bad_entry_is_set_aside_and_the_rest_applied(warden):
    folder, now = warden.settings.spool_dir, warden.now()
    put(warden, e.Open("t", now, "g", "a"))
    bad = {spool.write(folder, "reports", "{broken", now + 1), spool.write(folder, "nobody", "{}", now + 2)}
    put(warden, e.Checkpoint("t", now + 3, "a", "done"))
    warden.drain()
    assert steps(warden) == ["a"]
    assert set(os.listdir(f"{folder}/{spool.BAD}")) == bad


def test_what_is_set_aside_is_masked_and_a_stray_folder_is_passed_over(warden):
    folder = Path(warden.settings.spool_dir)
    name = spool.write(str(folder), "reports", '{"command": "export API_KEY=hunter2', warden.now())
    (folder / "stray").mkdir()
    assert warden.drain() == 1
    assert (folder / spool.BAD / name).read_text() == '{"command": "export API_KEY=***'
    assert spool.waiting(str(folder)) == []


def test_time_in_the_backlog_is_not_silence(warden, clock):
    warden.apply(e.Open("t", warden.now(), "g", "a"))
    for _ in range(10):
        put(warden, e.Activity("t", clock.advance(200)))
    warden.drain()
    judge.judge_due(warden, warden.host, clock())
    assert alerts(warden) == []
