"""Ending a subagent that is over its budget, as `openclaw tasks cancel` does."""

import time
from collections.abc import Sequence

from taskwarden.agents.openclaw.client import OpenClawError
from taskwarden.agents.openclaw.config import installation
from taskwarden.agents.openclaw.names import OpenClawLink
from taskwarden.core.task import Task
from taskwarden.messages.words import say
from taskwarden.system.logger import log
from taskwarden.warden import Warden

_AGAIN_AFTER = 30
_not_before: dict[str, float] = {}


def cancel(warden: Warden, tasks: Sequence[Task]) -> None:
    """Its task ends when OpenClaw reports that."""
    openclaw = installation(warden.settings)
    for task in tasks:
        if openclaw and time.monotonic() >= _not_before.get(task.id, 0):
            _not_before[task.id] = time.monotonic() + _AGAIN_AFTER
            try:
                openclaw.cancel(task.links[OpenClawLink.CHILD])
            except OpenClawError as error:
                log().warning(
                    say(
                        "Task {id} is over its budget, and could not be stopped: {error}",
                        id=task.id,
                        error=error,
                    )
                )
