"""DingTalk: text to one group through its custom robot, mentioning the recipient."""

import base64
import hmac
import re
from urllib.parse import urlencode

from taskwarden.config.channels import DingTalkWebhookSettings, with_environment
from taskwarden.config.settings import Settings
from taskwarden.messages.words import Words
from taskwarden.notify import http
from taskwarden.notify.channel import Channel
from taskwarden.notify.error_codes import ErrorCodes
from taskwarden.notify.message import Message
from taskwarden.notify.url_channel import UrlChannel
from taskwarden.text.recipients import Recipient

_CODES = ErrorCodes(
    ("errcode", "errmsg"),
    # Throttled, as someone else shares the robot. Asking once a minute finds the end of the block.
    delayed={-1: 0, 410100: 60, 130101: 60},
    rejected={430101, 430102, 430103, 430104, 460101},
    quota_spent={90030},
    permanent={
        300001: Words("check the URL"),
        300005: Words("check the URL"),
        310000: Words("check the secret, this machine's clock, and the robot's keyword and IP settings"),
        400013: Words("the group was dissolved"),
        400101: Words("check the URL"),
        400102: Words("enable the robot"),
        400105: Words("the robot does not take text"),
        400106: Words("the robot was removed from the group"),
        40035: Words("the robot did not understand the request"),
        43004: Words("the robot did not understand the request"),
    },
)


def sign(timestamp: str, secret: str) -> str:
    digest = hmac.digest(secret.encode(), f"{timestamp}\n{secret}".encode(), "sha256")
    return base64.b64encode(digest).decode()


class DingTalkWebhook(UrlChannel):
    name = "dingtalk_webhook"
    markup = False
    # At most 18 in any minute: the twenty-first blocks the robot for ten minutes.
    gap = 4.0
    max_bytes = 14_000

    @classmethod
    def configured(cls, settings: Settings) -> list[Channel]:
        config = with_environment(settings, DingTalkWebhookSettings)
        return [cls(config)] if config.url else []

    def reaches(self, recipient: Recipient) -> bool:
        return recipient.service == "dingtalk" and bool(re.fullmatch(r"[\w$+-]{1,48}", recipient.address))

    def weigh(self, text: str) -> int:
        return len(http.encode(text).encode())

    def send(self, message: Message) -> None:
        ids = [who.address for who in message.to]
        body = {
            "msgtype": "text",
            "text": {"content": f"{message.text}\n{' '.join('@' + id for id in ids)}".rstrip()},
            "at": {"atUserIds": ids, "isAtAll": False},
            "msgUuid": message.key,
        }
        _CODES.check(http.post(self._signed_url(), body))

    def _signed_url(self) -> str:
        url, secret = self._url, self._secret
        if not secret:
            return url
        timestamp = str(int(self._clock() * 1000))
        query = urlencode({"timestamp": timestamp, "sign": sign(timestamp, secret)})
        return f"{url}{'&' if '?' in url else '?'}{query}"
