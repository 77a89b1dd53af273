"""Changing config.toml for the user. Their comments and their order stay."""

import os
from collections.abc import Mapping, MutableMapping
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from taskwarden.config.checker import fold
from taskwarden.config.settings import Settings, parse, read_text
from taskwarden.system.files import make_private, write_atomic


def changed(settings: Settings, tables: Mapping[str, Mapping[str, str]]) -> str:
    """The file's text with these keys set, by dotted table name. Raises Refusal if it is not valid."""
    old = read_text(settings.file)
    document = tomlkit.parse(old)
    for name, values in tables.items():
        table: MutableMapping[str, Any] = document
        for part in name.split("."):
            key = _spelling(table, part)
            if key not in table:
                inline = isinstance(table, InlineTable)
                table[key] = tomlkit.inline_table() if inline else tomlkit.table(not name.endswith(part))
            table = table[key]
        for key, value in values.items():
            table[_spelling(table, key)] = value
    Settings(settings.env, file=parse(text := tomlkit.dumps(document)))
    return text


def save(settings: Settings, text: str) -> None:
    """Only its owner can read it, since it now holds a secret."""
    make_private(settings.home)
    write_atomic(os.path.realpath(settings.file), text)


def _spelling(table: Mapping[str, Any], name: str) -> str:
    return next((key for key in table if fold(key) == name), name)
