"""The [web] table."""

from taskwarden.config.checker import Table
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say


class WebSettings(Table, table="web"):
    host: str = "127.0.0.1"
    port: int = 8377
    allowed_hosts: list[str] = []  # names that it is reached by, beyond its own
    public_metrics: bool = False

    def _verify(self) -> None:
        if not 0 <= self.port <= 65535:
            raise Refusal(say("web.port must be from 0 to 65535, not {port}", port=self.port))
        if not self.host.strip():
            raise Refusal(say('web.host cannot be empty; "0.0.0.0" listens on every address'))
