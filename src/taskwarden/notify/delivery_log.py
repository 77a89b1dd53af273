"""The delivery log as people use it: read it, send again or dismiss what failed, and try the channels."""

from datetime import tzinfo
from typing import Any

from taskwarden.core.effects import PEOPLE, Alert
from taskwarden.core.errors import Refusal
from taskwarden.core.states import AlertType
from taskwarden.messages.words import Words, joined, say, worded
from taskwarden.notify import dispatch
from taskwarden.notify.addressing import Addresser, Destination
from taskwarden.notify.delivery import Delivery, delivery_of
from taskwarden.notify.sender import Sender, exclusive
from taskwarden.store import deliveries
from taskwarden.store.outbox import Outbox, Row, new_id
from taskwarden.text.clean import line
from taskwarden.text.dates import iso
from taskwarden.text.recipients import require_target
from taskwarden.warden import Warden

# What a row's status is called, so that it is not taken for a task's.
SHOWN_AS = {
    "pending": "pending",
    "sent": "sent",
    "failed": "undelivered",
    "merged": "merged",
    deliveries.DISMISSED: "dismissed",
}
ADD_CHANNEL = Words(
    "add a channel with `taskwarden setup notify`, in config.toml, or by setting TASKWARDEN_WEBHOOK_URL"
)


def entry(row: Row, zone: tzinfo | None) -> dict[str, Any]:
    delivery = delivery_of(row)
    routed = row.lane != PEOPLE
    return {
        "id": row.id,
        "task_id": row.task_id,
        "type": row.type,
        "goal": delivery.alert.goal if delivery else "",
        "channel": row.lane if routed else None,
        "recipient": (row.target if routed else delivery and delivery.alert.notify_user) or None,
        "status": _status(row),
        "attempts": row.attempts,
        "error": worded(row.error) or None,
        "created_at": iso(row.created_at, zone),
        "next_try_at": iso(row.due_at, zone) if row.status == "pending" else None,
        "finished_at": row.finished_at and iso(row.finished_at, zone),
    }


def _status(row: Row) -> str:
    return SHOWN_AS[deliveries.DISMISSED if deliveries.is_dismissed(row) else row.status]


def siblings(outbox: Outbox, row: Row) -> list[Row]:
    """Every row of this row's alert."""
    delivery = delivery_of(row)
    return deliveries.rows_of_alert(outbox, row, delivery.origin) if delivery else [row]


def failures(outbox: Outbox, task_id: str | None = None, limit: int | None = None) -> list[Row]:
    """Undelivered rows, oldest first, other than tests and those that a fallback has made up for."""

    def made_up_for(row: Row) -> bool:
        fallbacks = (other for other in siblings(outbox, row) if other.payload.get("meant_for"))
        return any(other.status != "failed" and other.lane != "desktop" for other in fallbacks)

    rows = deliveries.log(outbox, status="failed", task_id=task_id, limit=limit)
    return [row for row in reversed(rows) if row.type != "test" and not made_up_for(row)]


def retry(warden: Warden, ids: list[str], task_id: str | None = None) -> list[Row]:
    """Make the chosen rows, or all that have not arrived, due now. Returns them as they were."""
    addresser, outbox = Addresser(warden.settings), warden.outbox
    rows = [_unsent(outbox, row_id) for row_id in ids] or [
        *failures(outbox, task_id),
        *deliveries.log(outbox, status="pending", task_id=task_id),
    ]
    for row in rows:
        if row.status == "failed" or row.lane not in (PEOPLE, *addresser.channels):
            with exclusive(warden):
                dispatch.address_again(outbox, row)
    for channel in addresser.channels.values():
        Sender(warden, addresser, channel).reopen()
    return rows


