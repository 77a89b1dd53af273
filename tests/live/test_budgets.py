"""Stopping the real agents at a budget."""

import pytest

from tests.live import test_claude_code as claude_code
from tests.live import test_codex as codex_cli
from tests.live.watched import Watched

pytestmark = pytest.mark.live

STEPS = 40
STOP = '[budget]\naction = "stop"\nper_task = "300 tokens"\n'


def endless(lab, call):
    lab.model.scripts["job"] = [call(f"echo step {'x' * n}") | {"delay": 0.3} for n in range(STEPS)]


@pytest.fixture(params=["claude-code", "codex"])
def agent(request, lab):
    claude = request.param == "claude-code"
    lab.add_claude() if claude else lab.add_codex()
    endless(lab, claude_code.bash if claude else codex_cli.shell)
    lab.configure(STOP)
    return request.param


def steps_taken(lab):
    """Codex's terminal asks the model for a title too, with no tools."""
    return sum(bool(body.get("tools")) for body in lab.model.requests)


def headless(agent):
    return claude_code.headless() if agent == "claude-code" else codex_cli.HEADLESS


def test_a_command_of_ours_is_ended_with_no_hooks_and_no_daemon(lab, agent):
    done = lab.run(
        "taskwarden",
        "run",
        "--id",
        "job",
        "--",
        *headless(agent),
        check=False,
        env={"TASKWARDEN_AUTOSTART": "0"},
    )
    status = lab.taskwarden("status", "job")
    assert (status["status"], "Stopped for its cost" in done.stderr, done.returncode != 0) == (
        "cancelled",
        True,
        True,
    )
    assert status["budget"]["percent"] >= 100
    assert "being stopped" in lab.alerts[-1]["text"]


@pytest.mark.parametrize(
    ("agent", "options"),
    [("claude-code", ()), ("codex", ()), ("codex", ("--no-daemon",))],
    indirect=["agent"],
)
def test_a_terminal_session_is_stopped_and_goes_on_once_it_is_raised(lab, agent, options):
    watched = Watched(lab, agent)
    if agent == "claude-code":
        pane = claude_code.terminal(lab, "--allowedTools", "Bash")
    else:
        pane = codex_cli.terminal(lab, *options)
    pane.wait_for("taskwarden has stopped this")
    task_id = watched.becomes("idle")["task_id"]
    lab.wait(lambda: "esc to interrupt" not in pane.screen().lower(), pane.screen)
    assert steps_taken(lab) < STEPS * 0.75
    # After an interruption, Codex leaves what is queued for it until its user speaks.
    if "own window" in lab.taskwarden("budget", task_id, "1M tokens")["note"]:
        assert agent == "codex"
        pane.submit("The budget has been raised, go on")
    lab.wait(lambda: lab.model.heard("The budget has been raised"), pane.screen)
    assert not (lab.home / ".taskwarden/stops").exists()
