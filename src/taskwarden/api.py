"""The Python API. The commands of the same names are thin layers over it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from taskwarden.config.settings import Settings
from taskwarden.core import events
from taskwarden.core.errors import Refusal, Unavailable
from taskwarden.core.states import Status, StatusName
from taskwarden.core.task import Task, check_id, split_steps
from taskwarden.messages.words import say
from taskwarden.system import processes
from taskwarden.text.durations import parse_duration
from taskwarden.warden import Warden

if TYPE_CHECKING:
    from taskwarden.store.summaries import Summary

Seconds = float | str  # 90, or "1h30m"


class Options(TypedDict, total=False):
    """What may be said about a task when it is opened: the options of `taskwarden init`."""

    steps: Sequence[str] | str
    parent: str | None
    notify_user: str
    requester: str
    notify_on: Sequence[str]
    stale_threshold: Seconds | None
    timeout: Seconds | None
    pid: int | None  # a process whose death fails the task
    budget: str | float | None  # "$20", or "5M tokens"


class Usage(TypedDict, total=False):
    """What may be said about one call of a model: the options of `taskwarden spend`."""

    model: str
    input_tokens: int
    output_tokens: int
    cache_write_tokens: int
    cache_read_tokens: int
    cost_usd: float | None
    key: str | None


def _seconds(value: Seconds | None) -> float | None:
    return None if value is None else parse_duration(value)


class Handle:
    """Reports to one task. Each report returns the task as it then stands, or None if the store cannot be
    used and the report waits in the spool. A request that cannot be met raises Refusal."""

    def __init__(self, warden: Warden, task_id: str) -> None:
        self._warden = warden
        self.id = check_id(task_id)

    def _report(self, event: events.Event) -> Task | None:
        return self._warden.report(event)

    @property
    def _now(self) -> float:
        return self._warden.now()

    def status(self) -> Task:
        with suppress(Unavailable):  # on a full disk, what is stored can still be read
            self._warden.drain()
        return self._warden.get(self.id)

    def beat(self, note: str = "") -> Task | None:
        """A sign of life, which is not progress."""
        return self._report(events.Activity(self.id, self._now, note))

    def checkpoint(self, step: str | int, status: str = "completed", *, note: str = "") -> Task | None:
        return self._report(events.Checkpoint(self.id, self._now, str(step), status, note))

    def tool_call(
        self,
        tool: str,
        args: Any = None,
        *,
        result: str | None = None,
        context: str = "",
        error: bool = False,
    ) -> Task | None:
        return self._report(events.ToolCall(self.id, self._now, tool, args, result, context, error))

    def prompt_snapshot(self, prompt: str, metadata: Any = None) -> Task | None:
        return self._report(events.Prompt(self.id, self._now, prompt, metadata))

    def spend(self, **usage: Unpack[Usage]) -> Task:
        """Add a model call's tokens or cost. Unlike a report, it cannot wait in the spool."""
        from taskwarden.usage import reports

        reports.add(self._warden, self.id, **usage)
        return self._warden.get(self.id)

    def complete(self, output: str = "", *, duration_ms: int | None = None) -> Task | None:
        return self._report(events.End(self.id, self._now, Status.COMPLETED, output, duration_ms=duration_ms))

    def fail(self, reason: str, *, last_step: str = "", duration_ms: int | None = None) -> Task | None:
        return self._report(events.End(self.id, self._now, Status.FAILED, reason, last_step, duration_ms))

    def timeout(self, *, last_step: str = "", duration_ms: int | None = None) -> Task | None:
        return self._report(events.End(self.id, self._now, Status.TIMEOUT, "", last_step, duration_ms))

    def cancel(self, reason: str = "") -> Task | None:
        return self._report(events.End(self.id, self._now, Status.CANCELLED, reason))

    def pause(self) -> Task | None:
        return self._report(events.Pause(self.id, self._now))

    def resume(self) -> Task | None:
        return self._report(events.Resume(self.id, self._now))


class Tracker:
    """The tasks of one home folder: TASKWARDEN_HOME, or that of `warden`."""

    def __init__(self, warden: Warden | None = None) -> None:
        self.warden = warden or Warden(Settings())

    def task(self, task_id: str) -> Handle:
        return Handle(self.warden, task_id)

    def init(self, task_id: str, goal: str, agent: str = "python", **options: Unpack[Options]) -> Handle:
        """Open a task."""
        self.open(task_id, goal, agent, **options)
        return self.task(task_id)

    def open(self, task_id: str, goal: str, agent: str, **options: Unpack[Options]) -> Task | None:
        """As `init`, but returns what a report does."""
        return self.warden.report(self.opening(task_id, goal, agent, **options))

    def opening(self, task_id: str, goal: str, agent: str, **options: Unpack[Options]) -> events.Open:
        if unknown := options.keys() - Options.__annotations__:
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        event = self.warden.opening(
            *(task_id, goal, agent),
            parent_id=options.get("parent"),
            requester=options.get("requester", ""),
            notify_user=options.get("notify_user", ""),
        )
        steps, pid = options.get("steps", ()), options.get("pid")
        event.steps = split_steps(steps) if isinstance(steps, str) else list(steps)
        event.wanted = list(options.get("notify_on", ()))
        event.stale_after = _seconds(options.get("stale_threshold"))
        event.timeout_after = _seconds(options.get("timeout"))
        if (budget := options.get("budget")) is not None:
            from taskwarden.text.amounts import parse_amount

            event.budget = str(parse_amount(budget))
        event.process = None if pid is None else processes.identify(pid)
        if event.process and not event.process.started:
            raise Refusal(say("No process has pid {pid}", pid=pid))
        return event

    @contextmanager
    def track(
        self, task_id: str, goal: str, agent: str = "python", **options: Unpack[Options]
    ) -> Iterator[Handle]:
        """Open a task for a block. It completes with the block, and fails if the block raises or the
        process dies, unless the block has ended it already."""
        options.setdefault("pid", processes.current().pid)
        handle = self.init(task_id, goal, agent, **options)
        status: Status = Status.COMPLETED
        output = ""
        try:
            yield handle
        except BaseException as error:
            if not (isinstance(error, SystemExit) and not error.code):
                status = Status.CANCELLED if isinstance(error, KeyboardInterrupt) else Status.FAILED
                output = f"{type(error).__name__}: {error}".removesuffix(": ")
            raise
        finally:
            with suppress(Refusal):  # never hide the block's own exception
                self.warden.report(events.End(task_id, self.warden.now(), status, output))

    def list(self, status: Status | StatusName | None = None, *, limit: int | None = None) -> "list[Summary]":
        """Running tasks, newest first, then ended ones."""
        from taskwarden.store import summaries

        with suppress(Unavailable):
            self.warden.drain()
        return summaries.newest(self.warden.db, status, limit)

    def cleanup(self, max_age: Seconds = "72h", *, keep_results: bool = False) -> int:
        """Delete tasks that ended at least `max_age` ago, or only their tool calls and prompts."""
        from taskwarden.formats import old_signals
        from taskwarden.store.upkeep import cleanup

        self.warden.drain()
        cleaned = cleanup.cleanup(
            self.warden.db, self.warden.now() - parse_duration(max_age), keep_results=keep_results
        )
        for folder in {self.warden.settings.signal_dir, *cleaned.signal_folders}:
            old_signals.remove(folder, cleaned.task_ids, cleaned.signal_ids)
            old_signals.prune(folder, self.warden.now())
        cleanup.give_space_back(self.warden.db, self.warden.settings.home)
        return cleaned.tasks
