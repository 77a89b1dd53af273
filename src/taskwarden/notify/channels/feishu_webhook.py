"""Feishu and Lark: cards to one group through its custom bot."""

import base64
import hmac
import re
from dataclasses import replace
from typing import Any

from taskwarden.config.channels import FeishuWebhookSettings, with_environment
from taskwarden.config.settings import Settings
from taskwarden.messages.words import Words
from taskwarden.notify import http
from taskwarden.notify.channel import Channel, Delayed
from taskwarden.notify.channels.feishu import card
from taskwarden.notify.error_codes import ErrorCodes
from taskwarden.notify.message import Message
from taskwarden.notify.url_channel import UrlChannel
from taskwarden.text.recipients import Recipient

_BAD_CARD = 11246
_CODES = ErrorCodes(
    ("code", "msg"),
    delayed={11232: 0, 11233: 0},
    rejected={9499, _BAD_CARD},
    permanent={
        19001: Words("check the URL"),
        19021: Words("check the secret and this machine's clock"),
        19022: Words("allow this machine's IP address in the bot's settings"),
        19024: Words("add the keyword taskwarden in the bot's settings"),
    },
)


def sign(timestamp: str, secret: str) -> str:
    """Feishu signs an empty message, with timestamp and secret as the key."""
    return base64.b64encode(hmac.digest(f"{timestamp}\n{secret}".encode(), b"", "sha256")).decode()


class FeishuWebhook(UrlChannel):
    name = "feishu_webhook"
    markup = False
    # The limits are 100 a minute, five a second and 20 KB, of which mentions may take three.
    gap = 1.0
    max_bytes = 16_000

    @classmethod
    def configured(cls, settings: Settings) -> list[Channel]:
        config = with_environment(settings, FeishuWebhookSettings)
        return [cls(config)] if config.url else []

    def reaches(self, recipient: Recipient) -> bool:
        # The id goes into a tag, so it must be nothing but an open_id.
        return recipient.service == "feishu" and bool(re.fullmatch(r"user:ou_\w{1,40}", recipient.address))

    def weigh(self, text: str) -> int:
        return len(http.encode(text).encode())

    def send(self, message: Message) -> None:
        body: dict[str, Any]
        if message.minimal:
            body = {"msg_type": "text", "content": {"text": message.text}}
        else:
            body = {"msg_type": "interactive", "card": card(message)}
            if tags := " ".join(f"<at id={who.address.removeprefix('user:')}></at>" for who in message.to):
                body["card"]["elements"].append({"tag": "div", "text": {"tag": "lark_md", "content": tags}})
        if self._secret:
            timestamp = str(int(self._clock()))
            body |= {"timestamp": timestamp, "sign": sign(timestamp, self._secret)}
        reply = http.post(self._url, body)
        if reply.code("code") == _BAD_CARD and message.to and not message.minimal:
            # One open_id that the group does not know makes Feishu refuse the whole card.
            self.send(replace(message, to=()))
        elif "too many request" in (reason := reply.reason(*_CODES.keys)).lower():
            raise Delayed(reason)  # it comes as 9499, the code of a malformed request
        elif "code" in reply.body or reply.code("StatusCode") != 0:  # the older form of a success
            _CODES.check(reply)
