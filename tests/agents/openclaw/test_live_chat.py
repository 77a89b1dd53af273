"""The real OpenClaw with its own Telegram plugin, on a stand-in for the Bot API. The tests run in order."""

import contextlib
import json
import os
import re

import pytest

from tests.agents.openclaw.gateway import Gateway, Telegram
from tests.live.lab import Lab

pytestmark = [pytest.mark.live, pytest.mark.timeout(600), pytest.mark.xdist_group("openclaw-chat")]

ADA, TEAM = 42, -100


@pytest.fixture(scope="module")
def gateway():
    with contextlib.closing(Lab()) as lab:
        del lab.env["TASKWARDEN_WEBHOOK_URL"]
        lab.env["OPENCLAW_PROFILE"] = "work"
        gateway = Gateway(lab, "work")
        gateway.telegram = Telegram(gateway, groupPolicy="open", groups={"*": {"requireMention": True}})
        gateway.start()
        gateway.telegram.say(ADA, "hello")
        code = re.search(r"approve telegram (\w+)", told(gateway, "Pairing code"))[1]
        gateway.openclaw("pairing", "approve", "telegram", code)
        yield gateway


def told(gateway, words):
    texts = lambda: gateway.telegram.texts(ADA)  # noqa: E731
    return gateway.lab.wait(lambda: next((text for text in texts() if words in text), None), texts)


def seen_by_model(gateway, words):
    return any(words in prompt for prompt in gateway.prompts)


def inbox(gateway):
    files = sorted(gateway.lab.home.glob(".taskwarden/inbox/chat.*"))
    return [json.loads(file.read_text()) for file in files]


def stored(gateway, text):
    find = lambda: next((heard for heard in inbox(gateway) if heard["text"] == text), None)  # noqa: E731
    return gateway.lab.wait(find, f"{text} in the inbox")


@pytest.mark.parametrize("known_as", ["owner", "paired"])
def test_the_first_alert_needs_no_setup(gateway, known_as):
    if known_as == "paired":
        gateway.openclaw("config", "unset", "commands.ownerAllowFrom")
    lab, task_id = gateway.lab, f"first-{known_as}"
    command = f"taskwarden run --id {task_id} --stale-threshold 2s --timeout 4s -- sleep 60"
    lab.run(*command.split(), check=False, env={"TASKWARDEN_HOME": str(lab.home / known_as)})
    told(gateway, task_id)


def test_a_text_for_us_reaches_the_inbox_and_not_the_model(gateway):
    lab, telegram = gateway.lab, gateway.telegram
    lab.run("taskwarden", "setup", "openclaw", env={"TASKWARDEN_AUTOSTART": "0"})
    gateway.call("progress-monitor.ping")
    message = telegram.say(ADA, "tw 好的\nand push", reply_to_message=telegram.sent[-1])
    assert stored(gateway, message["text"]) == {
        "service": "telegram",
        "id": f"{ADA}:{message['message_id']}",
        "sender": str(ADA),
        "at": message["date"],
        "name": "Ada",
        "chat": "",
        "text": message["text"],
        "pressed": "",
        "quoted": f"{ADA}:{message['reply_to_message']['message_id']}",
        "account": "default",
    }
    told(gateway, "taskwarden is not running")

    os.mkfifo(pipe := lab.home / ".taskwarden" / "daemon.pipe")
    with open(pipe, "r+b", buffering=0) as daemon:
        mention = {"type": "mention", "offset": 0, "length": 9}
        telegram.say(ADA, "@claw_bot tw from the group", TEAM, entities=[mention])
        assert stored(gateway, "tw from the group")["chat"] == str(TEAM)
        assert daemon.read(1) == b"."
        telegram.say(ADA, "two apples")
        told(gateway, "Noted.")
    assert (telegram.texts(TEAM), seen_by_model(gateway, "from the group")) == ([], False)
    assert not any(prompt.endswith("and push") for prompt in gateway.prompts)


def test_what_the_person_did_not_type_is_left_to_the_agent(gateway):
    telegram, before = gateway.telegram, inbox(gateway)
    sent = {"sessionKey": "agent:main:main", "idempotencyKey": "k", "deliver": True}
    for text, act in {
        "/tw by a button": lambda text: telegram.press(ADA, text),
        "tw by a command": lambda text: gateway.call("chat.send", message=text, **sent),
    }.items():
        act(text)
        gateway.lab.wait(lambda text=text: seen_by_model(gateway, text), f"the model to get {text}")
    assert inbox(gateway) == before


def test_an_answer_does_not_wait_for_the_agents_turn(gateway):
    gateway.scripts["busy"] = [{"hang": True}]
    gateway.telegram.say(ADA, "@@busy")
    gateway.lab.wait(lambda: seen_by_model(gateway, "@@busy"), "the turn")
    gateway.telegram.say(ADA, "/tw meanwhile")
    stored(gateway, "/tw meanwhile")
