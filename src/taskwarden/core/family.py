"""What a parent and its children mean for each other."""

from collections.abc import Sequence

from taskwarden.core.change import Change
from taskwarden.core.deadlines import deadlines
from taskwarden.core.events import Activity, Amend, End, Tick
from taskwarden.core.policy import Policy
from taskwarden.core.states import BUSY, FINAL, State, Status
from taskwarden.core.task import Task
from taskwarden.messages import tasks as messages

# News travels through this many generations, so that a cycle of parents ends.
MAX_DEPTH = 50


def news_for_parent(parent: Task, child: Change) -> Activity | Amend | None:
    """A child's life is its parent's too. One that is called off excuses it no longer."""
    if child.task.status == Status.CANCELLED and parent.excused_until:
        usual = child.at + (parent.stale_after or child.policy.stale_after)
        return Amend(parent.id, child.at, excused_until=min(parent.excused_until, usual))
    return (
        Activity(parent.id, child.at, passive=True) if child.active and parent.status not in FINAL else None
    )


def has_just_ended(before: Task | None, task: Task) -> bool:
    """A result that replaces a timeout is an ending too."""
    return before is not None and not task.running and task.status != before.status


def endings(parent: Task, running_children: Sequence[Task], at: float) -> list[End]:
    """The children that live inside an ended parent end with it. Its own result speaks for them."""
    why = messages.ORPHANED.say(parent=parent.id)
    status = Status.CANCELLED if parent.status == Status.COMPLETED else parent.status
    return [End(child.id, at, status, why, quiet=True) for child in running_children if child.bound]


def ended_children_count(parent: Task) -> bool:
    """For its next tick: the child that covered its stall may have timed out a moment ago."""
    return parent.hushed


def tick(parent: Task, children: Sequence[Task], now: float, policy: Policy, *, quiet: bool) -> Tick:
    """The event that judges a task, with what its children say about its silence."""
    excused_until = max((_excuse(child, parent, now, policy) for child in children), default=0)
    covered = any(_covers(child, parent, now, policy) for child in children)
    return Tick(parent.id, now, excused_until, covered, quiet)


def _excuse(child: Task, parent: Task, now: float, policy: Policy) -> float:
    """Until when a child may be silent, which explains its parent's silence too."""
    # A wait that may just lapse is a background command, such as a server. It must not hide a hang.
    if not child.running or child.state in (State.STALLED, State.IDLE) or child.lapse == State.IDLE:
        return 0
    if child.state in BUSY:
        declared = child.open_calls or child.excused_until or child.quiet_since > child.active_at
        aside = child.active_at > parent.active_at  # its activity does not count for the parent either
        return deadlines(child, policy)[0] if declared or not aside else 0
    return (
        min(now, child.until or now)
        + policy.with_thresholds(child.stale_after, child.timeout_after).stale_after
    )


def _covers(child: Task, parent: Task, now: float, policy: Policy) -> bool:
    """Whether the child's silence is all there is to say about the parent's: one hang is one alert."""
    same_people = (child.notify_user, child.requester) == (parent.notify_user, parent.requester)
    stall_at, timeout_at = deadlines(child, policy)
    busy = child.running and child.state in BUSY
    if deadlines(parent, policy)[1] > now:
        stuck = busy and stall_at <= now
    else:  # only a timeout covers a timeout, and a bound child would end unannounced with its parent
        stuck = child.status == Status.TIMEOUT or (busy and not child.bound and timeout_at <= now)
    return stuck and same_people and not child.muted and child.active_at >= parent.active_at
