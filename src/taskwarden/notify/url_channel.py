"""What the channels that post to one secret URL share."""

import time
from collections.abc import Callable

from taskwarden.config.channels import SignedUrlSettings, UrlSettings
from taskwarden.notify import http
from taskwarden.notify.channel import Channel


class UrlChannel(Channel):
    def __init__(self, config: UrlSettings, clock: Callable[[], float] = time.time) -> None:
        self._url = config.url
        self._secret = config.secret if isinstance(config, SignedUrlSettings) else ""
        self._clock = clock
        self.events = config.events
        self.secrets = (self._url, self._secret)

    def probe(self) -> None:
        http.try_connecting(self._url)
