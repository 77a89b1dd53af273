"""Agents, channels and routes from outside the package, through the installed command."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from taskwarden import registry
from taskwarden.agents.base import Agent
from taskwarden.agents.route import Route
from taskwarden.notify.channel import Channel
from taskwarden.store import spool
from tests import manual
from tests.support import until, write_config
from tests.team.conftest import clone as clone
from tests.team.conftest import new_clone as new_clone
from tests.test_docs import blocks

CONTRIBUTING = manual.ROOT / "CONTRIBUTING.md"
[TOY_PLUGIN], [TOY_CONFIG] = blocks(CONTRIBUTING, "python"), blocks(CONTRIBUTING, "ini")

# An agent that has no hooks of the usual shape, and a route that belongs to no agent.
JOBS_PLUGIN = """
import json
from pathlib import Path

from taskwarden.agents.base import Agent
from taskwarden.agents.route import Route
from taskwarden.config.checker import Table
from taskwarden.core.events import End, Open
from taskwarden.core.states import Status

AGENTS = {"night-jobs": "jobs:Jobs"}
ROUTES = {"drop": "jobs:Drop"}


class JobsSettings(Table, table="night_jobs"):
    crashes: str = ""


class Jobs(Agent):
    @classmethod
    def settings_class(cls):
        return JobsSettings

    def read(self, entry, ledger):
        job = json.loads(entry.data)
        ledger.apply(Open(job["id"], entry.at, job["goal"], self.name))

    def poll(self, warden):
        for file in Path(warden.settings.section(JobsSettings).crashes).glob("*.crash"):
            with warden.ledger() as ledger:
                ledger.apply(End(file.stem, warden.now(), Status.FAILED, "it crashed"))
            file.unlink()
        return 0.1


class DropSettings(Table, table="wake.drop"):
    folder: str = ""


class Drop(Route):
    target = ":NAME"

    @classmethod
    def settings_class(cls):
        return DropSettings

    def send(self, wakeup):
        Path(wakeup.settings.section(DropSettings).folder, wakeup.target).write_text(wakeup.text)
        return "dropped"
"""


@pytest.fixture
def outside(env, tmp_path):
    """A folder on PYTHONPATH and PATH, with the toy's plugin and its program."""
    (folder := tmp_path / "outside").mkdir()
    (folder / "taskwarden_toy.py").write_text(TOY_PLUGIN)
    (folder / "toy").write_text(f"#!{sys.executable}\n{Path(__file__).with_name('toy_agent.py').read_text()}")
    (folder / "toy").chmod(0o755)
    env |= {"PYTHONPATH": str(folder), "PATH": f"{folder}:{env['PATH']}"}
    return folder


def text_of(path):
    return path.read_text() if path.exists() else ""


def checks(cli):
    return {check["name"]: check for check in json.loads(cli.run("doctor", "--json").stdout)["checks"]}


def test_a_plugins_agent_is_set_up_watched_woken_and_reported_through_its_channel(
    database, outside, cli, env
):
    home = Path(env["HOME"])
    write_config(env, TOY_CONFIG)
    assert cli.run("setup").returncode == 0  # it finds the toy by itself
    assert "taskwarden-toy.sh" in (home / ".toy/hooks.json").read_text()
    cli.watch()

    prompt = "taskwarden heartbeat --status waiting --wake-in 1s --message 等构建"
    cli.started.append(toy := subprocess.Popen(["toy", "chat", "one"], env=env, stdin=subprocess.PIPE))
    toy.stdin.write(prompt.encode())
    toy.stdin.close()
    assert "[taskwarden #1] Task toy-one" in until(lambda: text_of(home / ".toy/one.read"))
    until(lambda: "confirmed" in cli.run("trace", "toy-one").stdout)
    assert "toy send" in cli.run("trace", "toy-one").stdout
    assert checks(cli)["toy hooks"]["ok"]

    # Its death in the middle of a turn is a failure.
    cli.started.append(toy := subprocess.Popen(["toy", "chat", "two"], env=env, stdin=subprocess.PIPE))
    toy.stdin.write(b"sleep 1; kill -9 $PPID")
    toy.stdin.close()
    assert "kill -9" in until(lambda: "toy-two" in (told := text_of(home / "alerts.txt")) and told)
    status = cli("status", "toy-two")
    assert (status["agent"], status["status"]) == ("toy", "failed")

    assert cli.run("setup", "toy", "--remove").returncode == 0
    assert "taskwarden" not in text_of(home / ".toy/hooks.json")


def test_a_plugins_agent_takes_a_payload_through_the_hook_command(outside, cli, env):
    write_config(env, TOY_CONFIG)
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": "Fix the build"}
    done = cli.run("hook", "toy", input=json.dumps(payload))
    assert (done.returncode, done.stdout) == (0, "")
    assert cli("status", "toy-one")["goal"] == "Fix the build"


