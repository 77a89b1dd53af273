"""Commands that show and report what was spent."""

from typing import Any

import click

from taskwarden.cli import options, output
from taskwarden.core.errors import Unavailable
from taskwarden.messages import spending as messages
from taskwarden.messages.words import Language, Words, say
from taskwarden.text.amounts import parse_amount
from taskwarden.text.clean import plain
from taskwarden.text.since import read_since
from taskwarden.usage import totals
from taskwarden.usage.budgets.showing import budget_json, budget_line, report_json
from taskwarden.usage.totals import Grouping, Spend
from taskwarden.warden import Warden

_HEADINGS = {
    "day": Words("DAY"),
    "agent": Words("AGENT"),
    "project": Words("PROJECT"),
    "model": Words("MODEL"),
    "task": Words("TASK"),
}
_FIGURES = (
    Words("INPUT"),
    Words("OUTPUT"),
    Words("CACHE WRITE"),
    Words("CACHE READ"),
    Words("COST"),
)
_TOTAL = Words("Total")
_UNKNOWN = Words("unknown")
_NOTHING = Words("No token use is known for this time.")
_UNPRICED = Words("No price is known for {models}. Set one under [prices] in config.toml.")


@click.command()
@options.since_option
@click.option(
    "--by",
    type=click.Choice(totals.GROUPINGS, case_sensitive=False),
    default="day",
    show_default=True,
    help="What each row stands for. A task includes its children.",
)
def usage(since: str | None, by: Grouping) -> None:
    """Show tokens, and their cost as estimated at list prices."""
    from taskwarden.usage import intake

    warden = Warden()
    start = 0 if since is None else read_since(since, warden.now(), warden.settings.zone)
    try:
        warden.drain()
        intake.catch_up(warden)  # a daemon comes round to sessions without a task only now and then
    except Unavailable as error:
        output.warn(say("The latest use may be missing. {error}", error=str(error)))
    rows = totals.listed(warden.db, by, start, warden.settings.zone)
    output.emit(totals.json_of_list(by, rows), lambda: _show(by, rows, warden.settings.language))


def _show(by: Grouping, rows: list[tuple[str, Spend]], language: Language) -> None:
    from taskwarden.cli.views.display import console, table, text

    screen, view, unknown = console(), table(), _UNKNOWN.say(language)
    if not rows:
        screen.print(_NOTHING.say(language))
        return
    view.add_column(_HEADINGS[by].say(language), overflow="fold")
    for heading in _FIGURES:
        view.add_column(heading.say(language), justify="right", no_wrap=True)
    for name, total in rows:
        view.add_row(text(name or unknown), *_cells(total, unknown))
    whole = totals.combined(total for _, total in rows)
    view.add_row(_TOTAL.say(language), *_cells(whole, unknown), style="bold")
    screen.print(view)
    screen.print(messages.ESTIMATE.say(language), style="dim")
    if whole.unpriced:
        screen.print(text(_UNPRICED.say(language, models=", ".join(whole.unpriced)), "yellow"))


def _cells(total: Spend, unknown: str) -> list[str]:
    return [*(f"{count:,}" for count in total[:4]), unknown if total.cost_usd is None else total.brief()]


@click.command()
@click.argument("task_id")
@click.option("--model", default="", help="The model, which gives the price.")
@click.option("--input-tokens", type=int, default=0, help="Without the cached ones.")
@click.option("--output-tokens", type=int, default=0, help="Reasoning included.")
@click.option("--cache-write-tokens", type=int, default=0, help="Written to the prompt cache.")
@click.option("--cache-read-tokens", type=int, default=0, help="Read from the prompt cache.")
@click.option("--cost-usd", type=float, help="What it cost, in place of an estimate.")
@click.option("--key", help="A name for this report, so that a repeat is not counted.")
def spend(task_id: str, **report: Any) -> None:
    """Add a model call's tokens or cost to a task."""
    from taskwarden.usage import reports

    warden = Warden()
    added = reports.add(warden, task_id, **report)
    total = totals.of_task(warden.db, task_id) or Spend()
    task = warden.get(task_id)
    output.emit(
        report_json(warden, task, total, added=added),
        lambda: click.echo(plain(f"{task.id}: {total.brief()}\n{budget_line(warden, task)}".strip())),
    )


@click.command()
@click.argument("task_id", metavar="ID")
@click.argument("amount", required=False)
def budget(task_id: str, amount: str | None) -> None:
    """Show, set or raise a budget.

    ID is a task's, or `today`. AMOUNT is such as '$40' or '5M tokens'. What was stopped then goes on.
    """
    from taskwarden.answers import insiders, raising
    from taskwarden.usage.budgets import limits

    warden, today = Warden(), task_id.lower() in (limits.TODAY, "今天")
    done = ""
    if amount is not None:
        insiders.require_person(warden)
        done = raising.set_budget(warden, None if today else task_id, parse_amount(amount), output.user())
    task = None if today else warden.get(task_id)
    standing = budget_line(warden, task) or messages.NO_BUDGET.say(warden.settings.language)
    reply = {"ok": True, "task_id": task and task.id, "note": done} | budget_json(warden, task)
    output.emit(reply, lambda: click.echo(plain(f"{done}\n{standing}".strip())))
