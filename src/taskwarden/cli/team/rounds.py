"""`taskwarden team`: planning and running rounds. Only `plan` has to start fast, so imports are late."""

import gc
import signal
import threading
import time
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from taskwarden.cli import output
from taskwarden.cli.options import json_option

if TYPE_CHECKING:
    from taskwarden.team.checkout import Checkout

# In the order of a task's life.
_COMMANDS = {
    "cards": "init add edit split accept claim done block decline",
    "rounds": "plan run",
    "maintenance": "audit broadcast tidy check",
}


class _TeamCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return " ".join(_COMMANDS.values()).split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = next((module for module, names in _COMMANDS.items() if cmd_name in names.split()), None)
        if not module:
            return None
        command: click.Command = getattr(import_module(f"taskwarden.cli.team.{module}"), cmd_name)
        if not any("--json" in param.opts for param in command.params):
            json_option(command)
        return command


@click.group(cls=_TeamCommands)
@click.option(
    "-C",
    "--checkout",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="Work there, not in the current folder.",
)
@click.pass_context
def team(ctx: click.Context, checkout: Path) -> None:
    """Run a team of agents from the task files in a git checkout."""
    ctx.obj = checkout.resolve()


def open_checkout(*, new: bool = False) -> "Checkout":
    import logging

    from taskwarden.team.checkout import Checkout
    from taskwarden.team.queue.board import find_root
    from taskwarden.warden import Warden

    logging.basicConfig(format="taskwarden: %(message)s")
    folder = click.get_current_context().obj
    return Checkout(folder if new else find_root(folder), Warden())


def stop_on_signals() -> threading.Event:
    """Set when we are told to end, so that agents are ended and the lock is released first."""
    stop = threading.Event()
    for signum in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(signum) != signal.SIG_IGN:
            signal.signal(signum, lambda *_: stop.set())
    return stop


def show_tables(empty: str, **tables: list[dict[str, Any]]) -> None:
    from taskwarden.cli.views import display

    for name, rows in tables.items():
        if rows:
            click.secho(name.capitalize(), bold=True)
            keys = list(dict.fromkeys(key for row in rows for key in row))
            view = display.table()
            for key in keys:
                view.add_column(key.replace("_", " ").upper(), overflow="fold")
            for row in rows:
                view.add_row(*(display.text(row.get(key, "")) for key in keys))
            display.console().print(view)
    if not any(tables.values()):
        click.echo(empty)


@click.command()
@click.pass_obj
def plan(checkout: Path) -> None:
    """Show the order of work, and why the rest is held."""
    from taskwarden.config.settings import Settings
    from taskwarden.team.queue.order import plan_checkout
    from taskwarden.text.dates import show_time

    gc.disable()  # all that is read stays alive, so collecting would only cost time
    zone = Settings().zone
    found = plan_checkout(checkout, time.time(), zone)
    data = found.as_json()

    def show() -> None:
        order = [
            {
                "task_id": card.id,
                "priority": f"P{card.priority}",
                "agent": "+".join(card.agents),
                "deadline": show_time(card.deadline, zone)[:16].replace("T", " ") if card.deadline else "",
                "after": ", ".join(card.depends_on),
                "title": card.title,
            }
            for card in found.order
        ]
        show_tables("No open tasks.", order=order, held=data["held"], problems=data["problems"])

    output.emit(data, show)
    # Freeing every card just before the exit would add a tenth to the cost. A frozen cycle is never freed.
    kept: list[object] = [found]
    kept.append(kept)
    gc.freeze()


@click.command()
@click.argument("task_ids", nargs=-1, metavar="[ID]...")
@click.option("--scheduled", is_flag=True, help="For cron: keep the gap between rounds, and audit.")
@click.option("--now", is_flag=True, help="Do not wait for a rate limit to reset.")
def run(task_ids: tuple[str, ...], scheduled: bool, now: bool) -> int:
    """Run one round: every pending task, or just these."""
    import logging

    from taskwarden.team.attempts import pacing
    from taskwarden.team.commands.round import Round
    from taskwarden.team.git.round_lock import Locked

    checkout, stop = open_checkout(), stop_on_signals()
    if output.for_person():
        logging.getLogger("taskwarden.team").setLevel(logging.INFO)
    if now:
        pacing.lift(checkout)
    try:
        summary = Round(checkout, stop, task_ids).run(scheduled=scheduled)
    except Locked as reason:
        output.emit({"ok": True, "ran": False, "reason": str(reason)})
        return 0

    def show() -> None:
        show_tables("No open tasks.", **{name: summary[name] for name in ("attempts", "held", "problems")})

    output.emit({"ok": not stop.is_set(), "ran": not summary["next_round"], **summary}, show)
    return 130 if stop.is_set() else 0
