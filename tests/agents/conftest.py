import json
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

from taskwarden.daemon import judge
from taskwarden.store import spool, tasks
from taskwarden.system import processes
from tests.support import agent, alerts
from tests.wake.conftest import bell as bell
from tests.wake.conftest import waker as waker

SAMPLES = Path(__file__).parent / "samples"


def sample(name):
    return [json.loads(line) for line in (SAMPLES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()]


class Agent:
    """Plays one session's side: its hook payloads and its files, a tenth of a second apart."""

    def __init__(self, warden, clock, program, session_id="s1", /, **env):
        self.warden, self.clock, self.program, self.session_id = warden, clock, program, session_id
        self.env = env
        self.id = f"{program.partition('-')[0]}-{session_id}"
        self.folder = Path(warden.settings.env["HOME"], "agent")
        self.transcript = self.folder / "projects" / "work" / f"{session_id}.jsonl"
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        self._calls = 0

    def another(self, session_id, **env):
        return Agent(self.warden, self.clock, self.program, session_id, **self.env | env)

    def spool(self, payload):
        head = "".join(f"{key}={value}\0" for key, value in {"HOME": self.folder, **self.env}.items())
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        spool.write(
            self.warden.settings.spool_dir, self.program, f"{head}\0".encode() + body, self.clock.advance(0.1)
        )

    def send(self, event, **fields):
        common = {"session_id": self.session_id, "transcript_path": str(self.transcript), "cwd": "/work"}
        self.spool({**common, "hook_event_name": event, **fields})
        self.warden.drain()
        assert not Path(self.warden.settings.spool_dir, spool.BAD).exists()

    def prompt(self, text="Fix the build", **fields):
        self.send("UserPromptSubmit", prompt=text, **fields)

    def stop(self, reply="Done.", work=(), **fields):
        listed = {"background_tasks": list(work)} if self.program == "claude-code" else {}
        self.send("Stop", last_assistant_message=reply, **listed, **fields)

    def call(self, command, response="ok", tool="Bash", **fields):
        self._calls += 1
        arguments = {"command": command} if isinstance(command, str) else command
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"call_{self._calls}"} | fields
        self.send("PreToolUse", **call)
        self.send("PostToolUse", **call, tool_response=response)

    def write(self, row, path=None):
        stamp = datetime.fromtimestamp(self.clock.advance(0.1), UTC).isoformat()
        with (path or self.transcript).open("a", encoding="utf-8") as file:
            print(json.dumps({"timestamp": stamp, **row}), file=file)

    def wait(self, seconds=0):
        """Let time pass, then do what the daemon does."""
        warden, now = self.warden, self.clock.advance(seconds)
        warden.drain()
        agent(self.program).poll(warden)
        judge.fail_dead(
            warden, [p for p in tasks.processes(warden.db, warden.host) if not processes.alive(p)]
        )
        judge.judge_due(warden, warden.host, now)

    @property
    def task(self):
        return self.warden.get(self.id)

    def child(self, key):
        return self.warden.get(f"{self.id}.{key}")

    @property
    def alerts(self):
        return alerts(self.warden)

    @property
    def heard(self):
        return [alert["type"] for alert in self.alerts]


def standing(task):
    return task.state if task.running else task.status


@pytest.fixture
def claude(warden, clock):
    return Agent(warden, clock, "claude-code")


@pytest.fixture
def codex(warden, clock):
    return Agent(warden, clock, "codex")


@pytest.fixture
def spawn(clock):
    """Starts real processes to stand for agents. They begin before the test's clock does."""
    started = []

    def start(*command, **options):
        started.append(subprocess.Popen(command or ["sleep", "600"], **options))
        return started[-1]

    clock.now = max(clock.now, datetime.now(UTC).timestamp() + 3600)
    yield start
    for process in started:
        with process:
            process.kill()
