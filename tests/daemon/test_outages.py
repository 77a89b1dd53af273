"""Our own trouble is told once, deaths are told meanwhile, and the daemon mends what it can."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import taskwarden
from taskwarden.system import daemon_contact
from tests import postgres
from tests.support import Receiver, gone, until, write_config

pytestmark = pytest.mark.trial

PACKAGE = Path(taskwarden.__file__).parent


@pytest.fixture
def home(env):
    return Path(env["TASKWARDEN_HOME"])


@pytest.fixture
def agent():
    """A process to die."""
    with subprocess.Popen(["sleep", "600"]) as process:
        yield process
        process.kill()


def end(process):
    process.kill()
    process.wait()


def notices(webhook):
    return [body["text"] for body in webhook.bodies if body["type"] == "watcher"]


def heard(webhook, words):
    return until(lambda: [text for text in notices(webhook) if words in text])


def watched(home):
    """Once the daemon has finished a scan that began after now."""
    for _ in "12":
        beat = daemon_contact.last_beat(str(home))
        until(
            lambda beat=beat: daemon_contact.send(str(home)) and daemon_contact.last_beat(str(home)) != beat
        )


def settled(cli):
    """Whatever the store was going to send has been sent."""
    until(lambda: not cli("notify", "list", "--status", "pending")["deliveries"])


def hook(cli, event, agent, **fields):
    payload = json.dumps({"session_id": "s", "hook_event_name": event, **fields})
    assert cli.run("hook", "claude-code", input=payload, env={"CLAUDE_PID": agent.pid}).returncode == 0


def test_a_stopped_writer_holds_up_no_alert_and_none_comes_twice(cli, env, home, webhook, agent):
    cli.watch()
    cli("init", "dies", "goal", "agent", "--pid", agent.pid)
    cli("init", "fails", "goal", "agent")
    cli("init", "stalls", "goal", "agent", "--stale-threshold", "5", "--timeout", "1h")
    hook(cli, "UserPromptSubmit", agent, prompt="go")
    watched(home)
    with closing(sqlite3.connect(home / "taskwarden.db", timeout=30)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        hook(cli, "Stop", agent, last_assistant_message="done")
        hook(cli, "SessionEnd", agent, reason="other")
        end(agent)
        heard(webhook, "locked")
        assert cli("fail", "fails", "the tests are red")["spooled"]
        for type, task_id in (("failed", "dies"), ("failed", "fails"), ("stale", "stalls")):
            webhook.wait(type, task_id)
    heard(webhook, "works again")
    until(lambda: cli("status", "stalls")["state"] == "stalled")
    settled(cli)
    assert sorted(webhook.types()) == ["failed", "failed", "stale", "watcher", "watcher"]
    statuses = [cli("status", task_id)["status"] for task_id in ("dies", "fails", "claude-s")]
    assert statuses == ["failed", "failed", "completed"]


def test_a_frozen_database_holds_up_neither_run_nor_its_alert(
    postgres_server, cli, env, home, webhook, agent
):
    with postgres.Server("fsync=off") as server:
        env["TASKWARDEN_DATABASE_URL"] = server.url
        cli.watch()
        cli("init", "dies", "goal", "agent", "--pid", agent.pid)
        run = cli.start("run", "--id", "r", "--", "sh", "-c", "echo up; read x; exit 3", stdin=-1, stdout=-1)
        run.stdout.readline()
        watched(home)
        master = psutil.Process(int(Path(server.folder, "data/postmaster.pid").read_text().split()[0]))
        master.suspend()
        frozen = [master, *master.children()]
        try:
            for process in frozen:
                process.suspend()
            end(agent)
            run.stdin.close()
            assert run.wait(60) == 3
            webhook.wait("failed", "r"), webhook.wait("failed", "dies"), heard(webhook, "cannot be used")
        finally:
            for process in frozen:
                process.resume()
        heard(webhook, "works again")
        settled(cli)
        assert sorted(webhook.types()) == ["failed", "failed", "watcher", "watcher"]
        assert cli("status", "r")["status"] == "failed"


def test_alerts_leave_when_the_database_has_no_connection_left(
    postgres_server, cli, env, home, webhook, agent
):
    import psycopg

    with postgres.Server("fsync=off", "max_connections=20", "superuser_reserved_connections=0") as server:
        env["TASKWARDEN_DATABASE_URL"], taken = server.url, []
        cli.watch()
        cli("init", "dies", "goal", "agent", "--pid", agent.pid)
        watched(home)
        with pytest.raises(psycopg.OperationalError):
            taken.extend(psycopg.connect(server.url) for _ in range(99))
        end(agent)
        assert webhook.wait("failed", "dies")
        for connection in taken:
            connection.close()


@pytest.mark.parametrize("how", ["moved aside", "an older backup", "overwritten"])
def test_running_tasks_are_carried_into_a_replaced_store(cli, home, webhook, agent, how):
    store, backup = home / "taskwarden.db", home / "backup.db"
    cli.watch()
    cli("backup", backup)
    cli("init", "t", "goal", "agent", "--pid", agent.pid)
    time.sleep(1.2 * (how == "overwritten"))  # for a whole round
    watched(home)
    if how == "overwritten":
        shutil.copyfile(backup, store)
    else:
        store.rename(home / "old.db") if how == "moved aside" else backup.rename(store)
    heard(webhook, "replaced")
    assert cli("checkpoint", "t", "a", "running")["ok"]
    end(agent)
    webhook.wait("failed", "t")
    assert webhook.types() == ["watcher", "failed"]


def test_a_deleted_home_is_told_and_not_brought_back(cli, home, webhook, agent):
    daemon = cli.watch()
    cli("init", "t", "goal", "agent", "--pid", agent.pid)
    watched(home)
    shutil.rmtree(home)
    heard(webhook, "is gone")
    end(agent)
    assert daemon.wait(60) == 0
    assert (webhook.types(), home.exists()) == (["watcher", "failed"], False)


def test_a_mistyped_key_is_told_once_and_watching_goes_on(cli, env, home, agent):
    with Receiver() as webhook:
        good = f'[notify.webhook]\nurl = "{webhook.url}"\n'
        write_config(env, good)
        first = cli.watch()
        cli("init", "t", "goal", "agent", "--pid", agent.pid)
        write_config(env, good.replace("url", "uri"))
        heard(webhook, "did you mean 'url'")
        first.terminate()
        first.wait()
        assert cli.run("run", "--id", "r", "--", "false").returncode == 1
        cli.watch()
        end(agent)
        webhook.wait("failed", "t")
        write_config(env, good)
        heard(webhook, "right again")
        assert webhook.types() == ["watcher", "failed", "failed", "watcher"]


@pytest.mark.parametrize(
    "text", ["", "[notify.webhook]\nsecret = 'whsec_YQ=='", "database_url = 'postgres//a'"]
)
def test_settings_that_would_end_all_alerts_are_not_taken_for_good(cli, env, text):
    with Receiver() as webhook:
        write_config(env, f'[notify.webhook]\nurl = "{webhook.url}"')
        cli("watchdog")
        write_config(env, text)
        assert [cli.run("run", "false").returncode for _ in "12"] == [1, 1]
        assert sorted(webhook.types()) == ["failed", "failed", "watcher"]


@pytest.mark.parametrize("password", ["Sup3r@Pw9x/Tail77", "Pw9x/Tail77", "Pw9x@Tail77"])
def test_a_password_that_spoils_the_database_url_is_not_quoted(cli, env, webhook, password):
    env["TASKWARDEN_DATABASE_URL"] = f"postgresql://me:{password}@127.0.0.1:1/tasks"
    said = cli.refused("watchdog") + heard(webhook, "%40")[0]
    assert ("Pw9x" in said, "Tail77" in said) == (False, False)


@pytest.mark.parametrize("part", ["spool", "daemon.pipe"])
def test_watching_goes_on_without_a_part_of_the_home(cli, home, webhook, agent, part):
    cli.watch()
    cli("init", "t", "goal", "agent", "--pid", agent.pid)
    watched(home)
    (home / "spool").touch() if part == "spool" else (home / part).unlink()
    end(agent)
    assert webhook.wait("failed", "t")


def test_watchdog_tells_of_a_damaged_store_once(cli, home, webhook):
    cli("list")
    (home / "taskwarden.db").write_text("not a store " * 999)
    assert [cli.refused("watchdog") for _ in "12"]
    (home / "taskwarden.db").unlink()
    cli("watchdog"), cli("watchdog")
    assert ["damaged" in notices(webhook)[0], "works again" in notices(webhook)[1]] == [True, True]
    assert len(webhook.bodies) == 2


def test_a_notice_that_reached_nobody_is_told_by_the_next_process(cli, env, home, webhook):
    write_config(env, "timeuot = 5")
    webhook.status = 503
    first = cli.watch()
    until(lambda: webhook.attempts)
    end(first)
    webhook.status = 200
    cli.watch()
    assert heard(webhook, "timeuot")


@pytest.fixture
def installed(env, tmp_path):
    """A copy of the package, from which the test's commands run."""
    env["PYTHONPATH"] = str(tmp_path / "site")
    return Path(shutil.copytree(PACKAGE, tmp_path / "site/taskwarden"))


