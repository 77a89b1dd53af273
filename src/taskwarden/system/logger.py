"""Our logger, imported on first use: `logging` would add a tenth to the cost of a `watchdog` with no news."""

from typing import TYPE_CHECKING

from taskwarden.core.errors import Refusal, described
from taskwarden.messages.words import joined

if TYPE_CHECKING:
    from logging import Logger


def log() -> "Logger":
    import logging

    return logging.getLogger("taskwarden")


def log_failure(what: str, error: BaseException) -> None:
    """With the traceback of an unforeseen error where a log is kept, but never on a command's stderr."""
    trace = error if log().hasHandlers() and not isinstance(error, Refusal | OSError) else None
    log().warning(joined(": ", (what, described(error))), exc_info=trace)
