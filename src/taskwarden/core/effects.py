"""What the rules ask the outside world to do. Effects are stored with the change that caused them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from taskwarden.core.states import OPTIONAL, AlertType, AnyAlertType, Kind

if TYPE_CHECKING:
    from taskwarden.core.questions.question import Answer, Fate, Question

# The outbox's fixed lanes. Each channel has one too, under its own name.
PEOPLE, SIGNAL, EXPORT, WAKE, REQUESTER = "people", "signal", "export", "wake", "requester"
# What stands for the task in an alert that is about none.
OWN_ID = "taskwarden"
# For rewriting the cards of a question. No channel's name has a hyphen.
CARDS = "card-updates"
# These carry no alert to a person.
NOT_FOR_PEOPLE = ", ".join(f"'{lane}'" for lane in (SIGNAL, EXPORT, WAKE, REQUESTER, CARDS))
# What the session that asked for a task is woken for.
_FOR_REQUESTER = (AlertType.STALE, AlertType.TIMEOUT, AlertType.FAILED)


class Alert(NamedTuple):
    """News for a person, with all that is needed to word and address it."""

    type: AnyAlertType
    task_id: str
    goal: str
    agent: str
    at: float
    elapsed: float = 0  # seconds of silence or waiting; for an ending other than a timeout, the run time
    detail: str = ""  # the cause, evidence, question or output
    last_step: str = ""
    last_tool: str = ""
    steps_done: int = 0
    steps_total: int = 0
    until: float | None = None  # when a usage limit resets
    notify_user: str = ""
    requester: str = ""
    default_user: str = ""  # DEFAULT_NOTIFY_USER where the task was opened
    wanted: Sequence[str] = ()  # optional types that must be sent all the same
    related: Sequence[str] = ()  # other tasks that this is about
    extra: Mapping[str, Any] = {}
    quiet: bool = False  # people have heard it already: only the signal file is written

    @property
    def expected(self) -> bool:
        """Whether it goes to every channel, not only to those that ask for its type."""
        return self.type not in OPTIONAL or self.type in self.wanted

    @property
    def lanes(self) -> list[str]:
        """Where it goes, unless whoever raises it says otherwise."""
        lanes = [SIGNAL] if self.expected and self.type != AlertType.PROGRESS else []
        if not self.quiet:
            lanes += [PEOPLE, REQUESTER] if self.requester and self.type in _FOR_REQUESTER else [PEOPLE]
        return lanes


class Wake(NamedTuple):
    """Send the task's agent a message that starts a turn."""

    task_id: str
    at: float
    reason: str
    number: int
    message: str = ""


class Opened(NamedTuple):
    question: "Question"


class Closed(NamedTuple):
    question_id: str
    at: float
    fate: "Fate"
    answer: "Answer | None" = None


Effect = Alert | Wake | Opened | Closed


class HistoryLine(NamedTuple):
    """One line of a task's history."""

    at: float
    kind: Kind
    data: dict[str, Any]
