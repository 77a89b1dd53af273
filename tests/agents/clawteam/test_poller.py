"""Following a ClawTeam data folder. The process ids in the samples are stale, and are replaced."""

import json
import re
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskwarden.agents.clawteam import bridge, data_folder
from taskwarden.config.settings import Settings
from taskwarden.core.events import End
from taskwarden.daemon import judge
from taskwarden.store import summaries, tasks
from tests.support import agent, alerts, until, write_config

SAMPLES = Path(__file__).with_name("samples")


class Team:
    def __init__(self, warden, clock):
        self.warden, self.clock, self.processes = warden, clock, {}
        self.root = Path(warden.settings.path("~/.clawteam"))
        clock.now = time.time()

    def write(self, path, content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).unlink(missing_ok=True)
        (self.root / path).write_text(json.dumps(content))

    @property
    def stamp(self):
        return datetime.fromtimestamp(self.clock(), UTC).isoformat()

    def card(self, id, status, owner="", **more):
        fields = {"subject": f"do {id}", "status": status, "owner": owner, "updatedAt": self.stamp}
        self.write(f"tasks/demo/task-{id}.json", fields | more)

    def say(self, worker, content):
        message = {"from": worker, "content": content, "timestamp": self.stamp}
        self.write(f"teams/demo/events/evt-{self.clock()}.json", message)

    def spawn(self, name, *command):
        self.processes[name] = subprocess.Popen(command or ("sleep", "600"))
        self.write("teams/demo/spawn_registry.json", {n: {"pid": p.pid} for n, p in self.processes.items()})
        return self.processes[name]

    def kill(self, *names):
        for name in names:
            self.processes[name].kill()
            self.processes[name].wait()

    def wait(self, seconds=0):
        self.clock.advance(seconds)
        agent("clawteam").poll(self.warden)
        judge.judge_due(self.warden, self.warden.host, self.clock())

    def __getitem__(self, id):
        return self.warden.get(f"ct-demo-{id}")

    def told(self):
        return [(alert["type"], alert["task_id"].removeprefix("ct-demo-")) for alert in alerts(self.warden)]


@pytest.fixture
def team(warden, clock, monkeypatch):
    team = Team(warden, clock)
    # Files are dated by the real clock, and a test's hours pass in an instant.
    changed_at = data_folder._changed_at
    dates = {}
    monkeypatch.setattr(data_folder, "_changed_at", lambda p: dates.setdefault((p, changed_at(p)), clock()))
    yield team
    team.kill(*team.processes)


@pytest.mark.parametrize("version", ["v0.2.0", "v0.3.0"])
def test_a_real_teams_folder(team, version, database):
    shutil.copytree(SAMPLES / version, team.root)
    # As if it had just been captured: a team that has been still for a day is no longer watched.
    age = datetime.now(UTC) - datetime.fromisoformat("2026-12-31T21:57:00+00:00")
    for path in team.root.rglob("*.json"):
        stamp = r"\d{4}-\d\d-\d\dT[\d:.]+\+00:00"
        path.write_text(
            re.sub(stamp, lambda at: (datetime.fromisoformat(at[0]) + age).isoformat(), path.read_text())
        )
    for name in ("good", "dies", "hangs", "killed"):
        team.spawn(name)
    team.kill("good", "dies", "killed")
    before = {path: path.read_bytes() for path in team.root.rglob("*.json")}
    team.wait()
    found = {row.goal: row for row in summaries.newest(team.warden.db)}
    assert {row.parent_id for row in found.values()} == {None, "ct-demo-init"}
    assert {goal: row.state or row.status for goal, row in found.items() if row.state != "waiting"} == {
        "Ship a login service": "idle",
        "Write spec": "completed",
        "Design schema": "failed",
        "Build login page": "failed",
        "实现用户认证接口": "working",
    }
    for _ in range(3):
        team.wait(400)
    told = {(alert["type"], alert["goal"]) for alert in alerts(team.warden)} - {("stale", "实现用户认证接口")}
    assert (len(found), told) == (
        11,
        {
            ("failed", "Design schema"),
            ("failed", "Build login page"),
            ("timeout", "实现用户认证接口"),
            ("unstarted", "Write docs"),
        },
    )
    assert len(team.told()) == len(set(team.told()))
    assert {path: path.read_bytes() for path in team.root.rglob("*.json")} == before


