"""Writing calls to the store: each once, with its task and its cost."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from taskwarden.agents.meter import Tokens
from taskwarden.store.ledger import Ledger
from taskwarden.usage import claims, sums
from taskwarden.usage.budgets import checking
from taskwarden.usage.calls import Account, CountedCall
from taskwarden.usage.pricing import editions
from taskwarden.usage.pricing.prices import PriceList
from taskwarden.warden import Warden

_BATCH = 500
_MOST_CLAIMS = 100
_MOST_REPRICED = 3000
_CALLS = """
SELECT c.id, at, input_tokens, output_tokens, cache_write_tokens, cache_read_tokens, hour_write_tokens,
    stated, cost, account, task_id, thread, session, agent, project, model, speed
FROM usage_calls c JOIN usage_accounts a ON a.id = account WHERE
"""
_PUT = """
INSERT INTO usage_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
    account = excluded.account, at = excluded.at, input_tokens = excluded.input_tokens,
    output_tokens = excluded.output_tokens, cache_write_tokens = excluded.cache_write_tokens,
    cache_read_tokens = excluded.cache_read_tokens, hour_write_tokens = excluded.hour_write_tokens,
    cost = excluded.cost
"""


class _Stored(NamedTuple):
    call: CountedCall
    cost: float | None
    account_id: int


@contextmanager
def opened(warden: Warden, prices: PriceList) -> Iterator["CallWriter"]:
    """One transaction."""
    with warden.ledger() as ledger:
        db = ledger.db
        db.lock("usage")
        # If the stored costs are at other prices than we are about to add, all are due again.
        editions.note(db, warden.host, prices.edition, editions.progress(db, warden.host, prices.edition))
        writer = CallWriter(ledger, prices)
        yield writer
        sums.renew(db, writer.changed_since)
        if task_ids := writer.changed_tasks - {""}:
            checking.check(ledger, task_ids, warden.now())


def revise(warden: Warden, prices: PriceList) -> None:
    """One transaction's worth of following new claims and new prices."""
    db, host = warden.db, warden.host
    if editions.progress(db, host, prices.edition) is not None:
        for (model,) in db.execute("SELECT DISTINCT model FROM usage_accounts"):
            prices.prepare(model, warden.now())
    with opened(warden, prices) as writer:
        writer.settle_claims()
        if (after := editions.progress(db, host, prices.edition)) is not None:
            editions.note(db, host, prices.edition, writer.reprice(after))


class CallWriter:
    def __init__(self, ledger: Ledger, prices: PriceList) -> None:
        self.ledger, self._db, self._prices = ledger, ledger.db, prices
        self.changed_since: dict[int, float] = {}  # by account
        self.changed_tasks: set[str] = set()
        self._account_ids: dict[Account, int] = {}
        self._tenures: dict[str, list[claims.Tenure]] = {}

    def add(self, calls: Sequence[CountedCall]) -> None:
        """Each to the task that its thread works for. One that is stored already can only grow."""
        for start in range(0, len(calls), _BATCH):
            batch = calls[start : start + _BATCH]
            found = self._load(f"c.id IN ({', '.join('?' * len(batch))})", [new.id for new in batch])
            stored = {old.call.id: old for old in found}
            self._put((self._merged(new, old := stored.get(new.id)), old) for new in batch)

    def _merged(self, new: CountedCall, old: _Stored | None) -> CountedCall:
        if not old:
            return self._owned(new)
        first = self._owned(new) if new.at < old.call.at else old.call
        return first._replace(tokens=max(old.call.tokens, new.tokens, key=sum))

    def add_once(self, call: CountedCall) -> bool:
        """To the task that it names. Returns whether it was new."""
        if new := not self._load("c.id = ?", [call.id]):
            self._put([(call, None)])
        return new

    def settle_claims(self) -> None:
        """Move the calls that were counted before we knew whom their thread works for."""
        sql = f"SELECT thread, task_id, session FROM usage_claims WHERE settled = 0 LIMIT {_MOST_CLAIMS}"
        for thread, task_id, session in self._db.execute(sql):
            where = "session = ? AND ? IN (thread, session) AND task_id NOT IN (?, '')"
            owned = ((self._owned(old.call), old) for old in self._load(where, [session, thread, task_id]))
            self._put(owned, reprices=False)
            done = "UPDATE usage_claims SET settled = 1 WHERE thread = ? AND task_id = ?"
            self._db.execute(done, (thread, task_id))

    def reprice(self, after: int) -> int | None:
        """Some of the accounts that follow this one. Returns the last, or None if that was all."""
        count = 0
        ids = self._db.execute(
            f"SELECT id FROM usage_accounts WHERE id > ? ORDER BY id LIMIT {_BATCH}", (after,)
        )
        for (account_id,) in ids:
            stored, after = self._load("account = ?", [account_id]), int(account_id)
            self._put((old.call, old) for old in stored)
            if (count := count + len(stored)) >= _MOST_REPRICED:
                return after
        return after if len(ids) == _BATCH else None

    def _owned(self, call: CountedCall) -> CountedCall:
        """A subagent's own task has all its spend. Otherwise that goes where its session's does."""
        account = call.account
        if account.thread != account.session and self._held(account.thread):
            task_id = account.thread
        else:
            held = self._held(account.session)
            task_id = (held and claims.holder(held, call.at)) or account.session
        if task_id == account.task_id:
            return call
        return call._replace(account=account._replace(task_id=task_id))

    def _held(self, thread: str) -> list[claims.Tenure]:
        if thread not in self._tenures:
            self._tenures[thread] = claims.tenures(self._db, thread)
        return self._tenures[thread]

    def _load(self, where: str, params: Sequence[Any]) -> list[_Stored]:
        return [
            _Stored(
                CountedCall(row[0], row[1], Tokens(*row[2:7]), Account(*row[10:]), row[7]), row[8], row[9]
            )
            for row in self._db.execute(_CALLS + where, params)
        ]

    def _put(self, pairs: Iterable[tuple[CountedCall, _Stored | None]], *, reprices: bool = True) -> None:
        """Write the calls that differ from what is stored of them."""
        rows = []
        for new, old in pairs:
            key, at, tokens, account, stated = new
            cost = old.cost if old and not reprices else stated
            if reprices and stated is None:
                cost = self._prices.cost(account.model, account.speed, at, tokens)
            if old and (old.call, old.cost) == (new, cost):
                continue
            if old:
                self._touch(old.account_id, old.call)
            account_id = old.account_id if old and old.call.account == account else self._id_of(account)
            self._touch(account_id, new)
            rows.append((key, account_id, at, *tokens, stated, cost))
        self._db.execute_many(_PUT, rows)

    def _touch(self, account_id: int, call: CountedCall) -> None:
        self.changed_since[account_id] = min(call.at, self.changed_since.get(account_id, call.at))
        self.changed_tasks.add(call.account.task_id)

    def _id_of(self, account: Account) -> int:
        if account not in self._account_ids:
            sql = f"SELECT id FROM usage_accounts WHERE {' = ? AND '.join(Account._fields)} = ?"
            if (found := self._db.value(sql, account)) is None:
                found = int.from_bytes(os.urandom(6))
                self._db.execute(
                    "INSERT INTO usage_accounts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (found, *account)
                )
            self._account_ids[account] = found
        return self._account_ids[account]
