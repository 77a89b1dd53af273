"""What a release has stored opens whole, and goes on working. `make.py` wrote each format's folder."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from taskwarden.api import Tracker
from taskwarden.config.settings import Settings
from taskwarden.core.events import End, Fault, Throttle
from taskwarden.core.wake.schedule import WakeOptions
from taskwarden.daemon import judge
from taskwarden.daemon.workers import LaneWorkers
from taskwarden.notify import delivery_log
from taskwarden.store import spool, task_body, tasks
from taskwarden.store.search import fulltext
from taskwarden.team.checkout import Checkout
from taskwarden.team.commands import edits, reports
from taskwarden.team.queue.order import make_plan
from taskwarden.wake import now
from taskwarden.warden import Warden
from tests.support import Clock, alerts, until

FORMATS = sorted(Path(__file__).parent.glob("format-*"))


class Release:
    """A user's home as one release left it, put back under the test's HOME."""

    def __init__(self, folder, env):
        self.folder, self.env, self.home = folder, env, Path(env["HOME"])
        for file in filter(Path.is_file, (folder / "home").rglob("*")):
            target = self.home / str(file.relative_to(folder / "home")).replace("dot-", ".")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(self.read(file), encoding="utf-8")
        with closing(self._restore()) as db:
            self.bodies = dict(db.execute("SELECT id, body FROM tasks").fetchall())
            self.history = db.execute("SELECT task_id, at, kind, data FROM events ORDER BY seq").fetchall()
        self.entries = [json.loads(line) for line in self.read(folder / "spool.jsonl").splitlines()]
        self.clock = Clock(self.entries[-1][0] + 1)
        self.warden = Warden(Settings(env), self.clock)

    def read(self, file):
        text = file.read_text(encoding="utf-8")
        return text.replace("@HOME@", str(self.home)).replace("@PYTHON@", sys.executable)

    def _restore(self):
        if url := self.env.get("TASKWARDEN_DATABASE_URL"):
            import psycopg

            db = psycopg.connect(url, autocommit=True)
            db.execute(self.read(self.folder / "postgres.sql"))
        else:
            db = sqlite3.connect(self.home / ".taskwarden" / "taskwarden.db")
            db.executescript(self.read(self.folder / "sqlite.sql"))
        return db

    def deliver(self):
        LaneWorkers().flush(self.warden, patience=0, limit=30)


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def restore(request, env):
    made = []

    def restore():
        made.append(Release(request.param, env))
        return made[-1]

    yield restore
    for release in made:
        release.warden.close()


def holds(whole, part):
    """Whether `whole` says all that `part` does."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    return whole == part


def test_every_task_and_its_history_open_whole(database, restore):
    release = restore()
    assert len(release.bodies) >= 12
    for task_id, body in release.bodies.items():
        assert holds(json.loads(task_body.encode(release.warden.get(task_id))), json.loads(body))
        stored = [
            (at, kind, json.loads(data)) for owner, at, kind, data in release.history if owner == task_id
        ]
        assert tasks.history(release.warden.db, task_id) == stored
    assert [found.task.id for found in fulltext.find(release.warden.db, "订单 orders.sql").mentions] == [
        "done"
    ]


def test_running_tasks_are_still_judged(database, restore):
    release = restore()
    warden, before = release.warden, len(alerts(release.warden))
    judge.judge_due(warden, warden.host, release.clock.advance(300))
    stalled = {alert["task_id"] for alert in alerts(warden)[before:] if alert["type"] == "stale"}
    assert stalled >= {"child", "chat", "claude-s1.a1", "codex-s1", "agent_main_subagent_c1"}
    assert stalled.isdisjoint({"parent", "paused", "claude-s1"})
    assert Tracker(warden).task("child").beat().state == "working"


def test_a_wait_ends_in_a_wake_up(database, restore):
    release = restore()
    warden = release.warden
    warden.apply(End("child", warden.now(), "completed", "built"))
    judge.judge_due(warden, warden.host, release.clock.advance(1))
    release.deliver()
    assert [line.data for line in tasks.history(warden.db, "parent", kind="wake_sent")] == [
        {"note": "command ring"}
    ]


@pytest.mark.parametrize(("task_id", "pause"), [("claude-s1", 180), ("codex-s1", 75)])
def test_a_session_is_resumed_after_its_own_pause(database, restore, task_id, pause):
    warden = restore().warden
    at = warden.now()
    task = warden.apply(WakeOptions(task_id, at, recover=["limit"]), Throttle(task_id, at, "spent", at + 900))
    assert task.alarm.recover_at == at + 900 + pause


