"""Turning an alert into one outbox row per channel, and passing it on when a channel fails."""

from collections.abc import Iterator
from contextlib import suppress

from taskwarden.core.effects import PEOPLE
from taskwarden.messages.words import say
from taskwarden.notify.addressing import Addresser, Addressing, Destination, named_by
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
    if delivery.alert.extra.get("stage") == "fallback":  # the usual people have been told twice
        plan = Addressing(
            addresser.fallbacks(next((one.to for one in plan.destinations if one.to), None))[:1]
        )
    if plan.miss and may_pass:
        return False
    # A second addressing must not repeat what the first delivered.
    earlier = deliveries.rows_of_alert(outbox, row, delivery.origin) if delivery.origin != row.id else []
    for destination in plan.destinations:
        if not _taken(earlier, destination, addresser):
            instead = delivery.alert.notify_user if plan.miss and destination.to else ""
            _queue_timed(outbox, addresser, destination, delivery._replace(meant_for=instead))
    if plan.miss:
        give_up(outbox, addresser, row, delivery, plan.miss)
    else:
        outbox.finish(row)
    return True


def give_up(outbox: Outbox, addresser: Addresser, row: Row, delivery: Delivery, reason: str) -> None:
    outbox.finish(row, "failed", reason)
    log().info("Gave up on the %s alert of %s (%s): %s", row.type, row.task_id, row.lane, reason)
    deliveries.stop_timer(outbox, row.task_id, row.id)
    pass_on(outbox, addresser, row, delivery)


def pass_on(outbox: Outbox, addresser: Addresser, row: Row, delivery: Delivery) -> None:
    """Try the next fallback or, if the alert has reached nobody, a last resort. None gets it twice."""
    others = deliveries.rows_of_alert(outbox, row, delivery.origin)
    overdue = [o for o in others if o.status == "pending" and not deliveries.has_timer(outbox, o)]
    missed = [other for other in others if other.status == "failed"] + overdue
    onward = _onward(row, delivery)
    for destination in addresser.fallbacks(delivery.to):
        if not (taken := _taken(others, destination, addresser)):
            _queue_timed(outbox, addresser, destination, onward, is_fallback=True)
        if taken not in missed:
            return
    if len(missed) == len(others):
        # A channel that is down would tell the next person no sooner than it tells the first.
        down = {other.lane for other in overdue}
        for destination in addresser.last_resorts(delivery.alert, inherited(outbox, delivery.alert.task_id)):
            if destination.channel not in down and not _taken(others, destination, addresser):
                _queue_timed(outbox, addresser, destination, onward, is_fallback=True)
                return


def call_off(outbox: Outbox, row: Row, delivery: Delivery) -> None:
    """Once an alert has arrived wherever it was meant to, what stood in for it need not arrive too."""
    others = deliveries.rows_of_alert(outbox, row, delivery.origin)
    stand_ins = [other for other in others if other.payload.get("meant_for")]
    if all(other.status == "sent" for other in others if other not in stand_ins):
        for other in stand_ins:
            # A fallback that is broken stays in sight. A desktop that could not confirm is not broken.
            if other.status == "pending" or (other.status, other.lane) == ("failed", "desktop"):
                outbox.finish(other, "merged", say("its own channel has delivered it"))


def _onward(row: Row, delivery: Delivery) -> Delivery:
    missed = delivery.alert.notify_user if row.lane == PEOPLE else row.target or row.lane
    return delivery._replace(meant_for=delivery.meant_for or missed, minimal=False)


def address_again(outbox: Outbox, row: Row) -> None:
    """Replace the failed rows of this row's alert by a fresh addressing, under today's settings."""
    delivery = delivery_of(row)
    rows = deliveries.rows_of_alert(outbox, row, delivery.origin) if delivery else []
    # The row is gone from the list if the retry of a sibling has seen to it.
    if delivery and any(other.id == row.id for other in rows):
        for other in rows:
            if other.status == "failed" or other.id == row.id:
                outbox.finish(other, "merged", deliveries.REPLACED.say("en"))
        outbox.add(NewRow(PEOPLE, row.task_id, row.type, delivery.alert._asdict(), target=delivery.origin))


def queue(outbox: Outbox, destination: Destination, delivery: Delivery) -> str:
    alert, payload = delivery.alert, delivery._replace(to=destination.to).dump()
    return outbox.add(
        NewRow(destination.channel, alert.task_id, alert.type, payload, target=str(destination.to or ""))
    )[0]


def _queue_timed(
    outbox: Outbox,
    addresser: Addresser,
    destination: Destination,
    delivery: Delivery,
    *,
    is_fallback: bool = False,
) -> None:
    row_id = queue(outbox, destination, delivery)
    if addresser.has_spare:
        deliveries.start_timer(outbox, delivery.alert.task_id, row_id, is_fallback=is_fallback)


def open_delivery(outbox: Outbox, row: Row) -> Delivery | None:
    """What a row carries. One that makes no sense is set aside, so that it stops no other."""
    if not (delivery := delivery_of(row)):
        outbox.finish(row, "failed", DAMAGED.say())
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
