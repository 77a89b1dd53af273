"""The lane worker for wake-ups. They leave side by side, so that a slow route holds up no other agent."""

import threading
from contextlib import suppress
from queue import Empty, SimpleQueue

from taskwarden.messages.words import say
from taskwarden.store.outbox import Row
from taskwarden.store.task_body import BadRow
from taskwarden.wake import late, sending
from taskwarden.wake.sending import SendResult, WakeAttempt
from taskwarden.warden import Warden

_AT_ONCE = 64
_LOOK_EVERY = 0.05


def step(warden: Warden, lane: str, task_id: str | None) -> float | None:
    """Returns once nothing is under way, so that `watchdog` does not exit in the middle of a send."""
    done: SimpleQueue[tuple[WakeAttempt, SendResult]] = SimpleQueue()
    under_way, worked = 0, False

    def send(attempt: WakeAttempt) -> None:
        done.put((attempt, sending.send(attempt.route, attempt.wakeup)))

    while True:
        due = under_way < _AT_ONCE and warden.outbox.lanes(task_id).get(lane, 1) <= 0
        rows = warden.outbox.claim(lane, _AT_ONCE - under_way, task_id=task_id) if due else []
        if not rows and not under_way:
            return 0 if worked else None
        worked = True
        for attempt in _claim(warden, rows):
            under_way += 1
            threading.Thread(target=send, args=(attempt,), name="wake-up", daemon=True).start()
        finished = []
        with suppress(Empty):
            finished.append(done.get(timeout=_LOOK_EVERY if under_way else 0))
            while True:
                finished.append(done.get_nowait())
        if finished:
            under_way -= len(finished)
            with warden.ledger() as ledger:
                for attempt, outcome in finished:
                    sending.record(ledger, attempt, outcome, warden.now())
            for (row, _, wakeup), _ in finished:
                late.record_failure(warden, wakeup, row.task_id, row.payload["number"])


def _claim(warden: Warden, rows: list[Row]) -> list[WakeAttempt]:
    if not rows:
        return []
    warden.drain()  # an Esc or a dialog may be waiting in the spool
    attempts = []
    with warden.ledger() as ledger:
        for row in rows:
            try:
                attempts.append(sending.claim(ledger, row, warden.now()))
            except (BadRow, KeyError) as error:
                ledger.outbox.finish(row, "failed", say("cannot be read: {why}", why=error))
    return [attempt for attempt in attempts if attempt]
