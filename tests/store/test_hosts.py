"""Several hosts on one PostgreSQL database."""

import json
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from taskwarden.config.settings import Settings
from taskwarden.core import events as e
from taskwarden.core.errors import Unavailable
from taskwarden.daemon import judge
from taskwarden.daemon.other_hosts import LOST_LAG, OtherHosts
from taskwarden.runner.reporter import Reporter
from taskwarden.store import tasks
from taskwarden.warden import Warden
from tests import postgres
from tests.formats.test_legacy_commands import SAMPLES
from tests.support import alerts, write_config

pytestmark = pytest.mark.trial


@pytest.fixture
def host(env, postgres_server, tmp_path):
    """The environment of a host with this name."""
    url = postgres_server.schema()

    def host(name, config=""):
        own = env | {"TASKWARDEN_DATABASE_URL": url, "TASKWARDEN_HOME": str(tmp_path / name)}
        write_config(own, f'host = "{name}"\n{config}')
        return own

    return host


def heard(warden):
    return [(alert["task_id"], alert["type"]) for alert in alerts(warden)]


def test_any_daemon_may_judge_and_exactly_one_does(host, clock):
    wardens = [Warden(Settings(host(name)), clock) for name in "abc"]
    for n in range(300):
        wardens[0].apply(e.Open(f"t{n}", clock(), "g", "a"))
    clock.advance(300)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda warden: judge.judge_due(warden, "a", clock()), wardens))
    assert sorted(heard(wardens[1])) == sorted((f"t{n}", "stale") for n in range(300))


@pytest.mark.parametrize("skew", [-3600, 3600])
def test_clock_skew_causes_no_false_stall_and_hides_no_real_one(host, clock, skew):
    here, there = (
        Warden(Settings(host("here")), clock),
        Warden(Settings(host("there")), lambda: clock() - skew),
    )
    there.db.measure_skew = lambda: None
    there.apply(e.Open("t", there.now(), "g", "a"))
    there.db.skew = skew

    def after(seconds):
        clock.advance(seconds)
        OtherHosts().beat(there, there.now())
        OtherHosts().beat(here, here.now())
        return heard(here)

    assert after(200) == []
    here.apply(e.Activity("t", here.now()))
    assert after(299) == []
    assert after(2) == [("t", "stale")]


def test_a_silent_host_is_one_alert_that_lists_its_tasks(host, clock):
    lost, *others = [Warden(Settings(host(name, "host_timeout = 0.01")), clock) for name in "abc"]
    for name in ("t1", "t2"):
        lost.apply(e.Open(name, clock(), "g", "a"))
    OtherHosts().beat(lost, clock())
    fleets = [(OtherHosts(), warden) for warden in others]
    for seconds in (0, 1000, 1000):
        clock.advance(seconds)
        time.sleep(0.02)
        for fleet, warden in fleets:
            fleet.beat(warden, clock())
    assert heard(lost) == [("host-a", "host_lost")]
    assert alerts(lost)[0]["related"] == ["t1", "t2"]
    assert lost.get("t1").state == "working"
    clock.advance(LOST_LAG)
    fleets[0][0].beat(others[0], clock())
    assert lost.get("t1").status == "timeout"
    lost.apply(e.Activity("t1", clock()))
    OtherHosts().beat(lost, clock())
    assert heard(lost) == [("host-a", "host_lost"), ("host-a", "host_back")]


def test_a_lost_host_is_heard_of_for_new_tasks_too_and_when_it_returns_with_none(host, clock):
    lost, other = [Warden(Settings(host(name, "host_timeout = 0.01")), clock) for name in "ab"]
    OtherHosts().beat(lost, clock())
    fleet = OtherHosts()
    for name in ("t1", "t2"):
        lost.apply(e.Open(name, clock.advance(1), "g", "a"))
        for _ in range(3):
            time.sleep(0.02)
            fleet.beat(other, clock.advance(1))
        lost.apply(e.End(name, clock(), "completed"))
    lost.db.execute("UPDATE hosts SET seen_at = ? WHERE name = 'a'", (clock.advance(1),))  # as `run` does
    fleet.beat(other, clock())
    told = [(alert["type"], alert["related"]) for alert in alerts(lost)]
    assert told == [("host_lost", ["t1"]), ("host_lost", ["t2"]), ("host_back", [])]


def test_the_tasks_of_a_host_that_never_had_a_daemon_are_judged_on_time(host, clock):
    client, watcher = [Warden(Settings(host(name)), clock) for name in "ab"]
    client.apply(e.Open("t", clock(), "g", "a"))
    OtherHosts().beat(watcher, clock.advance(299))
    assert heard(client) == []
    OtherHosts().beat(watcher, clock.advance(2))
    assert heard(client) == [("t", "stale")]


def test_two_daemons_send_an_alert_once_and_notice_a_dead_one(cli, webhook, host):
    a, b = host("a", "host_timeout = 5"), host("b", "host_timeout = 5")
    daemon, _ = cli.watch(env=a), cli.watch(env=b)
    cli("init", "quiet", "g", "a", "--stale-threshold", "0.5", "--timeout", "1h", env=a)
    webhook.wait("stale")
    cli("checkpoint", "quiet", "x", "running", env=b)
    webhook.wait("recovered")
    cli("pause", "quiet", env=b)
    daemon.kill()
    assert "quiet" in webhook.wait("host_lost")["text"]
    assert len({body["id"] for body in webhook.bodies}) == len(webhook.bodies)


