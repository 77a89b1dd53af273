"""Telegram's Bot API, with long polling."""

import threading
import time
import zlib

from tests.notify.chat.stand_ins.base import Shown, StandIn, id_of
from tests.notify.vendors import Seen

RIVAL = "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running"


class TelegramStandIn(StandIn):
    """An update comes again until a poll names a higher offset, or it is too old.

    A poll whose bot was killed still counts as `connected`, until `drop` or the next poll ends it.
    """

    service = "telegram"
    token = "7001234567:AAtelegram-key_value"
    username = "Warden_bot"
    table = '[notify.telegram]\ntoken = "{0.token}"\nbase_url = "{0.url}"'

    def __init__(self, clock=time.time):
        super().__init__(clock)
        self.webhook = ""
        self.strangers = set()  # the addresses of those who have never written to the bot
        self._queue = []
        self._poll = None
        self._news = threading.Condition(self._lock)

    def __exit__(self, *_):
        self.down = True
        self.drop()
        super().__exit__()

    @property
    def env(self):
        return {"TASKWARDEN_TELEGRAM_TOKEN": self.token, "TASKWARDEN_TELEGRAM_BASE_URL": self.base_url}

    @property
    def connected(self):
        return self._poll is not None

    def address(self, user):
        return str(5_000_000_000 + zlib.crc32(user.encode()))

    def group_address(self, group):
        return f"-100{self.address(group)}"

    def text_event(self, user, text, *, quoted=None, group=None, at=None):
        message = self._message(
            self.group_address(group) if group else self.address(user), next(self.numbers)
        )
        message |= {"from": self._user(user), "date": int(at or self.clock()), "text": text}
        if quoted:
            message["reply_to_message"] = self._own_message(id_of(quoted))
        return {"update_id": next(self.numbers), "message": message}

    def press_event(self, user, shown, value):
        query = {"id": f"query{next(self.numbers)}", "from": self._user(user), "data": value}
        query["message"] = self._own_message(shown.id)
        return {"update_id": next(self.numbers), "callback_query": query}

    def deliver(self, push):
        with self._news:
            push.sent_at = self.clock()
            self._queue.append(push)
            self._news.notify_all()

    def drop(self):
        with self._news:
            self._end_poll(None)

    def rival_polls(self):
        with self._news:
            self._end_poll(_error(409, RIVAL))

    def answer(self, request):
        bot, _, name = request.path.removeprefix("/").partition("/")
        if bot != f"bot{self.token}":
            return _error(401, "Unauthorized")
        method = {
            "getMe": lambda _: _ok(self._bot()),
            "getWebhookInfo": lambda _: _ok({"url": self.webhook, "pending_update_count": len(self._queue)}),
            "getUpdates": self._get_updates,
            "sendMessage": self._send,
            "editMessageText": self._edit,
            "answerCallbackQuery": self._answer_query,
        }.get(name)
        return method(request.json) if method else _error(404, "Not Found")

    def _get_updates(self, body):
        if self.webhook:
            return _error(409, "Conflict: can't use getUpdates method while webhook is active")
        for push in self._queue:
            # A repeat has an id that was passed already, and must still be handed over once.
            push.acknowledged = bool(push.code) and push.body["update_id"] < body.get("offset", 0)
        fresh = (p for p in self._queue if self.clock() - p.sent_at < (150 if p.is_press else 86400))
        self._queue = [push for push in fresh if not push.acknowledged]
        if body.get("timeout") and not self._queue:
            self._end_poll(_error(409, RIVAL))
            self._poll = ending = []
            self._news.wait_for(lambda: ending or self._queue, min(body["timeout"], 50))
            if ending:
                return ending[0]
            self._poll = None
        batch = self._queue[: body.get("limit", 100)]
        for push in batch:
            push.code = 200
        return _ok([push.body for push in batch])

    def _end_poll(self, reply):
        if self._poll is not None:
            self._poll.append(reply)
            self._poll = None
            self._news.notify_all()

    def _send(self, body):
        to = str(body["chat_id"])
        if to in self.strangers:
            return _error(403, "Forbidden: bot can't initiate conversation with a user")
        if to.startswith("-") and self.too_fast((20, 60), to=to):
            return _error(429, "Too Many Requests: retry after 41", parameters={"retry_after": 41})
        if fault := _fault(body):
            return _error(400, f"Bad Request: {fault}")
        self.messages.append(shown := Shown(f"{to}:{next(self.numbers)}", to, *_view(body)))
        self.received.append(Seen(shown.text, self.clock(), to, body=body))
        return _ok(self._own_message(shown.id))

    def _edit(self, body):
        if not (shown := self.shown(f"{body['chat_id']}:{body['message_id']}")):
            return _error(400, "Bad Request: message to edit not found")
        if fault := _fault(body) or (
            (shown.text, shown.buttons) == _view(body) and "message is not modified"
        ):
            return _error(400, f"Bad Request: {fault}")
        shown.text, shown.buttons = _view(body)
        shown.rewrites += 1
        return _ok(self._own_message(shown.id))

    def _answer_query(self, body):
        presses = (push for push in reversed(self.pushes) if push.is_press)
        push = next((p for p in presses if p.body["callback_query"]["id"] == body["callback_query_id"]), None)
        if not push or len(body.get("text", "")) > 200:
            return _error(
                400, "Bad Request: query is too old and response timeout expired or query ID is invalid"
            )
        push.toast = body.get("text", "")
        return _ok(True)

    def _bot(self):
        return {"id": int(self.token.split(":")[0]), "is_bot": True, "username": self.username}

    def _user(self, user):
        return {"id": int(self.address(user)), "is_bot": False, "first_name": user.title()}

    def _message(self, chat, number):
        kind = "supergroup" if chat.startswith("-") else "private"
        return {"message_id": int(number), "chat": {"id": int(chat), "type": kind}, "date": int(self.clock())}

    def _own_message(self, message_id):
        text = getattr(self.shown(message_id), "text", "")
        return self._message(*message_id.split(":")) | {"from": self._bot(), "text": text}


def _ok(result):
    return 200, {"ok": True, "result": result}


def _error(code, description, **more):
    return code, {"ok": False, "error_code": code, "description": description, **more}


def _view(body):
    """Telegram trims a text, and an edit that names no buttons takes them away."""
    rows = body.get("reply_markup", {}).get("inline_keyboard", ())
    return body["text"].strip(" \n"), {b["text"]: b["callback_data"] for row in rows for b in row}


def _fault(body):
    text, buttons = _view(body)
    if not text:
        return "message text is empty"
    if len(text.encode("utf-16-le")) > 2 * 4096:
        return "message is too long"
    if not all(0 < len(value.encode()) <= 64 for value in buttons.values()):
        return "BUTTON_DATA_INVALID"
    return None
