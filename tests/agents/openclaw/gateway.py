"""A real OpenClaw gateway in the lab, on a scripted model, with its Feishu plugin sending to a stub."""

import contextlib
import itertools
import json
import re
import ssl
import time
import uuid
from http.server import BaseHTTPRequestHandler
from unittest import mock

import trustme

from tests.conftest import OUTER_ENV
from tests.live.programs import npm_install, program

PACKAGES = ("openclaw@2026.9.6", "@openclaw/feishu@2026.9.5")
BOT = {"id": 7001, "is_bot": True, "first_name": "Claw", "username": "claw_bot"}
# Completion notices, runtime context and our own reports quote a child's task. That is no order.
QUOTING = re.compile(r"INTERNAL_CONTEXT|Internal task completion|settled|\[taskwarden\]")


def install():
    """The folders of `node` and of `openclaw`, which refuses to be installed by an older Node."""
    node = program("node").parent
    with mock.patch.dict(OUTER_ENV, PATH=f"{node}:{OUTER_ENV['PATH']}"):
        return node, npm_install(*PACKAGES)


def tool(name, **args):
    return {"tool": name, "input": args}


class Gateway:
    """`scripts[name]` answers a prompt with `@@name`, a step per model call, as in tests/live/model.py."""

    def __init__(self, lab, profile):
        self.lab, self.scripts, self.prompts, self.messages = lab, {}, [], []
        self.profile, self.state, self.process = profile, lab.home / f".openclaw-{profile}", None
        node, programs = install()
        lab.link(node / "node")
        lab.link(programs / "openclaw")
        authority = trustme.CA()
        authority.cert_pem.write_to_path(lab.root / "ca.pem")
        lab.env["NODE_EXTRA_CA_CERTS"] = str(lab.root / "ca.pem")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(tls)
        with lab.network.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        model = {"id": "m", "name": "m", "contextWindow": 200_000, "maxTokens": 4096}
        provider = {"baseUrl": lab.serve(self._model()) + "/v1", "apiKey": "x", "api": "openai-completions"}
        feishu = lab.serve(self._feishu(tls)).replace("http:", "https:")
        self.state.mkdir()
        config = {
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": self.port,
                "auth": {"mode": "token", "token": "t"},
            },
            "logging": {"file": str(lab.root / "gateway.log")},
            "update": {"checkOnStart": False},
            "models": {"providers": {"scripted": provider | {"models": [model]}}},
            "agents": {"defaults": {"model": {"primary": "scripted/m"}, "heartbeat": {"every": "0m"}}},
            "channels": {"feishu": {"appId": "cli_test", "appSecret": "secret", "domain": feishu}},
            "plugins": {
                "load": {"paths": [str(programs.resolve().parent / "@openclaw" / "feishu")]},
                "entries": {"feishu": {"enabled": True}},
            },
        }
        self.config_file.write_text(json.dumps(config))

    @property
    def config_file(self):
        return self.state / "openclaw.json"

    def tune(self, **settings):
        """Change the plugin's settings, before the gateway starts."""
        config = json.loads(self.config_file.read_text())
        config["plugins"]["entries"]["progress-monitor"]["config"] = settings
        self.config_file.write_text(json.dumps(config))

    def openclaw(self, *arguments):
        return self.lab.run("openclaw", "--profile", self.profile, *arguments).stdout

    def start(self):
        output = self.lab.root / "gateway.out"
        with open(output, "w") as file:
            command = ("openclaw", "--profile", self.profile, "gateway", "run")
            self.process = self.lab.start(*command, stdout=file, stderr=file)
        self.lab.wait(self._started, output.read_text, 240)

    def _started(self):
        """Not /readyz: a Feishu plugin that was loaded from a folder can send, but is never ready."""
        assert self.process.poll() is None, (self.lab.root / "gateway.out").read_text()
        with contextlib.suppress(OSError), self.lab.network.socket() as line:
            line.settimeout(30)
            line.connect(("127.0.0.1", self.port))
            line.sendall(b"GET /startupz HTTP/1.0\r\nHost: localhost\r\n\r\n")
            return b" 200 " in line.recv(20)

    def turn(self, session, script, **params):
        """Start a turn that follows this script, without waiting for it."""
        name = f"s{len(self.scripts)}"
        self.scripts[name] = script
        params |= {"sessionKey": session, "message": f"@@{name}", "idempotencyKey": uuid.uuid4().hex}
        self.call("agent", **params)

    def call(self, method, **params):
        options = ("--json", "--timeout=80000", "--params", json.dumps(params))
        command = ("openclaw", "--profile", self.profile, "gateway", "call", method, *options)
        # On a loaded machine the gateway can miss the handshake. Each request here is safe to repeat.
        for last in (False, False, True):
            if not (done := self.lab.run(*command, check=last)).returncode:
                break
        return json.loads(done.stdout)

    def spawn(self, name, script, **args):
        """The step that spawns a child who follows this script."""
        self.scripts[name] = script
        return tool("sessions_spawn", task=f"Do the job. @@{name}", **{"label": name} | args)

    def _step(self, messages):
        calls = 0
        for message in reversed(messages):
            content = message.get("content") or ""
            text = content if isinstance(content, str) else "\n".join(p.get("text", "") for p in content)
            if message["role"] == "tool":
                calls += 1
            elif message["role"] == "assistant" and not message.get("tool_calls"):
                break
            elif message["role"] == "user":
                self.prompts.append(text)
                if (marker := re.search(r"@@(\w+)", text)) and not QUOTING.search(text):
                    return [*self.scripts[marker[1]][calls:], {"text": "Done."}][0]
        return {"text": "Noted."}

    def _model(gateway):
        class Model(_Handler):
            def do_POST(self):
                body = self.body()
                step = gateway._step(body["messages"])
                if step.get("hang"):
                    return gateway.lab.model.closing.wait()
                if "status" in step:
                    return self.answer(json.dumps({"error": {"message": "scripted failure"}}), step["status"])
                delta = {"role": "assistant", "content": step.get("text")}
                if "tool" in step:
                    if step["tool"] not in [offered["function"]["name"] for offered in body.get("tools", [])]:
                        step = tool("tool_call", id=step["tool"], args=step["input"])  # a deferred tool
                    function = {"name": step["tool"], "arguments": json.dumps(step["input"])}
                    delta["tool_calls"] = [
                        {"index": 0, "id": uuid.uuid4().hex[:9], "type": "function", "function": function}
                    ]
                finish = {"delta": {}, "finish_reason": "tool_calls" if "tool" in step else "stop"}
                chunks = [
                    {"id": "c", "model": "m", "choices": [{"index": 0, **part}]}
                    for part in ({"delta": delta}, finish)
                ]
                stream = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
                return self.answer(stream, kind="text/event-stream")

        return Model

    def _feishu(gateway, tls):
        class Feishu(_Handler):
            def setup(self):
                self.request = tls.wrap_socket(self.request, server_side=True)
                super().setup()

            def do_POST(self):
                body, reply = self.body(), {"code": 0, "msg": "ok"}
                if "tenant_access_token" in self.path and body.get("app_secret") == "secret":
                    reply |= {"tenant_access_token": "t-stub", "expire": 7200}
                elif self.headers.get("Authorization") != "Bearer t-stub":
                    reply = {"code": 99991663, "msg": "invalid access token"}
                elif self.path.startswith("/open-apis/im/v1/messages"):
                    gateway.messages.append((body["receive_id"], body["content"]))
                    reply["data"] = {"message_id": f"om_{len(gateway.messages)}"}
                self.answer(json.dumps(reply | {"bot": {"open_id": "ou_bot"}}))

            do_GET = do_POST

        return Feishu


