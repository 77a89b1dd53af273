"""Dates and times: read as people type them, and shown in ISO 8601."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from taskwarden.messages.words import Words, say

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAYS = (
    r"(?P<year>\d{4})\s*[-/.年]\s*(?P<month>\d\d?)\s*[-/.月]\s*(?P<day>\d\d?)\s*[日号]?",
    r"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<year>\d{4})",
    _MONTH + r"\s+(?P<day>\d\d?)(?:st|nd|rd|th)?,?\s+(?P<year>\d{4})",
    r"(?P<day>\d\d?)(?:st|nd|rd|th)?[-\s]+" + _MONTH + r",?[-\s]+(?P<year>\d{4})",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?"
_CLOCK = (
    r"(?:[t,\s]*(?P<half>上午|早上|凌晨|中午|下午|晚上)?\s*(?<!\d)(?P<hour>\d\d?)"
    r"(?:[:点时]\s*(?P<minute>\d\d?|半)?分?(?::?(?P<seconds>\d\d?)(?:[.,]\d+)?秒?)?|(?=\s*[ap]m))"
    r"\s*(?P<ampm>[ap]m)?\s*(?P<utc>z|utc|gmt)?\s*(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?)?"
)
_VAGUE = (
    r"[今明后][天日晚早]|[本这下]个?(?:周|星期|月)|月底|周末|尽快|稍后"
    r"|today|tomorrow|tonight|next \w+|asap|soon"
)
_WITH_EXAMPLE = Words("{why}: write a date such as 2026-08-13 18:00")


def _unreadable(why: str) -> ValueError:
    return ValueError(_WITH_EXAMPLE.say(why=why))


def read_time(value: object, zone: tzinfo | None, *, end_of_day: bool = False) -> float:
    """The epoch seconds that `value` names. A date alone is the start of that day, or its end.

    Raises ValueError with the cause and the fix.
    """
    if isinstance(value, (int, float)) and 1e9 <= value < 1e13:
        return value / 1000 if value >= 1e11 else value
    text = str(value).strip()
    if len(text) > 100:
        raise _unreadable(say("this is too long for a date"))
    try:
        moment, timed = datetime.fromisoformat(text), len(text) > 10
    except ValueError:
        moment, timed = _spelled(text)
    if not 1970 < moment.year < 3000:
        raise _unreadable(say('"{text}" is out of range', text=text))
    if end_of_day and not timed:
        moment = moment.replace(hour=23, minute=59, second=59)
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()


def _spelled(text: str) -> tuple[datetime, bool]:
    folded = unicodedata.normalize("NFKC", text).lower()
    if vague := re.search(_VAGUE, folded):
        raise _unreadable(say('"{text}" depends on when it is read', text=vague[0]))
    found = next(filter(None, (re.fullmatch(_WEEKDAY + day + _CLOCK, folded) for day in _DAYS)), None)
    if not found:
        raise _unreadable(say('"{text}" is not a date', text=text))
    parts = {name: part for name, part in found.groupdict().items() if part}
    month, day = _month_and_day(parts, text)
    try:
        midnight = datetime(int(parts["year"]), month, day, tzinfo=_offset(parts))
        return midnight + _time_of_day(parts), "hour" in parts
    except (ValueError, OverflowError):
        raise _unreadable(say('"{text}" is not on the calendar', text=text)) from None


def _month_and_day(parts: dict[str, str], text: str) -> tuple[int, int]:
    if "name" in parts:
        return _MONTHS.index(parts["name"]) + 1, int(parts["day"])
    if "month" in parts:
        return int(parts["month"]), int(parts["day"])
    month, day = sorted((int(parts["first"]), int(parts["second"])))
    if month < day <= 12:
        raise _unreadable(say('"{text}" could be day/month or month/day', text=text))
    return month, day


def _time_of_day(parts: dict[str, str]) -> timedelta:
    hour, seconds = int(parts.get("hour", 0)), int(parts.get("seconds", 0))
    minute = int(parts.get("minute", "0").replace("半", "30"))
    half = parts.get("half") or parts.get("ampm")
    if hour == 12 and half in ("am", "凌晨", "晚上"):
        hour = 24 if half == "晚上" else 0
    elif (hour < 12 and half in ("pm", "下午", "晚上")) or (hour < 3 and half == "中午"):
        hour += 12
    if (hour, minute, seconds) > (24, 0, 0) or minute > 59 or seconds > 59:
        raise ValueError
    return timedelta(hours=hour, minutes=minute, seconds=seconds)


def _offset(parts: dict[str, str]) -> tzinfo | None:
    if "sign" not in parts and "utc" not in parts:
        return None
    offset = timedelta(hours=int(parts.get("hours", 0)), minutes=int(parts.get("minutes", 0)))
    return timezone(-offset if parts.get("sign") == "-" else offset)


def iso(at: float, zone: tzinfo | None = None, timespec: str = "microseconds") -> str:
    """ISO 8601 with an offset; the machine's when `zone` is None."""
    return datetime.fromtimestamp(at, UTC).astimezone(zone).isoformat(timespec=timespec)


def show_time(at: float, zone: tzinfo | None) -> str:
    return iso(at, zone, "seconds")
