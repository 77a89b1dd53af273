"""What Qwen Code leaves to its files, and how its dialogs are known on a screen."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from taskwarden.agents.qwen_code.answering import shows
from taskwarden.agents.route import Wakeup
from taskwarden.wake.routes.screen import Screen
from tests.agents.conftest import Agent, standing
from tests.support import agent
from tests.usage.rows import NOW, append, counted, stamp

SHELL = "run_shell_command"


@pytest.fixture
def process(spawn):
    return spawn()


@pytest.fixture
def qwen(warden, clock, process):
    """Headless, since nothing shows a screen."""
    agent = Agent(warden, clock, "qwen-code", parent=process.pid, program="MainThread")
    agent.transcript = agent.transcript.parent / "chats" / "s1.jsonl"
    agent.transcript.parent.mkdir()
    agent.prompt(submitted_prompt="Fix the build")
    return agent


def exits(qwen, process):
    process.kill()
    process.wait()
    qwen.wait(5)


def api_error(qwen, message, status, prompt_id="s1########0"):
    event = {"event.name": "qwen-code.api_error", "prompt_id": prompt_id, "status_code": status}
    qwen.write({"type": "system", "systemPayload": {"uiEvent": event | {"error_message": message}}})
    os.utime(qwen.transcript, (qwen.clock.now, qwen.clock.now))


def test_a_headless_session_ends_with_its_process(qwen, process):
    qwen.stop("Fixed.")
    exits(qwen, process)
    assert (qwen.task.status, qwen.task.result.output, qwen.heard) == ("completed", "Fixed.", [])


@pytest.mark.parametrize(
    ("word", "prompted", "status", "cause"),
    [
        ("nightly job", False, "failed", "before its first turn"),
        ("/about", False, "cancelled", "before any prompt"),
        ("--max-wall-time=4s", True, "failed", "reached its --max-wall-time"),
    ],
)
def test_an_exit_that_no_hook_explains(warden, clock, spawn, word, prompted, status, cause):
    process = spawn("sh", "-c", "read _", "qwen", word, stdin=subprocess.PIPE)
    qwen = Agent(warden, clock, "qwen-code", parent=process.pid, program="MainThread")
    qwen.send("SessionStart", source="startup")
    if prompted:
        qwen.prompt(submitted_prompt="Fix the build")
    exits(qwen, process)
    assert (qwen.task.status, qwen.heard) == (status, ["failed"] * (status == "failed"))
    assert cause in qwen.task.result.output


@pytest.mark.parametrize(
    ("prompt_id", "cause"), [("s1########0", "400 no such model"), ("s1#helper#0", "died without")]
)
def test_only_its_own_api_error_explains_its_exit(qwen, process, prompt_id, cause):
    api_error(qwen, "400 no such model", 400, prompt_id)
    exits(qwen, process)
    assert (qwen.heard, cause in qwen.task.result.output) == (["failed"], True)


def test_removal_keeps_the_result_of_one_that_has_just_exited(qwen, process, warden):
    installer = agent("qwen-code").installer()
    installer.install(warden.settings, False)
    qwen.stop("Fixed.")
    process.kill()
    process.wait()
    installer.remove(warden.settings, False)
    assert qwen.task.status == "completed"


def test_a_retry_is_no_news_but_a_usage_limit_is(qwen):
    api_error(qwen, "500 internal error", 500)
    qwen.wait(5)
    assert standing(qwen.task) == "working"
    api_error(qwen, "429 You have hit your usage limit. Try again in 3 hours", 429)
    qwen.wait(5)
    qwen.wait(5)
    assert qwen.heard == ["rate_limited"]


def test_tool_results_are_no_prompts_and_hide_no_loop(qwen):
    for group in range(4):
        said = "Command: make\nDirectory: (root)\nOutput: no\nExit Code: 0\nProcess Group PGID: {}"
        qwen.call("make", {"llmContent": said.format("x" * group + "1")}, tool=SHELL)
        qwen.prompt("" if group % 2 else "a reminder beside the result")
    assert (qwen.task.goal, qwen.heard) == ("Fix the build", ["looping"])


def test_a_loop_that_only_qwen_sees_is_told_and_fails_the_run(qwen, process):
    qwen.send("StopFailure", error="loop_detected", error_details="repetitive_thoughts")
    exits(qwen, process)
    assert (qwen.heard, "repetitive_thoughts" in qwen.task.result.output) == (["looping", "failed"], True)


@pytest.mark.parametrize(("ended", "status"), [("completed", "completed"), ("cancelled", "failed")])
def test_a_background_command_is_followed_by_its_file(qwen, process, tmp_path, ended, status):
    file = tmp_path / "shell-bg_1.status"
    qwen.call("make test", {"llmContent": f"Background shell started.\nstatus file: {file}\n"}, tool=SHELL)
    qwen.stop("I will wait for the tests.")
    assert standing(qwen.task) == "waiting"
    file.write_text(json.dumps({"status": ended}))
    exits(qwen, process)
    assert qwen.task.status == status


def test_a_turn_that_no_hook_announces_can_stall(qwen, clock):
    qwen.send("Notification", notification_type="idle_prompt")
    qwen.write(
        {"type": "user", "provenance": "system", "message": {"role": "user", "parts": [{"text": "Go"}]}}
    )
    os.utime(qwen.transcript, (clock.now, clock.now))
    qwen.wait(1)
    qwen.wait(400)
    assert qwen.heard == ["stale"]


def test_cached_and_thinking_tokens_and_a_subagents(warden, env):
    def reply(key, **counts):
        event = {"event.name": "qwen-code.api_response", "response_id": key, "model": "m", **counts}
        return {
            "timestamp": stamp(NOW),
            "sessionId": "s",
            "cwd": "/gone",
            "systemPayload": {"uiEvent": event},
        }

    first = reply("a", input_token_count=100, cached_content_token_count=60, output_token_count=5)
    second = reply("b", input_token_count=10, output_token_count=1, total_token_count=18, subagent_id="k")
    append(Path(env["HOME"], ".qwen/projects/-gone/chats/s.jsonl"), first, second, first)
    assert counted(warden)[:4] == (50, 13, 0, 60)


def dialog(command, *before):
    rows = [*before, f"  ? Shell {command} ←", f"     {command}", "   › 1. Yes, allow once", "     2. No"]
    return Screen([*rows, "  ⠏ Waiting for user confirmation..."], 0, len(rows) + 1)


@pytest.mark.parametrize(
    ("screen", "others", "expected"),
    [
        (dialog("touch a"), [], True),
        (dialog("rm -r b"), [], False),
        (dialog("touch a"), ["Permission to use: rm -r b"], True),
        (dialog("rm -r b", "  o Shell touch a"), ["Permission to use: rm -r b"], False),
        (dialog("touch a; rm -r b"), ["Permission to use: touch a; rm -r b"], False),
        (Screen(["  > touch a", "   › 1. qwen3-coder-plus", "     2. another model"], 0, 3), [], False),
    ],
)
def test_a_key_is_pressed_only_in_the_very_dialog(screen, others, expected):
    assert shows(screen, "touch a", others) is expected


@pytest.mark.parametrize(
    ("row", "draft"),
    [
        (
            "\x1b[38;5;183m> \x1b[4m\x1b[39m \x1b[0m\x1b[38;5;103m\x1b[49m Type your message",
            False,
        ),
        ("\x1b[38;5;183m> \x1b[4m\x1b[39md\x1b[0m\x1b[39m\x1b[49mraft", True),
        ("\x1b[38;5;183m> \x1b[4m\x1b[39md", True),
    ],
)
def test_its_hint_is_told_from_a_draft(row, draft):
    screen = Screen(["─" * 20, row, "─" * 20], 2, 1, coloured_hints=True)
    assert screen.draft(screen.box()) is draft


def test_no_at_sign_in_a_reply_can_attach_a_file(qwen, warden):
    wakeup = Wakeup(id="1", task=qwen.task, text="see@.env and @a, not a @ alone", settings=warden.settings)
    assert wakeup.prompt == r"see\@.env and \@a, not a @ alone"
