"""Which task a session reports to, and how it ends."""

import sys

import pytest

from taskwarden.core.events import End, Open
from taskwarden.store import tasks
from taskwarden.system import processes
from tests.agents.conftest import standing
from tests.support import write_config

SHELL = {"id": "b1", "type": "shell", "status": "running", "description": "npm run dev"}
SUBAGENT = {"id": "a1", "type": "subagent", "status": "running", "description": "Review"}


def test_the_goal_is_the_first_prompt_that_a_person_typed(claude):
    claude.send("SessionStart", source="startup")
    assert (claude.task.goal, claude.task.state) == ("Session in /work", "idle")
    claude.prompt("[taskwarden 1] Go on")
    claude.prompt("<task-notification><task-id>x</task-id></task-notification>")
    claude.prompt("<ide_opened_file>a.py</ide_opened_file>\nFix it with key sk-ant-api03-" + "a1B2" * 10)
    claude.prompt("Now the tests")
    assert claude.task.goal.startswith("Fix it with key ")
    assert "a1B2a1B2" not in claude.task.goal
    assert tasks.history(claude.warden.db, claude.id, kind="prompt")[-1].data["text"] == "Now the tests"


def test_it_records_what_waking_needs(claude):
    claude.env |= {"TMUX": "/tmp/t,1,0", "TMUX_PANE": "%3", "CLAUDE_CODE_ENTRYPOINT": "cli"}
    claude.env |= {"CLAUDE_CODE_MESSAGING_SOCKET": "/tmp/1.sock", "DEFAULT_NOTIFY_USER": "ops"}
    claude.prompt(permission_mode="default")
    claude.call("ls", permission_mode="acceptEdits")
    assert claude.task.links == {
        "program": "claude-code",
        "session_id": "s1",
        "cwd": "/work",
        "transcript": str(claude.transcript),
        "entrypoint": "cli",
        "socket": "/tmp/1.sock",
        "tmux": "/tmp/t,1,0",
        "tmux_pane": "%3",
        "permission_mode": "acceptEdits",
        "default_user": "ops",
        "resumed_by": "claude-code",
        "goes_on_after_limit": "yes",
    }


@pytest.mark.parametrize(
    ("story", "reason", "status", "heard"),
    [
        (lambda agent: agent.stop(), "prompt_input_exit", "completed", []),
        (lambda agent: agent.stop(), "clear", "completed", []),
        (lambda agent: agent.stop(work=[SHELL]), "prompt_input_exit", "completed", []),
        (lambda agent: agent.stop(work=[SHELL]), "other", "failed", ["failed"]),
        (lambda agent: agent.stop(work=[SUBAGENT]), "other", "failed", ["failed"]),
        (lambda agent: agent.stop(work=[SUBAGENT]), "prompt_input_exit", "cancelled", []),
        (lambda agent: agent.send("Stop", background_tasks=[]), "other", "failed", ["failed"]),
        (lambda agent: agent.send("Stop"), "other", "completed", []),
        (lambda agent: agent.send("Interrupt"), "other", "cancelled", []),
        (lambda agent: None, "prompt_input_exit", "cancelled", []),
        (lambda agent: (agent.stop(), agent.call("ls")), "other", "failed", ["failed"]),
    ],
)
def test_ending_is_not_succeeding(claude, story, reason, status, heard):
    claude.prompt()
    story(claude)
    claude.send("SessionEnd", reason=reason)
    claude.wait(86400)
    assert (claude.task.status, claude.heard) == (status, heard)
    assert not tasks.any_running(claude.warden.db, claude.warden.host)


def test_a_slip_in_the_settings_file_hides_no_new_session(claude, env):
    write_config(env, "not toml [")
    claude.prompt()
    assert claude.task.state == "working"


def test_a_session_that_was_never_used_ends_in_silence(claude):
    claude.send("SessionStart", source="startup")
    claude.wait(86400)
    claude.send("SessionEnd", reason="other")
    assert (claude.task.status, claude.heard) == ("cancelled", [])


def test_a_resumed_session_reopens_its_task_but_a_straggler_does_not(claude):
    claude.prompt()
    claude.send("SessionEnd", reason="other")
    claude.call("late")
    assert (claude.task.status, claude.task.calls) == ("failed", 0)
    claude.send("SessionStart", source="resume")
    claude.prompt("Go on")
    assert (claude.task.state, claude.task.goal) == ("working", "Fix the build")
    claude.stop("Fixed.")
    claude.send("SessionEnd", reason="other")
    results = tasks.history(claude.warden.db, claude.id, kind="result")
    assert [record.data["status"] for record in results] == ["failed", "completed"]


def test_resuming_only_to_look_keeps_the_result(claude):
    claude.prompt()
    claude.stop("Fixed.")
    claude.send("SessionEnd", reason="other")
    claude.send("SessionStart", source="resume")
    assert standing(claude.task) == "idle"
    claude.send("SessionEnd", reason="prompt_input_exit")
    assert (claude.task.status, claude.task.result.output) == ("completed", "Fixed.")


