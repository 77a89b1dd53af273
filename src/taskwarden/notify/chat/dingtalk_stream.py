"""Hearing texts through DingTalk's Stream mode."""

import re

from taskwarden.notify.chat import socket
from taskwarden.notify.chat.base import Heard, Listening
from taskwarden.notify.http import decode, encode, list_at, number_at, text_at


def listen(url: str, listening: Listening) -> None:
    with socket.connect(url, listening) as line:
        while True:
            frame = decode(line.receive())
            data = text_at(frame, "data")
            match text_at(frame, "type"), text_at(frame, "headers", "topic"):
                case "SYSTEM", "disconnect":
                    return  # routine: nothing more comes on this connection
                case "SYSTEM", "ping":
                    line.send(_answer(frame, True, data))
                case "CALLBACK", "/v1.0/im/bot/messages/get":
                    stored = socket.kept(listening, _heard(decode(data)))
                    line.send(_answer(frame, stored, encode({"response": None})))


def _answer(frame: object, good: bool, data: str) -> str:
    headers = {"messageId": text_at(frame, "headers", "messageId"), "contentType": "application/json"}
    code, message = (200, "OK") if good else (500, "internal error")
    return encode({"code": code, "message": message, "headers": headers, "data": data})


def _heard(message: object) -> Heard | None:
    sender, message_id = text_at(message, "senderStaffId"), text_at(message, "msgId")
    # A staff id names a person only within one organisation.
    foreign = len({text_at(message, "senderCorpId"), text_at(message, "chatbotCorpId")} - {""}) > 1
    group = text_at(message, "conversationId") if text_at(message, "conversationType") == "2" else ""
    if foreign or not (sender and message_id and (text := _text(message, bool(group)).strip())):
        return None
    return Heard(
        "dingtalk",
        message_id,
        sender,
        number_at(message, "createAt") / 1000,
        name=text_at(message, "senderNick"),
        chat=group and f"group:{group}",
        text=text,
        # Only the first is an id that `send` gave. The others still show that something else was meant.
        quoted=text_at(message, "originalProcessQueryKey")
        or text_at(message, "originalMsgId")
        or text_at(message, "text", "repliedMsg", "msgId"),
    )


def _text(message: object, in_group: bool) -> str:
    match text_at(message, "msgtype"):
        case "text":
            return text_at(message, "text", "content")
        case "richText":
            parts = [text_at(node, "text") for node in list_at(message, "content", "richText")]
            # DingTalk takes the robot's mention out of plain text only.
            if in_group and parts:
                parts[0] = re.sub(r"^@\S+", "", parts[0])
            return "".join(parts)
    return ""
