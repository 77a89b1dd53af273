"""Wake-ups that nobody declared: after a usage limit, an API error, a loop or a death. All are opt-in."""

from taskwarden.core.change import Change
from taskwarden.core.events import Event, Fault, Throttle
from taskwarden.core.task import BUSY, Task
from taskwarden.core.wake.attempt import notice_stop, obstacle, update, wake_state
from taskwarden.core.wake.state import PLAN, TROUBLES, UNDER_WAY, Trouble

# At most `attempts` recoveries in this many seconds: trouble that keeps coming back is for a person.
_WINDOW = 3600
RESUMING_ROUTES = ("claude-code", "codex")


class Exited(Event):
    """The session has no process, and its task is open to be resumed."""


def resumable(task: Task) -> bool:
    """Whether its session can be started again once its process is gone."""
    own_session = "session_id" in task.links and not task.bound and not task.supervised
    return own_session and wake_state(task).via in ("", *RESUMING_ROUTES)


def reopens(task: Task) -> bool:
    """Whether an ended task is a session that may be taken up again: nobody called it done, or off."""
    return task.status in ("completed", "failed") and resumable(task) and wake_state(task).status != "done"


def _wanted(change: Change, trouble: Trouble) -> bool:
    task, policy = change.task, change.policy.wake
    if task.alarm is None and not policy.recover:
        return False
    alarm = wake_state(task)
    if alarm.recover is None:
        # The global setting passes over the many tasks that have no agent to talk to.
        wanted = trouble in policy.recover and bool(
            alarm.via or resumable(task) or "openclaw_session" in task.links
        )
    else:
        wanted = trouble in alarm.recover
    spent = len(_recent(change)) >= policy.attempts or alarm.wakes >= policy.budget
    return wanted and not spent and not obstacle(task)


def _recent(change: Change) -> list[float]:
    return [at for at in wake_state(change.task).recoveries if at > change.at - _WINDOW]


def _plan(change: Change, trouble: Trouble, at: float) -> None:
    update(change.task, trouble=trouble, recover_at=at, recoveries=[*_recent(change), change.at])
    change.record("recovery_planned", {"reason": trouble, "until": at})


def _after_a_pause(change: Change) -> float:
    return change.at + change.policy.wake.retry_after * 2.0 ** len(_recent(change))


def observe(change: Change, before: Task, event: Event) -> None:
    task = change.task
    planned = task.alarm.trouble if task.alarm else ""
    if isinstance(event, Throttle) and task.state == "rate_limited":
        _limited(change, planned)
    elif isinstance(event, Fault) and event.passing and task.fault:
        if planned != "error" and _wanted(change, "error"):
            _plan(change, "error", _after_a_pause(change))
        if wake_state(task).trouble == "error":
            task.notice, task.notice_at = "", None  # people hear of it if the retries do not help
    elif task.loop and not before.loop and _wanted(change, "loop"):
        _plan(change, "loop", change.at)
    elif before.loop and not task.loop:
        _drop(change, "loop")


def _limit_over(change: Change) -> float:
    task, policy = change.task, change.policy.wake
    resumes_itself = task.links.get("entrypoint") == "cli" and task.links.get("program") == "claude-code"
    rounded_off = 60 if task.links.get("program") == "codex" else 0  # it leaves out the reset's seconds
    pause = policy.limit_grace if resumes_itself else policy.retry_after
    return (task.until or change.at) + rounded_off + pause


def hold(change: Change) -> None:
    """A wake-up during a usage limit would be wasted, and one right after it may be a second continuation."""
    update(change.task, hold_until=_limit_over(change))


def _limited(change: Change, planned: str) -> None:
    if planned == "limit":  # the same limit, with a better reset time
        update(change.task, recover_at=_limit_over(change))
    elif _wanted(change, "limit"):
        _plan(change, "limit", _limit_over(change))
    if change.task.alarm:
        hold(change)


def notice_work(change: Change) -> None:
    """The agent went on without us."""
    update(change.task, "hold_until", "exited")
    _drop(change, *(trouble for trouble in TROUBLES if trouble != "loop"))


def _drop(change: Change, *troubles: str) -> None:
    alarm = wake_state(change.task)
    planned, rung = alarm.trouble in troubles, alarm.reason in troubles and alarm.phase != "sent"
    if planned or rung:
        update(change.task, *(PLAN if planned else UNDER_WAY))
        change.record("recovery_dropped", {"reason": alarm.trouble if planned else alarm.reason})


def outlives(task: Task) -> bool:
    """Whether the task goes on without its process, because a wake-up will start another."""
    alarm = task.alarm
    if not alarm or not task.running or not resumable(task) or obstacle(task):
        return False
    return alarm.status == "waiting" or (alarm.trouble or alarm.reason) not in ("", "loop")


def exited(change: Change, event: Exited | None = None) -> None:
    task = change.task
    change.record(Exited.kind, {})
    task.process, task.open_calls = None, {}
    update(task, exited=True)
    notice_stop(change)
    if task.state in BUSY:
        change.enter("waiting")


def survives(change: Change) -> bool:
    """Its process has died. Keep the task open if the session is to be resumed."""
    task = change.task
    if not outlives(task):
        if not (
            resumable(task) and task.state != "idle" and task.lapse != "idle" and _wanted(change, "death")
        ):
            return False
        update(task, *UNDER_WAY)
        _plan(change, "death", _after_a_pause(change))
    exited(change)
    return True
