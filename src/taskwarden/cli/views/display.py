"""Tasks as a person at a terminal sees them. Agent text goes in as Text, never as markup."""

import json
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from rich.cells import cell_len
from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from taskwarden.core.effects import HistoryLine
from taskwarden.core.progress import call_summary
from taskwarden.core.states import Kind, Status
from taskwarden.core.task import Task, handle, place_of
from taskwarden.formats import replies
from taskwarden.messages.places import where
from taskwarden.messages.spending import BY_LIST_PRICE, ESTIMATE
from taskwarden.messages.words import Language, Words
from taskwarden.store.summaries import Summary
from taskwarden.text import amounts
from taskwarden.text.clean import line, plain
from taskwarden.text.dates import iso
from taskwarden.text.durations import span
from taskwarden.usage import totals
from taskwarden.usage.budgets.showing import budget_line
from taskwarden.usage.totals import Spend
from taskwarden.warden import Warden

STYLES = {
    **dict.fromkeys(("working", "completed", "recovered"), "green"),
    **dict.fromkeys(("stalled", "stale", "looping", "needs_input", "rate_limited"), "bold yellow"),
    **dict.fromkeys(("failed", "timeout", "api_error"), "bold red"),
    **dict.fromkeys(("idle", "paused", "cancelled"), "dim"),
    "waiting": "cyan",
}

_NONE: Mapping[str, Any] = MappingProxyType({})
NO_MATCH = Words("No task matches.")
_FOLDED = Words("└ background commands: {count}, {running} running")


def console() -> Console:
    return Console(markup=False, emoji=False, highlight=False)


def text(value: object, style: str = "") -> Text:
    return Text(plain(str(value)), style)


def badge(task: Task | Summary) -> Text:
    word = str(task.state) if task.status == Status.RUNNING else task.status
    return text(word, STYLES.get(word, ""))


def table(*columns: str) -> Table:
    return Table(*columns, box=None, pad_edge=False, header_style="dim")


def _pairs(rows: Sequence[tuple[str, object]]) -> None:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for name, value in rows:
        if value not in (None, "", [], {}):
            shown = json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
            grid.add_row(text(name), shown if isinstance(shown, Text) else text(shown))
    console().print(grid)


def fields(data: Any) -> None:
    """Any reply, as names and values."""
    for item in data if isinstance(data, list) else [data]:
        _pairs(
            [(key.replace("_", " "), value) for key, value in item.items() if key != "ok"] or [("ok", "done")]
        )


