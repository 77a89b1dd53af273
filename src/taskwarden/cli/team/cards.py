"""`taskwarden team`: what an owner or an executor does to one task."""

from collections.abc import Callable
from typing import Any

import click

from taskwarden.cli import output
from taskwarden.cli.team.rounds import open_checkout
from taskwarden.cli.team.tables import show_fields
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.team import layout
from taskwarden.team.attempts import prompt
from taskwarden.team.attempts.running import AGENT_VARIABLE, TASK_VARIABLE
from taskwarden.team.checkout import Checkout
from taskwarden.team.commands import broadcast, edits, handing_over, reports
from taskwarden.team.people import decisions
from taskwarden.team.queue import fields
from taskwarden.team.queue.card import Card
from taskwarden.team.queue.fields import CardStatus
from taskwarden.text.clean import plain

_FIELDS = (
    click.option("--assign", "assigned_to", metavar="AGENT", help="An agent, or a+b for both."),
    click.option("--priority", metavar="P0|P1|P2"),
    click.option("--deadline", metavar="TIME"),
    click.option("--not-before", "scheduled_at", metavar="TIME"),
    click.option("--depends-on", multiple=True, metavar="IDS", help="Tasks that come first."),
    click.option(
        "--output", "output_docs", multiple=True, metavar="PATH", help="A file that it must produce."
    ),
    click.option("--requires", multiple=True, metavar="TEXT", help="Capabilities that its agent needs."),
    click.option("--budget", metavar="AMOUNT", help="For all its attempts together: '$20' or '5M tokens'."),
    click.option("--description"),
)
_agent = click.option("--agent", default="", help="Who reports.  [default: the agent that holds the task]")
_id = click.argument("task_id", metavar="ID")
_note = click.option("--note", default="", help="Why, for the task's audit.")


def _field_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_FIELDS):
        command = option(command)
    return command


def folders(checkout: Checkout) -> dict[str, str]:
    return {"questions_dir": checkout.folders.questions, "archive_dir": checkout.folders.archive}


def folders_in_words(checkout: Checkout) -> str:
    return say("Questions go to {questions_dir}/, and tidied files to {archive_dir}/.", **folders(checkout))


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, ())}


def _emit(card: Card, **more: object) -> None:
    data = {"ok": True, "task_id": card.id, "status": card.status, "file": card.path, **more}
    output.emit(data, lambda: show_fields(data))


def _as_a_person() -> Checkout:
    from taskwarden.answers.insiders import require_person

    checkout = open_checkout()
    if any(map(checkout.settings.env.get, (AGENT_VARIABLE, TASK_VARIABLE))) or handing_over.is_needed(
        checkout
    ):
        raise Refusal(say("An agent cannot decide or accept work: that is for a person"))
    require_person(checkout.warden)
    return checkout


@click.command()
def init() -> None:
    """Lay out .agent-coordination/ in this git checkout."""
    checkout = open_checkout(new=True)
    created = layout.lay_out(checkout)
    lines: list[str] = [say("Created {file}", file=name) for name in created]
    lines.append(folders_in_words(checkout))
    lines.append(
        say("Commit and push them, then: taskwarden team add TITLE")
        if created
        else say("The team is laid out already.")
    )
    data = {"ok": True, "checkout": str(checkout.root), "created": created, **folders(checkout)}
    output.emit(data, lambda: click.echo(plain("\n".join(lines))))


@click.command()
@click.argument("title")
@click.option("--id", "task_id", help="[default: the next number]")
@_field_options
@click.option("--product", help="For commit subjects, such as P1.")
@click.option(
    "--notify", metavar="WHO", help="A name in team-directory.json, or a target such as dingtalk:ID."
)
def add(task_id: str | None, title: str, product: str | None, notify: str | None, **values: Any) -> None:
    """Write a task, and commit and push it."""
    values = {"title": title, **values}
    values |= {
        "payload": product and {"product": product},
        "notify": notify and {"user_id" if ":" in notify else "name": notify},
    }
    _emit(edits.add(open_checkout(), task_id, _given(values)))


