"""`taskwarden team`: looking at the board. None of these pulls or changes anything."""

import gc

import click

from taskwarden.cli import output
from taskwarden.cli.team.rounds import team_root
from taskwarden.cli.team.tables import show_fields, show_tables
from taskwarden.config.team import TeamSettings
from taskwarden.config.team_folders import find_folders
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import joined, say
from taskwarden.team.commands import listing
from taskwarden.team.planning import plan_folder
from taskwarden.team.queue import fields
from taskwarden.team.queue.card import FINISHED
from taskwarden.team.queue.order import TeamPlan
from taskwarden.text.clean import Json, line
from taskwarden.warden import Warden

_OPEN = ("task_id", "status", "assigned_to", "priority", "deadline", "title", "held")
_FINISHED = ("task_id", "status", "result", "assigned_to", "title", "summary")
_QUEUED = ("task_id", "priority", "assigned_to", "deadline", "depends_on", "title")


def _plan(warden: Warden) -> TeamPlan:
    plan = plan_folder(team_root(warden), warden)
    if plan.notice and output.for_person():
        output.warn(plan.notice)
    return plan


def _columns(rows: list[Json], keys: tuple[str, ...]) -> list[Json]:
    return [
        {key: line(row[key], 200) if isinstance(row[key], str) else row[key] for key in keys} for row in rows
    ]


@click.command()
def plan() -> None:
    """Show the order of work, and why the rest is held."""
    gc.disable()  # all that is read stays alive, so collecting would only cost time
    found = _plan(Warden())
    data = found.as_json()

    def show() -> None:
        order = [listing.row(found, card) | {"depends_on": card.depends_on} for card in found.order]
        empty = say("No open tasks.")
        show_tables(empty, order=_columns(order, _QUEUED), held=data["held"], problems=data["problems"])

    output.emit(data, show)
    # Freeing every card just before the exit would add a tenth to the cost. A frozen cycle is never freed.
    kept: list[object] = [found]
    kept.append(kept)
    gc.freeze()


@click.command("list")
@click.option("--open", "only_open", is_flag=True, help="Leave out finished work.")
@click.option("--status", metavar="STATUS", help="Only tasks with this status.")
@click.option("--agent", default="", help="Only this agent's tasks.")
def list_(only_open: bool, status: str | None, agent: str) -> None:
    """List every task: who did what, and what is open or held."""
    found = _plan(Warden())
    try:
        wanted = status and fields.status(status)
    except ValueError as error:
        raise Refusal(joined(": ", ("--status", str(error)))) from None
    rows = [
        listing.row(found, card)
        for card in listing.every_card(found)
        if card.status == (wanted or card.status)
        and (not agent or agent.casefold() in map(str.casefold, card.agents))
        and (not only_open or card.is_open or card.key in found.held)
    ]
    problems = [problem._asdict() for problem in found.problems]

    def show() -> None:
        over = [row["archived"] or (row["status"] in FINISHED and not row["held"]) for row in rows]
        shown = [row | {"held": row["status"] != "in_progress" and row["held"]} for row in rows]
        show_tables(
            say("No task matches."),
            open=_columns([row for row, done in zip(shown, over, strict=True) if not done], _OPEN),
            finished=_columns([row for row, done in zip(shown, over, strict=True) if done], _FINISHED),
            problems=problems,
        )

    output.emit({"ok": True, "tasks": rows, "problems": problems}, show)


@click.command()
@click.argument("task_id", metavar="ID")
def show(task_id: str) -> None:
    """Show one task, with its attempts, decisions and history."""
    from taskwarden.team.people import question_files

    found = _plan(warden := Warden())
    card = found.board.get(task_id)
    data = listing.details(found, card)
    folders = find_folders(found.board.root, warden.settings.section(TeamSettings))
    asked = (one.path for one in question_files.open_questions(folders, found.board) if one.card is card)
    data["question_file"] = next(asked, None)

    def print_it() -> None:
        hidden = (
            "audit",
            "attempts",
            "decisions",
            "archived",
            "updated_at",
            "done_by",
            *["error"] * bool(data["held"]),
        )
        show_fields({key: value for key, value in data.items() if key not in hidden})
        history = [
            {
                "at": entry.get("at"),
                "action": entry.get("action"),
                "by": entry.get("decided_by") or entry.get("agent") or entry.get("by"),
                "note": entry.get("attempt") or line(str(entry.get("note", "")), 300),
            }
            for entry in data["audit"]
        ]
        show_tables("", audit=history)

    output.emit({"ok": True, **data}, print_it)
