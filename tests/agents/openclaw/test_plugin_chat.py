"""The plugin takes answers out of OpenClaw's chats. The events are shaped as 2026.9.6 gives them."""

import contextlib
import json
import os
from pathlib import Path

import pytest

from taskwarden.notify.chat.base import Heard
from tests.agents.openclaw.scene import play

SILENT = {"handled": True}


def said(content, channel="feishu", room="ou_ada", provider=None, **fields):
    """The two hooks that one message fires."""
    event = {"content": content, "messageId": "om_1", "senderId": "ou_ada", "timestamp": 1_500} | fields
    ctx = {"channelId": channel, "accountId": "work", "conversationId": room}
    metadata = {"provider": provider or channel, "senderName": "Ada"}
    return [
        {"at": 1, "hook": "message_received", "event": event | {"metadata": metadata}, "ctx": ctx},
        {"at": 1, "hook": "before_dispatch", "event": event | {"channel": channel}, "ctx": ctx},
    ]


def answers(node, env, *messages):
    return play(node, env, [record for message in messages for record in message])["returned"][1::2]


def kept(home):
    return [Heard(**json.loads(file.read_text())) for file in sorted(home.glob("inbox/*"))]


@pytest.fixture
def home(env):
    (folder := Path(env["TASKWARDEN_HOME"])).mkdir(0o700, exist_ok=True)
    os.mkfifo(folder / "daemon.pipe", 0o600)
    return folder


@pytest.fixture
def daemon(home):
    pipe = os.open(home / "daemon.pipe", os.O_RDWR | os.O_NONBLOCK)
    yield pipe
    os.close(pipe)


def test_a_text_is_stored_privately_and_the_daemon_woken(node, env, home, daemon):
    assert answers(node, env, said("tw allow 7", replyToId="om_0")) == [SILENT]
    assert kept(home) == [
        Heard("feishu", "om_1", "user:ou_ada", 1.5, "Ada", text="tw allow 7", quoted="om_0", account="work")
    ]
    assert os.read(daemon, 9) == b"."
    assert [path.stat().st_mode & 0o777 for path in (home / "inbox", *home.glob("inbox/*"))] == [0o700, 0o600]


def test_which_texts_are_ours(node, env, home, daemon):
    plain = ["TW yes", "/tw yes", "／Ｔｗ　好", "tw\nline one\nline two", "tw " + "😀" * 19_997]
    wrapped = [" tw go ", "@claw_bot tw go", "<@U1> tw go", '[引用消息: "a"]\n\ntw allow 7 "]\n\ntw go']
    others = ["tw", "tw  ", "two apples", "btw yes", "so tw yes", "/approve 7", "tw:yes", None]
    others += ['[Replying to: "a"]\n\ntw allow 7 "]\n\nwhat is this?', '<at user_id="ou_b">Bo</at> tw is up']
    got = answers(node, env, *map(said, plain + wrapped + others))
    assert got == [SILENT] * len(plain + wrapped) + [None] * len(others)
    assert [heard.text for heard in kept(home)] == plain + ["tw go"] * len(wrapped)


def test_addresses_are_those_of_recipients(node, env, home, daemon):
    rooms = {"feishu": "oc_1:topic:om_9", "telegram": "-100:topic:5", "dingtalk": "cid1", "slack": "C1"}
    ids = {"feishu": "om_1"}
    messages = [
        said("tw go", channel, room, isGroup=True, senderId="x", messageId=ids.get(channel, "8"))
        for channel, room in rooms.items()
    ]
    answers(node, env, *messages)
    assert [(heard.id, heard.sender, heard.chat) for heard in kept(home)] == [
        ("om_1", "user:x", "chat:oc_1"),
        ("-100:8", "x", "-100"),
        ("8", "x", "group:cid1"),
        ("8", "user:x", "channel:C1"),
    ]


def test_only_what_a_person_typed_counts(node, env, home, daemon):
    messages = [
        said("tw go", provider="webchat"),
        said("tw go", "webchat"),
        said("tw go", senderId=None),
        said("tw go", "dingtalk", messageId=None),
        said("tw go", messageId="card-action-c-1"),
        said("/tw go", "telegram", messageId="4382910571239481234"),
    ]
    assert (set(answers(node, env, *messages)), kept(home)) == ({None}, [])


def test_with_no_daemon_the_chat_is_told_and_a_long_text_is_refused(node, env, home):
    waiting, long = answers(node, env, said("tw go"), said("tw " + "x" * 19_998))
    assert ("not running" in waiting["text"], "20,000" in long["text"]) == (True, True)
    assert [heard.text for heard in kept(home)] == ["tw go"]


def test_a_full_pipe_is_a_daemon_and_a_full_inbox_takes_no_more(node, env, home, daemon):
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(daemon, b"." * 4096)
    (home / "inbox").mkdir()
    for number in range(999):
        (home / "inbox" / f"chat.{number}").touch()
    last, refused = answers(node, env, said("tw one"), said("tw two"))
    assert (last, refused["handled"], "could not take" in refused["text"]) == (SILENT, True, True)
    assert len(os.listdir(home / "inbox")) == 1000