def restarts(home):
    return (home / "watch.log").read_text().count("Started PID")


def test_the_daemon_outlives_its_files_and_restarts_into_the_new_ones(cli, home, webhook, agent, installed):
    daemon = cli.watch()
    watched(home)
    until(lambda: any("ssl" in part.path for part in psutil.Process(daemon.pid).memory_maps()))
    away = installed.rename(installed.with_name("away"))
    installed.mkdir()
    (installed / "__init__.py").write_text("half of it")
    payload = json.dumps({"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "go"})
    env = {"TASKWARDEN_HOME": home, "CLAUDE_PID": str(agent.pid), "TASKWARDEN_AUTOSTART": "0"}
    script = ["/bin/sh", away / "agents/sessions/hook.sh", "claude-code", "1"]
    subprocess.run(script, input=payload, text=True, env=env, check=True)
    until(lambda: not os.listdir(home / "spool"))
    end(agent)
    webhook.wait("failed", "claude-s"), heard(webhook, "gone or broken")
    shutil.rmtree(installed)
    away.rename(installed)
    (installed / "__init__.py").touch()
    heard(webhook, "works again")
    assert (restarts(home), daemon.poll()) == (2, None)


def test_the_daemon_becomes_the_version_that_has_migrated_its_store(cli, home, webhook, installed):
    cli.watch(env={"PYTHONPATH": None})
    watched(home)
    (installed / "store/migrations/0900_more.sql").write_text("CREATE TABLE more (n INTEGER);\n")
    cli("init", "t", "goal", "agent", "--stale-threshold", "0.1")
    webhook.wait("stale", "t")  # on a slow machine, the old daemon sends it from memory
    until(lambda: restarts(home) > 1)
    watched(home)
    assert (restarts(home), cli("doctor")["ok"]) == (2, True)


def test_an_event_that_we_cannot_read_waits_for_our_repair(cli, home, agent, installed):
    module = installed / "agents/claude_code/hooks.py"
    module.rename(hidden := module.with_suffix(".gone"))
    hook(cli, "UserPromptSubmit", agent, prompt="go")
    assert "spool cannot be read" in cli.refused("doctor")
    hidden.rename(module)
    assert cli("status", "claude-s")["goal"] == "go"


def daemon_pid(home):
    return (daemon_contact.holder_of(str(home)) or {}).get("pid")


def test_any_hook_brings_back_a_dead_daemon_and_replaces_a_frozen_one(cli, env, home, webhook, agent):
    dead = cli.watch()
    env["TASKWARDEN_AUTOSTART"] = "1"
    dead.kill()  # and it is left a zombie
    until(lambda: gone(dead.pid))
    hook(cli, "PostToolUse", agent, tool_name="Bash")
    frozen = until(lambda: daemon_pid(home))
    watched(home)
    os.kill(frozen, signal.SIGSTOP)
    daemon_contact.mark_alive(str(home), -1)  # as after some seconds
    until(lambda: hook(cli, "PostToolUse", agent, tool_name="Bash") or gone(frozen))
    heard(webhook, "was frozen")
    end(agent)
    assert webhook.wait("failed", "claude-s")


def test_when_watch_ends_another_daemon_goes_on_with_its_file(cli, env, home, tmp_path):
    file = tmp_path / "beat.json"
    file.write_text('{"status": "working"}')
    watch = cli.watch("--heartbeat-file", file, "--stale-threshold", "1h", env={"TASKWARDEN_AUTOSTART": "1"})
    [task] = until(lambda: cli("list")["tasks"])
    watch.terminate()
    watch.wait()
    assert "--stale-threshold=3600.0" in psutil.Process(until(lambda: daemon_pid(home))).cmdline()
    file.write_text('{"status": "done"}')
    until(lambda: cli("status", task["task_id"])["status"] == "completed")


def test_a_heartbeat_file_is_handed_to_the_daemon_that_is_there(cli, tmp_path):
    daemon, file = cli.watch(), tmp_path / "beat.json"
    file.write_text('{"status": "working"}')
    assert "Handed" in cli.run("watch", "--heartbeat-file", file).stdout
    [task] = until(lambda: cli("list")["tasks"])
    file.write_text('{"status": "done"}')
    until(lambda: cli("status", task["task_id"])["status"] == "completed")
    assert daemon.poll() is None
