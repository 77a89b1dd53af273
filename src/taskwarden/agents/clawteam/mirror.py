"""A team's board, as tasks under the team's own."""

import re
import shlex

from taskwarden.agents.clawteam.config import ClawTeam
from taskwarden.agents.clawteam.data_folder import BoardTask
from taskwarden.agents.clawteam.messages import say
from taskwarden.agents.clawteam.names import AGENT, FOLLOWED, team_task_id
from taskwarden.agents.clawteam.phases import Phase, TeamState
from taskwarden.core.change import alert_about
from taskwarden.core.events import Activity, Amend, End, Open, Reopen, Wait
from taskwarden.core.task import FINAL, Status, Task
from taskwarden.store.ledger import Ledger
from taskwarden.store.outbox import PEOPLE, REQUESTER, SIGNAL
from taskwarden.text.clean import line
from taskwarden.text.durations import span

_ITEM, _PHASE, _TOLD = "clawteam_task", "clawteam_phase", "clawteam_told"
_ENDINGS: dict[Phase, Status] = {"done": "completed", "abandoned": "failed"}


class Mirror:
    def __init__(self, ledger: Ledger, team: str, now: float) -> None:
        self._ledger, self._now = ledger, now
        self._name = team
        # 0.2 accepts any folder name for a team.
        self._team = _safe(team)
        self._id = team_task_id(self._team)

    def _say(self, key: str, **values: object) -> str:
        return say(key, self._ledger.settings.language, **values)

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
            if task.links[_ITEM] not in board.items:
                self._ledger.apply(End(task.id, self._now, "cancelled", self._say("deleted")))
        if team.status in FINAL:
            self.close(self._say("team_ended"))
            return False
        self._hear(board)
        self._report_unstarted(board, [item for item in items if phases[item.id] in ("ready", "stuck")])
        if set(phases.values()) == {"done"} and len(items) == len(board.items):
            if FOLLOWED in team.links:
                at = max(item.updated_at for item in items)
                self._ledger.apply(End(team.id, at, "completed", self._say("all_done", count=len(items))))
            return FOLLOWED not in team.links
        return True

    def close(self, reason: str) -> None:
        """Stop watching. Whatever was wrong with these tasks has been reported by now."""
        team = self._ledger.get(self._id)
        for task in (*self._children(), *([team] if team and FOLLOWED in team.links else [])):
            if task.running:
                self._ledger.apply(End(task.id, self._now, "cancelled", reason, quiet=True))

    def _children(self) -> list[Task]:
        return [task for task in self._ledger.children(self._id, running=True) if _ITEM in task.links]

    def _open_team(self, items: list[BoardTask], description: str) -> Task | None:
        """Our own task for a team is idle: it has no clock, since its tasks have theirs."""
        team = self._ledger.get(self._id)
        if not team and items:
            goal, links = description or self._say("team", team=self._name), {FOLLOWED: "1"}
            return self._ledger.apply(
                Open(self._id, items[0].created_at, goal, AGENT, state="idle", links=links)
            )
        ended_at = team.result.at if team and team.result and team.status in FINAL else None
        if ended_at and any(item.status != "completed" and item.updated_at > ended_at for item in items):
            self._ledger.apply(Reopen(self._id, self._now, "idle"))
            return self._ledger.apply(Amend(self._id, self._now, links={FOLLOWED: "1"}))
        return team

    def _task_id(self, item: BoardTask) -> str:
        return f"ct-{self._team}-{_safe(item.id)}"

    def _show_item(self, board: TeamState, item: BoardTask, phase: Phase) -> None:
        apply, worker, holder = self._ledger.apply, board.worker(item), board.holder(item)
        task = self._ledger.get(self._task_id(item))
        if not task:
            links = {_ITEM: item.id}
            opening = Open(
                self._task_id(item), item.created_at, item.subject, holder or "clawteam", links=links
            )
            opening.parent_id = self._id
            task = apply(opening)
        if _ITEM not in task.links:
            return  # the user's own task happens to have this id
        active_at = max(item.updated_at, worker.active_at) if phase == "working" else item.updated_at
        if task.links.get(_PHASE) != phase:
            if task.result and task.status in FINAL:
                # A dead worker's task may be taken up again. One that a person has closed stays closed.
                retried = task.status == "failed" and phase in ("working", "done")
                if not retried and (item.updated_at <= task.result.at or phase not in ("working", "done")):
                    return
                task = apply(Reopen(task.id, active_at))
            self._enter(task, item, phase, holder, active_at)
        elif phase == "working" and task.status not in FINAL and active_at > task.active_at:
            apply(Activity(task.id, active_at, worker.message if active_at == worker.active_at else ""))

    def _enter(self, task: Task, item: BoardTask, phase: Phase, holder: str, at: float) -> None:
        apply = self._ledger.apply
        words = self._say(phase, worker=holder or "?", others=", ".join(item.blocked_by) or "?")
        apply(Amend(task.id, at, goal=item.subject, agent=holder or None, links={_PHASE: phase, _TOLD: ""}))
        if phase in _ENDINGS:
            apply(End(task.id, at if phase == "done" else self._now, _ENDINGS[phase], words))
        elif phase == "working":
            apply(Activity(task.id, at, words))
        else:
            apply(Wait(task.id, at, words, lapse="idle"))

    def _hear(self, board: TeamState) -> None:
        """A member's message shows that the team lives, whether or not the member holds a task."""
        at = max((worker.active_at for worker in board.workers.values()), default=0)
        if (team := self._ledger.get(self._id)) and at > team.active_at:
            self._ledger.apply(Activity(team.id, at, passive=True))

    def _report_unstarted(self, board: TeamState, items: list[BoardTask]) -> None:
        """One alert for all such work of the team, once the oldest piece has waited too long."""
        ledger = self._ledger
        found = ((item, ledger.get(self._task_id(item))) for item in items)
        untold = [(item, task) for item, task in found if task and task.running and _TOLD not in task.links]
        untold = [(item, task) for item, task in untold if task.state != "paused"]
        limit = ledger.settings.section(ClawTeam).start_timeout or ledger.policy(ledger.host).stale_after
        waited = max((self._now - board.ready_since(item) for item, _ in untold), default=0)
        if waited < limit:
            return
        lines = [f"- {task.id}: {line(task.goal, 60)} ({task.agent}; {task.reason})" for _, task in untold]
        values = {"team": shlex.quote(self._name), "span": span(waited, ledger.settings.language)}
        words = {part: self._say(f"unstarted_{part}", **values) for part in ("title", "text", "advice")}
        alert = alert_about(untold[0][1], "unstarted", self._now, "\n".join(lines))
        alert = alert._replace(elapsed=waited, until=None, extra={**alert.extra, **words, "tone": "warning"})
        related = [task.id for _, task in untold[1:]]
        ledger.announce(
            alert._replace(related=related), lanes=[PEOPLE, SIGNAL, *[REQUESTER] * bool(alert.requester)]
        )
        for _, task in untold:
            ledger.apply(Amend(task.id, self._now, links={_TOLD: "1"}))


def _safe(name: str) -> str:
    return re.sub(r"[\\\x00-\x1f\x7f-\x9f\ud800-\udfff]", "_", name)[:90]
