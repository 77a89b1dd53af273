import os
import sys

import pytest

from taskwarden.store import memos
from tests.agents.conftest import standing

KID = {"agent_id": "a1", "agent_type": "default", "turn_id": "k1"}
TOUCH = {"tool_name": "Bash", "tool_input": {"command": "touch x"}, "turn_id": "t1"}


def event(kind, turn="t1", **fields):
    return {"type": "event_msg", "payload": {"type": kind, "turn_id": turn, **fields}}


def failure(message, kind="internal_server_error", turn="t1"):
    return event("task_complete", turn, error={"message": message, "codex_error_info": kind})


OUTPUT = {"type": "response_item", "payload": {"type": "function_call_output"}}


def test_an_api_error_is_read_from_the_transcript_once(codex):
    codex.write(failure("An older turn's", turn="t0"))
    codex.prompt(turn_id="t1")
    codex.wait(2)
    assert codex.task.state == "working"
    codex.write(failure("High demand"))
    codex.wait(1)
    codex.wait(3600)
    assert [(alert["type"], alert["detail"]) for alert in codex.alerts] == [("api_error", "High demand")]
    codex.prompt("Again", turn_id="t2")
    codex.stop(turn_id="t2")
    codex.send("SessionEnd", reason="other")
    assert codex.task.status == "completed"


def test_an_ending_that_comes_first_still_has_the_cause(codex):
    codex.prompt(turn_id="t1")
    codex.write(failure("High demand"))
    codex.send("SessionEnd", reason="other")
    assert (codex.task.status, codex.task.result.output, codex.heard) == ("failed", "High demand", ["failed"])


@pytest.mark.parametrize(("exact", "expected"), [(None, 1_800_005_400), (1_800_005_417, 1_800_005_417)])
def test_a_usage_limit_has_its_reset_time_in_the_agents_zone(codex, exact, expected):
    codex.env["TZ"] = "Asia/Shanghai"  # where the test's clock says 4 PM
    codex.prompt(turn_id="t1")
    codex.write(event("token_count", rate_limits={"primary": {"used_percent": 100.0, "resets_at": exact}}))
    codex.write(failure("You've hit your usage limit. Or try again at 5:30 PM.", "usage_limit_exceeded"))
    codex.wait(1)
    assert [(alert["type"], alert["until"]) for alert in codex.alerts] == [("rate_limited", expected)]


def test_a_row_that_is_half_written_waits(codex):
    codex.prompt(turn_id="t1")
    codex.write(failure("High demand"))
    whole = codex.transcript.read_bytes()
    codex.transcript.write_bytes(whole[:-20])
    codex.wait(1)
    assert codex.task.state == "working"
    codex.transcript.write_bytes(whole)
    codex.wait(1)
    assert codex.heard == ["api_error"]


def test_a_transcript_that_is_a_pipe_holds_nothing_up(codex):
    os.mkfifo(codex.transcript)
    codex.prompt(turn_id="t1")
    codex.wait(301)
    assert codex.heard == ["stale"]


def test_polling_a_long_command_is_activity(codex):
    codex.prompt(turn_id="t1")
    for _ in range(20):
        codex.wait(200)
        codex.write(OUTPUT)
    assert codex.heard == []


def test_an_approved_command_that_runs_on_is_work(codex):
    codex.prompt(turn_id="t1")
    codex.send("PermissionRequest", **TOUCH)
    codex.wait(10)
    assert codex.task.state == "needs_input"
    codex.write(OUTPUT)
    codex.wait(1)
    codex.wait(60)
    assert (codex.task.state, codex.heard) == ("working", [])


def test_a_question_needs_input(codex):
    call = {"tool_name": "request_user_input", "tool_input": {"questions": [{"question": "Which one?"}]}}
    codex.prompt(turn_id="t1")
    codex.send("PreToolUse", **call)
    assert (codex.task.state, codex.task.reason) == ("needs_input", "Which one?")
    codex.send("PostToolUse", **call, tool_response="{}")
    assert codex.task.state == "working"