def test_compaction_in_a_turn_leaves_it_open(claude):
    claude.prompt()
    claude.send("PreCompact", trigger="auto")
    claude.send("SubagentStop", agent_id="a9", agent_type="", background_tasks=[])
    claude.send("SessionStart", source="compact")
    assert (claude.task.state, claude.task.has_children) == ("working", False)
    claude.wait(301)
    assert claude.heard == ["stale"]


def test_a_killed_agent_fails_with_its_children_in_one_alert(claude, spawn):
    process = spawn()
    claude.env["CLAUDE_PID"] = process.pid
    claude.prompt()
    claude.stop(work=[SUBAGENT, SHELL])
    claude.wait(1)
    process.kill()
    process.wait()
    claude.wait(1)
    assert [task.status for task in (claude.task, claude.child("a1"), claude.child("b1"))] == ["failed"] * 3
    assert claude.heard == ["failed"]


def test_a_second_process_on_a_live_session_does_not_end_it(claude, spawn):
    claude.env["CLAUDE_PID"] = spawn().pid
    claude.prompt()
    claude.stop()
    visitor = claude.another("s1", CLAUDE_PID=spawn().pid)
    visitor.send("SessionStart", source="resume")
    visitor.prompt("One more thing")
    visitor.stop()
    visitor.send("SessionEnd", reason="other")
    assert (standing(claude.task), claude.task.process.pid) == ("idle", claude.env["CLAUDE_PID"])


def test_a_resume_replaces_a_dead_process(claude, spawn):
    first, second = spawn(), spawn()
    claude.another("s1", CLAUDE_PID=first.pid).prompt()
    first.kill()
    first.wait()
    claude.another("s1", CLAUDE_PID=second.pid, TASKWARDEN_TASK=claude.id).send(
        "SessionStart", source="resume"
    )
    claude.wait(1)
    assert (claude.task.running, claude.task.process.pid) == (True, second.pid)


def test_a_nested_session_is_a_child_without_the_pane(claude, spawn):
    script = (
        "import subprocess, sys; child = subprocess.Popen('cat'); print(child.pid, flush=True); child.wait()"
    )
    outer = spawn(sys.executable, "-c", script, stdin=-1, stdout=-1)
    claude.env |= {"CLAUDE_PID": outer.pid, "TMUX_PANE": "%1"}
    claude.prompt()
    inner = claude.another("s2", CLAUDE_PID=int(outer.stdout.readline()))
    inner.prompt("Summarise")
    assert (inner.task.parent_id, inner.task.links.get("tmux_pane")) == (claude.id, None)
    inner.stop()
    inner.send("SessionEnd", reason="other")
    assert (standing(claude.task), inner.task.status) == ("working", "completed")


class TestUnderAnotherTask:
    @pytest.fixture
    def guest(self, warden, claude):
        me = processes.current()
        warden.apply(Open("job", warden.now(), "Nightly", "run", process=me, supervised=True))
        claude.env["TASKWARDEN_TASK"] = "job"
        claude.send("SessionStart", source="startup")
        claude.prompt()
        return claude

    def test_it_reports_there_and_leaves_the_ending_to_its_holder(self, warden, guest):
        guest.call("make")
        guest.stop()
        guest.send("SessionEnd", reason="other")
        job = warden.get("job")
        assert (job.goal, job.calls, job.state, job.process) == ("Nightly", 1, "working", processes.current())
        assert warden.find(guest.id) is None

    def test_a_session_inside_it_is_a_child_and_one_after_it_is_not(self, warden, guest):
        inner, later = guest.another("s2"), guest.another("s3")
        inner.prompt("Summarise")
        inner.stop()
        inner.send("SessionEnd", reason="other")
        assert (inner.task.parent_id, inner.task.status, warden.get("job").state) == (
            "job",
            "completed",
            "working",
        )
        guest.send("SessionEnd", reason="clear")
        later.prompt()
        assert (warden.find(later.id), warden.get("job").links["session_id"]) == (None, "s3")

    def test_a_cut_off_session_leaves_its_mark(self, warden, guest):
        guest.send("SessionEnd", reason="other")
        assert "middle of a turn" in warden.get("job").fault

    def test_stopping_a_timed_out_command_is_no_recovery(self, warden, guest):
        guest.wait(3600)
        guest.send("SessionEnd", reason="other")
        assert (warden.get("job").status, guest.heard) == ("timeout", ["timeout"])

    def test_it_gets_a_task_of_its_own_once_that_one_is_over(self, warden, guest):
        warden.apply(End("job", warden.now(), "completed"))
        guest.stop()
        assert warden.find(guest.id) is None
        guest.prompt("Something else")
        assert (guest.task.goal, warden.get("job").status) == ("Something else", "completed")

    def test_a_stale_variable_does_not_hide_a_session(self, claude):
        claude.env["TASKWARDEN_TASK"] = "../no such task"
        claude.prompt()
        assert claude.task.state == "working"
