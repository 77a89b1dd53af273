"""OpenClaw's own chat channels, with the credentials that it already holds."""

import re

from taskwarden.agents.openclaw.client import Declined, Installation, OpenClawError
from taskwarden.agents.openclaw.config import installation
from taskwarden.config.settings import Settings
from taskwarden.notify.channel import Channel, Delayed, Unreachable
from taskwarden.notify.chat.base import Chat
from taskwarden.notify.message import Message
from taskwarden.text.recipients import Recipient

# OpenClaw attaches the local file that a "MEDIA:" line names, and agent text must not pick one.
_ATTACHMENT = re.compile(r"(?<=media):", re.IGNORECASE)


class OpenClawChannel(Chat):
    name = "openclaw"
    # The bot is OpenClaw's. Our plugin hears for us, and takes only what starts with the prefix.
    listens = False
    prefix = "tw "
    last_choice = True
    # Every message starts a Node process, so a burst is better merged.
    burst = 2
    gap = 2.0

    @classmethod
    def configured(cls, settings: Settings) -> list[Channel]:
        openclaw = installation(settings)
        return [cls(openclaw)] if openclaw else []

    def __init__(self, openclaw: Installation) -> None:
        self._openclaw = openclaw

    def reaches(self, recipient: Recipient) -> bool:
        return recipient.service != "email"

    def send(self, message: Message) -> str | None:
        to = message.to[0]
        text = _ATTACHMENT.sub("：", message.text)
        try:
            sent = self._openclaw.send(to.service, to.address, text, key=message.key, account=to.account)
        except Declined as error:
            raise Unreachable(str(error)) from None
        except OpenClawError as error:
            raise Delayed(str(error)) from None
        # Telegram numbers the messages of each chat separately. The plugin names a quoted one the same way.
        return f"{to.address.partition(':')[0]}:{sent}" if sent and to.service == "telegram" else sent
