"""Doing the slow part of a migration in the background."""

import time
from itertools import takewhile

from taskwarden.store.upkeep import upgrading
from taskwarden.warden import Warden

_TURN, _PAUSE = 1.0, 0.1
_MOST_REWRITTEN = 400 << 20  # nothing is judged meanwhile


class Upgrader:
    def __init__(self) -> None:
        self.only_finish_is_left = False

    def poll(self, warden: Warden) -> float | None:
        if not upgrading.tasks_left(db := warden.db):
            return None
        if not self.only_finish_is_left:
            deadline = time.monotonic() + _TURN
            upgrading.work(db, lambda steps: takewhile(lambda _: time.monotonic() < deadline, steps))
            if time.monotonic() < deadline:
                db.shrink()
                self.only_finish_is_left = True
        return _PAUSE

    def finish(self, warden: Warden) -> None:
        """In the loop's thread, which would take so long a lock of another's for an outage."""
        try:
            if upgrading.tasks_left(warden.db) == 1:  # else the store has been replaced
                upgrading.finish(warden.db, _MOST_REWRITTEN)
        finally:
            self.only_finish_is_left = False
