"""What is asked for twice happens once, and the answer says how it went."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from taskwarden.core.events import Tick
from taskwarden.core.wake.schedule import Heartbeat, WakeOptions
from taskwarden.store import tasks
from taskwarden.wake import late, programs, worker
from tests.support import until, write_config


def kinds(warden):
    return [line.kind for line in tasks.history(warden.db, "t")][1:]


def test_the_same_wait_again_is_no_event_but_begins_afresh(web, warden, tracker, clock):
    tracker.init("t", "goal")
    for _ in range(3):
        clock.advance(200)
        web.post("/api/tasks/t/wait", json={"duration": 600, "reason": "CI"}).raise_for_status()
    assert (kinds(warden), warden.get("t").until) == (["wait"], clock.now + 600)
    web.post("/api/tasks/t/wait", json={"duration": 60, "reason": "CI"})
    assert kinds(warden) == ["wait", "wait"]


def test_the_same_checkpoint_twice_on_a_stalled_task_is_one(web, warden, tracker, clock):
    tracker.init("t", "goal")
    warden.apply(Tick("t", clock.advance(301)))
    for _ in "12":
        web.post("/api/tasks/t/checkpoint", json={"step": "load"}).raise_for_status()
    assert kinds(warden) == ["alert", "checkpoint", "alert"]


def test_a_button_never_acts_on_a_task_with_a_longer_id(web, tracker):
    task = tracker.init("deploy-again", "goal")
    assert web.post("/api/tasks/deploy/cancel?exact=1").status_code == 404
    assert task.status().running


@pytest.fixture
def gate(web, warden, tracker, env, clock, monkeypatch):
    """The folder of a wake command that outlasts our patience, and fails once it finds the file `go`."""
    script = "echo >> sent; until [ -e go ]; do sleep 0.02; done; echo gateway refused; exit 3"
    write_config(env, f"[wake.commands]\nslow = {json.dumps(['sh', '-c', script])}\n")
    web.get("/api")
    monkeypatch.setattr(programs, "PATIENCE", 0.01)
    monkeypatch.setattr(late, "MORE_PATIENCE", 6000)
    tracker.init("t", "goal")
    warden.apply(WakeOptions("t", clock.now, "command:slow"))
    yield (home := Path(env["TASKWARDEN_HOME"]))
    (home / "go").touch()


@pytest.fixture
def waking(gate, web):
    """The answer to a request that waits for that command."""
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(web.post, "/api/tasks/t/wake")
        until((gate / "sent").exists)
        yield reply
        (gate / "go").touch()


def test_a_slow_wake_up_is_sent_once_and_its_failure_is_the_answer(waking, gate, web, warden):
    assert web.post("/api/tasks/t/wake").status_code == 409
    (gate / "go").touch()
    assert waking.result().json()["error"].endswith("sh exited with 3: gateway refused")
    assert kinds(warden)[1:] == ["wake", "wake_undelivered"]
    assert (gate / "sent").read_text() == "\n"
    assert not warden.get("t").alarm.phase


def test_the_answer_comes_as_soon_as_the_agent_goes_on(waking, warden, tracker, clock):
    clock.advance(1)
    tracker.task("t").checkpoint("awake")
    assert waking.result().json()["ok"]


def test_a_late_failure_of_a_planned_wake_up_is_recorded_and_tried_again(gate, warden, clock):
    warden.apply(Heartbeat("t", clock.now, "waiting", clock.now + 60), Tick("t", clock.advance(61)))
    worker.step(warden, "wake", None)
    assert kinds(warden)[-1] == "wake_sent"
    (gate / "go").touch()
    until(lambda: kinds(warden)[-1] == "wake_undelivered")
    assert warden.get("t").alarm.error == "sh exited with 3: gateway refused"
    assert warden.get("t").alarm.check_at == clock.now + 15
