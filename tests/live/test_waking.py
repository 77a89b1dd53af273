"""The real Claude Code and Codex are woken. Only their model is scripted."""

import json
import os
import re
import signal
import time
from contextlib import closing
from pathlib import Path
from typing import ClassVar

import pytest

from taskwarden.config.settings import Settings
from taskwarden.store import tasks
from taskwarden.warden import Warden
from tests.live.watched import Watched

pytestmark = pytest.mark.live

NOTES = "taskwarden progress --task 日志落盘 --subtask 修复=done --subtask ci=pending --next-action 合并"
BRIEF = "Task: 日志落盘\nSubtasks (1/2 done):\n- ci [pending]\n- 修复 [done]\nNext action: 合并"
MANUAL = Path(__file__).parents[2] / "docs/waking.md"
DRAFT = "half a thought"


class Agent(Watched):
    """What the two have in common. Each is watched from `setup` on."""

    def task(self):
        return self.lab.wait(self.session, "the session")["task_id"]

    def script(self, *steps):
        self.lab.model.scripts["job"] = [self.shell(s) if isinstance(s, str) else s for s in steps]

    def history(self, kind):
        with closing(Warden(Settings(self.lab.env))) as warden:
            warden.drain()
            return [r.data for r in tasks.history(warden.db, self.task()) if r.kind == kind]

    def records(self, kind):
        def story():
            return f"{kind}: {self.lab.run('taskwarden', 'trace', self.task()).stdout}"

        return self.lab.wait(lambda: self.history(kind), story)

    def went_on(self):
        """How the wake-ups were sent, once one has been followed by work."""
        self.records("wake_confirmed")
        return [sent["note"] for sent in self.records("wake_sent")]

    def receives(self, text):
        self.lab.wait(
            lambda: self.lab.model.heard(text), lambda: f"{text!r} in {self.lab.model.requests[-1]}"
        )

    def wake(self, *options):
        return self.lab.taskwarden("wake", self.task(), *options, check=False)

    def idles(self, *options):
        self.script({"text": "Ready."})
        pane = self.terminal(*options)
        pane.wait_for("Ready.")
        self.becomes("idle")
        return pane


class Claude(Agent):
    headless = ("claude", "-p", "Work @@job", "--allowedTools", "Bash")
    dialog: ClassVar = {"tool": "Bash", "input": {"command": "touch approved"}}
    trusting = ("--allowedTools", "Bash")
    route = "Claude Code's waiting hook"

    def __init__(self, lab):
        lab.add_claude()
        super().__init__(lab, "claude-code")

    def shell(self, command):
        return {"tool": "Bash", "input": {"command": command}}

    def terminal(self, *options):
        pane = self.lab.terminal("bash", "--norc")
        pane.submit(" ".join(["claude", "--permission-mode", "default", *options]))
        pane.wait_for("❯")
        pane.submit("Work @@job")
        return pane

    def set(self, **settings):
        file = self.lab.home / ".claude/settings.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | settings))

    def limit(self, resets_at):
        del self.lab.env["ANTHROPIC_API_KEY"]
        self.lab.env["CLAUDE_CODE_OAUTH_TOKEN"] = "scripted"
        limit = {"status": "rejected", "representative-claim": "five_hour"}

        def step():
            headers = {
                f"anthropic-ratelimit-unified-{k}": v for k, v in (limit | {"reset": resets_at()}).items()
            }
            return {
                "status": 429,
                "error": {"type": "rate_limit_error", "message": "limit"},
                "headers": headers,
            }

        return step


