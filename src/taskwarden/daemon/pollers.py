"""Modules that the daemon calls again and again, each in a thread of its own.

A follower offers `follow(warden) -> float | None`: the seconds until its next call, or None if it has
nothing to follow for now. A daemon that started by itself stays while any follower returns a number.
"""

import logging
import threading
from collections.abc import Callable
from importlib import import_module

from taskwarden.core.errors import Finished, Refusal
from taskwarden.warden import Warden

log = logging.getLogger("taskwarden")

# These learn what agents do, so they have their say before any verdict, in `watchdog` too.
OBSERVERS = (
    "agents.sessions.poller",
    "agents.openclaw.agent",
    "agents.clawteam.agent",
    "agents.heartbeat_file.agent",
    "wake.awaited",
)
DEADMAN = "daemon.deadman"
DUTIES = (DEADMAN, "daemon.team_cron")
_IDLE_PAUSE = 1.0
_ERROR_PAUSE = 5.0


def call(name: str, warden: Warden) -> float | None:
    pause: float | None = import_module(f"taskwarden.{name}").follow(warden)
    return pause


class Poller(threading.Thread):
    def __init__(self, name: str, warden: Callable[[], Warden], on_finish: Callable[[], object]) -> None:
        super().__init__(name=name, daemon=True)
        self._warden, self._on_finish = warden, on_finish
        self.looked = threading.Event()  # set after each call
        self.nudge = threading.Event()  # asks for a call now
        self.polling = False
        self.leaving = False

    def run(self) -> None:
        complaint = ""
        while not self.leaving:
            try:
                pause = call(self.name, self._warden())
                self.polling, complaint = pause is not None, ""
            except Finished:
                self._on_finish()
                pause, self.polling = None, False
            except Exception as error:
                if complaint != (complaint := str(error)):
                    log.warning("%s: %s", self.name, error, exc_info=not isinstance(error, Refusal))
                pause = _ERROR_PAUSE
            self.looked.set()
            self.nudge.wait(_IDLE_PAUSE if pause is None else pause)
            self.nudge.clear()
