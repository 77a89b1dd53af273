"""Which channels carry an alert, and to whom."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from taskwarden.agents.base import ask_each
from taskwarden.config.channels import DesktopSettings, with_environment
from taskwarden.config.notify import NotifySettings
from taskwarden.config.service_env import variable
from taskwarden.config.settings import Settings
from taskwarden.core.effects import Alert
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import joined, say
from taskwarden.notify import channels
from taskwarden.notify.channel import Channel
from taskwarden.notify.chat import pairing
from taskwarden.system.logger import log_failure
from taskwarden.text.clean import line
from taskwarden.text.recipients import Recipient, parse_requester, parse_target


class Destination(NamedTuple):
    channel: str
    to: Recipient | None = None


class Addressing(NamedTuple):
    destinations: list[Destination]
    # Why someone who should be told will not be.
    miss: str = ""


class Addresser:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.config = settings.section(NotifySettings)
        self.channels, self.mistakes = channels.configured(settings), channels.mistakes(settings)

    @cached_property
    def default_variable(self) -> str:
        with suppress(Refusal):  # an unreadable service.env is among the mistakes
            return variable(self.settings, "DEFAULT_NOTIFY_USER")
        return ""

    @cached_property
    def paired(self) -> list[Recipient]:
        return [person.recipient for person in pairing.people(self.settings.home)]

    @property
    def has_spare(self) -> bool:
        """Whether an alert whose channel is down could have another way to go."""
        last_resort = any(channel.personal or channel.name == "desktop" for channel in self.channels.values())
        return bool(self.config.fallback) or (last_resort and len(self.channels) > 1)

    def plan(self, alert: Alert, inherited: Iterable[Recipient] = ()) -> Addressing:
        """Every shared channel that takes the alert, and the first recipient who can be reached."""
        shared = [channel for channel in self.shared() if self.config.sends(alert, channel.events)]
        to = direct = None
        skipped = []
        for recipient in self.recipients(alert, inherited):
            direct = self.personal(recipient, shared)
            if direct or any(_reaches(channel, recipient) for channel in shared):
                to = recipient
                break
            skipped.append(recipient)
        destinations = [self._destination(channel, to) for channel in shared]
        if direct and self.config.sends(alert, direct.events):
            destinations.insert(0, Destination(direct.name, to))
        if "question" in alert.extra and not (alert.notify_user or alert.requester):
            destinations += self._to_answer(alert, to if direct else None)
        others = {target: self.resolve(target) for target in alert.extra.get("also", ())}
        destinations += [
            way
            for way in others.values()
            if way and way not in destinations and self.config.sends(alert, self.channels[way.channel].events)
        ]
        if not self.config.sends(alert, None):
            return Addressing(destinations)
        if self.mistakes:
            return Addressing(destinations, joined("; ", dict.fromkeys(self.mistakes.values())))
        named = parse_target(alert.notify_user)
        if alert.notify_user and not named:
            return Addressing(
                destinations, say("{target!r} is not a target", target=line(alert.notify_user, 80))
            )
        # A person who was only guessed at is not missed while some channel carries the alert.
        if named in skipped or (skipped and not destinations and not to):
            return Addressing(destinations, say("no channel reaches {recipient}", recipient=skipped[0]))
        if unreached := [target for target, way in others.items() if not way]:
            return Addressing(destinations, say("no channel reaches {recipient}", recipient=unreached[0]))
        return Addressing(destinations, "" if destinations or to else say("no recipient"))

    def _to_answer(self, alert: Alert, told: Recipient | None) -> list[Destination]:
        """A question that is nobody's in particular must also reach a chat where it can be answered."""
        if told and any(person.service == told.service for person in self.paired):
            return []
        ways = ((self.personal(person), person) for person in self.paired)
        return [
            Destination(way.name, to) for way, to in ways if way and self.config.sends(alert, way.events)
        ][:1]

    def recipients(self, alert: Alert, inherited: Iterable[Recipient] = ()) -> Iterator[Recipient]:
        """Everyone whom the alert could be for, the likeliest first."""
        yield from named_by(alert.notify_user, alert.requester)
        yield from inherited
        for target in (alert.default_user, self.default_variable):
            yield from named_by(target)
        for owners in ask_each(self.settings, lambda agent: list(agent.owners(self.settings, alert))):
            yield from (owner for owner in owners if isinstance(owner, Recipient))
        for target in (str(alert.extra.get("fallback_user", "")), self.config.default_user):
            yield from named_by(target)
        yield from self.paired
        # Our own trouble belongs to no task, so it borrows one's people.
        yield from named_by(str(alert.extra.get("last_user", "")), str(alert.extra.get("last_requester", "")))

    def personal(self, recipient: Recipient, shared: Iterable[Channel] = ()) -> Channel | None:
        """The channel that writes to this recipient."""
        mentioned = any(_reaches(channel, recipient) for channel in shared)
        for channel in self.channels.values():
            if channel.personal and not (mentioned and channel.last_choice) and _reaches(channel, recipient):
                return channel
        return None

    def shared(self) -> list[Channel]:
        """The channels with a fixed audience, less those kept for when others fail."""
        reserved = set(self.config.fallback)
        if "desktop" in self.channels and with_environment(self.settings, DesktopSettings).when != "always":
            reserved.add("desktop")
        return [c for c in self.channels.values() if not c.personal and c.name not in reserved]

    def fallbacks(self, to: Recipient | None) -> list[Destination]:
        """Where an alert goes when it cannot reach `to`, in order."""
        return [route for entry in self.config.fallback if (route := self.resolve(entry, to))]

    def last_resorts(self, alert: Alert, inherited: Iterable[Recipient]) -> list[Destination]:
        """For an alert that has reached nobody: every way to each of its recipients, then the desktop."""
        willing = [channel for channel in self.channels.values() if self.config.sends(alert, channel.events)]
        destinations = [
            Destination(channel.name, recipient)
            for recipient in self.recipients(alert, inherited)
            for channel in willing
            if channel.personal and _reaches(channel, recipient)
        ]
        return destinations + [Destination(channel.name) for channel in willing if channel.name == "desktop"]

    def resolve(self, entry: str, to: Recipient | None = None) -> Destination | None:
        """The route that a shared channel's name, or a target, stands for."""
        if entry in self.settings.registry.channels or entry in self.channels:
            channel = self.channels.get(entry)
            return self._destination(channel, to) if channel and not channel.personal else None
        if not (recipient := parse_target(entry)):
            return None
        groups = [c for c in self.channels.values() if not c.personal and _reaches(c, recipient)]
        channel = self.personal(recipient, groups) or next(iter(groups), None)
        return Destination(channel.name, recipient) if channel else None

    def _destination(self, channel: Channel, to: Recipient | None) -> Destination:
        return Destination(channel.name, to if to and _reaches(channel, to) else None)


def named_by(notify_user: str, requester: str = "") -> list[Recipient]:
    return [recipient for recipient in (parse_target(notify_user), parse_requester(requester)) if recipient]


def _reaches(channel: Channel, recipient: Recipient) -> bool:
    """Alerts are addressed many at a time, so a plugin's fault must not escape."""
    try:
        return channel.reaches(recipient)
    except Exception as error:
        log_failure(channel.name, error)
        return False
