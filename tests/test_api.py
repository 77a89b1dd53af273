import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from taskwarden import Refusal, Tracker
from taskwarden.core.task import split_steps


@pytest.fixture
def tracker(warden):
    return Tracker(warden)


def test_odd_values_are_kept_or_refused_and_never_crash_the_watched(tracker):
    task, ring = tracker.init("t", "goal"), []
    ring.append(ring)
    for args in ({"a": 1, 3: 2}, {(1, 2): 3}, ring):
        task.tool_call("x", args)
    assert task.status().calls == 3
    with pytest.raises(Refusal, match="must be text"):
        tracker.init(5, "goal")


def test_a_block_that_ends_completes_its_task(tracker):
    with tracker.track("t", "goal", steps=["a", "b"], stale_threshold="1m") as task:
        task.checkpoint("a")
        task.tool_call("Bash", {"command": "ls"}, result="x")
        assert task.prompt_snapshot("hello").prompts == 1
    done = task.status()
    assert (done.status, done.progress_pct, done.stale_after, done.result.last_tools) == (
        "completed",
        50,
        60,
        ["Bash: ls"],
    )


@pytest.mark.parametrize(
    ("error", "status", "output"),
    [
        (ValueError("no such table"), "failed", "ValueError: no such table"),
        (KeyboardInterrupt(), "cancelled", "KeyboardInterrupt"),
        (SystemExit(3), "failed", "SystemExit: 3"),
        (SystemExit(0), "completed", "Task completed successfully"),
    ],
)
def test_an_exception_ends_the_task_and_goes_on_its_way(tracker, error, status, output):
    with pytest.raises(type(error)), tracker.track("t", "goal") as task:
        raise error
    assert task.status().result[::2][:2] == (status, output)


def test_the_blocks_own_ending_stands(tracker):
    with tracker.track("t", "goal") as task:
        task.fail("on purpose")
    assert task.status().result.output == "on purpose"


def test_a_process_that_dies_in_the_block_fails_its_task(cli, env):
    script = "import os, taskwarden\nwith taskwarden.Tracker().track('t', 'goal'): os.kill(os.getpid(), 9)"
    assert subprocess.run([sys.executable, "-c", script], env=env).returncode == -9
    cli("watchdog")
    assert "died" in cli("status", "t")["result"]["output"]


def test_one_tracker_serves_threads_and_forks(tracker):
    task = tracker.init("t", "goal")
    if (pid := os.fork()) == 0:
        os._exit(0 if task.tool_call("forked") else 1)
    assert os.waitpid(pid, 0)[1] == 0
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: task.tool_call(f"tool{n}"), range(20)))
    assert task.status().calls == 21


def test_mistakes_are_errors(tracker):
    with pytest.raises(Refusal, match="not found"):
        tracker.task("nobody").complete()
    with pytest.raises(TypeError, match="step"):
        tracker.init("t", "goal", step=["a"])
    assert tracker.list() == []


def test_any_object_is_stored_as_masked_text_or_json(warden):
    secret = "Zq8xV2mN4bT6yK1wR9pL3dF7"
    task = Tracker(warden).init("t", "goal")
    variables = [{"name": "DB_PASSWORD", "value": secret}, {"OPENAI_API_KEY_2": secret}]
    for args in (("curl", f"sk-{secret}"), Path("/srv/app"), float("nan"), variables):
        task.tool_call("x", args, result={"token": secret})
    assert task.fail(ValueError(f"password={secret}")).result.output == "password=***"
    stored = "".join(data for (data,) in warden.db.execute("SELECT data FROM events"))
    assert secret not in stored
    assert "NaN" not in stored
    assert "/srv/app" in stored


def test_a_repeated_opening_brings_its_process_and_cannot_change_the_terms(warden):
    tracker = Tracker(warden)
    tracker.init("t", "goal", timeout=50)
    with pytest.raises(Refusal, match="already exists"):
        tracker.init("t", "goal", timeout=1)
    with tracker.track("t", "goal", timeout=50) as task:
        assert task.status().process.pid == os.getpid()
        with pytest.raises(Refusal, match="already exists"):
            tracker.init("t", "goal", pid=os.getppid())


def test_steps_and_their_status_may_be_typed_in_chinese(warden):
    task = Tracker(warden).init("t", "目标", "甲", steps=split_steps("调研、写作，发布"))
    task.checkpoint("写作", "已完成")
    assert [step.done for step in warden.get("t").steps] == [False, True, False]
