import json
import sys
import time

import pytest

from tests.agents.conftest import SAMPLES, standing
from tests.agents.sessions.test_sessions import SHELL, SUBAGENT

KID = {"agent_id": "a1", "agent_type": "general-purpose"}
TOUCH = {"tool_name": "Bash", "tool_input": {"command": "touch x"}}


@pytest.fixture
def status(claude, spawn):
    """Puts the session in a terminal, and sets what its session file says."""
    pid = spawn().pid
    claude.env |= {"CLAUDE_PID": pid, "CLAUDE_CODE_ENTRYPOINT": "cli"}
    file = json.loads((SAMPLES / "claude-code/state/session-file.json").read_text())
    (claude.folder / "sessions").mkdir()

    def status(status, **fields):
        now = {"sessionId": "s1", "status": status, "statusUpdatedAt": claude.clock.advance(0.1) * 1000}
        (claude.folder / f"sessions/{pid}.json").write_text(json.dumps(file | now | fields))

    return status


def test_a_hung_stream_stalls_even_beside_a_background_server(claude):
    claude.prompt()
    claude.call("npm run dev", {"stdout": "", "backgroundTaskId": "b1"})
    claude.wait(301)
    assert [(alert["type"], alert["task_id"]) for alert in claude.alerts] == [("stale", claude.id)]


def test_a_command_may_take_the_time_that_it_asked_for(claude):
    claude.prompt()
    claude.send("PreToolUse", tool_name="Bash", tool_input={"command": "make", "timeout": 1_800_000})
    claude.wait(2000)
    assert claude.heard == []
    claude.wait(200)
    assert (claude.heard, claude.alerts[0]["last_tool"]) == (["stale"], "Bash: make")


def test_a_server_left_running_in_a_terminal_is_never_an_alarm(claude, status):
    claude.prompt()
    claude.stop(work=[SHELL])
    assert claude.task.state == "waiting"
    claude.wait(86400)
    assert (claude.task.state, claude.heard) == ("idle", [])


def test_a_schedule_that_does_not_fire_stalls(claude):
    claude.prompt()
    claude.stop(session_crons=[{"prompt": "check", "next_fire_at": (claude.clock() + 9000) * 1000}])
    claude.wait(9200)
    assert claude.heard == []
    claude.wait(200)
    assert claude.heard == ["stale"]


def test_a_frozen_subagent_is_one_alert(claude):
    claude.prompt()
    claude.send("SubagentStart", **KID)
    claude.stop(work=[SUBAGENT])
    claude.wait(301)
    assert [(alert["type"], alert["task_id"]) for alert in claude.alerts] == [
        ("stale", claude.child("a1").id)
    ]


def test_a_failed_subagent_fails_alone(claude):
    claude.prompt()
    claude.send("SubagentStart", **KID)
    claude.send("StopFailure", **KID, error="server_error", last_assistant_message="API Error: 500")
    assert (claude.child("a1").status, claude.task.state) == ("failed", "working")
    claude.stop()
    claude.send("SessionEnd", reason="other")
    assert claude.task.status == "completed"
    assert [(alert["type"], "500" in alert["detail"]) for alert in claude.alerts] == [("failed", True)]


def test_work_that_left_the_list_is_over_until_its_notice_says_how(claude):
    claude.prompt()
    claude.stop(work=[SUBAGENT, SHELL])
    claude.stop()
    assert [standing(task) for task in (claude.task, claude.child("a1"))] == ["idle", "cancelled"]
    claude.prompt("<task-notification><task-id>b1</task-id><status>failed</status><summary>exit 3</summary>")
    assert (claude.child("b1").status, claude.child("b1").result.output, claude.heard) == (
        "failed",
        "exit 3",
        [],
    )


def test_a_subagent_can_be_sent_more_work(claude):
    claude.prompt()
    claude.send("SubagentStart", **KID)
    claude.send("SubagentStop", **KID, last_assistant_message="First.")
    claude.call("ls", **KID)
    assert standing(claude.child("a1")) == "working"


