"""One frame of `top`: the dashboard's first screen, in text."""

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from taskwarden.cli.views.display import STYLES, table, text
from taskwarden.core.states import condition
from taskwarden.core.task import Task
from taskwarden.messages import dashboard as messages
from taskwarden.store.overview import Overview, overview
from taskwarden.text.clean import line
from taskwarden.warden import Warden
from taskwarden.web.health import Health, check
from taskwarden.web.wording import Wording

_BAR = 6
_WIDE = 110


def frame(warden: Warden, screen: Console, height: int = 10_000) -> RenderableType:
    wording = Wording(warden.settings.language, warden.settings.zone, warden.now())
    view = overview(warden.db, wording.now)
    heading = Text("\n").join(_heading(view, check(warden), wording))
    parts: list[RenderableType] = [*heading.wrap(screen, screen.width), Text()]
    room = height - len(parts) - 2
    # Trouble takes two lines for each task, and may take two thirds of the screen.
    if troubled := [*view.trouble, *view.unseen][: max(room // 3, 1)]:
        parts += [_trouble(troubled, wording), Text()]
        room -= 2 * len(troubled) + 1
    shown = view.tree[: max(room, 0)]
    if shown:
        parts.append(_running(shown, wording, screen.width))
    if view.running_count > len(shown):
        parts.append(text(wording.say(messages.MORE, n=view.running_count - len(shown)), "dim"))
    elif not shown:
        parts.append(text(wording.say(messages.NOTHING_RUNS) + ": taskwarden run -- COMMAND", "dim"))
    return Group(*parts)


def _heading(view: Overview, health: Health, wording: Wording) -> list[Text]:
    counts = (
        wording.say(messages.RUNNING_COUNT, n=view.running_count),
        wording.say(messages.COMPLETED_COUNT, n=view.completed_count),
        wording.clock(wording.now),
    )
    verdict, tone = wording.verdict(view.trouble_count + view.unseen_count, health)
    style = {"good": "bold green", "warn": "bold yellow", "bad": "bold red"}[tone]
    lines = [Text("  ").join([text(verdict, style), text(" · ".join(counts), "dim")])]
    return lines + [text(f"{problem} {remedy}", "red") for problem, remedy in wording.problems(health)]


def _state(task: Task, wording: Wording) -> Text:
    return text(wording.label(condition(task)), STYLES.get(condition(task), ""))


def _trouble(troubled: list[Task], wording: Wording) -> Table:
    view = Table.grid(padding=(0, 2), expand=True)
    view.add_column(no_wrap=True, min_width=12)
    view.add_column(no_wrap=True, ratio=1)
    view.add_column(no_wrap=True, justify="right")
    for task in troubled:
        at = task.result.at if task.result else task.active_at
        view.add_row(_state(task, wording), text(line(task.goal, 200), "bold"), wording.ago(at))
        view.add_row("", Text.assemble((f"{line(task.id, 60)}  ", "dim"), line(wording.why(task), 200)))
    return view


def _running(tree: list[tuple[int, Task]], wording: Wording, width: int) -> Table:
    view = table()
    view.expand = True
    view.add_column(wording.say(messages.STATE).upper(), no_wrap=True, min_width=12)
    view.add_column(wording.say(messages.GOAL).upper(), no_wrap=True, ratio=1)
    view.add_column(wording.say(messages.ID).upper(), no_wrap=True, max_width=width // 6, style="dim")
    view.add_column(wording.say(messages.STEPS).upper(), no_wrap=True)
    view.add_column(wording.say(messages.QUIET).upper(), no_wrap=True, justify="right")
    for depth, task in tree:
        goal = Text.assemble(("  " * min(depth - 1, 5) + "└ " * bool(depth), "dim"), line(task.goal, 200))
        if width >= _WIDE:
            goal += text(f"  {line(wording.doing(task), 200)}", "dim")
        filled = _BAR * task.progress_pct // 100
        bar = Text.assemble(("━" * filled, "green"), ("─" * (_BAR - filled), "dim"))
        steps = bar + f" {task.steps_done}/{len(task.steps)}" if task.steps else Text()
        view.add_row(_state(task, wording), goal, text(task.id), steps, wording.since(task.active_at))
    return view
