"""Which person answers for a task, and how to reach them."""

import logging
from collections.abc import Iterator

from taskwarden.team.checkout import Checkout
from taskwarden.team.queue import fields
from taskwarden.team.queue.board import read_bytes
from taskwarden.team.queue.card import FOLDER, Card
from taskwarden.team.queue.fields import named, text
from taskwarden.text.clean import Json

log = logging.getLogger(__name__)

DIRECTORY = "team-directory.json"


def owner_of(checkout: Checkout, card: Card | None) -> str:
    """A target such as `dingtalk:ID`; empty if the task names nobody, which leaves the default user."""
    notify = card.part("notify") if card else {}
    if not fields.is_blank(notify.get("dingtalk_id")):
        return _target(notify["dingtalk_id"])
    names = [notify.get(key) for key in ("user_id", "en", "name", "owner")]
    if card:
        names += [card.values.get("notify"), card.values.get("owner")]
    given = [text(name) for name in (*names, checkout.rules.owner) if isinstance(name, str | int)]
    for name in (name for name in given if not fields.is_blank(name)):
        if found := _look_up(checkout, name):
            return found
        if (
            name == text(notify.get("user_id"))
            or ":" in name
            or "@" in name
            or name.startswith(("ou_", "oc_"))
        ):
            return _target(name)
        log.warning("%s is not in %s, so cannot be told", name, DIRECTORY)
    return ""


def read_directory(checkout: Checkout) -> list[Json]:
    """Raises ValueError if the file is there but cannot be read."""
    for file in (checkout.root / FOLDER / DIRECTORY, checkout.root / DIRECTORY):
        if file.is_file():
            return list(_people(fields.decode(read_bytes(file))))
    return []


def _look_up(checkout: Checkout, name: str) -> str:
    try:
        people = read_directory(checkout)
    except ValueError as error:
        log.warning("%s: %s", DIRECTORY, error)
        return ""
    wanted = name.casefold()
    found = {
        _target(person.get("dingtalk_id") or person.get("user_id"))
        for person in people
        if wanted in (text(person.get(key)).casefold() for key in ("en", "name", "key"))
    }
    if len(found) > 1:
        log.warning("%s is the name of several people in %s", name, DIRECTORY)
    return found.pop() if len(found) == 1 else ""


def _people(value: object, key: str = "") -> Iterator[Json]:
    """Entries may stand in a list, under any heading, or under their own names."""
    person = named(value)
    if person.get("dingtalk_id") or person.get("user_id"):
        yield person | {"key": key}
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _people(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _people(inner)


def _target(value: object) -> str:
    """A bare id is DingTalk's, as the protocol has it."""
    address = text(value)
    known = ":" in address or "@" in address or address.startswith(("ou_", "oc_"))
    return address if known else f"dingtalk:{address}"
