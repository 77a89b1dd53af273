"""The questions that the JSON API answers."""

from starlette.responses import JSONResponse, Response

from taskwarden.core.task import STATUSES
from taskwarden.formats import replies, search_replies
from taskwarden.store import history, tasks
from taskwarden.text.durations import iso, parse_duration
from taskwarden.web.api.reports import VERBS
from taskwarden.web.call import Call
from taskwarden.web.health import check


def index(call: Call) -> Response:
    asks = ("health", "tasks", "tasks/ID", "tasks/ID/events", "similar", "search", "failures", "stats")
    acts = ("tasks", *(f"tasks/ID/{verb}" for verb in (*VERBS, "wake")), "deliveries/retry", "seen")
    return JSONResponse({"ok": True, "get": [f"/api/{p}" for p in asks], "post": [f"/api/{p}" for p in acts]})


def health(call: Call) -> Response:
    found, zone = check(call.warden), call.warden.settings.zone
    scanned_at = found.scanned_at and iso(found.scanned_at, zone)
    return JSONResponse({"ok": True} | found._asdict() | {"scanned_at": scanned_at})


def task_list(call: Call) -> Response:
    db, status = call.warden.db, call.choice("status", STATUSES) or None
    found = tasks.summaries(db, status, call.number("limit", 100, search_replies.MOST))
    rows = [replies.row(one, call.warden.settings.zone) for one in found]
    return JSONResponse({"ok": True, "count": len(rows), "total": tasks.count(db, status), "tasks": rows})


def task(call: Call) -> Response:
    return JSONResponse(
        {"ok": True} | replies.status(call.warden.get(call.task_id), call.warden.settings.zone)
    )


def events(call: Call) -> Response:
    warden, limit = call.warden, call.number("limit", 100, search_replies.MOST)
    found = history.page(
        warden.db, warden.get(call.task_id).id, limit, before=call.number("before", 0, 2**31 - 1)
    )
    rows = [{"seq": seq, **one._asdict(), "at": iso(one.at, warden.settings.zone)} for seq, one in found]
    return JSONResponse({"ok": True, "events": rows})


def similar(call: Call) -> Response:
    k, status = (
        call.number("k", 5, search_replies.MOST),
        call.choice("status", (*STATUSES, "all"), "completed"),
    )
    return JSONResponse(
        search_replies.similar(call.warden.db, call.warden.settings.zone, call.text("goal"), k, status)
    )


def search(call: Call) -> Response:
    filters = (
        call.choice("status", STATUSES),
        call.text("agent"),
        call.number("limit", 20, search_replies.MOST),
    )
    return JSONResponse(
        search_replies.search(call.warden.db, call.warden.settings.zone, call.text("q"), *filters)
    )


def _since(call: Call) -> float:
    return call.warden.now() - parse_duration(call.text("since")) if call.text("since") else 0


def failures(call: Call) -> Response:
    warden = call.warden
    return JSONResponse(
        search_replies.failures(warden.db, warden.settings.zone, call.text("step_type"), _since(call))
    )


def stats(call: Call) -> Response:
    return JSONResponse(search_replies.stats(call.warden.db, _since(call)))
