"""A task while one event is applied to it, with the operations that the rules use."""

from typing import Any

from taskwarden.core.effects import Alert, Effect, HistoryLine
from taskwarden.core.events import End, Event
from taskwarden.core.links import TaskLink
from taskwarden.core.policy import Policy
from taskwarden.core.result import after_limit, result_of
from taskwarden.core.states import BUSY, ENDING_ALERTS, AlertType, AnyAlertType, Kind, State, Status
from taskwarden.core.task import Task, place_of
from taskwarden.core.wake.state import WakePhase
from taskwarden.messages.words import first_line
from taskwarden.text.clean import beginning

# After a harmless silence, one that is this much longer is allowed too. One lesson goes only so far.
_PACE_MARGIN, _PACE_STEP = 1.5, 4


class Change:
    """A task after one event, with the history and the effects that the event adds."""

    def __init__(self, task: Task, at: float, policy: Policy) -> None:
        self.task = task.copy()
        self.at = at
        self.policy = policy
        self.history: list[HistoryLine] = []
        self.effects: list[Effect] = []
        self.active = False  # the event showed life, which counts for the parent too
        self.quiet = False
        self.paused = False  # the task shows its own state just now, but a person has paused it

    def record(self, kind: Kind, data: dict[str, Any]) -> None:
        self.history.append(HistoryLine(self.at, kind, data))
        self.task.records += 1

    def keep(self, event: Event) -> None:
        self.record(event.kind, event.details())

    def alert(
        self, type: AlertType, detail: str = "", *, elapsed: float = 0, insist: bool = False, **own: Any
    ) -> None:
        """`insist` sends even an optional type, as it corrects what people last heard.

        `own` is a title, a text or advice in place of the type's usual ones.
        """
        task = self.task
        if self.paused and type != AlertType.PROGRESS:
            return
        if type in (AlertType.RATE_LIMITED, AlertType.FAILED) and (advice := after_limit(task, self.policy)):
            own["advice"] = advice
        alert = alert_about(task, type, self.at, detail)
        alert = alert._replace(elapsed=max(0, elapsed), quiet=self.quiet, extra={**alert.extra, **own})
        if insist:
            alert = alert._replace(wanted=[*task.wanted, type])
        if not alert.expected and type not in self.policy.wanted:
            return
        if type != AlertType.PROGRESS and type not in ENDING_ALERTS:  # an ending has its own record
            self.record(
                Kind.ALERT, {"type": type, "detail": beginning(detail, 500), "elapsed": alert.elapsed}
            )
        if not task.muted and not task.dormant:
            self.effects.append(alert)

    def enter(self, state: State, reason: str = "", until: float | None = None) -> None:
        task = self.task
        task.state = State.LOOPING if state == State.WORKING and task.loop else state
        task.reason = task.loop if task.state == State.LOOPING else reason
        task.until, task.until_guessed, task.lapse = until, False, State.WORKING
        task.before_pause = task.before_pause if state == State.PAUSED else {}
        task.notice, task.notice_at = "", None

    def notify_later(self, type: AlertType, delay: float) -> None:
        """Alert after `delay`, unless the task leaves its state first."""
        self.task.notice, self.task.notice_at = type, self.at + delay

    def live(self, *, passive: bool = False) -> bool:
        """Count the event as activity. False if the task is over, or paused, so that its state must stay."""
        task = self.task
        silence = self.at - task.quiet_since
        result = task.result
        # A command that `run` has ended for its silence cannot prove that verdict wrong.
        if result and result.status == Status.TIMEOUT and self.at > result.at and not result.reaped:
            task.status, task.result = Status.RUNNING, None
            self.recover(silence)
        if not task.running or task.stopping:
            return False
        self.active = True
        task.active_at = max(task.active_at, self.at)
        task.quiet_since = max(task.quiet_since, self.at)
        task.excused_until = 0
        if task.state == State.STALLED:
            if silence <= 0:  # old news, delivered late
                return False
            self.recover(silence)
        elif task.told_of_silence and silence > 0:
            self._learn(silence)
            task.loop = ""
            if task.state in BUSY:
                self.enter(State.WORKING)
        task.dormant = task.told_of_silence = False
        if passive or task.state == State.PAUSED:
            return False
        task.fault = ""
        return True

    def _learn(self, silence: float) -> None:
        """A task that goes on by itself has shown its pace, and is not reported for that again."""
        task, policy = self.task, self.policy
        if not task.dormant and not (task.alarm and task.alarm.phase == WakePhase.SENT):
            known = max(task.pace, task.stale_after or policy.stale_after)
            task.pace = max(task.pace, min(_PACE_MARGIN * silence, _PACE_STEP * known))

    def recover(self, silence: float) -> None:
        self._learn(silence)
        self.enter(State.WORKING)
        self.quiet = self.task.hushed
        self.alert(AlertType.RECOVERED, elapsed=silence)
        self.quiet = self.task.hushed = False

    def work(self) -> None:
        """Count the event as the agent's own work."""
        if self.live() and self.task.state != State.LOOPING:
            self.enter(State.WORKING)

    def end(self, end: End) -> None:
        task = self.task
        task.dormant = task.dormant and end.status == Status.TIMEOUT
        worried = task.status == Status.TIMEOUT or task.state == State.STALLED or bool(task.loop)
        told = bool(task.fault) and not task.notice
        silence = self.at - task.quiet_since
        task.result = result_of(task, end, self.policy)
        task.status, task.notice, task.notice_at, task.open_calls, task.marks = end.status, "", None, {}, []
        task.rounds, task.stopping, task.told_of_silence = [], False, False
        self.active = end.status in (Status.COMPLETED, Status.FAILED)
        self.quiet = self.quiet or end.quiet or (told and end.status == Status.FAILED)
        self.record(Kind.RESULT, task.result._asdict())
        own: dict[str, Any] = {"text": first_line(end.output)} if end.overran else {}
        self.alert(
            AlertType(end.status),
            end.output if end.status == Status.TIMEOUT else task.result.output,
            elapsed=silence if end.status == Status.TIMEOUT else task.result.duration_ms / 1000,
            insist=worried and end.status == Status.COMPLETED,
            **own,
        )


def alert_about(task: Task, type: AnyAlertType, at: float, detail: str = "") -> Alert:
    step = task.result.last_step if task.result else task.last_step
    extra: dict[str, Any] = {
        link: task.links[link] for link in (TaskLink.WORKSPACE, TaskLink.FALLBACK_USER) if link in task.links
    }
    return Alert(
        type,
        task.id,
        task.goal,
        task.agent,
        at,
        detail=detail,
        last_step=f"{step}: {task.last_note}" if task.last_note and step == task.last_step else step,
        last_tool=task.last_tools[-1] if task.last_tools else "",
        steps_done=task.steps_done,
        steps_total=len(task.steps),
        until=None if task.until_guessed else task.until,
        notify_user=task.notify_user,
        requester=task.requester,
        default_user=task.links.get(TaskLink.DEFAULT_USER, ""),
        wanted=task.wanted,
        extra=extra | ({"place": place} if (place := place_of(task)) else {}),
    )
