"""What happened in a stretch of time, by project."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from taskwarden.config.team import TeamSettings
from taskwarden.config.team_folders import FOLDER, find_folders
from taskwarden.core.links import TaskLink
from taskwarden.core.questions.question import Fate, Question, QuestionKind
from taskwarden.core.states import BAD_ENDINGS, TROUBLE, State, Status, condition
from taskwarden.core.task import Result, Task, handle
from taskwarden.messages.digest import STANDINGS
from taskwarden.messages.words import joined, say
from taskwarden.store import tasks
from taskwarden.store.questions import rows
from taskwarden.store.search.causes import error_line
from taskwarden.store.search.index import load_readable
from taskwarden.text.clean import clean, line
from taskwarden.usage import totals
from taskwarden.usage.totals import Spend
from taskwarden.warden import Warden

_MOST_TASKS, _MOST_COMMITS = 2000, 500
# git dates a commit to the second.
_COMMIT_SLACK = 1


class Item(NamedTuple):
    task_id: str
    name: str  # what to type for it: the task's handle, or a question's
    request: str
    said: str


class CommitLine(NamedTuple):
    hash: str
    subject: str


@dataclass
class Project:
    name: str  # empty for work that is in none
    waiting: list[Item] = field(default_factory=list)
    failed: list[Item] = field(default_factory=list)
    finished: list[Item] = field(default_factory=list)
    commits: list[CommitLine] = field(default_factory=list)
    running: int = 0
    waited: float = 0  # seconds in which its tasks stood still for an answer
    spend: Spend | None = None


def gather(warden: Warden, since: float) -> list[Project]:
    """Those that need a person first."""
    db, now, projects = warden.db, warden.now(), dict[str, Project]()

    def project(name: str) -> Project:
        return projects.setdefault(name, Project(name))

    found, asked = _tasks(warden, since), rows.waited_since(db, since)
    open_ones = [question for question in asked if question.fate_at(now) == Fate.OPEN]
    for task in _latest(found.values()):
        if not any(question.task_id == task.id and not question.checkout for question in open_ones):
            _sort_in(warden, project(task.place.get("project", "")), task, since)
    waits = defaultdict[tuple[str, str], list[tuple[float, float]]](list)
    for question in asked:
        asker = (
            None if question.checkout else found.get(question.task_id) or load_readable(db, question.task_id)
        )
        name = asker.place.get("project", "") if asker else os.path.basename(question.checkout)
        if question in open_ones:
            request = _request(asker) if asker else question.task_id
            project(name).waiting.append(Item(question.task_id, question.handle, request, _gist(question)))
        if not asker or asker.running or question.fate != Fate.OPEN:  # a headless run did not stay to wait
            waits[name, question.task_id].append((max(question.asked_at, since), question.closed_at or now))
    for (name, _), spans in waits.items():
        project(name).waited += _covered(spans)
    for (name,), spend in totals.grouped(db, ["project"], since).items():
        project(name).spend = spend
    for name, checkout, spans in _checkouts(found.values(), warden.host, now):
        project(name).commits += _commits(warden, checkout, since, spans)
    return sorted(filter(_has_news, projects.values()), key=_urgency)


def _tasks(warden: Warden, since: float) -> dict[str, Task]:
    """Newest first, without what lives inside another task."""
    sql = "SELECT id, body FROM tasks WHERE {} ORDER BY active_at DESC LIMIT ?"
    found = warden.db.execute(sql.format("status = 'running'"), (_MOST_TASKS,))
    found += warden.db.execute(sql.format("ended_at >= ?"), (since, _MOST_TASKS))
    return {task.id: task for task in tasks.readable(found) if not (task.bound or task.dormant)}


def _latest(found: Iterable[Task]) -> Iterable[Task]:
    """Of the attempts at a team's task, only the last."""
    kept: dict[object, Task] = {}
    for task in found:
        card = task.links.get(TaskLink.TEAM_TASK)
        key = (task.place.get("checkout"), card) if card else task.id
        if key not in kept or task.created_at > kept[key].created_at:
            kept[key] = task
    return kept.values()