def test_esc_stops_a_subagent_in_the_foreground(claude):
    claude.prompt()
    claude.send("PreToolUse", tool_name="Agent", tool_input={"description": "Review"})
    claude.send("SubagentStart", **KID)
    claude.send("Interrupt")
    claude.wait(3600)
    assert (claude.child("a1").goal, claude.child("a1").status, claude.heard) == ("Review", "cancelled", [])


def test_the_end_of_the_call_that_esc_cut_short_is_no_work(claude):
    claude.prompt()
    claude.send("Interrupt")
    claude.send("PostToolUseFailure", **TOUCH, error="Interrupted", is_interrupt=True)
    claude.wait(3600)
    assert (claude.task.state, claude.heard) == ("idle", [])


def test_a_structured_reply_is_no_empty_one(claude):
    claude.prompt()
    claude.call({"found": 1}, tool="StructuredOutput", **KID)
    claude.send("SubagentStop", **KID, background_tasks=[])
    claude.call({"verdict": "通过"}, tool="StructuredOutput")
    claude.send("Stop", background_tasks=[])
    claude.send("SessionEnd", reason="other")
    assert [(task.status, task.result.output) for task in (claude.task, claude.child("a1"))] == [
        ("completed", '{"verdict": "通过"}'),
        ("completed", '{"found": 1}'),
    ]
    assert claude.heard == []


@pytest.mark.parametrize(
    ("options", "heard"),
    [(["-p", "Fix it"], ["stale"]), (["-p", "--input-format=stream-json"], []), ([], [])],
)
def test_a_headless_session_that_does_not_exit_stalls(claude, spawn, options, heard):
    agent = spawn(sys.executable, "-c", "print(flush=True); input()", *options, stdin=-1, stdout=-1)
    agent.stdout.readline()
    claude.env["CLAUDE_PID"] = agent.pid
    claude.prompt()
    claude.stop()
    claude.wait(400)
    assert claude.heard == heard


class TestSubagentsOfSubagents:
    INNER = KID | {"agent_id": "a2"}

    @pytest.fixture(autouse=True)
    def delegated(self, claude):
        claude.prompt()
        claude.send("PreToolUse", **KID, tool_name="Agent", tool_input={"description": "Dig"})
        claude.send("SubagentStart", **self.INNER)

    def test_the_inner_ones_work_counts_and_its_hang_is_one_alert(self, claude):
        claude.stop(work=[SUBAGENT])
        for n in range(10):
            claude.wait(200)
            claude.call(f"step {n}", **self.INNER)
        assert claude.heard == []
        claude.wait(301)
        assert [(alert["type"], alert["goal"]) for alert in claude.alerts] == [("stale", "Dig")]

    def test_one_in_the_background_outlives_the_one_that_started_it(self, claude):
        launched = {"status": "async_launched", "agentId": "a2"}
        claude.send("PostToolUse", **KID, tool_name="Agent", tool_response=launched)
        claude.send("SubagentStop", **KID, last_assistant_message="Started.")
        assert (standing(claude.child("a2")), claude.child("a2").parent_id) == ("working", claude.id)


@pytest.mark.parametrize("early", [True, False])
def test_a_workflows_agents_are_watched_and_end_with_it(claude, early):
    claude.prompt()
    if early:
        claude.send("SubagentStart", **KID)
    claude.call({"script": "..."}, {"status": "async_launched", "taskId": "w1"}, tool="Workflow")
    claude.send("SubagentStart", **KID)
    claude.stop(work=[{"id": "w1", "type": "workflow", "status": "running"}])
    claude.wait(301)
    assert [(alert["type"], alert["task_id"]) for alert in claude.alerts] == [
        ("stale", claude.child("a1").id)
    ]
    claude.prompt("<task-notification><task-id>w1</task-id><status>killed</status>")
    assert claude.child("a1").status == "cancelled"


