"""Keeping a connection to each chat on which someone is paired, or is about to be."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from taskwarden.answers.chat.inbox import Inbox
from taskwarden.config.settings import Settings
from taskwarden.core.backoff import backoff
from taskwarden.core.effects import PEOPLE, Alert
from taskwarden.core.states import AlertType
from taskwarden.messages import answers as messages
from taskwarden.messages.words import say
from taskwarden.notify import channels
from taskwarden.notify.channel import Delayed
from taskwarden.notify.chat import pairing
from taskwarden.notify.chat.base import Chat, Listening
from taskwarden.notify.chat.sharing import sharer
from taskwarden.notify.trying import attempt
from taskwarden.store.questions import rows
from taskwarden.store.sql import sentences
from taskwarden.system.files import write_atomic
from taskwarden.system.logger import log
from taskwarden.warden import Warden

CONNECTING = "connecting"
_STATE = "chats.json"
_LONGEST_PAUSE = 60
# A connection that has lasted this long has worked. Trouble that has lasted this long is told.
_STEADY, _TELL_AFTER = 30, 300


def wanted(settings: Settings, now: float) -> list[Chat]:
    services = {person.service for person in pairing.people(settings.home)}
    if not (inviting := pairing.code_is_open(settings.home, now)) and not services:
        return []
    chats = (channel for channel in channels.configured(settings).values() if isinstance(channel, Chat))
    return [
        chat
        for chat in chats
        if chat.listens and (inviting or chat.name in services) and not sharer(settings, chat)
    ]


def state(home: str) -> dict[str, str]:
    """As the daemon last wrote it. For each chat: empty while it is connected, or else what is wrong."""
    with suppress(OSError, ValueError, TypeError), open(os.path.join(home, _STATE), "rb") as file:
        return dict(sentences.loads(file.read()))
    return {}


class _Listener(threading.Thread):
    def __init__(self, chat: Chat, inbox: Inbox, receipt: str) -> None:
        super().__init__(name=f"listening to {chat.name}", daemon=True)
        self.chat, self.trouble, self.told = chat, CONNECTING, False
        self.failing_since: float | None = None
        self.listening = Listening(inbox.keep, self._connected, threading.Event(), receipt)
        self._connected_at: float | None = None

    def _connected(self) -> None:
        self.trouble, self._connected_at = "", self._connected_at or time.monotonic()

    @property
    def steady(self) -> bool:
        return self._connected_at is not None and time.monotonic() - self._connected_at > _STEADY

    def run(self) -> None:
        failures, stop = 0, self.listening.stop
        while not stop.is_set():
            failure = attempt(self.chat, lambda: self.chat.listen(self.listening))
            if self.steady:
                failures, self.failing_since, self.told = 0, None, False
            failures, self._connected_at = failures + 1, None
            self.failing_since = self.failing_since or time.monotonic()
            if (
                self.trouble != (trouble := str(failure or say("the connection has ended")))
                and not stop.is_set()
            ):
                log().info("Not listening to %s: %s", self.chat.name, trouble)
            self.trouble = trouble
            asked = failure.after if isinstance(failure, Delayed) else 0
            stop.wait(max(asked, backoff(failures, first=0.25, most=_LONGEST_PAUSE)))


class Chats:
    """`poll` is one of the daemon's pollers."""

    def __init__(self, warden: Callable[[], Warden]) -> None:
        self._inbox = Inbox(warden)
        self._listeners: dict[Chat, _Listener] = {}
        self._written: dict[str, str] | None = None

    def poll(self, warden: Warden) -> float | None:
        settings, now = warden.settings, warden.now()
        chats = wanted(settings, now)
        for chat in self._listeners.keys() - set(chats):
            self._listeners.pop(chat).listening.stop.set()
        for chat in set(chats) - self._listeners.keys():
            self._listeners[chat] = _Listener(chat, self._inbox, messages.RECEIPT.say(chat.language))
            self._listeners[chat].start()
        self._write_state(settings.home)
        if self._inbox.work() or pairing.code_is_open(settings.home, now):
            return 0.5
        if not pairing.people(settings.home):
            return None
        for listener in self._listeners.values():
            _tell_of_trouble(warden, listener)
        return 1 if rows.any_sent_open(warden.db) else None

    def _write_state(self, home: str) -> None:
        now = {chat.name: listener.trouble for chat, listener in self._listeners.items()}
        if now != self._written and (now or state(home)):
            write_atomic(os.path.join(home, _STATE), sentences.dumps(now))
        self._written = now


def _tell_of_trouble(warden: Warden, listener: _Listener) -> None:
    """Only while someone may be trying to answer: a laptop is often offline."""
    since = listener.failing_since
    if listener.told or not listener.trouble or not since or time.monotonic() - since < _TELL_AFTER:
        return
    if rows.any_sent_open(warden.db):
        text = messages.DEAF.say(channel=listener.chat.name, why=listener.trouble)
        extra: dict[str, Any] = {"title": messages.DEAF_TITLE.say(), "text": text}
        with warden.ledger() as ledger:
            ledger.announce(Alert(AlertType.WATCHER, "", "", "", warden.now(), extra=extra), lanes=[PEOPLE])
        listener.told = True
