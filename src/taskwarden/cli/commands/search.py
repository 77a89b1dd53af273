"""Commands that search and sum up past tasks."""

from contextlib import suppress
from typing import Any

import click

from taskwarden.cli import options, output
from taskwarden.core.errors import Unavailable
from taskwarden.core.states import STATUSES
from taskwarden.formats import search_replies
from taskwarden.messages.words import say
from taskwarden.warden import Warden

since_option = click.option(
    "--since", type=options.DURATION, help="Only tasks that ended this recently, such as 7d."
)


def _current() -> Warden:
    warden = Warden()
    with suppress(Unavailable):
        warden.drain()
    return warden


def _emit(view: str, answer: Any) -> None:
    def show() -> None:
        from taskwarden.cli.views import search as history_views

        getattr(history_views, view)(answer)

    output.emit(answer, show, indent=2)


@click.command()
@click.argument("words", nargs=-1, metavar="[GOAL]")
@click.option("--goal", help="The goal, if not given as the argument.")
@click.option(
    "--k", type=click.IntRange(0, search_replies.MOST), default=5, show_default=True, help="How many at most."
)
@click.option(
    "--status",
    type=click.Choice([*map(str, STATUSES), "all"], case_sensitive=False),
    default="completed",
    show_default=True,
    help="Only tasks with this status.",
)
def similar(words: tuple[str, ...], goal: str | None, k: int, status: str) -> None:
    """Find tasks with a goal like this one, and how they went."""
    if (goal is None) == (not words):
        raise click.UsageError(say("Give one goal: `similar GOAL` or `similar --goal GOAL`."))
    warden = _current()
    _emit(
        "similar", search_replies.similar(warden.db, warden.settings.zone, goal or " ".join(words), k, status)
    )


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@click.option("--status", type=options.STATUS, help="Only tasks with this status.")
@click.option("--agent", default="", help="Only this agent's tasks.")
@click.option(
    "--limit",
    type=click.IntRange(1, search_replies.MOST),
    default=20,
    show_default=True,
    help="How many at most.",
)
def search(words: tuple[str, ...], status: str | None, agent: str, limit: int) -> None:
    """Search goals, results, errors and tool calls.

    A task matches if it mentions every word, in any letter case. The newest come first.
    """
    warden = _current()
    _emit(
        "search",
        search_replies.search(warden.db, warden.settings.zone, " ".join(words), status or "", agent, limit),
    )


@click.command()
@click.option("--step-type", default="", help="Only steps with this in their name.")
@since_option
def failures(step_type: str, since: float | None) -> None:
    """Group failures and timeouts by step and by cause."""
    warden = _current()
    start = 0 if since is None else warden.now() - since
    _emit("failures", search_replies.failures(warden.db, warden.settings.zone, step_type, start))


@click.command()
@since_option
def stats(since: float | None) -> None:
    """Show success rate, stalls and durations by agent."""
    warden = _current()
    _emit("stats", search_replies.stats(warden.db, 0 if since is None else warden.now() - since))
