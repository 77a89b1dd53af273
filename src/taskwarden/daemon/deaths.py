"""Noticing that a task's process has died, at a cost that does not grow with the number of tasks."""

from collections import deque

import psutil

from taskwarden.core.task import Process
from taskwarden.store import tasks
from taskwarden.system import processes
from taskwarden.warden import Warden

# A pid that has vanished shows at once. Zombies and reused pids need a closer look, this many per round.
_CLOSER_LOOKS = 50
_RELOAD_ROUNDS = 30


class DeathDetector:
    def __init__(self) -> None:
        self.outdated = True  # set when tasks may have changed
        self._watched: set[Process] = set()
        self._pids: set[int] = set()
        self._turn: deque[Process] = deque()
        self._rounds = 0

    def dead(self, warden: Warden) -> list[Process]:
        self._rounds += 1
        if self.outdated or self._rounds % _RELOAD_ROUNDS == 0:
            self._watched = set(tasks.processes(warden.db, warden.host))
            self._pids = {process.pid for process in self._watched}
            self.outdated = False
        if not self._watched:
            return []
        if not self._turn or len(self._watched) <= _CLOSER_LOOKS:
            self._turn = deque(self._watched)
        suspects = {self._turn.popleft() for _ in range(min(_CLOSER_LOOKS, len(self._turn)))}
        if gone := self._pids.difference(psutil.pids()):
            suspects |= {process for process in self._watched if process.pid in gone}
        dead = [process for process in suspects if not processes.alive(process)]
        self.outdated = bool(dead)
        return dead
