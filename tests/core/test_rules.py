import pytest

from taskwarden.core import events as e
from taskwarden.core import rules
from taskwarden.core.errors import Refusal
from taskwarden.core.policy import Policy
from taskwarden.core.task import Process
from taskwarden.messages.words import worded
from tests.core.world import START, World


def test_silence_is_one_stall_and_then_a_timeout_with_a_report():
    w = World(steps=["dump", "load"])
    w.do(e.Checkpoint, "dump", "completed", "2 GB")
    w.do(e.ToolCall, "Bash", {"command": "psql"})
    assert w.wait(299).state == "working"
    assert w.wait(1).state == "stalled"
    assert w.wait(299).running
    result = w.wait(1).result
    assert w.types == ["stale", "timeout"]
    assert w.alerts[0].last_step == "dump: 2 GB"
    assert (result.status, result.steps_done, result.last_step, result.duration_ms) == (
        "timeout",
        1,
        "dump",
        600_000,
    )
    assert result.last_tools == ["Bash: psql"]
    assert "load" in result.advice
    assert len(result.output.splitlines()) == 7


def test_the_report_comes_in_chinese_too():
    assert worded(World().wait(600).result.output, "zh").startswith("⏰ 任务超时\n任务目标: goal")


def test_an_old_task_that_has_just_reported_is_not_timed_out():
    w = World()
    w.now += 31 * 60
    w.do(e.Checkpoint, "x", "running")
    assert w.do(e.Tick).state == "working"
    assert w.alerts == []


def test_activity_ends_a_stall_with_one_notice():
    w = World()
    w.wait(400)
    w.do(e.Activity)
    w.do(e.Activity)
    assert w.wait(299).state == "working"
    assert w.types == ["stale", "recovered"]


def test_old_news_does_not_end_a_stall():
    w = World()
    w.wait(400)
    assert w.do(e.Activity, at=START).state == "stalled"
    assert w.types == ["stale"]


def test_a_late_checkpoint_does_not_revive_a_completed_task():
    w = World(steps=["a"])
    done = w.do(e.End, "completed", "ok")
    w.wait(5)
    late = w.do(e.Checkpoint, "a", "done")
    assert (late.status, late.result, late.steps) == ("completed", done.result, done.steps)
    assert w.history[-1].kind == "checkpoint"


def test_a_real_result_replaces_a_timeout_and_both_stay_in_the_history():
    w = World()
    w.wait(700)
    assert w.do(e.End, "completed", "late").result.output == "late"
    assert [r.data["status"] for r in w.history if r.kind == "result"] == ["timeout", "completed"]
    assert w.types == ["stale", "timeout", "completed"]
    assert w.alerts[-1].expected


def test_only_activity_dated_after_a_timeout_reopens_it():
    w = World()
    w.wait(700)
    assert w.do(e.Activity, at=START + 599).status == "timeout"
    task = w.do(e.Activity)
    assert (task.status, task.state, task.result) == ("running", "working", None)
    assert w.types == ["stale", "timeout", "recovered"]


@pytest.mark.parametrize("first", ["completed", "failed", "cancelled"])
@pytest.mark.parametrize("second", ["completed", "failed", "cancelled", "timeout"])
def test_an_ending_is_final_and_may_be_repeated(first, second):
    w = World()
    result = w.do(e.End, first, "first").result
    if first == second:
        w.do(e.End, second, "second")
    else:
        with pytest.raises(Refusal, match="final"):
            w.do(e.End, second, "second")
    assert w.task.result == result


def test_a_completion_is_sent_only_if_asked_for_or_if_people_were_worried():
    plain, asked, worried = World(), World(wanted=["completed"]), World()
    worried.wait(301)
    for w in (plain, asked, worried):
        w.do(e.End, "completed")
    assert (plain.types, asked.types, worried.types) == ([], ["completed"], ["stale", "completed"])


def test_an_open_tool_call_earns_a_longer_but_bounded_allowance():
    w = World()
    w.do(e.ToolStart, "Bash", "c1")
    assert w.wait(899).state == "working"
    assert w.wait(1).state == "stalled"
    assert w.wait(300).status == "timeout"
    asking = World()
    asking.do(e.ToolStart, "Bash", "c1", allowance=1800)
    assert asking.wait(2099).state == "working"
    asking.do(e.ToolCall, "Bash", call_id="c1")
    assert asking.wait(300).state == "stalled"


def test_raising_the_stall_threshold_alone_moves_the_timeout_too():
    w = World(stale_after=3600)
    assert w.wait(3599).state == "working"
    assert w.wait(3600).running
    assert w.wait(1).status == "timeout"