class TestDialogs:
    def test_one_alert_and_no_timeout(self, claude):
        claude.prompt()
        claude.send("PermissionRequest", **TOUCH)
        claude.send("Notification", notification_type="permission_prompt", message="Claude needs you")
        claude.call("ls", agent_id="a1", agent_type="Explore")
        claude.send("SubagentStop", **KID, last_assistant_message="Found.")
        claude.send("PostToolUse", tool_name="Read", tool_input={"file_path": "a"}, tool_response="")
        claude.prompt("[taskwarden 1] Go on")
        claude.wait(86400)
        claude.wait(86400)
        assert [(alert["type"], alert["detail"]) for alert in claude.alerts] == [
            ("needs_input", "Permission to use Bash: touch x")
        ]

    def test_a_subagents_dialog_is_the_sessions(self, claude):
        claude.prompt()
        claude.send("SubagentStart", **KID)
        claude.send("PermissionRequest", **TOUCH, **KID)
        claude.stop(work=[SUBAGENT])
        claude.wait(3600)
        assert [(alert["type"], alert["task_id"]) for alert in claude.alerts] == [("needs_input", claude.id)]
        claude.send("PostToolUse", **TOUCH, **KID, tool_response="")
        assert (claude.task.state, claude.child("a1").state) == ("waiting", "working")

    def test_a_headless_denial_is_a_failed_call(self, claude):
        claude.prompt()
        claude.send("PermissionRequest", **TOUCH)
        claude.send(
            "PostToolBatch", tool_calls=[TOUCH | {"tool_use_id": "t1", "tool_response": "needs approval"}]
        )
        claude.wait(60)
        assert (claude.task.state, claude.task.calls, claude.heard) == ("working", 1, [])

    def test_an_approved_long_command_is_work(self, claude, status):
        status("busy")
        claude.prompt()
        claude.send("PreToolUse", **TOUCH)
        claude.send("PermissionRequest", **TOUCH)
        status("waiting", waitingFor="permission prompt")
        claude.wait(5)
        assert claude.task.state == "needs_input"
        status("busy")
        claude.wait(1)
        claude.wait(600)
        assert (claude.task.state, claude.heard) == ("working", [])

    def test_without_a_session_file_the_command_itself_shows_the_approval(self, claude, spawn):
        agent = spawn("sh", "-c", "read go; sh -c 'echo begun; read end'; true", stdin=-1, stdout=-1)
        claude.env["CLAUDE_PID"] = agent.pid
        claude.prompt()
        claude.clock.now, later = time.time(), claude.clock.now
        claude.send("PermissionRequest", tool_name="Bash", tool_input={"command": "echo begun; read end"})
        claude.clock.now = later
        claude.wait(1)
        assert claude.task.state == "needs_input"
        agent.stdin.write(b"\n")
        agent.stdin.flush()
        agent.stdout.readline()
        claude.wait(1)
        assert claude.task.state == "working"

    def test_a_server_asks_through_an_elicitation(self, claude):
        claude.prompt()
        claude.send("Elicitation", message="Which account?")
        assert (claude.task.state, claude.task.reason) == ("needs_input", "Which account?")
        claude.send("ElicitationResult")
        assert claude.task.state == "working"


class TestSessionFile:
    def test_a_turn_that_ends_without_a_hook_is_idle(self, claude, status):
        claude.prompt()
        status("idle")
        claude.wait(5)
        claude.wait(3600)
        assert (claude.task.state, claude.heard) == ("idle", [])

    def test_a_queued_prompt_that_hangs_stalls(self, claude, status):
        status("busy")
        claude.prompt()
        claude.prompt("And then this")
        claude.stop()
        claude.wait(5)
        claude.wait(301)
        assert claude.heard == ["stale"]

    @pytest.mark.parametrize(("source", "heard"), [("fork", ["stale"]), ("startup", [])])
    def test_a_turn_that_was_sent_to_the_background_can_stall(self, claude, status, source, heard):
        claude.send("SessionStart", source=source)
        status("busy")
        claude.wait(5)
        claude.wait(301)
        assert claude.heard == heard

    def test_a_slow_stop_hook_keeps_the_reply(self, claude, status):
        status("busy")
        claude.prompt()
        claude.stop("Fixed.")
        claude.wait(5)
        status("idle")
        claude.wait(5)
        claude.send("SessionEnd", reason="prompt_input_exit")
        assert (claude.task.status, claude.task.result.output) == ("completed", "Fixed.")

    def test_a_subagent_killed_with_ctrl_c_is_no_stall(self, claude, status):
        status("busy")
        claude.prompt()
        claude.stop(work=[SUBAGENT])
        claude.wait(5)
        assert claude.task.state == "waiting"
        status("idle")
        claude.wait(5)
        claude.wait(86400)
        assert (claude.task.state, claude.child("a1").status, claude.heard) == ("idle", "cancelled", [])

    def test_another_sessions_file_says_nothing(self, claude, status):
        claude.prompt()
        status("idle", sessionId="other")
        claude.wait(5)
        assert claude.task.state == "working"


