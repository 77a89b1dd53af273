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
# Why a task waits for a person
STANDINGS = {
    "over_budget": Words("over_budget"),
    "needs_input": Words("needs_input"),
    "api_error": Words("api_error"),
    "stalled": Words("stalled"),
    "looping": Words("looping"),
}
ESTIMATE = Words("Costs are list-price estimates.")
ADVICE = Words("For all of it: taskwarden digest")
