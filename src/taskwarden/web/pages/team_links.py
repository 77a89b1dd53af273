"""Where on the Team page a card stands, for the pages that mention one."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from taskwarden.config.checkouts import known_checkouts
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.team.queue.board import Board


class TeamLinks:
    """Make one for each page. It reads nothing until it is asked."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def _checkouts(self) -> list[Path]:
        return known_checkouts(self._settings)

    @cached_property
    def _boards(self) -> list[Board]:
        boards = []
        for root in self._checkouts:
            with suppress(Refusal, OSError):
                boards.append(Board(root, self._settings.zone))
        return boards

    def to_card(self, checkout: str, card_id: str) -> str:
        tabs = {str(root): f"?checkout={number}" for number, root in enumerate(self._checkouts, 1)}
        return f"/team{tabs.get(checkout, '')}#task-{quote(card_id, safe='')}"

    def of_alert(self, card_id: str, goal: str) -> str:
        """An alert's goal is its card's title or, if it has no card, its checkout. Teams may share an id."""
        boards = self._boards if len(self._checkouts) > 1 else []
        cards = [(card, str(board.root)) for board in boards if (card := board.find(card_id))]
        _, checkout = max(cards, key=lambda found: found[0].title == goal, default=(None, goal))
        return self.to_card(checkout, card_id)
