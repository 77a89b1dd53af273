"""Work that must wait for the task that sets its standard, whether or not its file says so."""

from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import FINISHED, WAITING, Card


def missing_baselines(board: Board) -> dict[str, Card]:
    """By the key of each waiting card: its baseline, if that is unfinished and no dependency of it."""
    missing: dict[str, Card] = {}
    for word, product in board.baselines.items():
        wanted, leading = word.casefold(), product.casefold()
        alike = [card for card in board.cards.values() if wanted in f"{card.title} {card.kind}".casefold()]
        gates = [card for card in alike if card.product.casefold() == leading and card.status not in FINISHED]
        for card in alike if gates else ():
            if card.status in WAITING and card.product.casefold() not in ("", leading):
                before = _ancestors(board, card)
                for gate in gates:
                    if gate.key not in before and card.key not in _ancestors(board, gate):
                        missing.setdefault(card.key, gate)
    return missing


def _ancestors(board: Board, card: Card) -> set[str]:
    seen, stack = set[str](), [card]
    while stack:
        found = [one for name in stack.pop().depends_on if (one := board.find(name)) and one.key not in seen]
        seen.update(one.key for one in found)
        stack += found
    return seen
