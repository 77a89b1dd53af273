"""The answers about past tasks, for a person at a terminal."""

from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from taskwarden.cli.views.display import STYLES, console, table, text
from taskwarden.messages.places import where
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
    return text(row["status"], STYLES.get(row["status"], ""))


def _minute(stamp: str) -> str:
    return stamp[:16].replace("T", " ")


def similar(runs: list[Json]) -> None:
    if not runs:
        console().print("No related task. Add --status all to look beyond the completed ones.")
    for run in runs:
        took = f", {span(run['duration_seconds'])}" if run["completed_at"] else ""
        _entry(
            text(f"{run['similarity']:.0%}  ") + _status(run),
            run["goal"],
            ("task", f"{run['task_id']} ({run['agent']}{took})"),
            ("steps", " → ".join(step["name"] for step in run["steps"])),
            ("result", run["result_summary"]),
        )


def search(answer: Json) -> None:
    for row in answer["tasks"]:
        title = row["request"] or row["goal"]
        place = {key: row[key] or "" for key in ("label", "project", "branch", "pane")}
        _entry(
            _status(row),
            title,
            ("task", f"{row['task_id']} ({row['agent']}, {_minute(row['created_at'])})"),
            ("where", where(place, "en", row["host"]) if any(place.values()) else ""),
            (row["found_in"].replace("_call", ""), "" if row["excerpt"] == title else row["excerpt"]),
        )
    if answer["more"]:
        console().print("Older tasks may match too: raise --limit, or add a word.", style="dim")
    elif not answer["tasks"]:
        console().print("No task mentions every word.")


def failures(answer: Json) -> None:
    screen = console()
    if not answer["total_failed_tasks"]:
        screen.print("No failures or timeouts.")
        return
    screen.print(f"{answer['total_failed_tasks']} ended badly, {answer['timeouts']} of them by timing out.\n")
    for cause in answer["causes"]:
        latest, success = cause["examples"][0], cause["later_success"]
        _entry(
            text(f"{cause['count']}×", "bold red"),
            cause["cause"],
            ("steps", ", ".join(f"{step['step']} ×{step['count']}" for step in cause["steps"])),
            ("agents", ", ".join(f"{agent} ×{count}" for agent, count in cause["agents"].items())),
            ("latest", f"{latest['task_id']} ({_minute(cause['last_seen'])}): {latest['goal']}"),
            ("worked", success and f"{success['task_id']}: {success['goal']}"),
        )
    view = table("COUNT", "STEP")
    view.columns[0].justify = "right"
    for pattern in answer["patterns"]:
        view.add_row(str(pattern["count"]), text(line(pattern["step"], 120)))
    screen.print(view)


def stats(answer: Json) -> None:
    view = table()
    view.add_column("AGENT", overflow="fold")
    for name in ("TASKS", "SUCCESS", "FAILED", "TIMEOUT", "STALLS", "MEDIAN", "P90"):
        view.add_column(name, justify="right", no_wrap=True)
    for row in answer["agents"]:
        view.add_row(
            text(line(row["agent"], 60)),
            str(row["total"]),
            "" if row["success_rate"] is None else f"{row['success_rate']:.0%}",
            *(str(row[key]) for key in ("failed", "timeout", "stalls")),
            *("" if row[key] is None else span(row[key]) for key in ("median_seconds", "p90_seconds")),
        )
    console().print(view if answer["agents"] else "No tasks yet.")
