"""[notify]: who is told, of what, and through which channels."""

import re
from collections.abc import Collection, Sequence
from typing import Annotated

from taskwarden.config.channels import alert_types, optional_among, word_list
from taskwarden.config.checker import Duration, Table, fold
from taskwarden.core.effects import Alert
from taskwarden.core.errors import Refusal
from taskwarden.core.states import AlertType
from taskwarden.messages.words import say
from taskwarden.registry import TABLES, Registry, load
from taskwarden.text.recipients import require_target

_TARGET = r"[:：@]|^o[uc]_"


def _target(value: object) -> str:
    if not isinstance(value, str):
        raise Refusal(say("it must be text in quotes"))
    return value.strip() and str(require_target(value))


def _fallback(value: object) -> list[str]:
    """Any bare word would pass for a Feishu user id, and hide a misspelt channel, so it must be a channel."""
    return [_target(word) if re.search(_TARGET, word) else fold(word) for word in word_list(value)]


def _is_group_channel(registry: Registry, name: str) -> bool:
    name = re.sub(r"^apprise_\d+$", "apprise", name)  # there is one for each of its URLs
    if name not in registry.channels:
        return False
    if table := TABLES.get(f"notify.{name}"):
        return not load(table)._personal
    try:
        return not getattr(load(registry.channels[name]), "personal", False)
    except Refusal:  # a plugin's broken channel is named with the other channels' mistakes
        return True


class NotifySettings(Table, table="notify"):
    default_user: Annotated[str, _target] = ""
    user_file: str = ""
    events: Annotated[Sequence[str], alert_types] = ("default",)
    fallback: Annotated[Sequence[str], _fallback] = ()
    retry_for: Duration = 24 * 3600

    def _check(self, registry: Registry) -> None:
        for word in self.fallback:
            if not re.search(_TARGET, word) and not _is_group_channel(registry, word):
                raise Refusal(
                    say(
                        "notify.fallback: {word!r} is neither a group channel, such as dingtalk_webhook, "
                        "nor a target",
                        word=word,
                    )
                )

    def _wanted(self) -> frozenset[str]:
        return optional_among(self.events)

    def sends(self, alert: Alert, events: Collection[str] | None) -> bool:
        """Whether a channel with this choice of `events` takes the alert."""
        chosen = self.events if events is None else events
        if alert.type == AlertType.TEST or alert.type in chosen or "all" in chosen:
            return True
        if alert.type == AlertType.WATCHER and AlertType.FAILED in chosen:  # it may stand for any failure
            return True
        return "default" in chosen and alert.expected
