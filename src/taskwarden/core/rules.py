"""task + event -> task + history + effects. Every change to a task is made here."""

from collections.abc import Callable, Mapping
from typing import Any

from taskwarden.core import deadlines, events, pause, progress
from taskwarden.core.change import Change
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Event
from taskwarden.core.links import INHERITED, TaskLink
from taskwarden.core.loops import rules as loops
from taskwarden.core.policy import Policy
from taskwarden.core.result import outcome_unknown
from taskwarden.core.states import FINAL, AlertType, Kind, State, Status
from taskwarden.core.task import Process, Step, Task
from taskwarden.messages import tasks as messages
from taskwarden.messages.statuses import in_words
from taskwarden.messages.words import Words, joined, say

# What a second opening must not change, and what it may bring along.
_TERMS = {"stale_after", "timeout_after", "notify_user"}
_JOINED = {
    *_TERMS,
    "process",
    "supervised",
    "links",
    "place",
    "budget",
    "requester",
    "wanted",
    "parent_id",
    "firm_timeout",
}


def begin(event: events.Open, parent: Task | None, policy: Policy) -> Change:
    _check_thresholds(event)
    task = Task(event.task_id, event.goal, event.agent, event.at, event.at, event.at)
    vars(task).update(event.details())
    task.steps = [Step(step) if isinstance(step, str) else step for step in event.steps]
    task.links, task.wanted, task.place = dict(event.links), list(event.wanted), _filled(event.place)
    task.process = event.process and Process(*event.process)
    if parent:
        task.links = {key: parent.links[key] for key in INHERITED if key in parent.links} | task.links
        if "project" not in task.place:
            task.place = {key: text for key, text in parent.place.items() if key != "label"} | task.place
        if not task.notify_user and not task.requester:
            task.notify_user, task.requester = parent.notify_user, parent.requester
    change = Change(task, event.at, policy)
    change.record(event.kind, {"goal": task.goal, "agent": task.agent})
    change.active = True
    return change


def apply(task: Task, event: Event, policy: Policy) -> Change:
    """`event` must have been cleaned. Raises Refusal where it contradicts what is already settled."""
    change = Change(task, event.at, policy)
    # Most tasks are never woken or asked about, and their reports need not pay for importing those rules.
    _follow(change, event, _RULES.get(type(event)) or _later_rule(event))
    if task.alarm or policy.wake.recover or isinstance(event, events.Rest) or type(event) not in _RULES:
        from taskwarden.core.wake import schedule

        schedule.observe(change, task, event)
    if change.task.questions:
        from taskwarden.core.questions import rules as questions

        questions.observe(change, event)
    if change.task.stalls == task.stalls:
        _mark_as_no_stall(change)
    return change


def _mark_as_no_stall(change: Change) -> None:
    """`stale` also tells of a task that is busy or waits for long. Figures date stalls by the others."""
    for line in change.history:
        if line.kind == Kind.ALERT and line.data["type"] == AlertType.STALE:
            line.data["stall"] = False


def _later_rule(event: Event) -> Callable[[Change, Any], None]:
    from taskwarden.core.questions import rules as questions
    from taskwarden.core.wake import schedule

    return questions.RULES.get(type(event)) or schedule.RULES[type(event)]


def _follow(change: Change, event: Event, rule: Callable[[Change, Any], None]) -> None:
    if change.task.before_pause and change.task.running and type(event) in _REPORTS:
        pause.apply_beneath(change, event, rule)
    else:
        rule(change, event)


def _filled(place: Mapping[str, str]) -> dict[str, str]:
    return {key: text for key, text in place.items() if text}


def _check_thresholds(event: events.Open | events.Amend) -> None:
    for seconds, refusal in (
        (event.stale_after, Words("The stall threshold must be more than 0 seconds, not {seconds}")),
        (event.timeout_after, Words("The timeout must be more than 0 seconds, not {seconds}")),
    ):
        if seconds is not None and not 0 < seconds < float("inf"):
            raise Refusal(refusal.say(seconds=f"{seconds:g}"))


def _open_again(change: Change, event: events.Open) -> None:
    """`run` may take over a task that has no process. Otherwise only the same request again is in order."""
    task, given = change.task, event.details()
    asked = {key: value for key, value in given.items() if key in _JOINED}
    names = [step if isinstance(step, str) else step.name for step in event.steps]
    same = (task.goal, task.agent) == (event.goal, event.agent) and names in (
        [],
        [s.name for s in task.steps],
    )
    same = same and all(given[key] == getattr(task, key) for key in given.keys() & _TERMS)
    free = not (task.process and event.process) or task.process == tuple(event.process)
    if not (task.running and free and (same or event.supervised)):
        refusal = Words("Task {id} already exists ({status}) and is left as it is; use another id")
        raise Refusal(refusal.say(id=task.id, status=in_words(task.status)))
    _amend(change, events.Amend(task.id, event.at, **asked))


def _amend(change: Change, event: events.Amend) -> None:
    _check_thresholds(event)
    task = change.task
    links, place = task.links | dict(event.links or {}), task.place | dict(event.place or {})
    vars(task).update(event.details())
    task.place = _filled(place)
    task.links = {key: link for key, link in links.items() if link}
    task.wanted = list(task.wanted)
    task.process = Process(*task.process) if task.process and task.process[0] else None


