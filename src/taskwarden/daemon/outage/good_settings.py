"""Settings through which people can still be reached."""

from collections.abc import Mapping
from typing import Any

from taskwarden.config import salvage
from taskwarden.config.settings import Settings
from taskwarden.messages.words import joined, say


def watching_settings(
    env: Mapping[str, str] | None = None, flags: Mapping[str, Any] | None = None
) -> Settings:
    """A file that is valid is still a mistake if it breaks a channel that worked."""
    settings = salvage.usable_settings(env, flags)
    if not (good := salvage.last_good(settings)):
        return settings
    from taskwarden.notify import channels

    had, has, mistakes = channels.configured(good), channels.configured(settings), channels.mistakes(settings)
    lost = [name for name in had if name not in has]
    reasons = [mistakes[name] for name in lost if name in mistakes]
    if lost and not has.keys() - {"desktop"}:
        reasons += [
            say("[notify.{name}] is incomplete", name=name) for name in lost if settings.has(f"notify.{name}")
        ]
        reasons += [say("it is empty")] * salvage.is_empty(settings)  # as an editor leaves it on a full disk
    if not reasons:
        return settings
    good.mistake = settings.mistake or joined(": ", [settings.file, reasons[0]])
    return good
