"""One module per channel; `taskwarden.notify.channel` describes what each offers."""

from functools import lru_cache
from importlib import import_module

from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.notify.channel import Channel

# Where several can write to a recipient, the first does.
NAMES = (
    *("feishu", "dingtalk", "email", "openclaw"),
    *("feishu_webhook", "dingtalk_webhook", "wecom", "webhook", "apprise", "desktop"),
)


def configured(settings: Settings) -> dict[str, Channel]:
    """The channels that these settings turn on, by name. They are kept, and their tokens with them."""
    return _load(settings)[0]


def mistakes(settings: Settings) -> dict[str, str]:
    """What keeps a channel off although it has settings, by its name. The others still work."""
    return _load(settings)[1]


@lru_cache(maxsize=4)
def _load(settings: Settings) -> tuple[dict[str, Channel], dict[str, str]]:
    channels: list[Channel] = []
    errors = {}
    for name in NAMES:
        try:
            found = import_module(
                "taskwarden.agents.openclaw.channel" if name == "openclaw" else f"{__name__}.{name}"
            ).configured(settings)
        except Refusal as error:
            errors[name] = str(error)
        else:
            channels += found if isinstance(found, list) else [found]
    return {channel.name: channel for channel in channels if channel}, errors
