"""Commands that report on a task."""

import os
from typing import Any

import click

from taskwarden.api import Tracker
from taskwarden.cli import options, reporting
from taskwarden.core.task import Task
from taskwarden.formats import replies
from taskwarden.formats.step_reports import loose_json
from taskwarden.system.files import file_name

task_argument = click.argument("task_id")
duration_option = click.option(
    "--duration", type=click.IntRange(0, 10**13), help="How long it took, in milliseconds."
)
last_step_option = click.option("--last-step", default="", help="The step that it reached.")


@click.command()
@task_argument
@click.argument("goal")
@click.argument("agent")
@options.steps_option
@options.parent_option
@options.notify_user_option
@click.option(
    "--requester", default="", help="The session key of whoever asked.  [default: $TASKWARDEN_REQUESTER]"
)
@options.notify_on_option
@options.stale_option
@options.timeout_option
@options.budget_option
@click.option("--pid", type=click.IntRange(1, 2**31 - 1), help="A process whose death fails the task.")
def init(task_id: str, goal: str, agent: str, **given: Any) -> None:
    """Open a task."""
    tracker = reporting.reporting_tracker()
    answer_init(tracker, task_id, tracker.open(task_id, goal, agent, **given))


def answer_init(tracker: Tracker, task_id: str, task: Task | None) -> None:
    root = tracker.warden.settings.trace_dir
    folder = os.path.join(root, file_name(task_id)) if root else tracker.warden.settings.home
    reporting.answer(tracker.warden, task, {"task_id": task_id, "trace_dir": folder})


@click.command()
@task_argument
@click.argument("step")
@click.argument("status")
@click.option("--note", default="", help="What there is to say about it.")
def checkpoint(**given: Any) -> None:
    """Record a step's status.

    STEP is a name, or a number from 1. STATUS is free text; `completed` and `done` count as progress.
    """
    reporting.step("checkpoint", given)


@click.command()
@task_argument
@click.argument("tool")
@click.option("--args", help="Its arguments, as JSON.")
@click.option("--result", help="What it returned.")
@click.option("--context", default="", help="Why it was called.")
@click.option(
    "--error", is_flag=False, flag_value="", metavar="[TEXT]", help="It failed, with this message if given."
)
def tool_call(**given: Any) -> None:
    """Record a tool call."""
    reporting.step("tool-call", given)


@click.command()
@task_argument
@click.option("--prompt", default="", help="The prompt.")
@click.option("--metadata", help="Anything else, as JSON.")
def prompt_snapshot(task_id: str, prompt: str, metadata: str | None) -> None:
    """Record a prompt."""
    tracker = reporting.reporting_tracker()
    task = tracker.task(task_id).prompt_snapshot(prompt, loose_json(metadata))
    reporting.answer(tracker.warden, task, {"snapshot_count": task and task.prompts}, late=True)


def _answer(tracker: Tracker, task_id: str, task: Task | None) -> None:
    zone = tracker.warden.settings.zone
    keys = task and (replies.result(task, zone) or {"status": task.status, "state": task.state})
    if keys and task and task.result:
        from taskwarden.usage import totals

        keys |= totals.json_of(totals.of_task(tracker.warden.db, task_id))
    reporting.answer(tracker.warden, task, {"task_id": task_id} | (keys or {}))


@click.command()
@task_argument
@click.option("--output", default="", help="What came of it.")
@duration_option
def complete(task_id: str, output: str, duration: int | None) -> None:
    """End a task as a success."""
    tracker = reporting.reporting_tracker()
    _answer(tracker, task_id, tracker.task(task_id).complete(output, duration_ms=duration))


@click.command()
@task_argument
@click.argument("reason")
@last_step_option
@duration_option
def fail(task_id: str, reason: str, last_step: str, duration: int | None) -> None:
    """End a task as a failure."""
    tracker = reporting.reporting_tracker()
    _answer(tracker, task_id, tracker.task(task_id).fail(reason, last_step=last_step, duration_ms=duration))


@click.command()
@task_argument
@last_step_option
@duration_option
def timeout(task_id: str, last_step: str, duration: int | None) -> None:
    """End a task as timed out, until it proves otherwise."""
    tracker = reporting.reporting_tracker()
    _answer(tracker, task_id, tracker.task(task_id).timeout(last_step=last_step, duration_ms=duration))


@click.command()
@task_argument
@click.option("--reason", default="", help="Why.")
def cancel(task_id: str, reason: str) -> None:
    """End a task that is no longer wanted.

    A command started by `run` is ended too. Any other agent is only no longer watched.
    """
    tracker = reporting.reporting_tracker()
    _answer(tracker, task_id, tracker.task(task_id).cancel(reason))


@click.command()
@task_argument
def pause(task_id: str) -> None:
    """Stop a task's clock: no stall, timeout or wake-up."""
    tracker = reporting.reporting_tracker()
    _answer(tracker, task_id, tracker.task(task_id).pause())


@click.command()
@task_argument
def resume(task_id: str) -> None:
    """Start a paused task's clock again."""
    tracker = reporting.reporting_tracker()
    _answer(tracker, task_id, tracker.task(task_id).resume())
