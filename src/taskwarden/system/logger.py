"""Our logger, imported on first use: `logging` would add a tenth to the cost of a `watchdog` with no news."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from logging import Logger


def log() -> "Logger":
    import logging

    return logging.getLogger("taskwarden")
