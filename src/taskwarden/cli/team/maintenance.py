"""`taskwarden team`: auditing, checking and tidying the board, and broadcasts."""

import click

from taskwarden.cli import output
from taskwarden.cli.team.cards import folders, folders_in_words
from taskwarden.cli.team.rounds import hand_over, handed_over, in_turn, open_checkout, stop_on_signals
from taskwarden.cli.team.tables import show_tables
from taskwarden.messages.words import say
from taskwarden.team.commands import audit as auditing
from taskwarden.team.commands import broadcast as broadcasting
from taskwarden.team.commands import check as checklist
from taskwarden.team.commands import handing_over
from taskwarden.team.commands.tidy import tidy as tidy_up
from taskwarden.team.git.round_lock import round_lock
from taskwarden.team.queue.broadcast_file import BroadcastItem
from taskwarden.team.queue.order import make_plan
from taskwarden.text.clean import line
from taskwarden.text.secrets import mask


@click.command()
@click.option("--fix", is_flag=True, help="Reassign, release or escalate what is found.")
@click.option("--tidy", "and_tidy", is_flag=True, help="Also archive the clutter, as `tidy --apply` does.")
def audit(fix: bool, and_tidy: bool) -> None:
    """Find work that will not move by itself."""
    checkout = open_checkout()
    checkout.refresh()
    plan = make_plan(checkout.board(), checkout.clock())
    found = auditing.fix(checkout) if fix else auditing.findings(checkout, plan)
    tables = {
        "findings": [{key: value for key, value in one._asdict().items() if value} for one in found],
        "problems": [problem._asdict() for problem in plan.problems],
        "archived" if and_tidy else "clutter": [move._asdict() for move in tidy_up(checkout, apply=and_tidy)],
    }
    output.emit({"ok": True, **tables}, lambda: show_tables(say("Nothing is stuck."), **tables))


@click.command()
@click.option("--dry-run", is_flag=True, help="Only show what is new.")
@handed_over
def broadcast(dry_run: bool, handed_over: bool) -> None:
    """Pass new items of broadcast_tasks.md to their agents."""
    checkout, stop, outcomes = open_checkout(), stop_on_signals(), dict[str, str]()

    def send() -> tuple[list[tuple[str, BroadcastItem]], list[str]]:
        with round_lock(checkout.root, checkout.repo, checkout.clock):
            posted = broadcasting.post(checkout)
            outcomes.update(broadcasting.deliver(checkout, stop))
        return posted

    if not dry_run and handing_over.is_needed(checkout):
        checkout.committer.sync()
        hand_over(checkout, ["broadcast"], problems=broadcasting.pending_items(checkout)[1])
        return
    found = (
        broadcasting.pending_items(checkout)
        if dry_run
        else in_turn(checkout, stop, send, unattended=handed_over)
    )
    if not found:
        return
    items, problems = found
    tables = {
        "items": [
            {"agent": agent, "id": item.id, "text": line(mask(item.text), 200)} for agent, item in items
        ],
        "agents": [{"agent": agent, "outcome": outcome} for agent, outcome in outcomes.items()],
        "problems": [{"file": checkout.rules.broadcast_file, "error": problem} for problem in problems],
    }
    output.emit(
        {"ok": True, "ran": not dry_run, **tables}, lambda: show_tables(say("Nothing is new."), **tables)
    )


@click.command()
@click.option("--apply", is_flag=True, help="Move them. Without this, nothing changes.")
def tidy(apply: bool) -> None:
    """Archive finished tasks, temporary files and duplicates."""
    moves = [move._asdict() for move in tidy_up(open_checkout(), apply=apply)]

    def show() -> None:
        show_tables(say("Nothing to archive."), **{"moved" if apply else "to_move": moves})

    output.emit({"ok": True, "applied": apply, "moves": moves}, show)


@click.command()
def check() -> int:
    """Go through the team's checklist; exit 1 on a failure."""
    items = checklist.check(checkout := open_checkout())
    passed = not any(item.failures for item in items)

    def show() -> None:
        for item in items:
            click.echo(
                click.style(say("failing"), fg="red")
                if item.failures
                else click.style(say("passing"), fg="green"),
                nl=False,
            )
            click.echo(f" {item.expects}" + "".join(f"\n       {line(one, 400)}" for one in item.failures))
        click.echo(line(folders_in_words(checkout), 400))

    output.emit(
        {
            "ok": passed,
            "checks": [{"ok": not item.failures, **item._asdict()} for item in items],
            **folders(checkout),
        },
        show,
    )
    return 0 if passed else 1
