"""WeCom: text to one group through its robot, mentioning the recipient."""

import re

from taskwarden.config.channels import WeComSettings, with_environment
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
    delayed={-1: 0, 45009: 60, 45033: 60},
    rejected={40058},
    permanent={
        93000: Words("check the URL"),
        93001: Words("the group does not allow robots' messages"),
        93004: Words("enable the robot"),
        93008: Words("add the robot to the group"),
    },
)


class WeCom(UrlChannel):
    name = "wecom"
    # The limits are 20 a minute and 2,048 bytes. Its text messages render links and mention tags.
    gap = 4.0
    max_bytes = 2048

    @classmethod
    def configured(cls, settings: Settings) -> list[Channel]:
        config = with_environment(settings, WeComSettings)
        return [cls(config)] if config.url else []

    def reaches(self, recipient: Recipient) -> bool:
        # A user id starts with a letter or a digit, which rules out "@all".
        return recipient.service == "wecom" and bool(re.fullmatch(r"\w[\w.@-]{0,63}", recipient.address))

    def send(self, message: Message) -> None:
        text = {"content": message.text, "mentioned_list": [who.address for who in message.to]}
        _CODES.check(http.post(self._url, {"msgtype": "text", "text": text}))
