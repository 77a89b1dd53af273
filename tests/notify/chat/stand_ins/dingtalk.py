"""DingTalk: a robot's one-to-one messages, and Stream mode."""

import json
import time

from tests.notify.chat.stand_ins.base import Push, Shown, SocketStandIn, id_of
from tests.notify.vendors import DingTalkApi

TOPIC = "/v1.0/im/bot/messages/get"


class DingTalkStandIn(SocketStandIn, DingTalkApi):
    """It has no buttons. A text is delivered once, and lost if nobody is connected."""

    service = "dingtalk"
    deadline = 2

    def __init__(self, clock=time.time):
        super().__init__(clock)
        self._subscribed = False
        self._opaques = {}

    @property
    def env(self):
        values = {"APP_KEY": self.app_key, "APP_SECRET": self.app_secret, "BASE_URL": self.base_url}
        return {f"TASKWARDEN_DINGTALK_{key}": value for key, value in values.items()}

    def address(self, user):
        return user

    def group_address(self, group):
        return f"group:cid{group}=="

    def text_event(self, user, text, *, quoted=None, group=None, at=None):
        body = {
            "msgId": f"msg{next(self.numbers)}==",
            "conversationId": f"cid{group or 'with' + user}==",
            "conversationType": "2" if group else "1",
            "chatbotCorpId": "dingcorp",
            "senderCorpId": "dingcorp",
            "senderId": f"$:LWCP_v1:${user}",
            "senderStaffId": user,
            "senderNick": user.title(),
            "createAt": int((at or self.clock()) * 1000),
            "robotCode": self.app_key,
            "msgtype": "text",
            "text": {"content": f" {text}" if group else text},
        }
        if quoted:
            body |= {"originalProcessQueryKey": id_of(quoted), "originalMsgId": "msgquoted=="}
            body["text"] |= {"isReplyMsg": True, "repliedMsg": {"msgId": "msgquoted==", "msgType": "text"}}
        return body

    def deliver(self, push):
        if self._subscribed:
            self._send("CALLBACK", TOPIC, self.expect(push), push.body)

    def ping(self):
        push = Push({"opaque": f"opaque-{next(self.numbers)}"})
        self._opaques[delivery := self.expect(push)] = push.body
        self._send("SYSTEM", "ping", delivery, push.body)
        return push

    def disconnect(self):
        """Ask the bot to move to a new connection, as DingTalk does now and then."""
        self._send("SYSTEM", "disconnect", "", {"reason": "connection is expired"})

    def take(self, line, text):
        answer = json.loads(text)
        delivery, data = answer["headers"]["messageId"], json.loads(answer["data"])
        well_formed = isinstance(text, str) and answer["headers"]["contentType"] == "application/json"
        if well_formed and data == self._opaques.get(delivery, data):
            self.settle(delivery, answer["code"])

    def answer(self, request):
        if request.path == "/v1.0/gateway/connections/open":
            return self._register(request.json)
        before = len(self.received)
        status, body = super().answer(request)
        self.messages += [Shown(body["processQueryKey"], s.to, s.text) for s in self.received[before:]]
        return status, body

    def _register(self, body):
        if (body.get("clientId"), body.get("clientSecret")) != (self.app_key, self.app_secret):
            return 401, {"code": "authFailed", "message": "鉴权失败"}
        self._subscribed = {"type": "CALLBACK", "topic": TOPIC} in body["subscriptions"]
        return 200, {"endpoint": self.socket_url, "ticket": self.new_ticket()}

    def _send(self, kind, topic, delivery, data):
        headers = {"topic": topic, "messageId": delivery, "contentType": "application/json"}
        frame = {"specVersion": "1.0", "type": kind, "headers": headers, "data": json.dumps(data)}
        self.send_frames(json.dumps(frame))
