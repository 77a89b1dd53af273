"""Loopback stand-ins for Feishu, DingTalk, WeCom and a webhook receiver.

Each enforces its vendor's documented rules and answers with the documented codes. `received` holds what a
person would have seen, `requests` everything that was asked, and `script` replies to give first.
"""

import base64
import hashlib
import hmac
import json
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    raw: bytes
    at: float

    @property
    def json(self):
        return json.loads(self.raw)


@dataclass
class Seen:
    text: str
    at: float
    to: str = ""
    key: str = ""
    mentions: list = field(default_factory=list)
    body: dict = field(default_factory=dict)


class Vendor:
    path = "/"

    def __init__(self, clock=time.time):
        self.clock = clock
        self.requests = []
        self.received = []
        self.script = deque()
        self.down = False
        # Cleared, this holds every answer back: the request is carried out, but the sender cannot know.
        self.answering = threading.Event()
        self.answering.set()
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.vendor = self
        self.base_url = f"http://127.0.0.1:{self._server.server_port}"
        self.url = self.base_url + self.path

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def config(self):
        """The table of config.toml that points at this server."""
        return self.table.format(self)

    @property
    def texts(self):
        return [seen.text for seen in self.received]

    def handle(self, request):
        """Return (status, body) or (status, body, headers); None drops the connection."""
        with self._lock:
            self.requests.append(request)
            if self.down:
                return None
            if self.script and not self.asks_for_token(request):
                return self.script.popleft()
            return self.answer(request)

    def asks_for_token(self, request):
        return False

    def answer(self, request):
        raise NotImplementedError

    def too_fast(self, *limits, to=None):
        """Whether one more message would break a (count, seconds) limit."""
        times = [seen.at for seen in self.received if to in (None, seen.to)]
        return any(sum(at > self.clock() - seconds for at in times) >= count for count, seconds in limits)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # a connection beyond it would wait a second

    def handle_error(self, request, client_address):
        """Senders are killed in mid-request on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        vendor, url = self.server.vendor, urlsplit(self.path)
        length = int(self.headers.get("Content-Length", 0))
        raw = self.rfile.read(length)
        if len(raw) < length:
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), headers, raw, vendor.clock())
        reply = vendor.handle(request)
        vendor.answering.wait()
        if reply is None:
            return
        status, body, *extra = reply
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **(extra[0] if extra else {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_PATCH = do_POST

    def log_message(self, *_):
        pass


def _signature(key, message):
    return base64.b64encode(hmac.new(key, message, hashlib.sha256).digest()).decode()


def feishu_view(content):
    """The text of a card or a text message, and the parts of it in which tags are live."""
    if "text" in content:
        return content["text"], content["text"]
    texts = (element["text"] for element in content["elements"] if element["tag"] != "action")
    parts = [content["header"]["title"], *texts]
    live = [part["content"] for part in parts if part["tag"] != "plain_text"]
    return "\n".join(part["content"] for part in parts if part["tag"] == "plain_text"), " ".join(live)


def _feishu_mentions(live):
    return [tag.split(">")[0].split("=")[-1].strip('"') for tag in live.split("<at ")[1:]]


class Receiver(Vendor):
    """The far end of the generic webhook, or a dead-man service."""

    path = "/hook/receiver-path-secret"
    table = '[notify.webhook]\nurl = "{0.url}"'

    def __init__(self, clock=time.time, key=None):
        super().__init__(clock)
        self.key = key

    def answer(self, request):
        if self.key:
            signed = f"{request.headers.get('webhook-id')}.{request.headers.get('webhook-timestamp')}."
            fresh = abs(self.clock() - int(request.headers.get("webhook-timestamp", 0))) <= 300
            expected = "v1," + _signature(self.key, signed.encode() + request.raw)
            if not fresh or request.headers.get("webhook-signature") != expected:
                return 401, {}
        body = request.json if request.raw else {}
        self.received.append(Seen(body.get("text", ""), request.at, key=body.get("id", ""), body=body))
        return 200, b"OK"


class FeishuApi(Vendor):
    app_id = "cli_a1b2c3"
    app_secret = "feishu-app-secret-value"
    table = '[notify.feishu]\napp_id = "{0.app_id}"\napp_secret = "{0.app_secret}"\nbase_url = "{0.url}"'

    def __init__(self, clock=time.time):
        super().__init__(clock)
        self.tokens = {}
        self.outside_range = set()
        self.quota = 10_000

    def asks_for_token(self, request):
        return request.path == "/open-apis/auth/v3/tenant_access_token/internal"

    def answer(self, request):
        if self.asks_for_token(request):
            return self._token(request.json)
        if self.tokens.get(request.headers.get("authorization", "").removeprefix("Bearer "), 0) <= request.at:
            return 400, {"code": 99991663, "msg": "Invalid access token for authorization"}
        if self.quota <= 0:
            return 429, {"code": 99991403, "msg": "This month's API call quota has been exceeded"}
        self.quota -= 1
        return self.answer_authorised(request)

    def answer_authorised(self, request):
        if request.path != "/open-apis/im/v1/messages":
            return 404, b"404 page not found"
        body = request.json
        to, key = body["receive_id"], body.get("uuid", "")
        prefix = {"open_id": "ou_", "chat_id": "oc_", "union_id": "on_"}.get(
            request.query["receive_id_type"], ""
        )
        if not isinstance(body["content"], str) or len(key) > 50:
            return 400, {"code": 230001, "msg": "invalid request parameter"}
        if not to.startswith(prefix):
            return 400, {"code": 230034, "msg": "The receive_id is invalid."}
        if to in self.outside_range:
            return 400, {"code": 230013, "msg": "Bot has NO availability to this user."}
        if len(request.raw) > (150_000 if body["msg_type"] == "text" else 30_000):
            return 400, {"code": 230025, "msg": "The length of the message content reaches its limit."}
        if self.too_fast((5, 1), to=to):
            return 400, {"code": 230020, "msg": "This operation triggers the frequency limit."}
        recent = {seen.key: n for n, seen in enumerate(self.received, 1) if seen.at > request.at - 3600}
        if not (number := key and recent.get(key)):
            text, live = feishu_view(json.loads(body["content"]))
            self.received.append(Seen(text, request.at, to, key, _feishu_mentions(live), body))
            number = len(self.received)
        return 200, {"code": 0, "msg": "success", "data": {"message_id": f"om_{number}"}}

    def _token(self, body):
        if (body.get("app_id"), body.get("app_secret")) != (self.app_id, self.app_secret):
            return 200, {"code": 10014, "msg": "app secret invalid"}
        now = self.clock()
        token = next((token for token, end in self.tokens.items() if end - now >= 1800), None)
        if token is None:
            token = f"t-feishu{len(self.requests):04}"
            self.tokens[token] = now + 7200
        return 200, {"code": 0, "tenant_access_token": token, "expire": int(self.tokens[token] - now)}


class FeishuBot(Vendor):
    path = "/open-apis/bot/v2/hook/feishu-hook-token"
    secret = "demo-secret"
    table = '[notify.feishu_webhook]\nurl = "{0.url}"\nsecret = "{0.secret}"'

    def answer(self, request):
        body = request.json
        stamp = body.get("timestamp", "0")
        if request.path != self.path:
            return 200, {"code": 19001, "msg": "param invalid: incoming webhook access token invalid"}
        if len(request.raw) > 20_000 or not isinstance(body.get("card") or body.get("content"), dict):
            return 200, {"code": 9499, "msg": "Bad Request"}
        signed = body.get("sign") == _signature(f"{stamp}\n{self.secret}".encode(), b"")
        if not signed or not isinstance(stamp, str) or abs(request.at - int(stamp)) > 3600:
            return 200, {"code": 19021, "msg": "sign match fail or timestamp is not within one hour"}
        if self.too_fast((5, 1), (100, 60)):
            return 200, {"code": 11232, "msg": "frequency limited"}
        text, live = feishu_view(body.get("card") or body["content"])
        self.received.append(Seen(text, request.at, mentions=_feishu_mentions(live), body=body))
        return 200, {"code": 0, "msg": "success", "data": {}}


class DingTalkApi(Vendor):
    app_key = "dingabc123"
    app_secret = "dingtalk-app-secret-value"
    table = '[notify.dingtalk]\napp_key = "{0.app_key}"\napp_secret = "{0.app_secret}"\nbase_url = "{0.url}"'

    def __init__(self, clock=time.time):
        super().__init__(clock)
        self.tokens = {}
        self.strangers = set()

    def asks_for_token(self, request):
        return request.path == "/v1.0/oauth2/accessToken"

    def answer(self, request):
        body = request.json
        if self.asks_for_token(request):
            if (body.get("appKey"), body.get("appSecret")) != (self.app_key, self.app_secret):
                return 400, {"code": "invalidClientIdOrSecret", "message": "无效的clientId或者clientSecret"}
            token = f"dingtoken{len(self.requests):04}"
            self.tokens[token] = request.at + 7200
            return 200, {"accessToken": token, "expireIn": 7200}
        if request.path != "/v1.0/robot/oToMessages/batchSend":
            return 404, {"code": "InvalidAction.NotFound", "message": "Specified api is not found"}
        if self.tokens.get(request.headers.get("x-acs-dingtalk-access-token"), 0) <= request.at:
            return 400, {"code": "InvalidAuthentication", "message": "不合法的access_token"}
        if body["robotCode"] != self.app_key:
            return 400, {"code": "invalidParameter.robotCode.auth", "message": "robotCode与appKey不匹配"}
        if not isinstance(body["msgParam"], str) or len(body["msgParam"].encode()) > 15_000:
            return 400, {"code": "invalidParameter.msgParam.tooLong", "message": "msgParam过长"}
        if self.too_fast((20, 60)):
            return 400, {"code": "send.too.fast", "message": "发送过快"}
        invalid = [user for user in body["userIds"] if user in self.strangers]
        for user in set(body["userIds"]) - self.strangers:
            self.received.append(Seen(json.loads(body["msgParam"])["content"], request.at, user, body=body))
        key = f"key{len(self.received)}="
        return 200, {"processQueryKey": key, "invalidStaffIdList": invalid, "flowControlledStaffIdList": []}


class DingTalkRobot(Vendor):
    path = "/robot/send?access_token=dingtalk-hook-token"
    secret = "SECdemo3"
    blocked_until = 0
    table = '[notify.dingtalk_webhook]\nurl = "{0.url}"\nsecret = "{0.secret}"'

    def answer(self, request):
        body, stamp = request.json, request.query.get("timestamp", "0")
        if request.query.get("access_token") != "dingtalk-hook-token":
            return 200, {"errcode": 300005, "errmsg": "token is not exist"}
        expected = _signature(self.secret.encode(), f"{stamp}\n{self.secret}".encode())
        if request.query.get("sign") != expected or abs(request.at - int(stamp) / 1000) > 3600:
            return 200, {"errcode": 310000, "errmsg": "sign not match"}
        if len(request.raw) > 20_000 or len(body["at"]["atUserIds"]) > 50:
            return 200, {"errcode": 460101, "errmsg": "message too long, exceed 20000 bytes"}
        if self.too_fast((20, 60)):
            self.blocked_until = request.at + 600
        if request.at < self.blocked_until:
            return 200, {"errcode": 410100, "errmsg": "send too fast"}
        key = body.get("msgUuid", "")
        if not (key and any(seen.key == key for seen in self.received)):
            mentions = ["all"] if body["at"].get("isAtAll") else body["at"]["atUserIds"]
            self.received.append(Seen(body["text"]["content"], request.at, "", key, mentions, body))
        return 200, {"errcode": 0, "errmsg": "ok"}


class WeComRobot(Vendor):
    path = "/cgi-bin/webhook/send?key=wecom-hook-key"
    table = '[notify.wecom]\nurl = "{0.url}"'

    def answer(self, request):
        text = request.json["text"]
        if request.query.get("key") != "wecom-hook-key":
            return 200, {"errcode": 93000, "errmsg": "invalid webhook url"}
        if len(text["content"].encode()) > 2048:
            return 200, {"errcode": 40058, "errmsg": "text.content exceed max length 2048"}
        if self.too_fast((20, 60)):
            return 200, {"errcode": 45009, "errmsg": "api freq out of limit"}
        inline = [tag.split(">")[0] for tag in text["content"].split("<@")[1:]]
        self.received.append(Seen(text["content"], request.at, mentions=text["mentioned_list"] + inline))
        return 200, {"errcode": 0, "errmsg": "ok"}
