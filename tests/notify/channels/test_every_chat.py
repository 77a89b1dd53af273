"""What Feishu, DingTalk and Telegram promise as chats, and the first two of their sockets."""

import logging
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace

import pytest
import trustme
from websockets.sync import server

from taskwarden.config.settings import Settings
from taskwarden.notify import channels
from taskwarden.notify.channel import Delayed, Undelivered, Unreachable
from taskwarden.notify.chat import socket as chat_socket
from taskwarden.notify.chat.base import Listening
from tests.notify.chat.stand_ins import STAND_INS, DingTalkStandIn, FeishuStandIn, TelegramStandIn
from tests.notify.chat.stand_ins.listener import Bot, bot_fixture, soon
from tests.support import write_config

bot = bot_fixture(*STAND_INS.values())
with_cards = pytest.mark.parametrize("bot", [FeishuStandIn, TelegramStandIn], indirect=True)
with_sockets = pytest.mark.parametrize("bot", [FeishuStandIn, DingTalkStandIn], indirect=True)


def test_texts_are_heard_with_their_sender_group_time_and_quote(bot):
    far, listener = bot.far, bot.listen()
    sent = bot.chat.send(bot.message())
    assert [(shown.id, shown.to) for shown in far.messages] == [(sent, far.address("alice"))]
    push = far.say("alice", "不要删除\n  the table", quoted=sent, at=1_700_000_000)
    heard = listener.next()
    assert (heard.service, heard.sender, heard.chat) == (far.service, far.address("alice"), "")
    assert (heard.text, heard.pressed, heard.quoted, heard.at) == ("不要删除\n  the table", "", sent, 1.7e9)
    soon(lambda: push.acknowledged)
    far.repeat_last()
    assert listener.next() == heard
    far.say("bob", "allow", group="team")
    other = listener.next()
    assert (other.sender, other.chat, other.text) == (far.address("bob"), far.group_address("team"), "allow")
    assert (other.id != heard.id, other.quoted) == (True, "")


@with_cards
def test_a_press_is_heard_and_its_card_rewritten(bot):
    far, listener = bot.far, bot.listen()
    for to, chat in ((far.address("alice"), ""), (far.group_address("team"),) * 2):
        sent = bot.chat.send(message := bot.message(to=to))
        shown = far.messages[-1]
        assert (shown.text, shown.buttons) == (message.text, {"Allow": "a:1", "拒绝": "d:1", "Mute": "m:1"})
        push = far.press("bob", shown, "拒绝")
        heard = listener.next()
        assert (heard.sender, heard.pressed, heard.text) == (far.address("bob"), "d:1", "")
        assert (heard.chat, heard.quoted) == (chat, sent)
        soon(lambda push=push: push.acknowledged and push.toast == "收到")
        far.repeat_last()
        assert listener.next().id == heard.id
        for _ in range(2):
            bot.chat.rewrite(sent, replace(message, body="Denied by Bob", buttons=(), to=()))
        assert (shown.text, shown.buttons) == ("需要许可\nDenied by Bob", {})


@with_cards
def test_a_minimal_message_has_no_buttons(bot):
    bot.chat.send(bot.message(minimal=True))
    assert bot.far.messages[0].buttons == {}


@with_cards
def test_any_3000_characters_can_replace_a_card(bot):
    sent = bot.chat.send(bot.message())
    for filler in '😀"':
        bot.chat.rewrite(sent, bot.message(filler * 2995))
        assert filler * 2000 in bot.far.messages[0].text


@with_cards
def test_a_text_that_was_not_stored_comes_again(bot):
    first = bot.listen()
    first.fill_disk()
    push = bot.far.say("alice", "allow")
    soon(lambda: push.code)
    first.stop.set()
    first.end()
    assert not push.acknowledged
    assert bot.start().next().text == "allow"
    soon(lambda: push.acknowledged)


