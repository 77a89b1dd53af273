"""What we say about questions, answers and pairing."""

from taskwarden.messages.words import Words

FATES = {
    "open": Words("It is still open."),
    "answered": Words("It has been answered."),
    "desk": Words("It was answered at the computer."),
    "overtaken": Words("It ran: it had been allowed at the computer a moment before the denial came."),
    "gone": Words("The agent no longer waits for an answer."),
    "unwatched": Words("Its task was cancelled. The agent may still wait at its dialog."),
    "expired": Words("It has expired with no answer."),
}
ANSWERS = {
    "allow": Words("Allowed once by {by}."),
    "deny": Words("Denied by {by}."),
    "choose": Words("Chosen by {by}:"),
    "write": Words("Answered by {by}:"),
}
SENT_BACK = Words("Sent back by {by}:")

# Why an answer is refused
CLOSED = Words("Question {id} is closed, and nothing was changed. {fate}")
HIDES = {
    "cut": Words("The request is too long to be shown whole, so only the agent's own window can allow it."),
    "masked": Words(
        "A masked part of the request could matter, so only the agent's own window can allow it."
    ),
}
TAKES = {
    "permission": Words("Question {id} asks for permission: allow or deny it."),
    "plan": Words("Question {id} is a plan: allow it, deny it, or write what to change."),
    "choice": Words("Question {id} is a choice: choose an option, or write an answer."),
    "reply": Words("Question {id} takes a written answer."),
    "team": Words("Question {id} takes a written decision."),
}
NO_HOOK = Words(
    "This can be answered only in the agent's own window. Some agents wait for an answer from elsewhere only "
    "if you are away when they ask: `taskwarden away` says so."
)
NO_ROUTE = Words(
    "Only the agent's own window can answer this: outside tmux, nothing can reach it as your own message."
)
TOO_LONG = Words("An answer has at most {limit} characters.")
EMPTY = Words("The answer is empty.")
NO_OPTION = Words("That does not fit the options of question {id}, which are: {options}")
NO_QUESTION = Words("No question, and no task with one, has the id {id}.")
NONE_OPEN = Words("Task {id} has no open question.")
SEVERAL = Words("{id} could mean any of these, so name one: {ids}")
ELSEWHERE = Words("Its agent runs on host {host}; answer from there.")
UNDELIVERED = Words("The answer was not delivered, and the question stays open: {why}")
INSIDER = Words(
    "Only a person may do this, and this command runs inside the watched task {id}. "
    "Use a terminal of your own."
)
ONE_ANSWER = Words("Give one of --allow, --deny, --choose and --text. Only --deny can have --text beside it.")
NOTHING_OPEN = Words("No question is open.")
REPLY_PREFIX = Words("Reply: ")

# How to answer
LEFT_OUT = Words("[… {count} characters are left out …]")
NOT_WHOLE = Words(
    "It is too long to be shown whole here, so it cannot be allowed from here. "
    "`taskwarden questions` shows all."
)
BY_COMMAND = Words("To answer, run on that machine: {command}")
OR_IN_CHAT = Words("This channel takes no answers. Answer in your {service} chat with the bot.")
PAIR_FIRST = Words("To answer from a phone: taskwarden setup notify")
BY_TEXT = Words("To answer, send one of:")
OR_BY_TEXT = Words("Or send:")
FORMS = {
    "allow": Words("allow {id}"),
    "deny": Words("deny {id} REASON"),
    "choose": Words("choose {id} NUMBER"),
    "write": Words("reply {id} TEXT"),
}
MORE_NUMBERS = Words(" NUMBER…")
VERBS = {
    "allow": Words("Allow once"),
    "deny": Words("Deny"),
    "wake": Words("Wake"),
    "pause": Words("Pause"),
    "resume": Words("Resume"),
    "cancel": Words("Cancel"),
    "mute": Words("Mute"),
    "raise": Words("Raise"),
}
APPROVE = Words("Approve")
TASK_FORMS = Words("Send {verbs} with {id}, as in: {example}")

# What a chat hears back
RECEIPT = Words("Passed on. The outcome follows.")
DONE = {
    "wake": Words("{id} was sent a wake-up."),
    "pause": Words(
        "{id} is paused: it is neither judged nor woken, but its agent is not stopped. To go on: resume {id}"
    ),
    "resume": Words("{id} is watched again."),
    "cancel": Words("{id} is cancelled, and its command is being ended."),
    "mute": Words("You will hear no more of {id}. To undo: unmute {id}"),
    "unmute": Words("You will hear of {id} again."),
}
MUTED_FOR = Words("You will hear nothing of {id} for {span}.")
ONLY_UNWATCHED = Words(
    "{id} is cancelled and no longer watched. We did not start its agent, so that is not stopped."
)
CANCELLED_BY = Words("Cancelled by {by}")
STOP_WORK = Words("Stop working on this task.")
PAUSED_BY = Words("paused by {by}")
AWAY = Words("You are away: messages come at once, and agents wait for your answer.")
BACK = Words("You are back.")
STALE = Words("That button is out of date, or spent. Nothing was changed.")
UNCLEAR = Words("Nothing was changed. To answer, send one of:")
LATE = Words(
    "A message of yours came {span} late, so nothing was done. If it still holds, send it again: {text}"
)
NOT_SHOWN = Words(
    "You have not been shown all of request {id} here, so it cannot be allowed from here. Send: {command}"
)
PAIRED = Words("Paired. You can now answer from here.")
HELP = Words(
    "Nothing was done. Quote a message to answer it, or send one of:\n"
    "{p}allow ID\n{p}deny ID REASON\n{p}choose ID NUMBER\n{p}reply ID TEXT\n"
    "{p}wake ID (likewise pause, resume, cancel, mute, unmute, raise)\n{p}questions\n{p}away\n{p}back"
)
FAILED = Words("That did not work: {why}")
DEAF_TITLE = Words("Answers cannot arrive")
DEAF = Words("Answers through {channel} cannot arrive: {why}")
