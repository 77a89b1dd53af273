"""The questions that the JSON API answers."""

from starlette.responses import JSONResponse, Response

from taskwarden.core.states import STATUSES, Status
from taskwarden.formats import replies, search_replies
from taskwarden.store import history, summaries
from taskwarden.text.dates import iso
from taskwarden.text.durations import parse_duration
from taskwarden.usage import totals
from taskwarden.web.api.answers import ACTIONS
from taskwarden.web.api.reports import VERBS, task_json
from taskwarden.web.health import check
from taskwarden.web.incoming import Incoming


def index(incoming: Incoming) -> Response:
    asks = (
        "health",
        "tasks",
        "tasks/ID",
        "tasks/ID/events",
        "questions",
        "similar",
        "search",
        "failures",
        "stats",
        "usage",
        "budget",
    )
    acts = (
        "tasks",
        *(f"tasks/ID/{verb}" for verb in (*VERBS, "spend", "budget", "wake", "mute", "unmute")),
        *(f"questions/ID/{action}" for action in ACTIONS),
        "budget",
        "away",
        "back",
        "deliveries/retry",
        "deliveries/dismiss",
        "seen",
    )
    return JSONResponse({"ok": True, "get": [f"/api/{p}" for p in asks], "post": [f"/api/{p}" for p in acts]})


def health(incoming: Incoming) -> Response:
    found, zone = check(incoming.warden), incoming.warden.settings.zone
    scanned_at = found.scanned_at and iso(found.scanned_at, zone)
    return JSONResponse({"ok": True} | found._asdict() | {"scanned_at": scanned_at})


def task_list(incoming: Incoming) -> Response:
    db, status = incoming.warden.db, incoming.choice("status", STATUSES)
    wanted = summaries.Wanted(status, incoming.moment("since"), incoming.text("project") or None)
    limit, zone = incoming.number("limit", 100, search_replies.MOST), incoming.warden.settings.zone
    found = summaries.matching(db, wanted, limit)
    spend = totals.of_tasks(db, (one.id for one in found))
    rows = [replies.row(one, zone) | totals.json_of(spend.get(one.id)) for one in found]
    total = summaries.count(db, wanted) if len(found) == limit else len(found)
    return JSONResponse({"ok": True, "count": len(rows), "total": total, "tasks": rows})


def task(incoming: Incoming) -> Response:
    return JSONResponse(task_json(incoming.warden, incoming.warden.get(incoming.whole_task_id())))


def events(incoming: Incoming) -> Response:
    warden, limit = incoming.warden, incoming.number("limit", 100, search_replies.MOST)
    found = history.page(
        warden.db,
        warden.get(incoming.whole_task_id()).id,
        limit,
        before=incoming.number("before", 0, 2**31 - 1),
    )
    rows = [{"seq": seq, **one._asdict(), "at": iso(one.at, warden.settings.zone)} for seq, one in found]
    return JSONResponse({"ok": True, "events": rows})


def similar(incoming: Incoming) -> Response:
    k, status = (
        incoming.number("k", 5, search_replies.MOST),
        incoming.choice("status", (*STATUSES, "all")) or Status.COMPLETED,
    )
    return JSONResponse(
        search_replies.similar(
            incoming.warden.db, incoming.warden.settings.zone, incoming.text("goal"), k, status
        )
    )


def search(incoming: Incoming) -> Response:
    filters = (
        incoming.choice("status", STATUSES) or "",
        incoming.text("agent"),
        incoming.number("limit", 20, search_replies.MOST),
    )
    return JSONResponse(
        search_replies.search(incoming.warden.db, incoming.warden.settings.zone, incoming.text("q"), *filters)
    )


def _since(incoming: Incoming) -> float:
    return incoming.warden.now() - parse_duration(incoming.text("since")) if incoming.text("since") else 0


def failures(incoming: Incoming) -> Response:
    warden = incoming.warden
    return JSONResponse(
        search_replies.failures(warden.db, warden.settings.zone, incoming.text("step_type"), _since(incoming))
    )


def stats(incoming: Incoming) -> Response:
    return JSONResponse(search_replies.stats(incoming.warden.db, _since(incoming)))
