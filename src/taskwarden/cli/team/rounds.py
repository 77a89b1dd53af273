"""`taskwarden team`, and running its rounds. `plan` has to start fast, so imports are late."""

import signal
import threading
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from taskwarden.cli import output
from taskwarden.cli.options import json_option
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import joined, say

if TYPE_CHECKING:
    from taskwarden.team.checkout import Checkout
    from taskwarden.warden import Warden

T = TypeVar("T")

# In the order of a task's life.
_COMMANDS = {
    "cards": "init add edit split answer accept claim done block decline",
    "board": "list show plan",
    "rounds": "run",
    "maintenance": "audit broadcast tidy check",
}


class _TeamCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return " ".join(_COMMANDS.values()).split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = next((module for module, names in _COMMANDS.items() if cmd_name in names.split()), None)
        if not module:
            return None
        members = vars(import_module(f"taskwarden.cli.team.{module}"))
        command: click.Command = members.get(f"{cmd_name}_") or members[cmd_name]
        if not any("--json" in param.opts for param in command.params):
            json_option(command)
        return command


@click.group(cls=_TeamCommands)
@click.option(
    "-C",
    "--checkout",
    metavar="PATH",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Work there, not in the current folder.",
)
@click.pass_context
def team(ctx: click.Context, checkout: Path | None) -> None:
    """Run a team of agents from the task files in a git checkout."""
    ctx.obj = checkout and checkout.resolve()


def team_root(warden: "Warden") -> Path:
    """Outside any checkout, as in an agent's workspace, it is the only one that this home coordinates."""
    from taskwarden.team.queue.board import find_root

    given = click.get_current_context().obj
    try:
        return find_root(given or Path.cwd())
    except Refusal as error:
        from taskwarden.config.checkouts import known_checkouts

        known = [] if given else known_checkouts(warden.settings)
        if len(known) == 1:
            output.warn(say("Using the team in {folder}", folder=known[0]))
            return find_root(known[0])
        others = known and say("Or name a team with -C: {folders}", folders=", ".join(map(str, known)))
        raise Refusal(joined(". ", (str(error), others or ""))) from None


def open_checkout(*, new: bool = False) -> "Checkout":
    import logging

    from taskwarden.team.checkout import Checkout
    from taskwarden.warden import Warden

    logging.basicConfig(format="taskwarden: %(message)s")
    warden = Warden()
    return Checkout((click.get_current_context().obj or Path.cwd()) if new else team_root(warden), warden)


def stop_on_signals() -> threading.Event:
    """Set when we are told to end, so that agents are ended and the lock is released first."""
    stop = threading.Event()
    for signum in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(signum) != signal.SIG_IGN:
            signal.signal(signum, lambda *_: stop.set())
    return stop


handed_over = click.option("--handed-over", is_flag=True, hidden=True)


def hand_over(checkout: "Checkout", arguments: Sequence[str], **more: object) -> None:
    from taskwarden.team.commands import handing_over

    handing_over.hand_over(checkout, arguments)
    note = say("The daemon has started it. The owner will be told of each result.")
    output.emit(
        {"ok": True, "ran": False, "handed_over": True, "note": note, **more}, lambda: click.echo(note)
    )


def in_turn(
    checkout: "Checkout", stop: threading.Event, work: Callable[[], T], *, unattended: bool
) -> T | None:
    """None if another round is under way. Unattended, it waits for that, and tells the owner of a refusal."""
    from taskwarden.team.git.program import GitError
    from taskwarden.team.git.round_lock import Locked
    from taskwarden.team.people import notices

    while True:
        try:
            return work()
        except Locked as reason:
            if not unattended or stop.wait(2):
                why = str(reason)
                output.emit({"ok": True, "ran": False, "reason": why}, partial(click.echo, why))
                return None
        except Refusal as error:
            if unattended and not isinstance(error, GitError):  # a round tells of those itself
                notices.tell_of_trouble(checkout, f"{error} {checkout.clock()}", str(error))
            raise


@click.command()
@click.argument("task_ids", nargs=-1, metavar="[ID]...")
@click.option("--scheduled", is_flag=True, help="For cron: keep the gap between rounds, and audit.")
@click.option("--now", is_flag=True, help="Do not wait for a rate limit to reset.")
@handed_over
def run(task_ids: tuple[str, ...], scheduled: bool, now: bool, handed_over: bool) -> int:
    """Run one round: every pending task, or just these."""
    import logging

    from taskwarden.cli.team.tables import show_tables
    from taskwarden.team import planning
    from taskwarden.team.attempts import pacing
    from taskwarden.team.commands import handing_over
    from taskwarden.team.commands.round import Round

    checkout, stop = open_checkout(), stop_on_signals()
    if output.for_person():
        logging.getLogger("taskwarden.team").setLevel(logging.INFO)
    if now:
        pacing.lift(checkout)
    if handing_over.is_needed(checkout):
        checkout.committer.sync()
        plan = planning.plan_checkout(checkout, checkout.board())
        named = [plan.board.get(task_id).id for task_id in task_ids]
        hand_over(checkout, ["run", *["--scheduled"] * scheduled, "--", *named], **plan.as_json())
        return 0
    round_ = Round(checkout, stop, task_ids)
    if not (
        summary := in_turn(checkout, stop, lambda: round_.run(scheduled=scheduled), unattended=handed_over)
    ):
        return 0

    def show() -> None:
        show_tables(
            say("No open tasks."), **{name: summary[name] for name in ("attempts", "held", "problems")}
        )

    output.emit({"ok": not stop.is_set(), "ran": not summary["next_round"], **summary}, show)
    return 130 if stop.is_set() else 0
