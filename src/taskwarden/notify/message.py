"""What a channel sends: plain text that is already worded, made harmless and cut to size."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from taskwarden.messages.alerts import Tone
from taskwarden.text.recipients import Recipient


class Button(NamedTuple):
    label: str  # one plain line, of 40 characters at most
    value: str  # what a press hands back: ASCII, of 64 bytes at most
    style: Literal["primary", "danger", "plain"] = "plain"


@dataclass(frozen=True, slots=True)
class Message:
    """One alert, or a digest of several.

    `key` is the idempotency key: a short string, the same on every retry. `to` holds the one recipient of a
    personal channel, or those whom a shared channel may mention. `facts` is the alert as data, for programs.
    A `minimal` message is the second try after a refusal, and goes out in the channel's plainest form.
    `buttons` come in rows, and only for a chat that says it has them.
    """

    key: str
    title: str
    body: str
    advice: str = ""
    tone: Tone = "neutral"
    to: tuple[Recipient, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    minimal: bool = False
    buttons: tuple[tuple[Button, ...], ...] = ()

    @property
    def text(self) -> str:
        return "\n".join(part for part in (self.title, self.body, self.advice) if part)
