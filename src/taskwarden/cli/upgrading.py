"""Finishing a migration of the store before a person's command, if no daemon is doing so."""

import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from taskwarden.core.errors import StoreTrouble
from taskwarden.messages.words import say
from taskwarden.store.sql import schema
from taskwarden.store.sql.database import Database
from taskwarden.system import daemon_contact
from taskwarden.warden import Warden


def finish_unless_awaited(warden: Warden, db: Database) -> None:
    """An agent may be waiting for the reply, so it is left to a daemon if one may be started."""
    if sys.stderr.isatty() or not warden.settings.autostart:
        finish(warden, db)
    elif db.value("SELECT 1 FROM upgrades LIMIT 1"):
        warden.ensure_daemon(b"")


def finish(warden: Warden, db: Database) -> None:
    if not db.value("SELECT 1 FROM upgrades LIMIT 1"):
        return
    if (daemon_contact.holder_of(warden.settings.home) or {}).get("format") == schema.latest():
        return
    from taskwarden.store.upkeep import upgrading

    with suppress(StoreTrouble):  # the command works without it, only more slowly
        upgrading.work(db, partial(_shown, total=upgrading.tasks_left(db)) if sys.stderr.isatty() else iter)
        db.shrink()
        upgrading.finish(db, math.inf)


def _shown(steps: Iterator[int], total: int) -> Iterator[int]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        bar = progress.add_task(say("Upgrading the store"), total=total)
        for finished in steps:
            progress.advance(bar, finished)
            yield finished
