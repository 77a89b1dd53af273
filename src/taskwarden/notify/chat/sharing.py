"""A bot that an agent listens to as well. We open no connection to it, and that agent hears for us."""

from taskwarden.agents.base import ask_each
from taskwarden.config.settings import Settings
from taskwarden.notify.chat.base import Chat

PREFIX = "tw "


def sharer(settings: Settings, chat: Chat) -> str:
    """The agent's title, if there is one."""
    found = ask_each(settings, lambda agent: agent.uses_bot(settings, chat.name, chat.bot_id) and agent.title)
    return str(found[0]) if found else ""


def prefix(settings: Settings, chat: Chat) -> str:
    """What a text to us must start with. Where it needs one, presses do not reach us."""
    return chat.prefix or (PREFIX if sharer(settings, chat) else "")
