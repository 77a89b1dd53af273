"""Summing up an agent's notes and children: in full for `brief`, and in short for a wake-up."""

import shlex
from typing import Any, NamedTuple

from taskwarden.agents.base import ask_each
from taskwarden.config.settings import Settings
from taskwarden.core.links import TaskLink
from taskwarden.core.states import Status
from taskwarden.core.task import Step, Task
from taskwarden.core.wake.attempt import wake_state
from taskwarden.core.wake.state import WakeReason
from taskwarden.messages import wake as messages
from taskwarden.messages.words import Language, worded
from taskwarden.store.ledger import Ledger
from taskwarden.text.clean import line, plain

# Our prompts are known by this, and it keeps the text from starting with "!" or "/".
MARK = "[taskwarden"
_SHORT_LIST = 6


class Brief(NamedTuple):
    task: Task
    children: list[Task]
    awaited: list[Task]

    @property
    def subtasks(self) -> list[dict[str, str]]:
        """Steps and subtasks are one list; the notes add what was said about each."""
        notes = {subtask["id"]: subtask.get("note", "") for subtask in self.task.notes.get("subtasks", ())}
        return [
            {"id": step.name, "status": step.status}
            | ({"note": note} if (note := notes.get(step.name)) else {})
            for step in self.task.steps
        ]

    def data(self) -> dict[str, Any]:
        task, notes = self.task, self.task.notes
        return _row(task) | {
            "task": notes.get("task") or task.goal,
            "subtasks": self.subtasks,
            "windows": notes.get("windows", []),
            "next_action": notes.get("next_action", ""),
            "last_step": task.last_step,
            "children": [_row(child) for child in self.children],
            "awaited": [_row(other) for other in self.awaited],
        }

    def lines(self, language: Language | None = None, *, short: bool = False) -> list[str]:
        """The short form lists what is still open first, and only a few of each."""
        task, notes, width = self.task, self.task.notes, 160 if short else 5000
        subtasks = self.subtasks
        children = [child for child in self.children if child.id not in wake_state(task).awaited]
        if short:
            subtasks.sort(key=lambda subtask: Step("", subtask["status"]).done)
            children.sort(
                key=lambda child: (child.status in (Status.COMPLETED, Status.CANCELLED), -child.active_at)
            )
        lists = {
            messages.SUBTASKS.say(language, done=task.steps_done, total=len(task.steps)): [
                f"{s['id']} [{s['status']}] {s.get('note', '')}" for s in subtasks
            ],
            messages.AWAITED.say(language): [_summary(other, language) for other in self.awaited],
            messages.CHILDREN.say(language): [_summary(child, language) for child in children],
            messages.WINDOWS.say(language): notes.get("windows", []),
        }
        about = worded(notes.get("task") or task.goal, language)
        lines = [f"{messages.TASK.say(language)}: {line(about, 2 * width)}"] if about != task.id else []
        for heading, items in lists.items():
            shown = [line(item, width) for item in (items[:_SHORT_LIST] if short else items)]
            if len(items) > len(shown):
                shown.append(messages.MORE.say(language, count=len(items) - len(shown)))
            lines += [f"{heading}:", *(f"- {item}" for item in shown)] if shown else []
        if action := notes.get("next_action"):
            lines.append(f"{messages.NEXT_ACTION.say(language)}: {line(action, 5 * width)}")
        return lines


def read(ledger: Ledger, task: Task) -> Brief:
    awaited = filter(None, map(ledger.get, wake_state(task).awaited))
    return Brief(task, ledger.children(task.id), list(awaited))


def message(brief: Brief, settings: Settings, reason: WakeReason, detail: str, number: int) -> str:
    """The number sets it apart from the last one: Claude Code drops a repeated text."""
    task, language = brief.task, settings.language
    asked = "" if reason in ("loop", "error") else worded(detail, language)
    evidence = "" if asked else line(worded(detail, language), 500)
    words = asked or (messages.CHANGE_COURSE.say(language) if reason == "loop" else wake_state(task).message)
    headline = messages.HEADLINE.say(language, id=task.id, reason=messages.REASONS[reason].say(language))
    lines = [f"{MARK} #{number}] {headline} {words or messages.GO_ON.say(language)}", evidence]
    notes = brief.lines(language, short=True)
    return plain("\n".join(filter(None, [*lines, *notes, _closing(task, settings)])))


def _closing(task: Task, settings: Settings) -> str:
    """Where the rest is, and how an agent that no hook watches can show that it went on."""
    language, name = settings.language, shlex.quote(task.id)
    if own := ask_each(settings, lambda agent: agent.how_to_confirm(task, language)):
        return own[0]
    rest = messages.READ_BRIEF.say(language, command=f"taskwarden brief {name}")
    if TaskLink.SESSION_ID in task.links:
        return rest
    return f"{messages.REPORT.say(language, command=f'taskwarden heartbeat {name} --status working')} {rest}"


def _row(task: Task) -> dict[str, Any]:
    return {
        "task_id": task.id,
        "goal": worded(task.goal),
        "agent": task.agent,
        "status": task.status,
        "state": task.state if task.running else None,
        "output": task.result and worded(task.result.output),
    }


def _summary(task: Task, language: Language | None) -> str:
    said = worded(task.result.output if task.result else task.reason or task.last_step, language)
    state = task.state if task.running else task.status
    return f"{task.id} [{state}] {line(worded(task.goal, language), 60)}" + (f": {said}" if said else "")