def test_exit_codes_come_from_the_transcript(codex):
    codex.prompt(turn_id="t1")
    for n in range(1, 6):
        codex.write(event("item_completed", item={"id": f"call_{n}", "status": "failed", "exit_code": 2}))
        codex.call(f"try {n}", f"error {n}", turn_id="t1")
    assert codex.heard == ["looping"]
    assert "5 failed calls" in codex.alerts[0]["detail"]


def test_searches_that_find_nothing_are_no_errors(codex):
    codex.prompt(turn_id="t1")
    for n in range(1, 9):
        codex.write(event("item_completed", item={"id": f"call_{n}", "status": "failed", "exit_code": 1}))
        codex.call(f"rg name{n}", "", turn_id="t1")
    assert codex.heard == []


def test_a_damaged_session_does_not_hide_anothers_error(warden, codex):
    sessions = [codex.another(key) for key in "abc"]
    for session in sessions:
        session.prompt(turn_id="t1")
        session.write(failure("High demand"))
    with warden.ledger() as ledger:
        ledger.remember(memos.session_of("codex-a"), {"damaged": True})
    with pytest.raises(TypeError):
        codex.wait()
    assert [session.task.fault for session in sessions] == ["", "High demand", "High demand"]


def test_a_turn_that_codex_starts_itself_can_stall(codex):
    codex.prompt(turn_id="t1")
    codex.stop(turn_id="t1")
    codex.write(event("task_started", "t2"))
    codex.wait(5)
    codex.wait(301)
    assert codex.heard == ["stale"]


def test_a_turn_of_its_own_that_fails_between_two_looks_is_told_once(codex):
    codex.prompt(turn_id="t1")
    codex.stop(turn_id="t1")
    codex.wait(60)
    codex.write(event("task_started", "t2"))
    codex.write(failure("unexpected status 401 Unauthorized", turn="t2"))
    os.utime(codex.transcript, (codex.clock(), codex.clock()))
    for _ in range(4):
        codex.wait(30)
    assert codex.heard == ["api_error"]


def test_a_subagents_error_is_in_its_own_transcript(codex):
    own = codex.transcript.with_name("a1.jsonl")
    codex.prompt(turn_id="t1")
    codex.send("SubagentStart", **KID, transcript_path=str(own))
    codex.prompt("Review it", **KID, transcript_path=str(own))
    codex.stop(turn_id="t1")
    assert (codex.task.state, codex.task.goal, codex.child("a1").goal) == (
        "waiting",
        "Fix the build",
        "Review it",
    )
    codex.write(failure("High demand", turn="k1"), own)
    codex.wait(1)
    assert (codex.task.state, codex.child("a1").status, codex.heard) == ("idle", "failed", ["failed"])


class TestSharedDaemon:
    @pytest.fixture
    def server(self, codex, spawn):
        server = spawn(sys.executable, "-c", "input()", "app-server", "--listen", "unix://", stdin=-1)
        codex.env |= {"parent": server.pid, "program": "codex", "TMUX_PANE": "%1"}
        codex.prompt(turn_id="t1")
        return server

    def test_its_death_in_a_turn_fails_the_session(self, codex, server):
        assert "tmux_pane" not in codex.task.links
        codex.stop(turn_id="t1")
        codex.prompt(turn_id="t2")
        server.kill()
        server.wait()
        codex.wait(1)
        assert codex.heard == ["failed"]

    def test_between_turns_it_may_stop_and_the_session_is_closed_in_time(self, codex, server):
        codex.stop(turn_id="t1")
        server.kill()
        server.wait()
        codex.wait(3600)
        assert standing(codex.task) == "idle"
        codex.wait(86400)
        assert (codex.task.status, codex.heard) == ("completed", [])


def test_a_wrapper_that_ran_the_hook_is_not_taken_for_the_agent(codex, spawn):
    codex.env |= {"parent": spawn().pid, "program": "fish"}
    codex.prompt()
    assert codex.task.process is None


def test_a_plan_becomes_steps(codex):
    codex.prompt()
    plan = [{"step": "Read", "status": "completed"}, {"step": "Fix", "status": "in_progress"}]
    codex.call({"plan": plan}, "Plan updated", tool="update_plan")
    assert (codex.task.progress_pct, codex.task.last_step) == (50, "Fix")