def test_a_dropped_connection_is_told_and_no_secret_is_logged(bot, caplog):
    caplog.set_level(logging.DEBUG)
    listener = bot.listen()
    bot.far.drop()
    assert isinstance(error := listener.end(), Delayed)
    again = bot.listen()
    bot.far.say("alice", "still there")
    assert again.next().text == "still there"
    assert not any(secret in f"{error} {caplog.text}" for secret in (*bot.chat.secrets, "s3cret"))


def test_a_wrong_secret_says_what_to_check(bot):
    bot.far.app_secret = bot.far.token = "1:changed"
    listener = bot.start()
    assert isinstance(error := listener.end(), Unreachable)
    assert "check" in str(error)
    assert not listener.connected.is_set()
    with pytest.raises(Unreachable, match="check"):
        bot.chat.probe_listening(ours_is_open=False)


def test_a_probe_takes_nothing_and_disturbs_nobody(bot):
    bot.chat.probe_listening(ours_is_open=False)
    listener = bot.listen()
    bot.chat.probe_listening(ours_is_open=True)
    bot.far.say("alice", "allow")
    assert listener.next().text == "allow"


def test_listening_stops_while_the_service_hangs(bot):
    bot.far.answering.clear()
    listener = bot.start()
    soon(lambda: bot.far.requests)
    listener.stop.set()
    began = time.monotonic()
    assert listener.end() is None
    assert time.monotonic() - began < 5  # the request has ten seconds


def shapes(body):
    """The body with each part in turn replaced by something of another kind."""
    yield from (None, [[]], "\ud800", -1.5)
    if isinstance(body, dict):
        for key in body.keys() - {"update_id"}:
            yield from (body | {key: odd} for odd in shapes(body[key]))


def test_no_shape_of_event_stops_the_next(bot):
    far, listener = bot.far, bot.listen()
    sent = bot.chat.send(bot.message())
    events = [far.text_event("alice", "odd", quoted=sent, group="team")]
    events += [far.press_event("alice", far.messages[0], "a:1")] if bot.chat.has_cards else []
    for body in (odd for event in events for odd in shapes(event) if isinstance(odd, dict)):
        far.push(body)
    far.say("alice", "the end")
    while (heard := listener.next()).text != "the end":
        assert heard.id
        assert heard.sender
        assert heard.text or heard.pressed
        assert "".join(part for part in heard if isinstance(part, str)).encode()


def test_the_settings_name_the_bot_and_can_turn_listening_off(bot):
    far = bot.far
    assert bot.chat.bot_id in ("cli_a1b2c3", "dingabc123", "7001234567")
    assert bot.chat.listens
    write_config(bot.env, f"[notify.{far.service}]\nlisten = false")
    assert not channels.configured(Settings(bot.env))[far.service].listens


def test_setting_the_chats_up_imports_nothing_heavy(serve, env):
    for kind in STAND_INS.values():
        env |= serve(kind).env
    script = (
        "import os, sys; from taskwarden.config.settings import Settings;"
        "from taskwarden.notify import channels;"
        "print(*channels.configured(Settings(os.environ)), *sys.modules)"
    )
    names = set(subprocess.check_output([sys.executable, "-c", script], env=env, text=True).split())
    assert names >= set(STAND_INS)
    assert not names & {"httpx", "websockets", "ssl", "taskwarden.notify.chat.socket"}


@with_sockets
def test_what_cannot_be_stored_is_not_acknowledged_and_the_connection_stays(bot):
    listener = bot.listen()
    listener.fill_disk()
    push = bot.far.say("alice", "lost")
    assert soon(lambda: push.code) == 500
    listener.before_keeping = lambda: None
    bot.far.say("alice", "kept")
    assert listener.next().text == "kept"


