"""What the dashboard's code and `top` say."""

from taskwarden.core.states import AlertType, Kind, State, Status
from taskwarden.messages.words import Language, Words

JUST_NOW = Words("just now")
AGO = Words("{span} ago")
UNTIL = Words("until {time}")
SILENT_SINCE = Words("No sign of life since: {last}")
SILENT = Words("No sign of life")
NEEDED = Words("{n} task needs you|{n} tasks need you")
UNWATCHED = Words("Nobody is watching")
UNDELIVERED = Words("Messages are not getting through")
ALL_WELL = Words("Nothing needs you")
NOT_SCANNING_FIX = Words("Stalls go unnoticed until you run `taskwarden watch`.")
NOT_SCANNING = Words("The daemon is not scanning.")
HOST_LOST_FIX = Words("Check that its daemon runs and can reach the database.")
HOST_LOST = Words("Host {host} has gone silent.")
ALERTS_LOST = Words("{n} alert reached nobody.|{n} alerts reached nobody.")
ALERTS_LOST_FIX = Words("`taskwarden doctor` says what to fix; then retry.")
DELAYED = Words("A message has waited {span} to be sent.")
DELAYED_FIX = Words("`taskwarden notify list` says why.")
SILENT_FOR = Words("silent for {span}")
MORE = Words("and {n} more")
NOTHING_RUNS = Words("Nothing is running")
RUNNING_COUNT = Words("{n} running")
COMPLETED_COUNT = Words("{n} completed in 24 hours")
STATE = Words("State")
GOAL = Words("Goal")
ID = Words("Id")
STEPS = Words("Steps")
QUIET = Words("Quiet")
COST = Words("Est. cost")
TODAY = Words("today {cost} (list-price estimate)")
TODAY_TOKENS = Words("today {tokens}")
DAY_BUDGET = Words("budget: {used} of {limit}")
QUOTA = Words("{agent} {window} quota: {percent}% used")
STOPPED = Words("Stopped until a person raises the budget")
NO_PROJECT = Words("No project")
OTHER_PROJECTS = Words("Other projects")
UNKNOWN = Words("unknown")
STUCK = Words("Stuck")
HELD = Words("Held")
READY = Words("Ready")
QUEUED = Words("Queued")
MISSING = Words("Missing")
NO_QUESTION = Words("No question has the id {id}.")
TO_ANSWER = Words("To read and answer questions: taskwarden questions")
WAKE_REPEATED = Words("Attempt {number}: the agent has not gone on")
MUTED = Words("Muted by {by}")
MUTED_UNTIL = Words("Muted by {by} until {time}")
UNMUTED = Words("Unmuted by {by}")
ANSWERED = {
    "allow": Words("Allowed once by {by} ({via})"),
    "deny": Words("Denied by {by} ({via})"),
    "choose": Words("Chosen by {by} ({via})"),
    "write": Words("Written by {by} ({via})"),
}

