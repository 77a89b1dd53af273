"""The texts of a record that a search looks at, and how a word is found in them while they are JSON."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from taskwarden.store.search.terms import fold
from taskwarden.store.sql import sentences
from taskwarden.store.sql.database import to_json

# Our own words in a history, which would match every task.
_NOT_THE_AGENTS = frozenset({"status", "type", "advice", "lapse", sentences.KEY})


def of_fields(fields: Mapping[str, object]) -> list[str]:
    found: list[str] = []
    _collect((value for key, value in fields.items() if key not in _NOT_THE_AGENTS), found)
    return found


def _collect(values: Iterable[object], found: list[str]) -> None:
    for value in values:
        if isinstance(value, str):
            found.append(value)
        elif isinstance(value, dict | list | tuple):
            _collect(value.values() if isinstance(value, dict) else value, found)


def of_stored(data: str) -> list[str]:
    with suppress(ValueError, TypeError):  # a damaged record must not keep its task from ending
        return of_fields(dict(json.loads(data)))
    return []


def words_in(texts: Iterable[str]) -> set[str]:
    """Whatever word of a query occurs in the texts lies inside one of these."""
    plain, others = _by_script(texts)
    return {*plain.lower().split(), *fold(others).split()}


def respelled(texts: Iterable[str]) -> str:
    """The words that folding changes by more than the case of ASCII letters, such as full-width ones.

    So a word, `as_stored`, is in the texts' JSON in lower case, or else in this.
    """
    _, others = _by_script(texts)
    lowered = others.encode(errors="replace").lower().decode()
    if (folded := fold(others)) == lowered:
        return ""
    known = set(lowered.split())
    return as_stored(" ".join(word for word in dict.fromkeys(folded.split()) if word not in known))


def as_stored(word: str) -> str:
    return to_json(word)[1:-1]


def hint(word: str) -> str:
    """The longest part of it that JSON leaves as it is."""
    return max(re.split(r'["\\\0-\x1f]', word), key=len)


def _by_script(texts: Iterable[str]) -> tuple[str, str]:
    """The ASCII texts, which are much quicker to fold, and the others."""
    parts: tuple[list[str], list[str]] = [], []
    for text in texts:
        parts[not text.isascii()].append(text)
    return " ".join(parts[0]), " ".join(parts[1])
