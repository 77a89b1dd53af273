"""A scripted stand-in for the Anthropic Messages API, and OpenAI's Responses and Chat Completions APIs.

A prompt that contains `@@name` selects `scripts[name]`, and the n-th request after that prompt gets the
n-th step. Past the end of a script, or with no marker, the reply is "Done.". A step is one of:

    {"text": "..."}
    {"tool": "Bash", "input": {...}}      with "beside": {"input": {...}}, a second call of it at once
    {"status": 429, "error": {...}, "headers": {...}}
    {"hang": True}        start a reply and never finish it
    {"hang": "pings"}     the same, but keep the connection alive, every second
    {"text": "...", "stream": seconds}    a reply that takes so long, at 20 tokens a second

Any step may add `"delay": seconds` or `"usage": {...}` in its API's own words, or be a function that returns
the step when its time comes.
"""

import contextlib
import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler

MARKER = re.compile(r"@@(\w+)")
DONE = {"text": "Done."}
TOKENS_A_SECOND = 20
USAGE = {"input_tokens": 100, "output_tokens": 10}


class Model:
    def __init__(self):
        self.scripts = {}
        self.requests = []  # the body of each request that belongs to a conversation
        self.closing = threading.Event()

    def heard(self, text):
        """Has any conversation contained this text?"""
        quoted = json.dumps(text)[1:-1]
        return any(quoted in json.dumps(body) for body in list(self.requests))

    def step(self, body):
        self.requests.append(body)
        name, calls = _position(body.get("messages") or body.get("input") or [])
        script = self.scripts.get(name, [])
        step = script[calls] if calls < len(script) else DONE
        return step() if callable(step) else step

    def handler(self, *args):
        return _Handler(self, *args)


