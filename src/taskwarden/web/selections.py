"""A selection of tasks as the address of the History page that lists them, and back."""

from datetime import date, datetime, time, timedelta
from urllib.parse import urlencode

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.store.search.selection import END_OF_TIME, STATUS_GROUPS, Selection
from taskwarden.text.since import start_of_day
from taskwarden.web.incoming import Incoming
from taskwarden.web.wording import Wording

_FIRST_DAY, _LAST_DAY = date(1971, 1, 1), date(9000, 1, 1)


def address(wording: Wording, selection: Selection, **changes: object) -> str:
    return "/history?" + urlencode(parameters(wording, selection._replace(**changes)))  # type: ignore[arg-type]


def parameters(wording: Wording, selection: Selection) -> dict[str, str]:
    """Whole days go by their dates, which the page's form can show and change."""
    status, agent, since, until, step, cause, stalled, made_good = selection
    found = {"status": status, "agent": agent, "step": step, "cause": cause}
    found |= {"stalled": "1" * stalled, "made_good": "1" * made_good}
    for day, moment, at, back in (("from", "since", since, 0), ("to", "until", until, 1)):
        if not 0 < at < END_OF_TIME:
            continue
        if at == start_of_day(at, wording.zone):
            found[day] = wording.clock(at - back, "%F")
        else:
            found[moment] = repr(float(at))
    return {name: value for name, value in found.items() if value}


def read(incoming: Incoming, wording: Wording) -> Selection:
    """A date that is typed into the form beats the time that a link has brought along."""
    since = _midnight(incoming, wording, "from", 0) or incoming.moment("since") or 0
    until = _midnight(incoming, wording, "to", 1) or incoming.moment("until") or END_OF_TIME
    return Selection(
        incoming.choice("status", tuple(STATUS_GROUPS)) or "",
        incoming.request.query_params.get("agent", ""),
        since,
        until if until <= wording.now else END_OF_TIME,
        incoming.text("step"),
        incoming.text("cause"),
        bool(incoming.text("stalled")),
        bool(incoming.text("made_good")),
    )


def _midnight(incoming: Incoming, wording: Wording, name: str, days_later: int) -> float | None:
    if not (typed := incoming.text(name)):
        return None
    try:
        day = min(max(date.fromisoformat(typed), _FIRST_DAY), _LAST_DAY)
    except ValueError:
        raise Refusal(say("{name} must be a date such as 2026-08-13", name=name)) from None
    return datetime.combine(day + timedelta(days_later), time(), wording.zone).timestamp()