def dismiss(warden: Warden, ids: list[str]) -> list[Row]:
    """Stop counting and trying these rows, and the other failures of their alerts. All, or none."""
    outbox = warden.outbox
    with exclusive(warden):
        chosen = [_unsent(outbox, row_id) for row_id in ids]
        failed = [other for row in chosen for other in siblings(outbox, row) if other.status == "failed"]
        rows = list({row.id: row for row in (*chosen, *failed)}.values())
        for row in rows:
            deliveries.dismiss(outbox, row)
    return rows


def dismiss_all(warden: Warden, task_id: str | None = None, *, pending: bool = False) -> list[Row]:
    """Every undelivered row and, with `pending`, those that are still being tried."""
    outbox = warden.outbox
    with exclusive(warden):
        rows = deliveries.log(outbox, status="failed", task_id=task_id)
        rows += deliveries.log(outbox, status="pending", task_id=task_id) if pending else []
        for row in rows:
            deliveries.dismiss(outbox, row)
    return rows


def _unsent(outbox: Outbox, row_id: str) -> Row:
    if not (row_id.isalnum() and (row := deliveries.find(outbox, row_id))):
        raise Refusal(
            say("No delivery has the id {id!r}; `taskwarden notify list` shows them", id=line(row_id, 40))
        )
    if row.status not in ("failed", "pending"):
        raise Refusal(say("Delivery {id} is {status} already", id=row.id, status=_status(row)))
    return row


def test(warden: Warden, target: str | None) -> list[dict[str, Any]]:
    """Send a test message to the target, or everywhere that an alert could go."""
    addresser = Addresser(warden.settings)
    alert = Alert(AlertType.TEST, "test", "", "taskwarden", warden.now())
    results = (
        []
        if target
        else [_result(Destination(name), mistake) for name, mistake in addresser.mistakes.items()]
    )
    for destination in (
        [_destination_for(addresser, target)] if target else _every_destination(addresser, alert)
    ):
        sender = Sender(warden, addresser, addresser.channels[destination.channel])
        results.append(_result(destination, sender.send_now(Delivery(alert, destination.to, new_id()))))
    return results


def _result(destination: Destination, failure: object) -> dict[str, Any]:
    return {
        "channel": destination.channel,
        "recipient": destination.to and str(destination.to),
        "status": SHOWN_AS["failed" if failure else "sent"],
        "error": failure and str(failure),
    }


def _destination_for(addresser: Addresser, target: str) -> Destination:
    name = target.strip().lower().replace("-", "_")
    if name in addresser.settings.registry.channels or name in addresser.channels:
        if not (channel := addresser.channels.get(name)):
            raise Refusal(
                addresser.mistakes.get(name) or say("The channel {name} is not configured", name=name)
            )
        if not channel.personal:
            return Destination(name)
        if to := next(
            filter(channel.reaches, addresser.recipients(Alert(AlertType.TEST, "", "", "", 0))), None
        ):
            return Destination(name, to)
        raise Refusal(say("No default recipient is on {name}: give a target, such as user:ou_ID", name=name))
    try:
        require_target(target)
    except Refusal as error:
        raise Refusal(joined(": ", [repr(line(target, 80)), str(error)])) from None
    if destination := addresser.resolve(target):
        return destination
    known = ", ".join(addresser.channels) or say("none")
    missed = say("No channel reaches {target} (configured: {known})", target=line(target, 80), known=known)
    raise Refusal(joined("; ", [missed, *addresser.mistakes.values()]))


def _every_destination(addresser: Addresser, alert: Alert) -> list[Destination]:
    destinations = [*addresser.plan(alert).destinations, *addresser.fallbacks(None)]
    if not destinations and "desktop" in addresser.channels:
        destinations = [Destination("desktop")]
    if destinations or addresser.mistakes:
        return list(dict.fromkeys(destinations))
    if addresser.channels:
        raise Refusal(say("There is no default recipient: give a target, or set default_user under [notify]"))
    raise Refusal(say("No channel is configured: {fix}", fix=ADD_CHANNEL.say()))
