"""Commands that show tasks."""

from contextlib import suppress

import click

from taskwarden.api import Tracker
from taskwarden.cli import options, output, reporting
from taskwarden.core.errors import Unavailable
from taskwarden.core.links import TaskLink
from taskwarden.core.states import Kind, Status
from taskwarden.core.task import Task
from taskwarden.formats import replies, traces
from taskwarden.messages.words import say
from taskwarden.store import summaries, tasks
from taskwarden.store.events import reading
from taskwarden.store.summaries import Summary
from taskwarden.text.clean import Json
from taskwarden.usage import totals
from taskwarden.usage.budgets import showing
from taskwarden.warden import Warden

PAGE = 500
TERMINAL_PAGE = 40
_GOAL_CHARS = 60


def _read(task_id: str) -> tuple[Warden, Task]:
    tracker = Tracker()
    task = tracker.task(task_id).status()
    reporting.warn_if_unwatched(tracker.warden)
    return tracker.warden, task


@click.command()
@click.argument("task_id")
def status(task_id: str) -> None:
    """Show where a task stands."""
    warden, task = _read(task_id)
    if output.for_person():
        from taskwarden.cli.views import display

        return display.status(task, warden)
    asked = _questions(warden, task) if task.questions else []
    return output.emit({"ok": True} | showing.status_json(warden, task) | {"questions": asked})


def _questions(warden: Warden, task: Task) -> list[Json]:
    from taskwarden.answers import giving
    from taskwarden.formats import question_replies

    return [question_replies.question(one, warden.settings) for one in giving.listed(warden, task.id)]


@click.command("list")
@click.option("--status", type=options.STATUS, help="Only tasks with this status.")
@options.since_option
@click.option("--project", help="Only this project's tasks.")
@click.option(
    "--all", "everything", is_flag=True, help=f"Not only the latest {PAGE}, and background commands as rows."
)
def list_(status: Status | None, since: str | None, project: str | None, everything: bool) -> None:
    """List tasks.

    With --since, those that have been active since then. Background commands are folded under their session.
    """
    warden = Warden()
    with suppress(Unavailable):
        warden.drain()
    db, zone, start = warden.db, warden.settings.zone, None
    if since is not None:
        from taskwarden.text.since import read_since

        start = read_since(since, warden.now(), zone)
    limit = None if everything else TERMINAL_PAGE if output.for_person() else PAGE
    wanted = summaries.Wanted(status, start, project, folded=not everything)
    found = summaries.matching(db, wanted, limit)
    total = summaries.count(db, wanted) if len(found) == limit else len(found)
    reporting.warn_if_unwatched(warden)
    if total > len(found):
        output.warn(
            say("showing {count} of {total} tasks; add --all for the rest", count=len(found), total=total)
        )
    spend = totals.of_tasks(db, (task.id for task in found))
    commands = summaries.background_commands(db, found) if wanted.folded else {}
    stopped = _stopped(warden, found)
    if output.for_person():
        from taskwarden.cli.views import display

        if not found and (status or since or project):
            return click.echo(display.NO_MATCH.say(warden.settings.language))
        return display.task_list(found, warden.now(), warden.settings.language, spend, commands, stopped)

    def row(task: Summary) -> Json:
        return replies.row(task, zone) | {"goal": task.goal[:_GOAL_CHARS], "over_budget": task.id in stopped}

    rows = [
        row(task)
        | totals.json_of(spend.get(task.id))
        | {"background": list(map(row, commands.get(task.id, ())))}
        for task in sorted(found, key=lambda task: task.id)
    ]
    return output.emit({"ok": True, "count": len(rows), "total": total, "tasks": rows})


def _stopped(warden: Warden, found: list[Summary]) -> set[str]:
    """Those that are stopped for their budget, which a summary does not say."""
    hosts = {task.place["host"] for task in found if task.status == Status.RUNNING}
    marked = [task for host in hosts for task in tasks.running(warden.db, host, link=TaskLink.OVER_BUDGET)]
    if not marked:
        return set()
    from taskwarden.store.overview import is_stopped

    return {task.id for task in marked if is_stopped(task)}


@click.command()
@click.argument("task_id")
def trace_summary(task_id: str) -> None:
    """Sum up a task and its last tool calls."""
    warden, task = _read(task_id)
    zone, counts = warden.settings.zone, reading.counts(warden.db, task_id)
    if output.for_person():
        from taskwarden.cli.views import display

        return display.trace(task, tasks.history(warden.db, task_id, last=10), warden)
    recent = [
        replies.tool_call(call, zone)
        for call in tasks.history(warden.db, task_id, kind=Kind.TOOL_CALL, last=3)
    ]
    summary = replies.row(task, zone) | {
        "result": task.result and task.result.output,
        "events_count": sum(counts.values()) - counts.get(Kind.PROMPT, 0),
        "tool_calls_count": counts.get(Kind.TOOL_CALL, 0),
        "prompt_snapshots_count": counts.get(Kind.PROMPT, 0),
        **totals.json_of(totals.of_task(warden.db, task.id)),
    }
    return output.emit({"ok": True} | summary | ({"recent_tool_calls": recent} if recent else {}), indent=2)


@click.command()
@click.argument("task", required=False, metavar="[TASK_ID]")
@click.option("--task-id", help="The task, if not given as the argument.")
def trace(task: str | None, task_id: str | None) -> None:
    """Show a task's whole history."""
    if (task is None) == (task_id is None):
        raise click.UsageError(say("Name one task: `trace ID` or `trace --task-id ID`."))
    warden, found = _read(task or task_id or "")
    history = tasks.history(warden.db, found.id)
    if output.for_person():
        from taskwarden.cli.views import display

        return display.trace(found, history, warden)
    files = traces.contents(found, history, warden.settings.zone)
    # As in the legacy folders, these two exist only once they have something in them.
    empty = {
        name
        for name, key in (("tool_calls", "calls"), ("prompt_snapshots", "snapshots"))
        if not files[name][key]
    }
    return output.emit(
        {"task_id": found.id} | {name: files[name] for name in files if name not in empty}, indent=2
    )
