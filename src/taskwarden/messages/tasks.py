"""What we say about a task: its result, its reasons and our own trouble with it."""

from taskwarden.messages.words import Words

TIMEOUT_REPORT = Words(
    "⏰ Task timed out\nGoal: {goal}\nAgent: {agent}\n"
    "Progress: {done}/{total} steps done ({pct}%)\nLast good step: {good}\n"
    "Silent for: {silence}\nAdvice: {advice}"
)
NONE = Words("none")
COMPLETED = Words("Task completed successfully")
FAILED = Words("The task failed, and no reason was given")
CANCELLED = Words("Cancelled")
DIED = Words("Its process (pid {pid}) died without reporting a result")
UNSUPERVISED = Words(
    "Its supervisor (taskwarden run, pid {pid}) died; the command (pid {child}) may still run"
)
OUTCOME_UNKNOWN = Words(
    "It has ended, and may well have succeeded: taskwarden could not keep its last reports"
)
ORPHANED = Words("Its parent {parent} ended first")
REPEAT = Words("the same call, {count} times: {calls}")
CYCLE = Words("a cycle of {length} calls, {count} times: {calls}")
ERRORS = Words("{count} failed calls: {calls}")
REPLIES = Words("the same reply, {count} times with no new work: {reply}")
NO_REPLIES = Words("an empty reply, {count} times with no new work")
COMPACTIONS = Words("its context was compacted {count} times with no new work")
UNCHANGED = Words("its poll has had the same answer for {span} ({what})")
SAME_LINE = Words("it prints nothing but the same again: {line}")
BUSY_TITLE = Words("Task is busy but silent")
BUSY_NEWS = Words("It has said nothing for {span}.")
BUSY = Words("it reports nothing, but its processes are at work, so it is left running")
UNREAD = Words("it is blocked: the program that reads its output has stopped reading")
UNREADABLE = Words("Its record in the store is damaged, so it can no longer be watched")
HOST_LOST = Words("Host {host} has gone silent, so nobody watches its {count} running task(s): {tasks}")
HOST_BACK = Words("Host {host} is back, and watches its {count} running task(s) again: {tasks}")
REPORT_REFUSED = Words("A report that had waited for the store could not be applied: {why}")
EXIT = Words("Exit code {code}")
SIGNAL = Words("Killed by {signal}")
NO_OUTPUT = Words("Exit code 0, with no output")
OUTPUT_LOST = Words("Its output could not be written: {why}")
TRUNCATED = Words("(earlier output truncated) ...")
UNSTARTABLE = Words("Cannot start {program}: {why}")
RETRY = Words("attempt {attempt} of {attempts} failed: {why}")
INPUT_NOT_KEPT = Words(
    "It was not tried again: its piped input was over 256 MB, or there was no room to keep it"
)
SILENT = Words("Silent for too long")
OVERRAN = Words("It was ended at its time limit (--max-time {span})")
STILL_WAITING = Words("it still waits, longer than expected, for {reason}")
UNRESUMED = Words("the usage limit has reset, but the agent did not go on")
OVERDUE = Words("it did not go on in time after waiting: {reason}")

# What to do next
AFTER_COMPLETED = Words("Nothing to do.")
AFTER_CANCELLED = Words("Start it again if it is still needed.")
AFTER_FAILED = Words("Fix the cause, then run it again from {step}.")
AFTER_TIMEOUT = Words("See whether the agent still runs; if not, run it again from {step}.")
RESETS_AT = Words("It can go on at {time}.")
RESET_UNKNOWN = Words("The limit does not say when it resets.")
GOES_ON = Words("It will then go on by itself.")
RUN_AGAIN = Words(
    "Run it again after the reset. With `taskwarden run --retries 1` it waits and resumes by itself."
)
WAKE_IT = Words(
    'After the reset, resume it with `taskwarden wake {id}`. With recover = ["limit"] under [wake], '
    "that is done for you."
)
STOP_IT = Words("It is left running. To end it: taskwarden cancel {id}")
FROM_STEP = Words('step "{name}"')
FROM_WHERE_IT_STOPPED = Words("where it stopped")

# What a provider's error means
OUT_OF_CREDIT = Words("The account is out of credit; waiting will not help")
BAD_LOGIN = Words("The provider refused the login or API key")

UNWATCHED = Words("No longer watched: `taskwarden setup --remove` was run")
