"""The heartbeat and progress files."""

import json
import os
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.agents.heartbeat_file import parsing
from taskwarden.core.errors import Finished, Refusal
from taskwarden.core.wake import notes
from taskwarden.store import summaries
from tests.support import agent, until, write_config
from tests.wake.conftest import program

PROGRESS = {
    "updated_at": 1774808270,
    "task": "修复 files/read + 日志落盘",
    "subtasks": [
        {"id": "fix-kind", "status": "done", "note": "一行改动已提交"},
        {"id": "log-ingest", "status": "in_progress"},
    ],
    "codex_windows": ["conductor — codex"],
    "claude_windows": ["claude"],
    "next_action": "检查codex是否完成log-ingest",
}


def save(path, text):
    path.write_text(text if isinstance(text, str) else json.dumps(text, ensure_ascii=False), encoding="utf-8")
    path.chmod(0o644)


class Files:
    def __init__(self, waker, folder):
        self.waker, self.heartbeat, self.progress = waker, folder / "heartbeat.json", folder / "progress.json"
        paths = {"heartbeat_file": str(self.heartbeat), "progress_file": str(self.progress)}
        waker.configure('via = "command:bell"', **paths)

    def read(self):
        return json.loads(self.heartbeat.read_bytes())

    def write(self, status, **fields):
        """As an agent does: change some fields, and keep the rest."""
        blank = {
            "timeout": 300,
            "wake_at": 0,
            "max_wake_at": 0,
            "tab": "对话 - Claude",
            "renewal_msg": "续命：请继续",
        }
        before = self.read() if self.heartbeat.exists() else blank
        save(self.heartbeat, before | {"ts": self.waker.clock(), "status": status} | fields)

    def wait(self, seconds=0):
        agent("heartbeat-file").poll(self.waker.warden)
        self.waker.wait(seconds)
        agent("heartbeat-file").poll(self.waker.warden)

    @property
    def task(self):
        [summary] = summaries.newest(self.waker.warden.db)
        return self.waker.task(summary.id)


@pytest.fixture
def files(waker, tmp_path):
    return Files(waker, tmp_path)


def test_it_wakes_with_the_notes_and_writes_renewed_back(database, files, bell, clock):
    files.write("waiting", wake_at=clock() + 600, mine={"kept": [1, "是"]})
    save(files.progress, PROGRESS)
    before = files.read()
    files.wait(599)
    assert (bell.texts, files.task.goal, files.task.progress_pct) == ([], PROGRESS["task"], 50)
    files.wait(2)
    [text] = bell.texts
    assert all(
        part in text
        for part in ("续命：请继续", PROGRESS["next_action"], "codex: conductor", str(files.progress))
    )
    assert files.read() == before | {"status": "renewed"}
    assert files.heartbeat.stat().st_mode & 0o777 == 0o644
    assert sorted(path.name for path in files.heartbeat.parent.glob("*.*")) == [
        "heartbeat.json",
        "progress.json",
    ]


def test_our_own_writing_confirms_nothing_but_the_progress_file_does(files, bell, clock):
    files.write("waiting", wake_at=clock())
    files.wait(1)
    files.wait(120)
    assert len(bell.texts) == 2
    save(files.progress, PROGRESS)
    files.wait(3000)
    assert (len(bell.texts), files.waker.heard) == (2, [])


def test_idleness_counts_from_ts(files, bell, clock):
    files.write("waiting", ts=clock() - 250)
    files.wait(49)
    assert bell.texts == []
    files.wait(2)
    assert len(bell.texts) == 1


def test_a_long_stretch_of_work_is_no_stall_and_its_bound_wakes_it(files, bell, clock):
    files.write("working", max_wake_at=clock() + 1800)
    files.wait(1801)
    assert (len(bell.texts), files.waker.heard, files.read()["status"]) == (1, [], "renewed")


def test_times_left_in_the_file_do_not_ring_again(files, bell, clock):
    files.write("waiting", wake_at=clock() + 10, max_wake_at=clock() + 10)
    files.wait(11)
    files.write("working")
    files.wait(100)
    files.write("waiting")
    files.wait(299)
    assert len(bell.texts) == 1
    files.wait(2)
    assert "idle timeout" in bell.texts[1]


def test_a_heartbeat_written_since_is_not_overwritten(files, bell, clock):
    files.write("waiting", wake_at=clock())
    agent("heartbeat-file").poll(files.waker.warden)
    files.write("working")
    files.waker.wait()
    assert files.read()["status"] == "working"


def test_paused_is_skipped_and_done_ends_the_watch_until_the_next_run(files, bell, clock):
    files.write("paused", wake_at=clock() - 1, max_wake_at=clock() - 1)
    files.wait(10_000)
    files.write("done")
    with pytest.raises(Finished):
        files.wait()
    assert (bell.texts, files.task.status) == ([], "completed")
    files.write("waiting", wake_at=clock() + 5)
    files.wait(6)
    assert len(bell.texts) == 1