def task_table(
    found: Sequence[Summary],
    now: float,
    width: int,
    language: Language = "en",
    spend: Mapping[str, Spend] = _NONE,
    commands: Mapping[str, Sequence[Summary]] = _NONE,
) -> Table:
    # Ids are there to be copied, so long ones go below the goal rather than being cut or crowding it out.
    beside = all(cell_len(handle(task.id)) <= width // 3 for task in found)
    view = table()
    if beside:
        view.add_column("ID", no_wrap=True)
    view.add_column("STATE", no_wrap=True)
    for heading in ("DONE", "QUIET", *["COST"] * bool(spend)):
        view.add_column(heading, justify="right", no_wrap=True)
    view.add_column("GOAL" if beside else "GOAL AND ID", ratio=1)
    view.expand = True
    for task in found:
        quiet = span(max(0, round(now - task.active_at))) if task.status == Status.RUNNING else ""
        done = f"{task.progress_pct}%" if task.progress_pct else ""
        cost = [spend[task.id].brief() if task.id in spend else ""] * bool(spend)
        lines = [Text(line(task.place.get("request") or task.goal, 200), no_wrap=True)]
        whole_id = "" if beside and handle(task.id) == task.id else plain(task.id)
        if below := "  ".join(filter(None, (where(task.place, language), whole_id))):
            lines.append(Text(below, "dim", overflow="fold"))
        if own := commands.get(task.id):
            running = sum(command.status == Status.RUNNING for command in own)
            lines.append(Text(_FOLDED.say(language, count=len(own), running=running), "dim", no_wrap=True))
        view.add_row(*[text(handle(task.id))] * beside, badge(task), done, quiet, *cost, Group(*lines))
    return view


def task_list(
    found: Sequence[Summary],
    now: float,
    language: Language = "en",
    spend: Mapping[str, Spend] = _NONE,
    commands: Mapping[str, Sequence[Summary]] = _NONE,
) -> None:
    screen = console()
    empty = (
        "No tasks. Start one with `taskwarden run -- COMMAND`, or track your agents with `taskwarden setup`."
    )
    screen.print(task_table(found, now, screen.width, language, spend, commands) if found else empty)
    if spend:
        screen.print(ESTIMATE.say(language), style="dim")


def status(task: Task, warden: Warden) -> None:
    def when(at: float) -> str:
        stamp = iso(at, warden.settings.zone)
        return f"{stamp[:10]} {stamp[11:19]} {stamp[26:]}"

    steps = [f"{'✓' if step.done else '·'} {step.name} ({step.status})" for step in task.steps]
    rows: list[tuple[str, object]] = [
        *(("task", task.id), ("goal", task.goal), ("agent", task.agent), ("parent", task.parent_id)),
        ("handle", "" if handle(task.id) == task.id else handle(task.id)),
        ("request", "" if task.request == line(task.goal, 200) else task.request),
        ("where", where(place_of(task), warden.settings.language)),
        *(("state", badge(task)), ("opened", when(task.created_at)), ("steps", "\n".join(steps))),
    ]
    if result := task.result:
        rows += [
            ("ended", f"{when(result.at)}, after {span(result.duration_ms / 1000)}"),
            ("last step", result.last_step),
        ]
        rows += [
            ("last calls", "\n".join(result.last_tools)),
            ("result", result.output),
            ("next", result.advice),
        ]
    else:
        rows += [("why", task.reason), ("until", task.until and when(task.until))]
        rows += [("quiet for", span(warden.now() - task.active_at)), ("last step", task.last_step)]
        rows += [("last calls", "\n".join(task.last_tools[-3:])), ("reply", task.reply)]
        rows += [("muted", "yes" if task.muted_until > warden.now() else "")]
    if spend := totals.of_task(warden.db, task.id):
        tokens = "" if spend.cost_usd is None or not spend.tokens else f", {amounts.tokens(spend.tokens)}"
        rows.append(("cost", f"{spend.brief()}{tokens} ({BY_LIST_PRICE.say(warden.settings.language)})"))
    _pairs([*rows, ("budget", budget_line(warden, task))])
    if task.questions:
        from taskwarden.answers import giving
        from taskwarden.cli.views import questions

        if asked := giving.listed(warden, task.id):
            console().print()
            questions.show(warden, asked)


def trace(task: Task, history: Sequence[HistoryLine], warden: Warden) -> None:
    status(task, warden)
    view = table()
    view.add_column("TIME", no_wrap=True, style="dim")
    view.add_column("EVENT", no_wrap=True)
    view.add_column("", overflow="fold")
    for record in history:
        data = record.data
        kind = str({"alert": data.get("type"), "result": data.get("status")}.get(record.kind) or record.kind)
        stamp = iso(record.at, warden.settings.zone)
        style = "red" if data.get("error") else STYLES.get(kind, "")
        label = f"alert {kind}" if record.kind == Kind.ALERT else kind
        view.add_row(f"{stamp[5:10]} {stamp[11:19]}", text(label, style), text(_words(task, record)))
    console().print(Text(), view)


def _words(task: Task, record: HistoryLine) -> str:
    data = record.data
    if record.kind == Kind.OPEN:
        return ""  # the goal stands just above
    if record.kind == Kind.TOOL_CALL:
        call = call_summary(str(data.get("tool", "")), data.get("args"))
        return line(f"{call} → {data['result']}" if data.get("result") else call, 200)
    about = data.get("text")
    if record.kind == Kind.ANSWER:
        about = (
            f"{data['action']} by {data.get('by')} ({data.get('via')})"
            if "action" in data
            else data.get("fate")
        )
    if record.kind == Kind.CHECKPOINT:
        index = task.step_index(step := str(data.get("step", "")))
        about = f"{step if index is None else task.steps[index].name} ({data.get('status')})"
    return line(" ".join(map(str, filter(None, (about, replies.detail(record))))), 200)
