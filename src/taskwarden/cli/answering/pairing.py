"""Pairing a person in a chat, so that they can answer from it."""

import time

import click

from taskwarden.answers import insiders
from taskwarden.answers.chat import listening
from taskwarden.cli import output
from taskwarden.core.errors import Refusal
from taskwarden.messages import setup as messages
from taskwarden.messages.words import joined
from taskwarden.notify import channels
from taskwarden.notify.chat import pairing, sharing
from taskwarden.notify.chat.base import Chat
from taskwarden.system import daemon_contact
from taskwarden.text.clean import Json, plain
from taskwarden.text.dates import iso
from taskwarden.warden import Warden


@click.command()
@click.option("--list", "listing", is_flag=True, help="Show who is paired.")
@click.option("--remove", metavar="WHO", help="Unpair someone, by the target or name that --list shows.")
def pair(listing: bool, remove: str | None) -> None:
    """Let a person answer from a chat.

    Gives a code that works once, for 10 minutes. Send it to the bot.
    """
    warden = Warden()
    home, language = warden.settings.home, warden.settings.language
    if not listing or remove is not None:
        insiders.require_person(warden)
    if remove is not None:
        if not (
            gone := [
                one
                for one in pairing.people(home)
                if remove.strip() in (str(one.recipient), one.address, one.name or None)
            ]
        ):
            raise Refusal(messages.NOBODY.say(language, who=remove))
        pairing.remove(home, gone)
    if listing or remove is not None:
        people = pairing.people(home)
        shown = "\n".join(map(str, people)) or messages.NOBODY_PAIRED.say(language)
        return output.emit(
            {"ok": True, "people": [_entry(one, warden) for one in people]}, lambda: click.echo(plain(shown))
        )
    if output.for_person():
        pair_at_terminal(warden)
        return None
    code, texts = invite(warden)
    until = iso(warden.now() + pairing.CODE_SECONDS, warden.settings.zone)
    return output.emit({"ok": True, "code": code, "send": texts, "expires_at": until})


def _entry(person: pairing.Person, warden: Warden) -> Json:
    return {
        "target": str(person.recipient),
        "name": person.name,
        "paired_at": iso(person.paired_at, warden.settings.zone),
    }


def invite(warden: Warden) -> tuple[str, dict[str, str]]:
    """A new code, and what to send in each chat."""
    settings = warden.settings
    chats = [channel for channel in channels.configured(settings).values() if isinstance(channel, Chat)]
    if not chats:
        raise Refusal(messages.NO_CHAT.say(settings.language))
    code = pairing.new_code(settings.home, warden.now())
    if not warden.ensure_daemon() and not daemon_contact.starting(settings.home):
        output.warn(messages.NO_DAEMON.say(settings.language))
    return code, {chat.name: f"{sharing.prefix(settings, chat)}pair {code}" for chat in chats}


def pair_at_terminal(warden: Warden, only: str = "") -> pairing.Person:
    """Returns once someone has sent the code."""
    home, language, began = warden.settings.home, warden.settings.language, warden.now()
    for name, text in invite(warden)[1].items():
        if only in ("", name):
            click.echo(
                messages.SEND_THIS.say(language, chat=name, text=click.style(text, bold=True)), err=True
            )
    said = {"", listening.CONNECTING}
    while pairing.code_is_open(home, warden.now()):
        time.sleep(0.2)
        for name, trouble in listening.state(home).items():
            if trouble not in said:
                said.add(trouble)
                output.warn(joined(": ", [name, trouble]))
    if not (new := [person for person in pairing.people(home) if person.paired_at >= began]):
        raise Refusal(messages.CODE_EXPIRED.say(language))
    click.echo(plain(messages.NOW_PAIRED.say(language, who=new[-1])), err=True)
    return new[-1]
