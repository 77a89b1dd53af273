"""The start of a stretch of time, as people type it."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.text.dates import read_time
from taskwarden.text.durations import parse_duration

_DAYS_BACK = {"today": 0, "今天": 0, "yesterday": 1, "昨天": 1}


def start_of_day(now: float, zone: tzinfo | None, days_back: int = 0) -> float:
    day = datetime.fromtimestamp(now, zone) - timedelta(days_back)
    return day.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()


def read_since(since: str, now: float, zone: tzinfo | None) -> float:
    since = unicodedata.normalize("NFKC", since).strip()
    if (days_back := _DAYS_BACK.get(since.lower())) is not None:
        return start_of_day(now, zone, days_back)
    # A number of eight digits or more is a date, or a time in seconds since the epoch.
    if re.fullmatch(r"\d{1,7}|\d+ *M", since) and since != "0":
        raise Refusal(
            say("--since: {since!r} could mean several things: write it like 30min, 12h or 30d", since=since)
        )
    if since == "0" or not since.isdecimal():
        with suppress(Refusal):
            return now - parse_duration(since)
    try:
        return read_time(int(since) if since.isdecimal() and 8 < len(since) < 14 else since, zone)
    except ValueError as error:
        raise Refusal(say("--since: {error}, or a duration such as 7d", error=error)) from None
