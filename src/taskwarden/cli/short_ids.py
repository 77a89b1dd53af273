"""Letting a command take a handle, or the start of an id. Whole ids cost nothing extra."""

from functools import wraps
from typing import Any

import click

from taskwarden.core.errors import Unknown
from taskwarden.core.task import handle


def accept(command: click.Command, *, only_long: bool) -> None:
    """With `only_long`, only for an id that is too long to type."""
    callback = command.callback
    if not callback or hasattr(callback, "__wrapped__"):
        return

    @wraps(callback)
    def retrying(**given: Any) -> Any:
        try:
            return callback(**given)
        except Unknown as error:
            from taskwarden.store.search import short_ids
            from taskwarden.warden import Warden

            warden, typed = Warden(), error.task_id
            names = [name for name in ("task_id", "task") if given.get(name) == typed]
            whole = short_ids.complete(warden.db, typed, warden.settings.language) if names else ""
            if not whole or (only_long and handle(whole) == whole):
                raise
            return callback(**given | dict.fromkeys(names, whole))

    command.callback = retrying
