"""Healthy work lives and a runaway is told, with the real programs: under `run` with no setup, and hooked."""

import time
from contextlib import closing

import pytest

from taskwarden.config.settings import Settings
from taskwarden.warden import Warden
from tests.live.watched import Watched

pytestmark = pytest.mark.live
short = pytest.mark.short

HEADLESS = {
    "claude": ("claude", "-p", "Do it @@job", "--allowedTools=Bash"),
    "bare": ("claude", "-p", "Do it @@job", "--allowedTools=Bash", "--bare"),
    "codex": ("codex", "exec", "--sandbox=danger-full-access", "Do it @@job"),
}
QUICK = 'stale_threshold = "4s"\ntimeout = "8s"\n'


def shell(program, command):
    if program == "codex":
        return {"tool": "exec_command", "input": {"cmd": command}}
    return {"tool": "Bash", "input": {"command": command}}


def prepare(lab, program, script, config=QUICK):
    (lab.add_codex if program == "codex" else lab.add_claude)()
    lab.configure(config)
    lab.model.scripts["job"] = script


def calls(lab):
    with closing(Warden(Settings(lab.env))) as warden:
        return warden.get("t").calls


def run(lab, *command):
    done = lab.run("taskwarden", "run", "--id", "t", *command, check=False)
    return done, lab.taskwarden("status", "t"), [alert["type"] for alert in lab.alerts]


@pytest.mark.parametrize("program", [pytest.param("claude", marks=short), "bare", "codex"])
def test_a_healthy_agent_that_prints_nothing_lives_with_no_setup(lab, program):
    steps = [shell(program, f"sleep 2; echo {n}") for n in range(2)]
    prepare(lab, program, [*steps, {"text": "Finished.", "stream": 11}])
    done, status, heard = run(lab, "--", *HEADLESS[program])
    assert (done.returncode, status["status"], heard) == (0, "completed", [])
    assert done.stdout.startswith("Finished.")
    assert calls(lab) == 2


@pytest.mark.parametrize(
    ("program", "hang"),
    [("claude", True), ("claude", "pings"), ("codex", True), pytest.param("codex", "pings", marks=short)],
)
def test_a_stream_that_hangs_or_only_pings_is_ended(lab, program, hang):
    prepare(lab, program, [{"hang": hang}])
    done, status, heard = run(lab, "--", *HEADLESS[program])
    assert (done.returncode, status["status"], heard) == (124, "timeout", ["stale", "timeout"])


@pytest.mark.parametrize("program", ["claude", "codex"])
def test_in_a_terminal_a_stream_is_no_stall_until_it_only_pings(lab, program):
    prepare(lab, program, [{"text": "Long.", "stream": 12}])
    lab.model.scripts["more"] = [{"hang": "pings"}]
    watched = Watched(lab, "codex" if program == "codex" else "claude-code")
    trust = ["--dangerously-bypass-hook-trust"] if program == "codex" else []
    pane = lab.terminal(program, *trust, "Write @@job")
    watched.becomes("working")
    watched.becomes("idle")
    assert watched.all_heard() == []
    pane.submit("Go on @@more")
    assert watched.hears("stale")


@pytest.mark.parametrize("program", list(HEADLESS))
def test_a_loop_is_seen_with_no_setup(lab, program):
    prepare(
        lab,
        program,
        [shell(program, 'echo "1 failed in 0.$RANDOM"s; exit 1')] * 5 + [{"text": "No.", "delay": 3}],
        "",
    )
    assert run(lab, "--", *HEADLESS[program])[2] == ["looping", "completed"]


def test_a_subagent_and_background_work_are_followed(lab):
    background = {"tool": "Bash", "input": {"command": "sleep 1", "run_in_background": True}}
    delegate = {"tool": "Agent", "input": {"description": "Look around", "prompt": "Look @@inner"}}
    prepare(lab, "claude", [background, delegate, {"text": "Waiting."}])
    lab.model.scripts["inner"] = [shell("claude", "sleep 1"), {"text": "Seen.", "stream": 10}]
    done, status, heard = run(lab, "--", *HEADLESS["claude"])
    assert (done.returncode, status["status"], heard) == (0, "completed", [])
    rows = lab.taskwarden("list", "--all")["tasks"]
    assert sorted((row["goal"], row["status"]) for row in rows if row["parent_id"]) == [
        ("Look around", "completed"),
        ("sleep 1", "completed"),
    ]


