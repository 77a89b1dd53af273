"""A real clone with its own taskwarden home, and real worker processes that follow a script."""

import json
import os
import subprocess
import sys
import time

from taskwarden.config.settings import Settings
from taskwarden.team.checkout import Checkout
from taskwarden.warden import Warden
from tests.team.files import write_card

# Runs the task's script for this attempt, or else its script for every attempt, or else does the work.
WORKER = """\
#!/bin/sh
id=${TASKWARDEN_TEAM_TASK:-errand}
cat > "$STAGE/prompt-$id-$TASKWARDEN_TEAM_AGENT"
echo "$id $TASKWARDEN_TEAM_AGENT $$ $PWD" >> "$STAGE/starts"
n=$(grep -c "^$id " "$STAGE/starts")
finish() {
    echo "$id" > "out-$id-$TASKWARDEN_TEAM_AGENT.md"
    taskwarden team done "$id" --summary "made $id" > "$STAGE/reply-$id"
}
await() { until [ -e "$STAGE/$1" ]; do echo .; sleep 0.05; done; }
for script in "$STAGE/act-$id-$n" "$STAGE/act-$id"; do
    if [ -e "$script" ]; then . "$script"; exit; fi
done
[ "$id" = errand ] || finish
"""
# Housekeeping that a repository which lives for seconds has no use for.
QUICK_GIT = "[maintenance]\nauto = false\n[receive]\nautogc = false\n"


class Clone:
    def __init__(self, stage, name, *, remote=True):
        self.stage, self.root, self.remote = stage, stage / name, stage / "remote.git"
        self.home = stage / f"{name}-home"
        self.home.mkdir()
        self.env = {
            "HOME": str(self.home),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "STAGE": str(stage),
            "TASKWARDEN_HOME": str(self.home / "warden"),
            "TASKWARDEN_AUTOSTART": "0",
        }
        (self.home / ".gitconfig").write_text(QUICK_GIT)
        self.processes, self.wardens = [], []
        self.root.mkdir()
        if remote and self.remote.exists():
            self.git("clone", "-q", str(self.remote), ".")
        else:
            self.git("init", "-q", "-b", "main")
        if remote and not self.remote.exists():
            self.git("init", "-q", "--bare", "-b", "main", str(self.remote))
            self.git("remote", "add", "origin", str(self.remote))
        self.git("config", "user.name", "owner")
        self.git("config", "user.email", "owner@example.com")
        (stage / "worker").write_text(WORKER)
        (stage / "worker").chmod(0o755)
        self.configure()

    def configure(self, agents=("coder", "writer"), extra="", **settings):
        """`agents` are names, or a mapping from each name to its settings."""
        lines = ["timezone = '+08:00'", "[team]"]
        lines += [f"{key} = {json.dumps(value)}" for key, value in ({"start_gap": 0} | settings).items()]
        for name in agents:
            own = agents[name] if isinstance(agents, dict) else {}
            own = own if "kind" in own else {"command": [str(self.stage / "worker")], **own}
            lines += [
                f'[team.agents."{name}"]',
                *(f"{key} = {json.dumps(value)}" for key, value in own.items()),
            ]
        (self.home / "warden").mkdir(exist_ok=True)
        (self.home / "warden" / "config.toml").write_text("\n".join([*lines, extra]))

    def checkout(self, ahead=0, **env):
        """For calls in this process, with a clock that is `ahead` seconds fast."""
        self.wardens.append(Warden(Settings(self.env | env), lambda: time.time() + ahead))
        return Checkout(self.root, self.wardens[-1])

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.root, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    def publish(self, message="Plan the work"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        if self.git("remote"):
            self.git("push", "-q", "-u", "origin", "main")

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def add(self, name, act=None, **fields):
        """`act` is a shell script for every attempt, or a list with one for each of the first attempts."""
        scripts = {f"-{n}": one for n, one in enumerate(act, 1)} if isinstance(act, list) else {"": act}
        for suffix, script in scripts.items():
            if script:
                (self.stage / f"act-{name}{suffix}").write_text(script)
        return write_card(self.root, name, **fields)

    def card(self, name, folder="tasks"):
        return json.loads((self.root / f".agent-coordination/{folder}/task-{name}.json").read_bytes())

    def change(self, name, **fields):
        write_card(self.root, name, **self.card(name) | fields)

    def shared(self, *args):
        return self.git("--git-dir", str(self.remote), "-c", "core.quotePath=false", *args)

    def shared_card(self, name):
        return json.loads(self.shared("show", f"main:.agent-coordination/tasks/task-{name}.json"))

    def shared_files(self):
        return self.shared("ls-tree", "-r", "--name-only", "main").splitlines()

    def start(self, *args, **env):
        command = [sys.executable, "-m", "taskwarden", *args]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.processes.append(
            subprocess.Popen(command, cwd=self.root, env=self.env | env, text=True, **pipes)
        )
        return self.processes[-1]

    def team(self, *args, code=0, **env):
        return self.reply(self.start("team", *args, **env), code)

    def reply(self, process, code=0):
        out, err = process.communicate(timeout=150)
        assert process.returncode == code, out + err
        assert "Traceback" not in err
        return json.loads(out)

    def starts(self):
        """The task, agent, pid and folder of each worker that any clone has started."""
        log = self.stage / "starts"
        return [line.split(" ", 3) for line in log.read_text().splitlines()] if log.exists() else []

    def order(self):
        return [start[0] for start in self.starts()]

    def told(self):
        """The team's alerts, from the signal files."""
        signals = (json.loads(file.read_bytes()) for file in (self.home / "warden").glob("signals/*.json"))
        return sorted((one["type"], one["task_id"]) for one in signals if one["type"].startswith("team_"))

    def close(self):
        for process in self.processes:
            if process.poll() is None:
                process.terminate()
                process.communicate()
        for warden in self.wardens:
            warden.close()


def actions(card):
    return [entry["action"] for entry in card["audit"]]
