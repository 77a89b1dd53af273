"""A change to one card, in the making. Keys that it does not touch stay as they are, in their order."""

from datetime import tzinfo

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import joined
from taskwarden.team.git.commits import FileChange
from taskwarden.team.queue import fields
from taskwarden.team.queue.audit_log import Action, seal
from taskwarden.team.queue.card import Card, read_card
from taskwarden.team.queue.fields import CardStatus
from taskwarden.text.clean import Json, clean
from taskwarden.text.dates import show_time

NOTE_LIMIT = 4000


class Draft:
    def __init__(self, card: Card, by: str, now: float, zone: tzinfo | None) -> None:
        self.original, self.by, self.now, self.zone = card, by, now, zone
        self.document: Json = fields.decode(card.data)
        self.actions: list[str] = []
        self.summary = ""  # for the commit, where the actions do not say enough
        self.adopt = False  # whether the file's uncommitted edits are part of this change
        self.others: list[FileChange] = []

    @property
    def card(self) -> Card:
        """The card as it now reads. Refuses a change that has made it unreadable."""
        try:
            return read_card(self.original.path, fields.encode(self.document), self.zone)
        except ValueError as error:
            raise Refusal(joined(": ", (self.original.path, str(error)))) from None

    def set(self, name: str, value: object) -> None:
        fields.put(self.document, name, value)

    def set_status(self, status: CardStatus, next_retry: float | None = None) -> None:
        self.set("status", status)
        if next_retry is None:
            fields.drop(self.document, "next_retry")
        else:
            self.set("next_retry", show_time(next_retry, self.zone))

    def set_result(self, **values: str | None) -> None:
        """None removes a key."""
        result = fields.named(self.document).get("result")
        if not isinstance(result, dict):
            result = {"summary": result} if result else {}
        for name, value in values.items():
            if value is None:
                fields.drop(result, name)
            else:
                fields.put(result, name, clean(value, NOTE_LIMIT))
        self.set("result", result)

    def log(self, action: Action | CardStatus, **details: object) -> None:
        at = show_time(self.now, self.zone)
        entry: Json = {"at": at, "action": action, "by": self.by}
        entry |= {name: value for name, value in details.items() if value}
        if "note" in entry:
            entry["note"] = clean(entry["note"], NOTE_LIMIT)
        entry["seal"] = seal(self.original.key, entry)
        self.set("updated_at", at)
        self.set("audit", [*fields.entries(fields.named(self.document).get("audit")), entry])
        self.actions.append(action)

    def reopen(self, **details: object) -> None:
        """`result.error` stays, for the next prompt. A verdict on earlier work must not pass for the next."""
        self.set_status(CardStatus.PENDING)
        if "status" in self.original.result:
            self.set_result(status=None)
        self.log("reopened", **details)

    def changes(self, moved_to: str | None = None) -> list[FileChange]:
        path, origin = (moved_to, self.original.path) if moved_to else (self.original.path, None)
        return [FileChange(path, self.original.data, fields.encode(self.document), origin), *self.others]
