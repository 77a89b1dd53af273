"""Tasks as a person at a terminal sees them. Agent text goes in as Text, never as markup."""

import json
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from rich.cells import cell_len
from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from taskwarden.cli.views.labels import OVER_BUDGET, field, label
from taskwarden.core.effects import HistoryLine
from taskwarden.core.progress import call_summary
from taskwarden.core.states import Kind, Status
from taskwarden.core.task import Task, handle, place_of
from taskwarden.formats import replies
from taskwarden.messages.answers import FATES
from taskwarden.messages.dashboard import ANSWERED, WAKE_REASONS
from taskwarden.messages.places import where
from taskwarden.messages.spending import BY_LIST_PRICE, ESTIMATE
from taskwarden.messages.words import Language, Words, say, worded
from taskwarden.store.overview import is_stopped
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
    **dict.fromkeys(("failed", "timeout", "api_error", OVER_BUDGET), "bold red"),
    **dict.fromkeys(("idle", "paused", "cancelled"), "dim"),
    "waiting": "cyan",
}

_NONE: Mapping[str, Any] = MappingProxyType({})
_ABOUT_WAKING = (Kind.WAKE, Kind.RECOVERY_PLANNED, Kind.RECOVERY_DROPPED)
NO_MATCH = Words("No task matches.")
_FOLDED = Words("└ background commands: {count}, {running} running")


def console() -> Console:
    return Console(markup=False, emoji=False, highlight=False)


def text(value: object, style: str = "") -> Text:
    return Text(plain(worded(str(value))), style)


def badge(task: Task | Summary, *, stopped: bool = False) -> Text:
    """One that is `stopped` for its budget is idle, but not by choice."""
    word = OVER_BUDGET if stopped else str(task.state) if task.status == Status.RUNNING else task.status
    return text(label(word), STYLES.get(word, ""))


def table(*columns: str) -> Table:
    return Table(*columns, box=None, pad_edge=False, header_style="dim")


def pairs(rows: Sequence[tuple[str, object]]) -> None:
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
        pairs(
            [field(key, value) for key, value in item.items() if key != "ok"] or [(say("ok"), label("done"))]
        )


