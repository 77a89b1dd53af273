"""Slack, Telegram, ntfy and the rest, through the optional Apprise library."""

import logging
from typing import Any

from taskwarden.config.channels import AppriseSettings, with_environment
from taskwarden.config.settings import Settings
from taskwarden.messages.words import say
from taskwarden.notify.channel import Channel, Delayed, Unreachable
from taskwarden.notify.message import Message

_TYPES = {"bad": "failure", "warning": "warning", "good": "success", "neutral": "info"}


class AppriseService(Channel):
    gap = 2.0
    # Under the 2,000 characters of Discord. Apprise splits a message for services that take less.
    max_bytes = 1900

    @classmethod
    def configured(cls, settings: Settings) -> list[Channel]:
        """One channel per URL, so that a service that is down neither delays another nor repeats to it."""
        config = with_environment(settings, AppriseSettings)
        return [
            cls("apprise" if number == 1 else f"apprise_{number}", url, config.events)
            for number, url in enumerate(config.urls, 1)
        ]

    def __init__(self, name: str, url: str, events: list[str] | None) -> None:
        self.name = name
        self.events = events
        self.secrets = (url,)
        self._url = url

    def probe(self) -> None:
        self._service()

    def send(self, message: Message) -> None:
        result = self._service().notify(
            title=message.title,
            body=f"{message.body}\n{message.advice}".strip(),
            notify_type=_TYPES[message.tone],
            body_format="text",
            log_level=logging.WARNING,
        )
        if not result:
            # Apprise does not say whether a failure is permanent.
            raise Delayed(next((entry.message for entry in result.logs()), say("Apprise could not send it")))

    def _service(self) -> Any:
        try:
            import apprise
        except ImportError:
            raise Unreachable(
                say("Apprise is not installed: install taskwarden with its apprise extra")
            ) from None
        # Their log lines can hold the URL.
        for name in ("apprise", "urllib3"):
            logging.getLogger(name).propagate = False
        url = self._url
        if "overflow=" not in url:
            url += f"{'&' if '?' in url else '?'}overflow=split"
        service = apprise.Apprise()
        if not service.add(url):
            raise Unreachable(say("Apprise does not understand this URL"))
        return service
