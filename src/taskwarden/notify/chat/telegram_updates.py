"""Hearing presses and texts by long-polling Telegram."""

import re
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from taskwarden.messages.words import say
from taskwarden.notify.channel import Delayed, Undelivered
from taskwarden.notify.chat import socket
from taskwarden.notify.chat.base import Heard, Listening
from taskwarden.notify.http import list_at, number_at, text_at, value_at

# Less than the 50 s allowed: a dead connection shows only when a poll is overdue, and a press is kept 150 s.
_HELD = 25
_BATCH = 20
_MAX_RECEIPT = 200
# A method of the Bot API and its arguments, giving its result.
Call = Callable[[str, Mapping[str, object]], object]


def listen(call: Call, last_parts: Mapping[str, str], listening: Listening) -> None:
    """`last_parts` leads from an earlier part of a long message to the id that `send` gave."""
    bot = socket.unless_stopped(listening.stop, partial(call, "getMe", {}))
    # The first poll returns at once, to show that we are accepted.
    offset = held = 0
    while True:
        kinds = ["message", "callback_query"]
        poll = {"offset": offset, "timeout": held, "limit": _BATCH, "allowed_updates": kinds}
        updates = socket.unless_stopped(listening.stop, partial(call, "getUpdates", poll))
        ids = [number_at(update, "update_id") for update in list_at(updates) if text_at(update, "update_id")]
        # Polling again at once would only bring the same.
        if not isinstance(updates, list) or (updates and not ids):
            raise Delayed(say("Telegram's answer holds no updates that can be read"))
        if not held:
            listening.connected()
            held = _HELD
        for update in updates:
            if heard := _heard(update, bot):
                heard = heard._replace(quoted=last_parts.get(heard.quoted, heard.quoted))
            if not socket.kept(listening, heard):
                raise Delayed(say("an answer could not be stored, and stays with Telegram"))
            if query := text_at(update, "callback_query", "id"):
                receipt = listening.receipt[:_MAX_RECEIPT] if heard else ""
                threading.Thread(target=_acknowledge, args=(call, query, receipt), daemon=True).start()
        # Only this tells Telegram to forget them. After a quiet week its ids start anew, perhaps lower.
        offset = max(ids) + 1 if ids else 0


def _acknowledge(call: Call, query: str, receipt: str) -> None:
    """Stop the button's spinner. The press counts without this, and the next must not wait for it."""
    with suppress(Undelivered):
        call("answerCallbackQuery", {"callback_query_id": query, "text": receipt})


def _heard(update: object, bot: object) -> Heard | None:
    press = value_at(update, "callback_query")
    message = value_at(press or update, "message")
    user, chat = value_at(press or message, "from"), text_at(message, "chat", "id")
    if not text_at(user, "id") or value_at(user, "is_bot"):
        return None
    heard = Heard(
        "telegram",
        f"{text_at(bot, 'id')}:{text_at(update, 'update_id')}",
        text_at(user, "id"),
        0,
        name=f"{text_at(user, 'first_name')} {text_at(user, 'last_name')}".strip(),
        chat=chat if chat.startswith("-") else "",
    )
    if press:
        pressed = text_at(press, "data")
        return heard._replace(pressed=pressed, quoted=_id(chat, message)) if pressed else None
    # These are not the sender's own words.
    if any(value_at(message, key) for key in ("forward_origin", "forward_date", "via_bot", "sender_chat")):
        return None
    if not (text := _unaddressed(text_at(message, "text"), text_at(bot, "username"))):
        return None
    quoted = value_at(message, "reply_to_message")
    # In a forum, whatever replies to nothing is said to reply to the start of its topic.
    quoted_id = "" if value_at(quoted, "forum_topic_created") else _id(chat, quoted)
    return heard._replace(at=float(number_at(message, "date")), text=text, quoted=quoted_id)


def _id(chat: str, message: object) -> str:
    number = text_at(message, "message_id")
    return number and f"{chat}:{number}"


def _unaddressed(text: str, username: str) -> str:
    """The text without our name. Nothing, if it is a command for another bot."""
    if command := re.match(r"(?a)(/\w+)@(\w+)", text):
        return command[1] + text[command.end() :] if command[2].lower() == username.lower() else ""
    return re.sub(rf"(?ai)(?<![\w/])@{re.escape(username)}\b", "", text).strip() if username else text
