"""What every channel offers, and the ways in which sending fails.

Wording, throttling, merging and retrying are done for a channel.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import ClassVar

from taskwarden.config.channels import ChannelSettings
from taskwarden.config.settings import Settings
from taskwarden.messages.words import Language
from taskwarden.notify.message import Message
from taskwarden.text.recipients import Recipient


class Undelivered(Exception):
    """The message did not arrive, and the text says why. Raised as it is, the cause is unknown: a few
    more tries are made."""


class Delayed(Undelivered):
    """Worth trying again; `after` is the pause in seconds that the service asked for, if any.

    With `unsent`, the message is known never to have left this machine.
    """

    def __init__(self, reason: str, after: float = 0, *, unsent: bool = False) -> None:
        super().__init__(reason)
        self.unsent = unsent
        self.after = after


class Rejected(Undelivered):
    """The service objects to the content. A minimal text is tried once."""


class Unreachable(Undelivered):
    """Trying again will not help. With `quota_spent`, that holds for every message until next month."""

    def __init__(self, reason: str, *, quota_spent: bool = False) -> None:
        super().__init__(reason)
        self.quota_spent = quota_spent


class Channel(ABC):
    name = ""  # its name in the registry; where there are several, NAME_1 and so on
    # A personal channel writes to the alert's recipient; a shared one has a fixed audience.
    personal: ClassVar[bool] = False
    # It writes only to those whom no other channel reaches, not even by a mention in a group.
    last_choice: ClassVar[bool] = False
    # At most `burst` messages leave at once, then one every `gap` seconds.
    burst: ClassVar[int] = 3
    gap: ClassVar[float] = 1.0
    # Whether alerts that queue up may leave as one message.
    merges: ClassVar[bool] = True
    # Whether the far end may read tags or Markdown in the text, which is then escaped.
    markup: ClassVar[bool] = True
    # The most that `Message.text` may weigh.
    max_bytes: ClassVar[int] = 3500
    # The seconds that `send` may take. No other process tries the same message meanwhile.
    longest_send: ClassVar[float] = 60.0

    # If a message that it accepts may be shown to nobody: why. As a fallback, it then settles no alert.
    unconfirmed = ""
    # The alert types that the user chose for this channel, if any.
    events: Collection[str] | None = None
    # The language that the user chose for this channel, if any.
    language: Language | None = None
    # Struck out of every error before it is stored or shown.
    secrets: Collection[str] = ()

    @classmethod
    def settings_class(cls) -> type[ChannelSettings] | None:
        """What describes [notify.NAME] in config.toml."""
        return None

    @classmethod
    @abstractmethod
    def configured(cls, settings: Settings) -> list["Channel"]:
        """One, several or none. A Refusal says what is wrong with its settings.

        Every `watchdog` calls this, so it does no slow work, and imports nothing heavy.
        """

    def reaches(self, recipient: Recipient) -> bool:
        """Whether this channel can write to the recipient or, if it is shared, mention them."""
        return False

    def weigh(self, text: str) -> int:
        """The bytes that the service counts for this text."""
        return len(text.encode())

    def probe(self) -> None:  # noqa: B027 (some offer nothing to try)
        """Try the credentials, or the connection, without sending anything. Raises `Undelivered`."""

    @abstractmethod
    def send(self, message: Message) -> str | None:
        """Return once the service has accepted the message, within `longest_send`. Raises `Undelivered`.

        A chat returns its id for the message.
        """
