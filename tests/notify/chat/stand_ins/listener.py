"""The daemon's part, for tests of a chat alone."""

import queue
import threading
import time

import pytest

from taskwarden.config.settings import Settings
from taskwarden.notify import channels
from taskwarden.notify.chat import socket
from taskwarden.notify.chat.base import Listening
from taskwarden.notify.message import Button, Message
from taskwarden.text.recipients import Recipient

BUTTONS = (
    (Button("Allow", "a:1", "primary"), Button("拒绝", "d:1", "danger")),
    (Button("Mute", "m:1"),),
)


def soon(condition):
    """As `until`, with shorter pauses: these tests wait often, and never for long."""
    deadline = time.monotonic() + 20
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return value


class Listener:
    """One call of `listen`, in a thread."""

    def __init__(self, chat):
        self.heard = queue.SimpleQueue()
        self.before_keeping = lambda: None
        self.connected, self.stop = threading.Event(), threading.Event()
        self._error = None
        self._thread = threading.Thread(target=self._listen, args=(chat,), daemon=True)
        self._thread.start()

    def next(self):
        return self.heard.get(timeout=20)

    def end(self):
        """Wait for `listen` to end, and return what it raised."""
        self._thread.join(20)
        assert not self._thread.is_alive()
        return self._error

    def fill_disk(self):
        def fail():
            raise OSError(28, "No space left on device")

        self.before_keeping = fail

    def _keep(self, heard):
        self.before_keeping()
        self.heard.put(heard)

    def _listen(self, chat):
        try:
            chat.listen(Listening(self._keep, self.connected.set, self.stop, "收到"))
        except Exception as error:
            self._error = error


class Bot:
    """A chat that is set up for a stand-in."""

    def __init__(self, far, env):
        self.far, self.env = far, env | far.env
        self.chat = channels.configured(Settings(self.env))[far.service]
        self.listeners = []

    def message(self, body="rm -rf build/*", to=None, **fields):
        to = (Recipient(self.far.service, to or self.far.address("alice")),)
        return Message(
            f"key{next(self.far.numbers)}", "需要许可", body, to=to, **{"buttons": BUTTONS} | fields
        )

    def start(self):
        self.listeners.append(listener := Listener(self.chat))
        return listener

    def listen(self):
        listener = self.start()
        soon(lambda: listener.connected.is_set() and self.far.connected)
        return listener


def bot_fixture(*kinds):
    @pytest.fixture(params=kinds, ids=lambda kind: kind.service)
    def bot(request, serve, env, monkeypatch):
        monkeypatch.setattr(socket, "GLANCE", 0.01)
        yield (bot := Bot(serve(request.param), env))
        for listener in bot.listeners:
            listener.stop.set()
            listener.end()

    return bot
