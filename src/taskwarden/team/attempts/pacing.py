"""Recognising a rate limit in an agent's last words, and keeping the whole team waiting for its end."""

import contextlib
import re

from taskwarden.core.errors import Refusal
from taskwarden.team.checkout import Checkout
from taskwarden.text.dates import read_time
from taskwarden.text.durations import parse_duration
from taskwarden.text.usage_limits import reset_time

# Only the last lines count: a limit that the agent met earlier, and outlived, did not end it.
_LAST_LINES = 6
_LONGEST = 8 * 86400
_LIMITED = re.compile(
    r"(?:error|status|http|code)\W{0,5}(?:[12][.\d]* )?(?:code\W{1,4})?429\b|^\W*429\b|too many requests"
    r"|(?<![\w/])rate[ _-]?limit(?:ed|_?error|[ _](?:exceeded|reached|hit))(?![\w/]|\.\w)"
    r"|\b429\b.*rate.?limit|rate.?limit.*\b429\b"
    r"|(?:hit|reached) your (?:\w+ )?limit|(?:usage[ _]limit|resource)[ _](?:reached|exceeded|exhausted)"
    r"|exceeded your (?:\w+ )?quota|限流|请求过于频繁|(?:额度|配额)已?(?:用尽|用完|不足)",
    re.IGNORECASE | re.MULTILINE,
)
# A failing test may be about rate limits.
_OF_A_TEST = re.compile(r"\bassert|\bexpected\b|\btest_\w|\.(?:test|spec)\.", re.IGNORECASE)
_EPOCH = re.compile(r'"status": ?"rejected", ?"resetsAt": ?(\d{10})|resets?[_ -]?(?:at)?[=: ]+(\d{10})\b')
_DATE = re.compile(r"(?:resets?|retry|try again)\D{1,12}(\d{4}-\d\d-\d\d[T ][\d:.]+(?:Z|[-+][\d:]+))", re.I)
_DELAY = re.compile(
    r"(?:retry[-_ ]after|(?:try again|retry|resets?) in)\W{1,4}"
    r"((?:\d[\d.]* ?(?:hours?|hrs?|minutes?|mins?|seconds?|secs?|days?|ms|[hms])(?![a-z]) ?)+|\d[\d.]*)",
    re.IGNORECASE,
)


def reset_in(output: str, now: float, fallback: float, agent_zone: str = "") -> float | None:
    """When the limit that ended a failed attempt lifts; None if no limit did."""
    lines = output.strip().splitlines()[-_LAST_LINES:]
    last = "\n".join(line for line in lines if line.startswith("{") or not _OF_A_TEST.search(line))
    if not _LIMITED.search(last):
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


def pause(checkout: Checkout, until: float) -> None:
    """A limit is the account's, so it holds every checkout that this machine runs."""
    key = _key(checkout)
    with checkout.warden.ledger() as ledger:
        ledger.remember(key, max(until, ledger.recall(key) or 0))


def paused_until(checkout: Checkout) -> float:
    key = _key(checkout)
    return float(checkout.warden.reader.recall(key) or 0)


def lift(checkout: Checkout) -> None:
    key = _key(checkout)
    with checkout.warden.ledger() as ledger:
        ledger.remember(key, None)


def _key(checkout: Checkout) -> str:
    return f"team:paused:{checkout.warden.host}"