class Codex(Agent):
    trusting = ("--sandbox", "danger-full-access")
    headless = ("codex", "exec", "--dangerously-bypass-hook-trust", *trusting, "Work @@job")
    dialog: ClassVar = {
        "tool": "exec_command",
        "input": {
            "cmd": "touch approved",
            "sandbox_permissions": "require_escalated",
            "justification": "May I?",
        },
    }
    route = "codex queue"

    def __init__(self, lab):
        lab.add_codex()
        (lab.home / ".profile").write_text(f"PATH={lab.env['PATH']}")  # its commands run in a login shell
        super().__init__(lab, "codex")

    def shell(self, command):
        return {"tool": "exec_command", "input": {"cmd": command, "yield_time_ms": 30_000}}

    def terminal(self, *options, shared=False):
        """Trusts the hooks as a user does."""
        lab = self.lab
        pane = lab.terminal("bash", "--norc")
        pane.submit(" ".join(["codex", *([] if shared else ["--no-daemon"]), *options]))
        pane.wait_for("Trust all and continue")
        lab.wait(
            lambda: "Ask Codex" in pane.screen() or pane.press("2", "Enter") or time.sleep(2), "a prompt"
        )
        lab.wait(lambda: "trusted_hash" in (lab.home / ".codex/config.toml").read_text(), "the trust")
        pane.submit("Work @@job")
        return pane

    def limit(self, resets_at):
        error = {"type": "usage_limit_reached", "message": "limit", "plan_type": "plus"}
        return lambda: {"status": 429, "error": error | {"resets_at": resets_at()}}


@pytest.fixture(params=[Claude, Codex])
def agent(request, lab):
    return request.param(lab)


@pytest.fixture
def claude(lab):
    return Claude(lab)


@pytest.fixture
def codex(lab):
    return Codex(lab)


@pytest.mark.short
def test_it_is_woken_with_its_notes_and_a_draft_survives(lab, agent):
    """The agent declares its own wait, as the skill teaches."""
    build = lab.start("sleep", "600")
    wait = f"taskwarden heartbeat --status waiting --wait-pid {build.pid}"
    agent.script(f"{NOTES} && {wait}", {"text": "Waiting."})
    pane = agent.terminal(*agent.trusting)
    pane.wait_for("Waiting.")
    agent.becomes("waiting")
    pane.press("-l", DRAFT)
    pane.wait_for(DRAFT)
    assert "draft" in agent.wake("--via", "tmux")["error"]
    build.kill()
    agent.receives(BRIEF)
    assert agent.went_on() == [agent.route]
    agent.becomes("idle")
    assert DRAFT in pane.screen()
    assert not lab.model.heard(DRAFT)
    assert lab.model.heard("- taskwarden"), "the skill is offered to the model"
    assert agent.all_heard() == []


def test_a_permission_dialog_stays_unanswered(lab, agent):
    agent.script(agent.dialog)
    pane = agent.terminal()
    agent.becomes("needs_input")
    pane.wait_for("1. Yes")
    lab.taskwarden("heartbeat", agent.task(), "--status", "waiting", "--wake-in", "0", "--max-wake-in", "0.1")
    assert "dialog" in agent.wake()["error"]
    # Of this task no hook tells, so only the screen can.
    lab.taskwarden("heartbeat", "blind", "--status", "waiting", "--wake-in", "0", "--via", f"tmux:{pane.id}")
    assert "dialog" in agent.hears("wake_failed")
    assert "1. Yes" in pane.screen()
    assert not (lab.project / "approved").exists()
    assert not lab.model.heard("[taskwarden #")


def test_through_tmux_and_never_into_the_shell_that_is_left(lab, agent):
    pane = agent.idles()
    (lab.project / "private.txt").write_text("for nobody's eyes")
    lab.run("sh", "-c", NOTES.replace("progress", f"progress {agent.task()}"))
    assert agent.wake("--via", "tmux", "--message", "!touch ran\n/exit\n@private.txt")["ok"]
    agent.receives(BRIEF)
    assert agent.went_on() == [f"tmux pane {pane.id}"]
    assert lab.model.heard("!touch ran\n/exit\n")
    assert not lab.model.heard("for nobody's eyes")
    agent.becomes("idle")

    os.kill(agent.stored().process.pid, signal.SIGKILL)  # its input box stays on the screen
    lab.wait(lambda: agent.session()["status"] != "running", "its death")
    beat = ("--status", "waiting", "--wake-in", "0", "--message", "; touch ran #", "--via", f"tmux:{pane.id}")
    lab.taskwarden("heartbeat", "blind", *beat)
    assert "nothing was sent" in agent.hears("wake_failed")
    assert "touch ran #" not in pane.screen()
    assert not (lab.project / "ran").exists()


