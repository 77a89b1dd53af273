"""A sealed room for running real agents: empty environment, scratch HOME, private tmux, loopback only.

    pytestmark = pytest.mark.live

    def test_something(lab):
        lab.add_claude()                      # or add_codex(); installs on first use, points it at lab.model
        lab.model.scripts["job"] = [{"tool": "Bash", "input": {"command": "true"}}, {"text": "Finished."}]
        lab.taskwarden("setup", "claude-code")
        lab.run("claude", "-p", "Do it @@job")            # headless; lab.start(...) does not wait
        pane = lab.terminal("claude")                     # or interactive
        pane.wait_for("❯")
        pane.submit("Do it @@job")
        lab.wait(lambda: lab.alerts, "an alert")          # webhook bodies, as a user would get them

Start everything through the lab, taskwarden too: it ends whatever is left, daemons included. Change
`lab.env` before starting things. For another program, use `lab.link(npm_install(...) / name)`; for
another fake server, `lab.serve(Handler)`; to connect to a server inside, `lab.network.socket()`.
"""

import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from tests.conftest import OUTER_ENV
from tests.live.model import Model
from tests.live.network import Network
from tests.live.programs import program

PATIENCE = 90
API_KEY = "scripted-model-accepts-anything"

CODEX_CONFIG = """\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[projects."{project}"]
trust_level = "trusted"
"""

QWEN_SETTINGS = {
    "security": {"auth": {"selectedType": "openai"}},
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
}


