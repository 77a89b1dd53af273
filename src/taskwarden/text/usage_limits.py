"""Recognising a usage or rate limit in an agent's own words, and reading when it ends."""

import contextlib
import re
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from taskwarden.core.errors import Refusal
from taskwarden.text.dates import read_time
from taskwarden.text.durations import parse_duration

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# "resets 9:58pm (UTC)", "resets Jan 3, 5am (Asia/Shanghai)", "try again at Jan 3rd, 2027 6:21 AM."
_MOMENT = re.compile(
    r"(?:resets?(?: at| on)?|try again at) "
    rf"(?:(?P<month>{'|'.join(_MONTHS)})[a-z]* (?P<day>\d\d?)[a-z]*,? (?:(?P<year>\d{{4}}),? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?=:\d\d|\s?[ap]m)(?::(?P<minute>\d\d))?\s?(?P<half>[ap]m)?(?: \((?P<zone>[\w/+-]+)\))?",
    re.IGNORECASE,
)
# The sentence drops the seconds, so a time that has only just passed does not mean tomorrow.
_JUST_PASSED = 120
# Only the last lines count: a limit that the agent met earlier, and outlived, did not end it.
_LAST_LINES = 6
_LONGEST = 8 * 86400
# An allowance is spent, and stays so for hours.
_SPENT = (
    r"hit your [\w ]{0,20}limit|usage[ _]limit[ _](?:reached|exceeded|exhausted)"
    r"|out of extra usage|(?:\d+-hour|session|daily|weekly|monthly|opus|sonnet) limit reached"
)
# Too many requests for now, or words that gateways use for that too.
_THROTTLED = (
    r"(?:error|status|http|code)\W{0,5}(?:[12][.\d]* )?(?:code\W{1,4})?429\b|^\W*429\b|too many requests"
    r"|(?<![\w/])rate[ _-]?limit(?:ed|_?error|[ _](?:exceeded|reached|hit))(?![\w/]|\.\w)"
    r"|\b429\b.*rate.?limit|rate.?limit.*\b429\b|resource[ _](?:reached|exceeded|exhausted)|限流|请求过于频繁"
    r"|reached your (?:\w+ )?limit|exceeded your (?:\w+ )?quota|(?:额度|配额)已?(?:用尽|用完|不足)"
)
# Enough where the API is known to have refused, but a program's output may say this of anything.
_VAGUE = r"usage limit|limit reached"
# A failing test may be about rate limits.
_OF_A_TEST = re.compile(r"\bassert|\bexpected\b|\btest_\w|\.(?:test|spec)\.", re.IGNORECASE)
_EPOCH = re.compile(r'"status": ?"rejected", ?"resetsAt": ?(\d{10})|resets?[_ -]?(?:at)?[=: ]+(\d{10})\b')
_DATE = re.compile(r"(?:resets?|retry|try again)\D{1,12}(\d{4}-\d\d-\d\d[T ][\d:.]+(?:Z|[-+][\d:]+))", re.I)
_DELAY = re.compile(
    r"(?:retry[-_ ]after|(?:try again|retry|resets?) in)\W{1,4}"
    r"((?:\d[\d.]* ?(?:hours?|hrs?|minutes?|mins?|seconds?|secs?|days?|ms|[hms])(?![a-z]) ?)+|\d[\d.]*)",
    re.IGNORECASE,
)


def is_usage_limit(sentence: str) -> bool:
    """For the message of an error that is known to be a rate limit: whether it lasts."""
    return bool(re.search(f"{_SPENT}|{_VAGUE}", sentence, re.IGNORECASE))


def reset_in(output: str, now: float, fallback: float, agent_zone: str = "") -> float | None:
    """From a failed command's output: when the limit that ended it lifts; None if no limit did."""
    lines = output.strip().splitlines()[-_LAST_LINES:]
    last = "\n".join(line for line in lines if line.startswith("{") or not _OF_A_TEST.search(line))
    if not re.search(f"{_SPENT}|{_THROTTLED}", last, re.IGNORECASE | re.MULTILINE):
        return None
    reset: float | None = None
    if epoch := _EPOCH.search(last):
        reset = float(epoch[1] or epoch[2])
    elif date := _DATE.search(last):
        with contextlib.suppress(ValueError):
            reset = read_time(date[1], None)
    elif (reset := reset_time(last[-2000:], now, agent_zone)) is not None:
        reset += 60  # the sentence drops the seconds
    elif delay := _DELAY.search(last):
        with contextlib.suppress(Refusal):
            reset = now + parse_duration(delay[1].strip(" ."))
    return now + fallback if reset is None else min(max(reset, now + 1), now + _LONGEST)


def reset_time(sentence: str, said_at: float, agent_zone: str = "") -> float | None:
    """`agent_zone` is the agent's TZ variable, for a sentence that names no zone."""
    found = _MOMENT.search(sentence[:2000])
    if not found:
        return None
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"].lower() == "pm" else 0)
    now = datetime.fromtimestamp(said_at, _zone(found["zone"] or agent_zone.removeprefix(":")))
    try:
        moment = now.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
        if not found["month"]:
            passed = moment.timestamp() < said_at - _JUST_PASSED
            return (moment + timedelta(days=passed)).timestamp()
        month, day = _MONTHS.index(found["month"].lower()) + 1, int(found["day"])
        year = int(found["year"] or now.year + (month < now.month))
        return moment.replace(year=year, month=month, day=day).timestamp()
    except (ValueError, OverflowError):
        return None


def _zone(name: str) -> tzinfo | None:
    """None is the machine's own."""
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None
