"""The answers about past tasks, for a person at a terminal."""

from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from taskwarden.cli.views.display import STYLES, console, table, text
from taskwarden.cli.views.labels import label
from taskwarden.core.states import Status
from taskwarden.messages.dashboard import MORE
from taskwarden.messages.places import where
from taskwarden.messages.words import current_language, say
from taskwarden.store.search import causes
from taskwarden.store.stats import percent
from taskwarden.text.clean import Json, line
from taskwarden.text.durations import span


def _entry(mark: Text, title: str, *details: tuple[str, str]) -> None:
    """A heading, and below it a labelled line for each detail that has a value."""
    screen, grid = console(), table()
    grid.show_header = False
    grid.add_column(style="dim", no_wrap=True, min_width=7)
    grid.add_column(overflow="fold")
    for name, value in details:
        if value:
            grid.add_row(text(name), text(line(value, 240)))
    # In cells, since Chinese has no spaces to break at and would move to the next line as a whole.
    heading = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    heading.add_row(mark, text(line(title, 160), "bold"))
    screen.print(heading)
    screen.print(Padding(grid, (0, 0, 1, 2), expand=False))


def _status(row: Json) -> Text:
    return text(label(row["status"]), STYLES.get(row["status"], ""))


def _minute(stamp: str) -> str:
    return stamp[:16].replace("T", " ")


def similar(runs: list[Json]) -> None:
    if not runs:
        console().print(say("No related task. Add --status all to look beyond the completed ones."))
    for run in runs:
        took = f", {span(run['duration_seconds'])}" if run["completed_at"] else ""
        _entry(
            text(f"{percent(run['similarity'])}  ") + _status(run),
            run["goal"],
            (say("task"), f"{run['task_id']} ({run['agent']}{took})"),
            (say("steps"), " → ".join(step["name"] for step in run["steps"])),
            (say("result"), run["result_summary"]),
        )


def search(answer: Json) -> None:
    for row in answer["tasks"]:
        title = row["request"] or row["goal"]
        place = {key: row[key] or "" for key in ("label", "project", "branch", "pane")}
        _entry(
            _status(row),
            title,
            (say("task"), f"{row['task_id']} ({row['agent']}, {_minute(row['created_at'])})"),
            (say("where"), where(place, current_language(), row["host"]) if any(place.values()) else ""),
            (label(row["found_in"]).removesuffix("_call"), "" if row["excerpt"] == title else row["excerpt"]),
        )
    if answer["more"]:
        console().print(say("Older tasks may match too: raise --limit, or add a word."), style="dim")
    elif not answer["tasks"]:
        console().print(say("No task mentions every word."))


def failures(answer: Json) -> None:
    screen, total = console(), answer["total_failed_tasks"]
    if not total:
        screen.print(say("No failures or timeouts."))
        return
    screen.print(
        say("{n} ended badly, {timeouts} of them by timing out.", n=total, timeouts=answer["timeouts"])
    )
    screen.print()
    for cause in answer["causes"]:
        latest, success, alike = cause["examples"][:1], cause["later_success"], cause["similar_success"]
        # A cause is stored in English, while its example's own line is in the reader's language.
        error = latest[0]["error"] if latest else ""
        share = say("{shown} of {n}", shown=cause["later_succeeded"], n=cause["count"])
        _entry(
            text(f"{cause['count']}×", "bold red"),
            causes.shown_name(causes.cause(error) if error else cause["cause"]),
            (
                say("steps"),
                ", ".join(f"{causes.shown_name(one['step'])} ×{one['count']}" for one in cause["steps"]),
            ),
            (say("agents"), ", ".join(f"{agent} ×{count}" for agent, count in cause["agents"].items())),
            *((say("latest"), f"{one['task_id']} ({_minute(one['at'])}): {one['goal']}") for one in latest),
            (say("later succeeded"), success and f"{share}; {success['task_id']}: {success['goal']}"),
            (say("similar, completed"), alike and f"{alike['task_id']}: {alike['goal']}"),
        )
    if answer["more_causes"]:
        screen.print(MORE.say(n=answer["more_causes"]), style="dim", end="\n\n")
    view = table(say("Count").upper(), say("Step").upper())
    view.columns[0].justify = "right"
    for pattern in answer["patterns"]:
        view.add_row(str(pattern["count"]), text(line(causes.shown_name(pattern["step"]), 120)))
    screen.print(view)
    if answer["more_patterns"]:
        screen.print(MORE.say(n=answer["more_patterns"]), style="dim")


def stats(answer: Json) -> None:
    view = table()
    view.add_column(say("Agent").upper(), overflow="fold")
    counts = (say("Tasks"), say("Success"), say("Failed"), label(Status.TIMEOUT), say("Stalls"))
    for name in (*counts, say("Median"), "P90"):
        view.add_column(name.upper(), justify="right", no_wrap=True)
    for row in answer["agents"]:
        view.add_row(
            text(line(row["agent"], 60)),
            str(row["total"]),
            "" if row["success_rate"] is None else percent(row["success_rate"]),
            *(str(row[key]) for key in ("failed", "timeout", "stalls")),
            *("" if row[key] is None else span(row[key]) for key in ("median_seconds", "p90_seconds")),
        )
    console().print(view if answer["agents"] else say("No tasks yet."))
