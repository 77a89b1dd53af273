"""Seeing and answering questions, and saying where you are."""

from contextlib import suppress

import click

from taskwarden.answers import giving, presence, steering
from taskwarden.cli import options, output
from taskwarden.core.errors import Unavailable
from taskwarden.core.questions.question import Action, Answer, fate_in_words
from taskwarden.formats import question_replies
from taskwarden.messages import answers as messages
from taskwarden.text.clean import plain
from taskwarden.text.dates import iso
from taskwarden.warden import Warden


@click.command()
def questions() -> None:
    """List what agents are waiting to be told."""
    warden = Warden()
    with suppress(Unavailable):
        warden.drain()
        giving.look_at_the_desk(warden, giving.listed(warden))
    found = giving.listed(warden)

    def show() -> None:
        from taskwarden.cli.views import questions as view

        view.show(warden, found)

    output.emit(
        {"ok": True, "questions": [question_replies.question(q, warden.settings) for q in found]}, show
    )


@click.command()
@click.argument("id")
@click.option("--allow", is_flag=True, help="Allow it once, or approve the plan.")
@click.option("--deny", is_flag=True, help="Refuse it. --text gives the agent your reason.")
@click.option("--choose", metavar="LABEL", multiple=True, help="An option, or its number. May be repeated.")
@click.option("--text", help="Your own words.")
def answer(id: str, allow: bool, deny: bool, choose: tuple[str, ...], text: str | None) -> None:
    """Answer a question.

    ID is the question's, or that of a task which has one open.
    """
    from taskwarden.answers import insiders

    warden = Warden()
    language = warden.settings.language
    asked: dict[Action, object] = {
        "allow": allow,
        "deny": deny,
        "choose": choose,
        "write": text is not None and not deny,
    }
    if len(actions := [action for action, given in asked.items() if given]) != 1:
        raise click.UsageError(messages.ONE_ANSWER.say(language))
    insiders.require_person(warden)
    done = giving.give(
        warden, giving.find(warden, id), Answer(actions[0], text or "", choose, output.user(), "terminal")
    )
    output.emit(
        question_replies.answered(done),
        lambda: click.echo(plain(fate_in_words(done, warden.now(), language))),
    )


@click.command()
@click.option("--for", "seconds", type=options.DURATION, help="How long.  [default: until `back`]")
def away(seconds: float | None) -> None:
    """Say that you have left the desk.

    Messages then come at once, and agents that would show no dialog wait for your answer.
    """
    warden = Warden()
    until = presence.away(warden, seconds).away_until
    reply = {"ok": True, "away": until > warden.now(), "until": seconds and iso(until, warden.settings.zone)}
    output.emit(reply, lambda: click.echo(messages.AWAY.say(warden.settings.language)))


@click.command()
def back() -> None:
    """Say that you are at the desk again."""
    warden = Warden()
    presence.back(warden)
    output.emit({"ok": True, "away": False}, lambda: click.echo(messages.BACK.say(warden.settings.language)))


@click.command()
@click.argument("task_id")
@click.option("--for", "seconds", type=options.DURATION, help="How long; 0 ends it.  [default: for good]")
def mute(task_id: str, seconds: float | None) -> None:
    """Hear nothing of one task. It is still watched."""
    warden = Warden()
    task = steering.mute(warden, task_id, seconds, output.user())
    reply = {
        "task_id": task.id,
        "muted": seconds != 0,
        "until": iso(task.muted_until, warden.settings.zone) if seconds else None,
    }
    output.emit({"ok": True} | reply)
