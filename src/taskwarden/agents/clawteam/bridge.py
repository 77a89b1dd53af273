"""What a team's script reports. Each report leaves a signal file and a wake event for OpenClaw."""

from collections.abc import Mapping
from datetime import datetime

from taskwarden.agents.clawteam.names import ClawTeamAlert, ClawTeamLink, team_task_id
from taskwarden.core.change import alert_about
from taskwarden.core.effects import REQUESTER, SIGNAL, Alert
from taskwarden.core.errors import Refusal, Unknown
from taskwarden.core.events import Activity, Amend, Checkpoint, End, Open, Plan, Reopen
from taskwarden.core.states import FINAL, AlertType, Status
from taskwarden.core.task import Task, check_id
from taskwarden.messages.words import say
from taskwarden.store.ledger import Ledger
from taskwarden.text.clean import clean
from taskwarden.text.dates import iso

GATES = (
    *("GATE0-diagnosis", "GATE1-prd", "GATE2-prototype", "GATE3-architecture"),
    *("GATE4-development", "GATE5-testing", "GATE6-deployment"),
)


def task_id(team: str) -> str:
    if not team.strip():
        raise Refusal(say("A team's name cannot be empty"))
    return check_id(team_task_id(team))


def gate_name(gate: str) -> str:
    return next((name for number, name in enumerate(GATES) if str(number) == gate.strip()), f"GATE{gate}")


def start(ledger: Ledger, opening: Open) -> Task:
    """A team's name fixes its id, so a new run reopens the task. The old result stays in its history."""
    opening.steps = GATES
    task = ledger.get(opening.task_id)
    if not task or (task.running and ClawTeamLink.FOLLOWED not in task.links):
        return ledger.apply(opening)
    amend = Amend(task.id, opening.at, goal=opening.goal, links={**opening.links, ClawTeamLink.FOLLOWED: ""})
    amend.requester, amend.notify_user = opening.requester, opening.notify_user
    amend.stale_after, amend.timeout_after = opening.stale_after, opening.timeout_after
    ledger.apply(Reopen(task.id, opening.at))
    ledger.apply(amend)
    return ledger.apply(Plan(task.id, opening.at, GATES))


def pass_gate(ledger: Ledger, team: str, at: float, gate: str, status: str, note: str) -> Task:
    step = gate_name(gate)
    task = ledger.apply(Checkpoint(task_id(team), at, step, status, note))
    alert = alert_about(
        task, ClawTeamAlert.GATE_COMPLETE, at, " ".join(filter(None, (f"{step}: {status}.", note)))
    )
    _signal(ledger, team, alert, {"gate": gate, "status": status, "note": note, "step_name": step})
    return task


def pass_message(ledger: Ledger, team: str, at: float, sender: str, content: str) -> Task | None:
    """The message goes on even if the team was never opened here: it is still news."""
    said = f"{sender}: {content}"
    task = ledger.get(task_id(team)) and ledger.apply(Activity(task_id(team), at, said))
    blank = Alert(ClawTeamAlert.WORKER_NOTIFY, task_id(team), "", "", at, detail=said)
    alert = alert_about(task, blank.type, at, said) if task else blank
    _signal(ledger, team, alert, {"from_agent": sender, "content": clean(content, 2000)})
    return task


def finish(ledger: Ledger, team: str, at: float, status: Status, output: str) -> Task:
    if not (before := ledger.get(task_id(team))):
        raise Unknown(task_id(team))
    task = ledger.apply(End(before.id, at, status, output))
    if before.status in FINAL or not task.result:
        return task
    # The rules have raised a failure already, and woken the requester if there is one.
    alert = alert_about(task, AlertType(status), at, task.result.output)
    if status == Status.COMPLETED:
        _signal(
            ledger, team, alert._replace(type=ClawTeamAlert.TEAM_COMPLETE), {"output": task.result.output}
        )
    elif not task.requester:
        ledger.announce(alert._replace(extra={"team": team}), lanes=[REQUESTER])
    return task


def _signal(ledger: Ledger, team: str, alert: Alert, keys: Mapping[str, str]) -> None:
    zone = ledger.settings.zone
    signal = {"source": "clawteam-bridge", "team": team, "timestamp": iso(alert.at, zone), **keys}
    name = f"{team}_{alert.type}_{datetime.fromtimestamp(alert.at, zone):%H%M%S}"
    extra = {"team": team, "signal": signal, "signal_name": name}
    ledger.announce(alert._replace(extra=extra), lanes=[SIGNAL, REQUESTER])
