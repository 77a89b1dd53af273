"""Every word that an alert says, in English and Chinese."""

from typing import Literal, NamedTuple

from taskwarden.core.states import AlertType, AnyAlertType
from taskwarden.messages.words import Words

Tone = Literal["bad", "warning", "good", "neutral"]


class AlertText(NamedTuple):
    """How one type of alert reads. `news` may use {elapsed}; `advice` leads up to the command."""

    tone: Tone
    title: Words
    news: Words
    detail: Words
    advice: Words
    command: str = "status"


_NOTHING = Words("")
_CAUSE = Words("Cause")
_DETAIL = Words("Detail")
_LOOK = Words("See where it stands")
_RELAX = Words("Nothing to do. For details")

TEXTS: dict[AnyAlertType, AlertText] = {
    AlertType.STALE: AlertText(
        "warning",
        Words("Task stalled"),
        Words("No activity for {elapsed}."),
        _DETAIL,
        Words("Check whether the agent is stuck"),
    ),
    AlertType.RECOVERED: AlertText(
        "good",
        Words("Task recovered"),
        Words("Active again after {elapsed} of silence."),
        _DETAIL,
        _RELAX,
    ),
    AlertType.TIMEOUT: AlertText(
        "bad",
        Words("Task timed out"),
        Words("Marked as timed out after {elapsed} without activity."),
        _DETAIL,
        Words("Read its report, then run it again if needed"),
        "trace",
    ),
    AlertType.FAILED: AlertText(
        "bad",
        Words("Task failed"),
        Words("It failed after {elapsed}."),
        _CAUSE,
        Words("Fix the cause, then run it again. Its history"),
        "trace",
    ),
    AlertType.COMPLETED: AlertText(
        "good",
        Words("Task completed"),
        Words("It took {elapsed}."),
        Words("Output"),
        _RELAX,
    ),
    AlertType.CANCELLED: AlertText(
        "neutral",
        Words("Task cancelled"),
        Words("It was cancelled after {elapsed}."),
        _CAUSE,
        Words("Start it again if it is still needed. For details"),
    ),
    AlertType.LOOPING: AlertText(
        "warning",
        Words("Task is looping"),
        Words("It is active, but keeps repeating itself."),
        Words("Evidence"),
        Words("Redirect or stop the agent. Its calls"),
        "trace-summary",
    ),
    AlertType.NEEDS_INPUT: AlertText(
        "warning",
        Words("Task needs your input"),
        Words("It has waited {elapsed} for an answer."),
        Words("Question"),
        Words("Answer in the agent's own window. For details"),
    ),
    AlertType.FINISHED: AlertText(
        "good",
        Words("Agent has finished"),
        Words("It worked for {elapsed}, and now waits for you."),
        Words("Reply"),
        _LOOK,
    ),
    AlertType.RATE_LIMITED: AlertText(
        "warning",
        Words("Task hit a usage limit"),
        Words("The agent is out of quota."),
        _CAUSE,
        Words("Wait for the reset, or raise the limit. For details"),
    ),
    AlertType.API_ERROR: AlertText(
        "bad",
        Words("Task stopped on an API error"),
        Words("The agent stopped {elapsed} ago."),
        _CAUSE,
        Words("Fix the cause, then tell the agent to go on. For details"),
    ),
    AlertType.PROGRESS: AlertText(
        "neutral",
        Words("Task progress"),
        Words("Running for {elapsed}."),
        _DETAIL,
        _RELAX,
    ),
    AlertType.WAKE_FAILED: AlertText(
        "bad",
        Words("Agent could not be woken"),
        Words("The task will not go on by itself."),
        _CAUSE,
        Words("Fix the cause, then wake it"),
        "wake",
    ),
    AlertType.BUDGET: AlertText("warning", Words("Budget"), _NOTHING, _DETAIL, _LOOK),
    AlertType.QUOTA: AlertText("warning", Words("Quota"), _NOTHING, _DETAIL, _LOOK),
    AlertType.DIGEST: AlertText("neutral", Words("Digest"), _NOTHING, _DETAIL, _LOOK),
    AlertType.HOST_LOST: AlertText(
        "bad",
        Words("Host has gone silent"),
        Words("Nothing is watching its tasks."),
        _DETAIL,
        Words("Check that machine, and run there"),
        "doctor",
    ),
    AlertType.HOST_BACK: AlertText("good", Words("Host is back"), _NOTHING, _DETAIL, _RELAX, "doctor"),
    AlertType.DISK_FULL: AlertText(
        "bad",
        Words("Disk is full"),
        _NOTHING,
        _DETAIL,
        Words("Free some space, then run"),
        "doctor",
    ),
    AlertType.WATCHER: AlertText(
        "bad",
        Words("taskwarden is in trouble"),
        _NOTHING,
        _DETAIL,
        Words("On that machine, run"),
        "doctor",
    ),
    AlertType.REPORT_REFUSED: AlertText(
        "bad",
        Words("Report not stored"),
        _NOTHING,
        _DETAIL,
        Words("See which task has this id"),
        "status",
    ),
    AlertType.TEST: AlertText(
        "good",
        Words("Test message"),
        Words("Alerts can reach you here."),
        _DETAIL,
        Words("To check everything else"),
        "doctor",
    ),
}
OTHER = AlertText("warning", Words("Notice ({type})"), _NOTHING, _DETAIL, _LOOK)
FOLDED = TEXTS[AlertType.RECOVERED]._replace(
    title=Words("Task stalled and has recovered"),
    news=Words("It was silent for {elapsed}, and is active again."),
)
ASKS = Words("Agent asks you")
STAGES = {
    "reminder": Words("Reminder: {title}"),
    "fallback": Words("Nobody has answered: {title}"),
}
STILL_WAITS = TEXTS[AlertType.NEEDS_INPUT].news

WHERE = Words("Where")
PANE = Words("pane {pane}")
FIELD = Words("{label}: {value}")
TASK = Words("Task")
STEPS = Words("Steps done")
LAST_STEP = Words("Last step")
LAST_TOOL = Words("Last tool")
RESETS = Words("Expected back")
RELATED = Words("Tasks affected ({count})")
TIME = Words("Time")
MEANT_FOR = Words("Could not be delivered to")
DIGEST = Words("{count} alerts")
DIGEST_ADVICE = Words("For any of them: taskwarden status ID")
WITHHELD = Words("The service refused the full text.")
