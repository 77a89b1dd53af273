"""Every word of the digest."""

from taskwarden.messages.words import Words

TITLE = Words("The last {span}")
NOTHING = Words("Nothing has happened.")
NO_PROJECT = Words("Other work")
WAITING = Words("{count} waiting for you")
FAILED = Words("{count} failed")
FINISHED = Words("{count} finished")
RUNNING = Words("{count} still running")
COMMITS = Words("commits: {count}")
WAITED = Words("{span} lost waiting")
MARKS = {
    "waiting": Words("Waits"),
    "failed": Words("Failed"),
    "finished": Words("Done"),
}
COMMIT = Words("Commit")
MORE_PROJECTS = Words("More projects: {count}")
SEPARATOR = Words(", ")
ESTIMATE = Words("Costs are list-price estimates.")
ADVICE = Words("For all of it: taskwarden digest")
