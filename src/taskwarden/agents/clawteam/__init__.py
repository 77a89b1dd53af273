"""Watching ClawTeam: the gates that a team's script reports, and the team's data folder."""
