"""The daemon's log: bounded, and as free of secrets as the store."""

import logging
import os
from logging.handlers import RotatingFileHandler

from taskwarden.system.daemon_contact import LOG
from taskwarden.text.clean import clean, plain

MAX_BYTES = 1 << 20


class _Masked(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return plain(clean(super().format(record), 10_000))


def keep_log(home: str) -> None:
    handler = RotatingFileHandler(
        os.path.join(home, LOG), maxBytes=MAX_BYTES, backupCount=1, encoding="utf-8", delay=True
    )
    handler.setFormatter(_Masked("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logging.raiseExceptions = False  # a full disk
    logger = logging.getLogger("taskwarden")
    logger.addHandler(handler)
    # A person who runs `watch` in a terminal must not have to look in the file to learn of trouble.
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    terminal.setFormatter(_Masked("taskwarden: %(message)s"))
    logger.addHandler(terminal)
    logger.setLevel(logging.INFO)
