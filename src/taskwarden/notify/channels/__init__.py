"""The channels that the settings turn on. `notify.channel` describes what each offers."""

from functools import lru_cache

from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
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
    channels: list[Channel] = []
    errors = {}
    for name, path in settings.registry.channels.items():
        try:
            for channel in load(path).configured(settings):
                channel.name = channel.name or name
                channels.append(channel)
        except Refusal as error:
            errors[name] = str(error)
        except Exception as error:  # a plugin's fault must not keep alerts from the other channels
            errors[name] = f"{name} cannot be set up: {type(error).__name__}: {error}"
    return {channel.name: channel for channel in channels}, errors
