"""Has a released taskwarden write what users keep, and saves it as text for the tests in this folder.

python -m tests.released.make /path/to/the/release/bin/taskwarden tests/released/format-N
"""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests import postgres
from tests.support import Receiver

CONFIG = """\
host = "laptop"
timezone = "+08:00"

[wake.commands]
ring = ["true"]

[team]
checkouts = ["~/project"]

[team.agents.coder]
kind = "pull"
"""
KEPT_FILES = (
    ".taskwarden/config.toml",
    ".taskwarden/*.sh",
    ".taskwarden/*-folders.json",
    ".claude/settings.json*",
    ".codex/hooks.json",
    "project/.agent-coordination/taskwarden.json",
    "project/.agent-coordination/tasks/*.json",
    "project/open-questions/*",
)
HOST = Path(__file__).parents[1] / "agents" / "openclaw" / "host.mjs"


class User:
    """Uses the release through its commands alone, so that this file suits any release."""

    def __init__(self, program, home, url=""):
        self.program, self.home, self.spool = program, home, home / ".taskwarden" / "spool"
        self.env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "TASKWARDEN_AUTOSTART": "0"}
        self.env |= {"TASKWARDEN_DATABASE_URL": url, "LANG": "C.UTF-8"}
        (home / ".taskwarden").mkdir(parents=True)
        (home / ".taskwarden" / "config.toml").write_text(CONFIG)
        (home / "project").mkdir()

    def call(self, *command, stdin="", **env):
        options = {"env": self.env | env, "cwd": self.home / "project", "encoding": "utf-8"}
        return subprocess.run(command, input=stdin, capture_output=True, check=True, **options).stdout

    def __call__(self, *arguments, **options):
        return self.call(self.program, *arguments, **options)

    def hook(self, agent, event, **fields):
        payload = {"session_id": "s1", "hook_event_name": event, "cwd": "/srv/shop", **fields}
        self("hook", agent, stdin=json.dumps(payload), CLAUDE_CODE_ENTRYPOINT="cli")


def ended_tasks(user):
    """One alert that was refused for good, one that is being retried, and one that nobody has tried."""
    user("init", "done", "迁移订单表", "coder", "--steps", "dump,load")
    user("checkpoint", "done", "dump", "done", "--note", "12 tables")
    user("tool-call", "done", "Bash", "--args", '{"command": "psql -f orders.sql"}', "--result", "COPY 40")
    user("complete", "done", "--output", "40 rows moved")
    with Receiver() as webhook:
        for task_id, webhook.status in (("refused", 404), ("retried", 503), ("untried", None)):
            user("init", task_id, "Deploy the API", "ops")
            user("fail", task_id, "Error: disk full")
            if webhook.status:
                user("watchdog", TASKWARDEN_WEBHOOK_URL=webhook.url)


def running_tasks(user):
    user("init", "parent", "Ship the release", "lead", "--steps", "build,publish")
    user("init", "child", "Build the wheel", "coder", "--parent", "parent")
    user("progress", "parent", "--subtask", "build=in_progress", "--next-action", "publish it")
    user("heartbeat", "parent", "--status", "waiting", "--wait-for", "child", "--via", "command:ring")
    user("init", "paused", "Crawl the docs", "crawler")
    user("pause", "paused")
    user("heartbeat", "chat", "--status", "working", TASKWARDEN_REQUESTER="agent:main:main")
    for agent in ("claude-code", "codex"):
        user.hook(agent, "UserPromptSubmit", prompt="Fix the build")
    user.hook("claude-code", "SubagentStart", agent_id="a1", agent_type="Explore")
    user("list")


def team(user):
    user.call("git", "init", "-q", "-b", "main")
    user("team", "init")
    user.call("git", "add", "-A")
    user.call("git", "-c", "user.name=owner", "-c", "user.email=owner@example.com", "commit", "-qm", "init")
    for title, more in (("Plan", ()), ("Ask", ()), ("Write", ()), ("Publish", ("--depends-on", "003"))):
        user("team", "add", title, "--assign", "coder", *more)
    user("team", "claim", "001", "--agent", "coder")
    user("team", "done", "001", "--summary", "the plan")
    user("team", "block", "002", "--reason", "Which region?")
    user("team", "claim", "003", "--agent", "coder")


