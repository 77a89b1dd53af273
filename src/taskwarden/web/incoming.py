"""One request, as pages and the API see it: read whole, with its values checked."""

import json
from typing import NamedTuple, TypeVar

from starlette.requests import Request

from taskwarden.config.checker import build
from taskwarden.core.errors import Refusal
from taskwarden.core.record import Record
from taskwarden.core.task import check_id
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

    def whole_task_id(self) -> str:
        """For a person, who may give a handle or the start of an id."""
        typed = check_id(self.task_id)
        return short_ids.complete(self.warden.db, typed, self.warden.settings.language) or typed

    def text(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()

    def choice(self, name: str, choices: tuple[Choice, ...]) -> Choice | None:
        if (value := self.text(name).lower()) and value not in choices:
            raise Refusal(f"{name} must be one of {', '.join(choices)}")
        return next((choice for choice in choices if choice == value), None)

    def number(self, name: str, default: int, most: int) -> int:
        if not (value := self.text(name)):
            return default
        if not (value.isdecimal() and len(value) < 20 and 1 <= int(value) <= most):
            raise Refusal(f"{name} must be a whole number from 1 to {most}")
        return int(value)

    def since(self) -> float | None:
        if not (value := self.text("since")):
            return None
        try:
            return read_since(value, self.warden.now(), self.warden.settings.zone)
        except Refusal as error:
            raise Refusal(str(error).removeprefix("--")) from None

    def read(self, shape: type[T]) -> T:
        """The body as a `shape`, whatever its content type says: `curl -d` calls JSON a form."""
        try:
            body = json.loads(self.body.strip() or b"{}")
        except (ValueError, RecursionError) as error:
            raise Refusal(f"The body is not valid JSON in UTF-8: {error}") from None
        if not isinstance(body, dict):
            raise Refusal("The body must be a JSON object")
        return build(shape, {key: value for key, value in body.items() if value is not None}, "body")
