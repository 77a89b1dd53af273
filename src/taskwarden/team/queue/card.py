"""A card is one task file, read. (A `Task` is what the supervisor tracks: one attempt at a card.)"""

from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

from taskwarden.config.team_folders import ARCHIVE, FOLDER
from taskwarden.core.errors import Refusal
from taskwarden.core.task import check_id
from taskwarden.messages.words import joined, say
from taskwarden.team.queue import fields
from taskwarden.team.queue.audit_log import AuditLog, is_sealed, read_audit_log
from taskwarden.team.queue.fields import CardStatus, named, text
from taskwarden.text.clean import Json
from taskwarden.text.dates import read_time

TASKS = f"{FOLDER}/tasks"

PERSON = "owner"  # in `audit`, whoever is no agent
WAITING = (CardStatus.PENDING, CardStatus.RETRY)
FINISHED = (CardStatus.COMPLETED, CardStatus.CANCELLED)
_MAY_BE_NESTED = frozenset(("output_docs", "scheduled_at", "next_retry"))


class BadField(ValueError):
    def __init__(self, field: str, why: Exception) -> None:
        super().__init__(joined(": ", (field, str(why))))
        self.field = field


@dataclass(slots=True)
class Card:
    path: str  # from the root of the checkout
    data: bytes
    id: str
    key: str
    status: CardStatus
    agents: tuple[str, ...] = ()
    priority: int = fields.DEFAULT_PRIORITY
    depends_on: tuple[str, ...] = ()
    output_docs: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    deadline: float | None = None
    scheduled_at: float | None = None
    next_retry: float | None = None
    budget: str = ""
    title: str = ""
    kind: str = ""  # its `type`
    _values: Json | None = field(default=None, compare=False)
    _audit_log: AuditLog | None = field(default=None, compare=False)

    @property
    def values(self) -> Json:
        """The file's fields under the schema's names."""
        self._values = self._values or _read_values(self.data)
        return self._values

    @property
    def product(self) -> str:
        return text(self.part("payload").get("product") or self.values.get("product"))

    @property
    def is_open(self) -> bool:
        return self.status not in FINISHED and not self.archived

    @property
    def archived(self) -> bool:
        return self.path.startswith(ARCHIVE)

    @property
    def audit(self) -> list[Any]:
        return fields.entries(self.values.get("audit"))

    @property
    def sealed_entries(self) -> list[Json]:
        """The entries of `audit` that taskwarden wrote."""
        return [entry for entry in self.audit if is_sealed(self.key, entry)]

    @property
    def decisions(self) -> list[Json]:
        """The entries in which a person has told its agent something."""
        said = (one for one in self.sealed_entries if one["action"] in ("reopened", "answered"))
        return [one for one in said if one.get("by") == PERSON and "note" in one]

    @property
    def questions(self) -> list[Json]:
        """The entries in which a person was asked, oldest first."""
        return [one for one in self.sealed_entries if one["action"] == "human_escalation"]

    @property
    def question_number(self) -> int:
        """Which of those it waits on, from 1; 0 if none. A reminder is no new question."""
        return next((n for n, one in enumerate(self.questions, 1) if one in self.audit_log.notices), 0)

    @property
    def question(self) -> Json:
        """The one that it waits on; empty if none."""
        return self.questions[number - 1] if (number := self.question_number) else {}

    @property
    def audit_log(self) -> AuditLog:
        self._audit_log = self._audit_log or read_audit_log(self.sealed_entries)
        return self._audit_log

    @property
    def result(self) -> Json:
        found = self.values.get("result")
        return {"summary": found} if isinstance(found, str) else named(found)

    @property
    def summary(self) -> str:
        return text(self.result.get("summary") or self.result.get("output"))

    @property
    def error(self) -> str:
        return text(self.result.get("error"))

    @property
    def outcome(self) -> str:
        return fields.result(self.result.get("status"))

    @property
    def failed(self) -> bool:
        return self.outcome == "failed"

    def part(self, name: str) -> Json:
        return named(self.values.get(name))

    def unreported(self) -> list[str]:
        """The assignees from whom a report is still due."""
        reports = self.audit_log.reports
        return [agent for agent in self.agents if agent.casefold() not in reports]


def file_key(path: str) -> str:
    return fields.id_key(path.rpartition("/")[2])


