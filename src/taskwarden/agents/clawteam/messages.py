"""What we say about ClawTeam's teams and tasks."""

from taskwarden.messages.words import Words

TEAM = Words("ClawTeam team {team}")
DONE = Words("Completed by {worker}")
WORKING = Words("Started by {worker}")
ABANDONED = Words("Its worker {worker} exited without finishing it")
BLOCKED = Words("blocked by {others}")
QUEUED = Words("queued behind other work")
READY = Words("ready, and not started")
STUCK = Words("blocked for good by {others}: missing, already completed, or in a cycle")
ALL_DONE = Words("All {count} of its tasks are completed")
DELETED = Words("Deleted from ClawTeam")
TEAM_ENDED = Words("Its team has ended")
DORMANT = Words("Nothing has happened in the team for {span}")
UNSTARTED_TITLE = Words("Nobody starts this work")
UNSTARTED_TEXT = Words("Team {team} has work that nobody has started for {span}.")
UNSTARTED_ITEM = Words("- {id}: {goal} ({agent}; {reason})")
UNSTARTED_ADVICE = Words("Spawn or message a worker. To see the board: clawteam task list {team}")
