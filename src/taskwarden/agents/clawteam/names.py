"""ClawTeam: the gates and messages that a team's script reports, and the team's own data folder."""

AGENT = "clawteam-team"
DEFAULT_FOLDER = "~/.clawteam"
# On a team's task that the follower opened, and therefore closes. One opened by `init` is its script's.
FOLLOWED = "clawteam_followed"


def team_task_id(team: str) -> str:
    return f"ct-{team}-init"