def read_card(path: str, data: bytes, zone: tzinfo | None) -> Card:
    """Raises ValueError with the field, the cause and the fix."""
    values = _read_values(data)
    task_id = text(values.get("task_id", values.get("id"))) or _id_from_name(path)
    try:
        check_id(task_id)
    except Refusal as error:
        raise BadField("task_id", error) from None
    card = Card(path, data, task_id, fields.id_key(task_id), CardStatus.PENDING)
    card.title = text(values.get("title") or named(values.get("payload")).get("title")) or task_id
    card.kind = text(values.get("type"))
    for name, attribute, read, timed in _READERS:
        value = values.get(name)
        if value is None:
            continue
        try:
            setattr(card, attribute, read(value, zone) if timed else read(value))
        except ValueError as error:
            # What once scheduled a task that has been done no longer matters, and must hold nothing up.
            # And `budget` may be the user's own word for something else: they are told when the task starts.
            matters = card.status not in (*FINISHED, CardStatus.NEEDS_REVIEW) and name != "budget"
            if matters or name == "output_docs":
                raise BadField(name, error) from None
    if card.status not in WAITING:  # planning asks no more of the rest, and keeping it all is slow
        card._values = values
    return card


def _read_values(data: bytes) -> Json:
    document = fields.decode(data)
    if not isinstance(document, dict):
        raise ValueError(say("must hold one task, as a JSON object"))
    values = named(document)
    if len(values) < len(document):
        _merge_spellings(document, values)
    for part in (values.get("payload"), values.get("result")):
        if isinstance(part, dict) and not _MAY_BE_NESTED.isdisjoint(map(fields.key_name, part)):
            values = _with_nested(values, named(part))
    return values


def _with_nested(values: Json, part: Json) -> Json:
    """`payload` and `result` are free-form, so objects under these names are the user's own."""
    return values | {
        name: part[name]
        for name in _MAY_BE_NESTED.intersection(part)
        if not values.get(name) and not any(isinstance(one, dict) for one in fields.entries(part[name]))
    }


def _id_from_name(path: str) -> str:
    stem = path.rpartition("/")[2][: -len(".json")]
    return stem[len("task-") :] if stem.lower().startswith("task-") else stem


def _merge_spellings(document: Json, values: Json) -> None:
    for name in ("depends_on", "status", "assigned_to", "priority", "deadline", "task_id", "audit"):
        given = {key: document[key] for key in fields.keys_for(document, name) if document[key]}
        if name == "status" and len(given) > 1:
            given = _statuses_that_count(given)
        if name == "depends_on":
            values[name] = [item for value in given.values() for item in fields.items(value)]
        elif len({repr(value) for value in given.values()}) > 1:
            raise ValueError(say("{keys} disagree: keep one", keys=joined(" and ", given)))
        elif given:
            values[name] = given.popitem()[1]


def _statuses_that_count(given: Json) -> Json:
    """Agents update `status` and leave 状态 behind. That matters only if the task would be started."""
    read = {key: fields.status(value) if fields.is_status(value) else value for key, value in given.items()}
    english = {key: value for key, value in read.items() if key.isascii()}
    if not english:
        return read
    if all(value in WAITING for value in english.values()):
        others = {
            key: value for key, value in read.items() if fields.is_status(value) and value not in WAITING
        }
        return english | others
    return english


def _moment(value: object, zone: tzinfo | None) -> float | None:
    return None if fields.is_blank(value) else read_time(value, zone)


def _deadline(value: object, zone: tzinfo | None) -> float | None:
    return None if fields.is_blank(value) else read_time(value, zone, end_of_day=True)


# The field, the card's attribute, its reader, and whether that needs the time zone.
_READERS: tuple[tuple[str, str, Any, bool], ...] = (
    ("status", "status", fields.status, False),
    ("assigned_to", "agents", fields.agents, False),
    ("priority", "priority", fields.priority, False),
    ("depends_on", "depends_on", fields.items, False),
    ("output_docs", "output_docs", fields.items, False),
    ("requires", "requires", fields.items, False),
    ("deadline", "deadline", _deadline, True),
    ("scheduled_at", "scheduled_at", _moment, True),
    ("next_retry", "next_retry", _moment, True),
    ("budget", "budget", fields.budget, False),
)


def safe_id(task_id: str) -> str:
    """An id in a form that can be part of a file's or a branch's name."""
    return "".join(letter if letter.isalnum() or letter in "_-" else "_" for letter in task_id[:50])
