"""[budget] and [digest]."""

import re
from typing import Annotated, Literal

from taskwarden.config.checker import Table
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.text.amounts import Amount, parse_amount


def _budget(value: object) -> Amount | None:
    return None if str(value).strip().lower() in ("", "none") else parse_amount(value)


def _schedule(value: object) -> str:
    """A time of day, or a cron expression."""
    import unicodedata

    text = unicodedata.normalize("NFKC", str(value)).strip()
    if text.lower() == "none":
        return ""
    if found := re.fullmatch(r"(?a)([01]?\d|2[0-3]):([0-5]\d)(?::00)?", text):
        return f"{int(found[2])} {int(found[1])} * * *"
    if text and len(text.split()) < 5:
        raise Refusal(
            say(
                '"{text}" is neither a time such as "08:00" nor a cron expression such as "0 8 * * 1-5"',
                text=text,
            )
        )
    from taskwarden.config.team import cron

    return text and cron(text)


class BudgetSettings(Table, table="budget"):
    per_task: Annotated[Amount | None, _budget] = None
    per_day: Annotated[Amount | None, _budget] = None
    action: Literal["alert", "stop"] = "alert"


class DigestSettings(Table, table="digest"):
    schedule: Annotated[str, _schedule] = ""
