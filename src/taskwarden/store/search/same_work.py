"""Whether the very work that failed has succeeded since. A goal that is merely alike proves nothing."""

from collections.abc import Sequence
from typing import Any

from taskwarden.store.sql.database import Database
from taskwarden.store.summaries import read_place

# `make test` in another checkout or on another branch is other work, as is a session's later request.
_PLACE = ("project", "checkout", "branch", "request")


def later_successes(db: Database, where: str, params: Sequence[Any]) -> dict[int, str]:
    """For the digests that meet the condition, by their number: the latest task that completed their work."""
    failed = f"FROM (SELECT n, task_id FROM digests WHERE {where}) failed JOIN tasks ON id = task_id"
    failures = db.execute(f"SELECT n, ended_at, goal, place {failed} WHERE goal <> ''", params)
    if not failures:
        return {}
    successes = db.execute(
        "SELECT id, ended_at, goal, place FROM tasks WHERE status || '' = 'completed' AND ended_at > ?"
        f" AND goal IN (SELECT goal {failed}) ORDER BY ended_at",
        [min(row[1] for row in failures), *params],
    )
    latest = {_work(goal, place): (task_id, at) for task_id, at, goal, place in successes}
    found = ((n, at, latest.get(_work(goal, place))) for n, at, goal, place in failures)
    return {n: success[0] for n, at, success in found if success and success[1] > at}


def _work(goal: str, stored_place: str | None) -> tuple[str, ...]:
    place = read_place(stored_place)
    return goal, *(str(place.get(key, "")) for key in _PLACE)
