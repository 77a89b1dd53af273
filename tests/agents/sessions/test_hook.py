"""The hook as an agent runs it: through a shell, with the command that setup registered."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from taskwarden.config.settings import Settings
from taskwarden.store import spool, tasks
from taskwarden.system import daemon_contact
from tests.agents.conftest import sample
from tests.source import PACKAGE
from tests.support import agent, until, write_config

CLAUDE = agent("claude-code").installer()


def payload(event="PostToolUse", **fields):
    return json.dumps({"session_id": "s1", "hook_event_name": event, **fields}).encode()


@pytest.fixture
def home(env):
    env["TASKWARDEN_HOME"] = os.path.join(env["HOME"], "it's my $HOME")
    return Path(env["TASKWARDEN_HOME"])


@pytest.fixture
def hook(home, env):
    settings = Settings(env)
    CLAUDE.install(settings, False)
    commands = CLAUDE.hook_file(settings).commands()

    def hook(data, event="PostToolUse", shell="sh", before="", **more):
        agents = {key: value for key, value in env.items() if key != "TASKWARDEN_HOME"} | more
        command = [shell, "-c", before + commands[event][1]]
        done = subprocess.run(command, input=data, env=agents, capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")

    return hook


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_read_command_shows_a_session_without_a_daemon(hook, cli, shell):
    for fields in sample("claude-code/headless-tools"):
        hook(json.dumps(fields).encode(), fields["hook_event_name"], shell)
    shown = cli("status", f"claude-{fields['session_id']}")
    assert (shown["status"], shown["goal"]) == ("completed", "Use some tools")


@pytest.mark.parametrize(("source", "task_id"), [("claude-code", "claude-s1"), ("codex", "codex-s1")])
def test_the_command_does_the_same(cli, source, task_id):
    done = cli.run("hook", source, input=payload("UserPromptSubmit", prompt="修复构建").decode())
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert cli("status", task_id)["goal"] == "修复构建"


@pytest.mark.parametrize("args", [(), ("nonsense",), ("codex", "--what")])
def test_bad_usage_does_not_block_the_agent(cli, args):
    assert cli.run("hook", *args).returncode == 1


def test_events_keep_their_order_and_time_and_count_once(hook, warden, home):
    def session(key):
        for n in range(30):
            hook(payload(session_id=key, tool_name="Read", tool_input={"n": n}))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(session, "abcd"))
    written = {path.stat().st_mtime_ns / 1e9 for path in (home / "spool").iterdir()}
    assert (warden.drain(), warden.drain()) == (120, 0)
    for key in "abcd":
        records = tasks.history(warden.db, f"claude-{key}", kind="tool_call")
        assert [record.data["args"]["n"] for record in records] == list(range(30))
        assert {record.at for record in records} <= written


def test_the_spool_is_private_and_never_holds_the_token(hook, home):
    hook(payload(), CLAUDE_CODE_MESSAGING_TOKEN="hush", ANTHROPIC_API_KEY="hush", TMUX_PANE="%7")
    [entry] = (home / "spool").iterdir()
    assert (b"hush" in entry.read_bytes(), b"%7" in entry.read_bytes()) == (False, True)
    assert (entry.stat().st_mode & 0o777, entry.parent.stat().st_mode & 0o777) == (0o600, 0o700)


@pytest.mark.parametrize("megabytes", [50, 70])
def test_a_huge_payload_counts_as_a_call(hook, warden, megabytes):
    hook(payload(tool_name="Read", tool_response="x" * (megabytes << 20)))
    warden.drain()
    assert warden.get("claude-s1").calls == 1


def test_a_failed_write_leaves_nothing(hook, home):
    hook(payload(tool_response="x" * 100_000), before="ulimit -f 8; ")
    assert list((home / "spool").iterdir()) == []


@pytest.mark.parametrize("before", ["ulimit -f 8; ", "export TASKWARDEN_HOME=/dev/null/home; ", ""])
def test_the_input_is_always_read_to_its_end(hook, env, before):
    command = CLAUDE.hook_file(Settings(env)).commands()["PostToolUse"][1]
    with subprocess.Popen(["sh", "-c", before + command], stdin=subprocess.PIPE, env=env) as process:
        assert process.stdin.write(bytes(70 << 20)) == 70 << 20


def test_the_call_that_measures_a_missing_spool_reads_its_input_too(env):
    always = (PACKAGE / "agents/sessions/hook.sh").read_text().replace("% 61", "% 1")
    env = env | {"TASKWARDEN_HOME": "/dev/null/home"}
    with subprocess.Popen(["sh", "-c", always, "hook", "codex"], stdin=subprocess.PIPE, env=env) as process:
        assert process.stdin.write(bytes(1 << 20)) == 1 << 20


@pytest.mark.parametrize("ends", ["by dying", "with a hook"])
def test_a_dropped_ending_is_no_failure(hook, cli, webhook, ends):
    with subprocess.Popen(["sleep", "600"]) as agent:
        hook(payload("UserPromptSubmit", prompt="go"), CLAUDE_PID=str(agent.pid))
        cli("list")
        hook(payload("Stop", last_assistant_message="x" * 100_000), before="ulimit -f 8; ")
        if ends == "with a hook":
            hook(payload("SessionEnd", reason="other"), CLAUDE_PID=str(agent.pid))
        agent.kill()
    cli("watchdog")
    assert webhook.types() == ["timeout"]
    assert "may well have succeeded" in webhook.bodies[0]["text"]


def test_nothing_that_is_broken_reaches_the_agent(hook, home, env):
    write_config(env, "not toml [")
    hook(os.urandom(5000))
    assert len(spool.waiting(str(home / "spool"))) == 1
    hook(payload(), PATH="/nowhere", shell="/bin/sh")
    hook(payload(), TASKWARDEN_HOME="/dev/null/home")
    shutil.rmtree(home)
    hook(payload("SessionStart"), "SessionStart")
    assert not home.exists()


def test_a_full_spool_takes_no_calls_until_it_is_drained(hook, home):
    script = home / "taskwarden-claude-code.sh"
    script.write_text(script.read_text().replace("max_files=50000", "max_files=3").replace("% 61", "% 1"))
    for _ in range(5):
        hook(payload())
    assert (len(spool.waiting(str(home / "spool"))), (home / "spool.full").exists()) == (3, True)
    for _ in range(5):
        hook(payload("Stop"))
    assert len(spool.waiting(str(home / "spool"))) == 6
    shutil.rmtree(home / "spool")
    hook(payload())
    assert (len(spool.waiting(str(home / "spool"))), (home / "spool.full").exists()) == (1, False)


def test_a_sessions_start_brings_up_a_daemon(hook, home, cli, warden):
    hook(payload("SessionStart"), "SessionStart", TASKWARDEN_AUTOSTART="")
    until(lambda: daemon_contact.runs(str(home)) and warden.find("claude-s1"))


def test_without_proc_a_codex_that_dies_before_its_payload_is_read_is_known_to_be_dead(cli, env, tmp_path):
    codex, settings = agent("codex").installer(), Settings(env)
    codex.install(settings, False)
    script = Path(settings.home, "taskwarden-codex.sh")
    script.write_text(script.read_text().replace("/proc/", f"{tmp_path}/no-proc/"))
    shutil.copy("/bin/sh", tmp_path / "codex")
    command = codex.hook_file(settings).commands()["UserPromptSubmit"][1]
    prompt = payload("UserPromptSubmit", prompt="Fix the build")
    subprocess.run([tmp_path / "codex", "-c", 'sh -c "$0"; true', command], input=prompt, env=env, check=True)
    cli("watchdog")
    cli("watchdog")
    assert cli("status", "codex-s1")["status"] == "failed"


@pytest.mark.skipif(not os.path.isdir("/proc"), reason="only Linux shows a command line to a shell")
def test_the_agents_options_are_noted_without_its_key(hook, home, env):
    line = CLAUDE.hook_file(Settings(env)).commands()["SessionStart"][1]
    options = ["--openai-api-key", "hunter2", "--password=hunter2", "--tools", ""]
    program = ["sh", "-c", 'sh -c "$LINE"; true', "agent", *options]
    subprocess.run(program, input=payload("SessionStart"), env=env | {"LINE": line}, check=True)
    [entry] = (home / "spool").iterdir()
    assert b"\x1fagent\x1f--tools\x1f\x1f\0" in entry.read_bytes()
