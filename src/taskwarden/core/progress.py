"""What reports of work do to a task: steps, tool calls and prompts."""

from typing import Any

from taskwarden.core import loops
from taskwarden.core.change import Change
from taskwarden.core.events import Checkpoint, Plan, Prompt, ToolCall, ToolStart
from taskwarden.core.states import BUSY, AlertType, State
from taskwarden.core.task import Step
from taskwarden.messages import tasks as messages
from taskwarden.messages.words import Words
from taskwarden.text.clean import line

_KEPT_TOOLS = 6
# A denied call never reports its end, so the set of open ones needs a bound.
_MAX_OPEN_CALLS = 50
_EVIDENCE: dict[loops.LoopKind, Words] = {
    "repeat": messages.REPEAT,
    "cycle": messages.CYCLE,
    "errors": messages.ERRORS,
}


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
    change.keep(event)
    change.task.prompts += 1
    change.work()
    if event.turn and change.task.running:
        change.task.reply = ""
        start_afresh(change)


def tool_start(change: Change, event: ToolStart) -> None:
    task = change.task
    change.work()
    if task.running:
        task.open_calls = dict(
            [*task.open_calls.items(), (event.call_id, event.allowance)][-_MAX_OPEN_CALLS:]
        )
        task.last_tools = [*task.last_tools, call_summary(event.tool, event.args)][-_KEPT_TOOLS:]


def tool_call(change: Change, event: ToolCall) -> None:
    task = change.task
    polling = task.awaits_wake_up
    change.record(event.kind, {k: v for k, v in event.details().items() if not k.endswith(("_hash", "_id"))})
    task.calls += 1
    change.work()
    if not task.running:
        return
    if event.call_id in task.open_calls:
        task.open_calls = {call: asked for call, asked in task.open_calls.items() if call != event.call_id}
    else:
        task.last_tools = [*task.last_tools, call_summary(event.tool, event.args)][-_KEPT_TOOLS:]
    if task.state in BUSY and not polling:
        mark = loops.mark(event.input_hash or "", event.output_hash, event.error, event.batch_id)
        _look_for_loop(change, mark)
    _report_progress(change)


def start_afresh(change: Change) -> None:
    """Real progress, or a new turn: what it did before is no longer a loop."""
    change.task.marks, change.task.loop = [], ""
    if change.task.state == State.LOOPING:
        change.enter(State.WORKING)


def _look_for_loop(change: Change, mark: str) -> None:
    task = change.task
    task.marks = [*task.marks, mark][-loops.WINDOW :]
    if task.loop:
        if loops.moved_on(task.marks):
            start_afresh(change)
    elif loop := loops.find(task.marks):
        calls = " → ".join(task.last_tools[-(3 if loop.kind == "errors" else max(loop.length, 1)) :])
        task.loop = _EVIDENCE[loop.kind].say(
            change.policy.language, count=loop.count, length=loop.length, calls=calls
        )
        change.enter(State.LOOPING)
        change.alert(AlertType.LOOPING, task.loop)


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