class Telegram:
    """As much of the Bot API as OpenClaw's own Telegram plugin needs. Add it before the gateway starts."""

    def __init__(self, gateway, **settings):
        self.updates, self.sent, self.count = [], [], itertools.count(1)
        channel = {"botToken": "7001:secret", "apiRoot": gateway.lab.serve(self._api()), **settings}
        config = json.loads(gateway.config_file.read_text())
        config["channels"]["telegram"] = channel | {"streaming": {"mode": "off"}}
        gateway.config_file.write_text(json.dumps(config))

    def say(self, person, text, chat=None, **fields):
        message = self._message(self._user(person), chat or person, text) | fields
        self.updates.append({"update_id": len(self.updates) + 1, "message": message})
        return message

    def press(self, person, value):
        under = self._message(BOT, person, "Shall I go on?")
        query = {"id": f"{4 * 10**18 + next(self.count)}", "from": self._user(person), "chat_instance": "1"}
        query |= {"message": under, "data": value}
        self.updates.append({"update_id": len(self.updates) + 1, "callback_query": query})

    def texts(self, chat):
        return [message["text"] for message in self.sent if message["chat"]["id"] == chat]

    def _user(self, person):
        return {"id": person, "is_bot": False, "first_name": "Ada"}

    def _message(self, sender, chat, text):
        room = {"id": chat, "type": "private"} if chat > 0 else {"id": chat, "type": "group", "title": "Team"}
        when = {"message_id": next(self.count), "date": int(time.time())}
        return when | {"from": sender, "chat": room, "text": text}

    def _result(self, method, body):
        if method == "getUpdates":
            time.sleep(0.2)
            return [update for update in self.updates if update["update_id"] >= body.get("offset", 0)]
        if method == "sendMessage":
            self.sent.append(self._message(BOT, int(body["chat_id"]), body["text"]))
            return self.sent[-1]
        return {"getMe": BOT, "getWebhookInfo": {"url": ""}}.get(method, True)

    def _api(telegram):
        class Api(_Handler):
            def do_POST(self):
                result = telegram._result(self.path.rpartition("/")[2], self.body())
                with contextlib.suppress(ConnectionError):  # a poll that the gateway gave up
                    self.answer(json.dumps({"ok": True, "result": result}))

            do_GET = do_POST

        return Api


class _Handler(BaseHTTPRequestHandler):
    def body(self):
        return json.loads(self.rfile.read(int(self.headers.get("Content-Length") or 0)) or "{}")

    def answer(self, text, status=200, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass
