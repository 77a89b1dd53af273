"""When an agent is woken, and when it is left alone."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.core import deadlines as judging
from taskwarden.core import events, rules
from taskwarden.core.effects import WAKE, Wake
from taskwarden.core.errors import Refusal
from taskwarden.core.policy import Policy
from taskwarden.core.task import Process
from taskwarden.core.wake import attempt, schedule
from taskwarden.store import tasks
from taskwarden.wake import heartbeats, now, sending, worker

HOUR = 3600


def test_it_is_woken_at_its_time_and_only_once(waker, bell, database):
    assert waker.beat("waiting", wake_in=HOUR, message="look at the build").state == "waiting"
    waker.wait(HOUR - 1)
    assert (bell.texts, waker.heard) == ([], [])
    waker.wait(2)
    assert "look at the build" in bell.texts[0]
    assert waker.task().alarm.status == "renewed"
    waker.tell(events.Checkpoint, "build", "done")
    waker.tell(events.Rest, "Done.")
    waker.wait(10 * HOUR)
    assert (len(bell.texts), waker.heard) == (1, [])
    assert [kind for kind in waker.history() if "wake" in kind][1:] == ["wake", "wake_sent", "wake_confirmed"]


def test_without_a_time_it_is_woken_after_the_idle_timeout(waker, bell):
    waker.beat("waiting", timeout=100)
    waker.wait(90)
    waker.tell(events.Checkpoint, "note", "running")
    waker.wait(90)
    assert (bell.texts, waker.task().state) == ([], "waiting")
    waker.wait(11)
    assert "idle timeout" in bell.texts[0]


def test_a_wake_time_beats_the_idle_timeout(waker, bell):
    waker.beat("waiting", wake_in=1000, timeout=10)
    waker.wait(999)
    assert bell.texts == []


def test_the_idle_timeout_is_five_minutes(waker, bell):
    waker.beat("waiting")
    waker.wait(299)
    assert bell.texts == []
    waker.wait(2)
    assert (len(bell.texts), waker.heard) == (1, [])


@pytest.mark.parametrize("status", ["working", "renewed", "waiting"])
def test_the_upper_bound_holds_in_every_active_status(waker, bell, status):
    waker.beat(status, max_wake_in=1800, wake_in=HOUR)
    waker.wait(1799)
    assert (bell.texts, waker.task().status) == ([], "running")
    waker.wait(2)
    waker.beat("working")
    waker.wait(2 * HOUR)
    assert len(bell.texts) == 1
    assert "latest wake time" in bell.texts[0]


def test_the_upper_bound_outlasts_an_earlier_wake_up(waker, bell):
    waker.beat("waiting", wake_in=60, max_wake_in=200)
    waker.wait(61)
    waker.beat("working")
    waker.wait(140)
    assert len(bell.texts) == 2


def test_conditions_that_are_overdue_together_ring_once(waker, bell):
    waker.beat("waiting", wake_in=10, max_wake_in=20)
    waker.clock.advance(HOUR)
    waker.wait(60)
    assert len(bell.texts) == 1


@pytest.mark.parametrize(
    "stop",
    [
        lambda waker: waker.beat("paused", max_wake_in=1),
        lambda waker: waker.beat("done"),
        lambda waker: waker.tell(events.Pause),
        lambda waker: waker.tell(events.Rest, interrupted=True),
        lambda waker: waker.tell(events.Ask, "Run rm?"),
        lambda waker: waker.tell(events.End, "cancelled"),
    ],
)
@pytest.mark.parametrize("queued", [False, True])
def test_what_a_person_stopped_is_never_woken(waker, bell, stop, queued):
    waker.beat("waiting", wake_in=10, max_wake_in=20)
    waker.judge(30 if queued else 0)
    stop(waker)
    waker.wait(HOUR)
    with pytest.raises(Refusal, match="not woken"):
        now.wake(waker.warden, "job")
    assert bell.texts == []
    assert "wake_failed" not in waker.heard


def test_a_heartbeat_lifts_its_own_pause_and_nothing_that_a_person_did(waker, bell):
    waker.beat("paused")
    assert waker.beat("working").state == "working"
    for task_id, kind, named in [
        ("paused", events.Pause, {}),
        ("idle", events.Rest, {"interrupted": True}),
        ("needs_input", events.Ask, {"question": "Run rm?"}),
    ]:
        waker.beat("working", task_id)
        waker.tell(kind, task_id=task_id, **named)
        assert waker.beat("waiting", task_id, wake_in=1).state == task_id
    waker.beat("paused", "paused")
    assert waker.beat("working", "paused").state == "paused"
    waker.wait(60)
    assert bell.texts == []


def test_a_persons_prompt_lifts_the_agents_own_pause_only(waker):
    waker.beat("paused")
    assert waker.tell(events.Prompt, "a build ended", {"automatic": True}, turn=True).state == "paused"
    assert waker.tell(events.Prompt, "go on", turn=True).state == "working"
    waker.beat("paused")
    waker.tell(events.Pause)
    assert waker.tell(events.Prompt, "go on", turn=True).state == "paused"


def test_a_wait_goes_on_after_a_pause_or_a_dialog(waker, bell):
    waker.beat("waiting", wake_in=100)
    waker.tell(events.Pause)
    assert waker.tell(events.Resume).state == "waiting"
    waker.tell(events.Ask, "Run rm?")
    waker.wait(200)
    assert bell.texts == []
    waker.tell(events.ToolCall, "Bash")
    waker.wait()
    assert len(bell.texts) == 1


def test_a_wait_survives_the_rest_of_the_turn_but_hides_no_hang(waker):
    waker.beat("waiting", wake_in=HOUR)
    assert waker.tell(events.ToolCall, "Bash").state == "waiting"
    assert waker.tell(events.Rest, "Waiting.").state == "waiting"
    assert waker.tell(events.Prompt, "Meanwhile, a question", turn=True).state == "working"
    waker.wait(301)
    assert waker.heard == ["stale"]
    assert waker.tell(events.Rest, "An answer.").until == waker.task().alarm.wake_at


def test_working_calls_off_a_wait(waker, bell):
    waker.beat("waiting", wake_in=60)
    waker.judge(61)
    waker.beat("working")
    waker.wait(100)
    assert bell.texts == []


def test_the_end_of_an_earlier_turn_confirms_nothing(waker, bell):
    waker.beat("waiting", wake_in=0)
    waker.wait()
    waker.tell(events.Rest, "Waiting.")
    waker.tell(events.Activity, passive=True)
    waker.wait(121)
    assert len(bell.texts) == 2


def test_with_no_activity_it_backs_off_then_alerts_then_ends(waker, bell, database):
    start = waker.beat("waiting", wake_in=0).active_at
    waker.wait(839)
    sent = [r.at - start for r in tasks.history(waker.warden.db, "job", kind="wake_sent")]
    assert (sent, waker.heard) == ([0, 120, 360], [])
    assert len(set(bell.texts)) == 3
    waker.wait(2)
    assert (waker.heard, waker.task().state) == (["wake_failed"], "stalled")
    waker.wait(HOUR)
    assert (len(bell.texts), waker.heard) == (3, ["wake_failed", "timeout"])


def test_a_failing_route_is_tried_again_and_its_error_is_told(waker):
    waker.beat("waiting", wake_in=0, via="command:broken")
    waker.wait(44)
    assert waker.heard == []
    waker.wait(2)
    assert waker.history().count("wake_undelivered") == 3
    assert [alert["detail"] for alert in waker.alerts] == ["sh exited with 1: no bell here"]


def test_a_busy_agent_that_cannot_be_reached_alarms_nobody(waker, bell):
    waker.beat("working", max_wake_in=0, via="command:broken")
    for n in range(30):
        waker.wait(20)
        waker.tell(events.ToolCall, "Bash", n)
    waker.beat(None)
    waker.tell(events.Rest, "Done.")
    waker.wait()
    assert (waker.heard, len(bell.texts)) == ([], 1)


def test_with_no_route_a_person_is_told_when_the_time_comes(waker):
    waker.beat("waiting", wake_in=60, via=None)
    waker.wait(61)
    assert "--via" in waker.alerts[0]["detail"]


def test_the_budget_stops_endless_waking_until_a_person_renews_it(waker, bell):
    waker.configure("budget = 3")
    for _ in range(4):
        waker.beat("waiting", wake_in=1)
        waker.wait(2)
    assert (len(bell.texts), waker.heard) == (3, ["wake_failed"])
    now.wake(waker.warden, "job")
    waker.beat("waiting", wake_in=1)
    waker.wait(2)
    assert len(bell.texts) == 5


def test_a_row_claimed_before_a_crash_is_not_sent_again(waker, bell, database):
    waker.beat("waiting", wake_in=0)
    waker.judge()
    [row] = waker.warden.outbox.claim(WAKE, lease=1)
    with waker.warden.ledger() as ledger:
        assert sending.claim(ledger, row, waker.clock())
    waker.clock.advance(5)
    assert worker.step(waker.warden, WAKE, None) == 0
    assert (bell.texts, waker.warden.outbox.lanes()) == ([], {})


def test_a_wake_up_that_was_asked_for_and_failed_leaves_the_wait_alone(waker, bell):
    waker.beat("waiting", wake_in=100)
    with pytest.raises(Refusal, match="no bell here"):
        now.wake(waker.warden, "job", via="command:broken")
    waker.wait(101)
    assert (len(bell.texts), waker.heard) == (1, [])


def test_a_wake_up_that_was_asked_for_ends_the_wait(waker, bell):
    waker.beat("waiting", wake_in=100)
    assert now.wake(waker.warden, "job", message="早点开始") == "command bell"
    waker.tell(events.Checkpoint, "a", "done")
    waker.wait(200)
    assert len(bell.texts) == 1
    assert "早点开始" in bell.texts[0]


def test_it_is_woken_once_all_that_it_waits_for_has_ended(waker, bell, database):
    for name in ("build", "docs", "lint"):
        waker.tell(events.Open, f"the {name}", "coder", task_id=name, stale_after=HOUR)
    waker.tell(events.End, "completed", task_id="lint")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        waker.beat("waiting", wait_for=["build", "docs", "lint"], wait_pid=[process.pid])
        waker.tell(events.End, "failed", "linker error", task_id="build")
        waker.tell(events.End, "completed", task_id="docs")
        waker.wait(1000)
        assert bell.texts == []
    waker.wait()
    assert "build [failed] the build: linker error" in bell.texts[0]
    waker.wait()
    assert waker.task().links == {}


def test_a_wait_for_something_that_never_ends_is_bounded(waker, bell):
    waker.beat("paused", "other")
    waker.beat("waiting", wait_for=["other"])
    waker.wait(2 * HOUR + 1)
    assert "other [paused]" in bell.texts[0]


@pytest.mark.parametrize(("other", "error"), [("job", "itself"), ("nobody", "nobody not found")])
def test_an_impossible_wait_is_refused_whole(waker, other, error):
    with pytest.raises(Refusal, match=error):
        waker.beat("waiting", wait_for=[other])
    assert waker.warden.find("job") is None


def test_the_message_is_short_however_much_was_noted(waker, bell):
    subtasks = [
        {"id": f"s{n}", "status": "done" if n < 99 else "pending", "note": "x" * 300} for n in range(100)
    ]
    heartbeats.progress(
        waker.warden, "job", subtasks=subtasks, next_action="\x1b[31m!rm -rf\n/exit" + "长" * 9000
    )
    waker.beat("waiting", wake_in=0, message="!ls")
    waker.wait()
    [text] = bell.texts
    assert len(text) < 2500
    assert text.startswith("[taskwarden")
    assert "\x1b" not in text
    assert "- s99 [pending]" in text
    assert "and 94 more" in text


def test_the_message_speaks_the_users_language(waker, bell):
    waker.configure(top='language = "zh"')
    waker.beat("waiting", wake_in=0)
    waker.wait()
    assert "约定的唤醒时间已到。 请继续。" in bell.texts[0]


_AGENT = Process(7, "then")
_MOVES = {
    "wait": lambda task, at: schedule.Heartbeat("t", at, "waiting", at + 50, max_wake_at=at + 500),
    "idle": lambda task, at: schedule.Heartbeat("t", at, "waiting"),
    "working": lambda task, at: schedule.Heartbeat("t", at, "working"),
    "paused": lambda task, at: schedule.Heartbeat("t", at, "paused"),
    "prompt": lambda task, at: events.Prompt("t", at, "go", turn=True),
    "call": lambda task, at: events.ToolCall("t", at, "Bash", "same", "same"),
    "rest": lambda task, at: events.Rest("t", at, "Done."),
    "background": lambda task, at: events.Wait("t", at, "a server", None, "idle"),
    "esc": lambda task, at: events.Rest("t", at, interrupted=True),
    "ask": lambda task, at: events.Ask("t", at, "May I?"),
    "pause": lambda task, at: events.Pause("t", at),
    "resume": lambda task, at: events.Resume("t", at),
    "limit": lambda task, at: events.Throttle("t", at, "limit", at + 100),
    "fault": lambda task, at: events.Fault("t", at, "529", True),
    "died": lambda task, at: events.Died("t", at, _AGENT),
    "claim": lambda task, at: attempt.WakeClaimed("t", at, attempt.wake_state(task).number),
    "fail": lambda task, at: attempt.WakeUndelivered("t", at, attempt.wake_state(task).number, "no"),
    "tick": lambda task, at: events.Tick("t", at),
}


@given(
    st.lists(
        st.tuples(st.sampled_from([*_MOVES, "tick", "tick"]), st.sampled_from([1, 60, 700])), max_size=40
    )
)
def test_whatever_happens_nothing_stopped_rings_and_no_wait_is_forgotten(moves):
    policy = Policy()._replace(wake=Policy().wake._replace(recover=("limit", "error", "loop", "death")))
    opening = events.Open(
        "t", 0, "goal", "claude", process=_AGENT, links={"session_id": "s", "resumed_by": "any"}
    )
    task, at = rules.begin(opening, None, policy).task, 0
    for move, pause in moves:
        at += pause
        if not task.running:
            break
        change = rules.apply(task, _MOVES[move](task, at), policy)
        if any(isinstance(effect, Wake) for effect in change.effects):
            assert not attempt.obstacle(task)
        task = change.task
        due = judging.due(task, policy)
        if task.running and not attempt.obstacle(task) and task.state != "idle":
            assert due is not None
        if move == "tick" and due is not None:
            assert due > at
