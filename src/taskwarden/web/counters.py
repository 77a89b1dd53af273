"""Spend as counters that only rise, under a bounded set of labels.

The sums themselves can fall, since a new price also applies to the past. So the store keeps each counter
beside the sum that it last saw, and only a rise of that sum is added.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from taskwarden.core.errors import Unavailable
from taskwarden.store import memos
from taskwarden.store.memos import Memo
from taskwarden.usage import totals
from taskwarden.usage.totals import Spend
from taskwarden.warden import Warden

TOKEN_KINDS = ("input", "output", "cache_write", "cache_read")
COST = "cost"
OTHER = "other"
MOST_AGENTS, MOST_PAIRS = 20, 100

_KEPT = Memo[Sequence[tuple[str, str, str, float, float]]]("web.counters")


class Counter(NamedTuple):
    agent: str
    model: str
    kind: str
    seen: float
    value: float


def read(warden: Warden) -> list[Counter]:
    stored = memos.read(warden.db, _KEPT)
    before = [Counter(*row) for row in stored or ()]
    after = _advanced(before, totals.grouped(warden.db, ("agent", "model")))
    if after != before:
        # A value is shown only once it is stored, or the next scrape might show less.
        with suppress(Unavailable), warden.ledger() as ledger:
            ledger.db.lock(_KEPT.key)
            if ledger.recall(_KEPT) == stored:  # or else another scrape was quicker, with newer sums perhaps
                ledger.remember(_KEPT, after)
        return [Counter(*row) for row in memos.read(warden.db, _KEPT) or ()]
    return before


def _advanced(before: list[Counter], found: dict[tuple[str, ...], Spend]) -> list[Counter]:
    counters = {(one.agent, one.model, one.kind): one for one in before}
    # A name keeps its place for good: moving it into or out of OTHER would count it twice.
    groups: dict[tuple[str, str], list[Spend]] = {(one.agent, one.model): [] for one in before}
    agents = {one.agent for one in before}
    for (agent, model), spend in sorted(found.items(), key=lambda item: -item[1].tokens):
        pair = (agent if agent in agents or len(agents) < MOST_AGENTS else OTHER, model)
        if pair not in groups and len(groups) >= MOST_PAIRS:
            pair = (OTHER, OTHER)
        agents.add(pair[0])
        groups.setdefault(pair, []).append(spend)
    for pair, parts in groups.items():
        for kind, now in _figures(totals.combined(parts)):
            last = counters.get((*pair, kind), Counter(*pair, kind, 0, 0))
            counters[(*pair, kind)] = last._replace(seen=now, value=last.value + max(now - last.seen, 0))
    return list(counters.values())


def _figures(spend: Spend) -> Iterator[tuple[str, float]]:
    yield from zip(TOKEN_KINDS, spend[:4], strict=True)
    if spend.cost_usd is not None:
        yield COST, spend.cost_usd
