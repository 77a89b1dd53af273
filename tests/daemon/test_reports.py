"""Reports that are handed to the daemon have the same outcome as those that a command stores itself."""

import os
import random
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing

import pytest

from taskwarden.config.settings import Settings
from taskwarden.core.errors import Unavailable
from taskwarden.core.events import Checkpoint, Open, ToolCall
from taskwarden.store import tasks
from taskwarden.system import report_socket
from taskwarden.warden import Warden
from tests.support import TASKWARDEN, until, write_config

REPORTS = [
    ["checkpoint", "t", "设计", "done", "--note", "password=hunter2hunter2"],
    ["checkpoint", "t", "other\x9b\udcff", ""],
    ["tool-call", "t", "Bash", "--args", '{"command": "ls"}', "--result", "x" * 100_000],
    ["tool-call", "t", "Bash", "--args", "not JSON", "--error", "denied", "--context", "--"],
    ["tool-call", "t", "Bash", "--error", "--json"],
    ["checkpoint", "ended", "1", "done"],
    ["checkpoint", "missing", "1", "done"],
    ["tool-call", "a/b", "Bash"],
]


def was_handed(env, *words):
    """Whether the command got by without opening the store."""
    command = [sys.executable, "-X", "importtime", TASKWARDEN, *words]
    return "taskwarden.warden" not in subprocess.run(command, env=env, capture_output=True, text=True).stderr


def serving(cli, env):
    daemon = cli.watch(env=env)
    cli("init", "probe", "goal", "coder", env=env)
    until(lambda: was_handed(env, "checkpoint", "probe", "a", "b"))
    return daemon


def history(env, task_id):
    with closing(Warden(Settings(env))) as warden:
        warden.drain()
        return [line[1:] for line in tasks.history(warden.db, task_id) if line.kind != "result"]


def test_replies_refusals_and_histories_are_the_same(cli, env):
    outcomes = []
    for name in ("alone", "with a daemon, in a folder whose name is too long for a socket " + "x" * 60):
        own = env | {"TASKWARDEN_HOME": f"{env['HOME']}/{name}"}
        if name != "alone":
            serving(cli, own)
        for words in (
            ["init", "t", "g", "a", "--steps", "设计"],
            ["init", "ended", "g", "a"],
            ["cancel", "ended"],
        ):
            cli(*words, env=own)
        done = [cli.run(*words, env=own) for words in REPORTS]
        warnings = [one.stderr * ("no daemon" not in one.stderr) for one in done]
        outcomes.append(
            [
                [(one.returncode, one.stdout) for one in done],
                warnings,
                history(own, "t"),
                history(own, "ended"),
            ]
        )
    assert outcomes[0] == outcomes[1]


def test_other_settings_are_not_the_daemons_business(database, cli, env):
    serving(cli, env)
    elsewhere = {"TASKWARDEN_DATABASE_URL": "postgresql://127.0.0.1:1/other"}
    assert cli("checkpoint", "probe", "a", "b", env=elsewhere)["spooled"]
    write_config(env, "timeout = ")
    assert "config.toml" in cli.run("checkpoint", "probe", "a", "b").stderr


def test_a_stopped_reporter_and_nonsense_hold_up_nobody(cli, env):
    serving(cli, env)
    with socket.socket(socket.AF_UNIX) as stopped:
        report_socket.reach(env["TASKWARDEN_HOME"], stopped.connect)
        stopped.sendall(b"50\ncheckpoint")
        for nonsense in ([], ["checkpoint", "soon", ""], ["checkpoint", "1", "", "task_id"], ["x", "1", ""]):
            assert report_socket.ask(env["TASKWARDEN_HOME"], nonsense) == b""
        until(lambda: was_handed(env, "checkpoint", "probe", "a", "b"))


def test_a_daemon_that_thaws_does_not_store_a_report_again(cli, env):
    daemon = serving(cli, env)
    cli("init", "t", "goal", "coder")
    with closing(Warden(Settings(env))) as warden, warden.ledger():  # so that it is stopped without the lock
        daemon.send_signal(signal.SIGSTOP)
        os.waitpid(daemon.pid, os.WUNTRACED)
    assert cli("tool-call", "t", "Bash")["call_count"] == 1
    daemon.send_signal(signal.SIGCONT)
    until(lambda: was_handed(env, "checkpoint", "probe", "a", "b"))
    assert [kind for kind, _ in history(env, "t")] == ["open", "tool_call"]


def test_a_repeated_report_is_stored_once_even_through_the_spool(database, warden, clock):
    first = Checkpoint("t", clock.advance(1), "plan", "done")
    warden.apply(Open("t", 0, "goal", "coder"), first)
    warden.apply(*(ToolCall("t", clock.advance(1), "Bash", n) for n in range(300)))
    warden.report(first, repeated=True)
    warden.defer(first, Unavailable("down"), repeated=True)
    warden.report(Checkpoint("t", first.at + 0.5, "new", "done"), repeated=True)
    assert [line.data["step"] for line in tasks.history(warden.db, "t", kind="checkpoint")] == ["plan", "new"]


@pytest.mark.trial
def test_each_acknowledged_report_is_stored_once_while_daemons_are_killed(database, cli, env):
    cli("init", "t", "goal", "coder")
    script = (
        'n=0; until [ -e stop ]; do n=$((n + 1)); "$0" tool-call t "$1-$n" >/dev/null || exit; done; echo $n'
    )
    options = {"env": env, "cwd": env["HOME"], "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    agents = [subprocess.Popen(["sh", "-c", script, TASKWARDEN, name], **options) for name in "abc"]
    chance = random.Random(1)
    try:
        for _ in range(5):
            daemon = cli.watch()
            time.sleep(chance.uniform(0.3, 0.8))
            daemon.kill()
            daemon.wait()
    finally:
        open(f"{env['HOME']}/stop", "w").close()
        counts = [int(agent.communicate()[0]) for agent in agents]
    sent = [f"{name}-{n + 1}" for name, count in zip("abc", counts, strict=True) for n in range(count)]
    assert sorted(data["tool"] for kind, data in history(env, "t") if kind == "tool_call") == sorted(sent)
