"""Sending through one channel: choose and lease, send outside any transaction, then record."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import datetime, timedelta, timezone
from typing import Any, NamedTuple

from taskwarden.core.states import AlertType
from taskwarden.messages.words import say
from taskwarden.notify import dispatch
from taskwarden.notify.addressing import Addresser, Destination
from taskwarden.notify.channel import Channel, Delayed, Rejected, Undelivered, Unreachable
from taskwarden.notify.chat import cards
from taskwarden.notify.chat.base import Chat
from taskwarden.notify.chat.offer import Offer
from taskwarden.notify.delivery import Delivery, delivery_of
from taskwarden.notify.message import Message
from taskwarden.notify.throttle import Throttling
from taskwarden.notify.trying import attempt
from taskwarden.notify.wording import Writer
from taskwarden.store import deliveries, memos
from taskwarden.store.ledger import Ledger
from taskwarden.store.memos import Memo
from taskwarden.store.outbox import LEASE, Row, new_id
from taskwarden.system.logger import log
from taskwarden.warden import Warden

_TRIES_IF_UNKNOWN = 5
# A failure that came this quickly is worth one more try before `watchdog` or `run` exits.
_QUICK = 3.0
# Feishu and DingTalk count their quotas by the month in Beijing.
_BEIJING = timezone(timedelta(hours=8))


class Batch(NamedTuple):
    """Leased rows that leave as one message."""

    key: str
    rows: list[Row]
    contents: list[Delivery]
    first_try: bool


@contextmanager
def exclusive(warden: Warden) -> Iterator[Ledger]:
    """A transaction in which no other process addresses or chooses messages."""
    with warden.ledger() as ledger:
        ledger.db.lock("notify")
        yield ledger


class Sender:
    def __init__(self, warden: Warden, addresser: Addresser, channel: Channel) -> None:
        self.warden, self.addresser, self.channel = warden, addresser, channel
        self.outbox, settings = warden.outbox, warden.settings
        language = channel.language or settings.language
        self.writer = Writer(channel, language, settings.zone, "" if warden.host else os.uname().nodename)
        self.throttling = Throttling()

    def step(self, task_id: str | None = None) -> float | None:
        """Send one message. Returns the seconds until the next can go, or None if there is no point now."""
        channel, began = self.channel, self.outbox.now()
        with self.throttled() as ledger:
            if self.throttling.closed_until > began:
                return self._turn_away(task_id)
            if (wait := self.throttling.ready_at(channel.burst, channel.gap) - self.throttling.at) > 0:
                return wait
            if not (batch := self._take(task_id)):
                return None
            offer = self._offer(ledger, batch)
        given: list[str | None] = []
        failure = attempt(channel, lambda: given.append(channel.send(self._message(batch, offer))))
        with self.throttled() as ledger:
            if offer and offer.token and not failure:
                cards.arrived(ledger, offer, given[0] or "")
            self._record(batch, failure)
            if self.throttling.failures == 0:
                return 0
            again = batch.rows[0].attempts == 1 and self.throttling.at - began < _QUICK
            others = deliveries.head(self.outbox, channel.name, task_id)
            return 0 if not self.throttling.down and (again or others) else None

    def _offer(self, ledger: Ledger, batch: Batch) -> Offer | None:
        if len(batch.contents) > 1:
            return None
        return cards.offer(ledger, self.channel, batch.key, batch.contents[0], self.warden.now())

    def _message(self, batch: Batch, offer: Offer | None) -> Message:
        offer = offer and offer._replace(whole=self.writer.shows_whole(batch.contents[0], offer))
        message = self.writer.message(batch.key, batch.contents, offer)
        if offer and offer.token:
            with self.warden.ledger() as ledger:
                cards.note(ledger, self.channel, message, offer)
        return message

    def send_now(self, delivery: Delivery) -> Undelivered | None:
        """One try, whatever is waiting or has failed before, but within the channel's rate limit."""
        channel, outbox = self.channel, self.outbox
        with self.throttled():
            wait = self.throttling.answered().ready_at(channel.burst, channel.gap) - self.throttling.at
            self.throttling = self.throttling.sending(channel.gap)
            row_id = dispatch.queue(outbox, Destination(channel.name, delivery.to), delivery)
            [row] = self._lease(outbox.select("id = ?", [row_id]))
        time.sleep(max(wait, 0))
        failure = attempt(channel, lambda: channel.send(self.writer.message(row.id, [delivery])))
        outbox.finish(row, "failed" if failure else "sent", str(failure or ""))
        if not failure:
            self.reopen()
        return failure

    def reopen(self) -> None:
        """Forget the channel's outage or spent quota, and the pauses of what waits for it."""
        with self.throttled():
            self.throttling = self.throttling.answered()
            deliveries.hasten(self.outbox, self.channel.name)

    @contextmanager
    def throttled(self) -> Iterator[Ledger]:
        """A transaction in which `self.throttling` may be read and replaced."""
        memo = Memo[dict[str, Any]](f"pace {self.channel.name}")
        with exclusive(self.warden) as ledger:
            stored = Throttling(**ledger.recall(memo) or {})
            self.throttling = before = stored.seen_at(self.outbox.now())
            yield ledger
            if self.throttling != before or stored.at > before.at:
                ledger.remember(memo, asdict(self.throttling))

    def _take(self, task_id: str | None) -> Batch | None:
        outbox, channel = self.outbox, self.channel
        if channel.merges or self.throttling.down:
            self._fold()
        if not (head := deliveries.head(outbox, channel.name, task_id)):
            return None
        rows = deliveries.companions(outbox, head, same_target=channel.personal) if channel.merges else [head]
        rows = [head] if _stands_alone(head, channel) else [r for r in rows if not _stands_alone(r, channel)]
        # While the rate limit allows it, each alert gets a full message of its own.
        if not head.batch and len(rows) <= self.throttling.room(channel.burst, channel.gap):
            rows = [head]
        opened = [(row, delivery) for row in rows if (delivery := dispatch.open_delivery(outbox, row))]
        if not opened:
            return None
        count = self.writer.capacity([delivery for _, delivery in opened])
        rows = [row for row, _ in opened]
        # The key and its members are stored before sending, so that a repeat after a crash is the same.
        key = head.batch or (new_id() if channel.merges else opened[0][1].origin)
        deliveries.set_batch(outbox, rows[:count], key)
        deliveries.set_batch(outbox, [row for row in rows[count:] if row.batch], None)
        self.throttling = self.throttling.sending(channel.gap)
        # Noted before sending, since a send that hangs has no outcome to note.
        if memos.read(outbox.db, failing := deliveries.failing_since(channel.name)) is None:
            memos.write(outbox.db, failing, self.throttling.at)
        return Batch(
            key, self._lease(rows[:count]), [delivery for _, delivery in opened[:count]], not head.batch
        )

    def _lease(self, rows: list[Row]) -> list[Row]:
        return self.outbox.lease(rows, max(LEASE, self.channel.longest_send + 60))

    def _fold(self) -> None:
        """Drop what later news has overtaken while it waited."""
        outbox, lane = self.outbox, self.channel.name
        for recovery in deliveries.recovered_unheard(outbox, lane):
            deliveries.rewrite(outbox, recovery, recovery.payload | {"folded": recovery.type == "recovered"})
            for stall in deliveries.stalls_before(outbox, recovery):
                outbox.finish(stall, "merged", say("told with its recovery"))
        for row in deliveries.outdated_progress(outbox, lane):
            outbox.finish(row, "merged", say("overtaken by later news"))

    def _record(self, batch: Batch, failure: Undelivered | None) -> None:
        outbox, channel, was_down = self.outbox, self.channel, self.throttling.down
        if failure is None and channel.unconfirmed and channel not in self.addresser.shared():
            failure = Unreachable(channel.unconfirmed)
        if failure is None or isinstance(failure, Rejected | Unreachable):
            self.throttling = self.throttling.answered()
            memos.write(outbox.db, deliveries.failing_since(channel.name), None)
            if was_down:
                deliveries.hasten(outbox, self.channel.name)
        else:
            self.throttling = self.throttling.failed(failure.after if isinstance(failure, Delayed) else 0)
        if failure is None:
            for row, delivery in zip(batch.rows, batch.contents, strict=True):
                outbox.finish(row)
                if self.addresser.has_spare and not deliveries.stop_timer(outbox, row.task_id, row.id):
                    dispatch.call_off(outbox, row, delivery)
            return
        log().info("Not delivered through %s: %s", self.channel.name, failure)
        if isinstance(failure, Unreachable) and failure.quota_spent:
            self.throttling = replace(
                self.throttling, closed_until=_next_month(self.throttling.at), closed_for=str(failure)
            )
        if isinstance(failure, Delayed) and failure.unsent and batch.first_try:
            # Nobody has seen this key, so the rows are free to join a larger digest once we are online.
            deliveries.set_batch(outbox, batch.rows, None)
        for row, delivery in zip(batch.rows, batch.contents, strict=True):
            if not (stored := deliveries.find(outbox, row.id)) or stored.status != "pending":
                continue  # dismissed or called off while it was being sent
            if isinstance(failure, Rejected) and not delivery.minimal:
                deliveries.rewrite(outbox, row, delivery._replace(minimal=True).dump())
                outbox.retry(row, str(failure), 0)
            elif self._worth_retrying(row, failure):
                outbox.retry(row, str(failure))
                # The fallback may have been set up since its timer ran out, or since it was queued with none.
                if self.addresser.has_spare and not deliveries.has_timer(outbox, row):
                    dispatch.pass_on(outbox, self.addresser, row, delivery)
            else:
                dispatch.give_up(outbox, self.addresser, row, delivery, str(failure))

    def _worth_retrying(self, row: Row, failure: Undelivered) -> bool:
        if isinstance(failure, Delayed):
            # Time alone is not enough: a laptop that slept for a day wakes before its network does.
            return self.throttling.at - row.created_at < self.addresser.config.retry_for or row.attempts < 3
        return not isinstance(failure, Rejected | Unreachable) and row.attempts < _TRIES_IF_UNKNOWN

    def _turn_away(self, task_id: str | None) -> float | None:
        if not (row := deliveries.head(self.outbox, self.channel.name, task_id)):
            return None
        if delivery := dispatch.open_delivery(self.outbox, row):
            dispatch.give_up(self.outbox, self.addresser, row, delivery, self.throttling.closed_for)
        return 0


def _stands_alone(row: Row, channel: Channel) -> bool:
    """The morning's digest is no line of another, and in a chat a question is answered by its own message."""
    delivery = delivery_of(row) if isinstance(channel, Chat) else None
    asks = delivery and not {"question", "raises"}.isdisjoint(delivery.alert.extra)
    return row.type == AlertType.DIGEST or bool(asks)


def _next_month(now: float) -> float:
    first = datetime.fromtimestamp(now, _BEIJING).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    return (first + timedelta(days=32)).replace(day=1).timestamp()
