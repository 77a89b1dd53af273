"""What we say about waking, to people and to the agent that is woken."""

from taskwarden.core.wake.state import WakeReason
from taskwarden.messages.words import Words

TO_BE_WOKEN = Words("to be woken")
BEING_WOKEN = Words("being woken")

# Why an agent was not woken
PAUSED = Words("it is paused")
NEEDS_INPUT = Words("a permission dialog or a question is open")
INTERRUPTED = Words("a person interrupted it, and has not prompted it since")
OVER_BUDGET = Words("it is stopped until its budget is raised")
UNANSWERED = Words("no activity followed {count} wake-up(s)")
BUDGET = Words("it has used its budget of {count} wake-ups; `taskwarden wake` wakes it and renews the budget")


# The message and the brief
HEADLINE = Words("Task {id}: {reason}.")
GO_ON = Words("Please go on.")
CHANGE_COURSE = Words("Try another way, or stop and say what blocks you.")
TASK = Words("Task")
SUBTASKS = Words("Subtasks ({done}/{total} done)")
WINDOWS = Words("Windows")
CHILDREN = Words("Child tasks")
AWAITED = Words("Waited for")
NEXT_ACTION = Words("Next action")
MORE = Words("and {count} more")
READ_BRIEF = Words("`{command}` shows all your notes.")
REPORT = Words("Confirm with `{command}`.")

# Why it is woken
REASONS: dict[WakeReason, Words] = {
    "wake_at": Words("the time you asked for has come"),
    "idle": Words("your idle timeout has passed"),
    "max_wake_at": Words("your latest wake time has come"),
    "released": Words("what you waited for has ended"),
    "asked": Words("a wake-up was requested"),
    "limit": Words("the usage limit has reset"),
    "error": Words("an API error ended your last turn"),
    "loop": Words("you seem to be going in circles"),
    "death": Words("your process died, and the session was resumed"),
}
