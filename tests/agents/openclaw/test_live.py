"""The real OpenClaw, set up by `setup openclaw`, heartbeat off. The tests share one gateway, in order."""

import contextlib
import json
import re
import subprocess
import sys

import psutil
import pytest

from taskwarden.agents.openclaw.plugin import instructions
from tests.agents.openclaw.gateway import Gateway, tool
from tests.live.lab import Lab

pytestmark = [pytest.mark.live, pytest.mark.timeout(1200), pytest.mark.xdist_group("openclaw")]

WORK = [tool("exec", command="sleep 1; echo step-one"), {"text": "child finished"}]
HANG = [{"hang": True}]
TASKWARDEN = re.search(r"(?m)^(.*) init ", instructions("AGENTS.md"))[1]


@pytest.fixture(scope="module")
def gateway():
    with contextlib.closing(Lab()) as lab:
        lab.env["TASKWARDEN_AUTOSTART"] = "0"
        gateway = Gateway(lab, "work")
        lab.configure('[openclaw]\nledger_interval = "20s"\n')
        # Only `setup` is told of the profile. The daemon must know it from there.
        env, pipe = {"OPENCLAW_PROFILE": "work"}, subprocess.PIPE
        setup = lab.start("taskwarden", "setup", "openclaw", env=env, stdout=pipe)
        assert '"ok": false' not in (said := setup.communicate()[0]), said
        gateway.tune(execMinDurationMs=2000)
        gateway.watch = lab.start("taskwarden", "watch")
        gateway.start()
        yield gateway


def turn(gateway, session, *script, **params):
    gateway.turn(f"agent:main:{session}", list(script), **params)


def task(gateway, words, status=None, **fields):
    """The task with these words in its goal, once it has this status."""
    lab = gateway.lab

    def find():
        rows = [row for row in lab.taskwarden("list", "--all")["tasks"] if words in row["goal"]]
        return [
            row
            for row in rows
            if row["status"] == (status or row["status"]) and fields.items() <= row.items()
        ]

    [row] = lab.wait(find, lambda: f"{words} to be {status} {fields}: {lab.taskwarden('list')}", 240)
    return lab.taskwarden("status", row["task_id"])


def ledger_row(gateway, label):
    rows = gateway.call("tasks.list")["tasks"]
    return next(row for row in rows if (row["runtime"], row["title"]) == ("subagent", label))


def alerts(gateway, task_id):
    return [alert["type"] for alert in gateway.lab.alerts if alert["task_id"] == task_id]


def reported(gateway, type, task_id):
    """Wait for a turn of the parent that has our report."""
    report = json.dumps({"type": type, "task_id": task_id})[:-1]
    gateway.lab.wait(
        lambda: any(report in prompt for prompt in gateway.prompts), f"a turn with {report}", 240
    )


def messaged(gateway, person, words):
    found = lambda: [text for to, text in gateway.messages if to == person and words in text]  # noqa: E731
    return gateway.lab.wait(found, lambda: f"a Feishu message about {words}: {gateway.messages}", 240)


@pytest.mark.short
def test_setup_leaves_other_plugins_alone_and_doctor_sees_events_arrive(gateway):
    assert "allow" not in json.loads(gateway.config_file.read_text())["plugins"]
    checks = json.loads(gateway.lab.run("taskwarden", "doctor", check=False).stdout)["checks"]
    assert [check["ok"] for check in checks if check["name"].startswith("openclaw")] == [True]


@pytest.mark.short
def test_a_healthy_child_is_silent_and_an_empty_reply_is_not(gateway):
    turn(gateway, "two", gateway.spawn("healthy", WORK), gateway.spawn("empty", [{"text": ""}]))
    healthy, empty = task(gateway, "@@healthy", "completed"), task(gateway, "@@empty", "failed")
    assert healthy["result"]["output"] == "child finished"
    assert healthy["result"]["last_tool_calls"] == ["exec: sleep 1; echo step-one"]
    reported(gateway, "failed", empty["task_id"])
    gateway.lab.wait(lambda: alerts(gateway, empty["task_id"]), "the alert")
    assert (alerts(gateway, healthy["task_id"]), alerts(gateway, empty["task_id"])) == ([], ["failed"])


