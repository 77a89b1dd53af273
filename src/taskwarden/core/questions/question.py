"""A question, and what may be said to it."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from taskwarden.core.errors import Refusal, Unfit
from taskwarden.core.task import Process
from taskwarden.messages import answers as messages
from taskwarden.messages.words import LANGUAGES, Language, Words, joined, worded

MAX_ANSWER = 20_000
# People type this much of an id.
HANDLE = 6

Action = Literal["allow", "deny", "choose", "write"]


class QuestionKind(StrEnum):
    PERMISSION = "permission"
    CHOICE = "choice"
    PLAN = "plan"
    REPLY = "reply"
    TEAM = "team"


class Fate(StrEnum):
    OPEN = "open"
    ANSWERED = "answered"  # through us
    DESK = "desk"  # in the agent's own window, or in the team's files
    OVERTAKEN = "overtaken"  # through us, but the desk had been quicker
    GONE = "gone"  # nothing waits for it any more
    UNWATCHED = "unwatched"  # its task was cancelled, which does not close a dialog
    EXPIRED = "expired"


# An agent's dialog is open for these, and only its hook can answer that.
DIALOGS = (QuestionKind.PERMISSION, QuestionKind.CHOICE, QuestionKind.PLAN)
_ACTIONS: dict[QuestionKind, tuple[Action, ...]] = {
    QuestionKind.PERMISSION: ("allow", "deny"),
    QuestionKind.PLAN: ("allow", "deny", "write"),
    QuestionKind.CHOICE: ("choose", "write", "deny"),
    QuestionKind.REPLY: ("write",),
    QuestionKind.TEAM: ("write", "choose"),
}


class Choice(NamedTuple):
    """One of the things that a dialog asks."""

    options: Sequence[str]
    several: bool = False


class Answer(NamedTuple):
    action: Action
    text: str = ""
    chosen: Sequence[str] = ()  # as typed; once checked, the labels themselves
    by: str = ""
    via: str = ""  # "terminal", "web", or a chat's service
    picks: Sequence[Sequence[int]] = ()  # once checked: for each choice, the places of its chosen options


class Question(NamedTuple):
    id: str
    task_id: str
    kind: QuestionKind
    text: str
    asked_at: float
    choices: Sequence[Choice] = ()
    hides: Literal["", "cut", "masked"] = ""  # why `text` is less than all that would run
    optional: bool = False  # a turn has ended without asking: a reply is welcome, but nothing waits for one
    no_route: bool = False  # a reply could not reach the agent as the person's own message
    checkout: str = ""  # a team's
    host: str = ""
    expires_at: float = 0
    waiter: Process | None = None  # the hook that will hand the answer over
    holds: bool = False  # that hook keeps the agent's own dialog from showing
    released_at: float = 0  # once it has stopped waiting: since when the dialog shows
    alert: dict[str, Any] | None = None  # as it was first told
    reminders: int = 0
    remind_at: float | None = None
    fate: Fate = Fate.OPEN
    answer: Answer | None = None
    closed_at: float | None = None

    @property
    def handle(self) -> str:
        return self.id[:HANDLE]

    @property
    def labels(self) -> list[str]:
        return [label for choice in self.choices for label in choice.options]

    @property
    def actions(self) -> list[Action]:
        barred = {"allow": self.hides, "choose": not self.labels}
        return [action for action in _ACTIONS[self.kind] if not barred.get(action)]

    def fate_at(self, now: float) -> Fate:
        return Fate.EXPIRED if self.fate == Fate.OPEN and now >= self.expires_at else self.fate

    @property
    def obstacle(self) -> Words | None:
        """Why no answer of ours could reach its agent, if none could."""
        if self.kind in DIALOGS and not self.waiter:
            return messages.NO_HOOK
        return messages.NO_ROUTE if self.no_route else None

    def note(self, language: Language | None = None) -> str:
        """What cannot be done from here, and why."""
        words = self.obstacle or messages.HIDES.get(self.hides)
        return words.say(language) if words else ""


def new_id(*facts: object) -> str:
    """It follows from the facts, so a payload that is read twice, in an outage and after, gives one id."""
    import hashlib  # slow to load, and most commands need none

    return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()[:16]


def fate_in_words(question: Question, now: float, language: Language | None = None) -> str:
    answer, fate = question.answer, question.fate_at(now)
    if fate != Fate.ANSWERED or not answer:
        return messages.FATES[fate].say(language)
    said = joined(", ", answer.chosen) or answer.text
    sent_back = question.kind == QuestionKind.PLAN and answer.action == "write"
    words = messages.SENT_BACK if sent_back else messages.ANSWERS[answer.action]
    return worded(joined("\n", (words.say(by=answer.by), said)), language)


def checked(question: Question, answer: Answer, now: float, language: Language | None = None) -> Answer:
    """The answer as it is stored, if it fits this question. Raises Refusal."""

    def refusal(words: Words, kind: type[Refusal] = Refusal, /, **values: object) -> Refusal:
        return kind(words.say(language, id=question.handle, **values))

    if question.fate_at(now) != Fate.OPEN:
        raise refusal(messages.CLOSED, fate=fate_in_words(question, now))
    if answer.action == "allow" and question.hides and "allow" in _ACTIONS[question.kind]:
        raise refusal(messages.HIDES[question.hides])
    if answer.action not in question.actions:
        raise refusal(messages.TAKES[question.kind], Unfit)
    if question.obstacle:
        raise refusal(question.obstacle)
    if len(answer.text) > MAX_ANSWER:
        raise refusal(messages.TOO_LONG, Unfit, limit=MAX_ANSWER)
    text = (
        answer.text.encode(errors="replace").decode().replace("\0", "").strip()
        if answer.action in ("write", "deny")
        else ""
    )
    if answer.action == "write" and not text:
        raise refusal(messages.EMPTY, Unfit)
    if answer.action != "choose":
        return answer._replace(text=text, chosen=(), picks=())
    if not (picks := pick(question.choices, answer.chosen)):
        raise refusal(messages.NO_OPTION, Unfit, options=joined(" | ", question.labels))
    labels = [choice.options[n] for choice, own in zip(question.choices, picks, strict=True) for n in own]
    return answer._replace(text="", chosen=labels, picks=picks)


def _spellings(label: str) -> set[str]:
    """An option of our own is typed in the language in which it was read."""
    return {worded(label, language).strip().casefold() for language in LANGUAGES}


def has_numeric_label(choices: Sequence[Choice]) -> bool:
    """Then an option's own number is written with a leading zero, so that neither passes for the other."""
    return any(label.strip().isdecimal() for choice in choices for label in choice.options)


def pick(choices: Sequence[Choice], typed: Sequence[str]) -> list[list[int]] | None:
    """Each word is a label, or a number that counts through all options. None if one of them fits nowhere."""
    places = [
        (part, n, label) for part, choice in enumerate(choices) for n, label in enumerate(choice.options)
    ]
    numeric = has_numeric_label(choices)
    picks: list[list[int]] = [[] for _ in choices]
    for word in (word.strip() for word in typed):
        found = [place for place in places if place[2] == word]
        found = found or [place for place in places if word.casefold() in _spellings(place[2])]
        if not found and word.isdecimal() and len(word) < 5 and int(word) and (word[0] == "0" or not numeric):
            found = places[int(word) - 1 : int(word)]
        free = (p for p in found if not picks[p[0]] or (choices[p[0]].several and p[1] not in picks[p[0]]))
        if not (place := next(free, None)):
            return None
        picks[place[0]].append(place[1])
    return picks if typed else None
