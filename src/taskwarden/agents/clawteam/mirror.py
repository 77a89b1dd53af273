"""Keeping one of our tasks for each task on a ClawTeam team's board."""

import re
import shlex

from taskwarden.agents.clawteam import messages
from taskwarden.agents.clawteam.config import ClawTeamSettings
from taskwarden.agents.clawteam.data_folder import BoardTask
from taskwarden.agents.clawteam.names import AGENT, ClawTeamAlert, ClawTeamLink, team_task_id
from taskwarden.agents.clawteam.phases import Phase, TeamState
from taskwarden.core.change import alert_about
from taskwarden.core.effects import PEOPLE, REQUESTER, SIGNAL
from taskwarden.core.events import Activity, Amend, End, Open, Reopen, Wait
from taskwarden.core.links import Links
from taskwarden.core.states import FINAL, State, Status
from taskwarden.core.task import Task
from taskwarden.messages.words import Words, joined
from taskwarden.store.ledger import Ledger
from taskwarden.text.clean import line
from taskwarden.text.durations import span

_ENDINGS: dict[Phase, Status] = {"done": Status.COMPLETED, "abandoned": Status.FAILED}
_PHASE_WORDS: dict[Phase, Words] = {
    "done": messages.DONE,
    "working": messages.WORKING,
    "abandoned": messages.ABANDONED,
    "blocked": messages.BLOCKED,
    "queued": messages.QUEUED,
    "ready": messages.READY,
    "stuck": messages.STUCK,
}