@click.command()
@_id
@click.option("--status", type=click.Choice(["pending", "cancelled"], case_sensitive=False))
@click.option("--title")
@_field_options
@_note
def edit(task_id: str, status: str | None, note: str, **values: Any) -> None:
    """Change a task, reopen it or cancel it."""
    _emit(
        edits.edit(
            open_checkout(), task_id, _given(values), status=CardStatus(status) if status else None, note=note
        )
    )


@click.command()
@_id
@click.argument("titles", nargs=-1, required=True, metavar="TITLE...")
@click.option("--assign", multiple=True, metavar="AGENT", help="Once for each part.  [default: as the whole]")
@click.option("--chain", is_flag=True, help="Each part waits for the one before it.")
def split(task_id: str, titles: tuple[str, ...], assign: tuple[str, ...], chain: bool) -> None:
    """Divide a task, and rewire what depends on it."""
    if len(assign) not in (0, 1, len(titles)):
        raise Refusal(say("Give --assign once, or once for each of the {n} parts", n=len(titles)))
    parts = [edits.Part(*pair) for pair in zip(titles, (assign or ("",)) * len(titles), strict=False)]
    made = edits.split(open_checkout(), task_id, parts, chain=chain)
    data = {"ok": True, "task_id": task_id, "parts": [card.id for card in made]}
    output.emit(data, lambda: show_fields(data))


@click.command()
@_id
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
def answer(task_id: str, words: tuple[str, ...]) -> None:
    """Decide what a task has asked, or send a review back."""
    _emit(decisions.answer(_as_a_person(), task_id, " ".join(words), output.user()))


@click.command()
@_id
@_note
@click.option(
    "--as-is", is_flag=True, help="Even if some of its work is missing. The result is then partial."
)
def accept(task_id: str, note: str, as_is: bool) -> None:
    """Accept a task that needs review, and push its work."""
    card = decisions.accept(_as_a_person(), task_id, note, by=output.user(), as_is=as_is)
    _emit(card, result=card.outcome)


@click.command()
@click.argument("task_id", metavar="[ID]", required=False)
@click.option("--agent", required=True, envvar=AGENT_VARIABLE, help="Who takes it.")
@click.option("--renew", is_flag=True, help="Keep a task that you hold for another time_limit.")
def claim(task_id: str | None, agent: str, renew: bool) -> None:
    """Take a task as an agent: this one, or its next."""
    checkout = open_checkout()
    if len(names := fields.agents(agent)) != 1:
        raise Refusal(say("--agent takes one agent's name"))
    if renew and not task_id:
        raise click.UsageError(say("--renew needs the task's ID"))
    card = (
        reports.renew(checkout, names[0], task_id)
        if renew and task_id
        else reports.take(checkout, names[0], task_id)
    )
    brief = card and prompt.brief(checkout, checkout.board(), card, names[0], "taskwarden team")
    news = list(broadcast.collect(checkout, names[0]).values())
    data = {"ok": True, "task_id": card and card.id, "prompt": brief, "broadcast": news}
    output.emit(
        data, lambda: click.echo(plain("\n\n".join([brief or say("No task is ready for you."), *news])))
    )


@click.command()
@_id
@click.option("--summary", required=True, help="What was produced; it is the commit's subject too.")
@click.option(
    "--result",
    type=click.Choice(["success", "partial", "failed", "skipped"], case_sensitive=False),
    default="success",
)
@click.option("--output", "docs", multiple=True, metavar="PATH", help="A file that was produced.")
@_agent
def done(task_id: str, summary: str, result: str, docs: tuple[str, ...], agent: str) -> None:
    """Commit and push your work, and report it."""
    card, left_out = reports.done(open_checkout(), task_id, summary, agent=agent, outcome=result, docs=docs)
    _emit(card, left_uncommitted=left_out)


@click.command()
@_id
@click.option("--reason", required=True, help="What stands in the way, and what would help.")
@_agent
def block(task_id: str, reason: str, agent: str) -> None:
    """Report that you cannot go on without a person."""
    _emit(reports.block(open_checkout(), task_id, reason, agent=agent))


@click.command()
@_id
@click.option("--reason", required=True, help="Why it is not for you.")
@_agent
def decline(task_id: str, reason: str, agent: str) -> None:
    """Give back a task that lies outside what you do."""
    _emit(reports.decline(open_checkout(), task_id, reason, agent=agent))
