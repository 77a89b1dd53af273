"""What a person's text in a chat asks for. It is only ever matched against these words, and never run."""

import re
import unicodedata
from typing import NamedTuple

_WORDS = {
    "allow": "allow approve yes 允许一次 允许 同意 批准",
    "deny": "deny reject no 拒绝 不同意 不允许 不批准",
    "choose": "choose 选择 选",
    "write": "reply answer 回复 答复 回答",
    "wake": "wake 唤醒",
    "pause": "pause 暂停",
    "resume": "resume 继续 恢复",
    "cancel": "cancel 取消",
    "mute": "mute 静音",
    "unmute": "unmute 取消静音",
    "raise": "raise budget 提高预算 提高 预算",
    "questions": "questions show 问题 查看",
    "away": "away 离开",
    "back": "back 回来",
    "pair": "pair start 配对",
}
_VERBS = {word: verb for verb, words in _WORDS.items() for word in words.split()}
_GAP = r"[\s:：,，、。]*"
# A word in Latin letters must end there; a Chinese one need not.
_VERB = rf"({'|'.join(sorted(_VERBS, key=len, reverse=True))})(?!(?<=[a-z])[a-z0-9'’_-])"
# "No problem" is no no.
_NOT_NO = r"(?!no\s+(?![0-9a-f]{6}))"
_ID = r"#?([!-~]+?)(?=[\s:,]|[^!-~]|[.!]?$)"


class Order(NamedTuple):
    text: str  # all of it, as typed, less our own prefix
    verb: str = ""
    after_verb: str = ""
    id: str = ""  # the first word after the verb, which may be one
    after_id: str = ""


def read(typed: str) -> Order:
    text = _after(typed.strip(), r"/?tw\s+")[1]
    # Telegram makes a /word in an agent's text a link that sends it, so alone it is no order.
    found, rest = _after(text, rf"(?:/(?=\S+\s+\S|questions$))?{_NOT_NO}{_VERB}{_GAP}")
    verb = _VERBS[found.casefold()] if found else ""
    name, more = _after(rest, _ID + _GAP)
    return Order(text, verb, rest, name, more)


def numbers_or_labels(text: str) -> list[str]:
    folded = unicodedata.normalize("NFKC", text)
    if re.fullmatch(r"[\d\s,、;.。]+", folded):
        return re.findall(r"\d+", folded)
    return [part.strip() for part in re.split(r"[,，、;；\n]", text) if part.strip()]


def _after(text: str, pattern: str) -> tuple[str, str]:
    """The pattern's group, if the text starts with it in either width, and the rest as it was typed."""
    narrow = "".join(chr(ord(c) - 0xFEE0) if "！" <= c <= "～" else c for c in text[:300])
    if found := re.match(pattern, narrow, re.IGNORECASE):
        return found[1] if found.groups() else "", text[found.end() :].strip()
    return "", text
