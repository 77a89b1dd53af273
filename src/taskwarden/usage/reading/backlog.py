"""Which transcripts have something new, and in what order to read them."""

from collections.abc import Iterable, Mapping

from taskwarden.agents.meter import Meter
from taskwarden.store import memos
from taskwarden.usage.reading import bookmarks
from taskwarden.warden import Warden

# The transcripts that have changed this lately are looked at each time, with or without a task.
_WARM, _MOST_WARM = 600.0, 100
# A sweep costs by the file, so the more there are, the rarer it is.
_SWEEP_PER_FILE, _LEAST_SWEEP, _MOST_SWEEP = 0.1, 10.0, 300.0
# Cron starts a new process each minute, which has to be told of a longer pause.
_WORTH_STORING = 60.0

Transcript = tuple[str, str]  # its path, and its agent


class Backlog:
    def __init__(self, meters: Mapping[str, Meter]) -> None:
        self._meters = meters
        # Each gives the agent by path, in the order of reading.
        self._running: dict[str, str] = {}
        self._recent: dict[str, str] = {}
        self._old: dict[str, str] = {}
        self._warm: dict[str, str] = {}
        self._read: dict[str, str] = {}  # by path, the stamp with which it needs no reading
        self._sweep: list[float] | None = None  # when the last was, and when the next is due
        self._sweep_unsaved = False

    def stamp(self, path: str, agent: str) -> str:
        """Empty if there is no such file."""
        return _spelled(self._stat(path, agent))

    def _stat(self, path: str, agent: str) -> tuple[float, int] | None:
        return self._meters[agent].stamp(path) if path.isprintable() else None  # the store takes only text

    def look(self, running: Iterable[Transcript], ended: Iterable[Transcript], now: float) -> None:
        """At the transcripts that tasks name, and at those that have changed lately."""
        first, second = dict(running), dict(ended)
        for path, agent in (first | second | self._warm).items():
            stamp = self._stat(path, agent)
            if stamp and _spelled(stamp) != self._read.get(path):
                if path in first:
                    self._running.setdefault(path, agent)
                elif path in second or path not in self._old:
                    self._recent.setdefault(path, agent)
            if stamp and now - stamp[0] < _WARM:
                self._warm[path] = agent
            else:
                self._warm.pop(path, None)

    def sweep_is_due(self, warden: Warden) -> bool:
        self._sweep = self._sweep or memos.read(warden.db, _last_sweep(warden.host)) or [0, 0]
        return not self._old and not self._sweep[0] <= warden.now() < self._sweep[1]

    def sweep(self, warden: Warden, found: Mapping[str, str]) -> None:
        """Look at these transcripts, and at all that were ever read."""
        now = warden.now()
        stored = [row for row in bookmarks.stamps(warden.db, warden.host) if row[1] in self._meters]
        self._read = {path: stamp for path, _, stamp in stored}
        paths = {path: agent for path, agent, _ in stored} | dict(found)
        stamps = {path: stamp for path, agent in paths.items() if (stamp := self._stat(path, agent))}
        by_age = sorted(stamps, key=stamps.__getitem__)  # so that a history is read before its copies
        self._old = {path: paths[path] for path in by_age if _spelled(stamps[path]) != self._read.get(path)}
        self._warm = {path: paths[path] for path in by_age[-_MOST_WARM:] if now - stamps[path][0] < _WARM}
        bookmarks.forget(warden.db, warden.host, self._read.keys() - stamps.keys())
        pause = min(max(len(stamps) * _SWEEP_PER_FILE, _LEAST_SWEEP), _MOST_SWEEP)
        self._sweep, self._sweep_unsaved = [now, now + pause], pause > _WORTH_STORING

    def save_sweep(self, warden: Warden) -> None:
        """Not before all that it found is stored, since the next process would have to find that again."""
        if self._sweep_unsaved and not self._old:
            memos.write(warden.db, _last_sweep(warden.host), self._sweep)
            self._sweep_unsaved = False

    @property
    def urgent(self) -> bool:
        return bool(self._running or self._recent)

    def next(self) -> Transcript | None:
        return next(iter((self._running or self._recent or self._old).items()), None)

    def done(self, path: str, stamp: str) -> None:
        for queue in (self._running, self._recent, self._old):
            queue.pop(path, None)
        self._read[path] = stamp

    def postpone(self, path: str) -> None:
        """Running sessions take turns, so that a long history holds up no other."""
        if path in self._running:
            self._running[path] = self._running.pop(path)


def _spelled(stamp: tuple[float, int] | None) -> str:
    return f"{int(stamp[0] * 1e6)} {stamp[1]}" if stamp else ""


def _last_sweep(host: str) -> memos.Memo[list[float]]:
    return memos.Memo(f"usage swept {host}")
