"""One frame of `top`: the dashboard's first screen, in text."""

from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from taskwarden.cli.views.display import STYLES, table, text
from taskwarden.core.task import Task, handle
from taskwarden.messages import dashboard as messages
from taskwarden.messages.spending import TO_RAISE
from taskwarden.messages.words import joined, say
from taskwarden.store.overview import Asked, Overview, is_stopped, overview
from taskwarden.text.clean import line
from taskwarden.usage import totals
from taskwarden.usage.budgets.limits import TODAY
from taskwarden.warden import Warden
from taskwarden.web import spending
from taskwarden.web.health import Health, check
from taskwarden.web.wording import Wording, shown_condition

_BAR = 6
_WIDE = 110
_ROOM_FOR_COST = 80


class Entry(NamedTuple):
    state: Text
    lines: list[Text]
    cells: list[Text | str]  # to the right of its first line


def frame(warden: Warden, screen: Console, height: int = 10_000) -> RenderableType:
    wording = Wording(warden.settings.language, warden.settings.zone, warden.now())
    view = overview(warden.db, wording.now, warden.host)
    today, roomy = spending.today(warden), screen.width >= _ROOM_FOR_COST
    costs = totals.of_tasks(warden.db, (task.id for _, task in view.tree)) if roomy else {}
    heading = Text("\n").join([*_heading(view, check(warden), wording), *_today(today, wording) * roomy])
    parts: list[RenderableType] = [*heading.wrap(screen, screen.width), Text()]
    room = height - len(parts) - 2
    needs = [_asked(one, wording) for one in view.asked]
    needs += [
        _trouble(task, spending.holding(warden, today.budget, task), wording)
        for task in (*view.trouble, *view.unseen)
    ]
    # What needs a person may take two thirds of the screen.
    if needs := _fitting(needs, 2 * room // 3 - bool(view.asked)) or needs[:1]:
        hint = [text(wording.say(messages.TO_ANSWER), "cyan")] * bool(view.asked)
        parts += [_needs_table(needs), *hint, Text()]
        room -= sum(len(entry.lines) for entry in needs) + len(hint) + 1
    asking = view.asking
    running = [_running(depth, task, wording, screen.width, task.id in asking) for depth, task in view.tree]
    if costs:
        for entry, (_, task) in zip(running, view.tree, strict=True):
            entry.cells.insert(-1, costs[task.id].brief() if task.id in costs else "")
    if shown := _fitting(running, room):
        parts.append(_running_table(shown, wording, screen.width, bool(costs)))
    if view.running_count > len(shown):
        parts.append(text(wording.say(messages.MORE, n=view.running_count - len(shown)), "dim"))
    elif not shown:
        parts.append(
            text(joined(": ", [wording.say(messages.NOTHING_RUNS), say("taskwarden run -- COMMAND")]), "dim")
        )
    return Group(*parts)


def _heading(view: Overview, health: Health, wording: Wording) -> list[Text]:
    counts = (
        wording.say(messages.RUNNING_COUNT, n=view.running_count),
        wording.say(messages.COMPLETED_COUNT, n=view.completed_count),
        wording.clock(wording.now),
    )
    verdict, tone = wording.verdict(view.needy, health)
    style = {"good": "bold green", "warn": "bold yellow", "bad": "bold red"}[tone]
    lines = [Text("  ").join([text(verdict, style), text(" · ".join(counts), "dim")])]
    return lines + [text(f"{problem} {remedy}", "red") for problem, remedy in wording.problems(health)]


def _today(today: spending.Today, wording: Wording) -> list[Text]:
    """One line, or none if nothing is known."""
    spend, budget, quotas = today
    said = []
    if spend and spend.cost_usd is None:
        said.append(text(wording.say(messages.TODAY_TOKENS, tokens=spend.brief()), "dim"))
    elif spend:
        said.append(text(wording.say(messages.TODAY, cost=spend.brief()), "dim"))
    if budget:
        used, style = budget.used or wording.say(messages.UNKNOWN), {"warn": "yellow", "bad": "red"}
        words = wording.say(messages.DAY_BUDGET, used=used, limit=budget.standing.limit)
        said.append(text(words, style.get(budget.tone, "dim")))
    for agent, (window, share, *_) in quotas:
        words = wording.say(messages.QUOTA, agent=agent, window=window, percent=int(100 * share + 1e-9))
        said.append(text(words, "dim"))
    return [text(" · ", "dim").join(said)] if said else []


def _state(task: Task, wording: Wording) -> Text:
    name = shown_condition(task)
    return text(wording.label(name), "bold red" if is_stopped(task) else STYLES.get(name, ""))


def _fitting(entries: list[Entry], room: int) -> list[Entry]:
    return entries[: bisect_right([*accumulate(len(entry.lines) for entry in entries)], room)]


def _about(task_id: str, place: str) -> Text:
    return text("  ".join(filter(None, (line(handle(task_id), 60), place))), "dim")


def _asked(asked: Asked, wording: Wording) -> Entry:
    question, task = asked
    lines = [text(line(wording.request(task), 200), "bold")] if task else []
    lines += [
        Text.assemble((f"{question.handle}  ", "yellow"), line(question.text, 200)),
        _about(question.task_id, wording.where(task) if task else line(question.checkout, 200)),
    ]
    label = text(wording.label(f"asks_{question.kind}"), STYLES["needs_input"])
    return Entry(label, lines, [wording.ago(question.asked_at)])


def _trouble(task: Task, held: spending.Budget | None, wording: Wording) -> Entry:
    why, place = text(line(wording.why(task), 200)), wording.where(task)
    lines = [why, _about(task.id, place)] if place else [Text("  ").join([_about(task.id, ""), why])]
    if held:
        name = handle(held.task.id) if held.task else TODAY
        lines.append(text(wording.say(TO_RAISE, id=name, amount=held.standing.doubled), "cyan"))
    title, at = line(wording.request(task), 200), task.result.at if task.result else task.active_at
    return Entry(_state(task, wording), [text(title, "bold"), *lines], [wording.ago(at)])


def _running(depth: int, task: Task, wording: Wording, width: int, asks: bool) -> Entry:
    branch = "  " * min(depth - 1, 5) + "└ " * bool(depth)
    title = Text.assemble((branch, "dim"), line(wording.request(task), 200))
    if width >= _WIDE and not asks:
        title += text(f"  {line(wording.doing(task), 200)}", "dim")
    below = () if asks else ((line(wording.reply(task), 200), "green"), (wording.where(task), "dim"))
    lines = [title, *(text(" " * len(branch) + words, style) for words, style in below if words)]
    filled = _BAR * task.progress_pct // 100
    bar = Text.assemble(("━" * filled, "green"), ("─" * (_BAR - filled), "dim"))
    steps = bar + f" {task.steps_done}/{len(task.steps)}" if task.steps else Text()
    return Entry(_state(task, wording), lines, [text(handle(task.id)), steps, wording.since(task.active_at)])


def _needs_table(entries: list[Entry]) -> Table:
    view = Table.grid(padding=(0, 2), expand=True)
    view.add_column(no_wrap=True, min_width=12)
    view.add_column(no_wrap=True, ratio=1)
    view.add_column(no_wrap=True, justify="right")
    return _filled(view, entries)


def _running_table(entries: list[Entry], wording: Wording, width: int, costs: bool) -> Table:
    view = table()
    view.expand = True
    view.add_column(wording.say(messages.STATE).upper(), no_wrap=True, min_width=12)
    view.add_column(wording.say(messages.GOAL).upper(), no_wrap=True, ratio=1)
    view.add_column(wording.say(messages.ID).upper(), no_wrap=True, max_width=width // 6, style="dim")
    view.add_column(wording.say(messages.STEPS).upper(), no_wrap=True)
    if costs:
        view.add_column(wording.say(messages.COST).upper(), no_wrap=True, justify="right")
    view.add_column(wording.say(messages.QUIET).upper(), no_wrap=True, justify="right")
    return _filled(view, entries)


def _filled(view: Table, entries: list[Entry]) -> Table:
    for state, lines, cells in entries:
        view.add_row(state, Group(*lines), *cells)
    return view
