"""A body that a newer version wrote, on a host that is not upgraded yet."""

import json

import pytest

from taskwarden.core import events as e
from taskwarden.core.states import Status
from taskwarden.daemon import judge
from tests.support import alerts

pytestmark = pytest.mark.usefixtures("database")


def body(warden):
    [(text,)] = warden.db.execute("SELECT body FROM tasks WHERE id = 't'")
    return json.loads(text)


def store(warden, fields):
    with warden.ledger() as ledger:
        ledger.db.execute("UPDATE tasks SET body = ? WHERE id = 't'", (json.dumps(fields),))


@pytest.mark.parametrize("value", [{"usd": 1.5, "by": ["模型"]}, 0, None, ""])
def test_a_new_key_outlives_every_change_and_raises_no_alarm(warden, clock, value):
    warden.apply(e.Open("t", clock(), "goal", "agent"))
    store(warden, body(warden) | {"cost": value})
    warden.apply(e.Checkpoint("t", clock.advance(60), "build", "completed"))
    judge.judge_due(warden, warden.host, clock.advance(60))
    assert (warden.get("t").running, alerts(warden)) == (True, [])
    judge.judge_due(warden, warden.host, clock.advance(warden.settings.policy.stale_after))
    warden.apply(e.End("t", clock(), Status.COMPLETED))
    assert "stale" in [alert["type"] for alert in alerts(warden)]
    assert (body(warden)["status"], body(warden)["cost"]) == ("completed", value)


def test_a_new_key_of_the_wake_state_is_kept(warden, cli):
    cli("heartbeat", "t", "--status", "waiting", "--wake-in", "10m")
    store(warden, body(warden) | {"alarm": body(warden)["alarm"] | {"snoozed": 2}})
    cli("heartbeat", "t", "--status", "waiting", "--wake-in", "20m")
    assert body(warden)["alarm"]["snoozed"] == 2
    assert "snoozed" not in cli.run("status", "t").stdout


def test_a_new_key_of_a_result_stays_with_that_result(warden, clock):
    warden.apply(e.Open("t", clock(), "goal", "agent"))
    warden.apply(e.End("t", clock.advance(1), Status.FAILED, "boom"))
    store(warden, body(warden) | {"result": body(warden)["result"] | {"seen": True}})
    warden.apply(e.Amend("t", clock.advance(1), goal="another"))
    assert (warden.get("t").result.output, body(warden)["result"]["seen"]) == ("boom", True)
    warden.apply(e.Reopen("t", clock.advance(1)))
    warden.apply(e.End("t", clock.advance(1), Status.COMPLETED))
    assert "seen" not in body(warden)["result"]


def test_a_known_key_of_the_wrong_type_is_still_damage(warden, cli):
    cli("init", "t", "goal", "agent")
    store(warden, body(warden) | {"goal": 3})
    assert "damaged" in cli.refused("status", "t")


def test_watchdog_names_a_damaged_row_without_a_traceback(warden, cli):
    cli("init", "t", "goal", "agent")
    store(warden, body(warden) | {"goal": 3})
    assert "Task t cannot be judged" in cli.run("watchdog", "--max-age-minutes", "0.0001").stderr
