"""From the phone to the agent: a real daemon, a real hook, and a stand-in for the service."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from taskwarden.answers import presence
from taskwarden.answers.chat import listening
from taskwarden.config import editing
from taskwarden.config.settings import Settings
from taskwarden.notify.chat import pairing
from taskwarden.store import spool, tasks
from tests.answers.hooked import decision
from tests.notify.chat.stand_ins import STAND_INS
from tests.support import until, write_config


def shown(vendor, part):
    return until(lambda: [message for message in vendor.messages if part in message.text], what=part)[-1]


@pytest.mark.parametrize("service", STAND_INS)
def test_an_answer_arrives_after_a_lost_connection_and_a_killed_daemon(env, cli, hooked, service):
    write_config(env, "input_delay = 3")  # on a crowded machine, the hook that waits takes long to start
    with STAND_INS[service]() as vendor:
        env |= vendor.env
        session, code = hooked(), cli("pair")["code"]
        daemon = cli.watch()
        until(lambda: vendor.connected)
        vendor.say("eve", "pair AAAAAAAAAA")
        vendor.say("ada", f"pair {code}")
        shown(vendor, "Paired")
        presence.away(session.warden)
        hook = session.ask({"command": "make deploy"})
        question, card = session.waiting(), shown(vendor, "make deploy")
        daemon.kill(), daemon.wait(), vendor.drop()
        cli.watch()
        until(lambda: vendor.connected)
        vendor.drop()
        until(lambda: vendor.connected)
        for user in ("eve", "ada"):
            push = (
                vendor.press(user, card, "Allow once")
                if card.buttons
                else vendor.say(user, f"允许 {question.handle}")
            )
        assert decision(hook) == {"behavior": "allow"}
        vendor.repeat_last()
        until(lambda: push.acknowledged)
        assert shown(vendor, "Allowed once by").to == vendor.address("ada")
        [answer] = tasks.history(session.warden.db, session.id, kind="answer")
        assert (vendor.target("ada") in answer.data["by"], answer.data["via"]) == (True, service)
        assert {message.to for message in vendor.messages} == {vendor.address("ada")}


def test_setup_notify_writes_the_config_pairs_and_tests(env, cli):
    with STAND_INS["telegram"]() as vendor:
        url, token = (vendor.env[f"TASKWARDEN_TELEGRAM_{key}"] for key in ("BASE_URL", "TOKEN"))
        write_config(env, f'\ufeff# mine\r\ntimeout = "1h"\r\n[Notify.Telegram]\r\nbase_url = "{url}"\r\n')
        cli.watch()
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        setup = cli.start("setup", "notify", **pipes)
        print("x", "３", "1:wrong", f" {token} ", sep="\n", file=setup.stdin, flush=True)
        said = next(line for line in setup.stderr if "send this" in line)
        until(lambda: vendor.connected)
        vendor.say("ada", said.rpartition("  ")[2])
        assert json.loads(setup.communicate()[0])["ok"]
        assert shown(vendor, "Test message").to == vendor.address("ada")
        text = Path(env["TASKWARDEN_HOME"], "config.toml").read_text()
        assert (text[:6], tomllib.loads(text)["Notify"]) == (
            "# mine",
            {"Telegram": {"base_url": url, "token": token}},
        )
        checks = {check["name"]: check["ok"] for check in cli("doctor")["checks"]}
        assert (checks["answers telegram"], checks["recipients"]) == (True, True)
        assert cli("pair", "--remove", vendor.target("ada"))["people"] == []


def test_a_channel_is_added_to_an_inline_table(env):
    write_config(env, 'notify = { telegram = { token = "1:a" } }')
    text = editing.changed(Settings(env), {"notify.webhook": {"url": "https://example.com"}})
    assert tomllib.loads(text)["notify"].keys() == {"telegram", "webhook"}


def test_setup_notify_with_nothing_typed_changes_nothing(env, cli):
    assert "terminal" in cli.refused("setup", "notify")
    assert not Path(env["TASKWARDEN_HOME"], "config.toml").exists()


def test_no_connection_is_opened_before_pairing_or_to_a_bot_that_openclaw_has(env):
    env |= {
        "TASKWARDEN_FEISHU_APP_ID": "cli_a",
        "TASKWARDEN_FEISHU_APP_SECRET": "s",
        "TASKWARDEN_TELEGRAM_TOKEN": "1:a",
    }
    assert listening.wanted(Settings(env), 1) == []
    pairing.new_code(env["TASKWARDEN_HOME"], 1)
    assert [chat.name for chat in listening.wanted(Settings(env), 2)] == ["feishu", "telegram"]
    (state := Path(env["HOME"], ".openclaw")).mkdir()
    (state / "openclaw.json").write_text("{channels: {feishu: {appId: 'cli_a'}}}")
    assert listening.wanted(Settings(env | {"TASKWARDEN_TELEGRAM_LISTEN": "False"}), 2) == []


def test_what_openclaws_plugin_leaves_is_acted_on_once(warden, clock):
    home, chats = warden.settings.home, listening.Chats(lambda: warden)
    pairing.redeem(home, pairing.new_code(home, clock()), pairing.Person("slack", "user:U1", "", "", clock()))
    heard = json.dumps({"service": "slack", "id": "m1", "sender": "user:U1", "text": "／tw away", "new": 1})
    for entries in (["{", "[]", heard], [heard]):
        presence.back(warden)
        for entry in entries:
            spool.write(f"{home}/inbox", "chat", entry, clock())
        until(lambda: not chats.poll(warden))
        assert presence.read(warden).said_away(clock()) == (len(entries) == 3)
