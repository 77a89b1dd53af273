"""What a terminal calls the names that JSON has. English shows them as they are typed."""

from taskwarden.messages.dashboard import LABELS
from taskwarden.messages.words import Words, current_language, say, translated

OVER_BUDGET = "over_budget"
_NAMES = LABELS | {"done": Words("Done"), "renewed": Words("Renewed")}
# The keys of the replies that have no view of their own, declared so that the tests ask for their Chinese.
_FIELDS = (
    Words("task id"),
    Words("trace dir"),
    Words("step"),
    Words("status"),
    Words("state"),
    Words("matched"),
    Words("spooled"),
    Words("call count"),
    Words("snapshot count"),
    Words("output"),
    Words("last step"),
    Words("duration ms"),
    Words("completed at"),
    Words("steps done"),
    Words("steps total"),
    Words("last tool calls"),
    Words("next action"),
    Words("exit code"),
    Words("signal"),
    Words("input tokens"),
    Words("output tokens"),
    Words("cache write tokens"),
    Words("cache read tokens"),
    Words("cost usd"),
    Words("unpriced"),
    Words("cleaned"),
    Words("file"),
    Words("bytes"),
    Words("verified"),
    Words("rows"),
    Words("heartbeat"),
    Words("wake at"),
    Words("max wake at"),
    Words("next wake at"),
    Words("waits for"),
    Words("via"),
    Words("recover"),
    Words("wakes"),
    Words("task"),
    Words("subtasks"),
    Words("windows"),
    Words("progress pct"),
    Words("sent"),
    Words("muted"),
    Words("until"),
    Words("stale count"),
    Words("stale"),
    Words("from agent"),
)
_NAMED_VALUES = ("status", "state", "heartbeat")


def label(name: str) -> str:
    """For a state, a status, a type of alert or a kind of event. Any other name is somebody's own text."""
    if current_language() == "en":
        return "over budget" if name == OVER_BUDGET else name
    return _NAMES[name].say() if name in _NAMES else name


def field(key: str, value: object) -> tuple[str, object]:
    if isinstance(value, bool):
        value = say("yes") if value else say("no")
    elif key in _NAMED_VALUES and isinstance(value, str):
        value = label(value)
    return translated(key.replace("_", " ")), value