def task_table(
    found: Sequence[Summary],
    now: float,
    width: int,
    language: Language = "en",
    spend: Mapping[str, Spend] = _NONE,
    commands: Mapping[str, Sequence[Summary]] = _NONE,
    stopped: Collection[str] = (),
) -> Table:
    # Ids are there to be copied, so long ones go below the goal rather than being cut or crowding it out.
    beside = all(cell_len(handle(task.id)) <= width // 3 for task in found)
    view = table()
    if beside:
        view.add_column("ID", no_wrap=True)
    view.add_column(say("STATE"), no_wrap=True)
    for heading in (say("DONE"), say("QUIET"), *[say("COST")] * bool(spend)):
        view.add_column(heading, justify="right", no_wrap=True)
    view.add_column(say("GOAL") if beside else say("GOAL AND ID"), ratio=1)
    view.expand = True
    for task in found:
        quiet = span(max(0, round(now - task.active_at)), language) if task.status == Status.RUNNING else ""
        done = f"{task.progress_pct}%" if task.progress_pct else ""
        cost = [spend[task.id].brief() if task.id in spend else ""] * bool(spend)
        lines = [Text(line(task.place.get("request") or task.goal, 200), no_wrap=True)]
        whole_id = "" if beside and handle(task.id) == task.id else plain(task.id)
        if below := "  ".join(filter(None, (where(task.place, language), whole_id))):
            lines.append(Text(below, "dim", overflow="fold"))
        if own := commands.get(task.id):
            running = sum(command.status == Status.RUNNING for command in own)
            lines.append(Text(_FOLDED.say(language, count=len(own), running=running), "dim", no_wrap=True))
        state = badge(task, stopped=task.id in stopped)
        view.add_row(*[text(handle(task.id))] * beside, state, done, quiet, *cost, Group(*lines))
    return view


def task_list(
    found: Sequence[Summary],
    now: float,
    language: Language = "en",
    spend: Mapping[str, Spend] = _NONE,
    commands: Mapping[str, Sequence[Summary]] = _NONE,
    stopped: Collection[str] = (),
) -> None:
    screen = console()
    empty = say(
        "No tasks. Start one with `taskwarden run -- COMMAND`, or track your agents with `taskwarden setup`."
    )
    screen.print(task_table(found, now, screen.width, language, spend, commands, stopped) if found else empty)
    if spend:
        screen.print(ESTIMATE.say(language), style="dim")


def status(task: Task, warden: Warden) -> None:
    def when(at: float) -> str:
        stamp = iso(at, warden.settings.zone)
        return f"{stamp[:10]} {stamp[11:19]} {stamp[26:]}"

    language = warden.settings.language
    steps = [f"{'✓' if step.done else '·'} {step.name} ({label(step.status)})" for step in task.steps]
    rows: list[tuple[str, object]] = [
        (say("task"), task.id),
        (say("goal"), task.goal),
        (say("agent"), task.agent),
        (say("parent"), task.parent_id),
        (say("handle"), "" if handle(task.id) == task.id else handle(task.id)),
        (say("request"), "" if task.request == line(task.goal, 200) else task.request),
        (say("where"), where(place_of(task), language)),
        (say("state"), badge(task, stopped=is_stopped(task))),
        (say("opened"), when(task.created_at)),
        (say("steps"), "\n".join(steps)),
    ]
    if result := task.result:
        took = span(result.duration_ms / 1000, language)
        rows += [
            (say("ended"), say("{time}, after {span}", time=when(result.at), span=took)),
            (say("last step"), result.last_step),
            (say("last calls"), "\n".join(result.last_tools)),
            (say("result"), result.output),
            (say("next"), result.advice),
        ]
    else:
        rows += [(say("why"), task.reason), (say("until"), task.until and when(task.until))]
        rows += [
            (say("quiet for"), span(warden.now() - task.active_at, language)),
            (say("last step"), task.last_step),
        ]
        rows += [(say("last calls"), "\n".join(task.last_tools[-3:])), (say("reply"), task.reply)]
        rows += [(say("muted"), say("yes") if task.muted_until > warden.now() else "")]
    if spend := totals.of_task(warden.db, task.id):
        tokens = "" if spend.cost_usd is None or not spend.tokens else f", {amounts.tokens(spend.tokens)}"
        rows.append((say("cost"), f"{spend.brief()}{tokens} ({BY_LIST_PRICE.say(language)})"))
    pairs([*rows, (say("budget"), budget_line(warden, task))])
    if task.questions:
        from taskwarden.answers import giving
        from taskwarden.cli.views import questions

        if asked := giving.listed(warden, task.id):
            console().print()
            questions.show(warden, asked)


def trace(task: Task, history: Sequence[HistoryLine], warden: Warden) -> None:
    status(task, warden)
    view = table()
    view.add_column(say("TIME"), no_wrap=True, style="dim")
    view.add_column(say("EVENT"), no_wrap=True)
    view.add_column("", overflow="fold")
    for record in history:
        data = record.data
        kind = str({"alert": data.get("type"), "result": data.get("status")}.get(record.kind) or record.kind)
        stamp = iso(record.at, warden.settings.zone)
        style = "red" if data.get("error") else STYLES.get(kind, "")
        event = say("alert {type}", type=label(kind)) if record.kind == Kind.ALERT else label(kind)
        view.add_row(f"{stamp[5:10]} {stamp[11:19]}", text(event, style), text(_words(task, record)))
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
        words = ANSWERED.get(data.get("action", "")) or FATES.get(data.get("fate", ""), FATES["answered"])
        about = words.say(by=data.get("by"), via=label(str(data.get("via"))))
    if record.kind == Kind.CHECKPOINT:
        index = task.step_index(step := str(data.get("step", "")))
        about = f"{step if index is None else task.steps[index].name} ({label(str(data.get('status')))})"
    detail = replies.detail(record)
    if record.kind in _ABOUT_WAKING and detail in WAKE_REASONS:
        detail = WAKE_REASONS[detail].say()
    return line(" ".join(map(str, filter(None, (about, detail)))), 200)
