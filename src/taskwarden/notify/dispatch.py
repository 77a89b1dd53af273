"""Turning an alert into one outbox row per channel, and passing it on when a channel gives up."""

from collections.abc import Iterator
from contextlib import suppress

from taskwarden.core.effects import PEOPLE
from taskwarden.notify.addressing import Addresser, Destination, named_by
from taskwarden.notify.delivery import Delivery, delivery_of
from taskwarden.store import deliveries, task_body, tasks
from taskwarden.store.outbox import DAMAGED, NewRow, Outbox, Row
from taskwarden.system.logger import log
from taskwarden.text.recipients import Recipient

_MAX_ANCESTORS = 50


def address(outbox: Outbox, addresser: Addresser, row: Row, *, may_pass: bool) -> bool:
    """Settle a `people` row, and return whether it is settled.

    If someone would be left untold, it stays in the log as undelivered or, with `may_pass`, waits for a
    process that has other channels.
    """
    if not (delivery := open_delivery(outbox, row)):
        return True
    plan = addresser.plan(delivery.alert, inherited(outbox, delivery.alert.task_id))
    if plan.miss and may_pass:
        return False
    # A second addressing must not repeat what the first delivered.
    earlier = deliveries.rows_of_alert(outbox, row, delivery.origin) if delivery.origin != row.id else []
    for destination in plan.destinations:
        if not _taken(earlier, destination, addresser):
            instead = delivery.alert.notify_user if plan.miss and destination.to else ""
            queue(outbox, destination, delivery._replace(meant_for=instead))
    if plan.miss:
        give_up(outbox, addresser, row, delivery, plan.miss)
    else:
        outbox.finish(row)
    return True


def give_up(outbox: Outbox, addresser: Addresser, row: Row, delivery: Delivery, reason: str) -> None:
    """Record the failure, and try the next fallback or, if the alert has reached nobody, a last resort."""
    outbox.finish(row, "failed", reason)
    log().info("Gave up on the %s alert of %s (%s): %s", row.type, row.task_id, row.lane, reason)
    others = deliveries.rows_of_alert(outbox, row, delivery.origin)
    meant_for = delivery.meant_for or (
        delivery.alert.notify_user if row.lane == PEOPLE else row.target or row.lane
    )
    onward = delivery._replace(meant_for=meant_for, minimal=False)
    for destination in addresser.fallbacks(delivery.to):
        if not (taken := _taken(others, destination, addresser)):
            queue(outbox, destination, onward)
        if not taken or taken.status != "failed":
            return
    if all(other.status == "failed" for other in others):
        for destination in addresser.last_resorts(delivery.alert, inherited(outbox, delivery.alert.task_id)):
            if not _taken(others, destination, addresser):
                queue(outbox, destination, onward)
                return


def address_again(outbox: Outbox, row: Row) -> None:
    """Replace the failed rows of this row's alert by a fresh addressing, under today's settings."""
    delivery = delivery_of(row)
    rows = deliveries.rows_of_alert(outbox, row, delivery.origin) if delivery else []
    # The row is gone from the list if the retry of a sibling has seen to it.
    if delivery and any(other.id == row.id for other in rows):
        for other in rows:
            if other.status == "failed" or other.id == row.id:
                outbox.finish(other, "merged", deliveries.REPLACED)
        outbox.add(NewRow(PEOPLE, row.task_id, row.type, delivery.alert._asdict(), target=delivery.origin))


def queue(outbox: Outbox, destination: Destination, delivery: Delivery) -> str:
    alert, payload = delivery.alert, delivery._replace(to=destination.to).dump()
    return outbox.add(
        NewRow(destination.channel, alert.task_id, alert.type, payload, target=str(destination.to or ""))
    )[0]


def open_delivery(outbox: Outbox, row: Row) -> Delivery | None:
    """What a row carries. One that makes no sense is set aside, so that it stops no other."""
    if not (delivery := delivery_of(row)):
        outbox.finish(row, "failed", DAMAGED)
    return delivery


def inherited(outbox: Outbox, task_id: str) -> Iterator[Recipient]:
    """Whom the task's ancestors name. A nested subagent's own requester is only another agent."""
    with suppress(task_body.BadRow):
        task = tasks.load(outbox.db, task_id)
        for _ in range(_MAX_ANCESTORS):
            if not (task and task.parent_id and (task := tasks.load(outbox.db, task.parent_id))):
                return
            yield from named_by(task.notify_user, task.requester)


def _taken(rows: list[Row], destination: Destination, addresser: Addresser) -> Row | None:
    """The row that has gone this way already. A group is one audience, whoever is mentioned."""
    shared = not addresser.channels[destination.channel].personal
    return next(
        (
            row
            for row in rows
            if row.lane == destination.channel and (shared or row.target == str(destination.to))
        ),
        None,
    )