def _sort_in(warden: Warden, project: Project, task: Task, since: float) -> None:
    def item(said: str) -> Item:
        return Item(
            task.id, task.links.get(TaskLink.TEAM_TASK) or handle(task.id), _request(task), line(said, 300)
        )

    stopped = task.links.get(TaskLink.OVER_BUDGET)
    if result := task.result:
        if task.status in BAD_ENDINGS or (task.status == Status.CANCELLED and stopped):
            project.failed.append(item(_why_ended(task, result)))
        elif task.status == Status.COMPLETED:
            project.finished.append(
                item(task.reply or (_last_words(result.output) if task.supervised else result.output))
            )
    elif stopped:  # a phone has room only for what to do
        command = stopped[stopped.rfind("taskwarden") :]
        project.waiting.append(item(joined(": ", (STANDINGS["over_budget"].say(), command))))
    elif (standing := condition(task)) in TROUBLE:
        project.waiting.append(item(joined(": ", (STANDINGS[standing].say(), task.reason))))
    elif task.state != State.IDLE and not _only_commands_remain(warden, task):
        project.running += 1
    elif task.reply and task.active_at >= since:
        project.finished.append(item(task.reply))


def _why_ended(task: Task, result: Result) -> str:
    if task.status == Status.TIMEOUT:
        return joined(": ", (say("timed out"), error_line(task)))
    return error_line(task) if task.status == Status.FAILED else result.output


def _last_words(output: str) -> str:
    """A command's output ends with what matters, unless that is our own answer to its report."""
    lines = output.strip().split("\n") if "\n" in output else [output]
    return next((one for one in reversed(lines) if not one.startswith('{"ok": ')), "")


def _only_commands_remain(warden: Warden, task: Task) -> bool:
    """It has replied, and left something running, such as a server."""
    if task.state != State.WAITING or not task.reply or task.awaits_wake_up:
        return False
    children = warden.reader.children(task.id, running=True)
    return bool(children) and all(child.agent.endswith(":shell") for child in children)


def _request(task: Task) -> str:
    return line(task.request or task.goal, 200)


def _gist(question: Question) -> str:
    """A question in prose is the end of its reply."""
    if question.kind != QuestionKind.REPLY:
        return line(question.text, 300)
    return line(question.text.strip().rpartition("\n\n")[2][-1000:], 300)


def _covered(spans: Iterable[tuple[float, float]]) -> float:
    """Time in which several questions were open counts once."""
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total


def _checkouts(
    found: Iterable[Task], host: str, now: float
) -> list[tuple[str, str, list[tuple[float, float]]]]:
    """Each with its project's name, and the times in which tasks worked there."""
    spans = defaultdict[tuple[str, str], list[tuple[float, float]]](list)
    for task in found:
        if task.host == host and "checkout" in task.place:
            end = task.result.at if task.result else task.active_at if task.state == State.IDLE else now
            spans[task.place.get("project", ""), task.place["checkout"]].append((task.created_at, end))
    return [(*key, own) for key, own in spans.items()]


def _commits(
    warden: Warden, checkout: str, since: float, spans: Sequence[tuple[float, float]]
) -> list[CommitLine]:
    command = ["git", "-C", checkout, "log", "--exclude=taskwarden/*", "--branches", "--no-merges"]
    command += ["--no-show-signature", "--encoding=UTF-8"]
    command += [f"--max-age={max(int(since), 0)}", f"-{_MOST_COMMITS}", "--format=%ct %h %s"]
    if os.path.isdir(os.path.join(checkout, FOLDER)):
        folders = find_folders(Path(checkout), warden.settings.section(TeamSettings))
        records = (FOLDER, *folders.all_questions)
        command += ["--full-history", "--", ".", *(f":(exclude,literal){folder}" for folder in records)]
    env = {name: value for name, value in warden.settings.env.items() if not name.startswith("GIT_")}
    with suppress(OSError, subprocess.TimeoutExpired, ValueError):
        printed = subprocess.run(
            command, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=10
        ).stdout
        logged = (f"{row} ".split(" ", 2) for row in printed.decode(errors="replace").split("\n") if row)
        return [
            CommitLine(short, line(clean(subject, 200), 200))
            for at, short, subject in logged
            if any(start - _COMMIT_SLACK <= int(at) <= end for start, end in spans)
        ]
    return []


def _has_news(project: Project) -> bool:
    return any(
        (project.waiting, project.failed, project.finished, project.commits, project.running, project.spend)
    )


def _urgency(project: Project) -> tuple[object, ...]:
    cost = (project.spend and project.spend.cost_usd) or 0
    return not project.waiting, not project.failed, -len(project.finished), -cost, project.name