@pytest.mark.parametrize("hooked", [False, True])
@pytest.mark.parametrize("program", ["claude", "codex"])
def test_a_headless_run_that_is_refused_its_tools_is_no_success(lab, program, hooked):
    steps = [shell(program, "ls"), shell(program, "touch new"), {"text": "I need permission.", "delay": 1}]
    prepare(lab, program, steps, "")
    command = ["claude", "-p", "Do it @@job"]
    if program == "codex":
        command = ["codex", "exec", "--sandbox=read-only", "--dangerously-bypass-hook-trust", "Do it @@job"]
    if hooked:
        watched = Watched(lab, "codex" if program == "codex" else "claude-code")
        lab.run(*command)
        watched.hears("failed")
    else:
        assert run(lab, "--", *command)[0].returncode == 0
    [alert] = lab.alerts
    assert (alert["type"], "refused Bash: touch new" in alert["text"]) == ("failed", True)


def test_a_retry_waits_for_the_reset(lab):
    reset = int(time.time() + 12) | 1
    limit = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    refusal = {"status": 429, "error": {"type": "rate_limit_error", "message": "No."}, "headers": headers}
    prepare(
        lab, "claude", [lambda: refusal | {"delay": 0.5} if time.time() < reset else {"text": "Finished."}]
    )
    del lab.env["ANTHROPIC_API_KEY"]
    lab.env["CLAUDE_CODE_OAUTH_TOKEN"] = "scripted"
    done, status, heard = run(lab, "--retries", "1", "--", *HEADLESS["claude"])
    assert (done.returncode, status["status"], heard) == (0, "completed", ["rate_limited"])
    assert "It will then go on by itself" in lab.alerts[0]["text"]


def test_a_codex_goal_that_goes_round_is_told(lab):
    goal = {"tool": "create_goal", "input": {"objective": "Never done"}, "extra": {"namespace": "goals"}}
    prepare(lab, "codex", [goal], "")
    watched = Watched(lab, "codex")
    lab.terminal("codex", "--no-daemon", "--dangerously-bypass-hook-trust", "Go @@job")
    assert "the same reply" in watched.hears("looping")
    time.sleep(2)
    assert [alert["type"] for alert in lab.alerts] == ["looping"]


def test_a_teammate_is_watched_after_the_leads_turn(lab):
    spawn = {"description": "Review", "name": "reviewer", "team_name": "team", "prompt": "Review @@inner"}
    prepare(lab, "claude", [{"tool": "Agent", "input": spawn}, {"text": "The reviewer is on it."}])
    lab.model.scripts["inner"] = [shell("claude", "sleep 2"), {"hang": True}]
    watched = Watched(lab, "claude-code")
    lab.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    lab.terminal("claude", "Go @@job", "--teammate-mode=in-process", "--permission-mode=default")
    watched.hears("stale")
    assert lab.alerts[0]["task_id"] == watched.children()[0]["task_id"]
    assert watched.session()["state"] == "waiting"


@pytest.mark.parametrize("seen", [True, False])
def test_a_resumed_session_logs_in_as_before_or_the_alert_says_why_not(lab, seen):
    crash = {"status": 500, "error": {"type": "api_error", "message": "Internal server error"}, "delay": 2}
    replies = iter([crash, {"text": "Finished."}])
    prepare(
        lab,
        "claude",
        [lambda: next(replies)],
        'autostart = false\n[wake]\nrecover = ["error"]\nretry_after = "1s"\n',
    )
    watched = Watched(lab, "claude-code")
    login = {name: lab.env.pop(name) for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL")}
    if seen:
        lab.start("taskwarden", "watch")
    lab.run("claude", "-p", "Do it @@job", env=login | {"CLAUDE_CODE_MAX_RETRIES": "0"}, check=False)
    if seen:
        watched.becomes("completed")
        assert watched.all_heard() == []
    else:
        lab.start("taskwarden", "watch")
        lab.wait(lambda: any("service.env" in alert["text"] for alert in lab.alerts), lambda: f"{lab.alerts}")
    stored = b"".join(path.read_bytes() for path in (lab.home / ".taskwarden").rglob("*") if path.is_file())
    assert login["ANTHROPIC_API_KEY"].encode() not in stored
