"""A route's program that outlasts the sending may still fail, and then the wake-up has not been sent."""

import threading
import time
from contextlib import closing, suppress

from taskwarden.agents.route import NotWoken, Wakeup
from taskwarden.core.errors import Refusal, Unavailable
from taskwarden.core.wake.attempt import WakeUndelivered
from taskwarden.wake import programs
from taskwarden.warden import Warden

# Times the route's own. In all, that is less than the minute that proxies allow a request.
MORE_PATIENCE = 4
_LOOK_EVERY = 0.1


def wait_for_failure(warden: Warden, wakeup: Wakeup) -> NotWoken | None:
    """For whoever has asked: until the program ends or the agent shows life, but not for a whole turn."""
    deadline = time.monotonic() + MORE_PATIENCE * programs.PATIENCE
    for ending in wakeup.endings:
        while time.monotonic() < deadline and not _went_on(warden, wakeup):
            with suppress(TimeoutError):
                failure = ending.result(_LOOK_EVERY)
                return None if _went_on(warden, wakeup) else failure
    return None


def record_failure(warden: Warden, wakeup: Wakeup, task_id: str, number: int) -> None:
    """Whenever it comes, while this process lives."""

    def follow() -> None:
        failure = next(filter(None, (ending.result() for ending in wakeup.endings)), None)
        with closing(warden), suppress(Refusal):
            if failure and not _went_on(warden, wakeup):
                warden.apply(WakeUndelivered(task_id, warden.now(), number, str(failure)))

    if wakeup.endings:
        threading.Thread(target=follow, name="wake-up's program", daemon=True).start()


def _went_on(warden: Warden, wakeup: Wakeup) -> bool:
    """Then the text has arrived, and whatever fails later is the agent's own trouble."""
    with suppress(Unavailable):
        warden.drain()
        agent = warden.find(wakeup.task.id)
        return not agent or agent.active_at > wakeup.task.active_at
    return False
