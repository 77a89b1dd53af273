"""Letting a channel act, and wording its failure without its credentials."""

import re
from collections.abc import Callable
from functools import partial

from taskwarden.messages.words import Sentence, censored
from taskwarden.notify.channel import Channel, Undelivered
from taskwarden.text.clean import line
from taskwarden.text.secrets import mask


def attempt(channel: Channel, action: Callable[[], object]) -> Undelivered | None:
    """Let the channel act. Returns how it failed, in words that hold none of its credentials."""
    try:
        action()
    except Exception as error:
        failure = error if isinstance(error, Undelivered) else Undelivered(f"{type(error).__name__}: {error}")
        secrets = sorted({part for s in channel.secrets if s for part in _parts(s)}, key=len, reverse=True)
        strike, reason = partial(_without, secrets), str(failure)
        reason = censored(reason, strike) if isinstance(reason, Sentence) else strike(reason)
        failure.args = (line(reason, 400),)
        return failure
    return None


def _without(secrets: list[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, "***")
    return mask(text.encode(errors="replace").decode())


def _parts(secret: str) -> list[str]:
    """A secret and, of a URL, each piece that could be its token. The host is left, as errors name it."""
    if "://" not in secret:
        return [secret] if len(secret) > 3 else []
    host = re.match(r"(?i)https?://(?:[^/@]*@)?([^/?]*)", secret)
    return [secret, *re.findall(r"[\w-]{8,}", secret.replace(host[1], "", 1) if host else secret)]
