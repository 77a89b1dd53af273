"""What the stand-ins share: the way in which a test drives them, and a WebSocket server."""

import itertools
import logging
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from taskwarden.text.recipients import Recipient
from tests.notify.vendors import Vendor

_UNLOGGED = logging.Logger(__name__)
_UNLOGGED.disabled = True


@dataclass
class Shown:
    """One of the bot's messages, as it stands now."""

    id: str  # as `send` returns it
    to: str  # as `address` or `group_address` gives it
    text: str
    buttons: dict = field(default_factory=dict)  # from each label to its value
    rewrites: int = 0


@dataclass
class Push:
    """A text or a press on its way to the bot."""

    body: dict
    is_press: bool = False
    sent_at: float = 0
    # Whether the bot said in time that it has it. On Telegram: whether a later poll has passed it.
    acknowledged: bool = False
    code: int | None = None  # of the last answer, on a socket
    toast: str = ""


class StandIn(Vendor):
    """Use it in a `with`. People and groups go by any short name, such as "alice".

    `env`                           the variables that point taskwarden at it
    `connected`                     whether a bot is listening
    `messages`                      each `Shown`, oldest first
    `say(user, text, ...)`          `quoted` is a `Shown` or its id, `group` a name, `at` a time
    `press(user, message, label)`   give `value=` for a button that is forged, or no longer shown
    `repeat_last()`                 deliver the last text or press again, with the same ids
    `drop()`                        cut every connection, with no goodbye
    `address(user)`, `group_address(group)`   as in `Heard` and `Recipient`; `target(user)` as people type it
    """

    service = ""

    def __init__(self, clock=time.time):
        super().__init__(clock)
        self.messages = []
        self.pushes = []
        self.numbers = itertools.count(1)
        # So that a text which meets a new connection is delivered once.
        self._delivering = threading.Lock()

    def target(self, user):
        return str(Recipient(self.service, self.address(user)))

    def say(self, user, text, *, quoted=None, group=None, at=None):
        return self.push(self.text_event(user, text, quoted=quoted, group=group, at=at))

    def press(self, user, message, label=None, *, value=None):
        shown = self.shown(message)
        return self.push(self.press_event(user, shown, value or shown.buttons[label]), is_press=True)

    def repeat_last(self):
        return self.push(self.pushes[-1].body, is_press=self.pushes[-1].is_press)

    def push(self, body, *, is_press=False):
        """Deliver any body, such as a `text_event` that a test has changed."""
        with self._delivering:
            self.pushes.append(push := Push(body, is_press))
            self.deliver(push)
        return push

    def shown(self, message):
        return next((shown for shown in self.messages if shown.id == id_of(message)), None)


def id_of(message):
    return getattr(message, "id", message)


class SocketStandIn(StandIn):
    deadline = 0  # for an acknowledgement, in seconds

    def __init__(self, clock=time.time):
        super().__init__(clock)
        self.lines = []
        self.tickets = {}  # those not used yet, with their ends
        self.issued = []
        self._awaited = {}
        self._sockets = serve(
            self._hold, "127.0.0.1", 0, process_request=self._admit, ping_interval=None, logger=_UNLOGGED
        )
        self._sockets.SHUTDOWN_POLLING_INTERVAL = 0.005
        self.socket_url = f"ws://127.0.0.1:{self._sockets.socket.getsockname()[1]}/connect"

    def __enter__(self):
        threading.Thread(target=self._sockets.serve_forever, daemon=True).start()
        return super().__enter__()

    def __exit__(self, *_):
        self.drop()
        self._sockets.shutdown()
        super().__exit__()

    @property
    def connected(self):
        return bool(self.lines)

    def drop(self):
        while self.lines:
            with suppress(OSError, IndexError):
                self.lines.pop().socket.shutdown(socket.SHUT_RDWR)

    def send_frames(self, *frames):
        """To one connection, as the services choose one. With none, they are lost."""
        with suppress(IndexError, ConnectionClosed):
            line = self.lines[next(self.numbers) % max(len(self.lines), 1)]
            for frame in frames:
                line.send(frame)

    def new_ticket(self):
        self.issued.append(ticket := f"ticket-{next(self.numbers):04}+s3cret/=")
        self.tickets[ticket] = self.clock() + 90
        return ticket

    def expect(self, push):
        """Returns the id by which the acknowledgement must name this delivery."""
        push.sent_at = time.monotonic()
        self._awaited[delivery := f"delivery-{next(self.numbers)}"] = push
        return delivery

    def settle(self, delivery, code, toast=""):
        push = self._awaited.pop(delivery)
        if code == 200 and time.monotonic() - push.sent_at <= self.deadline:
            push.toast, push.acknowledged = toast, True
        push.code = code

    def refuse(self, line, has_ticket):
        """The answer to a handshake, unless it is accepted."""
        return None if has_ticket else line.respond(401, "")

    def welcome(self):
        pass

    def _admit(self, line, request):
        ticket = dict(parse_qsl(urlsplit(request.path).query)).get("ticket")
        if self.down:
            return line.respond(503, "")
        return self.refuse(line, self.tickets.pop(ticket, 0) > self.clock())

    def _hold(self, line):
        try:
            with self._delivering:
                self.lines.append(line)
                self.welcome()
            for frame in line:
                self.take(line, frame)
        except ConnectionClosed:
            pass
        finally:
            with suppress(ValueError):
                self.lines.remove(line)
