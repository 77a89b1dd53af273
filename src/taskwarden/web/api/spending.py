"""What was spent, and the budgets that a person sets."""

from starlette.responses import JSONResponse, Response

from taskwarden.answers import raising
from taskwarden.core.errors import Refusal, Unavailable, Unknown
from taskwarden.core.record import Record
from taskwarden.text.amounts import parse_amount
from taskwarden.usage import totals
from taskwarden.usage.budgets.showing import budget_json
from taskwarden.warden import Warden
from taskwarden.web.api.answers import person
from taskwarden.web.api.reports import Conflict
from taskwarden.web.incoming import Incoming


class BudgetBody(Record):
    amount: str | float | None = None


def usage(incoming: Incoming) -> Response:
    """Of what is stored: reading transcripts is the daemon's work."""
    warden, by = incoming.warden, incoming.choice("by", totals.GROUPINGS) or "day"
    rows = totals.listed(warden.db, by, incoming.moment("since") or 0, warden.settings.zone)
    return JSONResponse(totals.json_of_list(by, rows))


def day_budget(incoming: Incoming) -> Response:
    return _budget(incoming.warden, None)


def set_day_budget(incoming: Incoming) -> Response:
    return _set(incoming, None)


def set_task_budget(incoming: Incoming) -> Response:
    return _set(incoming, incoming.whole_task_id())


def _set(incoming: Incoming, task_id: str | None) -> Response:
    warden, typed = incoming.warden, incoming.read(BudgetBody).amount
    by, amount = person(incoming), None if typed is None else parse_amount(typed)
    try:
        raising.set_budget(warden, task_id, amount, by)
    except (Unavailable, Unknown):
        raise
    except Refusal as error:
        raise Conflict(error) from None
    return _budget(warden, task_id)


def _budget(warden: Warden, task_id: str | None) -> Response:
    task = None if task_id is None else warden.get(task_id)
    return JSONResponse({"ok": True, "task_id": task_id} | budget_json(warden, task))
