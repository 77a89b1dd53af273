"""Running a command under supervision, for `run` and for a team's attempts."""
