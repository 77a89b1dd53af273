"""Whether an answer from a chat would arrive."""

from collections.abc import Iterator

from taskwarden.agents.installer import Check
from taskwarden.messages import setup as messages
from taskwarden.messages.words import say
from taskwarden.notify.addressing import Addresser
from taskwarden.notify.chat import pairing, sharing
from taskwarden.notify.chat.base import Chat
from taskwarden.notify.trying import attempt
from taskwarden.system import daemon_contact
from taskwarden.warden import Warden


def checks(warden: Warden) -> Iterator[Check]:
    settings, language = warden.settings, warden.settings.language
    name = say("answers")
    people, runs = pairing.people(settings.home), daemon_contact.runs(settings.home)
    if not people:
        yield Check(
            name, False, messages.ONLY_HERE.say(language), messages.FIX_PAIR.say(language), advice=True
        )
    elif not runs and not settings.autostart:
        yield Check(name, False, messages.ONLY_CRON.say(language), messages.FIX_DAEMON.say(language))
    for service in dict.fromkeys(person.service for person in people):
        yield _service(warden, [person for person in people if person.service == service], runs)


def _service(warden: Warden, people: list[pairing.Person], daemon_runs: bool) -> Check:
    settings, language, service = warden.settings, warden.settings.language, people[0].service
    name, who = say("answers {service}", service=service), ", ".join(map(str, people))
    chat = Addresser(settings).personal(people[0].recipient)
    if not isinstance(chat, Chat):
        return Check(
            name,
            False,
            messages.NO_WAY.say(language, who=who, service=service),
            messages.FIX_PAIR.say(language),
        )
    if sharing.prefix(settings, chat):  # that agent's own checks see to the plugin
        return Check(
            name,
            True,
            messages.THROUGH.say(language, who=who, agent=sharing.sharer(settings, chat) or chat.name),
        )
    if not chat.listens:  # another host does
        return Check(
            name, False, messages.NO_WAY.say(language, who=who, service=service), "listen = true", advice=True
        )
    from taskwarden.answers.chat import listening  # slow, and most homes have nobody paired

    trouble = listening.state(settings.home).get(chat.name) if daemon_runs else None
    failure = attempt(chat, lambda: chat.probe_listening(ours_is_open=trouble is not None))
    if why := failure or ("" if trouble == listening.CONNECTING else trouble):
        return Check(name, False, str(why), messages.FIX_BOT.say(language))
    return Check(name, True, messages.CAN_ANSWER.say(language, who=who))