def _activity(change: Change, event: events.Activity) -> None:
    if event.note:
        change.keep(event)
    if event.passive:
        change.live(passive=True)
    else:
        change.work()
    change.active &= not event.aside


def _stop_turn(change: Change, event: Event, *, is_news: bool = True) -> bool:
    """The common part of everything that ends a turn. False if the state must stay as it is."""
    if not change.live():
        return False
    if is_news:
        change.keep(event)
    change.task.open_calls = {}
    return True


def _rest(change: Change, event: events.Rest) -> None:
    if _stop_turn(change, event):
        change.task.reply = event.reply
        if event.interrupted:  # a person has stepped in
            change.task.pace = 0
            loops.start_afresh(change)
        change.enter(State.IDLE, say("interrupted") if event.interrupted else "")


def _wait(change: Change, event: events.Wait) -> None:
    if event.restart:
        change.task.stopping = False
        loops.start_afresh(change)
        if change.task.state == State.STALLED:
            change.enter(State.WORKING)
    until = event.until or event.at + change.policy.wait_limit
    if _stop_turn(change, event, is_news=not _waits_already(change.task, event.reason, until - event.at)):
        change.enter(State.WAITING, event.reason, until)
        change.task.lapse = event.lapse


def _waits_already(task: Task, reason: str, seconds: float) -> bool:
    """The same wait once more begins it afresh, but adds nothing to the history."""
    if task.state != State.WAITING or task.reason != reason or task.until is None:
        return False
    return abs(task.until - task.active_at - seconds) < 1


def _ask(change: Change, event: events.Ask) -> None:
    from taskwarden.core.questions import rules as questions

    questions.ask(change, event)


def _mute(change: Change, event: events.Mute) -> None:
    change.record(event.kind, {"until": event.until, "by": event.by})
    change.task.muted_until = event.until
    deadlines.review_questions(change)


def _throttle(change: Change, event: events.Throttle) -> None:
    task = change.task
    told = task.state == State.RATE_LIMITED and not task.notice
    if _stop_turn(change, event):
        task.fault = event.reason
        until = max(event.resets_at or event.at + change.policy.wait_limit, event.at + event.delay)
        change.enter(State.RATE_LIMITED, event.reason, until)
        task.until_guessed = not event.resets_at
        if not told:
            change.notify_later(AlertType.RATE_LIMITED, event.delay)


def _fault(change: Change, event: events.Fault) -> None:
    told = change.task.fault == event.cause and not change.task.notice
    if _stop_turn(change, event):
        change.task.fault = event.cause
        change.enter(State.IDLE, event.cause)
        if not told:
            change.notify_later(AlertType.API_ERROR, event.delay)


def _end(change: Change, event: events.End) -> None:
    task = change.task
    if event.status == Status.RUNNING or (event.duration_ms or 0) < 0:
        raise Refusal(say("An ending needs a final status, and a duration that is not negative"))
    if task.status == event.status:
        return
    if task.status in FINAL:
        refusal = Words("Task {id} has already ended ({status}), and that result is final")
        raise Refusal(refusal.say(id=task.id, status=in_words(task.status)))
    change.end(event)


def _reopen(change: Change, event: events.Reopen) -> None:
    task = change.task
    if task.running:
        return
    change.record(event.kind, {"was": task.status})
    task.status, task.result, task.fault, task.reply, task.loop = Status.RUNNING, None, "", "", ""
    task.process, task.supervised = event.process and Process(*event.process), False
    change.enter(event.state)
    change.live(passive=True)


def _died(change: Change, event: events.Died) -> None:
    from taskwarden.core.wake import recovery

    task = change.task
    if task.running and task.process == tuple(event.process):
        if recovery.survives(change):
            return
        words = messages.UNSUPERVISED if task.supervised else messages.DIED
        cause = words.say(pid=event.process[0], child=task.links.get(TaskLink.CHILD_PID, "?"))
        if event.unheard and not task.fault:
            change.end(outcome_unknown(task.id, event.at))
        else:
            change.end(events.End(task.id, event.at, Status.FAILED, joined("\n", (cause, task.fault))))
        change.active = False  # we found it dead: it said nothing that could vouch for its parent


# What an agent says of its own work.
_REPORTS: dict[type[Event], Callable[[Change, Any], None]] = {
    events.Activity: _activity,
    events.Prompt: progress.prompt,
    events.Checkpoint: progress.checkpoint,
    events.Plan: progress.plan,
    events.ToolStart: progress.tool_start,
    events.ToolCall: progress.tool_call,
    events.RoundOver: loops.add_round,
    events.Rest: _rest,
    events.Wait: _wait,
    events.Ask: _ask,
    events.Throttle: _throttle,
    events.Fault: _fault,
}
_RULES: dict[type[Event], Callable[[Change, Any], None]] = {
    **_REPORTS,
    events.Open: _open_again,
    events.Amend: _amend,
    events.Remark: Change.keep,
    events.Alive: deadlines.alive,
    events.Pause: pause.pause,
    events.Mute: _mute,
    events.Resume: pause.resume,
    events.End: _end,
    events.Reopen: _reopen,
    events.Died: _died,
    events.Slept: deadlines.slept,
    events.Tick: deadlines.tick,
}
