"""Feishu and Lark: cards from an app's bot to a user or a group."""

import time
from collections.abc import Callable
from typing import Any

from taskwarden.config.channels import FeishuSettings, with_environment
from taskwarden.config.settings import Settings
from taskwarden.notify import http
from taskwarden.notify.channel import Channel
from taskwarden.notify.error_codes import ErrorCodes
from taskwarden.notify.message import Message
from taskwarden.text.recipients import Recipient

_BAD_TOKEN = {99991663, 99991664, 99991665, 99991666, 99991668, 99991671}
_CODES = ErrorCodes(
    ("code", "msg"),
    delayed=dict.fromkeys((99991400, 230020, 230049, 11232, 11233), 0),
    pause_header="x-ogw-ratelimit-reset",
    rejected={230001, 230022, 230025, 230028, 230099},
    quota_spent={99991403},
    permanent={
        10003: "check app_id",
        10014: "check app_secret",
        230002: "add the bot to the group",
        230006: "enable the app's bot ability and publish it",
        230013: "add the user to the app's availability range",
        230027: "grant the scope im:message:send_as_bot and publish the app",
        230029: "the user has left the organisation",
        230034: "check the id: an open_id belongs to one app",
        230035: "the bot is muted in the group",
        230053: "the user has turned the bot's messages off",
        232009: "the group was dissolved",
        99991672: "grant the scope im:message:send_as_bot and publish the app",
        99992361: "this open_id belongs to another app",
    },
)
_COLOURS = {"bad": "red", "warning": "orange", "good": "green", "neutral": "blue"}


def card(message: Message) -> dict[str, Any]:
    """The message as a card. `plain_text` elements show tags and Markdown as they were typed."""
    return {
        "config": {"wide_screen_mode": True},
        "header": {"template": _COLOURS[message.tone], "title": _plain(message.title)},
        "elements": [{"tag": "div", "text": _plain(part)} for part in (message.body, message.advice) if part],
    }


def _plain(text: str) -> dict[str, str]:
    return {"tag": "plain_text", "content": text}


class Feishu(Channel):
    name = "feishu"
    personal = True
    markup = False
    # A user or a group takes five messages a second, from all bots together.
    gap = 1.0
    max_bytes = 28_000

    @classmethod
    def configured(cls, settings: Settings) -> list[Channel]:
        config = with_environment(settings, FeishuSettings, together=("app_id", "app_secret"))
        return [cls(config)] if config.app_id else []

    def __init__(self, config: FeishuSettings, clock: Callable[[], float] = time.time) -> None:
        self.events = config.events
        self.secrets = (config.app_secret,)
        self._config = config
        self._api = config.base_url.rstrip("/") + "/open-apis"
        self._token = http.Token(self._fetch_token, clock)

    def reaches(self, recipient: Recipient) -> bool:
        return recipient.service == "feishu"

    def weigh(self, text: str) -> int:
        # The card travels as JSON inside a JSON string, so quotes and line ends are escaped twice.
        return len(http.encode(http.encode(text)).encode())

    def probe(self) -> None:
        self._token.renew()

    def send(self, message: Message) -> None:
        kind, _, peer = message.to[0].address.partition(":")
        body = {
            "receive_id": peer,
            "msg_type": "text" if message.minimal else "interactive",
            "content": http.encode({"text": message.text} if message.minimal else card(message)),
            "uuid": message.key,
        }
        url = f"{self._api}/im/v1/messages?receive_id_type={_id_type(kind, peer)}"
        reply = self._token.use(
            lambda token: http.post(url, body, {"Authorization": f"Bearer {token}"}),
            refused=lambda reply: reply.code("code") in _BAD_TOKEN,
        )
        _CODES.check(reply)

    def _fetch_token(self) -> tuple[str, int]:
        credentials = {"app_id": self._config.app_id, "app_secret": self._config.app_secret}
        reply = http.post(f"{self._api}/auth/v3/tenant_access_token/internal", credentials)
        if reply.code("code") != 0 or not reply.body.get("tenant_access_token"):
            raise _CODES.failure(reply)
        return str(reply.body["tenant_access_token"]), reply.code("expire") or 0


def _id_type(kind: str, peer: str) -> str:
    if kind == "chat":
        return "chat_id"
    return "email" if "@" in peer else {"ou_": "open_id", "on_": "union_id"}.get(peer[:3], "user_id")