@pytest.mark.short
def test_a_hung_child_reaches_feishu_and_its_parent(gateway):
    init = f"{TASKWARDEN} init planned 'the planned job' coder --stale-threshold 15"
    script = tool("exec", command=init, yieldMs=60_000), gateway.spawn("hung", HANG, label="planned")
    # The main session's key names nobody: the person is known only from the chat.
    turn(gateway, "main", *script, channel="feishu", to="user:ou_owner", deliver=True)
    assert "the planned job" in messaged(gateway, "ou_owner", "planned")[0]
    reported(gateway, "stale", "planned")
    assert list(gateway.state.glob("workspace/data/signals/planned_stale.json"))
    assert "@@hung" not in str(gateway.lab.taskwarden("list"))


@pytest.mark.short
def test_a_failed_background_command(gateway):
    commands = [
        tool("exec", command=command, background=True) for command in ("sleep 3; exit 3", "sleep 0.3; exit 4")
    ]
    turn(gateway, "commands", *commands)
    long = task(gateway, "exit 3", "failed")
    assert "exit code 3" in long["result"]["output"]
    reported(gateway, "failed", long["task_id"])


def test_a_provider_error_a_time_limit_and_a_kill(gateway):
    children = {
        "broken": ([{"status": 400}], {}),
        "slow": (HANG, {"runTimeoutSeconds": 8}),
        "doomed": (HANG, {}),
    }
    turn(
        gateway, "fates", *(gateway.spawn(name, script, **args) for name, (script, args) in children.items())
    )
    assert "provider rejected" in task(gateway, "@@broken", "failed")["result"]["output"]
    assert "time limit" in task(gateway, "@@slow", "timeout")["result"]["output"]
    doomed = task(gateway, "@@doomed", "running")["task_id"]
    gateway.call("tasks.cancel", taskId=ledger_row(gateway, "doomed")["taskId"])
    task(gateway, "@@doomed", "cancelled")
    assert alerts(gateway, doomed) == []


def test_a_nested_child(gateway):
    lead = [gateway.spawn("hand", WORK), tool("sessions_yield"), {"text": "all parts are in"}]
    turn(gateway, "nested", gateway.spawn("lead", lead))
    lead, hand = task(gateway, "@@lead", "completed"), task(gateway, "@@hand", "completed")
    assert (hand["parent_id"], alerts(gateway, lead["task_id"])) == (lead["task_id"], [])


def test_an_idle_server_waits_and_a_command_that_the_agent_kills_is_no_news(gateway):
    serve = f"{sys.executable} -m http.server 0 --bind 127.0.0.1"
    turn(gateway, "server", tool("exec", command=f": serving; {serve}", background=True))
    task_id = task(gateway, ": serving", "running", state="waiting")["task_id"]
    name = task_id.removeprefix("exec-").rpartition("-")[0]
    turn(gateway, "server", tool("process", action="kill", sessionId=name))
    task(gateway, ": serving", "cancelled")
    assert alerts(gateway, task_id) == []


def test_a_child_that_waits_for_a_slot_has_no_clock(gateway):
    for row in gateway.call("tasks.list")["tasks"]:  # an earlier test's hung child would keep the one slot
        if row["status"] == "running":
            gateway.call("tasks.cancel", taskId=row["taskId"])
    gateway.openclaw("config", "set", "agents.defaults.subagents.maxConcurrent", "1")
    turn(gateway, "queue", gateway.spawn("ahead", HANG, runTimeoutSeconds=30), gateway.spawn("behind", WORK))
    task(gateway, "@@behind", "running", state="waiting")
    assert alerts(gateway, task(gateway, "@@behind", "completed")["task_id"]) == []
    gateway.openclaw("config", "unset", "agents.defaults.subagents.maxConcurrent")


def test_the_agent_is_given_the_skills(gateway):
    skills = json.loads(gateway.openclaw("skills", "list", "--json"))["skills"]
    assert {"task-coordinator", "trace-query"} <= {skill["name"] for skill in skills if skill["eligible"]}