class Lab:
    def __init__(self):
        # Not pytest's tmp_path: the agents' Unix sockets need short paths.
        self.root = Path(tempfile.mkdtemp(prefix="lab")).resolve()
        self.home, self.project, self.bin = (self.root / name for name in ("home", "project", "bin"))
        for folder in (self.home, self.project, self.bin, self.root / "tmp"):
            folder.mkdir()
        self.network = Network()
        self.model = Model()
        self.alerts = []
        self._opened = time.time()
        self._servers = []
        self._started = []
        self.model_url = self.serve(self.model.handler)
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "TMPDIR": str(self.root / "tmp"),
            "TMUX_TMPDIR": str(self.root / "tmp"),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "TASKWARDEN_WEBHOOK_URL": self.serve(_webhook(self.alerts)),
        }
        self.link(Path(sys.executable).with_name("taskwarden"))
        for helper in ("node", "tmux", "git"):
            if found := shutil.which(helper, path=OUTER_ENV["PATH"]):
                self.link(Path(found))

    def link(self, path):
        """Put a program on the lab's PATH."""
        (self.bin / path.name).unlink(missing_ok=True)
        (self.bin / path.name).symlink_to(path)

    def add_claude(self):
        self.link(program("claude"))
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model_url,
            "ANTHROPIC_API_KEY": API_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        no_dialogs = {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "customApiKeyResponses": {"approved": [API_KEY[-20:]]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        (self.home / ".claude.json").write_text(json.dumps(no_dialogs))

    def add_codex(self):
        """Codex skips new hooks unless it is run with `--dangerously-bypass-hook-trust`."""
        self.link(program("codex"))
        self.env["SCRIPTED_API_KEY"] = API_KEY
        (self.home / ".codex").mkdir(exist_ok=True)
        config = CODEX_CONFIG.format(url=self.model_url, project=self.project)
        (self.home / ".codex" / "config.toml").write_text(config)
        self.run("git", "init", "--quiet")

    def add_qwen(self):
        self.link(program("node"))
        self.link(program("qwen"))
        self.env |= {
            "OPENAI_BASE_URL": f"{self.model_url}/v1",
            "OPENAI_API_KEY": API_KEY,
            "OPENAI_MODEL": "qwen3-coder-plus",
        }
        (self.home / ".qwen").mkdir(exist_ok=True)
        (self.home / ".qwen" / "settings.json").write_text(json.dumps(QWEN_SETTINGS, indent=2))

    def add_opencode(self, **more):
        self.link(program("opencode"))
        self.env |= {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model_url}/v1", "apiKey": API_KEY},
            "models": {"qwen3-coder-plus": {}},
        }
        config = {"model": "scripted/qwen3-coder-plus", "provider": {"scripted": provider}, **more}
        folder = self.home / ".config" / "opencode"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "opencode.json").write_text(json.dumps(config))

    def configure(self, text):
        """Write taskwarden's config.toml."""
        (self.home / ".taskwarden").mkdir(mode=0o700, exist_ok=True)
        (self.home / ".taskwarden" / "config.toml").write_text(text)

    def serve(self, handler):
        """Serve HTTP on the agents' loopback, and return the address."""
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler, bind_and_activate=False)
        server.socket.close()
        server.socket = self.network.socket()
        server.socket.bind(("127.0.0.1", 0))
        server.server_activate()
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        self._servers.append(server)
        return f"http://127.0.0.1:{server.socket.getsockname()[1]}"

    def start(self, *command, env=None, **options):
        """Start a command in the project folder, without waiting for it."""
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        options = {"cwd": self.project, **quiet, **options}
        command = [*self.network.prefix, *map(str, command)]
        process = subprocess.Popen(command, env=self.env | (env or {}), text=True, **options)
        self._started.append(process)
        return process

    def run(self, *command, check=True, input="", **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.start(*command, **pipes, **options)
        out, err = process.communicate(input, timeout=PATIENCE)
        assert not (check and process.returncode), f"{command} exited {process.returncode}:\n{out}\n{err}"
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def taskwarden(self, *args, **options):
        """Run a taskwarden command, and return the JSON that it prints."""
        return json.loads(self.run("taskwarden", *args, **options).stdout)

    def tmux(self, *args, **options):
        return self.run("tmux", "-f", "/dev/null", *args, **options).stdout

    def terminal(self, *command):
        """Run a command in a new pane of the lab's own tmux server."""
        size = ("-x", "160", "-y", "50")
        return Pane(self, self.tmux("new-session", "-d", *size, "-P", "-F", "#{pane_id}", *command).strip())

    def wait(self, condition, what, timeout=PATIENCE):
        """Return the condition's first true value. `what` may be a function, to describe a failure."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
            time.sleep(0.2)
        return value

    def close(self):
        self.model.closing.set()
        while survivors := list(self._processes()):
            for process in survivors:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            time.sleep(0.05)
        for process in self._started:
            process.wait()
        for server in self._servers:
            server.shutdown()
            server.server_close()
        self.network.close()
        shutil.rmtree(self.root, ignore_errors=True)

    def _processes(self):
        """What the lab started, directly or not. Daemons leave their parent, so ancestry won't do."""
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if self.network.prefix:
                    ours = self.network.holds(process.pid)
                else:
                    recent = process.create_time() > self._opened - 2
                    ours = recent and process.environ().get("HOME") == str(self.home)
                if ours and process.status() != psutil.STATUS_ZOMBIE:
                    yield process


class Pane:
    def __init__(self, lab, pane_id):
        self.lab = lab
        self.id = pane_id

    @property
    def pid(self):
        return int(self.lab.tmux("display-message", "-p", "-t", self.id, "#{pane_pid}"))

    def screen(self):
        return self.lab.tmux("capture-pane", "-p", "-t", self.id)

    def wait_for(self, text):
        self.lab.wait(lambda: text in self.screen(), lambda: f"{text!r} on this screen:\n{self.screen()}")

    def press(self, *keys):
        self.lab.tmux("send-keys", "-t", self.id, *keys)

    def close(self, dialog, key="Enter"):
        """Claude Code ignores a key that comes in a dialog's first moment."""
        self.wait_for(dialog)
        while dialog in self.screen():
            self.press(key)
            time.sleep(0.5)

    def submit(self, line):
        self.press("-l", line)
        self.wait_for(line)
        time.sleep(0.4)  # both agents take an Enter right after fast typing as part of a paste
        self.press("Enter")


def _webhook(bodies):
    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *args):
            pass

    return Webhook
