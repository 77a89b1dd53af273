"""What a real gateway sent, played through the real plugin."""

import os

import pytest

from tests.agents.openclaw.scene import play, sample

JOB = "Do the job. PLAY:"
# Sample: the task's goal, requester and status, words of its result, and what people are told.
FATES = {
    "subagent-ok": ("work", "feishu:direct:ou_owner", "completed", "child finished", []),
    "subagent-acp": ("work", "acp2", "completed", "acp child finished", []),
    "subagent-empty-reply": ("empty", "spawn_empty", "failed", "empty reply", ["failed"]),
    "subagent-error": ("broken", "spawn_error", "failed", "provider rejected the request", ["failed"]),
    "subagent-timeout": ("hang", "spawn_timeout", "timeout", "OpenClaw's time limit", ["timeout"]),
    "subagent-killed": ("sleepy", "spawn_sleepy", "cancelled", "Cancelled in OpenClaw", []),
    "subagent-hung-then-gateway-crash": ("hang", "spawn_hang", "failed", "Gateway restart", ["failed"]),
}


@pytest.fixture
def replay(scene, node):
    def replay(records, **options):
        play(node, scene.env, records, **options)
        scene.clock.now = records[-1]["at"] / 1000 + 10
        folder = scene.warden.settings.spool_dir
        for name in os.listdir(folder):
            os.utime(f"{folder}/{name}", (scene.clock(), scene.clock()))
        scene.warden.drain()
        assert os.listdir(folder) == []

    return replay


@pytest.mark.parametrize("name", FATES)
def test_each_fate_of_a_child(scene, replay, name):
    script, requester, status, words, told = FATES[name]
    replay(sample(name))
    scene.wait(3600)
    [task] = scene.tasks()
    assert (task.goal, task.requester, task.status) == (JOB + script, f"agent:main:{requester}", status)
    assert words in task.result.output
    for lane in ("people", "requester", "signal"):
        assert scene.told(lane) == [(type, task.id) for type in told]


@pytest.mark.parametrize("name", [name for name in FATES if "crash" not in name])
def test_a_fate_is_known_without_the_late_subagent_ended(scene, replay, name):
    replay([record for record in sample(name) if record["hook"] != "subagent_ended"])
    assert [task.status for task in scene.tasks()] == [FATES[name][2]]


def test_a_child_keeps_its_tool_calls_and_its_legacy_id(scene, replay):
    replay(sample("subagent-ok"))
    task = scene["agent_main_subagent_95ac9784-759f-4f7c-b915-796484bd2487"]
    assert task.result.last_tools == ["exec: sleep 2; echo step-one"]
    assert task.result.duration_ms == pytest.approx(6350, abs=100)


def test_a_hung_child_stalls_and_times_out(scene, replay):
    replay(sample("subagent-hung-then-gateway-crash")[:6])
    scene.wait(285)
    assert scene.told() == []
    scene.wait(10)
    scene.wait(300)
    assert [type for type, _ in scene.told()] == ["stale", "timeout"]


@pytest.mark.parametrize("name", ["subagent-refused", "gateway-lifecycle"])
def test_where_nothing_ran_nothing_is_raised(scene, replay, name):
    replay(sample(name))
    scene.wait(3600)
    assert (scene.tasks(), scene.told()) == ([], [])


@pytest.mark.parametrize(("shortest", "told"), [({}, []), ({"execMinDurationMs": 1000}, ["failed"])])
def test_background_commands(scene, replay, shortest, told):
    rows = [record["task"] for record in sample("task-ledger")]
    ends = {row["runId"]: [row] for row in rows if row["runId"].startswith("exec:")}
    ends["exec:mellow-reef"] = [{"status": "running"}] * 9
    records = [*sample("exec-background"), {"at": 1798754631000, "hook": "none"}]
    replay(records, settings=shortest, ledger=ends, linger=1500)
    assert {task.goal: task.status for task in scene.tasks()} == {
        "sleep 5; echo bg-done": "completed",
        "sleep 7; exit 3": "failed",
        "sleep 9": "running",
        "sleep 3; echo polled": "completed",
    }
    assert [type for type, _ in scene.told()] == [type for type, _ in scene.told("signal")] == told


@pytest.mark.parametrize(
    ("source", "statuses"),
    [
        (
            "rpc tasks.list",
            "completed timeout failed failed completed failed running running completed",
        ),
        ("openclaw tasks list --json", "completed failed running cancelled"),
        ("api.runtime.tasks.async.runs", "failed running"),
    ],
)
def test_the_ledger_alone_tells_every_fate(scene, openclaw, source, statuses):
    scene.clock.now = 1798754500
    scene.hook("ping", {"token": "t"})
    scene.wait()
    openclaw.behave(rows=[record["task"] for record in sample("task-ledger") if record["source"] == source])
    scene.configure("[openclaw]\nidle_ledger_interval = 200")
    scene.wait(250)
    assert sorted(task.status for task in scene.tasks()) == sorted(statuses.split())
