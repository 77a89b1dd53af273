"""Telegram."""

from taskwarden.config.settings import Settings
from taskwarden.notify.channel import Channel
from taskwarden.notify.chat.base import Chat
from taskwarden.notify.message import Message


class Telegram(Chat):
    @classmethod
    def configured(cls, settings: Settings) -> list[Channel]:
        return []

    def send(self, message: Message) -> str:
        raise NotImplementedError
