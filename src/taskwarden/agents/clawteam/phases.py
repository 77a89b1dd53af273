"""What each of a team's tasks is really doing. ClawTeam has no status for "its worker died"."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from taskwarden.agents.clawteam.data_folder import BoardTask

Phase = Literal["done", "working", "abandoned", "blocked", "queued", "ready", "stuck"]


@dataclass
class Worker:
    process: list[Any] | None = None  # None: not spawned by ClawTeam, or on another machine
    spawned_at: float = 0
    alive: bool | None = None
    active_at: float = 0
    message: str = ""  # what it said at `active_at`, if anything
    gone_at: float = 0  # when its process was first found dead
    crashed_at: float = 0  # when ClawTeam last reported its unexpected exit
    effort: list[Any] | None = None


class TeamState(NamedTuple):
    items: Mapping[str, BoardTask | None]
    workers: Mapping[str, Worker]

    def holder(self, item: BoardTask) -> str:
        """Whoever sets a task in progress locks it, and that may be the leader, for its owner."""
        spawned = item.locked_by in self.workers and self.workers[item.locked_by].spawned_at
        return item.locked_by if spawned else item.owner or item.locked_by

    def worker(self, item: BoardTask) -> Worker:
        return self.workers.get(self.holder(item)) or Worker()

    def phase(self, item: BoardTask) -> Phase:
        worker = self.worker(item)
        if item.status == "completed":
            return "done"
        if item.status == "in_progress":
            # A task that was started after its owner had left is in other hands, or awaits a new spawn.
            left = worker.alive is False and worker.gone_at >= (item.started_at or 0)
            return "abandoned" if left else "working"
        if item.status == "blocked":
            return "blocked" if self._can_clear(item) else "stuck"
        # A worker's exit puts its tasks back to pending, with their start time kept.
        if item.started_at and worker.crashed_at > item.started_at and worker.alive is not True:
            return "abandoned"
        return "queued" if self._has_no_free_worker(item) else "ready"

    def ready_since(self, item: BoardTask) -> float:
        """A worker is given time after its spawn, and after the task that it has just finished."""
        names = [item.owner] if item.owner else list(self.workers)
        others = (other.updated_at for other in self._readable() if self.holder(other) in names)
        spawns = (self.workers[name].spawned_at for name in names if name in self.workers)
        return max((item.updated_at, *others, *spawns))

    def _readable(self) -> list[BoardTask]:
        return [item for item in self.items.values() if item]

    def _has_no_free_worker(self, item: BoardTask) -> bool:
        running = (other for other in self._readable() if other.status == "in_progress")
        busy = {self.holder(other) for other in running if self.worker(other).alive is not False}
        if item.owner:
            return item.owner in busy
        return bool(busy) and all(name in busy for name, worker in self.workers.items() if worker.alive)

    def _can_clear(self, item: BoardTask) -> bool:
        """Only completing a task unblocks others, so one that is missing, done or in a cycle never will."""
        seen, waiting = set(), list(item.blocked_by)
        if not waiting:
            return True  # blocked by hand, on purpose
        if any(other not in self.items or self._status(other) == "completed" for other in waiting):
            return False
        while waiting:
            if (other := waiting.pop()) == item.id:
                return False
            if other not in seen and (upstream := self.items.get(other)) and upstream.status == "blocked":
                seen.add(other)
                waiting += upstream.blocked_by
        return True

    def _status(self, item_id: str) -> str:
        item = self.items[item_id]
        return item.status if item else ""
