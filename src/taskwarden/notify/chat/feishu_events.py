"""Hearing presses and texts over Feishu's long connection."""

import base64
import re
import time
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl

from taskwarden.messages.words import say
from taskwarden.notify.channel import Delayed, Undelivered, Unreachable
from taskwarden.notify.chat import socket
from taskwarden.notify.chat.base import Heard, Listening
from taskwarden.notify.chat.feishu_frames import CONTROL, DATA, FeishuFragments, FeishuFrame
from taskwarden.notify.http import decode, encode, list_at, number_at, text_at, value_at

if TYPE_CHECKING:
    from websockets.http11 import Response

_PING_INTERVAL = 120
_TOO_MANY_CONNECTIONS = "1000040350"


def listen(endpoint: object, own_id: str, listening: Listening) -> None:
    url = text_at(endpoint, "URL")
    service = number_at(dict(parse_qsl(url.partition("?")[2])), "service_id")
    ping = FeishuFrame.new(service, CONTROL, {"type": "ping"}).encode()
    interval = number_at(endpoint, "ClientConfig", "PingInterval") or _PING_INTERVAL
    fragments = FeishuFragments()
    with socket.connect(url, listening, _refusal) as line:
        pinged_at, unanswered = float("-inf"), 0
        while True:
            if time.monotonic() >= pinged_at + interval:
                # The socket's own pings may be answered by a gateway with nothing behind it.
                if unanswered >= 2:
                    raise Delayed(say("Feishu has stopped answering on the connection"))
                line.send(ping)
                pinged_at, unanswered = time.monotonic(), unanswered + 1
            if not (frame := _next_frame(line)):
                continue
            unanswered = 0
            kind = frame.method, frame.headers.get("type")
            if kind == (CONTROL, "pong"):
                interval = number_at(decode(frame.payload), "PingInterval") or interval
            elif kind == (DATA, "event") and (payload := fragments.join(frame)) is not None:
                line.send(_keep(frame, _heard(decode(payload), own_id), listening).encode())


def _next_frame(line: socket.ChatSocket) -> FeishuFrame | None:
    data = line.receive()
    try:
        return FeishuFrame.decode(data) if data else None
    except ValueError:
        return None


def _refusal(response: "Response") -> Undelivered | None:
    if _TOO_MANY_CONNECTIONS in response.headers.get_all("handshake-autherrcode"):
        return Unreachable(say("this app has too many connections: give taskwarden an app of its own"))
    if "403" in response.headers.get_all("handshake-status"):
        return Unreachable(say("Feishu forbids this app a long connection"))
    return None


def _keep(frame: FeishuFrame, heard: Heard | None, listening: Listening) -> FeishuFrame:
    """Returns the acknowledgement, which is due within three seconds."""
    began = time.monotonic()
    stored = socket.kept(listening, heard)
    answer: dict[str, object] = {"code": 200 if stored else 500}
    if stored and heard and heard.pressed and listening.receipt:
        toast = encode({"toast": {"type": "info", "content": listening.receipt}})
        answer["data"] = base64.b64encode(toast.encode()).decode()
    took = {"biz_rt": str(round((time.monotonic() - began) * 1000))}
    return frame._replace(headers=frame.headers | took, payload=encode(answer).encode())


def _heard(body: object, own_id: str) -> Heard | None:
    header, event = value_at(body, "header"), value_at(body, "event")
    match text_at(header, "event_type"):
        case "card.action.trigger":
            return _press(header, event)
        case "im.message.receive_v1" if text_at(event, "sender", "sender_type") == "user":
            return _text(text_at(event, "sender", "sender_id", "open_id"), value_at(event, "message"), own_id)
    return None


def _press(header: object, event: object) -> Heard | None:
    event_id, user = text_at(header, "event_id"), text_at(event, "operator", "open_id")
    value = value_at(event, "action", "value")
    if not (event_id and user and (pressed := text_at(value, "taskwarden"))):
        return None
    group = text_at(event, "context", "open_chat_id") if text_at(value, "in") == "group" else ""
    return Heard(
        "feishu",
        event_id,
        f"user:{user}",
        _created(header),
        chat=group and f"chat:{group}",
        pressed=pressed,
        quoted=text_at(event, "context", "open_message_id"),
    )


def _text(user: str, message: object, own_id: str) -> Heard | None:
    content = decode(text_at(message, "content"))
    match text_at(message, "message_type"):
        case "text":
            text = text_at(content, "text")
        case "post":
            text = _post(content)
        case _:
            return None
    names = {text_at(who, "key"): _mention(who, own_id) for who in list_at(message, "mentions")}
    text = re.sub(r"@_user_\d+", lambda key: names.get(key[0], key[0]), text).strip()
    if not (user and text and (message_id := text_at(message, "message_id"))):
        return None
    group = "" if text_at(message, "chat_type") == "p2p" else text_at(message, "chat_id")
    return Heard(
        "feishu",
        message_id,
        f"user:{user}",
        _created(message),
        chat=group and f"chat:{group}",
        text=text,
        quoted=text_at(message, "parent_id"),
    )


def _mention(who: object, own_id: str) -> str:
    ours = text_at(who, "id", "open_id") == own_id if own_id else text_at(who, "mentioned_type") == "bot"
    return "" if ours else f"@{text_at(who, 'name')}"


def _post(content: dict[str, object]) -> str:
    """Rich text, which the app makes of anything with a list, a link or a code block in it."""
    post = content if "content" in content else next(iter(content.values()), None)  # or under its language
    lines = ["".join(map(_node, list_at(nodes))) for nodes in list_at(post, "content")]
    return "\n".join([text_at(post, "title"), *lines])


def _node(node: object) -> str:
    text, link = text_at(node, "text"), text_at(node, "href")
    if text_at(node, "tag") == "at":
        key = text_at(node, "user_id")
        return key if key.startswith("@_user_") else f"@{text_at(node, 'user_name')}"
    return f"{text} ({link})" if link and link != text else text


def _created(body: object) -> float:
    """A message has its time in milliseconds, and a press in microseconds."""
    stamp = number_at(body, "create_time")
    return stamp / (1e6 if stamp > 1e14 else 1e3)
