"""When the next scheduled round is due."""

from taskwarden.core.events import fingerprint
from taskwarden.team.checkout import Checkout

# Cron fires a little earlier or later each time; "every 5 hours" must not become every 10.
_EARLY = 0.01


def last_round(checkout: Checkout) -> float:
    return float(_recall(checkout).get("at", 0))


def next_round(checkout: Checkout) -> float:
    """A round that a rate limit cut short may go on without the gap."""
    last = _recall(checkout)
    return 0 if last.get("unfinished") else last.get("at", 0) + checkout.rules.round_gap * (1 - _EARLY)


def note_round(checkout: Checkout, began: float, *, unfinished: bool) -> None:
    with checkout.warden.ledger() as ledger:
        ledger.remember(_key(checkout), {"at": began, "unfinished": unfinished})


def _recall(checkout: Checkout) -> dict[str, float]:
    with checkout.warden.ledger() as ledger:
        return ledger.recall(_key(checkout)) or {}


def _key(checkout: Checkout) -> str:
    return f"team:round:{fingerprint([checkout.warden.host, str(checkout.root)])}"
