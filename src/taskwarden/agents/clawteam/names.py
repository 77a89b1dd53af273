"""ClawTeam's task ids, links and alert types."""

from taskwarden.core.links import Link
from taskwarden.core.states import AnyAlertType

AGENT = "clawteam-team"


class ClawTeamLink(Link):
    # On a team's task that the poller opened, and therefore closes. One opened by `init` is its script's.
    FOLLOWED = "clawteam_followed"
    TASK = "clawteam_task"  # its id on the team's board
    PHASE = "clawteam_phase"
    TOLD = "clawteam_told"  # people have heard that nobody starts it


class ClawTeamAlert(AnyAlertType):
    GATE_COMPLETE = "gate_complete"
    WORKER_NOTIFY = "worker_notify"
    TEAM_COMPLETE = "team_complete"
    UNSTARTED = "unstarted"


def team_task_id(team: str) -> str:
    return f"ct-{team}-init"
