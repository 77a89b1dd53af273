"""Looking for one word in tasks' packs, opening as few of them as can be."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from taskwarden.store.search import bloom, texts
from taskwarden.store.search.terms import fold
from taskwarden.store.sql.database import Database

if TYPE_CHECKING:
    from taskwarden.store.events.packs import Row

_AT_ONCE = 40  # tasks. Without WAL, a long statement keeps writers waiting


class PackedWord:
    def __init__(self, db: Database, word: str) -> None:
        self._db, self._word, self._may_hold = db, word, bloom.may_hold("bloom", word)
        self._blocks: dict[str, list[int]] = {}  # by task, those whose filters do not rule it out
        self._newest: dict[str, Row | None] = {}

    def may_be_in(self, task_ids: Sequence[str]) -> set[str]:
        self._blocks |= {task_id: [] for task_id in task_ids}
        for start in range(0, len(task_ids), _AT_ONCE):
            some = task_ids[start : start + _AT_ONCE]
            sql = f"SELECT task_id, block FROM packs WHERE task_id IN ({', '.join('?' * len(some))})"
            for task_id, block in self._db.execute(f"{sql} AND {self._may_hold}", some):
                self._blocks[task_id].append(block)
        return {task_id for task_id in task_ids if self._blocks[task_id]}

    def newest_in(self, task_id: str) -> "Row | None":
        """The task's latest packed record that holds the word."""
        if task_id not in self._blocks:
            self.may_be_in([task_id])
        if task_id not in self._newest:
            found = (self._in_block(task_id, block) for block in sorted(self._blocks[task_id], reverse=True))
            self._newest[task_id] = next(filter(None, found), None)
        return self._newest[task_id]

    def _in_block(self, task_id: str, block: int) -> "Row | None":
        from taskwarden.store.events import packs

        word, hint = self._word, texts.hint(self._word)
        body = self._db.value("SELECT body FROM packs WHERE task_id = ? AND block = ?", (task_id, block))
        for row in reversed(packs.decode(body) or () if packs.may_hold(body, word) else ()):
            if hint in fold(row[3]) and word in fold(" ".join(texts.of_stored(row[3]))):
                return row
        return None
