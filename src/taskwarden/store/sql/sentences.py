"""Keeping our sentences through stored JSON.

A document is written as it is, with plain texts. One more key, at its top, lists which of those texts are
sentences, and how each was made. What an agent hands in lies deeper, so it cannot pass for that list.
"""

import json
from binascii import crc32
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from taskwarden.messages.words import LANGUAGES, Sentence, assembled, used_values
from taskwarden.store.sql.database import to_json

KEY = "~sentences"
_Path = tuple[str | int, ...]
_FLAT = frozenset({str, int, float, bool, type(None)})


def dumps(document: Any) -> str:
    """Only in an object are sentences kept."""
    if isinstance(document, dict):
        document = with_list(document, listed(document))
    return to_json(document)


def loads(text: str | bytes) -> Any:
    document = json.loads(text)
    if isinstance(document, dict) and KEY in document:
        restore(document, document.pop(KEY))
    return document


def with_list(document: dict[str, Any], entries: list[Any]) -> dict[str, Any]:
    """The key is ours: whatever else stands under it is dropped."""
    if KEY in document:
        document = {key: value for key, value in document.items() if key != KEY}
    return document | {KEY: entries} if entries else document


def listed(document: Mapping[str, Any]) -> list[Any]:
    """For each sentence in it: where it stands, a checksum of its text, and how it was made."""
    entries: list[Any] = []
    _search(document.items(), (), entries)
    return entries


def _search(items: Iterable[tuple[Any, Any]], path: _Path, entries: list[Any]) -> None:
    for name, value in items:
        if type(value) in _FLAT:
            continue
        if isinstance(value, Sentence):
            entries.append([(*path, name), _checksum(value), *_making(value)])
        elif isinstance(value, dict):
            _search(value.items(), (*path, name), entries)
        elif isinstance(value, list | tuple) and not _FLAT.issuperset(map(type, value)):
            _search(enumerate(value), (*path, name), entries)


def _making(text: Sentence) -> list[Any]:
    """A sentence among its values becomes a list, which no other value is."""

    def stored(value: object) -> object:
        return [value, *_making(value)] if isinstance(value, Sentence) else value

    values = used_values(text)
    kept = [*map(stored, values)] if isinstance(values, list) else {k: stored(v) for k, v in values.items()}
    return [text.key, kept, text.language, text.width]


def restore(document: dict[str, Any], entries: Any) -> None:
    """A text stays plain if its entry is damaged, or if a version that knows no sentences has changed it."""
    for entry in entries if isinstance(entries, list) else ():
        with suppress(LookupError, ValueError, TypeError, AttributeError):
            (*path, name), checksum, *making = entry
            holder = document
            for step in path:
                holder = holder[step]
            if _checksum(holder[name]) == checksum:
                holder[name] = _sentence(holder[name], *making)


def _sentence(text: str, key: Any, values: Any, language: Any, width: Any) -> Sentence:
    def read(value: Any) -> Any:
        return _sentence(*value) if isinstance(value, list) else value

    kept = [*map(read, values)] if isinstance(values, list) else {k: read(v) for k, v in values.items()}
    parts = kept if isinstance(kept, list) else ()
    if language not in LANGUAGES or not all(isinstance(part, str) for part in (text, key, *parts)):
        raise ValueError("not a sentence")
    return assembled(text, key, kept, language, int(width))


def _checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))