class TestLimits:
    def test_one_notice_then_silence_until_the_reset(self, claude):
        claude.prompt()
        claude.send("StopFailure", error="rate_limit", last_assistant_message="You've hit your weekly limit")
        resets_at = claude.clock() + 200_000
        claude.wait(1)
        claude.write(
            {"type": "assistant", "message": {"role": "assistant"}, "quotaLimits": {"resetsAt": resets_at}}
        )
        claude.wait(1)
        claude.wait(200_100)
        assert claude.heard == ["rate_limited"]
        claude.wait(300)
        assert claude.heard == ["rate_limited", "stale"]

    def test_a_headless_error_and_its_exit_are_one_alert(self, claude):
        claude.env["CLAUDE_CODE_ENTRYPOINT"] = "sdk-cli"
        claude.prompt()
        claude.send("StopFailure", error="billing_error", last_assistant_message="Credit balance is too low")
        claude.wait(0.5)
        claude.send("SessionEnd", reason="other")
        claude.wait(60)
        assert [(alert["type"], "Credit" in alert["detail"]) for alert in claude.alerts] == [("failed", True)]


class TestLoops:
    def test_new_words_for_the_same_command_hide_nothing(self, claude):
        claude.prompt()
        for n in range(9):
            claude.call({"command": "make", "description": f"Try {n}"}, {"stdout": "no", "durationMs": n})
        assert (claude.task.state, claude.heard) == ("looping", ["looping"])
        assert "Bash: make" in claude.alerts[0]["detail"]

    def test_a_change_past_the_kept_text_counts(self, claude):
        claude.prompt()
        for n in range(9):
            claude.call("cat log", {"stdout": "x" * 50_000 + str(n)})
        assert claude.heard == []

    @pytest.mark.parametrize(("sizes", "heard"), [([8], []), ([3, 3, 3, 3], []), ([2] * 5, ["looping"])])
    def test_calls_that_fail_together_are_one_attempt(self, claude, sizes, heard):
        claude.prompt()
        for turn, size in enumerate(sizes):
            names = [f"{turn}-{n}" for n in range(size)]
            edits = [{"tool_name": "Edit", "tool_use_id": n, "tool_input": {"file_path": n}} for n in names]
            if turn:
                claude.send("PostToolUseFailure", **edits[0], error="No such file")
            claude.send("PostToolBatch", tool_calls=[edit | {"tool_response": "Read it"} for edit in edits])
        assert (claude.task.calls, claude.heard) == (sum(sizes), heard)

    def test_failures_count_singly_where_no_hook_ends_a_batch(self, claude):
        claude.prompt()
        for n in range(5):
            claude.send("PostToolUseFailure", tool_name="Read", tool_input=n, tool_use_id=f"c{n}", error="No")
        assert claude.heard == ["looping"]

    def test_a_waiting_tool_may_repeat(self, claude):
        claude.prompt()
        for _ in range(9):
            claude.call({"task_id": "b1"}, "still running", tool="TaskOutput")
        assert claude.heard == []

    def test_subagents_that_do_the_same_are_no_loop(self, claude):
        claude.prompt()
        for n in range(9):
            claude.call("git status", agent_id=f"a{n}", agent_type="Explore")
        assert claude.heard == []
