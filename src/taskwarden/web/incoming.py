"""One request, as pages and the API see it: read whole, with its values checked."""

import json
import re
from typing import NamedTuple, TypeVar

from starlette.requests import Request

from taskwarden.config.checker import build
from taskwarden.core.errors import Refusal
from taskwarden.core.record import Record
from taskwarden.core.task import check_id
from taskwarden.messages.words import Language, say
from taskwarden.store.search import short_ids
from taskwarden.text.since import read_since
from taskwarden.warden import Warden

T = TypeVar("T", bound=Record)
Choice = TypeVar("Choice", bound=str)


class Incoming(NamedTuple):
    warden: Warden
    request: Request
    body: bytes

    @property
    def task_id(self) -> str:
        return str(self.request.path_params["task_id"])

    @property
    def language(self) -> Language:
        """The one that the reader chose, or else the settings' or the browser's."""
        settings = self.warden.settings
        wishes = (
            self.text("lang"),
            self.request.cookies.get("taskwarden_language"),
            settings.general.language,
            self.request.headers.get("accept-language"),
        )
        return "zh" if next(filter(None, wishes), settings.language).lower().startswith("zh") else "en"

    def whole_task_id(self) -> str:
        """For a person, who may give a handle or the start of an id. A button means exactly its own task."""
        typed = check_id(self.task_id)
        if self.text("exact"):
            return typed
        return short_ids.complete(self.warden.db, typed, self.warden.settings.language) or typed

    def text(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()

    def choice(self, name: str, choices: tuple[Choice, ...]) -> Choice | None:
        if (value := self.text(name).lower()) and value not in choices:
            raise Refusal(say("{name} must be one of {choices}", name=name, choices=", ".join(choices)))
        return next((choice for choice in choices if choice == value), None)

    def number(self, name: str, default: int, most: int) -> int:
        if not (value := self.text(name)):
            return default
        if not (value.isdecimal() and len(value) < 20 and 1 <= int(value) <= most):
            raise Refusal(say("{name} must be a whole number from 1 to {most}", name=name, most=most))
        return int(value)

    def moment(self, name: str) -> float | None:
        if not (value := self.text(name)):
            return None
        if re.fullmatch(r"\d{9,11}\.\d{1,9}", value):  # as our own links have it
            return float(value)
        try:
            return read_since(value, self.warden.now(), self.warden.settings.zone)
        except Refusal:
            refusal = say("{name} must be a date such as 2026-08-13, or a duration such as 7d", name=name)
            raise Refusal(refusal) from None

    def read(self, shape: type[T]) -> T:
        """The body as a `shape`, whatever its content type says: `curl -d` calls JSON a form."""
        try:
            body = json.loads(self.body.strip() or b"{}")
        except (ValueError, RecursionError) as error:
            raise Refusal(say("The body is not valid JSON in UTF-8: {why}", why=str(error))) from None
        if not isinstance(body, dict):
            raise Refusal(say("The body must be a JSON object"))
        return build(shape, {key: value for key, value in body.items() if value is not None}, "body")