def test_a_healthy_team_is_silent_and_ends_with_its_last_task(team):
    team.spawn("coder")
    team.card("a", "in_progress", "coder")
    team.card("b", "pending", "coder")
    team.card("c", "blocked", "coder", blockedBy=["b"])
    for done, following in (("a", "b"), ("b", "c"), ("c", None)):
        for _ in range(3):
            team.wait(200)
            team.say("coder", "still at it")
        team.card(done, "completed", "coder")
        if following:
            team.card(following, "pending", "coder")
            team.wait(200)
            team.card(following, "in_progress", "coder")
    team.kill("coder")
    team.wait(1)
    assert ([team[id].status for id in ("a", "b", "c", "init")], team.told()) == (["completed"] * 4, [])
    team.wait(10)
    team.card("d", "pending")
    team.wait(1)
    assert team["init"].running


def test_a_hung_worker_stalls_and_another_workers_messages_do_not_hide_it(team):
    for name in ("hangs", "talks"):
        team.spawn(name)
        team.card(name, "in_progress", name)
    for _ in range(2):
        team.wait(160)
        team.say("talks", "progress")
    team.clock.advance(1)
    team.say("hangs", "back again")
    team.wait()
    assert team.told() == [("stale", "hangs"), ("recovered", "hangs")]


def test_a_worker_that_computes_is_active(team):
    process = psutil.Process(team.spawn("coder", sys.executable, "-c", "while True: pass").pid)
    team.card("a", "in_progress", "coder")
    team.wait()
    spent = process.cpu_times().user
    until(lambda: process.cpu_times().user > spent + 0.35)
    team.wait(30)
    assert team["a"].active_at == team.clock()


def test_a_dead_workers_task_is_taken_up_again(team):
    team.spawn("coder")
    team.card("a", "in_progress", "coder")
    team.wait(1)
    team.kill("coder")
    team.wait(1)
    team.card("a", "pending", "coder", startedAt=team.stamp)
    team.wait(1000)
    team.spawn("coder")
    team.card("a", "in_progress", "coder")
    team.wait(1)
    assert (team["a"].running, team.told()) == (True, [("failed", "a")])


def test_a_task_started_for_a_worker_that_is_about_to_be_spawned_again_has_not_failed(team):
    team.spawn("coder")
    team.card("a", "completed", "coder")
    team.card("b", "pending", "coder")
    team.kill("coder")
    team.wait(1)
    team.wait(30)
    team.card("b", "in_progress", "coder", startedAt=team.stamp)
    team.wait(10)
    team.spawn("coder")
    team.wait(1)
    assert (team["b"].state, team.told()) == ("working", [])
    team.kill("coder")
    team.wait(1)
    assert team.told() == [("failed", "b")]


def test_unstarted_work_is_one_alert_and_so_is_work_blocked_for_good(team):
    for id in "abc":
        team.card(id, "pending")
        team.wait(1)
    team.card("done", "completed")
    team.card("late", "blocked", blockedBy=["done"])
    team.card("lost", "blocked", blockedBy=["typo"])
    team.card("x", "blocked", blockedBy=["y"])
    team.card("y", "blocked", blockedBy=["x"])
    team.card("fine", "blocked", blockedBy=["a"])
    for _ in range(4):
        team.wait(200)
    [alert] = alerts(team.warden)
    named = {task_id.removeprefix("ct-demo-") for task_id in (alert["task_id"], *alert["related"])}
    assert (alert["type"], named) == ("unstarted", {"a", "b", "c", "late", "lost", "x", "y"})


