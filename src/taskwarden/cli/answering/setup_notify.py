"""`setup notify`: choosing a channel, trying it, pairing and a test, as a dialogue."""

import sys

import click

from taskwarden.answers import insiders
from taskwarden.cli import output
from taskwarden.cli.answering.pairing import pair_at_terminal
from taskwarden.config import editing
from taskwarden.config.settings import Settings, parse
from taskwarden.core.errors import Refusal
from taskwarden.messages import setup as messages
from taskwarden.messages.words import Words
from taskwarden.notify import channels, delivery_log
from taskwarden.notify.channel import Channel
from taskwarden.notify.chat import pairing
from taskwarden.notify.chat.base import Chat
from taskwarden.notify.trying import attempt
from taskwarden.text.clean import plain
from taskwarden.warden import Warden

# What is asked for each.
_KEYS = {
    "feishu": ("app_id", "app_secret"),
    "dingtalk": ("app_key", "app_secret"),
    "telegram": ("token",),
    "openclaw": (),
    "feishu_webhook": ("url", "secret"),
    "dingtalk_webhook": ("url", "secret"),
    "wecom": ("url",),
    "webhook": ("url", "secret"),
}
_SECRETS = ("app_secret", "token", "secret")
_TRIES = 3


class _Dialogue:
    """All of it goes to stderr, so that stdout holds only the outcome."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.language = settings, settings.language

    def say(self, words: Words, **values: object) -> None:
        click.echo(plain(words.say(self.language, **values)), err=True)

    def ask(self, label: str, *, default: str | None = None, hidden: bool = False) -> str:
        hidden = hidden and sys.stdin.isatty()
        try:
            typed = click.prompt(label, default, hide_input=hidden, show_default=not hidden, err=True)
        except click.Abort as error:
            if isinstance(error.__context__, KeyboardInterrupt):
                raise
            raise Refusal(messages.NO_INPUT.say(self.language)) from None
        return str(typed).strip().strip("\"'“”")

    def choose(self) -> str:
        present = channels.configured(self.settings)
        names = [name for name in _KEYS if _KEYS[name] or name in present]
        self.say(messages.WHERE)
        for number, name in enumerate(names, 1):
            click.echo(f"  {number}. {name}: {messages.CHANNELS[name].say(self.language)}", err=True)
        for _ in range(_TRIES):
            typed = (
                self.ask(messages.WHICH.say(self.language), default="1")
                .lower()
                .replace("-", "_")
                .rstrip(".。")
            )
            if typed in names or (typed.isdecimal() and len(typed) < 3 and 0 < int(typed) <= len(names)):
                return typed if typed in names else names[int(typed) - 1]
            self.say(messages.NOT_LISTED)
        raise Refusal(messages.UNCHANGED.say(self.language))

    def configure(self, name: str) -> tuple[str, Channel]:
        """The new text of config.toml, once the service has accepted what was typed."""
        self.say(messages.STEPS[name])
        for _ in range(_TRIES):
            known = name in channels.configured(self.settings)
            typed = {
                key: self.ask(key, default="" if known or key == "secret" else None, hidden=key in _SECRETS)
                for key in _KEYS[name]
            }
            given = {key: value for key, value in typed.items() if value}
            try:
                text = editing.changed(self.settings, {f"notify.{name}": given} if given else {})
                return text, self._working(Settings(self.settings.env, file=parse(text)), name)
            except Refusal as error:
                self.say(messages.NOT_ACCEPTED, why=str(error))
        raise Refusal(messages.UNCHANGED.say(self.language))

    def _working(self, settings: Settings, name: str) -> Channel:
        if not (channel := channels.configured(settings).get(name)):
            raise Refusal(channels.mistakes(settings).get(name, name))
        if failure := attempt(channel, channel.probe):
            raise Refusal(str(failure))
        return channel


def set_up(*, dry_run: bool, remove: bool) -> int:
    dialogue = _Dialogue(settings := Settings())
    if remove:
        raise Refusal(messages.NO_REMOVAL.say(settings.language))
    name = dialogue.choose()
    text, channel = dialogue.configure(name)
    actions = [
        (messages.WOULD_WRITE if dry_run else messages.WROTE).say(settings.language, file=settings.file)
    ]
    target = name
    if not dry_run:
        if isinstance(channel, Chat):
            insiders.require_person(Warden(settings))
        editing.save(settings, text)
        if isinstance(channel, Chat):
            target = str(_pair(dialogue, channel).recipient)
        [sent] = delivery_log.test(Warden(), target)
        if sent["error"]:
            raise Refusal(messages.TEST_FAILED.say(settings.language, why=sent["error"], file=settings.file))
        actions.append(messages.TESTED.say(settings.language, target=target))
    reply = {
        "ok": True,
        "dry_run": dry_run,
        "targets": [{"target": "notify", "ok": True, "actions": actions}],
    }
    output.emit(reply, lambda: click.echo(plain("\n".join(actions))))
    return 0


def _pair(dialogue: _Dialogue, chat: Chat) -> pairing.Person:
    warden = Warden()
    if known := pairing.people(warden.settings.home, chat.name):
        dialogue.say(messages.NOW_PAIRED, who=known[0])
        return known[0]
    if chat.name == "feishu":
        dialogue.say(messages.FEISHU_CONSOLE)
    return pair_at_terminal(warden, only=chat.name)