def test_work_goes_on_while_the_database_is_down(postgres_server, cli, env, webhook):
    with postgres.Server("fsync=off") as server:
        env["TASKWARDEN_DATABASE_URL"] = server.url.replace("warden@", "warden:hunter2@")
        cli("init", "t", "goal", "agent", "--stale-threshold", "8", "--timeout", "1h")
        cli.watch()
        server.stop("immediate")
        assert "hunter2" not in cli.refused("list")
        assert cli.run("run", "--id", "ok", "--", "echo", "fine").stdout == "fine\n"
        assert cli("checkpoint", "t", "0", "running")["spooled"]
        hung = cli.start(
            "run", "--id", "hung", "--timeout", "1", "--", "sleep", "600", stderr=subprocess.DEVNULL
        )
        prompt = json.dumps({"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "hello"})
        assert cli.run("hook", "claude-code", input=prompt).returncode == 0
        deadline, count = time.monotonic() + 9, 1
        while time.monotonic() < deadline or hung.poll() is None:
            cli("checkpoint", "t", count, "running")
            count += 1
        cli("complete", "t")
        server.start()
        webhook.wait("timeout", "hung")
        statuses = {row["task_id"]: row["status"] for row in cli("list")["tasks"]}
        assert statuses == {"t": "completed", "ok": "completed", "hung": "timeout", "claude-s": "running"}
        events = cli("trace", "t")["progress"]["events"]
        assert [event["step"] for event in events if "step" in event] == [str(n) for n in range(count)]
        assert (hung.returncode, webhook.types("hung"), webhook.types("t")) == (124, ["timeout"], [])


def test_run_asks_the_store_again_before_it_ends_a_command_in_an_outage(host, clock):
    warden = Warden(Settings(host("a")), clock)
    tether = Reporter(warden, e.Open("t", clock(), "g", "a"))
    tether._cut_off(Unavailable("down"), time.monotonic())
    warden.apply(e.Activity("t", clock.advance(599)))  # as a daemon does with the spool, once it is back
    assert not tether.timed_out(clock.advance(2))
    assert tether.timed_out(clock.advance(600))


def test_one_command_copies_an_sqlite_store_and_checks_it(cli, env, postgres_server):
    cli("import", SAMPLES)
    cli("init", "live", "goal", "agent")
    cli("init", "dead", "goal", "agent")
    cli("fail", "dead", "its alert is still to be sent")

    def shown():
        """The host has a name only in a shared store."""
        replies = (
            cli("list"),
            cli("trace", "task-user-auth"),
            cli("similar", "--goal", "实现用户认证")[0]["task_id"],
        )
        return re.sub(r"'host': '[^']*'", "", str(replies))

    before = shown()
    assert "TASKWARDEN_DATABASE_URL" in cli.refused("migrate")
    env["TASKWARDEN_DATABASE_URL"] = postgres_server.schema()
    assert [cli("migrate")["rows"]["tasks"] for _ in "12"] == [10, 10]
    assert shown() == before
    warden = Warden(Settings(env))
    assert "live" in tasks.running_ids(warden.db, warden.host)
    assert "people" in warden.outbox.lanes()
    cli("complete", "live")
    assert "different 'live'" in cli.refused("migrate")


def test_a_run_that_began_in_an_outage_joins_its_task_or_says_that_it_cannot(
    postgres_server, cli, env, webhook
):
    with postgres.Server("fsync=off") as server:
        env["TASKWARDEN_DATABASE_URL"] = server.url
        for name in ("opened", "taken"):
            cli("init", name, "goal", "agent")
        cli("cancel", "taken")
        server.stop("immediate")
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        runs = [
            cli.start("run", "--id", name, "--", "sh", "-c", "echo up; cat", **options)
            for name in ("opened", "taken")
        ]
        assert [run.stdout.readline() for run in runs] == ["up\n"] * 2
        server.start()
        cli.watch()
        assert "already exists" in webhook.wait("report_refused", "taken")["text"]
        runs[0].kill()
        webhook.wait("failed", "opened")
        assert runs[1].communicate("still here")[0] == "still here"
        assert runs[1].returncode == 0


def test_a_run_speaks_for_a_host_without_a_daemon(cli, webhook, host):
    cli.watch(env=host("a", "host_timeout = 4"))
    cli.run("run", "--", "sleep", "7", env=host("b"))
    assert webhook.types() == []


def test_a_report_meant_for_another_store_reaches_the_daemon(cli, webhook, postgres_server):
    daemon = cli.watch()
    other = {"TASKWARDEN_DATABASE_URL": postgres_server.schema()}
    assert cli("init", "t", "goal", "agent", "--timeout", "0.2", env=other)["spooled"]
    webhook.wait("timeout", "t")
    assert f"(pid {daemon.pid}) watches SQLite" in cli.refused("list", env=other)
    assert "watches SQLite" in cli.refused("doctor", env=other)


def test_a_missing_schema_is_named(cli, postgres_server):
    url = postgres_server.url + "?options=-csearch_path%3Dmissing"
    assert "no schema" in cli.refused("list", env={"TASKWARDEN_DATABASE_URL": url})
