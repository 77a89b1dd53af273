"""Whether the very work that failed has succeeded since. A goal that is merely alike proves nothing."""

import zlib
from collections.abc import Sequence
from typing import Any

from taskwarden.core.task import Task, place_of
from taskwarden.store.sql.database import Database, to_json

# `make test` in another folder or on another branch is other work, as is a session's later request.
_PLACE = ("project", "checkout", "folder", "branch", "request")


def work_of(task: Task) -> int | None:
    """A hash that is the same for the same work."""
    place = place_of(task)
    text = to_json([task.goal, *(place.get(key, "") for key in _PLACE)]).encode(errors="replace")
    # Two checksums, because every command that ends a task would pay for importing hashlib.
    return zlib.crc32(text) << 31 ^ zlib.crc32(text[::-1]) if task.goal else None


def later_successes(db: Database, where: str, params: Sequence[Any]) -> dict[int, str]:
    """For the digests that meet the condition, by their number: the latest task that completed their work."""
    later = (
        "SELECT task_id FROM digests later WHERE later.work = digests.work AND later.status = 'completed'"
        " AND later.ended_at > digests.ended_at ORDER BY later.ended_at DESC LIMIT 1"
    )
    rows = db.execute(f"SELECT n, ({later}) FROM digests WHERE {where}", params)
    return {n: task_id for n, task_id in rows if task_id}