@pytest.mark.parametrize("event", [(e.Pause,), (e.Rest,)])
def test_no_clock_runs_while_paused_or_idle(event):
    w = World()
    w.do(*event)
    assert w.wait(10**6).running
    assert w.alerts == []


def test_only_resume_ends_a_pause_and_silence_counts_from_then():
    w = World()
    w.do(e.Pause)
    assert w.do(e.Checkpoint, "a", "done").state == "paused"
    w.wait(5000)
    w.do(e.Resume)
    assert w.wait(299).state == "working"
    assert w.wait(1).state == "stalled"


def test_a_question_alerts_once_after_a_delay_and_never_times_out():
    quick, slow = World(), World()
    for w in (quick, slow):
        w.do(e.Ask, "May I?")
        w.wait(10)
    quick.do(e.Rest)
    slow.do(e.Ask, "May I?")
    assert quick.wait(10**6).running
    assert slow.wait(10**6).state == "needs_input"
    assert (quick.types, slow.types) == ([], ["needs_input"])


def test_silence_counts_from_the_end_of_a_wait_or_a_usage_limit():
    waiting, limited = World(), World()
    waiting.do(e.Wait, "a build", START + 5000)
    limited.do(e.Throttle, "quota", START + 5000)
    for w in (waiting, limited):
        assert w.wait(5299).state != "stalled"
        assert w.wait(1).state == "stalled"
    assert (waiting.types, limited.types) == (["stale"], ["rate_limited", "stale"])


def test_an_api_error_and_the_ending_it_causes_reach_people_once():
    headless, interactive = World(), World()
    headless.do(e.Fault, "401", delay=3)
    interactive.do(e.Fault, "401")
    for w in (headless, interactive):
        w.wait(1)
        w.do(e.End, "failed", "401")
    assert headless.types == ["failed"]
    assert [a.type for a in interactive.alerts if not a.quiet] == ["api_error"]


def test_only_its_own_process_dying_fails_a_task():
    w = World(process=Process(7, "a"))
    assert w.do(e.Died, Process(7, "b")).running
    assert "pid 7" in w.do(e.Died, Process(7, "a")).result.output
    assert w.types == ["failed"]


def test_sleep_is_not_silence():
    w = World()
    w.wait(100)
    w.now += 8 * 3600
    w.do(e.Slept, 8 * 3600)
    assert w.wait(199).state == "working"
    assert w.wait(1).state == "stalled"


def test_a_wait_that_ended_during_sleep_is_not_overdue_on_waking():
    w = World()
    w.do(e.Wait, "cron", START + 60)
    w.now += 8 * 3600
    w.do(e.Slept, 8 * 3600)
    assert w.wait(299).state == "working"


def test_late_news_of_a_sleep_takes_no_activity_back():
    w = World()
    w.wait(200)
    task = w.do(e.Activity)
    assert rules.apply(task, e.Slept(task.id, w.now - 100, 20), Policy()).task.quiet_since == w.now


def test_a_clock_set_back_does_not_hide_a_stall():
    w = World()
    w.wait(100)
    w.now -= 900
    w.do(e.Slept, -900)
    assert w.wait(200).state == "stalled"


def test_a_loop_alerts_once_and_a_heartbeat_does_not_clear_it():
    w = World(steps=["a"])
    for _ in range(10):
        w.do(e.ToolCall, "Bash", {"command": "make"}, "error 1")
    assert w.do(e.Activity).state == "looping"
    assert w.types == ["looping"]
    assert "Bash: make" in w.alerts[0].detail
    assert w.do(e.Checkpoint, "a", "done").state == "working"


def test_calls_are_compared_whole_and_not_as_cut():
    w = World()
    for n in range(10):
        w.do(e.ToolCall, "poll", {}, "x" * 5000 + str(n))
    assert w.alerts == []


def test_progress_updates_are_paced():
    w = World(wanted=["progress"], progress_every=60)
    for n in range(10):
        w.do(e.Checkpoint, str(n), "running")
        w.wait(20)
    assert w.types == ["progress"] * 4


@pytest.mark.parametrize("name", ["Build", "build", " build ", "2"])
def test_a_step_is_found_by_name_or_number(name):
    task = World(steps=["plan", "Build", "ship"]).do(e.Checkpoint, name, "Done")
    assert (task.progress_pct, task.last_step) == (33, "Build")


def test_a_step_named_like_a_number_wins_over_the_number():
    assert [step.done for step in World(steps=["2", "1"]).do(e.Checkpoint, "1", "done").steps] == [
        False,
        True,
    ]


def test_a_given_goal_outlasts_the_first_prompt_but_not_a_later_request():
    w = World()
    w.do(e.Prompt, "a long brief", None, True)
    assert w.task.request == ""
    w.do(e.Prompt, "now the docs", None, True)
    assert w.task.request == "now the docs"
