"""Whether the very work that failed has succeeded since. A goal that is merely alike proves nothing."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from taskwarden.store.sql.database import Database
from taskwarden.store.summaries import read_place

# `make test` in another folder or on another branch is other work, as is a session's later request.
_PLACE = ("project", "checkout", "folder", "branch", "request")
_BATCH = 30_000  # as many values as a statement may have: each batch reads all the later tasks


def later_successes(db: Database, where: str, params: Sequence[Any]) -> dict[int, str]:
    """For the digests that meet the condition, by their number: the latest task that completed their work."""
    # The inner query needs only the index of failures.
    failures = db.execute(
        "SELECT n, t.ended_at, goal, place FROM digests JOIN tasks t ON id = task_id"
        f" WHERE n IN (SELECT n FROM digests WHERE {where}) AND goal <> ''",
        params,
    )
    goals, successes = list({goal for _, _, goal, _ in failures}), list[Any]()
    for start in range(0, len(goals), _BATCH):
        batch = goals[start : start + _BATCH]
        successes += db.execute(
            "SELECT id, ended_at, goal, place FROM tasks WHERE status || '' = 'completed' AND ended_at > ?"
            f" AND goal IN ({', '.join('?' * len(batch))}) ORDER BY ended_at",
            [min(at for _, at, _, _ in failures), *batch],
        )
    read = cache(_where)  # many tasks share a place
    latest = {(goal, read(place)): (task_id, at) for task_id, at, goal, place in successes}
    found = ((n, at, latest.get((goal, read(place)))) for n, at, goal, place in failures)
    return {n: success[0] for n, at, success in found if success and success[1] > at}


def _where(stored_place: str | None) -> tuple[str, ...]:
    place = read_place(stored_place)
    return tuple(str(place.get(key, "")) for key in _PLACE)
