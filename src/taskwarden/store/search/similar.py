"""Finds the tasks whose goals are most like a given one.

The index proposes candidates by their rare terms, within a fixed budget; `Likeness` then ranks them.
"""

from functools import cached_property
from itertools import islice
from typing import NamedTuple

from taskwarden.core.task import Task
from taskwarden.store.search.index import load_readable, status_term
from taskwarden.store.search.likeness import Likeness, rarity
from taskwarden.store.search.terms import terms
from taskwarden.store.sql.database import Database

MOST_TERMS = 200  # of a long prompt, the opening says what it is about
WORST_TO_BEST = 0.3


class Match(NamedTuple):
    task: Task
    similarity: float


class Goals:
    """Remembers how common terms are, so make one for each command or page.

    A query reads about `budget` index entries, the newest first, and ranks a hundredth as many goals.
    """

    def __init__(self, db: Database, budget: int = 15_000) -> None:
        self._db, self._budget = db, budget
        self._counts: dict[str, int] = {}

    def like(self, goal: str, *, k: int = 5, status: str = "", after: float | None = None) -> list[Match]:
        """Up to `k` related tasks, best first and newest among equals. `after`: only those ended later."""
        wanted = list(islice(terms(goal), MOST_TERMS))
        known = sorted(filter(self._count, wanted), key=self._count)
        if not known:
            return []
        likeness = Likeness(goal, {term: rarity(self._count(term), self._total) for term in wanted})
        sql, params = self._candidates({term: likeness.weights[term] for term in known}, status, after, k)
        rows = self._db.execute(
            "SELECT goal, terms, size, tasks.created_at, id FROM digests JOIN tasks ON id = task_id"
            f" WHERE n IN ({sql})",
            params,
        )
        scored = []
        for other, text, size, at, task_id in rows:
            its = set(text.split())
            scored.append((round(likeness.of(other, its, size), 4), at, task_id, likeness.lies_in(its)))
        ranked = sorted(scored, reverse=True)
        # A long prompt that holds the whole goal scores low, but is related whatever else was found.
        return [
            Match(task, score)
            for score, _, task_id, whole in ranked[:k]
            if (whole or score > ranked[0][0] * WORST_TO_BEST) and (task := load_readable(self._db, task_id))
        ]

    def _candidates(
        self, weights: dict[str, float], status: str, after: float | None, k: int
    ) -> tuple[str, list[object]]:
        """`weights` has the rarest term first."""
        pool = max(self._budget // 100, 2 * k)
        required = [status_term(status)] if status else []
        first = 0 if after is None else self._first_after(after)
        selects, params, left = [], list[object](), self._budget
        for term, weight in weights.items():
            if left > 0:
                sql, match = self._matching([term, *required], first)
                selects.append(f"SELECT n, {weight:.4f} AS w FROM ({sql} ORDER BY n DESC LIMIT {left}) h")
                params.append(match)
                left -= self._count(term)
        entries = f"SELECT n FROM ({' UNION ALL '.join(selects)}) u"
        best = f"GROUP BY n ORDER BY sum(w) DESC, n DESC LIMIT {pool}"
        if after is not None:
            return f"{entries} JOIN digests USING (n) WHERE ended_at > ? {best}", [*params, after]
        # Many goals may hold every term, and so tie: take the shortest of those too.
        sql, match = self._matching([*weights, *required])
        whole = (
            f"SELECT n FROM ({sql} ORDER BY n DESC LIMIT {self._budget // 3}) h JOIN digests USING (n)"
            f" ORDER BY size, n DESC LIMIT {pool // 2}"
        )
        return f"SELECT n FROM ({entries} {best}) b UNION SELECT n FROM ({whole}) w", [*params, match]

    def _first_after(self, at: float) -> int:
        """No digest of a task that ended later has a lower number. Most often few have ended since."""
        sql = (
            f"SELECT min(n), count(*) FROM (SELECT n FROM digests WHERE ended_at > ? LIMIT {self._budget}) d"
        )
        first, count = self._db.execute(sql, (at,))[0]
        return int(first) if 0 < count < self._budget else 0

    def _matching(self, wanted: list[str], first: int = 0) -> tuple[str, str]:
        """SQL for the numbers, from `first`, of the digests with all these terms; and its one parameter."""
        if self._db.dialect == "postgres":
            sql = "SELECT n FROM digests WHERE string_to_array(terms, ' ') @> string_to_array(?, ' ')"
            return sql + f" AND n >= {first}" * bool(first), " ".join(wanted)
        sql = "SELECT rowid AS n FROM digest_terms(?)" + f" WHERE rowid >= {first}" * bool(first)
        return sql, " ".join(f'"{term}"' for term in wanted)

    def _count(self, term: str) -> int:
        if term not in self._counts:
            sql, match = self._matching([term])
            self._counts[term] = self._db.value(f"SELECT count(*) FROM ({sql}) m", (match,))
        return self._counts[term]

    @cached_property
    def _total(self) -> int:
        return int(self._db.value("SELECT count(*) FROM digests"))
