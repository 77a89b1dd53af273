"""Finishing a migration of the store before a person's command, if no daemon is doing so."""

import math
import sys
from collections.abc import Iterator
from contextlib import suppress

from taskwarden.core.errors import Unavailable
from taskwarden.messages.words import say
from taskwarden.store.sql import schema
from taskwarden.store.sql.database import Database
from taskwarden.system import daemon_contact


def finish(db: Database, home: str) -> None:
    if not db.value("SELECT 1 FROM upgrades LIMIT 1"):
        return
    if (daemon_contact.holder_of(home) or {}).get("format") == schema.latest():
        return
    from taskwarden.store.upkeep import upgrading

    with suppress(Unavailable):  # the command works without it, only more slowly
        steps = upgrading.steps(db)
        db.in_slices(_shown(steps, upgrading.tasks_left(db)) if sys.stderr.isatty() else steps)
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