# What a state, a status, a line of a history, a type of alert, a question, a delivery or a step is called.
LABELS: dict[str, Words] = {
    Status.RUNNING: Words("Running"),
    Status.COMPLETED: Words("Completed"),
    Status.FAILED: Words("Failed"),
    Status.TIMEOUT: Words("Timed out"),
    Status.CANCELLED: Words("Cancelled"),
    State.WORKING: Words("Working"),
    State.STALLED: Words("Stalled"),
    State.LOOPING: Words("Looping"),
    State.WAITING: Words("Waiting"),
    State.RATE_LIMITED: Words("Rate limited"),
    State.NEEDS_INPUT: Words("Needs input"),
    State.IDLE: Words("Idle"),
    State.PAUSED: Words("Paused"),
    AlertType.API_ERROR: Words("API error"),
    Kind.OPEN: Words("Opened"),
    Kind.ACTIVITY: Words("Activity"),
    Kind.REMARK: Words("Note"),
    Kind.PROMPT: Words("Prompt"),
    Kind.CHECKPOINT: Words("Step"),
    Kind.TOOL_CALL: Words("Tool call"),
    Kind.REST: Words("Turn ended"),
    Kind.WAIT: Words("Waiting"),
    Kind.ASK: Words("Question"),
    Kind.ANSWER: Words("Answer"),
    Kind.ANSWER_UNDELIVERED: Words("Answer failed"),
    Kind.MUTE: Words("Mute"),
    Kind.THROTTLE: Words("Rate limited"),
    Kind.FAULT: Words("API error"),
    Kind.PAUSE: Words("Paused"),
    Kind.RESUME: Words("Resumed"),
    Kind.REOPEN: Words("Reopened"),
    Kind.RESULT: Words("Result"),
    Kind.ALERT: Words("Alert"),
    Kind.WAKE: Words("Wake"),
    AlertType.STALE: Words("Stalled"),
    AlertType.RECOVERED: Words("Recovered"),
    AlertType.FINISHED: Words("Finished"),
    AlertType.PROGRESS: Words("Progress"),
    AlertType.WAKE_FAILED: Words("Wake failed"),
    Kind.WAKE_SENT: Words("Wake sent"),
    Kind.WAKE_UNDELIVERED: Words("Wake failed"),
    Kind.WAKE_CONFIRMED: Words("Woke up"),
    Kind.WAKE_CANCELLED: Words("Wake dropped"),
    Kind.WAKE_ABANDONED: Words("Wake given up"),
    Kind.RECOVERY_PLANNED: Words("Wake planned"),
    Kind.RECOVERY_DROPPED: Words("Wake dropped"),
    Kind.HEARTBEAT: Words("Heartbeat"),
    Kind.WAKE_OPTIONS: Words("Wake set up"),
    Kind.RELEASED: Words("Wait over"),
    Kind.EXITED: Words("Exited"),
    Kind.NOTE: Words("Note"),
    AlertType.HOST_LOST: Words("Host lost"),
    AlertType.HOST_BACK: Words("Host is back"),
    AlertType.DISK_FULL: Words("Disk full"),
    AlertType.BUDGET: Words("Budget"),
    AlertType.QUOTA: Words("Quota"),
    AlertType.DIGEST: Words("Digest"),
    "over_budget": Words("Over budget"),
    AlertType.TEST: Words("Test"),
    AlertType.WATCHER: Words("taskwarden is in trouble"),
    AlertType.REPORT_REFUSED: Words("Report not stored"),
    Kind.DAMAGED: Words("Unreadable"),
    "team_completed": Words("Team task completed"),
    "team_blocked": Words("Team task blocked"),
    "team_escalation": Words("Team needs attention"),
    "team_complete": Words("Team finished"),
    "gate_complete": Words("Phase finished"),
    "worker_notify": Words("Worker's message"),
    "unstarted": Words("Never started"),
    "gateway_down": Words("Gateway is down"),
    "unannounced": Words("Reply not passed on"),
    "unsuccessful": Words("Failed or timed out"),
    "judged": Words("Ended, not cancelled"),
    "ended": Words("Ended in any way"),
    "retrying": Words("Retrying"),
    "goal": Words("Goal"),
    "id": Words("Id"),
    "agent": Words("Agent"),
    "renewed": Words("Being woken"),
    "done": Words("Completed"),
    "error": Words("Failed"),
    "asks_permission": Words("Permission"),
    "asks_choice": Words("Question"),
    "asks_plan": Words("Plan"),
    "asks_reply": Words("Question"),
    "asks_team": Words("Team decision"),
    "web": Words("web"),
    "terminal": Words("terminal"),
    "sent": Words("Sent"),
    "undelivered": Words("Undelivered"),
    "merged": Words("Merged"),
    "dismissed": Words("Dismissed"),
    "skipped": Words("Skipped"),
    "output": Words("Result"),
    "steps": Words("Steps"),
    "pending": Words("Pending"),
    "in_progress": Words("In progress"),
    "blocked": Words("Blocked"),
    "retry": Words("To retry"),
    "needs_review": Words("Needs review"),
}
WAKE_REASONS: dict[str, Words] = {
    "asked": Words("Somebody asked for it"),
    "wake_at": Words("Its time came"),
    "max_wake_at": Words("Its upper bound came"),
    "idle": Words("It was silent for as long as it had said"),
    "released": Words("What it waited for ended"),
    "limit": Words("After a usage limit"),
    "error": Words("After an API error"),
    "loop": Words("It repeats itself"),
    "death": Words("Its process died"),
}


def label(name: str, language: Language) -> str:
    return LABELS[name].say(language) if name in LABELS else name.replace("_", " ")
