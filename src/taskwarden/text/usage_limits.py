"""When a usage limit ends, from the sentence that an agent shows its user."""

import re
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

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
