"""The commands, and a real daemon."""

import json
import re
import subprocess
from importlib.resources import files

import pytest

from tests.support import until, write_config


def test_a_heartbeat_opens_the_task_and_done_completes_it(cli, bell):
    reply = cli("heartbeat", "夜班", "--status", "Waiting", "--wake-in", "10m", "--via", " Command : bell")
    assert (reply["state"], reply["via"], reply["next_wake_at"]) == (
        "waiting",
        "command:bell",
        reply["wake_at"],
    )
    for _ in range(2):
        assert cli("heartbeat", "夜班", "--status", "done", "--message", "merged")["status"] == "completed"
    assert cli("brief", "夜班")["output"] == "merged"
    assert "has ended" in cli.refused("heartbeat", "夜班", "--status", "working")


def test_notes_add_up_and_come_back_with_the_children(cli, bell):
    cli("progress", "job", "--task", "日志落盘", "--subtask", "fix=done", "--subtask", "a=b=in_progress")
    cli("progress", "job", "--subtask", "ship=pending", "--note", "ship=after CI, x=1", "--window", "codex")
    cli("progress", "job", "--next-action", "合并 with token=ghp_" + "a1" * 18)
    cli("checkpoint", "job", "a=b", "done")
    cli("init", "child", "write the tests", "coder", "--parent", "job")
    cli("fail", "child", "disk full")
    brief = cli("brief", "job")
    assert (brief["task"], brief["windows"]) == ("日志落盘", ["codex"])
    assert brief["subtasks"] == [
        {"id": "fix", "status": "done"},
        {"id": "a=b", "status": "done"},
        {"id": "ship", "status": "pending", "note": "after CI, x=1"},
    ]
    assert [(child["task_id"], child["status"]) for child in brief["children"]] == [("child", "failed")]
    assert cli("wake", "job", "--via", "command:bell")["sent"] == "command bell"
    [text] = bell.texts
    assert all(
        words in text for words in ("日志落盘", "ship [pending]", "child [failed]", "disk full", "合并")
    )
    assert "ghp_a1" not in text + json.dumps(brief)
    assert cli("progress", "job", "--clear")["subtasks"] == cli("brief", "job")["subtasks"] == []


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["heartbeat", "job", "--status", "waiting", "--via", "pigeon"], "'pigeon' is not a route"),
        (["heartbeat", "job", "--status", "waiting", "--via", "command:rm -rf"], "it has: bell, broken"),
        (["heartbeat", "job", "--status", "waiting", "--via", "safari"], "safari:TITLE"),
        (["heartbeat", "job", "--status", "waiting", "--wake-in", "soon"], "--wake-in"),
        (["heartbeat", "--status", "waiting"], "Name the task"),
        (["heartbeat", "../job", "--status", "working"], "not a valid task id"),
        (["progress", "job", "--next-action", "x" * 20_000], "at most"),
        (["brief", "job"], "not found"),
        (["wake", "job"], "not found"),
    ],
)
def test_a_refusal_names_its_cause_and_stores_nothing(cli, bell, waker, arguments, error):
    assert error in cli.refused(*arguments)
    assert waker.warden.find("job") is None


def test_bad_usage_is_exit_2(cli):
    assert cli.run("heartbeat", "job").returncode == 2
    assert cli.run("progress", "job", "--subtask", "fix").returncode == 2


def test_a_wait_that_nobody_can_end_is_warned_of(cli):
    assert "--via" in cli.run("heartbeat", "job", "--status", "waiting").stderr
    assert "no route" in cli.refused("wake", "job")


def test_watchdog_wakes_and_waits_for_the_send(cli, bell):
    cli("heartbeat", "job", "--status", "waiting", "--wake-in", "0", "--via", "command:bell")
    cli("watchdog")
    assert len(bell.texts) == 1
    cli("watchdog")
    assert len(bell.texts) == 1


def test_a_killed_daemon_does_not_send_twice_and_a_slow_route_holds_up_nobody(cli, bell, env, tmp_path):
    log, gate = tmp_path / "log", tmp_path / "gate"
    slow = ["/bin/sh", "-c", f"cat >>{log}; while [ ! -e {gate} ] && [ -e {log} ]; do sleep 0.1; done"]
    write_config(env, f"{bell.config}slow = {json.dumps(slow)}")
    daemon = cli.watch()
    try:
        cli("heartbeat", "slow", "--status", "waiting", "--wake-in", "0", "--via", "command:slow")
        until(log.exists)
        cli("heartbeat", "quick", "--status", "waiting", "--wake-in", "0", "--via", "command:bell")
        until(lambda: bell.texts)
        daemon.kill()
        daemon.wait()
    finally:
        gate.touch()
    cli("watchdog")
    assert (log.read_text().count("[taskwarden"), len(bell.texts)) == (1, 1)


def test_the_daemon_wakes_when_a_process_ends(cli, bell, webhook):
    cli.watch()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as build:
        cli("heartbeat", "job", "--status", "waiting", "--wait-pid", build.pid, "--via", "command:bell")
        assert cli("brief", "job")["waits_for"] == [f"pid {build.pid}"]
    assert "what you waited for has ended" in until(lambda: bell.texts)[0]
    cli("heartbeat", "other", "--status", "waiting", "--wake-in", "0")
    assert "no route" in webhook.wait("wake_failed", "other")["text"]


def test_every_command_in_the_skill_runs(cli, env):
    skill = (files("taskwarden") / "agents/sessions/skills/taskwarden/SKILL.md").read_text(encoding="utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", skill, re.DOTALL))
    subprocess.run(
        ["sh", "-ec", script], env=env | {"TASKWARDEN_TASK": "job"}, check=True, capture_output=True
    )
    brief = cli("brief", "job")
    assert (brief["status"], brief["subtasks"][1]["status"]) == ("completed", "in_progress")