def test_a_waiting_session_is_woken_by_a_turn(gateway):
    beat = f"{TASKWARDEN} heartbeat napping --status waiting --wake-in 10 --message '继续 the nap is over'"
    turn(gateway, "napper", tool("exec", command=beat, yieldMs=60_000))
    gateway.lab.wait(
        lambda: any("继续 the nap is over" in prompt for prompt in gateway.prompts), "the wake-up"
    )
    gateway.lab.wait(
        lambda: gateway.lab.taskwarden("status", "napping")["state"] == "working", "its confirmation"
    )
    gateway.lab.taskwarden("complete", "napping")


def test_a_bridge_message_wakes_the_main_session(gateway):
    gateway.lab.run("taskwarden", "clawteam", "notify", "game", "coder", "the level editor works")
    gateway.lab.wait(
        lambda: any("the level editor works" in prompt for prompt in gateway.prompts), "the event", 240
    )


def test_a_stalled_child_is_nudged_then_cancelled_and_an_idle_command_stalls(gateway):
    lab, config = gateway.lab, gateway.lab.home / ".taskwarden" / "config.toml"
    before = config.read_text()
    config.write_text(f"stale_threshold = 20\ntimeout = 45\n{before}nudge = true\ncancel = true\n")
    idle, ticking = "sleep 600", "while sleep 2; do echo tick; done"
    commands = [tool("exec", command=command, background=True) for command in (idle, ticking)]
    turn(gateway, "ladder", gateway.spawn("stuck", HANG), *commands)
    stuck = task(gateway, "@@stuck", "timeout")["task_id"]
    lab.wait(
        lambda: "Cancelled the subagent" in str(lab.taskwarden("trace", "--task-id", stuck)), "the cancel"
    )
    assert "Nudged the subagent" in str(lab.taskwarden("trace", "--task-id", stuck))
    assert ledger_row(gateway, "stuck")["status"] == "cancelled"
    assert task(gateway, idle, "timeout")
    assert (alerts(gateway, stuck), alerts(gateway, task(gateway, ticking, "running")["task_id"])) == (
        ["stale", "timeout"],
        [],
    )
    config.write_text(before)


def test_with_no_daemon_the_session_is_told_and_nothing_is_lost(gateway):
    lab, setting = gateway.lab, "plugins.entries.progress-monitor.config.staleTimeoutMs"
    gateway.openclaw("config", "set", setting, "60000")
    gateway.watch.terminate()
    gateway.watch.wait()
    turn(gateway, "alone", gateway.spawn("unwatched", WORK))
    try:
        lab.wait(lambda: any("daemon is not running" in said for said in gateway.prompts), "the notice", 150)
    finally:
        gateway.watch = lab.start("taskwarden", "watch")
    assert alerts(gateway, task(gateway, "@@unwatched", "completed")["task_id"]) == []
    gateway.openclaw("config", "unset", setting)


@pytest.mark.short
def test_a_killed_gateway_is_one_alert_which_still_reaches_feishu(gateway):
    lab = gateway.lab
    turn(gateway, "feishu:direct:ou_owner", gateway.spawn("first", HANG), gateway.spawn("second", HANG))
    hit = [task(gateway, name, "running")["task_id"] for name in ("@@first", "@@second")]
    launcher = psutil.Process(gateway.process.pid)
    for process in (launcher, *launcher.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    [message] = messaged(gateway, "ou_owner", "gateway died")
    assert all(task_id[-36:] in message for task_id in hit)
    assert [lab.taskwarden("status", task_id)["status"] for task_id in hit] == ["failed"] * 2
    assert [alerts(gateway, task_id) for task_id in ("openclaw-gateway", *hit)] == [["gateway_down"], [], []]


def test_setup_is_repeatable_and_removal_takes_everything_out(gateway):
    lab = gateway.lab
    assert "set up already" in lab.run("taskwarden", "setup", "openclaw").stdout
    lab.run("taskwarden", "setup", "openclaw", "--remove")
    assert "progress-monitor" not in gateway.config_file.read_text()
    assert not list(gateway.state.glob("extensions/progress-monitor"))
    assert not any("taskwarden" in file.read_text() for file in gateway.state.glob("workspace/*.md"))
