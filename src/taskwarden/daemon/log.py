"""The daemon's log: bounded, and as free of secrets as the store."""

import logging
import os
from copy import copy
from logging.handlers import RotatingFileHandler

from taskwarden.messages.words import worded
from taskwarden.system.daemon_contact import LOG
from taskwarden.text.clean import clean, plain

MAX_BYTES = 1 << 20


class _Masked(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return plain(clean(super().format(record), 10_000))


class _InEnglish(_Masked):
    """The file reads the same on every machine, for whoever is asked to help."""

    def format(self, record: logging.LogRecord) -> str:
        twin = copy(record)  # the terminal gets it too, in its own language
        twin.msg = worded(str(record.msg), "en")
        twin.args = tuple(
            worded(str(it), "en") if isinstance(it, str | Exception) else it for it in record.args or ()
        )
        return super().format(twin)


def keep_log(home: str) -> None:
    handler = RotatingFileHandler(
        os.path.join(home, LOG), maxBytes=MAX_BYTES, backupCount=1, encoding="utf-8", delay=True
    )
    handler.setFormatter(_InEnglish("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logging.raiseExceptions = False  # a full disk
    logger = logging.getLogger("taskwarden")
    logger.addHandler(handler)
    # A person who runs `watch` in a terminal must not have to look in the file to learn of trouble.
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    terminal.setFormatter(_Masked("taskwarden: %(message)s"))
    logger.addHandler(terminal)
    logger.setLevel(logging.INFO)