def test_tmux_leaves_menus_and_shell_mode_alone(lab, agent):
    pane = agent.idles()
    for keys, shown in (("!", "hell mode"), ("/mod", "/model")):
        pane.press("-l", keys)
        pane.wait_for(shown)
        assert "nothing was sent" in agent.wake("--via", "tmux")["error"]
        pane.press(*["BSpace"] * len(keys))
        lab.wait(lambda shown=shown: shown not in pane.screen(), pane.screen)
    pane.submit("/model")
    pane.wait_for("Select")
    assert "nothing was sent" in agent.wake("--via", "tmux")["error"]
    assert "Select" in pane.screen()


def test_after_esc_it_is_left_alone(lab, agent):
    agent.script("taskwarden heartbeat --status waiting --wake-in 1h", {"hang": True})
    pane = agent.terminal(*agent.trusting)
    lab.wait(lambda: lab.model.heard("next_wake_at"), "the heartbeat")
    pane.press("Escape")
    agent.records("wake_cancelled")
    assert lab.taskwarden("brief", agent.task())["next_wake_at"] is None
    assert "interrupted" in agent.wake()["error"]


def test_a_headless_session_exits_and_is_resumed(lab, agent):
    if isinstance(agent, Codex):  # a resumed session runs only the hooks that its user trusts
        agent.idles().submit("/quit")
        agent.becomes("completed")
        lab.taskwarden("cleanup", "--max-age-hours", "0")
    agent.script(f"{NOTES} && taskwarden heartbeat --status waiting --wake-in 5", {"text": "Waiting."})
    lab.run(*agent.headless)
    agent.receives(BRIEF)
    [how] = agent.went_on()
    assert "resume" in how
    agent.becomes("completed")
    assert agent.all_heard() == []


def test_a_killed_session_is_resumed_with_no_more_rights(lab, claude):
    lab.configure('[wake]\nrecover = "death"\nretry_after = 1')
    claude.set(permissions={"defaultMode": "acceptEdits"})
    claude.script({"hang": True})
    (lab.project / "private.txt").write_text("for nobody's eyes")
    read = {"tool": "Read", "input": {"file_path": str(lab.project / "private.txt")}}
    lab.model.scripts["after"] = [read, claude.dialog]
    claude.terminal("--disallowedTools", "Read")
    claude.becomes("working")
    lab.wait(lambda: lab.model.requests, "the request")
    lab.taskwarden("progress", claude.task(), "--next-action", "@@after")
    os.kill(claude.stored().process.pid, signal.SIGKILL)
    assert claude.went_on() == ["claude --resume, in permission mode default"]
    claude.becomes("failed")  # all that it tried was refused
    assert lab.model.heard("touch approved")
    assert not lab.model.heard("for nobody's eyes")
    assert not (lab.project / "approved").exists()


def test_a_nested_headless_claude_does_not_hang(lab, claude):
    claude.script("claude -p hello && touch exited", {"text": "Finished."})
    claude.terminal(*claude.trusting).wait_for("Finished.")
    assert (lab.project / "exited").exists()


def test_many_wake_ups_with_no_tool_call_all_arrive(lab, claude):
    """Claude Code mutes a waiting hook after eight."""
    lab.configure("[wake]\nconfirm_within = 8")
    claude.idles()
    for n in range(10):
        assert claude.wake("--message", f"round {n}.")["ok"]
        claude.receives(f"round {n}.")
        claude.becomes("idle")
    assert claude.all_heard() == ["looping"]  # the model gives the same reply each time


