"""The bridge by which a ClawTeam script reports its gates and its workers' messages."""

from collections.abc import Callable
from typing import Any

import click

from taskwarden.agents.clawteam import bridge
from taskwarden.agents.clawteam.names import AGENT
from taskwarden.api import Tracker
from taskwarden.cli import options, output, reporting
from taskwarden.cli.commands import show, track
from taskwarden.core.effects import REQUESTER
from taskwarden.core.states import Status
from taskwarden.core.task import Task
from taskwarden.formats import replies
from taskwarden.messages.words import say
from taskwarden.store.ledger import Ledger
from taskwarden.system import daemon_contact
from taskwarden.warden import Warden

team_argument = click.argument("team")
# A worker's words may well begin with a dash.
free_text = {"ignore_unknown_options": True}


@click.group()
def clawteam() -> None:
    """Report a ClawTeam team's gates, messages and end."""


def _record(warden: Warden, change: Callable[[Ledger, float], Task | None]) -> Task | None:
    warden.drain()
    with warden.ledger() as ledger:
        task = change(ledger, warden.now())
    if not daemon_contact.runs(warden.settings.home) and not warden.settings.autostart:
        from taskwarden.agents.openclaw import requester

        # No daemon will come to send the wake event.
        while requester.step(warden, REQUESTER, None) is not None:
            pass
    return task


@clawteam.command()
@team_argument
@click.argument("goal", default="")
@options.notify_user_option
@click.option("--requester", default="", help="The session to wake.  [default: $TASKWARDEN_REQUESTER]")
@options.stale_option
@options.timeout_option
def init(team: str, goal: str, **given: Any) -> None:
    """Open the team's task, ct-TEAM-init, with gates 0 to 6 as its steps."""
    tracker = Tracker()
    opening = tracker.opening(bridge.task_id(team), goal or f"ClawTeam: {team}", AGENT, **given)
    task = _record(tracker.warden, lambda ledger, now: bridge.start(ledger, opening))
    track.answer_init(tracker, opening.task_id, task)


@clawteam.command(context_settings=free_text)
@team_argument
@click.argument("number")
@click.argument("status", default="completed")
@click.argument("note", default="")
def gate(team: str, number: str, status: str, note: str) -> None:
    """Record that a gate was passed, or its other STATUS."""
    warden, step = Warden(), bridge.gate_name(number)
    task = _record(warden, lambda ledger, now: bridge.pass_gate(ledger, team, now, number, status, note))
    matched = bool(task and task.running and task.step_index(step) is not None)
    keys = {"task_id": bridge.task_id(team), "step": step, "status": status, "matched": matched}
    reporting.answer(warden, task, keys, late=True)


@clawteam.command(context_settings=free_text)
@team_argument
@click.argument("sender")
@click.argument("text")
def notify(team: str, sender: str, text: str) -> None:
    """Pass on a worker's message. It counts as the team's activity."""
    warden = Warden()
    task = _record(warden, lambda ledger, now: bridge.pass_message(ledger, team, now, sender, text))
    keys = {"task_id": bridge.task_id(team), "from_agent": sender}
    if task:
        reporting.answer(warden, task, keys, late=True)
    else:
        output.warn(say("team {team} is not tracked; open it with `taskwarden clawteam init`", team=team))
        output.emit({"ok": True} | keys)


def _finish(team: str, status: Status, words: str) -> None:
    warden = Warden()
    task = _record(warden, lambda ledger, now: bridge.finish(ledger, team, now, status, words))
    reporting.answer(warden, task, (task and replies.result(task, warden.settings.zone)) or {})


@clawteam.command(context_settings=free_text)
@team_argument
@click.argument("result", metavar="[OUTPUT]", default="")
def complete(team: str, result: str) -> None:
    """End the team's task as a success."""
    _finish(team, Status.COMPLETED, result)


@clawteam.command(context_settings=free_text)
@team_argument
@click.argument("reason", default="")
def fail(team: str, reason: str) -> None:
    """End the team's task as a failure."""
    _finish(team, Status.FAILED, reason)


@clawteam.command()
@team_argument
@click.pass_context
def status(ctx: click.Context, team: str) -> None:
    """Show where the team stands."""
    ctx.invoke(show.status, task_id=bridge.task_id(team))
