"""Which people answer for a task, and how to reach them."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from taskwarden.config.team_folders import FOLDER
from taskwarden.messages.words import joined, say
from taskwarden.system import os_errors
from taskwarden.team.checkout import Checkout
from taskwarden.team.queue import fields
from taskwarden.team.queue.board import read_bytes
from taskwarden.team.queue.card import Card
from taskwarden.team.queue.fields import named, text
from taskwarden.text.recipients import parse_target

DIRECTORY = "team-directory.json"


class DirectoryEntry(NamedTuple):
    names: set[str]  # case-folded
    targets: tuple[str, ...]


class Owners(NamedTuple):
    targets: list[str]  # such as `dingtalk:ID`; with none, the default recipient of alerts is told
    trouble: str = ""  # why someone who is named is not among them


def owners_of(checkout: Checkout, card: Card | None) -> Owners:
    """Whoever cannot be found is replaced by the next that the task names, and last by `[team] owner`."""
    try:
        directory, unreadable = read_directory(checkout), ""
    except ValueError as error:
        directory, unreadable = [], joined(": ", (DIRECTORY, str(error)))
    notify = card.part("notify") if card else {}
    given = [(key, notify.get(key)) for key in ("dingtalk_id", "user_id", "en", "name", "owner")]
    given += [("name", card.values.get(key)) for key in ("notify", "owner") if card]
    targets, troubles = list[str](), list[str]()
    for key, value in (*given, ("name", checkout.rules.owner)):
        missed, names = len(troubles), _listed(value)
        for name in names:
            try:
                targets += _find(directory, name, key)
            except LookupError as error:
                troubles.append(unreadable or str(error))
        if names and len(troubles) == missed:
            break
    return Owners(list(dict.fromkeys(targets)), joined("; ", dict.fromkeys(troubles)))


def read_directory(checkout: Checkout) -> list[DirectoryEntry]:
    """Raises ValueError if the file is there but cannot be read."""
    for file in (checkout.root / FOLDER / DIRECTORY, checkout.root / DIRECTORY):
        if file.is_file():
            try:
                return list(_entries(fields.decode(read_bytes(file))))
            except OSError as error:
                raise ValueError(os_errors.reason(error)) from None
    return []


def _find(directory: list[DirectoryEntry], name: str, key: str) -> tuple[str, ...]:
    found = {entry.targets for entry in directory if _folded(name) in entry.names}
    known = any(_target(name) in entry.targets for entry in directory)
    if len(found) == 1 and not known:
        return found.pop()
    # Under `user_id` people type names as well as ids, and an id that we made of a name would reach nobody.
    shape = {"dingtalk_id": r"[\w$+=/.-]+", "user_id": r"[\w$+=/.-]*\d[\w$+=/.-]*"}.get(key)
    if known or (":" in name and parse_target(name)) or _is_address(name):
        return (_target(name),)
    if shape and not found and re.fullmatch(shape, name, re.A):
        return (_target(name),)
    if found:
        raise LookupError(say("{name} is the name of several people in {file}", name=name, file=DIRECTORY))
    raise LookupError(say("{name} is not in {file}", name=name, file=DIRECTORY))


def _entries(value: object, heading: str = "") -> Iterator[DirectoryEntry]:
    """Entries may stand in a list, under their own names, or inside another entry, as a team's members do."""
    entry = named(value)
    if ids := _listed(entry.get("dingtalk_id") or entry.get("user_id")):
        names = (heading, text(entry.get("en")), text(entry.get("name")))
        yield DirectoryEntry({_folded(name) for name in names if name}, tuple(map(_target, ids)))
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _entries(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _entries(inner)


def _listed(value: object) -> tuple[str, ...]:
    """One name or id, or several, in a list or with commas between them."""
    typed = (one for one in fields.entries(value) if isinstance(one, str | int) and not isinstance(one, bool))
    return fields.items(",".join(map(str, typed)).replace("：", ":"))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip("@ .。")


def _is_address(typed: str) -> bool:
    return typed.startswith(("ou_", "oc_")) or bool("@" in typed and parse_target(typed))


def _target(typed: str) -> str:
    """A bare id is DingTalk's, as the protocol has it."""
    return typed if parse_target(typed) and (":" in typed or _is_address(typed)) else f"dingtalk:{typed}"
