"""The channels that the settings turn on. `notify.channel` describes what each offers."""

import re
from functools import lru_cache

from taskwarden.config.channels import ChannelSettings, with_environment
from taskwarden.config.settings import Settings
from taskwarden.core.errors import AsRefusal, Refusal
from taskwarden.messages.words import say
from taskwarden.notify.channel import Channel
from taskwarden.registry import load


def configured(settings: Settings) -> dict[str, Channel]:
    """By name. They are kept, and their tokens with them."""
    return _load(settings)[0]


def mistakes(settings: Settings) -> dict[str, str]:
    """What keeps a channel off although it has settings, by its name. The others still work."""
    return _load(settings)[1]


@lru_cache(maxsize=4)
def _load(settings: Settings) -> tuple[dict[str, Channel], dict[str, str]]:
    channels: dict[str, Channel] = {}
    errors = {}
    for name, path in settings.registry.channels.items():
        try:
            with AsRefusal(say("{name} cannot be set up", name=name)):
                table = settings.registry.table_class(f"notify.{name}")  # or its settings are passed over
                for channel in load(path).configured(settings):
                    if not isinstance(channel, Channel):
                        raise Refusal(say("{path} does not derive from Channel", path=path))
                    channel.name = channel.name or name
                    # Its name is its lane, and it must not take another's.
                    if not re.fullmatch(rf"{name}(_\d+)?", channel.name):
                        raise Refusal(
                            say("{path} must be called {name}, or {name}_1 and so on", path=path, name=name)
                        )
                    if table and issubclass(table, ChannelSettings):
                        channel.language = with_environment(settings, table).language
                    channels[channel.name] = channel
        except Refusal as error:
            errors[name] = str(error)
    return channels, errors