def subagent_entries(user, plugin):
    """What the plugin spools for a subagent's start, and then for its end."""
    child, owner = "agent:main:subagent:c1", {"requesterSessionKey": "agent:main:main"}
    spawned = {"runId": "r1", "childSessionKey": child, "label": "Read the logs"}
    reply = {"phase": "end", "executionSettled": True, "terminalReply": {"text": "No errors"}}
    ended = {"sessionKey": child, "runId": "r1", "stream": "lifecycle", "data": reply}
    records = [
        {"hook": "subagent_spawned", "event": spawned, "ctx": owner},
        {"hook": "wait", "event": 500},
        {"hook": "onAgentEvent", "event": ended},
    ]
    lines = "\n".join(json.dumps(record | {"at": round(time.time() * 1000)}) for record in records)
    user.call(shutil.which("node"), HOST, plugin, stdin=lines, TASKWARDEN_HOME=str(user.spool.parent))
    files = sorted(user.spool.glob("openclaw.*"), key=os.path.getmtime)
    return [(file.name, file.read_bytes(), file.unlink())[:2] for file in files]


def spool_entries(user):
    """A hook payload of each agent, and a report that met an outage."""
    user.hook("claude-code", "SubagentStop", agent_id="a1", last_assistant_message="It is in setup.py")
    user.hook("codex", "Stop", last_assistant_message="Fixed.")
    nowhere = f"postgresql://warden@127.0.0.1:{postgres.free_port()}/postgres"
    user("checkpoint", "child", "compile", "done", TASKWARDEN_DATABASE_URL=nowhere)


def sqlite_dump(path):
    """Without the search index's inner tables, which its triggers fill again."""
    db = sqlite3.connect(path)
    schema = db.execute("SELECT name, type, sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
    schema = [row for row in schema if not re.match(r"digest_(terms|pieces)_", row[0])]
    lines = [f"{sql};" for _, _, sql in schema]
    for name in (name for name, kind, sql in schema if kind == "table" and "VIRTUAL" not in sql):
        rows = db.execute(f"SELECT * FROM {name}")
        lines += [f"INSERT INTO {name} VALUES ({', '.join(map(literal, row))});" for row in rows]
    return "\n".join(lines) + "\n"


def literal(value):
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else repr(value)


def postgres_dump(url):
    command = [f"{postgres.programs()}/pg_dump", "--inserts", "--no-owner", url]
    text = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    lines = (line for line in text.splitlines() if not re.match(r"$|--|SET |\\|.*set_config", line))
    return "\n".join(lines).replace("public.", "") + "\n"


def main(program, target, scratch, server):
    python = Path(program).read_text().splitlines()[0].removeprefix("#!")
    where = "import taskwarden; print(*taskwarden.__path__)"
    package = subprocess.check_output([python, "-P", "-c", where], text=True).strip()
    user, other = User(program, scratch / "a"), User(program, scratch / "b", server.url)
    start, end = subagent_entries(user, next(Path(package).rglob("progress-monitor/index.js")))
    team(user)
    for each in (other, user):
        ended_tasks(each)
        each.spool.mkdir(exist_ok=True)
        (each.spool / start[0]).write_bytes(start[1])
        running_tasks(each)
    (user.home / ".claude").mkdir()
    (user.home / ".claude" / "settings.json").write_text('{"model": "opus"}\n')
    user("setup", "claude-code")
    user("setup", "codex")
    (user.spool / end[0]).write_bytes(end[1])
    spool_entries(user)

    def save(name, text):
        for real, placeholder in ((python, "@PYTHON@"), (user.home, "@HOME@"), (other.home, "@HOME@")):
            text = text.replace(str(real), placeholder)
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_text(text, encoding="utf-8")

    save("sqlite.sql", sqlite_dump(user.home / ".taskwarden" / "taskwarden.db"))
    save("postgres.sql", postgres_dump(server.url))
    entries = [(file.stat().st_mtime, file.name, file.read_text()) for file in user.spool.iterdir()]
    save("spool.jsonl", "".join(json.dumps(entry) + "\n" for entry in sorted(entries)))
    for file in (file for pattern in KEPT_FILES for file in user.home.glob(pattern)):
        # No tool should take these folders for its own.
        name = re.sub(r"(^|/)\.", r"\1dot-", file.relative_to(user.home).as_posix())
        save(f"home/{name}", file.read_text(encoding="utf-8"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, postgres.Server() as database:
        main(sys.argv[1], Path(sys.argv[2]), Path(folder), database)