def test_a_plugins_agent_works_in_a_team(outside, env, clone):
    clone.env |= {key: env[key] for key in ("PATH", "PYTHONPATH")}
    config = clone.home / "warden/config.toml"
    config.write_text('plugins = ["taskwarden_toy"]\n[team.agents.coder]\nkind = "toy"\n')
    clone.add("a")
    clone.publish()
    assert clone.start("setup", "toy").wait() == 0
    clone.team("run")
    assert clone.shared_card("a")["status"] == "completed"
    assert "made.md" in clone.shared_files()


def test_a_running_daemon_takes_up_a_plugin_that_reads_polls_and_wakes(outside, cli, env, webhook):
    (outside / "jobs.py").write_text(JOBS_PLUGIN)
    cli.watch()
    write_config(
        env, f'plugins = ["jobs"]\n[night-jobs]\ncrashes = "{outside}"\n[wake.drop]\nfolder = "{outside}"'
    )
    (folder := Path(env["TASKWARDEN_HOME"], "spool")).mkdir(exist_ok=True)
    (folder / ".draft").write_text('{"id": "backup", "goal": "Copy the disk"}')
    (folder / ".draft").rename(folder / "night-jobs.1")
    assert cli("status", "backup")["agent"] == "night-jobs"

    cli("heartbeat", "backup", "--status", "waiting", "--wake-in", "1s", "--via", "drop:note")
    assert "Task backup" in until(lambda: text_of(outside / "note"))
    (outside / "backup.crash").touch()
    assert "it crashed" in json.dumps(webhook.wait("failed", "backup"))


def test_a_process_that_is_older_than_a_plugin_still_takes_in_its_payloads(outside, env, warden, monkeypatch):
    (outside / "jobs.py").write_text(JOBS_PLUGIN)
    monkeypatch.syspath_prepend(outside)
    write_config(env, 'plugins = ["jobs"]')
    spool.write(warden.settings.spool_dir, "night-jobs", '{"id": "backup", "goal": "Copy"}', warden.now())
    warden.drain()
    assert warden.get("backup").goal == "Copy"


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        ("import nothing_like_it", "ModuleNotFoundError"),
        ("def (", "SyntaxError"),
        ("x = 1", "has no AGENTS, CHANNELS or ROUTES"),
        ("AGENTS = ['mine']", "must be a dict"),
        ("AGENTS = {'mine': object}", "must be a dict"),
        ("AGENTS = {'codex': 'mine:X'}", "'codex' is taken"),
        ("CHANNELS = {'people': 'mine:X'}", "'people' is taken"),
        ("ROUTES = {'auto': 'mine:X'}", "'auto' is taken"),
        ("AGENTS = {'My Agent; rm': 'mine:X'}", "a-z, 0-9 and - only"),
        ("AGENTS = {'a.b': 'mine:X'}", "a-z, 0-9 and - only"),
        ("CHANNELS = {'a-b': 'mine:X'}", "a-z, 0-9 and _ only"),
    ],
)
def test_a_plugin_that_cannot_be_used_is_refused_with_the_cause(outside, cli, env, module, cause):
    (outside / "mine.py").write_text(module)
    write_config(env, 'plugins = ["mine"]')
    error = cli.refused("list")
    assert "config.toml" in error
    assert cause in error


def test_a_class_that_cannot_be_loaded_stops_no_other(outside, cli, env, webhook):
    tables = ("AGENTS = {'a': 'gone:A'}", "CHANNELS = {'c': 'gone:C'}", "ROUTES = {'r': 'gone:R'}")
    (outside / "mine.py").write_text("\n".join(tables))
    write_config(env, 'plugins = ["mine"]')
    cli.watch()
    cli("init", "job", "Build it", "coder")
    cli("heartbeat", "job", "--status", "working")
    cli("fail", "job", "No disk")
    webhook.wait("failed", "job")
    problems = " ".join(check["detail"] for check in checks(cli).values() if not check["ok"])
    assert [path for path in ("gone:A", "gone:C", "gone:R") if path not in problems] == []


