"""A gateway's day, told to the spool as the plugin tells it."""

import json
import os
import subprocess
from pathlib import Path

from taskwarden.agents.openclaw.plugin import FILES
from taskwarden.config.settings import Settings
from taskwarden.daemon import judge
from taskwarden.store import spool, summaries
from taskwarden.warden import Warden
from tests.support import agent, alerts, write_config

SAMPLES = Path(__file__).with_name("samples")
PLUGIN = FILES / "progress-monitor" / "index.js"
MAIN = "agent:main:main"


def sample(name):
    return [json.loads(line) for line in (SAMPLES / f"{name}.jsonl").read_text().splitlines()]


def play(node, env, records, **options):
    """Run the real plugin on these records, and return the host's report."""
    command = [node, Path(__file__).with_name("host.mjs"), PLUGIN, json.dumps(options)]
    lines = "\n".join(map(json.dumps, records))
    done = subprocess.run(command, input=lines, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def key(name, kind="subagent"):
    return f"agent:main:{kind}:{name}"


class Scene:
    def __init__(self, env, clock):
        self.env, self.clock = env, clock
        self.warden = Warden(Settings(env), clock)
        self.warden.delivers = True
        self.settings, self.gateway, self.head, self._processes = {}, {}, {}, []

    def configure(self, text):
        write_config(self.env, text)
        self.warden.settings = Settings(self.env)

    def process(self, *command):
        self._processes.append(subprocess.Popen(command or ("sleep", "600"), stdout=subprocess.DEVNULL))
        return self._processes[-1]

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
        self.warden.close()

    def start_gateway(self):
        process = self.process()
        namespace = os.readlink("/proc/self/ns/pid") if os.path.exists("/proc/self/ns") else None
        self.gateway = {"pid": process.pid, "pidNamespace": namespace, "startedAt": 1, "serving": True}
        self.hook("gateway_start", {})
        return process

    def hook(self, name, event, **ctx):
        record = {"at": self.clock() * 1000, "hook": name, "event": event, "ctx": ctx}
        lines = ({"gateway": self.gateway, "settings": self.settings, **self.head}, record)
        spool.write(
            self.warden.settings.spool_dir, "openclaw", "\n".join(map(json.dumps, lines)), self.clock()
        )
        self.warden.drain()
        assert not os.path.exists(f"{self.warden.settings.spool_dir}/bad")

    def spawn(self, name, *, owner=MAIN, label="", kind="subagent", requester=None, task="", **details):
        """Returns the id of the task that a child gets if it joins none."""
        session, run = key(name, kind), f"run-{name}"
        event = {"runId": run, "childSessionKey": session, "requester": requester or {}}
        self.hook("subagent_progress", event | {"phase": "started"}, requesterSessionKey=owner)
        if kind == "subagent":
            self.hook("subagent_spawned", event | {"label": label}, requesterSessionKey=owner)
        details |= {"status": "accepted", "childSessionKey": session, "runId": run}
        self.tool(owner, "sessions_spawn", {"task": task or f"do {name}", "label": label}, details)
        return session.replace(":", "_")

    def tool(self, session, name, params, details=None, output="", **more):
        result = {"content": [{"type": "text", "text": output}], "details": details or {}}
        event = {"toolName": name, "params": params, "toolCallId": "c", "result": result, **more}
        self.hook("after_tool_call", event, sessionKey=session)

    def lifecycle(self, name, phase, *, kind="subagent", run="", **data):
        event = {"runId": run or f"run-{name}", "stream": "lifecycle", "data": {"phase": phase, **data}}
        self.hook("onAgentEvent", event, sessionKey=key(name, kind))

    def reply(self, name, text, **more):
        reply = {"disposition": "visible", "text": text} if text else {"disposition": "empty"}
        self.lifecycle(name, "end", executionSettled=True, terminalReply=reply, **more)

    def ended(self, name, outcome="ok", **more):
        event = {"targetSessionKey": key(name), "runId": f"run-{name}", "outcome": outcome, **more}
        self.hook("subagent_ended", event, requesterSessionKey=MAIN)

    def background(self, name, command="make", *, owner=MAIN, pid=0, **params):
        details = {"status": "running", "sessionId": name, "pid": pid, "startedAt": self.clock() * 1000}
        self.tool(owner, "exec", {"command": command, **params}, details)
        return f"exec-{name}-{self.clock():.0f}"

    def wait(self, seconds=0):
        """Let time pass, then do what the daemon does."""
        self.clock.advance(seconds)
        self.warden.drain()
        pause = agent("openclaw").poll(self.warden)
        judge.judge_due(self.warden, self.warden.host, self.clock())
        return pause

    def __getitem__(self, task_id):
        return self.warden.get(task_id)

    def tasks(self):
        return [
            self[row.id] for row in sorted(summaries.newest(self.warden.db), key=lambda row: row.created_at)
        ]

    def told(self, lane="people"):
        return [(alert["type"], alert["task_id"]) for alert in alerts(self.warden, lane)]
