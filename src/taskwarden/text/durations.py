"""Durations, as people type and read them."""

import re

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import Language, Words, say

YEAR = 365 * 86400.0
_SECONDS = {"w": 604800.0, "d": 86400.0, "h": 3600.0, "m": 60.0, "s": 1.0, "ms": 0.001}
_SPELLINGS = {
    "w": "w weeks week 周 星期",
    "d": "d days day 天",
    "h": "h hours hour hrs hr 小时",
    "m": "m minutes minute mins min 分钟 分",
    "s": "s seconds second secs sec 秒钟 秒",
    "ms": "ms 毫秒",
}
_NUMBER = r"(\d+\.?\d*|\.\d+)"
# From days to seconds: each unit alone, and with the next smaller one.
_ALONE = (Words("{days}d"), Words("{hours}h"), Words("{minutes}m"), Words("{seconds}s"))
_WITH_NEXT = (Words("{days}d {hours}h"), Words("{hours}h {minutes}m"), Words("{minutes}m {seconds}s"))


def parse_duration(value: object) -> float:
    """Seconds, from 90, 0.5, "90s", "10m" or "1h30m". Never negative, and at most ten years."""
    text = str(value).lower().strip()
    if isinstance(value, float) and value >= 0:
        seconds = value
    elif len(text) <= 100 and re.fullmatch(_NUMBER, text):
        seconds = float(text)
    else:
        units = {word: _SECONDS[unit] for unit, words in _SPELLINGS.items() for word in words.split()}
        part = rf"{_NUMBER} *([^\d\s.]+) *"
        parts = re.findall(part, text[:100])
        if len(text) > 100 or not parts or re.sub(part, "", text) or any(u not in units for _, u in parts):
            typed = str(value)[:100]
            if text.startswith("-"):
                raise Refusal(say("{typed!r} is not a duration: it cannot be negative", typed=typed))
            raise Refusal(
                say("{typed!r} is not a duration: write it like 90, 90s, 10m or 1h30m", typed=typed)
            )
        seconds = sum(float(number) * units[unit] for number, unit in parts)
    if seconds > 10 * YEAR:
        raise Refusal(say("{value!r} is too long for a duration: the limit is ten years", value=value))
    return seconds


def span(seconds: float, language: Language | None = None) -> str:
    """A duration in its two largest units: "1h 30m", "5分20秒"."""
    if seconds < 9.95:
        return _ALONE[-1].say(language, seconds=f"{round(max(seconds, 0), 1):g}")
    minutes, secs = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    counts = (days, hours, minutes, secs, 0)
    first = next(i for i, count in enumerate(counts) if count)
    words = (_WITH_NEXT if counts[first + 1] else _ALONE)[first]
    return words.say(language, days=days, hours=hours, minutes=minutes, seconds=secs)
