"""Feishu and Lark: cards from an app's bot to a user or a group, and the answers to them."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from taskwarden.config.channels import FeishuSettings, with_environment
from taskwarden.config.settings import Settings
from taskwarden.messages.words import Words, say
from taskwarden.notify import http
from taskwarden.notify.channel import Channel, Delayed, Undelivered, Unreachable
from taskwarden.notify.chat.base import Chat, Listening
from taskwarden.notify.error_codes import ErrorCodes
from taskwarden.notify.message import Button, Message
from taskwarden.text.recipients import Recipient

_BAD_TOKEN = {99991663, 99991664, 99991665, 99991666, 99991668, 99991671}
_CODES = ErrorCodes(
    ("code", "msg"),
    delayed=dict.fromkeys((99991400, 230020, 230049, 11232, 11233), 0),
    pause_header="x-ogw-ratelimit-reset",
    rejected={230001, 230022, 230025, 230028, 230099},
    quota_spent={99991403},
    permanent={
        10003: Words("check app_id"),
        10014: Words("check app_secret"),
        230002: Words("add the bot to the group"),
        230006: Words("enable the app's bot ability and publish it"),
        230011: Words("the message was recalled"),
        230013: Words("add the user to the app's availability range"),
        230027: Words("grant the scope im:message:send_as_bot and publish the app"),
        230029: Words("the user has left the organisation"),
        230031: Words("a card can be changed for 14 days only"),
        230034: Words("check the id: an open_id belongs to one app"),
        230035: Words("the bot is muted in the group"),
        230053: Words("the user has turned the bot's messages off"),
        232009: Words("the group was dissolved"),
        99991672: Words("grant the scope im:message:send_as_bot and publish the app"),
        99992361: Words("this open_id belongs to another app"),
    },
)
_BUSY = (1, 1000040343)
_COLOURS = {"bad": "red", "warning": "orange", "good": "green", "neutral": "blue"}


def card(message: Message) -> dict[str, Any]:
    """The message as a card. `plain_text` elements show tags and Markdown as they were typed."""
    return {
        "config": {"wide_screen_mode": True},
        "header": {"template": _COLOURS[message.tone], "title": _plain(message.title)},
        "elements": [{"tag": "div", "text": _plain(part)} for part in (message.body, message.advice) if part],
    }


def _answerable(message: Message) -> dict[str, Any]:
    """A card with its buttons. Only one that says `update_multi`, before and after, can be rewritten."""
    whole = card(message)
    whole["config"]["update_multi"] = True
    # A press names its chat, but not whether that is a group.
    group = any(who.address.startswith("chat:") for who in message.to)
    for row in () if message.minimal else filter(None, message.buttons):
        whole["elements"].append({"tag": "action", "actions": [_button(button, group) for button in row]})
    return whole


def _button(button: Button, group: bool) -> dict[str, Any]:
    return {
        "tag": "button",
        "text": _plain(button.label),
        "type": "default" if button.style == "plain" else button.style,
        "value": {"taskwarden": button.value} | ({"in": "group"} if group else {}),
    }


def _plain(text: str) -> dict[str, str]:
    return {"tag": "plain_text", "content": text}


class Feishu(Chat):
    name = "feishu"
    has_cards = True
    markup = False
    # A user or a group takes five messages a second, from all bots together.
    gap = 1.0
    # Of a card's 30 KB, this leaves enough for 15 buttons.
    max_bytes = 24_000

    @classmethod
    def configured(cls, settings: Settings) -> list[Channel]:
        config = with_environment(settings, FeishuSettings, together=("app_id", "app_secret"))
        return [cls(config)] if config.app_id else []

    def __init__(self, config: FeishuSettings, clock: Callable[[], float] = time.time) -> None:
        self.events = config.events
        self.secrets = (config.app_secret,)
        self.listens = config.listen
        self.bot_id = config.app_id
        self._config = config
        self._open_id = ""
        self._api = config.base_url.rstrip("/") + "/open-apis"
        self._token = http.Token(self._fetch_token, clock)

    def reaches(self, recipient: Recipient) -> bool:
        return recipient.service == "feishu"

    def weigh(self, text: str) -> int:
        # The card travels as JSON inside a JSON string, so quotes and line ends are escaped twice.
        return len(http.encode(http.encode(text)).encode())

    def probe(self) -> None:
        self._token.renew()

    def send(self, message: Message) -> str:
        kind, _, peer = message.to[0].address.partition(":")
        body = {
            "receive_id": peer,
            "msg_type": "text" if message.minimal else "interactive",
            "content": http.encode({"text": message.text} if message.minimal else _answerable(message)),
            "uuid": message.key,
        }
        answer = self._call("POST", f"im/v1/messages?receive_id_type={_id_type(kind, peer)}", body)
        return http.text_at(answer, "data", "message_id")

    def rewrite(self, message_id: str, message: Message) -> None:
        body = {"content": http.encode(_answerable(message))}
        self._call("PATCH", f"im/v1/messages/{quote(message_id, safe='')}", body)

    def listen(self, listening: Listening) -> None:
        from taskwarden.notify.chat import feishu_events, socket

        with suppress(socket.ListeningStopped):
            socket.unless_stopped(listening.stop, self._learn_open_id)
            endpoint = socket.unless_stopped(listening.stop, self._endpoint)
            feishu_events.listen(endpoint, self._open_id, listening)

    def probe_listening(self, *, ours_is_open: bool) -> None:
        count = http.number_at(self._call("GET", "event/v1/connection"), "data", "online_instance_cnt")
        if count > ours_is_open:
            raise Unreachable(
                say(
                    "another program is connected as this app, and Feishu gives each answer to only one: "
                    "give taskwarden an app of its own"
                )
            )
        if not ours_is_open:
            self._endpoint()

    def _call(self, method: str, path: str, body: object = None) -> dict[str, Any]:
        url, content = f"{self._api}/{path}", http.encode(body).encode() if body else b""
        reply = self._token.use(
            lambda token: http.request(method, url, content, {"Authorization": f"Bearer {token}"}),
            refused=lambda reply: reply.code("code") in _BAD_TOKEN,
        )
        _CODES.check(reply)
        return reply.body

    def _learn_open_id(self) -> None:
        """The id by which a group mentions us. An app must be able to connect before it has a bot."""
        with suppress(Undelivered):
            self._open_id = self._open_id or http.text_at(self._call("GET", "bot/v3/info"), "bot", "open_id")

    def _endpoint(self) -> object:
        """Where to connect, and how often to ping."""
        config = self._config
        url = config.base_url.rstrip("/") + "/callback/ws/endpoint"
        credentials = {"AppID": config.app_id, "AppSecret": config.app_secret}
        reply = http.post(url, credentials).without(config.app_secret)
        code, reason = reply.code("code"), reply.reason(*_CODES.keys)
        if code == 0 and http.text_at(reply.body, "data", "URL"):
            return reply.body["data"]
        if code in _BUSY:
            raise Delayed(reason)
        if code and not reply.busy:
            raise Unreachable(
                say("{reason} (check app_id and app_secret, and that it is a custom app)", reason=reason)
            )
        raise reply.failure(*_CODES.keys)

    def _fetch_token(self) -> tuple[str, int]:
        credentials = {"app_id": self._config.app_id, "app_secret": self._config.app_secret}
        reply = http.post(f"{self._api}/auth/v3/tenant_access_token/internal", credentials)
        if reply.code("code") != 0 or not reply.body.get("tenant_access_token"):
            raise _CODES.failure(reply.without(self._config.app_secret))
        return str(reply.body["tenant_access_token"]), reply.code("expire") or 0


def _id_type(kind: str, peer: str) -> str:
    if kind == "chat":
        return "chat_id"
    return "email" if "@" in peer else {"ou_": "open_id", "on_": "union_id"}.get(peer[:3], "user_id")