def test_without_the_waiting_hook_it_is_the_inbox_and_a_refusal_holds(lab, claude):
    settings = lab.home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace("= cli ]", "= never ]"))
    claude.idles()
    assert claude.wake("--message", "第一行\n第二行")["sent"] == "Claude Code's inbox"
    claude.receives("第一行\n第二行")
    claude.went_on()
    claude.set(crossSessionInbound="refuse")
    assert "crossSessionInbound" in claude.wake()["error"]


def test_a_sandboxed_thread_is_woken_with_or_without_the_shared_server(lab, codex):
    config, rules = lab.home / ".codex/config.toml", lab.home / ".codex/rules/taskwarden.rules"
    rules.parent.mkdir()
    rules.write_text(re.search(r"prefix_rule\(.*", MANUAL.read_text(encoding="utf-8"))[0])
    codex.script(NOTES, "taskwarden heartbeat --status waiting --wake-in 3", {"text": "Waiting."})
    pane = codex.terminal("--sandbox", "workspace-write", shared=True)
    codex.receives(BRIEF)
    assert codex.went_on() == ["codex queue"]
    codex.becomes("idle")

    pane.submit("/quit")
    lab.run("codex", "app-server", "daemon", "stop")
    lax = "\n[sandbox_workspace_write]\nnetwork_access = true\n"
    config.write_text(f'sandbox_mode = "danger-full-access"\n{config.read_text()}{lax}')
    assert codex.wake("--message", "Once more.")["sent"] == "codex exec resume, in sandbox workspace-write"
    codex.receives("Once more.")
    rows = map(json.loads, Path(codex.stored().links["transcript"]).read_bytes().splitlines())
    first, *_, last = (row["payload"]["sandbox_policy"] for row in rows if row["type"] == "turn_context")
    assert last == first


def test_a_looping_agent_is_shown_the_evidence(lab, agent):
    lab.configure('[wake]\nrecover = "loop"')
    calls = 200 if isinstance(agent, Claude) else 12  # Codex reads it only once the turn is over
    again = agent.shell("ls nothing") | {"delay": 0.5}
    agent.script(*[lambda: {"text": "Stuck."} if lab.model.heard("going in circles") else again] * calls)
    agent.terminal(*agent.trusting)
    agent.receives("going in circles")
    assert len(agent.went_on()) == 1


def test_a_passing_error_is_retried(lab, agent):
    lab.configure('[wake]\nrecover = "error"\nretry_after = 1')
    lab.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    failure = {"status": 500, "error": {"type": "api_error", "message": "scripted outage"}}
    agent.script(lambda: {"text": "Back."} if lab.model.heard("[taskwarden #") else failure)
    agent.terminal()
    assert agent.went_on() == [agent.route]
    agent.becomes("idle")
    assert agent.all_heard() == []


@pytest.mark.timeout(400)
@pytest.mark.parametrize(("kind", "by_itself"), [(Codex, False), (Claude, False), (Claude, True)])
def test_a_usage_limit_is_followed_by_exactly_one_continuation(lab, kind, by_itself):
    lab.configure('[wake]\nrecover = "limit"\nretry_after = 1\n' + ("" if by_itself else "limit_grace = 1"))
    agent, reset, turns = kind(lab), [], []
    limited = agent.limit(lambda: reset[0])
    if kind is Claude:
        agent.set(autoContinueAtUsageLimit=by_itself)

    def step(body):
        soon = int(time.time()) + 10
        # With so little grace, the time that Claude Code shows must be exact. Codex's is rounded down.
        reset[:] = reset or [soon if kind is Codex or by_itself else soon + -soon % 60]
        if time.time() < reset[0]:
            return limited()
        turns.extend([body] if body.get("tools") else [])
        return {"text": "Went on."}

    lab.model.step = step
    agent.terminal()
    agent.hears("rate_limited")
    lab.wait(lambda: turns, "the continuation", timeout=200)
    agent.becomes("idle")
    assert (len(turns), len(agent.history("wake_sent"))) == (1, 0 if by_itself else 1)
    assert lab.taskwarden("brief", agent.task())["next_wake_at"] is None
