"""`taskwarden team`: auditing, checking and tidying the board, and broadcasts."""

import click

from taskwarden.cli import output
from taskwarden.cli.team.rounds import open_checkout, show_tables, stop_on_signals
from taskwarden.team.commands import audit as auditing
from taskwarden.team.commands import broadcast as broadcasting
from taskwarden.team.commands import check as checklist
from taskwarden.team.commands.tidy import tidy as tidy_up
from taskwarden.team.git.round_lock import Locked, round_lock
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
    output.emit({"ok": True, **tables}, lambda: show_tables("Nothing is stuck.", **tables))


@click.command()
@click.option("--dry-run", is_flag=True, help="Only show what is new.")
def broadcast(dry_run: bool) -> None:
    """Pass new items of broadcast_tasks.md to their agents."""
    checkout, outcomes = open_checkout(), {}
    if dry_run:
        items, problems = broadcasting.pending_items(checkout)
    else:
        try:
            with round_lock(checkout.root, checkout.repo, checkout.clock):
                items, problems = broadcasting.post(checkout)
                outcomes = broadcasting.hand_over(checkout, stop_on_signals())
        except Locked as reason:
            output.emit({"ok": True, "ran": False, "reason": str(reason)})
            return
    tables = {
        "items": [
            {"agent": agent, "id": item.id, "text": line(mask(item.text), 200)} for agent, item in items
        ],
        "agents": [{"agent": agent, "outcome": outcome} for agent, outcome in outcomes.items()],
        "problems": [{"file": checkout.rules.broadcast_file, "error": problem} for problem in problems],
    }
    output.emit({"ok": True, "ran": not dry_run, **tables}, lambda: show_tables("Nothing is new.", **tables))


@click.command()
@click.option("--apply", is_flag=True, help="Move them. Without this, nothing changes.")
def tidy(apply: bool) -> None:
    """Archive finished tasks, temporary files and duplicates."""
    moves = [move._asdict() for move in tidy_up(open_checkout(), apply=apply)]

    def show() -> None:
        show_tables("Nothing to archive.", **{"moved" if apply else "would move, with --apply": moves})

    output.emit({"ok": True, "applied": apply, "moves": moves}, show)


@click.command()
def check() -> int:
    """Go through the team's checklist; exit 1 on a failure."""
    items = checklist.check(open_checkout())
    passed = not any(item.failures for item in items)

    def show() -> None:
        for item in items:
            click.echo(
                click.style("FAIL", fg="red") if item.failures else click.style("ok  ", fg="green"), nl=False
            )
            click.echo(f" {item.expects}" + "".join(f"\n       {line(one, 400)}" for one in item.failures))

    output.emit(
        {"ok": passed, "checks": [{"ok": not item.failures, **item._asdict()} for item in items]}, show
    )
    return 0 if passed else 1
