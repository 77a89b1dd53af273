"""Which language the user reads. It is needed before anything else, so this imports next to nothing."""

import os
from collections.abc import Mapping
from contextlib import suppress

from taskwarden.messages.words import Language
from taskwarden.system.home import home_folder

LOCALE_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
_SPELLINGS: dict[str, Language] = {
    **dict.fromkeys(("en", "english"), "en"),
    **dict.fromkeys(("zh", "chinese", "中文", "简体中文"), "zh"),
}
_MOST_CHARACTERS = 1 << 16


def language_named(name: str) -> Language | None:
    """From zh, zh-Hans, zh_CN.UTF-8, 中文 and the like."""
    for separator in "-.@":
        name = name.replace(separator, "_")
    return _SPELLINGS.get(name.partition("_")[0].strip().lower())


def language_of_locale(env: Mapping[str, str]) -> Language:
    """LANGUAGE is a list of wishes, and comes first unless a script has asked for LC_ALL=C."""
    wishes = [] if env.get("LC_ALL") in ("C", "POSIX") else env.get("LANGUAGE", "").split(":")
    locale = next(filter(None, map(env.get, LOCALE_VARIABLES[1:])), "")
    return next(filter(None, map(language_named, [*wishes, locale])), "en")


def language_at_start() -> Language:
    """As `Settings.language`, without parsing config.toml: that is slow, and it may be broken."""
    return _language_in(os.path.join(home_folder(), "config.toml")) or language_of_locale(os.environ)


def _language_in(path: str) -> Language | None:
    """The line counts even if it is the mistake: typed with Chinese punctuation, or below a table."""
    with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        for line in file.read(_MOST_CHARACTERS).splitlines():
            key, _, value = line.partition("#")[0].replace("＝", "=").partition("=")
            if key.strip().strip("\ufeff\"' ").lower() == "language":
                return language_named(value.strip().strip("\"'“”‘’"))
    return None