class Mirror:
    def __init__(self, ledger: Ledger, team: str, now: float) -> None:
        self._ledger, self._now = ledger, now
        self._name = team
        # 0.2 accepts any folder name for a team.
        self._team = _safe(team)
        self._id = team_task_id(self._team)

    def show(self, board: TeamState, description: str) -> bool:
        """Bring the tasks in line with the board. Returns whether any of them is still to be watched."""
        items = [item for item in board.items.values() if item]
        team = self._open_team(items, description)
        if not team:
            return False
        phases = {item.id: board.phase(item) for item in items}
        for item in items:
            self._show_item(board, item, phases[item.id])
        for task in self._children():
            if task.links[ClawTeamLink.TASK] not in board.items:
                self._ledger.apply(End(task.id, self._now, Status.CANCELLED, messages.DELETED.say()))
        if team.status in FINAL:
            self.close(messages.TEAM_ENDED.say())
            return False
        self._hear(board)
        self._report_unstarted(board, [item for item in items if phases[item.id] in ("ready", "stuck")])
        if set(phases.values()) == {"done"} and len(items) == len(board.items):
            if ClawTeamLink.FOLLOWED in team.links:
                at = max(item.updated_at for item in items)
                self._ledger.apply(
                    End(team.id, at, Status.COMPLETED, messages.ALL_DONE.say(count=len(items)))
                )
            return ClawTeamLink.FOLLOWED not in team.links
        return True

    def close(self, reason: str) -> None:
        """Stop watching. Whatever was wrong with these tasks has been reported by now."""
        team = self._ledger.get(self._id)
        for task in (*self._children(), *([team] if team and ClawTeamLink.FOLLOWED in team.links else [])):
            if task.running:
                self._ledger.apply(End(task.id, self._now, Status.CANCELLED, reason, quiet=True))

    def _children(self) -> list[Task]:
        return [
            task for task in self._ledger.children(self._id, running=True) if ClawTeamLink.TASK in task.links
        ]

    def _open_team(self, items: list[BoardTask], description: str) -> Task | None:
        """Our own task for a team is idle: it has no clock, since its tasks have theirs."""
        team = self._ledger.get(self._id)
        if not team and items:
            goal = description or messages.TEAM.say(team=self._name)
            return self._ledger.apply(
                Open(
                    self._id,
                    items[0].created_at,
                    goal,
                    AGENT,
                    state=State.IDLE,
                    links={ClawTeamLink.FOLLOWED: "1"},
                )
            )
        ended_at = team.result.at if team and team.result and team.status in FINAL else None
        if ended_at and any(item.status != "completed" and item.updated_at > ended_at for item in items):
            self._ledger.apply(Reopen(self._id, self._now, State.IDLE))
            return self._ledger.apply(Amend(self._id, self._now, links={ClawTeamLink.FOLLOWED: "1"}))
        return team

    def _task_id(self, item: BoardTask) -> str:
        return f"ct-{self._team}-{_safe(item.id)}"

    def _show_item(self, board: TeamState, item: BoardTask, phase: Phase) -> None:
        apply, worker, holder = self._ledger.apply, board.worker(item), board.holder(item)
        task = self._ledger.get(self._task_id(item))
        if not task:
            links: Links = {ClawTeamLink.TASK: item.id}
            opening = Open(
                self._task_id(item), item.created_at, item.subject, holder or "clawteam", links=links
            )
            opening.parent_id = self._id
            task = apply(opening)
        if ClawTeamLink.TASK not in task.links:
            return  # the user's own task happens to have this id
        active_at = max(item.updated_at, worker.active_at) if phase == "working" else item.updated_at
        if task.links.get(ClawTeamLink.PHASE) != phase:
            if task.result and task.status in FINAL:
                # A dead worker's task may be taken up again. One that a person has closed stays closed.
                retried = task.status == Status.FAILED and phase in ("working", "done")
                if not retried and (item.updated_at <= task.result.at or phase not in ("working", "done")):
                    return
                task = apply(Reopen(task.id, active_at))
            self._enter(task, item, phase, holder, active_at)
        elif phase == "working" and task.status not in FINAL and active_at > task.active_at:
            apply(Activity(task.id, active_at, worker.message if active_at == worker.active_at else ""))

    def _enter(self, task: Task, item: BoardTask, phase: Phase, holder: str, at: float) -> None:
        apply = self._ledger.apply
        words = _PHASE_WORDS[phase].say(worker=holder or "?", others=", ".join(item.blocked_by) or "?")
        apply(
            Amend(
                task.id,
                at,
                goal=item.subject,
                agent=holder or None,
                links={ClawTeamLink.PHASE: phase, ClawTeamLink.TOLD: ""},
            )
        )
        if phase in _ENDINGS:
            apply(End(task.id, at if phase == "done" else self._now, _ENDINGS[phase], words))
        elif phase == "working":
            apply(Activity(task.id, at, words))
        else:
            apply(Wait(task.id, at, words, lapse=State.IDLE))

    def _hear(self, board: TeamState) -> None:
        """A member's message shows that the team lives, whether or not the member holds a task."""
        at = max((worker.active_at for worker in board.workers.values()), default=0)
        if (team := self._ledger.get(self._id)) and at > team.active_at:
            self._ledger.apply(Activity(team.id, at, passive=True))

    def _report_unstarted(self, board: TeamState, items: list[BoardTask]) -> None:
        """One alert for all such work of the team, once the oldest piece has waited too long."""
        ledger = self._ledger
        found = ((item, ledger.get(self._task_id(item))) for item in items)
        untold = [
            (item, task)
            for item, task in found
            if task and task.running and ClawTeamLink.TOLD not in task.links
        ]
        untold = [(item, task) for item, task in untold if task.state != State.PAUSED]
        limit = (
            ledger.settings.section(ClawTeamSettings).start_timeout or ledger.policy(ledger.host).stale_after
        )
        waited = max((self._now - board.ready_since(item) for item, _ in untold), default=0)
        if waited < limit:
            return
        lines = [
            messages.UNSTARTED_ITEM.say(
                id=task.id, goal=line(task.goal, 60), agent=task.agent, reason=task.reason
            )
            for _, task in untold
        ]
        values = {"team": shlex.quote(self._name), "span": span(waited)}
        parts = {
            "title": messages.UNSTARTED_TITLE,
            "text": messages.UNSTARTED_TEXT,
            "advice": messages.UNSTARTED_ADVICE,
        }
        words = {part: said.say(**values) for part, said in parts.items()}
        alert = alert_about(untold[0][1], ClawTeamAlert.UNSTARTED, self._now, joined("\n", lines))
        alert = alert._replace(elapsed=waited, until=None, extra={**alert.extra, **words, "tone": "warning"})
        related = [task.id for _, task in untold[1:]]
        ledger.announce(
            alert._replace(related=related), lanes=[PEOPLE, SIGNAL, *[REQUESTER] * bool(alert.requester)]
        )
        for _, task in untold:
            ledger.apply(Amend(task.id, self._now, links={ClawTeamLink.TOLD: "1"}))


def _safe(name: str) -> str:
    return re.sub(r"[\\\x00-\x1f\x7f-\x9f\ud800-\udfff]", "_", name)[:90]
