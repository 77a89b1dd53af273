"""Lays a task's history out in lanes. Positions are percentages, and a lane's size is bounded."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from taskwarden.core.effects import HistoryLine
from taskwarden.core.states import BAD_ENDINGS, BUSY, AlertType, Condition, Kind, State, Status
from taskwarden.core.task import Step, Task
from taskwarden.usage.totals import Spend, combined

SLOTS = 160
# The records that begin a silence with a reason, and the state that it is.
_DECLARED: dict[Kind, Condition] = {
    Kind.WAIT: State.WAITING,
    Kind.REST: State.IDLE,
    Kind.FAULT: AlertType.API_ERROR,
    Kind.ASK: State.NEEDS_INPUT,
    Kind.THROTTLE: State.RATE_LIMITED,
    Kind.PAUSE: State.PAUSED,
}
_ENDS_SILENCE: set[Kind] = {
    *_DECLARED,
    *(
        Kind.ACTIVITY,
        Kind.CHECKPOINT,
        Kind.PROMPT,
        Kind.TOOL_CALL,
        Kind.RESUME,
        Kind.REOPEN,
        Kind.RESULT,
        Kind.WAKE_CONFIRMED,
    ),
}
_WAKES = (Kind.WAKE, Kind.WAKE_SENT, Kind.WAKE_UNDELIVERED)
_ROUND = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200)


class Stretch(NamedTuple):
    start: float
    end: float
    name: str
    tone: str


class Burst(NamedTuple):
    """The tool calls in one slot."""

    x: float
    height: float  # from 0 to 1
    calls: int
    errors: int


class Outlay(NamedTuple):
    """The spend in one slot."""

    x: float
    height: float  # from 0 to 1
    at: float
    spend: Spend


class Timeline:
    def __init__(self, task: Task, records: Sequence[HistoryLine], now: float) -> None:
        self.task = task
        self.records = sorted(records, key=lambda record: record.at)
        self.start = min(task.created_at, self.records[0].at if records else now)
        self.end = task.result.at if task.result else now
        self.length = max(self.end - self.start, 1.0)

    def x(self, at: float) -> float:
        return round(100 * min(max((at - self.start) / self.length, 0), 1), 2)

    def ticks(self) -> list[float]:
        """Round numbers of seconds from the start."""
        days = 86400 * (1 + int(self.length / 86400 / 5))
        gap = next((gap for gap in _ROUND if self.length / gap <= 5), days)
        return [tick for tick in range(0, int(self.length) + 1, gap) if tick / self.length < 0.9]

    def whole(self) -> Stretch:
        return Stretch(self.start, self.start + self.length, self.task.status, self.task.status)

    def steps(self) -> list[Stretch]:
        return self._thinned(list(self._steps()))

    def _steps(self) -> Iterator[Stretch]:
        """Time goes to the step that was said to be under way, or else to the one reported next."""
        since, current = self.start, None
        for at, _, data in self._of(Kind.CHECKPOINT):
            step = Step(step_name(self.task, str(data.get("step", ""))), str(data.get("status", "")))
            tone = step_tone(step)
            if current and current != step.name:
                yield Stretch(since, at, current, "plain")
            elif current or tone != "working":
                yield Stretch(since, at, step.name, tone)
            since, current = at, step.name if tone == "working" else None
        if current:
            yield Stretch(since, self.end, current, self.task.status)
        elif (last := fatal_step(self.task)) is not None:
            yield Stretch(since, self.end, self.task.steps[last].name, self.task.status)

    def silences(self) -> list[Stretch]:
        """Those that the rules saw. A gap in the history proves nothing: heartbeats leave no line."""
        found: list[Stretch] = []
        since, state = self.start, ""
        for at, kind, data in self.records:
            type = data.get("type") if kind == Kind.ALERT else None
            if kind == Kind.HEARTBEAT:
                kind = {"waiting": Kind.WAIT, "paused": Kind.PAUSE}.get(str(data.get("status")), Kind.RESUME)
            answered = kind == Kind.ANSWER and "action" in data and state == State.NEEDS_INPUT
            if not (kind in _ENDS_SILENCE or answered or type in ("stale", "recovered")):
                continue
            if state == "paused" and kind not in (Kind.RESUME, Kind.RESULT):
                continue
            began = max(at - data.get("elapsed", 0), since) if type == "stale" else at
            if state:
                found.append(Stretch(since, began, state, state))
            since, state = began, "stalled" if type == "stale" else _DECLARED.get(kind, "")
        if self.task.status == Status.TIMEOUT and not (found and found[-1].end == self.end):
            # It passed both limits between two scans, so no stall was recorded.
            found.append(Stretch(self.task.quiet_since, self.end, "stalled", "stalled"))
        if state and self.task.running:
            over = self.task.state in BUSY - {state}
            found.append(
                Stretch(since, max(self.task.quiet_since, since) if over else self.end, state, state)
            )
        return self._thinned(found)

    def bursts(self) -> list[Burst]:
        calls, errors = Counter[int](), Counter[int]()
        for at, _, data in self._of(Kind.TOOL_CALL):
            calls[slot := self._slot(at)] += 1
            errors[slot] += bool(data.get("error"))
        most = max(calls.values(), default=1)
        return [
            Burst(round(100 * slot / SLOTS, 2), 0.35 + 0.65 * count / most, count, errors[slot])
            for slot, count in calls.items()
        ]

    def outlays(self, steps: Sequence[tuple[float, Spend]]) -> list[Outlay]:
        """Their heights go by tokens unless all have a price. What lies outside the task is at its edge."""
        slots: dict[int, list[Spend]] = {}
        for at, spend in steps:
            slots.setdefault(max(self._slot(at), 0), []).append(spend)
        sums = {slot: combined(parts) for slot, parts in slots.items()}
        priced = not any(spend.unpriced for spend in sums.values())
        sizes = {slot: (spend.cost_usd or 0) if priced else spend.tokens for slot, spend in sums.items()}
        most, width = max(sizes.values(), default=0) or 1, self.length / SLOTS
        return [
            Outlay(
                round(100 * slot / SLOTS, 2), max(size / most, 0.08), self.start + slot * width, sums[slot]
            )
            for slot, size in sizes.items()
        ]

    def alerts(self) -> list[tuple[float, str]]:
        """Times and types. A bad ending is told too, though its record is the result."""
        told = [(at, str(data.get("type"))) for at, _, data in self._of(Kind.ALERT)]
        ended = [(at, str(data.get("status"))) for at, _, data in self._of(Kind.RESULT)]
        marks = sorted(told + [(at, status) for at, status in ended if status in ("failed", "timeout")])
        return list({self._slot(at): (at, type) for at, type in marks}.values())

    def wakes(self) -> list[tuple[float, Kind]]:
        """Times, and the last that is known of each."""
        marks = (record[:2] for record in self.records if record.kind in _WAKES)
        return list({self._slot(at): (at, kind) for at, kind in marks}.values())

    def _of(self, kind: Kind) -> list[HistoryLine]:
        return [record for record in self.records if record.kind == kind]

    def _slot(self, at: float) -> int:
        return min(int((at - self.start) / self.length * SLOTS), SLOTS - 1)

    def _thinned(self, stretches: list[Stretch]) -> list[Stretch]:
        """Join the neighbours of one name, then keep the longest that begins in each slot."""
        joined = stretches[:1]
        for before, this in pairwise(stretches):
            same = before.name == this.name and this.start <= before.end
            joined.append(this._replace(start=joined.pop().start) if same else this)
        by_length = sorted(joined, key=lambda stretch: stretch.end - stretch.start)
        return sorted({self._slot(stretch.start): stretch for stretch in by_length}.values())


def step_tone(step: Step) -> str:
    status = step.status.strip().lower()
    if step.done:
        return "completed"
    if status in ("failed", "error", "blocked"):
        return "failed"
    return "plain" if status in ("pending", "skipped", "cancelled") else "working"


def fatal_step(task: Task) -> int | None:
    """The step under way when it failed or timed out: the one named, else one begun, else the next."""
    if not task.result or task.status not in BAD_ENDINGS:
        return None
    named = task.step_index(task.result.last_step)
    if named is not None and not task.steps[named].done:
        return named
    if named is None and task.result.last_step != task.last_step:  # it named a step outside its plan
        return None
    begun = (n for n, step in enumerate(task.steps) if step_tone(step) in ("working", "failed"))
    ahead = (n for n, step in enumerate(task.steps) if step.status == "pending" and n >= (named or 0))
    return next(chain(begun, ahead), None)


def step_name(task: Task, reported: str) -> str:
    """A step may be reported by its number or key."""
    index = task.step_index(reported)
    return reported if index is None else task.steps[index].name
