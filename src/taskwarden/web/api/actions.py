"""What a person asks for with the dashboard's buttons, beyond the reports that an agent could send too."""

from collections.abc import Callable
from functools import partial

from starlette.responses import JSONResponse, Response

from taskwarden.core.record import Record
from taskwarden.core.task import Task
from taskwarden.messages.words import say
from taskwarden.notify import delivery_log
from taskwarden.store import overview
from taskwarden.text.clean import clean
from taskwarden.wake import now
from taskwarden.warden import Warden
from taskwarden.web.api.reports import Conflict
from taskwarden.web.incoming import Incoming

_being_woken: dict[str, Incoming] = {}  # by task: the request that is at it


class WakeBody(Record):
    message: str = ""


class DeliveriesBody(Record):
    ids: list[str] = []  # noqa: RUF012 (a record copies it)


class SeenBody(Record):
    until: float | None = None
    ids: list[str] | None = None


def wakeable(warden: Warden) -> Callable[[Task], bool]:
    return partial(now.is_possible, warden.reader)


def wake(incoming: Incoming) -> Response:
    task_id, message = incoming.whole_task_id(), incoming.read(WakeBody).message
    if _being_woken.setdefault(task_id, incoming) is not incoming:
        raise Conflict(say("A wake-up of task {id} is on its way already", id=task_id))
    try:
        how = now.wake(incoming.warden, task_id, message=message)
    finally:
        del _being_woken[task_id]
    return JSONResponse({"ok": True, "task_id": task_id, "sent": how})


def retry(incoming: Incoming) -> Response:
    """The daemon does the sending."""
    rows = delivery_log.retry(
        incoming.warden, [clean(row_id, 100) for row_id in incoming.read(DeliveriesBody).ids]
    )
    incoming.warden.ensure_daemon()
    return JSONResponse({"ok": True, "retried": len(rows)})


def dismiss(incoming: Incoming) -> Response:
    warden, ids = incoming.warden, [clean(row_id, 100) for row_id in incoming.read(DeliveriesBody).ids]
    rows = delivery_log.dismiss(warden, ids) if ids else delivery_log.dismiss_all(warden)
    return JSONResponse({"ok": True, "dismissed": len(rows)})


def seen(incoming: Incoming) -> Response:
    """A page names the endings that it showed, so that no other is waved away."""
    body, present = incoming.read(SeenBody), incoming.warden.now()
    until = body.until if body.until and body.until > 0 and (body.ids or body.until < present) else present
    with incoming.warden.ledger() as ledger:
        count = overview.mark_seen(ledger.db, body.ids, until, present)
    return JSONResponse({"ok": True, "seen": count})
