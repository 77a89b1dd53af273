"""The four coding agents, each with the few words in which a test of the contract must speak to it."""

import time

from tests.live.watched import Watched


class Coder:
    target = ""  # for `setup`, and its team kind
    ready = ""  # on its screen, once it takes a prompt
    dialog = ""  # on its screen, while it asks for permission
    interrupt = ("Escape",)
    answers_while_shown = True  # else only someone who is away can answer from outside

    def __init__(self, lab):
        self.lab = lab
        self.install()

    def watched(self):
        return Watched(self.lab, self.target)

    def guarded(self, command):
        """A step that a terminal session must ask permission for."""
        return self.shell(command)

    def trust_hooks(self):
        """So that they also run in a session that taskwarden resumes."""

    def write(self, path, content):
        return self.shell(f"echo {content} >{path}")

    def terminal(self, prompt="Work @@job now", *options):
        pane = self.lab.terminal(*self.interactive, *options)
        pane.wait_for(self.ready)
        pane.submit(prompt)
        return pane


class ClaudeCode(Coder):
    target, ready, dialog = "claude-code", "❯", "Do you want to proceed"
    interactive = ("claude", "--permission-mode", "default")

    def install(self):
        self.lab.add_claude()

    def headless(self, prompt="Work @@job"):
        return "claude", "-p", prompt, "--allowedTools=Bash"

    def shell(self, command):
        return {"tool": "Bash", "input": {"command": command}}

    def write(self, path, content):
        return {"tool": "Write", "input": {"file_path": path, "content": content}}

    def delegate(self, script):
        return {"tool": "Agent", "input": {"description": "Check", "prompt": f"Check @@{script}"}}


class Codex(Coder):
    target, ready, dialog = "codex", "Ask Codex", "Yes, proceed"
    interactive = ("codex", "--no-daemon")
    answers_while_shown = False

    def install(self):
        self.lab.add_codex()

    def headless(self, prompt="Work @@job"):
        return "codex", "exec", "--dangerously-bypass-hook-trust", "--sandbox=danger-full-access", prompt

    def shell(self, command, **more):
        return {
            "tool": "exec_command",
            "input": {"cmd": command, "yield_time_ms": 30_000, "login": False, **more},
        }

    def guarded(self, command):
        return self.shell(command, sandbox_permissions="require_escalated", justification="May I?")

    def delegate(self, script):
        extra = {"namespace": "multi_agent_v1"}
        return {"tool": "spawn_agent", "input": {"message": f"Check @@{script}"}, "extra": extra}

    def trust_hooks(self):
        pane = self._trusting()
        self.lab.tmux("kill-pane", "-t", pane.id, check=False)

    def terminal(self, prompt="Work @@job now", *options):
        pane = self._trusting(*options)
        pane.submit(prompt)
        return pane

    def _trusting(self, *options):
        """Trusts the hooks as a user does."""
        lab, pane = self.lab, self.lab.terminal(*self.interactive, *options)
        pane.wait_for("Trust all and continue")
        lab.wait(
            lambda: self.ready in pane.screen() or pane.press("2", "Enter") or time.sleep(2), "the prompt"
        )
        lab.wait(lambda: "trusted_hash" in (lab.home / ".codex/config.toml").read_text(), "the trust")
        return pane


class QwenCode(Coder):
    target, ready, dialog = "qwen-code", "Type your message", "Yes, allow once"
    interactive = ("qwen", "--approval-mode=default")

    def install(self):
        self.lab.add_qwen()

    def headless(self, prompt="Work @@job"):
        return "qwen", "--yolo", prompt

    def shell(self, command, **more):
        return {"tool": "run_shell_command", "input": {"command": command, **more}}

    def write(self, path, content):
        return {"tool": "write_file", "input": {"file_path": path, "content": content}}

    def delegate(self, script, **more):
        return {"tool": "agent", "input": {"description": "Check", "prompt": f"Check @@{script}", **more}}


class OpenCode(Coder):
    target, ready, dialog = "opencode", "Ask anything", "Permission required"
    interactive = ("opencode",)
    interrupt = ("Escape", "Escape")

    def install(self):
        self.lab.add_opencode(permission={"bash": {"*": "allow", "touch *": "ask"}})

    def headless(self, prompt="Work @@job"):
        return "opencode", "run", prompt

    def shell(self, command):
        return {"tool": "bash", "input": {"command": command, "description": "Run it"}}

    def delegate(self, script):
        brief = {"description": "Check", "prompt": f"Check @@{script}", "subagent_type": "general"}
        return {"tool": "task", "input": brief}


CODERS = {coder.target: coder for coder in (ClaudeCode, Codex, QwenCode, OpenCode)}


def refusal(status=400, message="scripted refusal", **more):
    return {"status": status, "error": {"type": "invalid_request_error", "message": message}, **more}


def press_slowly(pane, keys):
    """Two keys at once would pass for one escape sequence."""
    for key in keys:
        pane.press(key)
        time.sleep(0.4)
