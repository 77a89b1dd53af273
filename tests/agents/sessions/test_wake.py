"""Which way the Claude Code and Codex routes take, and with what rights. tests/live has the real programs."""

import json
import os
import plistlib
import pwd
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.agents.claude_code import permissions, waiting_hook, wake
from taskwarden.agents.sessions.answering import doorbell
from taskwarden.core.errors import Refusal
from taskwarden.core.events import End, Open
from taskwarden.system import processes
from taskwarden.wake import now, programs
from tests.support import gone, until
from tests.wake.conftest import program

# Records each call. A file named after its first argument makes it print that, and fail, or stay.
STAND_IN = """
import json, os, pathlib, sys, time
home = pathlib.Path.home()
with open(home / "calls", "a") as calls:
    print(json.dumps({"words": sys.argv[1:], "stdin": sys.stdin.read(), "pid": os.getpid()}), file=calls)
for ending, code in (("says", 0), ("fails", 1)):
    if (file := home / f"{sys.argv[1]}.{ending}").exists():
        print(file.read_text())
        sys.exit(code)
time.sleep(600 * (home / f"{sys.argv[1]}.stays").exists())
"""


class Session:
    def __init__(self, waker, home):
        self.waker, self.home = waker, home

    def open(self, program, process=None, **links):
        links |= {"program": program, "session_id": "s1", "cwd": str(self.home)}
        self.waker.tell(Open, "goal", program, state="idle", links=links, process=process)

    def wake(self):
        return now.wake(self.waker.warden, "job", message="看 @secret.txt")

    @property
    def calls(self):
        file = self.home / "calls"
        return [json.loads(row) for row in file.read_text().splitlines()] if file.exists() else []


@pytest.fixture
def session(waker, env, tmp_path):
    claude, codex = (program(tmp_path / "bin", name, STAND_IN) for name in ("claude", "codex"))
    waker.configure(f'claude_command = ["{claude}"]\ncodex_command = ["{codex}"]')
    return Session(waker, Path(env["HOME"]))


@pytest.mark.parametrize(
    ("mode", "command", "resumed"),
    [
        ("acceptEdits", "claude -p Work", "acceptEdits"),
        ("auto", "claude --disallowedTools Bash Edit -p Go", "auto --disallowedTools Bash Edit"),
        ("plan", "claude --tools=Read Work --restricted", "plan --tools=Read --restricted"),
        ("bypassPermissions", "claude --max-turns 3 Go", "bypassPermissions --max-turns 3"),
        ("bypassPermissions", None, "default"),
        ("plan", None, "plan"),
        ("--new", "claude -- --allowedTools Bash", "default"),
    ],
)
def test_claude_code_is_resumed_with_the_rights_that_it_had(session, mode, command, resumed):
    rights = {"rights": permissions.RIGHTS.link(command.split())} if command else {}
    session.open("claude-code", permission_mode=mode, **rights)
    session.wake()
    call = session.calls[-1]
    assert " ".join(call["words"]) == f"-p --resume s1 --permission-mode {resumed}"
    assert r"看 \@secret.txt" in call["stdin"]


@pytest.mark.parametrize("words", [["--settings", "{}"], ["--disallowedTools", "x" * 5000]])
def test_rights_that_cannot_be_carried_over_stop_a_resume(session, words):
    session.open("claude-code", rights=permissions.RIGHTS.link(["claude", *words]))
    with pytest.raises(Refusal, match="might allow it more"):
        session.wake()
    assert [call["words"][0] for call in session.calls] == ["agents"]


@given(st.lists(st.sampled_from(["--tools", "--settings", "--max-turns", "--mcp-config", "--"]) | st.text()))
def test_no_link_smuggles_in_another_flag(words):
    flags = permissions.RIGHTS.flags(json.dumps(words)) or []
    assert not {"--mcp-config", "--"} & set(flags)
    assert permissions.RIGHTS.flags(permissions.RIGHTS.link(flags)) == flags


def test_a_session_that_is_open_somewhere_is_not_resumed_beside_itself(session):
    session.open("claude-code")
    (session.home / "agents.says").write_text('[{"sessionId": "s1"}]')
    with pytest.raises(Refusal, match="its session runs"):
        session.wake()
    assert len(session.calls) == 1