SLIPS = {
    "not an agent": "class A:\n    def __init__(self, name): self.name = name",
    "no name taken": "A.__init__ = lambda self: None",
    "name not kept": "A.__init__ = lambda self, name: None",
    "no such agent": "del A",
    "no such channel": "del C",
    "no classmethod": "A.settings_class = C.settings_class = lambda self: None",
    "every method raises": "for method in METHODS: setattr(A, method, fail)",
    "every method returns None": "for method in METHODS: setattr(A, method, lambda *values: None)",
    "a poll that hangs": "A.poll = lambda self, warden: time.sleep(600)",
    "a poll that exits": "A.poll = lambda self, warden: sys.exit(3)",
    "reaches raises": "C.reaches = C.send = fail; C.secrets = [None]",
    "a channel with another's name": "C.name = 'webhook'",
    "not a channel": "C.configured = lambda settings: [object()]",
    "a route that cannot send": "class R(Route): pass",
}
SLIPPING_PLUGIN = """
import sys, time
from taskwarden.agents.base import Agent
from taskwarden.agents.route import Route
from taskwarden.config.channels import ChannelSettings
from taskwarden.config.checker import Table
from taskwarden.notify.channel import Channel

AGENTS, CHANNELS, ROUTES = {"mine": "mine:A"}, {"mine": "mine:C"}, {"my-route": "mine:R"}
METHODS = [name for name in vars(Agent) if callable(vars(Agent)[name]) and name not in ("__init__", "has")]

def fail(*values): raise KeyError("oops")
class Own(Table, table="mine"): pass
class Its(ChannelSettings, table="notify.mine"): pass
class A(Agent):
    settings_class = classmethod(lambda cls: Own)
class C(Channel):
    settings_class = classmethod(lambda cls: Its)
    configured = classmethod(lambda cls, settings: [cls()])
    def send(self, message): pass
class R(Route):
    def send(self, wakeup): return "sent"
"""


@pytest.mark.trial
@pytest.mark.parametrize("slip", SLIPS)
def test_a_plugins_slip_harms_no_other_task_and_shows_no_traceback(outside, cli, env, webhook, slip):
    (outside / "mine.py").write_text(SLIPPING_PLUGIN + SLIPS[slip])
    write_config(env, 'plugins = ["mine"]\n[mine]\n[notify.mine]\n[wake.commands]\nnote = ["tee", "woken"]')
    cli("init", "job", "Build it", "coder", "--notify-user", "mychat:someone")
    Path(env["TASKWARDEN_HOME"], "spool").mkdir(exist_ok=True)
    Path(env["TASKWARDEN_HOME"], "spool/mine.1").touch()
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Fix the build"}
    cli.run("hook", "codex", input=json.dumps(prompt))
    assert cli("status", "codex-s")["goal"] == "Fix the build"

    cli("heartbeat", "job", "--status", "waiting", "--via", "command:note")
    cli("wake", "job")
    assert "Task job" in Path(env["TASKWARDEN_HOME"], "woken").read_text()
    assert "is not a route" in cli.refused("wake", "job", "--via", "nothing")
    cli("fail", "job", "No disk")
    cli("fail", "codex-s", "No disk")
    cli("watchdog")
    assert {body["task_id"] for body in webhook.bodies if body["type"] == "failed"} == {"job", "codex-s"}
    assert checks(cli)["store"]["ok"]
    assert "codex" in cli.run("setup", "--dry-run").stdout


def test_a_plugins_broken_launcher_holds_up_no_other_member(outside, env, clone):
    (outside / "mine.py").write_text(SLIPPING_PLUGIN + "A.launcher = fail")
    clone.env["PYTHONPATH"] = env["PYTHONPATH"]
    clone.configure({"coder": {}, "writer": {"kind": "mine"}})
    config = clone.home / "warden/config.toml"
    config.write_text(f'plugins = ["mine"]\n{config.read_text()}')
    clone.add("a", assigned_to="writer")
    clone.add("b", assigned_to="coder")
    clone.publish()
    assert "oops" in "".join(clone.start("team", "run").communicate())
    assert clone.shared_card("b")["status"] == "completed"


def test_a_misspelt_key_in_a_plugins_table_is_named(outside, cli, env):
    write_config(env, TOY_CONFIG.replace("path", "pth"))
    assert "'notify.textfile.pth'" in cli.refused("list")


@pytest.mark.parametrize(
    ("table", "base"), [(registry.AGENTS, Agent), (registry.CHANNELS, Channel), (registry.ROUTES, Route)]
)
def test_each_line_of_the_registry_leads_to_a_class_of_its_kind(table, base):
    assert [name for name, path in table.items() if not issubclass(registry.load(path), base)] == []


def test_each_table_is_registered_under_the_name_that_its_class_has():
    assert {name: registry.load(path)._table for name, path in registry.TABLES.items()} == {
        name: name for name in registry.TABLES
    }


def test_a_channel_and_its_table_agree_on_whether_it_is_personal():
    for name, path in registry.CHANNELS.items():
        if table := registry.TABLES.get(f"notify.{name}"):
            assert registry.load(table)._personal == registry.load(path).personal, name


def test_loading_every_agent_imports_none_of_their_parts():
    script = (
        "import sys; from taskwarden.registry import *; Registry().loadable_agents(); print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    modules = [name for name in imported if name.startswith("taskwarden.agents.") and name.count(".") > 2]
    assert {name.rpartition(".")[2] for name in modules} == {"agent"}
