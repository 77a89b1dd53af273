import json
from pathlib import Path

import pytest

from taskwarden.agents.clawteam import bridge
from tests.agents.openclaw.stand_in import StandIn
from tests.support import alerts


@pytest.fixture
def openclaw(env, tmp_path):
    stand_in = StandIn(tmp_path / "bin")
    env["OPENCLAW_BIN"] = str(stand_in.program)
    return stand_in


def signals(env):
    return {
        path.name: json.loads(path.read_text())
        for path in Path(env["TASKWARDEN_HOME"], "signals").glob("*.json")
    }


def test_a_teams_run_as_the_legacy_script_reported_it(cli, env, openclaw, database):
    assert cli("clawteam", "init", "my-game", "复刻黄金矿工")["task_id"] == "ct-my-game-init"
    assert cli("clawteam", "gate", "my-game", "0", "completed", "产品诊断完成") == {
        "ok": True,
        "task_id": "ct-my-game-init",
        "step": "GATE0-diagnosis",
        "status": "completed",
        "matched": True,
    }
    cli("clawteam", "notify", "my-game", "coder", "- 实现了用户认证模块")
    status = cli("clawteam", "status", "my-game")
    assert (status["goal"], status["agent"], status["progress_pct"]) == ("复刻黄金矿工", "clawteam-team", 14)
    (gate_name, gate), (_, message) = sorted(signals(env).items())
    assert gate_name.startswith("my-game_gate_complete_")
    common = {"source": "clawteam-bridge", "team": "my-game", "task_id": "ct-my-game-init"}
    assert (
        gate.items()
        >= (common | {"gate": "0", "note": "产品诊断完成", "step_name": "GATE0-diagnosis"}).items()
    )
    assert message.items() >= (common | {"from_agent": "coder", "content": "- 实现了用户认证模块"}).items()

    assert cli("clawteam", "complete", "my-game", "全部GATE通过")["output"] == "全部GATE通过"
    cli("clawteam", "complete", "my-game")
    events = [argv[5] for argv in openclaw.calls("system", "event", "--mode", "now")]
    assert [
        word in event for word, event in zip(("产品诊断", "用户认证", "全部GATE"), events, strict=True)
    ] == [True] * 3


def test_ten_messages_at_once_give_ten_signals(cli, env):
    cli("clawteam", "init", "t")
    senders = [cli.start("clawteam", "notify", "t", "coder", f"message {n}") for n in range(10)]
    assert [sender.wait() for sender in senders] == [0] * 10
    assert sorted(signal["content"] for signal in signals(env).values()) == [
        f"message {n}" for n in range(10)
    ]


@pytest.mark.parametrize("requester", ["", "agent:main:main"])
def test_a_failure_is_told_once_each_way(cli, env, openclaw, webhook, requester):
    cli("clawteam", "init", "t", env={"TASKWARDEN_REQUESTER": requester})
    assert cli("clawteam", "fail", "t", "编译错误")["status"] == "failed"
    cli("watchdog")
    assert webhook.types() == [signal["type"] for signal in signals(env).values()] == ["failed"]
    assert ["编译错误" in str(argv) for argv in openclaw.calls()] == [True]


def test_a_message_is_activity_and_is_not_sent_to_people(warden, clock):
    with warden.ledger() as ledger:
        bridge.start(ledger, warden.opening("ct-t-init", "goal", "clawteam-team"))
        bridge.pass_message(ledger, "t", clock.advance(290), "coder", "token=abcdef0123456789abcdef")
        assert ledger.judge("ct-t-init", clock.advance(290)).state == "working"
    assert alerts(warden) == []
    assert "abcdef0123" not in str(alerts(warden, "signal"))


def test_odd_input(cli, env):
    assert "not found" in cli.refused("clawteam", "gate", "nobody", "1")
    assert "not found" in cli.refused("clawteam", "complete", "nobody")
    assert "not a valid task id" in cli.refused("clawteam", "notify", "../up", "a", "b")
    assert "empty" in cli.refused("clawteam", "init", " ")
    assert signals(env) == {}
    assert "not tracked" in cli.run("clawteam", "notify", "nobody", "coder", "hello").stderr
    cli("clawteam", "init", "t")
    assert cli("clawteam", "gate", "t", "9").items() >= {"step": "GATE9", "matched": False}.items()


def test_a_team_can_run_again_under_its_name(cli):
    for command in ("init t first", "gate t 0", "fail t broken", "init t second", "init t second"):
        cli("clawteam", *command.split())
    status = cli("clawteam", "status", "t")
    assert (status["goal"], status["status"], status["progress_pct"]) == ("second", "running", 0)
    assert "broken" in str(cli("trace", "--task-id", "ct-t-init"))
    assert "already exists" in cli.refused("clawteam", "init", "t", "third")
