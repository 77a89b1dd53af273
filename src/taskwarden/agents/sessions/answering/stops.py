"""The files by which hook.sh stops a session: `stops/AGENT.SESSION.EVENT`, each with what to print."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress

from taskwarden.agents.base import STOPS
from taskwarden.agents.sessions.agent import SessionAgent
from taskwarden.core.links import TaskLink
from taskwarden.core.task import Task
from taskwarden.system.files import make_private, write_atomic


def keep(agent: SessionAgent, home: str, tasks: Sequence[Task]) -> None:
    folder, hooks = os.path.join(home, STOPS), agent.hooks()
    wanted = {
        f"{agent.name}.{task.links[TaskLink.SESSION_ID]}.{event}": output
        for task in tasks
        for event, output in hooks.stop_outputs(task.links[TaskLink.OVER_BUDGET]).items()
    }
    names = os.listdir(folder) if os.path.isdir(folder) else []
    present = {name for name in names if name.startswith(f"{agent.name}.")}
    for name in wanted.keys() - present:
        make_private(folder)
        write_atomic(os.path.join(folder, name), json.dumps(wanted[name]))
    for name in present - wanted.keys():
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(folder, name))
    with suppress(OSError):  # unless it is empty
        os.rmdir(folder)
