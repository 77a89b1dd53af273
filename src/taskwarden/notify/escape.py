"""Keeps agent text from acting as anything but text, and within a channel's size."""

import re
from bisect import bisect_right
from collections.abc import Callable

# Full-width look-alikes read the same and mean nothing to any client.
_WIDE = str.maketrans("<@[*`&", "＜＠［＊｀＆")
_MENTION = re.compile(
    r"<(?=\s*at\b|[!@#])|@(?=(all|everyone|channel|here|room)\b(?!\.\w)|_all|所有人|全体)", re.I
)
_MARKUP = re.compile(
    r"<(?=[/?\w])"  # a tag, or a link in Slack's form
    r"|(?<![A-Za-z0-9])@(?=\w)"  # a handle, but not an address
    r"|\[(?=[^\[]*?\][(:\[]|\[)"  # a link, an image, or a [[directive]] of OpenClaw
    r"|&(?=#?\w+;)"
    r"|[*`]"
)
_MARK = "…"


def escape(text: str, *, markup: bool) -> str:
    """Disarm mentions and, for a channel that renders them, tags, links and emphasis."""
    text = _MENTION.sub(_widen, text.encode(errors="replace").decode())
    return _MARKUP.sub(_widen, text) if markup else text


def shorten(text: str, fits: Callable[[str], bool]) -> str:
    """The longest beginning of the text that fits, marked if anything is missing."""
    if fits(text):
        return text
    length = bisect_right(range(len(text)), False, key=lambda n: not fits(text[:n] + _MARK))
    return text[: length - 1] + _MARK if length else ""


def _widen(match: re.Match[str]) -> str:
    return match[0].translate(_WIDE)
