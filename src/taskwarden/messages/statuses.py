"""A status inside a sentence. In English it is the word that commands take and JSON holds."""

from taskwarden.core.states import Status
from taskwarden.messages.words import Words

_WORDS = {
    Status.RUNNING: Words("running"),
    Status.COMPLETED: Words("completed"),
    Status.FAILED: Words("failed"),
    Status.TIMEOUT: Words("timeout"),
    Status.CANCELLED: Words("cancelled"),
}


def in_words(status: Status) -> str:
    """One that only a newer version knows stays as it is."""
    return _WORDS[status].say() if status in _WORDS else status
