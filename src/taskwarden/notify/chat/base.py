"""What a channel adds if a person can answer through it. Pairing, checking and acting are done for it."""

import threading
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from taskwarden.notify.channel import Channel
from taskwarden.notify.message import Message


class Heard(NamedTuple):
    """A text or a press, from anyone. Addresses are those of `Recipient`."""

    service: str
    id: str  # the same when the service delivers it again
    sender: str  # a person's address, as the service vouches for it
    at: float  # when it was sent, by the service's clock; 0 if that is not said
    name: str = ""
    chat: str = ""  # the group's address, if it was sent in one
    text: str = ""  # without the mention of our bot
    pressed: str = ""  # a button's value
    quoted: str = ""  # the id of the message that the text replies to
    account: str = ""  # the OpenClaw account through which it came


class Listening(NamedTuple):
    """What a chat is given for one connection."""

    # Stores it, at once and for good: call this first, and acknowledge after. It may raise OSError.
    keep: Callable[[Heard], None]
    connected: Callable[[], None]  # to be called once the service has accepted us
    stop: threading.Event
    receipt: str  # shown to whoever presses, where the service can


class Chat(Channel):
    personal = True
    # Whether it shows `Message.buttons`, and can `rewrite` a message.
    has_cards: ClassVar[bool] = False
    # Whether it has a connection of its own. If not, someone else hears for it.
    listens = True
    # What an answer in text must start with, where the bot is not ours alone.
    prefix: ClassVar[str] = ""
    # The app or bot, in the service's own terms. No secret.
    bot_id = ""

    def listen(self, listening: Listening) -> None:
        """Hold one connection until it ends, or `stop` is set. Raises `Undelivered`, and is called again."""

    def rewrite(self, message_id: str, message: Message) -> None:
        """Replace a message that `send` gave this id. Raises `Undelivered`."""

    def probe_listening(self, *, ours_is_open: bool) -> None:
        """Raise `Undelivered` if answers could not arrive, or would go to another program. Takes none."""
