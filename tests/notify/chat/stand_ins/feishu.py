"""Feishu: cards that can be rewritten, and the long connection."""

import base64
import json
import time
from urllib.parse import urlencode

from taskwarden.notify.chat.feishu_frames import CONTROL, DATA, FeishuFrame
from tests.notify.chat.stand_ins.base import Shown, SocketStandIn, id_of
from tests.notify.vendors import FeishuApi, feishu_view

SERVICE = 33554678
OK = {"code": 0, "msg": "success"}


class FeishuStandIn(SocketStandIn, FeishuApi):
    """A text that was not acknowledged comes again with the next connection, or `retry`. A press does not.

    It frames with our own codec, so `test_feishu_sdk.py` holds both against the official one.
    """

    service = "feishu"
    deadline = 3
    bot = "ou_bot"

    def __init__(self, clock=time.time):
        super().__init__(clock)
        self.ping_interval = 120
        self.answers_pings = True
        self.pings = 0
        self.fragment_size = 4096
        self.rivals = 0  # connections of other programs, which are only counted
        self._cards = {}
        self._values = {}

    @property
    def env(self):
        values = {"APP_ID": self.app_id, "APP_SECRET": self.app_secret, "BASE_URL": self.base_url}
        return {f"TASKWARDEN_FEISHU_{key}": value for key, value in values.items()}

    def address(self, user):
        return f"user:ou_{user}"

    def group_address(self, group):
        return f"chat:oc_{group}"

    def text_event(self, user, text, *, quoted=None, group=None, at=None):
        message = {
            "message_id": f"om_said{next(self.numbers)}",
            "create_time": str(int((at or self.clock()) * 1000)),
            "chat_id": f"oc_{group or 'with_' + user}",
            "chat_type": "group" if group else "p2p",
            "message_type": "text",
            "content": json.dumps({"text": f"@_user_1 {text}" if group else text}),
        }
        if quoted:
            message |= {"parent_id": id_of(quoted), "root_id": id_of(quoted)}
        if group:
            message["mentions"] = [{"key": "@_user_1", "id": {"open_id": self.bot}, "name": "Warden"}]
        sender = {"sender_id": {"open_id": f"ou_{user}"}, "sender_type": "user"}
        return self._event("im.message.receive_v1", 1e3, sender=sender, message=message)

    def press_event(self, user, shown, value):
        kind, _, peer = shown.to.partition(":")
        chat = peer if kind == "chat" else f"oc_with_{user}"
        return self._event(
            "card.action.trigger",
            1e6,
            operator={"open_id": f"ou_{user}"},
            action={"tag": "button", "value": self._values.get((shown.id, value), {"taskwarden": value})},
            context={"open_message_id": shown.id, "open_chat_id": chat},
        )

    def deliver(self, push):
        data, size = (
            json.dumps(push.body, ensure_ascii=False).encode(errors="backslashreplace"),
            self.fragment_size,
        )
        parts = list(enumerate(data[at : at + size] for at in range(0, len(data), size)))
        headers = {"type": "event", "message_id": self.expect(push), "sum": str(len(parts)), "trace_id": "t"}
        frames = (FeishuFrame.new(SERVICE, DATA, headers | {"seq": str(n)}, part) for n, part in parts[::-1])
        self.send_frames(*(frame.encode() for frame in frames))

    def retry(self):
        for push in list(self.pushes):
            if not (push.acknowledged or push.is_press):
                self.deliver(push)

    welcome = retry

    def refuse(self, line, has_ticket):
        if has_ticket and len(self.lines) + self.rivals < 50:
            return None
        response = line.respond(400, "")
        code = "1000040350" if has_ticket else "1000040345"
        response.headers.update(
            {"Handshake-Status": "514", "Handshake-Msg": "no", "Handshake-Autherrcode": code}
        )
        return response

    def take(self, line, data):
        frame = FeishuFrame.decode(data)
        if frame.method == DATA:
            answer = json.loads(frame.payload)
            toast = json.loads(base64.b64decode(answer.get("data") or "e30=")).get("toast", {})
            self.settle(frame.headers["message_id"], answer["code"], toast.get("content", ""))
        elif frame == FeishuFrame.new(SERVICE, CONTROL, {"type": "ping"}):
            self.pings += 1
            if self.answers_pings:
                config = json.dumps(self._client_config()).encode()
                line.send(FeishuFrame.new(SERVICE, CONTROL, {"type": "pong"}, config).encode())

    def answer(self, request):
        if request.path != "/callback/ws/endpoint":
            return super().answer(request)
        if (request.json.get("AppID"), request.json.get("AppSecret")) != (self.app_id, self.app_secret):
            return 200, {"code": 1000040345, "msg": "app_id or app_secret is invalid"}
        query = urlencode({"device_id": 7, "service_id": SERVICE, "ticket": self.new_ticket()})
        return 200, OK | {
            "data": {"URL": f"{self.socket_url}?{query}", "ClientConfig": self._client_config()}
        }

    def answer_authorised(self, request):
        match request.method, request.path.split("/")[2:]:
            case "GET", ["bot", "v3", "info"]:
                return 200, OK | {"bot": {"open_id": self.bot, "app_name": "Warden"}}
            case "GET", ["event", "v1", "connection"]:
                return 200, OK | {"data": {"online_instance_cnt": len(self.lines) + self.rivals}}
            case "PATCH", ["im", "v1", "messages", message_id]:
                return self._patch(message_id, request)
            case "POST", ["im", "v1", "messages"]:
                return self._send(request)
        return 404, b"404 page not found"

    def _send(self, request):
        content = json.loads(request.json["content"])
        if not all(map(_is_button, _buttons(content))):
            return 400, {"code": 230099, "msg": "Failed to create card content"}
        status, body = super().answer_authorised(request)
        if status == 200 and not self.shown(message_id := body["data"]["message_id"]):
            kind = "chat" if request.query["receive_id_type"] == "chat_id" else "user"
            shown = Shown(message_id, f"{kind}:{request.json['receive_id']}", "")
            self._show(shown, content, request.at)
            self.messages.append(shown)
        return status, body

    def _patch(self, message_id, request):
        content, (before, sent_at) = json.loads(request.json["content"]), self._cards.get(message_id, ({}, 0))
        if not all(card.get("config", {}).get("update_multi") is True for card in (before, content)):
            return 400, {"code": 230001, "msg": "This message is not a shared card"}
        if request.at - sent_at > 14 * 86400:
            return 400, {"code": 230031, "msg": "Message can only be modified within 14 days after sending."}
        if len(request.raw) > 30_000:
            return 400, {"code": 230025, "msg": "The length of the message content reaches its limit."}
        self._show(shown := self.shown(message_id), content, sent_at)
        shown.rewrites += 1
        return 200, OK

    def _show(self, shown, content, sent_at):
        self._cards[shown.id] = content, sent_at
        self._values |= {(shown.id, b["value"]["taskwarden"]): b["value"] for b in _buttons(content)}
        shown.buttons = {b["text"]["content"]: b["value"]["taskwarden"] for b in _buttons(content)}
        shown.text = feishu_view(content)[0]

    def _client_config(self):
        reconnecting = {"ReconnectCount": -1, "ReconnectInterval": 120, "ReconnectNonce": 30}
        return reconnecting | {"PingInterval": self.ping_interval}

    def _event(self, kind, per_second, **event):
        header = {
            "event_id": f"event{next(self.numbers)}",
            "event_type": kind,
            "create_time": str(int(self.clock() * per_second)),
            "app_id": self.app_id,
        }
        return {"schema": "2.0", "header": header, "event": event}


def _buttons(card):
    return [button for element in card.get("elements", ()) for button in element.get("actions", ())]


def _is_button(button):
    styled = button["type"] in ("default", "primary", "danger")
    return styled and button["text"]["tag"] == "plain_text" and isinstance(button["value"], dict)