@with_sockets
def test_malformed_frames_are_passed_over(bot):
    listener = bot.listen()
    bot.far.send_frames(
        b"", b"\xff" * 20, b"\x2a\x7f", b"\x2a\x03\x0a\x01\xff", "[]", "[" * 5000, '{"type":1}'
    )
    bot.far.say("alice", "allow")
    assert listener.next().text == "allow"


@with_sockets
def test_a_connection_that_has_gone_silent_is_noticed(bot, monkeypatch):
    monkeypatch.setattr(chat_socket, "KEEPALIVE", 0.05)
    monkeypatch.setattr(chat_socket, "_CLOSING", 0.01)
    listener = bot.listen()
    with bot.far.lines[0].protocol_mutex:  # the server reads nothing meanwhile
        assert "was lost" in str(listener.end())


@with_sockets
def test_a_refused_or_useless_address_is_told_without_its_ticket(bot):
    bot.far.new_ticket = lambda: "s3cret"
    for url in (bot.far.socket_url, bot.far.base_url, bot.far.base_url.replace("http", "ws"), "ws://["):
        bot.far.socket_url = url
        assert isinstance(error := bot.start().end(), Undelivered)
        assert "s3cret" not in str(error)


def test_a_socket_that_opens_after_the_stop_is_closed(serve, env, monkeypatch):
    monkeypatch.setattr(chat_socket, "GLANCE", 0.01)
    far, asked, admitted, opened = serve(DingTalkStandIn), *(threading.Event() for _ in range(3))
    far.refuse = lambda *_: asked.set() or (admitted.wait() and None)
    far.welcome = opened.set
    listener = Bot(far, env).start()
    asked.wait()
    listener.stop.set()
    assert listener.end() is None
    admitted.set()
    soon(lambda: opened.is_set() and not far.connected)


def tunnel(door, port, greetings):
    """A proxy for one connection, which leads to `port` whatever it is asked for."""
    near, _ = door.accept()
    with near, socket.create_connection(("127.0.0.1", port)) as far:
        greetings.append(near.recv(4096))
        for reply in [b"\5\2", b"\1\0"] if greetings[0][0] == 5 else []:
            near.sendall(reply)
            greetings.append(near.recv(4096))
        near.sendall(b"\5\0\0\1" + bytes(6) if greetings[0][0] == 5 else b"HTTP/1.1 200 OK\r\n\r\n")
        threading.Thread(target=pour, args=(near, far), daemon=True).start()
        pour(far, near)


def pour(source, sink):
    with suppress(OSError):
        while data := source.recv(4096):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


@pytest.mark.parametrize(("variable", "scheme"), [("https_proxy", "http"), ("all_proxy", "socks")])
def test_a_socket_goes_through_the_proxy_and_trusts_what_requests_trust(
    variable, scheme, tmp_path, monkeypatch
):
    authority, context, greetings = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    authority.issue_cert("chat.invalid").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    listening = Listening(print, lambda: None, threading.Event(), "")
    with (
        server.serve(lambda line: line.send(line.recv()), "127.0.0.1", 0, ssl=context) as echo,
        socket.create_server(("127.0.0.1", 0)) as door,
    ):
        threading.Thread(target=echo.serve_forever, daemon=True).start()
        threading.Thread(target=tunnel, args=(door, echo.socket.getsockname()[1], greetings)).start()
        monkeypatch.setenv(variable, f"{scheme}://me:p%40ss@127.0.0.1:{door.getsockname()[1]}")
        with chat_socket.connect("wss://chat.invalid/?ticket=1", listening) as line:
            line.send("hello")
            assert soon(line.receive) == b"hello"
    assert b"chat.invalid" in greetings[-1]
    assert (b"p@ss" if scheme == "socks" else b"bWU6cEBzcw==") in b"".join(greetings)
    monkeypatch.setenv(variable, "ftp://me:s3cret@127.0.0.1:1")
    with (
        pytest.raises(Unreachable, match="proxy variable"),
        chat_socket.connect("wss://chat.invalid", listening),
    ):
        pass
