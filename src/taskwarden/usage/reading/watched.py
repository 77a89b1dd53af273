"""The tasks that agents' threads work for: those that run, and those that have ended since the last look."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from taskwarden.agents.meter import Claim, Meter
from taskwarden.core.task import Task
from taskwarden.store import memos, tasks
from taskwarden.store.polled import PolledTasks
from taskwarden.store.sql.database import Database, to_json
from taskwarden.usage import claims
from taskwarden.warden import Warden

_PAGE = 500
# An end is stored a little after its date.
_SETTLING = 10.0


class Claimant(NamedTuple):
    task_id: str
    agent: str
    claim: Claim


class EndedPage(NamedTuple):
    claimants: list[Claimant]
    mark: list[Any] | None  # the end and the id of the last task that need not be looked at again
    more: bool


class WatchedTasks:
    def __init__(self, meters: Mapping[str, Meter]) -> None:
        self._meters = meters
        self._links = sorted({link for meter in meters.values() for link in meter.links})
        self._polled = PolledTasks(self._links)
        self._noted: set[Claimant] = set()

    def running(self, warden: Warden) -> list[Claimant]:
        """Of those that rest, only a few at each call."""
        return self._claimants(warden.db, self._polled.due(warden.db, warden.host, warden.now()))

    @property
    def any_awake(self) -> bool:
        return self._polled.any_awake

    def ended(self, warden: Warden) -> EndedPage:
        """One page. A session may begin and end between two looks, and keep its transcript anywhere."""
        at, last_id = memos.read(warden.db, _mark(warden.host)) or (0, "")
        sql = (
            f"SELECT ended_at, id, CASE WHEN host = ? AND ({self._in_body()}) THEN body END FROM tasks"
            " WHERE ended_at >= ? AND ended_at < 1e18 AND (ended_at > ? OR id > ?)"
            " ORDER BY ended_at, id LIMIT ?"
        )
        patterns = (f"%{to_json(link)}:%" for link in self._links)
        rows = warden.db.execute(sql, [warden.host, *patterns, at, at, last_id, _PAGE])
        settled = [row for row in rows if row[0] < warden.now() - _SETTLING]
        claimants = self._claimants(warden.db, tasks.readable(row[1:] for row in rows if row[2]))
        return EndedPage(claimants, list(settled[-1][:2]) if settled else None, len(settled) == _PAGE)

    def pass_over(self, warden: Warden, page: EndedPage) -> None:
        """Their transcripts are read."""
        if page.mark:
            memos.write(warden.db, _mark(warden.host), page.mark)

    def forget(self) -> None:
        self._noted.clear()

    def _in_body(self) -> str:
        return " OR ".join(["body LIKE ?"] * len(self._links)) or "1 = 0"

    def _claimants(self, db: Database, among: Iterable[Task]) -> list[Claimant]:
        found = [
            Claimant(task.id, agent, claim)
            for task in among
            for agent, meter in self._meters.items()
            if any(link in task.links for link in meter.links) and (claim := meter.claim(task))
        ]
        unknown = [one for one in found if one not in self._noted and not _is_stored(db, one)]
        if unknown:
            with db.transaction():
                for task_id, _, claim in unknown:
                    claims.note(db, task_id, claim.thread, claim.session)
        self._noted.update(found)
        return found


def _mark(host: str) -> memos.Memo[list[Any]]:
    return memos.Memo(f"usage ended {host}")


def _is_stored(db: Database, claimant: Claimant) -> bool:
    sql = "SELECT 1 FROM usage_claims WHERE thread = ? AND task_id = ?"
    return bool(db.value(sql, (claimant.claim.thread, claimant.task_id)))