def _position(items):
    """The script that the newest prompt names, and the number of tool calls made since."""
    calls = 0
    for item in reversed(items):
        content = item.get("content") or []
        blocks = [{"text": content}] if isinstance(content, str) else content
        if item.get("type") in ("function_call", "custom_tool_call"):
            calls += 1
        elif item.get("role") == "assistant":
            if not (item.get("tool_calls") or any(block.get("type") == "tool_use" for block in blocks)):
                break  # a finished turn: older markers are spent
            calls += 1
        elif item.get("role") == "user":
            names = MARKER.findall("\n".join(block.get("text", "") for block in blocks))
            if names:
                return names[-1], calls
    return None, 0


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, model, *args):
        self.model = model
        with contextlib.suppress(OSError):  # tests kill agents in mid-reply
            super().__init__(*args)

    def log_message(self, *args):
        pass

    def do_GET(self):
        self.reply(404, {})

    do_HEAD = do_GET

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        path = self.path.partition("?")[0]
        if path.endswith("count_tokens"):
            return self.reply(200, {"input_tokens": 100})
        anthropic, chat = path.endswith("messages"), path.endswith("completions")
        side_job = (anthropic or chat) and not body.get("tools")  # titles and the like
        step = DONE if side_job else self.model.step(body)
        self.model.closing.wait(step.get("delay", 0))
        if "status" in step:
            return self.reply(step["status"], {"type": "error", "error": step["error"]}, step.get("headers"))
        if anthropic and not body.get("stream"):
            self.hang_if_told(step)
            return self.reply(200, _message(body, [{"type": "text", **DONE}], "end_turn"))
        if chat and not body.get("stream"):
            choice = {"index": 0, "message": {"role": "assistant", "content": DONE["text"]}}
            return self.reply(200, {"id": _id("chat"), "choices": [choice | {"finish_reason": "stop"}]})
        self.begin(200, "text/event-stream", step.get("headers"))
        if chat:
            return self.chat(body, step)
        return self.anthropic(body, step) if anthropic else self.openai(step)

    def begin(self, status, kind, headers):
        self.send_response(status)
        for name, value in {"content-type": kind, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def reply(self, status, body, headers=None):
        data = json.dumps(body).encode()
        self.begin(status, "application/json", {"content-length": len(data), **(headers or {})})
        self.wfile.write(data)

    def emit(self, kind, **fields):
        self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode())

    def hang_if_told(self, step, ping=None):
        if step.get("hang"):
            while not self.model.closing.wait(1):
                if step["hang"] == "pings":
                    ping() if ping else self.emit("ping")
            raise ConnectionAbortedError

    def tokens(self, step):
        for n in range(int(step.get("stream", 0) * TOKENS_A_SECOND)):
            if not self.model.closing.wait(1 / TOKENS_A_SECOND):
                yield f" w{n}" + "\n" * (n % 15 == 14)

    def anthropic(self, body, step):
        if "tool" in step:
            block = {"type": "tool_use", "id": _id("toolu"), "name": step["tool"], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": step.get("text", "Let me")}
        usage = USAGE | step.get("usage", {})
        self.emit("message_start", message=_message(body, [], None) | {"usage": usage})
        self.emit("content_block_start", index=0, content_block=block)
        self.emit("content_block_delta", index=0, delta=delta)
        self.hang_if_told(step)
        for token in self.tokens(step):
            self.emit("content_block_delta", index=0, delta={"type": "text_delta", "text": token})
        self.emit("content_block_stop", index=0)
        if other := step.get("beside"):
            delta = {"type": "input_json_delta", "partial_json": json.dumps(other["input"])}
            self.emit("content_block_start", index=1, content_block=block | {"id": _id("toolu")})
            self.emit("content_block_delta", index=1, delta=delta)
            self.emit("content_block_stop", index=1)
        reason = "tool_use" if "tool" in step else "end_turn"
        self.emit(
            "message_delta", delta={"stop_reason": reason}, usage={"output_tokens": usage["output_tokens"]}
        )
        self.emit("message_stop")

    def openai(self, step):
        response = {"id": _id("resp")}
        self.emit("response.created", response=response)
        self.hang_if_told(step)
        if "tool" in step:
            item = {"type": "function_call", "call_id": _id("call"), "name": step["tool"]}
            item |= {"arguments": json.dumps(step["input"]), **step.get("extra", {})}
        else:
            content = [{"type": "output_text", "text": step["text"]}]
            item = {"type": "message", "role": "assistant", "id": _id("msg"), "content": content}
        if "stream" in step:
            self.emit("response.output_item.added", item={**item, "content": []})
        for token in self.tokens(step):
            self.emit("response.output_text.delta", item_id=item["id"], delta=token)
        self.emit("response.output_item.done", item=item)
        usage = USAGE | step.get("usage", {})
        usage["total_tokens"] = usage["input_tokens"] + usage["output_tokens"]
        self.emit("response.completed", response={**response, "usage": usage})

    def chat(self, body, step):
        head = {"id": _id("chat"), "object": "chat.completion.chunk", "model": body.get("model")}

        def chunk(delta, reason=None, **more):
            choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
            self.wfile.write(f"data: {json.dumps(head | {'choices': choices} | more)}\n\n".encode())

        chunk({"role": "assistant", "content": "" if "tool" in step else step.get("text", "Let me")})
        self.hang_if_told(step, lambda: self.wfile.write(b": ping\n\n"))
        for token in self.tokens(step):
            chunk({"content": token})
        for index, call in enumerate(filter(None, [step, step.get("beside")]) if "tool" in step else ()):
            function = {"name": step["tool"], "arguments": json.dumps(call["input"])}
            chunk(
                {
                    "tool_calls": [
                        {"index": index, "id": _id("call"), "type": "function", "function": function}
                    ]
                }
            )
        usage = {"prompt_tokens": USAGE["input_tokens"], "completion_tokens": USAGE["output_tokens"]}
        usage |= step.get("usage", {})
        usage["total_tokens"] = usage["prompt_tokens"] + usage["completion_tokens"]
        chunk({}, "tool_calls" if "tool" in step else "stop", usage=usage)
        self.wfile.write(b"data: [DONE]\n\n")


def _id(kind):
    return f"{kind}_{uuid.uuid4().hex[:24]}"


def _message(body, content, stop_reason):
    return {
        "id": _id("msg"),
        "type": "message",
        "role": "assistant",
        "model": body.get("model"),
        "content": content,
        "stop_reason": stop_reason,
        "stop_sequence": None,
        "usage": USAGE,
    }
