"""What a provider's error comes to. Whoever only passes one on need not import its readers."""

from enum import StrEnum
from typing import NamedTuple

from taskwarden.messages import tasks as messages
from taskwarden.messages.words import Language


class ErrorKind(StrEnum):
    PASSING = "passing"  # trying again soon may work
    LIMIT = "limit"  # a spent allowance, which resets by itself
    CREDIT = "credit"  # only paying, or an admin, helps
    LOGIN = "login"  # a bad, missing or expired key
    OTHER = "other"


_MEANINGS = {ErrorKind.CREDIT: messages.OUT_OF_CREDIT, ErrorKind.LOGIN: messages.BAD_LOGIN}


class ProviderError(NamedTuple):
    kind: ErrorKind
    message: str  # the provider's own sentence, on one line; secrets in it are not masked
    resets_at: float | None  # for a passing error, when it says to retry
    too_fast: bool = False  # a passing error that is about the rate of requests

    def meaning(self, language: Language | None = None) -> str:
        """For the kinds that only a person can mend."""
        return _MEANINGS[self.kind].say(language) if self.kind in _MEANINGS else ""
