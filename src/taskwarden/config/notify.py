"""[notify]: who is told, of what, and through which channels."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Annotated, Literal, TypeVar

from taskwarden.config.checker import Duration, build, fold
from taskwarden.config.service_env import variable
from taskwarden.config.settings import Settings
from taskwarden.core.effects import OPTIONAL, Alert
from taskwarden.core.errors import Refusal
from taskwarden.core.record import Record
from taskwarden.text.recipients import require_target

T = TypeVar("T", bound=Record)

_TYPES = (
    *("default", "all", "stale", "recovered", "timeout", "failed", "looping", "needs_input", "rate_limited"),
    *("api_error", "wake_failed", "host_lost", *sorted(OPTIONAL)),
)
_SHARED = r"webhook|feishu_webhook|dingtalk_webhook|wecom|desktop|apprise(_\d+)?"


def _words(value: object) -> list[str]:
    """A list of words, or one string that holds them."""
    words = re.split(r"[,，\s]+", value) if isinstance(value, str) else value
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise Refusal('it must be a list of texts, as in ["a", "b"]')
    return [word.strip() for word in words if word.strip()]


def _events(value: object) -> list[str]:
    events = [fold(word) for word in _words(value)]
    for event in set(events) - set(_TYPES):
        from difflib import get_close_matches

        # A source's own types, such as team_blocked, are not known here.
        if "_" not in event or get_close_matches(event, _TYPES, cutoff=0.85):
            raise Refusal(f"{event!r} is not an alert type: use {', '.join(_TYPES)}")
    return events


def _target(value: object) -> str:
    if not isinstance(value, str):
        raise Refusal("it must be text in quotes")
    return value.strip() and str(require_target(value))


def _fallback(value: object) -> list[str]:
    words = _words(value)
    for word in words:
        # Any bare word would pass for a Feishu user id, and hide a misspelt channel.
        if not re.fullmatch(_SHARED, fold(word)) and not re.search(r"[:：@]|^o[uc]_", word):
            raise Refusal(f"{word!r} is neither a group channel, such as dingtalk_webhook, nor a target")
    return [fold(word) if re.fullmatch(_SHARED, fold(word)) else _target(word) for word in words]


def _url(value: object) -> str:
    url = str(value).strip()
    if not url:
        return url
    from urllib.parse import urlsplit

    with suppress(ValueError):
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        if host and parts.port != 0 and re.fullmatch(r"(?i)https?://\S+", url):
            return url
    raise Refusal("it must be a URL such as https://example.com/path")


def _apprise_urls(value: object) -> list[str]:
    urls = value.split() if isinstance(value, str) else _words(value)
    if any(url.lower().startswith(("dingtalk:", "wecombot:")) for url in urls):
        raise Refusal("Apprise misses this service's errors: use [notify.dingtalk_webhook] or [notify.wecom]")
    return urls


def _port(value: object) -> int:
    if not re.fullmatch(r"[0-9]{1,5}", str(value)) or not 0 < int(str(value)) < 65536:
        raise Refusal("it must be a number from 1 to 65535")
    return int(str(value))


Url = Annotated[str, _url]


class Choice(Record):
    events: Annotated[list[str] | None, _events] = None


class Hook(Choice):
    url: Url = ""


class SignedHook(Hook):
    secret: str = ""


class FeishuApp(Choice):
    app_id: str = ""
    app_secret: str = ""
    base_url: Url = "https://open.feishu.cn"


class DingTalkApp(Choice):
    app_key: str = ""
    app_secret: str = ""
    robot_code: str = ""
    base_url: Url = "https://api.dingtalk.com"


class Smtp(Choice):
    host: str = ""
    port: Annotated[int, _port] = 587
    security: Literal["starttls", "tls", "none"] | None = None
    username: str = ""
    password: str = ""
    sender: str = ""
    ca_file: str = ""


class Desktop(Choice):
    when: Literal["undelivered", "always", "never"] = "undelivered"


class Apprise(Choice):
    urls: Annotated[Sequence[str], _apprise_urls] = ()


class Deadman(Record):
    url: Url = ""
    every: Duration = 60


class Notify(Record):
    default_user: Annotated[str, _target] = ""
    user_file: str = ""
    events: Annotated[Sequence[str], _events] = ("default",)
    fallback: Annotated[Sequence[str], _fallback] = ()
    retry_for: Duration = 24 * 3600
    webhook: SignedHook = SignedHook()
    feishu: FeishuApp = FeishuApp()
    feishu_webhook: SignedHook = SignedHook()
    dingtalk: DingTalkApp = DingTalkApp()
    dingtalk_webhook: SignedHook = SignedHook()
    wecom: Hook = Hook()
    email: Smtp = Smtp()
    desktop: Desktop = Desktop()
    apprise: Apprise = Apprise()
    deadman: Deadman = Deadman()

    @property
    def wanted(self) -> frozenset[str]:
        """The optional alert types that some channel asks for."""
        tables = [table for table in vars(self).values() if isinstance(table, Choice)]
        events = {event for table in tables for event in table.events or ()}.union(self.events)
        return OPTIONAL if "all" in events else OPTIONAL & events

    def sends(self, alert: Alert, events: Collection[str] | None) -> bool:
        """Whether a channel with this choice of `events` takes the alert."""
        chosen = self.events if events is None else events
        if alert.type == "test" or alert.type in chosen or "all" in chosen:
            return True
        return "default" in chosen and alert.expected


def table(settings: Settings, name: str, cls: type[T], together: Sequence[str] = ()) -> T:
    """[notify.NAME] with the environment laid over it: TASKWARDEN_FEISHU_APP_SECRET, and so on.

    Of the keys in `together`, all must be set or none.
    """
    # A pasted credential often brings a space along.
    given = vars(getattr(settings.section(Notify), name))
    values = {key: value.strip() if isinstance(value, str) else value for key, value in given.items()}
    # Commands decide from the file alone which optional alerts to record, so `events` has no variable.
    variables = {key: f"TASKWARDEN_{name}_{key}".upper() for key in values if key != "events"}
    for key, known_as in variables.items():
        if text := variable(settings, known_as):
            try:
                values[key] = getattr(build(cls, {key: text}), key)
            except Refusal as error:
                raise Refusal(f"{known_as}: {error}") from None
    for key in together:
        if not values[key] and any(map(values.get, together)):
            raise Refusal(f"notify.{name}.{key} is missing: set it, or {variables[key]}")
    return cls(**values)