def test_a_half_written_file_is_read_again_and_told_of_only_if_it_stays(files, bell, clock):
    save(files.heartbeat, '{"status": "wai')
    os.utime(files.heartbeat, (clock(), clock()))
    files.wait(4)
    assert files.waker.heard == []
    files.wait(2)
    files.wait(2)
    assert [alert["detail"].count("not valid JSON") for alert in files.waker.alerts] == [1]
    save(
        files.heartbeat,
        '\ufeff{\r\n"Status": " Waiting", "wake_at": "1", "timeout": "5m", "max_wake_at": null}',
    )
    files.wait()
    assert (len(bell.texts), files.read()["Status"]) == (1, "renewed")


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"status": "sleeping"}, '"status" is "sleeping"'),
        ({"wake_at": "tomorrow"}, '"wake_at" is "tomorrow"'),
        ({"max_wake_at": 1774809870000}, '"max_wake_at" is 1774809870000'),
        ({"ts": float("nan")}, '"ts" is NaN'),
        ({"timeout": -5}, '"timeout" is -5'),
        ({"tab": ["a"]}, '"tab" is ["a"]'),
    ],
)
def test_a_wrong_value_is_named(files, bell, caplog, fields, named):
    save(files.heartbeat, {"status": "waiting", "wake_at": 1} | fields)
    files.wait()
    [alert] = files.waker.alerts
    assert named in alert["detail"]
    assert named in caplog.text
    assert bell.texts == []


@pytest.mark.parametrize("which", ["heartbeat", "progress"])
@pytest.mark.parametrize("fault", ["world", "group", "owner", "link"])
def test_a_file_that_others_control_is_refused(files, bell, which, fault):
    if fault != "world" and os.geteuid():
        pytest.skip("only root can give a file away")
    files.write("waiting", wake_at=1, renewal_msg="planted" * (which == "heartbeat"))
    save(files.progress, {"next_action": "planted"})
    path = getattr(files, which)
    if fault == "link":
        path.symlink_to(path.rename(path.with_name("real")))
    os.chown(
        path,
        4242 if fault in ("owner", "link") else -1,
        4242 if fault == "group" else -1,
        follow_symlinks=False,
    )
    path.chmod({"world": 0o646, "group": 0o664}.get(fault, 0o644))
    files.wait()
    assert "refused" in files.waker.alerts[0]["detail"]
    assert "planted" not in "".join(bell.texts)


def test_a_pipe_or_a_huge_file_is_refused_at_once(files):
    os.mkfifo(files.heartbeat, 0o600)
    files.wait()
    files.heartbeat.unlink()
    save(files.heartbeat, " " * (2 << 20))
    files.wait()
    assert [alert["detail"].rpartition(": ")[2] for alert in files.waker.alerts] == [
        "it is not a regular file",
        "it is larger than 1 MB",
    ]


def test_watch_wakes_by_tab_and_ends_when_the_file_says_done(cli, env, tmp_path):
    heartbeat, calls = tmp_path / "heartbeat.json", tmp_path / "calls"
    program(
        tmp_path / "bin", "osascript", f"import sys; open({str(calls)!r}, 'a').write(repr(sys.argv[4:6]))"
    )
    write_config(env, "")
    save(heartbeat, {"status": "waiting", "wake_at": 1, "tab": "对话 - Claude", "renewal_msg": "请继续"})
    daemon = cli.watch("--heartbeat-file", heartbeat, env={"PATH": f"{tmp_path / 'bin'}:{env['PATH']}"})
    until(lambda: "renewed" in heartbeat.read_text(encoding="utf-8"))
    assert "对话 - Claude" in calls.read_text(encoding="utf-8")
    save(heartbeat, {"status": "done"})
    assert daemon.wait(60) == 0
    assert cli("list")["tasks"][0]["status"] == "completed"


_KEYS = st.sampled_from([*parsing.Declared._fields, *PROGRESS, "id", "note"])
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("waiting"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=4),
    max_leaves=10,
)


@given(
    st.binary() | st.dictionaries(_KEYS, _JSON).map(lambda d: json.dumps({"status": "waiting"} | d).encode())
)
def test_any_file_is_read_or_refused(raw):
    with suppress(Refusal):
        assert 0 <= parsing.declared(parsing.parse(raw)).wake_at < 1e11
        assert json.loads(parsing.renewed(parsing.parse(raw)))["status"] == "renewed"
    with suppress(Refusal):
        found = parsing.notes(parsing.parse(raw))
        assert all(subtask["id"] for subtask in notes.checked("t", 0, found).cleaned().notes["subtasks"])
