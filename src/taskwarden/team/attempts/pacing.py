"""When a team may work: after a rate limit's reset, and a gap after the last round."""

from typing import TypedDict

from taskwarden.store.memos import Memo
from taskwarden.team.checkout import Checkout
from taskwarden.text.fingerprint import fingerprint

# Cron fires a little earlier or later each time; "every 5 hours" must not become every 10.
_EARLY = 0.01


class _LastRound(TypedDict):
    at: float
    unfinished: bool


def _pause_memo(checkout: Checkout) -> Memo[float]:
    """A limit is the account's, so it holds every checkout that this machine runs."""
    return Memo(f"team:paused:{checkout.warden.host}")


def _round_memo(checkout: Checkout) -> Memo[_LastRound]:
    return Memo(f"team:round:{fingerprint([checkout.warden.host, str(checkout.root)])}")


def pause(checkout: Checkout, until: float) -> None:
    memo = _pause_memo(checkout)
    with checkout.warden.ledger() as ledger:
        ledger.remember(memo, max(until, ledger.recall(memo) or 0))


def paused_until(checkout: Checkout) -> float:
    return checkout.warden.reader.recall(_pause_memo(checkout)) or 0


def lift(checkout: Checkout) -> None:
    with checkout.warden.ledger() as ledger:
        ledger.remember(_pause_memo(checkout), None)


def last_round(checkout: Checkout) -> float:
    last = checkout.warden.reader.recall(_round_memo(checkout))
    return last["at"] if last else 0


def next_round(checkout: Checkout) -> float:
    """A round that a rate limit cut short may go on without the gap."""
    last = checkout.warden.reader.recall(_round_memo(checkout))
    return last["at"] + checkout.rules.round_gap * (1 - _EARLY) if last and not last["unfinished"] else 0


def note_round(checkout: Checkout, began: float, *, unfinished: bool) -> None:
    with checkout.warden.ledger() as ledger:
        ledger.remember(_round_memo(checkout), _LastRound(at=began, unfinished=unfinished))