def test_a_bridged_team_gets_the_tasks_and_stays_its_scripts_to_end(team):
    team.spawn("coder")
    team.card("a", "in_progress", "coder")
    team.wait()
    with team.warden.ledger() as ledger:
        bridge.start(ledger, team.warden.opening("ct-demo-init", "the goal", "clawteam-team"))
    team.clock.advance(1)
    team.say("coder", "working")
    team.wait()
    team.wait(301)
    assert team.told() == [("stale", "a")]
    team.card("a", "completed", "coder")
    team.wait(1)
    assert (team["init"].running, team["init"].goal, len(team["init"].steps)) == (True, "the goal", 7)


def test_what_a_person_cancels_stays_cancelled(team):
    team.card("a", "pending")
    team.card("b", "in_progress")
    team.wait()
    team.warden.apply(End("ct-demo-init", team.clock.advance(1), "cancelled"))
    team.wait(1)
    team.wait(1000)
    assert ([team[id].status for id in ("a", "b", "init")], team.told()) == (["cancelled"] * 3, [])


def test_a_half_written_file_is_not_a_deleted_task_and_a_deleted_team_ends(team):
    team.card("a", "in_progress")
    team.card("b", "in_progress")
    team.wait()
    (team.root / "tasks/demo/task-a.json").write_text('{"subject": "do')
    (team.root / "tasks/demo/task-b.json").unlink()
    team.wait(1)
    assert (team["a"].status, team["b"].status) == ("running", "cancelled")
    shutil.rmtree(team.root)
    team.wait(1)
    assert (team["a"].status, team["init"].status, agent("clawteam").poll(team.warden)) == (
        "cancelled",
        "cancelled",
        None,
    )


def test_a_file_that_cannot_be_read_is_named_once(team, caplog):
    team.card("a", "pending")
    team.card("b", "pendng")
    team.wait(1)
    team.wait(1)
    assert ["task-b.json" in message for message in caplog.messages] == [True]


def test_a_team_abandoned_long_ago_raises_nothing(warden, clock):
    team = Team(warden, clock)
    team.card("a", "in_progress", "coder")
    team.wait(2 * 86400)
    assert (tasks.count(warden.db), team.told()) == (0, [])


@pytest.mark.parametrize("named_by", ["variable", "our config", "its config", "off"])
def test_where_the_folder_is(team, env, tmp_path, named_by):
    if named_by == "variable":
        env["CLAWTEAM_DATA_DIR"] = str(tmp_path / "data")
    elif named_by == "its config":
        team.write("config.json", {"data_dir": str(tmp_path / "data")})
    else:
        write_config(
            env, f"[clawteam]\ndata_dir = '{tmp_path}/data'\nfollow = {str(named_by != 'off').lower()}"
        )
    team.root, team.warden.settings = tmp_path / "data", Settings(env)
    team.card("a", "pending")
    team.wait()
    assert tasks.count(team.warden.db) == (0 if named_by == "off" else 2)


def test_workers_on_other_machines_are_not_taken_for_dead(team, env):
    write_config(env, "[clawteam]\nlocal_workers = false")
    team.warden.settings = Settings(env)
    team.spawn("coder")
    team.kill("coder")
    team.card("a", "in_progress", "coder")
    team.wait(1)
    assert team["a"].running


JUNK = st.none() | st.integers() | st.floats() | st.text() | st.lists(st.integers() | st.text(), max_size=2)
TIMES = JUNK | st.datetimes().map(datetime.isoformat)
CARDS = st.fixed_dictionaries(
    {"status": st.sampled_from(["pending", "in_progress", "completed", "blocked", "Pending ", 5])},
    optional=dict.fromkeys(("subject", "owner", "lockedBy", "blockedBy"), JUNK)
    | dict.fromkeys(("createdAt", "startedAt", "updatedAt"), TIMES),
)


@settings(max_examples=150)
@given(st.sampled_from(["a", "b", "任务 \\ 1"]), CARDS, JUNK)
def test_no_change_of_a_file_stops_the_following(team, id, card, entry):
    team.write(f"tasks/demo/task-{id}.json", card)
    team.write("teams/demo/spawn_registry.json", {"odd": entry, "coder": {"pid": None, "spawned_at": entry}})
    team.wait(5)
    if card["status"] != 5:
        assert team[id.replace("\\", "_")].parent_id == "ct-demo-init"
