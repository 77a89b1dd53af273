"""The stretch of time that a page covers, in hours or calendar days."""

from bisect import bisect_right
from datetime import datetime
from itertools import pairwise

from taskwarden.store.overview import DAY
from taskwarden.store.search.selection import END_OF_TIME, Selection
from taskwarden.text.since import start_of_day
from taskwarden.web.incoming import Incoming
from taskwarden.web.wording import Wording


class Period:
    def __init__(self, incoming: Incoming, wording: Wording) -> None:
        self.days, now = incoming.number("days", 30, 366), wording.now
        if self.days == 1:  # exactly 24 hours, so the first column is a part of one
            hour = datetime.fromtimestamp(now, wording.zone).replace(minute=0, second=0, microsecond=0)
            self._starts = [now - DAY, *(hour.timestamp() - 3600 * back for back in reversed(range(24)))]
        else:
            self._starts = [start_of_day(now, wording.zone, back) for back in reversed(range(self.days))]
        self.whole = Selection(since=self._starts[0])
        self.parts = [
            Selection(since=start, until=end) for start, end in pairwise([*self._starts, END_OF_TIME])
        ]
        self.labels = [wording.clock(start, "%H:%M" if self.days == 1 else "%m-%d") for start in self._starts]

    def part_at(self, at: float) -> int:
        return bisect_right(self._starts, at) - 1
