"""[notify.NAME]: the settings of each channel, which the environment can give too."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, ClassVar, Literal, TypeVar

from taskwarden.config.checker import Duration, Table, build, fold
from taskwarden.config.service_env import variable
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.core.states import OPTIONAL, AlertType
from taskwarden.messages.words import joined, say

T = TypeVar("T", bound=Table)
_SWITCHES = {"true": True, "1": True, "false": False, "0": False}
# Those about ourselves can be named too, but are not worth offering.
_UNLISTED = (AlertType.HOST_BACK, AlertType.DISK_FULL, AlertType.REPORT_REFUSED, AlertType.TEST)
_TYPES = ("default", "all", *(type.value for type in AlertType if type not in _UNLISTED))


def word_list(value: object) -> list[str]:
    """A list of words, or one string that holds them."""
    words = re.split(r"[,，\s]+", value) if isinstance(value, str) else value
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise Refusal(say('it must be a list of texts, as in ["a", "b"]'))
    return [word.strip() for word in words if word.strip()]


def alert_types(value: object) -> list[str]:
    events = [fold(word) for word in word_list(value)]
    for event in set(events) - set(_TYPES):
        from difflib import get_close_matches

        # An agent's or the team's own types, such as team_blocked, are not known here.
        if "_" not in event or get_close_matches(event, _TYPES, cutoff=0.85):
            raise Refusal(
                say("{event!r} is not an alert type: use {names}", event=event, names=", ".join(_TYPES))
            )
    return events


def optional_among(events: Sequence[str]) -> frozenset[str]:
    return OPTIONAL if "all" in events else OPTIONAL.intersection(events)


def _url(value: object) -> str:
    url = str(value).strip()
    if not url:
        return url
    from urllib.parse import urlsplit

    with suppress(ValueError):
        parts = urlsplit(url)
        host = parts.hostname or ""
        if not (host.isascii() and all(0 < len(label) < 64 for label in host.split("."))):
            host.encode("idna")  # its codec is slow to import
        if host and parts.port != 0 and re.fullmatch(r"(?i)https?://\S+", url):
            return url
    raise Refusal(say("it must be a URL such as https://example.com/path"))


def _apprise_urls(value: object) -> list[str]:
    urls = value.split() if isinstance(value, str) else word_list(value)
    if any(url.lower().startswith(("dingtalk:", "wecombot:")) for url in urls):
        raise Refusal(
            say("Apprise misses this service's errors: use [notify.dingtalk_webhook] or [notify.wecom]")
        )
    return urls


def _port(value: object) -> int:
    if not re.fullmatch(r"[0-9]{1,5}", str(value)) or not 0 < int(str(value)) < 65536:
        raise Refusal(say("it must be a number from 1 to 65535"))
    return int(str(value))


Url = Annotated[str, _url]


class ChannelSettings(Table):
    _personal: ClassVar[bool] = (
        False  # as `Channel.personal`, so that checking `fallback` imports none of ours
    )

    events: Annotated[list[str] | None, alert_types] = None
    language: Literal["en", "zh"] | None = None

    def _wanted(self) -> frozenset[str]:
        return optional_among(self.events or ())


class UrlSettings(ChannelSettings):
    url: Url = ""


class SignedUrlSettings(UrlSettings):
    secret: str = ""


class WebhookSettings(SignedUrlSettings, table="notify.webhook"):
    pass


class FeishuWebhookSettings(SignedUrlSettings, table="notify.feishu_webhook"):
    pass


class DingTalkWebhookSettings(SignedUrlSettings, table="notify.dingtalk_webhook"):
    pass


class WeComSettings(UrlSettings, table="notify.wecom"):
    pass


class ChatSettings(ChannelSettings):
    _personal = True

    listen: bool = True


class TelegramSettings(ChatSettings, table="notify.telegram"):
    token: str = ""
    base_url: Url = "https://api.telegram.org"


class FeishuSettings(ChatSettings, table="notify.feishu"):
    app_id: str = ""
    app_secret: str = ""
    base_url: Url = "https://open.feishu.cn"


class DingTalkSettings(ChatSettings, table="notify.dingtalk"):
    app_key: str = ""
    app_secret: str = ""
    robot_code: str = ""
    base_url: Url = "https://api.dingtalk.com"


class EmailSettings(ChannelSettings, table="notify.email"):
    _personal = True

    host: str = ""
    port: Annotated[int, _port] = 587
    security: Literal["starttls", "tls", "none"] | None = None
    username: str = ""
    password: str = ""
    sender: str = ""
    ca_file: str = ""


class DesktopSettings(ChannelSettings, table="notify.desktop"):
    when: Literal["undelivered", "always", "never"] = "undelivered"


class AppriseSettings(ChannelSettings, table="notify.apprise"):
    urls: Annotated[Sequence[str], _apprise_urls] = ()


class DeadmanSettings(Table, table="notify.deadman"):
    url: Url = ""
    every: Duration = 60


def with_environment(settings: Settings, cls: type[T], together: Sequence[str] = ()) -> T:
    """[notify.NAME] with the environment laid over it: TASKWARDEN_FEISHU_APP_SECRET, and so on.

    Of the keys in `together`, all must be set or none.
    """
    # A pasted credential often brings a space along.
    name, given = cls._table.removeprefix("notify."), vars(settings.section(cls))
    values = {key: value.strip() if isinstance(value, str) else value for key, value in given.items()}
    # Commands decide from the file alone which optional alerts to record, so `events` has no variable.
    variables = {key: f"TASKWARDEN_{name}_{key}".upper() for key in values if key != "events"}
    for key, known_as in variables.items():
        if text := variable(settings, known_as):
            value = _SWITCHES.get(text.lower(), text) if isinstance(values[key], bool) else text
            try:
                values[key] = getattr(build(cls, {key: value}), key)
            except Refusal as error:
                raise Refusal(joined(": ", [known_as, str(error)])) from None
    for key in together:
        if not values[key] and any(map(values.get, together)):
            raise Refusal(
                say(
                    "notify.{name}.{key} is missing: set it, or {variable}",
                    name=name,
                    key=key,
                    variable=variables[key],
                )
            )
    return cls(**values)
