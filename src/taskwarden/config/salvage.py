"""Settings for those who must go on watching although config.toml has a mistake."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from taskwarden.config.checker import fold
from taskwarden.config.settings import Settings, parse, read_text
from taskwarden.config.toml_errors import NotToml
from taskwarden.core.errors import Refusal
from taskwarden.system.files import write_atomic

LAST_GOOD = "config.last-good.toml"
_MOST_LINES_DROPPED = 50

_Table = dict[str, Any]


def usable_settings(env: Mapping[str, str] | None = None, flags: Mapping[str, Any] | None = None) -> Settings:
    """After a mistake: the last good settings, with all that is valid in the file laid over them."""
    try:
        return Settings(env, flags)
    except Refusal as error:
        mistake = str(error)

    def valid(file: _Table) -> bool:
        with suppress(Refusal):
            return bool(Settings(env, flags, file=file))
        return False

    empty, kept = Settings(env, flags, file={}), _Table()
    for path in (os.path.join(empty.home, LAST_GOOD), empty.file):
        with suppress(Refusal):
            kept = _laid_over(kept, _readable(read_text(path)), valid)
    settings = Settings(env, flags, file=kept)
    settings.mistake = mistake
    return settings


def last_good(settings: Settings) -> Settings | None:
    """If those were other than these."""
    with suppress(Refusal):
        if (text := read_text(os.path.join(settings.home, LAST_GOOD))) not in ("", settings.text):
            return Settings(settings.env, settings.flags, file=parse(text))
    return None


def is_empty(settings: Settings) -> bool:
    return not (settings.mistake or settings.text.strip()) and os.path.exists(settings.file)


def keep_as_good(settings: Settings) -> None:
    path = os.path.join(settings.home, LAST_GOOD)
    with suppress(OSError, Refusal):
        if not settings.mistake and read_text(path) != settings.text:
            write_atomic(path, settings.text) if settings.text else os.unlink(path)


def _readable(text: str) -> _Table:
    """Without the lines that are not TOML. A table whose heading is among them goes as a whole."""
    lines = text.split("\n")
    for _ in range(_MOST_LINES_DROPPED):
        try:
            return parse("\n".join(lines))
        except NotToml as error:
            start = end = min(error.line or len(lines), len(lines)) - 1
        heading = re.match(r"\s*[\[【［]|[^=]*[\]】］]\s*$", lines[start])
        while heading and end + 1 < len(lines) and not lines[end + 1].lstrip().startswith("["):
            end += 1
        del lines[start : end + 1]
    return {}


def _laid_over(kept: _Table, new: _Table, valid: Callable[[_Table], bool]) -> _Table:
    # Plain keys first, since `plugins` decides which tables there are.
    for key, value in sorted(new.items(), key=lambda item: isinstance(item[1], dict)):
        old = next((old for name, old in kept.items() if fold(name) == fold(key)), None)
        rest = {name: other for name, other in kept.items() if fold(name) != fold(key)}
        if isinstance(value, dict):
            value = _table_over(old, value, partial(_fits, valid, rest, key))
        if value != {} and _fits(valid, rest, key, value):
            kept = rest | {key: value}
    return kept


def _fits(valid: Callable[[_Table], bool], rest: _Table, key: str, value: object) -> bool:
    return valid(rest | {key: value})


def _table_over(old: object, new: _Table, valid: Callable[[_Table], bool]) -> _Table:
    if isinstance(old, dict):
        return _laid_over(old, new, valid)
    # Keys that need each other are valid only together.
    less_one = ({name: value for name, value in new.items() if name != key} for key in new)
    plain = not any(isinstance(value, dict) for value in new.values())
    return next(filter(valid, (new, *less_one) if plain else (new,)), None) or _laid_over({}, new, valid)
