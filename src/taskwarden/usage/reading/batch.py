"""What has been read and is not yet stored. Calls and bookmarks go in together, or not at all."""

from taskwarden.agents.meter import MeterReading, ModelCall, Quota
from taskwarden.usage import storing
from taskwarden.usage.budgets import quota_warnings
from taskwarden.usage.calls import counted
from taskwarden.usage.pricing.prices import PriceList
from taskwarden.usage.reading import bookmarks
from taskwarden.usage.reading.bookmarks import Bookmark
from taskwarden.warden import Warden

# These keep a transaction to some tens of milliseconds.
_MOST_CALLS, _MOST_FILES = 4000, 200
# A date further ahead is from a wrong clock, and would count towards every day until then.
_MOST_AHEAD = 3600


class ReadBatch:
    def __init__(self) -> None:
        self.marks: dict[str, Bookmark] = {}
        self._calls: dict[str, list[ModelCall]] = {}
        self._quotas: dict[str, list[Quota]] = {}

    @property
    def full(self) -> bool:
        return len(self.marks) >= _MOST_FILES or sum(map(len, self._calls.values())) >= _MOST_CALLS

    def add(self, agent: str, path: str, stamp: str, reading: MeterReading) -> None:
        self.marks[path] = Bookmark(agent, "" if reading.more else stamp, reading.bookmark)
        self._calls.setdefault(agent, []).extend(reading.calls)
        self._quotas.setdefault(agent, []).extend(reading.quotas)

    def store(self, warden: Warden, prices: PriceList) -> None:
        # All that may be slow comes before the transaction.
        calls = [one for agent, read in self._calls.items() for one in counted(agent, read)]
        now = warden.now()
        calls = [call._replace(at=now) if call.at > now + _MOST_AHEAD else call for call in calls]
        for model, at in {call.account.model: call.at for call in calls}.items():
            prices.prepare(model, at)
        with storing.opened(warden, prices) as opened:
            bookmarks.save(warden.db, warden.host, self.marks)
            opened.add(calls)
            for agent, reported in self._quotas.items():
                quota_warnings.note(opened.ledger, agent, reported, now)
