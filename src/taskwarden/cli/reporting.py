"""The commands that agents run at every step, written without Click so that they can skip its import."""

import json
from collections.abc import Callable
from typing import Any

from taskwarden.api import Tracker
from taskwarden.cli import output
from taskwarden.core.errors import Refusal
from taskwarden.core.task import Task
from taskwarden.messages.words import say
from taskwarden.store import tasks
from taskwarden.system import daemon_contact
from taskwarden.warden import Warden


def warn_if_unwatched(warden: Warden) -> None:
    home = warden.settings.home
    beat = daemon_contact.last_beat(home)
    if beat is not None and warden.now() - beat > daemon_contact.STUCK_SECONDS:
        output.warn(
            say(
                "the daemon has finished no scan for {seconds} s; run `taskwarden doctor`",
                seconds=round(warden.now() - beat),
            )
        )
    elif beat is None and not daemon_contact.starting(home) and tasks.any_running(warden.db, warden.host):
        output.warn(
            say("tasks are running but no daemon is watching them; start one with `taskwarden watch`")
        )


def answer(warden: Warden, task: Task | None, keys: dict[str, Any], late: bool = False) -> None:
    """Print the reply to a report. `late` says that a report to an ended task deserves a word."""
    if task is None:
        output.warn(say("this report waits in the spool. {why}", why=str(warden.outage)))
        keys = keys | {"spooled": True}
    elif task.running:
        warn_if_unwatched(warden)
    elif late:
        from taskwarden.cli.views.labels import label

        output.warn(
            say(
                "task {id} has ended ({status}); this only goes into its history",
                id=task.id,
                status=label(task.status),
            )
        )
    output.emit({"ok": True} | keys)


def reporting_tracker() -> Tracker:
    """Whoever watches goes on after a mistake in config.toml, so they must still hear the agent."""
    try:
        return Tracker()
    except Refusal:
        from taskwarden.config.salvage import usable_settings

        settings = usable_settings()
        if not (daemon_contact.runs(settings.home) or "TASKWARDEN_TASK" in settings.env):
            raise
        output.warn(settings.mistake)
        return Tracker(Warden(settings))


def loose_json(text: str | None) -> Any:
    """JSON if it is; anything else is kept as {"raw": text}."""
    try:
        return json.loads(text) if text else None
    except (ValueError, RecursionError):
        return {"raw": text}


def checkpoint(task_id: str, step: str, status: str, note: str = "") -> None:
    tracker = reporting_tracker()
    task = tracker.task(task_id).checkpoint(step, status, note=note)
    matched = task is not None and task.running and task.step_index(step) is not None
    answer(
        tracker.warden, task, {"task_id": task_id, "step": step, "status": status, "matched": matched}, True
    )


def tool_call(
    task_id: str,
    tool: str,
    args: str | None = None,
    result: str | None = None,
    context: str = "",
    error: str | None = None,
) -> None:
    tracker = reporting_tracker()
    result = "\n".join(filter(None, (result, error))) if error else result
    task = tracker.task(task_id).tool_call(
        tool, loose_json(args), result=result, context=context, error=error is not None
    )
    answer(tracker.warden, task, {"call_count": task and task.calls}, True)


_FORMS: dict[str, tuple[Callable[..., None], int, tuple[str, ...]]] = {
    "checkpoint": (checkpoint, 3, ("--note",)),
    "tool-call": (tool_call, 2, ("--args", "--result", "--context")),
}


def quick(name: str, argv: list[str]) -> int | None:
    """Run a command in its plainest form: arguments, then options with values. None leaves it to Click."""
    command, count, known = _FORMS[name]
    arguments, names, values = argv[:count], argv[count::2], argv[count + 1 :: 2]
    if len(arguments) < count or len(names) != len(values) or any(word.startswith("-") for word in arguments):
        return None
    if not set(names) <= set(known):
        return None
    options = {option[2:]: value for option, value in zip(names, values, strict=True)}
    return output.guarded(lambda: command(*arguments, **options))
