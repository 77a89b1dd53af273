"""Finding a legacy data root's tasks, and putting them in the store."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from taskwarden.core.errors import Refusal, Unavailable
from taskwarden.core.links import Link
from taskwarden.core.states import FINAL
from taskwarden.core.task import Task
from taskwarden.formats import legacy_files
from taskwarden.formats.legacy_files import RebuiltTask
from taskwarden.messages.words import say
from taskwarden.store.ledger import Ledger

_BATCH = 50


class ImportLink(Link):
    IMPORTED = "imported"  # how it stood then
    SIZE = "size"  # of what its files held


@dataclass
class ImportReport:
    imported: int = 0
    skipped: int = 0  # in the store already
    damaged: list[dict[str, str]] = field(default_factory=list)


def find(folder: str) -> list[Path]:
    """Task folders and progress logs, given a data root, its task-traces folder, or one task's folder."""
    root = Path(folder).resolve()
    if not root.is_dir():
        raise Refusal(say("{folder} is not a folder", folder=folder))
    if _is_task(root):
        return [root]
    traces, logs = root / "task-traces", root / "claude-progress"
    if not traces.is_dir() and not logs.is_dir():
        traces = root
        logs = {"task-traces": root.parent / "claude-progress", "claude-progress": root}.get(root.name, logs)
    found = sorted(path for path in traces.glob("*") if _is_task(path)) + sorted(logs.glob("*.jsonl"))
    if not found and traces.name != "task-traces":
        raise Refusal(
            say("{folder} holds no task-traces or claude-progress folder, and no task folders", folder=folder)
        )
    return found


def _is_task(path: Path) -> bool:
    try:
        return any((path / f"{name}.json").exists() for name in legacy_files.FILES)
    except OSError:  # unreadable, which reading it will report
        return True


def load(
    transaction: Callable[[], AbstractContextManager[Ledger]], paths: Iterable[Path], now: float
) -> ImportReport:
    report, remaining = ImportReport(), iter(paths)

    def complain(path: Path, error: str) -> None:
        report.damaged.append({"file": str(path), "error": error})

    while batch := list(islice(remaining, _BATCH)):
        pasts = []
        for path in batch:
            try:
                pasts.append(
                    (legacy_files.task_folder if path.is_dir() else legacy_files.progress_log)(path, complain)
                )
            except Refusal as error:
                complain(path, str(error))
        with transaction() as ledger:
            for past in filter(None, pasts):
                try:
                    _store(ledger, past, now, report)
                except Unavailable:
                    raise
                except Refusal as error:
                    complain(past.path, str(error))
    return report


def _store(ledger: Ledger, past: RebuiltTask, now: float, report: ImportReport) -> None:
    task, known = past.task, ledger.get(past.task.id)
    if (
        known
        and abs(known.created_at - task.created_at) > 1
        and known.links.get(ImportLink.IMPORTED) is None
        and past.path.is_dir()
    ):
        raise Refusal(
            say("a different task with the id {id} is in the store, and is left as it is", id=task.id)
        )
    # An import may be repeated while the old scripts still run, so a longer history replaces our copy of
    # it. Once the task has had news by any other way, ours is the truth.
    if known and (
        known.links.get(ImportLink.IMPORTED) != _stamp(known)
        or past.size <= int(known.links[ImportLink.SIZE])
    ):
        report.skipped += 1
        return
    task.dormant = task.running and now - task.active_at >= ledger.policy(ledger.host).stale_after
    task.links = {ImportLink.IMPORTED: _stamp(task), ImportLink.SIZE: str(past.size)}
    ledger.restore(task, past.records)
    report.imported += 1


def _stamp(task: Task) -> str:
    """Changes with any news of the task, but not with our own verdicts."""
    return f"{task.active_at:.6f} {task.status in FINAL}"
