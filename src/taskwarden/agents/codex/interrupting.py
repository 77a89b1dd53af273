"""Interrupting a turn that goes on although its calls are refused. No hook of Codex's can end one."""

import json
import os
import signal
import time
from collections.abc import Sequence

from taskwarden.agents.payload import parse
from taskwarden.agents.route import NotWoken, Wakeup
from taskwarden.agents.sessions.session import Session, SessionLink
from taskwarden.core.task import Task
from taskwarden.messages.words import say
from taskwarden.system import processes
from taskwarden.system.logger import log
from taskwarden.warden import Warden

# A model that reads why it was refused ends its turn by itself.
_TOLERATED_CALLS = 3
_AGAIN_AFTER, _PATIENCE = 5, 3
_SOCKET = "app-server-control/app-server-control.sock"
_not_before: dict[str, float] = {}


def interrupt_the_stubborn(warden: Warden, tasks: Sequence[Task]) -> None:
    from websockets.exceptions import WebSocketException

    for task in tasks:
        session = Session.reporting_to(warden.reader, task, warden.now())
        stubborn = (
            session and session.memory.turn == "open" and session.memory.stopped_calls >= _TOLERATED_CALLS
        )
        if session and stubborn and time.monotonic() >= _not_before.get(task.id, 0):
            _not_before[task.id] = time.monotonic() + _AGAIN_AFTER
            try:
                _interrupt(warden, session)
            except (OSError, NotWoken, WebSocketException) as error:
                log().warning(
                    say(
                        "Task {id} is over its budget, and cannot be interrupted: {error}",
                        id=task.id,
                        error=error,
                    )
                )


def _interrupt(warden: Warden, session: Session) -> None:
    """As its user would: with Esc in the terminal, or with Ctrl-C. The thread can be resumed."""
    memory, task = session.memory, session.task
    if memory.served:
        folder = task.links.get(SessionLink.CONFIG_DIR) or warden.settings.path("~/.codex")
        _ask_server(os.path.join(folder, _SOCKET), session.id, memory.turn_id)
    elif not session.headless:
        wakeup = Wakeup(id="", task=task, text="", settings=warden.settings)
        warden.settings.registry.route("tmux").interrupt(wakeup)
    elif processes.alive(memory.process):
        os.kill(memory.pid, signal.SIGINT)


def _ask_server(path: str, thread: str, turn: str) -> None:
    from websockets.sync.client import unix_connect

    hello = {"clientInfo": {"name": "taskwarden", "version": "1"}}
    with unix_connect(path, "ws://localhost/", open_timeout=_PATIENCE, compression=None) as line:
        for method, params in (
            ("initialize", hello),
            ("turn/interrupt", {"threadId": thread, "turnId": turn}),
        ):
            line.send(json.dumps({"id": method, "method": method, "params": params}))
            while (answer := parse(line.recv(_PATIENCE, decode=False))).get("id") != method:
                pass
            if "error" in answer:
                raise NotWoken(str(answer["error"]))