def test_a_resumed_session_is_stopped_when_its_task_is_cancelled(session, waker, monkeypatch):
    monkeypatch.setattr(programs, "PATIENCE", 0)
    session.open("claude-code")
    (session.home / "-p.stays").touch()
    session.wake()
    until(lambda: len(session.calls) == 2)
    waker.judge()
    assert not gone(session.calls[-1]["pid"])
    waker.tell(End, "cancelled")
    waker.judge()
    until(lambda: gone(session.calls[-1]["pid"]))


def test_the_waiting_hook_takes_one_text_and_gives_way_to_a_newer_one(session, env):
    home = env["TASKWARDEN_HOME"]

    def hook(entrypoint="cli"):
        variables = env | {"CLAUDE_CODE_ENTRYPOINT": entrypoint, "CLAUDE_PID": str(os.getpid())}
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        command = f"""echo '{{"session_id": "s1"}}' | {waiting_hook.hook(f"{home}/hook.sh")["command"]}"""
        return subprocess.Popen(command, shell=True, env=variables, **pipes)

    def outcome(process):
        return process.communicate(timeout=60)[1], process.returncode

    assert outcome(hook("sdk-cli")) == ("", 0)
    older = hook()
    until(lambda: list(Path(home).glob("doorbells/*.s1")))
    newer = hook()
    assert outcome(older) == ("", 0)
    session.open("claude-code", processes.current())
    assert session.wake() == "Claude Code's waiting hook"
    text, code = outcome(newer)
    assert ("看 @secret.txt" in text, code) == (True, 2)
    assert not doorbell.hand_over(home, "s1", "again")


@pytest.mark.parametrize(
    ("alive", "entrypoint", "failures", "asked"),
    [
        (True, "cli", {}, ["queue"]),
        (False, "cli", {}, ["app-server", "queue"]),
        (False, "cli", {"app-server": ""}, ["app-server", "exec"]),
        (False, "exec", {}, ["exec"]),
        (False, "exec", {"exec": "thread s1 already has an active writer"}, ["exec", "queue"]),
    ],
)
def test_codex_is_queued_for_only_if_somebody_will_read_it(session, alive, entrypoint, failures, asked):
    for word, error in failures.items():
        (session.home / f"{word}.fails").write_text(error)
    session.open("codex", processes.current() if alive else None, entrypoint=entrypoint)
    session.wake()
    assert [call["words"][0] for call in session.calls] == asked


@pytest.mark.parametrize(
    ("turn", "sandbox"),
    [
        ({"sandbox_policy": {"type": "workspace-write"}}, "workspace-write"),
        ({"sandbox_policy": {"type": "danger-full-access"}, "approval_policy": "untrusted"}, "read-only"),
        ({"sandbox_policy": {"type": "new"}}, "read-only"),
        (None, "read-only"),
    ],
)
def test_codex_is_resumed_in_the_sandbox_of_its_last_turn(session, turn, sandbox):
    transcript, earlier = session.home / "rollout", {"sandbox_policy": {"type": "danger-full-access"}}
    transcript.write_text(
        "\n".join(json.dumps({"type": "turn_context", "payload": p}) for p in (earlier, turn))
    )
    session.open("codex", entrypoint="exec", transcript=str(transcript))
    session.wake()
    assert session.calls[0]["words"][:3] == ["exec", "--sandbox", sandbox]


@pytest.mark.parametrize(
    ("name", "refuses"),
    [
        ("managed-settings.json", True),
        ("managed-settings.d/20-messages.json", True),
        ("managed-settings.d/.hidden.json", False),
        ("com.anthropic.claudecode.plist", True),
        (f"{pwd.getpwuid(os.getuid()).pw_name}/com.anthropic.claudecode.plist", True),
        ("someone-else/com.anthropic.claudecode.plist", False),
    ],
)
def test_an_administrators_refusal_is_heeded_in_every_place(session, tmp_path, monkeypatch, name, refuses):
    managed, policy = tmp_path / "managed", {"crossSessionInbound": "refuse"}
    monkeypatch.setattr(wake, "_MANAGED", (str(managed),))
    monkeypatch.setattr(wake, "_PROFILES", str(managed))
    (managed / name).parent.mkdir(parents=True)
    binary = plistlib.dumps(policy, fmt=plistlib.FMT_BINARY)
    (managed / name).write_bytes(binary if name.endswith(".plist") else json.dumps(policy).encode())
    session.open("claude-code")
    if refuses:
        with pytest.raises(Refusal, match="crossSessionInbound is 'refuse'"):
            session.wake()
    else:
        session.wake()
    assert bool(session.calls) != refuses
