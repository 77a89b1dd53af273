"""A session as its installed hooks see it. A real process stands for the agent."""

import json
import subprocess

from taskwarden.config.settings import Settings
from taskwarden.store.questions import rows
from taskwarden.warden import Warden
from tests.support import agent, until


class Hooked:
    def __init__(self, env, program="claude-code", **more):
        self.warden, self.id = Warden(Settings(env)), f"{program.partition('-')[0]}-s1"
        self.process = subprocess.Popen(["sleep", "600"], env=env)
        self.env = env | {"CLAUDE_PID": str(self.process.pid), "CLAUDE_CODE_ENTRYPOINT": "cli"} | more
        installer, self._started = agent(program).installer(), [self.process]
        installer.install(self.warden.settings, False)
        self.hooks = installer.hook_file(self.warden.settings)

    def _start(self, hook, event, fields):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._started.append(
            process := subprocess.Popen(["sh", "-c", hook["command"]], env=self.env, **pipes)
        )
        with process.stdin:
            process.stdin.write(json.dumps({"session_id": "s1", "hook_event_name": event, **fields}).encode())
        return process

    def send(self, event, **fields):
        self._start(self.hooks.ours_for(event)[0], event, fields).wait()

    def ask(self, tool_input, tool="Bash", **more):
        """The hook that may wait for an answer."""
        fields = {"tool_name": tool, "tool_input": tool_input, **more}
        reporting, waiting = self.hooks.ours_for("PermissionRequest")
        hook = self._start(waiting, "PermissionRequest", fields)
        self._start(reporting, "PermissionRequest", fields).wait()
        return hook

    def waiting(self):
        """The question that a hook waits for, once one does."""
        return until(
            lambda: [one for one in rows.open_ones(self.warden.db, self.warden.now()) if one.waiter]
        )[-1]

    def close(self):
        for process in self._started:
            with process:
                process.kill()
        self.warden.close()


def decision(hook):
    """What the agent gets, once the hook has ended."""
    printed = hook.stdout.read()
    assert hook.wait() == 0
    return json.loads(printed)["hookSpecificOutput"]["decision"] if printed else None
