"""What a person asks for with the dashboard's buttons, beyond the reports that an agent could send too."""

from collections.abc import Callable
from functools import partial

from starlette.responses import JSONResponse, Response

from taskwarden.core.record import Record
from taskwarden.core.task import Task
from taskwarden.notify import delivery_log
from taskwarden.store import overview
from taskwarden.text.clean import clean
from taskwarden.wake import now
from taskwarden.warden import Warden
from taskwarden.web.incoming import Incoming


class WakeBody(Record):
    message: str = ""


class DeliveriesBody(Record):
    ids: list[str] = []  # noqa: RUF012 (a record copies it)


class SeenBody(Record):
    until: float | None = None


def wakeable(warden: Warden) -> Callable[[Task], bool]:
    return partial(now.is_possible, warden.reader)


def wake(incoming: Incoming) -> Response:
    task_id = incoming.whole_task_id()
    how = now.wake(incoming.warden, task_id, message=incoming.read(WakeBody).message)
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
    """`until` is the newest ending that the page showed, so that one which came since is not waved away."""
    until, present = incoming.read(SeenBody).until, incoming.warden.now()
    with incoming.warden.ledger() as ledger:
        ledger.remember(overview.SEEN, until if until and 0 < until < present else present)
    return JSONResponse({"ok": True})
