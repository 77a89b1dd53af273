"""Telegram: plain text and buttons from a bot to a user or a group, and the answers to them."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress

from taskwarden.config.channels import TelegramSettings, with_environment
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import Words, say
from taskwarden.notify import http
from taskwarden.notify.channel import Channel, Delayed, Rejected, Undelivered, Unreachable
from taskwarden.notify.chat.base import Chat, Listening
from taskwarden.notify.error_codes import with_fix
from taskwarden.notify.escape import shorten
from taskwarden.notify.message import Message
from taskwarden.text.recipients import Recipient

_MAX_UNITS = 4096  # of UTF-16, in one message
# The characters by which a part may end early, so as not to cut a line or a word.
_SLACK = 125
# On both sides of a cut. It also keeps the white space there, which Telegram would trim.
_CONTINUED = "…"
_LONGEST_PAUSE = 5.0
_REMEMBERED_PARTS = 500
# What Telegram's server allows itself for a batch of updates, and a little more.
_MAX_REPLY = 5 * 1024 * 1024
_KEYS = ("error_code", "description")
_WEBHOOK = Words("this bot has a webhook, which takes its answers: give taskwarden a bot of its own")
_RIVAL = Words("another program is polling this bot, and takes its answers: give taskwarden a bot of its own")
# By a part of the description, since the code is 400 or 403 for all.
_PERMANENT = {
    "chat not found": Words("check the id, and have the user write to the bot once"),
    "peer_id_invalid": Words("check the id, and have the user write to the bot once"),
    "can't initiate": Words("have the user write to the bot once"),
    "blocked": Words("the user must unblock the bot"),
    "kicked": Words("add the bot to the group"),
    "not a member": Words("add the bot to the group"),
    "rights": Words("let the bot write in the group"),
    "message to edit not found": Words("it was deleted"),
}


class Telegram(Chat):
    name = "telegram"
    has_cards = True
    markup = False
    # A group takes 20 messages a minute.
    gap = 3.0
    # Four messages, wherever they are cut.
    max_bytes = 15_000
    longest_send = 180.0

    @classmethod
    def configured(cls, settings: Settings) -> list[Channel]:
        config = with_environment(settings, TelegramSettings)
        if config.token and not re.fullmatch(r"(?a)\d+:[\w-]+", config.token):
            raise Refusal(
                say("notify.telegram.token must be as BotFather gives it: digits, a colon and a key")
            )
        return [cls(config)] if config.token else []

    def __init__(self, config: TelegramSettings) -> None:
        self.events = config.events
        self.listens = config.listen
        self.bot_id, _, self._key = config.token.partition(":")
        self.secrets = (config.token, self._key)
        self._api = f"{config.base_url.rstrip('/')}/bot{config.token}"
        self._last_parts: dict[str, str] = {}

    def reaches(self, recipient: Recipient) -> bool:
        return recipient.service == "telegram" and bool(re.fullmatch(r"-?[0-9]+", recipient.address))

    def weigh(self, text: str) -> int:
        return _units(text)

    def probe(self) -> None:
        self._call("getMe", {})

    def send(self, message: Message) -> str:
        """Returns `CHAT:NUMBER` of the last part. After a failure all parts go again, to stay together."""
        chat, ids = message.to[0].address, list[str]()
        parts = split(message.text)
        for count, part in enumerate(parts, 1):
            body = _content(chat, part) | (_keyboard(message) if count == len(parts) else {})
            try:
                sent = self._call("sendMessage", body)
            except Delayed as delay:
                # Starting again would meet the same limit, and repeat what was shown.
                if not (ids and 0 < delay.after <= _LONGEST_PAUSE):
                    raise Delayed(str(delay), delay.after, unsent=delay.unsent and not ids) from None
                time.sleep(delay.after)
                sent = self._call("sendMessage", body)
            ids.append(f"{chat}:{http.text_at(sent, 'message_id')}")
        self._last_parts.update(dict.fromkeys(ids[:-1], ids[-1]))
        for old in list(self._last_parts)[:-_REMEMBERED_PARTS]:
            self._last_parts.pop(old, None)
        return ids[-1]

    def rewrite(self, message_id: str, message: Message) -> None:
        """Of a long message, the last part is replaced: the one with the buttons."""
        chat, _, number = message_id.partition(":")
        text = shorten(message.text, lambda text: _units(text) <= _MAX_UNITS)
        try:
            self._call("editMessageText", _content(chat, text) | _keyboard(message) | {"message_id": number})
        except Rejected as error:
            if "message is not modified" not in str(error):
                raise

    def listen(self, listening: Listening) -> None:
        from taskwarden.notify.chat import socket, telegram_updates

        with suppress(socket.ListeningStopped):
            telegram_updates.listen(self._call, self._last_parts, listening)

    def probe_listening(self, *, ours_is_open: bool) -> None:
        # A rival shows only to a poll, which would end another's. `listen` names it.
        if http.text_at(self._call("getWebhookInfo", {}), "url"):
            raise Unreachable(_WEBHOOK.say())

    def _call(self, method: str, body: Mapping[str, object]) -> object:
        url, content = f"{self._api}/{method}", http.encode(body).encode()
        held = http.number_at(body, "timeout")
        reply = http.request("POST", url, content, held=held, max_reply=_MAX_REPLY)
        if reply.body.get("ok") is not True:
            raise _failure(reply.without(self._key))
        return reply.body.get("result")


def split(text: str) -> list[str]:
    """The text as messages, cut after a line or a word where one ends near the limit."""
    parts = []
    while _units(text) > _MAX_UNITS:
        # Half a surrogate pair at the end is left for the next part.
        room = text.encode("utf-16-le")[: 2 * (_MAX_UNITS - 1)].decode("utf-16-le", "ignore")
        near = len(room) - _SLACK
        end = room.rfind("\n", near) + 1 or room.rfind(" ", near) + 1 or len(room)
        parts.append(text[:end] + _CONTINUED)
        text = _CONTINUED + text[end:]
    return [*parts, text]


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def _content(chat: str, text: str) -> dict[str, object]:
    # For a preview, Telegram would fetch whatever address an agent has written.
    return {"chat_id": chat, "text": text, "link_preview_options": {"is_disabled": True}}


def _keyboard(message: Message) -> dict[str, object]:
    rows = [[{"text": b.label, "callback_data": b.value} for b in row] for row in message.buttons if row]
    return {"reply_markup": {"inline_keyboard": rows}} if rows and not message.minimal else {}


def _failure(reply: http.Reply) -> Undelivered:
    code, reason = reply.code("error_code"), reply.reason(*_KEYS)
    if code == 429:
        return Delayed(reason, http.number_at(reply.body, "parameters", "retry_after") or reply.pause())
    if code in (401, 404):
        return Unreachable(say("{reason} (check the token)", reason=reason))
    if code == 409:
        return Unreachable((_WEBHOOK if "webhook" in reason.lower() else _RIVAL).say())
    if moved := http.text_at(reply.body, "parameters", "migrate_to_chat_id"):
        return Unreachable(say("{reason} (the group is now telegram:{moved})", reason=reason, moved=moved))
    if code not in (400, 403, 413):
        return reply.failure(*_KEYS)
    if advice := next((advice for part, advice in _PERMANENT.items() if part in reason.lower()), None):
        return with_fix(reason, advice)
    return Unreachable(reason) if code == 403 else Rejected(reason)
