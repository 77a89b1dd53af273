"""What reports of work do to a task: steps, tool calls and prompts."""

from typing import Any

from taskwarden.core.change import Change
from taskwarden.core.events import Checkpoint, Plan, Prompt, ToolCall, ToolStart
from taskwarden.core.loops import rules as loops
from taskwarden.core.loops.rules import start_afresh
from taskwarden.core.states import BUSY, AlertType
from taskwarden.core.task import Step
from taskwarden.text.clean import line
from taskwarden.text.shell import sleeps_in

_KEPT_TOOLS = 6
# A denied call never reports its end, so the set of open ones needs a bound.
_MAX_OPEN_CALLS = 50
_UNRECORDED = ("_hash", "_id", "waits")


def checkpoint(change: Change, event: Checkpoint) -> None:
    task = change.task
    change.keep(event)
    change.work()
    if not task.running:
        return
    steps, index = list(task.steps), task.step_index(event.step)
    task.last_step, task.last_note = event.step if index is None else steps[index].name, event.note
    done = Step(event.step, event.status).done
    task.last_done = event.step if done else task.last_done
    if index is not None:
        steps[index] = steps[index]._replace(status=event.status)
    elif done:
        start_afresh(change)
    _replan(change, steps)


def plan(change: Change, event: Plan) -> None:
    task = change.task
    steps = [Step(step) if isinstance(step, str) else step for step in event.steps]
    change.work()
    if not task.running or steps == task.steps:
        return
    for step in steps:
        if step not in task.steps and step.status != "pending":
            change.record(Checkpoint.kind, {"step": step.name, "status": step.status})
            task.last_step, task.last_note = step.name, ""
            task.last_done = step.name if step.done else task.last_done
    _replan(change, steps)


def _replan(change: Change, steps: list[Step]) -> None:
    done = change.task.steps_done
    change.task.steps = steps
    if change.task.steps_done > done:
        start_afresh(change)
    _report_progress(change)


def prompt(change: Change, event: Prompt) -> None:
    task, paced = change.task, loops.follows_a_pause(change)
    change.keep(event)
    task.prompts += 1
    change.work()
    if not (event.turn and task.running):
        return
    task.reply = ""
    task.unheard_since = task.unheard_since or event.at
    if not event.metadata:  # a person's
        # The first is the goal already, unless someone has given the task a better one.
        task.request = line(event.text, 200) if task.prompts > 1 else ""
        task.requested_at = task.unheard_since = event.at
        task.answered_away = "yes" if task.answered_away == "reply" else ""
    if event.routine:
        task.paced_call = task.paced_round = paced
    else:
        task.pace = 0
        start_afresh(change)


def tool_start(change: Change, event: ToolStart) -> None:
    task, paced = change.task, loops.follows_a_pause(change)
    change.work()
    if task.running:
        task.paced_call |= paced
        allowance = max(event.allowance, sleeps_in(event.args))
        task.open_calls = dict([*task.open_calls.items(), (event.call_id, allowance)][-_MAX_OPEN_CALLS:])
        task.last_tools = [*task.last_tools, call_summary(event.tool, event.args)][-_KEPT_TOOLS:]


def tool_call(change: Change, event: ToolCall) -> None:
    task = change.task
    excused, pacing = task.awaits_wake_up or change.paused, loops.pacing_of(change, event)
    change.record(event.kind, {k: v for k, v in event.details().items() if not k.endswith(_UNRECORDED)})
    task.calls += 1
    change.work()
    if not task.running:
        return
    if event.call_id in task.open_calls:
        task.open_calls = {call: asked for call, asked in task.open_calls.items() if call != event.call_id}
    else:
        task.last_tools = [*task.last_tools, call_summary(event.tool, event.args)][-_KEPT_TOOLS:]
    if task.state in BUSY and not excused:
        loops.add_call(change, event, pacing)
    _report_progress(change)


def _report_progress(change: Change) -> None:
    task = change.task
    if "progress" not in task.wanted and "progress" not in change.policy.wanted:
        return
    every = change.policy.progress_every if task.progress_every is None else task.progress_every
    if task.progress_at is None or change.at - task.progress_at >= every:
        task.progress_at = change.at
        change.alert(AlertType.PROGRESS, elapsed=change.at - task.created_at)


def call_summary(tool: str, args: Any) -> str:
    """One line for a call: the tool, and its first argument that is text."""
    values = args.values() if isinstance(args, dict) else args if isinstance(args, list) else [args]
    text = next((value for value in values if isinstance(value, str) and value), "")
    return line(f"{tool}: {text}" if text else tool, 120)