@pytest.mark.parametrize(("task_id", "woken"), [("claude-s1", True), ("chat", True), ("child", False)])
def test_recovery_for_all_still_knows_who_has_an_agent(database, restore, task_id, woken):
    release = restore()
    with closing(Warden(Settings(release.env, {"wake": {"recover": "all"}}), release.clock)) as warden:
        task = warden.apply(Fault(task_id, warden.now(), "overloaded", passing=True))
    assert bool(task.alarm and task.alarm.recover_at) == woken


def test_undelivered_alerts_arrive_once(database, webhook, restore):
    release = restore()
    release.clock.advance(10)
    release.deliver()
    assert sorted(body["task_id"] for body in webhook.bodies) == ["retried", "untried"]
    delivery_log.retry(release.warden, [], "refused")
    release.deliver()
    assert [body["task_id"] for body in webhook.bodies[2:]] == ["refused"]
    assert all("Error: disk full" in body["text"] for body in webhook.bodies)


def test_spool_entries_are_applied(database, restore):
    release = restore()
    warden, folder = release.warden, Path(release.warden.settings.spool_dir)
    folder.mkdir()
    for at, name, text in release.entries:
        (folder / name).write_text(text, encoding="utf-8")
        os.utime(folder / name, (at, at))
    assert warden.drain() == 4
    assert list(folder.iterdir()) == []
    assert warden.get("agent_main_subagent_c1").result.output == "No errors"
    assert warden.get("claude-s1.a1").result.output == "It is in setup.py"
    assert (warden.get("codex-s1").state, warden.get("codex-s1").reply) == ("idle", "Fixed.")
    assert warden.get("child").last_step == "compile"


def installed(release, file, event):
    groups = json.loads((release.home / file).read_text())["hooks"][event]
    return [hook["command"] for group in groups for hook in group["hooks"]]


@pytest.mark.parametrize(
    ("file", "task_id"), [(".claude/settings.json", "claude-s2"), (".codex/hooks.json", "codex-s2")]
)
def test_installed_hooks_still_report(restore, cli, env, file, task_id):
    release = restore()
    payload = {"session_id": "s2", "hook_event_name": "UserPromptSubmit", "prompt": "Add login"}
    command = installed(release, file, "UserPromptSubmit")[0]
    subprocess.run(["sh", "-c", command], input=json.dumps(payload).encode(), env=env, check=True)
    assert len(spool.waiting(release.warden.settings.spool_dir)) == 1
    assert cli("status", task_id)["goal"] == "Add login"


def test_the_installed_waiting_hook_still_wakes_its_session(restore, env):
    release = restore()
    session = env | {"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_PID": str(os.getpid())}
    command = ["sh", "-c", installed(release, ".claude/settings.json", "Stop")[1]]
    with subprocess.Popen(command, env=session, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as hook:
        hook.stdin.write(b'{"session_id": "s1"}')
        hook.stdin.close()
        until(lambda: list(release.home.glob(".taskwarden/doorbells/*.s1")) or hook.poll() is not None)
        assert now.wake(release.warden, "claude-s1", message="go on") == "Claude Code's waiting hook"
        assert b"go on" in hook.stderr.read()
    assert hook.returncode == 2


def test_setup_leaves_installed_hook_commands_as_they_are_and_removes_them(restore, cli):
    release = restore()
    files = [release.home / ".claude/settings.json", release.home / ".codex/hooks.json"]
    before = [file.read_bytes() for file in files]
    for agent in ("claude-code", "codex"):
        cli("setup", agent)
    for file, old in zip(files, map(json.loads, before), strict=True):
        new = json.loads(file.read_text())
        # Codex trusts a hook by its place, so the one that takes answers comes after.
        assert " answer " in new["hooks"]["PermissionRequest"][0]["hooks"].pop()["command"]
        assert new == old
    for agent in ("claude-code", "codex"):
        cli("setup", agent, "--remove")
    assert (files[0].read_text(), files[1].exists()) == ('{"model": "opus"}\n', False)


def test_a_team_goes_on(restore):
    release = restore()
    root = release.home / "project"
    identity = "-c user.name=owner -c user.email=owner@example.com"
    script = f"git init -q -b main && git add -A && git {identity} commit -qm team"
    subprocess.run(["sh", "-c", script], cwd=root, check=True)
    checkout = Checkout(root, release.warden)

    def plan():
        return make_plan(checkout.board(), checkout.clock()).as_json()

    assert {row["task_id"]: row["reason"] for row in plan()["held"]} == {
        "002": "blocked: Which region?",
        "003": "in progress with coder",
        "004": "depends on 003, which is in progress",
    }
    (root / "notes.md").write_text("written")
    assert reports.done(checkout, "003", "the notes")[0].audit_log.verified
    edits.edit(checkout, "002", {}, status="pending")
    assert plan() == {"order": ["002", "004"], "held": [], "problems": []}
    assert list(root.glob("open-questions/*")) == []
