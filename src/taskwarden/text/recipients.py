"""Who an alert is for: targets as people type them, and the people named in OpenClaw session keys."""

import re
from typing import NamedTuple

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say

# Patterns are compiled on first use, since every command loads this module with the settings.
_SERVICE = r"[a-z][a-z0-9_-]*"
_ADDRESS = r"[^\s<>\"',;\x00-\x1f\x7f-\x9f\ud800-\udfff]{1,254}"
_EMAIL = r"(?a)[\w.%+=-]+@[\w-]+(\.[\w-]+)*"
_ALIASES = {"lark": "feishu", "mailto": "email", "mail": "email", "飞书": "feishu", "钉钉": "dingtalk"}
_FEISHU_KINDS = {"user": "user", "open_id": "user", "chat": "chat", "chat_id": "chat", "group": "chat"}
_KEY = (
    r"agent:[^:]+:(?:(?P<service>[^:]+):(?:(?P<account>[^:]+):)??)??"
    r"(?P<kind>direct|dm|group|channel):(?P<peer>.+?)(?::(?:topic|thread|sender):.*)?"
)
# These stand where a key names its channel, but nobody can be written to there.
_NOT_CHANNELS = {"subagent", "acp", "cron", "hook", "web", "webchat", "main"}


class Recipient(NamedTuple):
    """A person or a group on one service.

    `address` is in the service's own terms: `user:ou_x` or `chat:oc_x` on Feishu, a user id on DingTalk,
    `channel:C1` on Slack. `account` is the OpenClaw account through which the request came, if known.
    """

    service: str
    address: str
    account: str = ""

    def __str__(self) -> str:
        return self.address if self.service == "feishu" else f"{self.service}:{self.address}"


def parse_target(text: str) -> Recipient | None:
    """Read `user:ou_x`, `chat:oc_x`, `dingtalk:ID`, `email:ADDRESS` or `SERVICE:ADDRESS`."""
    head, colon, rest = (part.strip() for part in text.replace("：", ":").partition(":"))
    if not colon:
        return _email(head) if "@" in head else _feishu(head)
    service = _ALIASES.get(head.lower(), head.lower())
    if service in _FEISHU_KINDS:
        return _feishu(f"{service}:{rest}")
    if service == "feishu":
        return _feishu(rest)
    if service == "email":
        return _email(rest)
    if service == "agent":
        return _from_key(f"agent:{rest}")
    if re.fullmatch(_SERVICE, service) and re.fullmatch(_ADDRESS, rest) and not rest.startswith("//"):
        return Recipient(service, rest)
    return None


def require_target(text: str) -> Recipient:
    if recipient := parse_target(text):
        return recipient
    raise Refusal(say("it is not a target such as user:ou_ID, chat:oc_ID, dingtalk:ID or email:ADDRESS"))


def parse_requester(text: str) -> Recipient | None:
    """The recipient behind a session key or a target. Keys are opaque, so most name nobody."""
    if ":" in text or text.strip().startswith(("ou_", "oc_")):
        return parse_target(text)
    return None


def _email(address: str) -> Recipient | None:
    return Recipient("email", address) if len(address) <= 254 and re.fullmatch(_EMAIL, address) else None


def _feishu(address: str) -> Recipient | None:
    head, colon, peer = (part.strip() for part in address.rpartition(":"))
    kind = _FEISHU_KINDS.get(head.lower()) if colon else "user"
    if not kind or not re.fullmatch(_ADDRESS, peer):
        return None
    return Recipient("feishu", f"{'chat' if peer.startswith('oc_') else kind}:{peer}")


def _from_key(key: str) -> Recipient | None:
    found = re.fullmatch(_KEY, key)
    if not found or not re.fullmatch(_ADDRESS, peer := found["peer"]):
        return None
    # A per-peer key leaves the channel out; only Feishu's ids tell where they are from.
    service = (found["service"] or ("feishu" if peer.startswith(("ou_", "oc_")) else "")).lower()
    direct = found["kind"] in ("direct", "dm")
    if service in ("feishu", "lark"):
        target = _feishu(f"{'user' if direct else 'chat'}:{peer}")
        return target and Recipient("feishu", target.address, found["account"] or "")
    if service in _NOT_CHANNELS or not re.fullmatch(_SERVICE, service):
        return None
    if service in ("slack", "discord", "mattermost"):
        peer = f"{'user' if direct else 'channel'}:{peer}"
    elif service in ("dingtalk", "wecom") and not direct:
        peer = f"group:{peer}"
    # A word such as "user" or "agent" names no channel, and would read back as another kind of target.
    again = service != "agent" and parse_target(f"{service}:{peer}")
    return Recipient(service, peer, found["account"] or "") if again and again.address == peer else None
