"""Functions that the daemon calls again and again, each in a thread of its own.

Each returns the seconds until its next call, or None if it has nothing to watch for now. A daemon that
started by itself stays while any returns a number. After None the next call comes in a second, or in eight
while nothing at all is happening.
"""

import threading
import time
from collections.abc import Callable

from taskwarden.agents.base import agents_with
from taskwarden.answers import presence
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Finished, TryLater
from taskwarden.system.logger import log_failure
from taskwarden.usage import intake
from taskwarden.wake import awaited
from taskwarden.warden import Warden

Poll = Callable[[Warden], float | None]

_IDLE_PAUSE, _QUIET_PAUSE, _QUIET_AFTER = 1.0, 8.0, 10.0
_ERROR_PAUSE = 5.0


def observers(settings: Settings) -> dict[str, Poll]:
    """These learn what agents do, so they run before any verdict, in `watchdog` too."""
    agents: dict[str, Poll] = {name: agent.poll for name, agent in agents_with(settings, "poll").items()}
    return agents | {"awaited processes": awaited.poll, "presence": presence.poll, "usage": intake.poll}


class Poller(threading.Thread):
    def __init__(
        self, name: str, poll: Poll, warden: Callable[[], Warden], on_finish: Callable[[], object]
    ) -> None:
        super().__init__(name=name, daemon=True)
        self._poll, self._warden, self._on_finish = poll, warden, on_finish
        self.looked = threading.Event()  # set after each call
        self.nudge = threading.Event()  # asks for a call now
        self.polling = self.failed = False
        self.leaving = False
        self._news_at, self._pauses_long = time.monotonic(), False

    def hear_news(self) -> None:
        self._news_at = time.monotonic()
        if self._pauses_long:
            self.nudge.set()

    def await_look(self, deadline: float) -> None:
        """One that has failed, perhaps on a store that has only just come back, is asked once more."""
        if self.looked.wait(deadline - time.monotonic()) and self.failed:
            self.ask()
            self.looked.wait(deadline - time.monotonic())

    def ask(self) -> None:
        self.looked.clear()
        self.nudge.set()

    def run(self) -> None:
        complaint = ""
        while not self.leaving:
            try:
                answer = self._poll(self._warden())
                pause = None if answer is None else float(answer)
                self.polling, complaint = pause is not None, ""
            except Finished:
                self._on_finish()
                pause, self.polling = None, False
            except (Exception, SystemExit) as error:
                if complaint != (complaint := str(error)):
                    log_failure(self.name, error)
                pause = error.pause if isinstance(error, TryLater) else _ERROR_PAUSE
            self.failed = bool(complaint)
            self.looked.set()
            self.nudge.wait(self._idle_pause() if pause is None else pause)
            self._pauses_long = False
            self.nudge.clear()

    def _idle_pause(self) -> float:
        self._pauses_long = True  # first, so that news which comes meanwhile is not missed
        self._pauses_long = time.monotonic() - self._news_at > _QUIET_AFTER
        return _QUIET_PAUSE if self._pauses_long else _IDLE_PAUSE


def digest(warden: Warden) -> float | None:
    """Most homes have no schedule, and need not import it."""
    if not warden.settings.has("digest"):
        return None
    from taskwarden.digest import sending

    return sending.poll(warden)
