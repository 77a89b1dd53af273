"""A request as a person is shown it: whole, with nothing invisible, and with its secrets masked."""

import re
import unicodedata
from typing import Literal, NamedTuple

from taskwarden.text.clean import cut
from taskwarden.text.secrets import find
from taskwarden.text.secrets.found import without

MAX_CHARS = 200_000
# One word that no shell would split, expand or take for an option or a path.
_PLAIN_VALUE = r"\w[\w+/=.:~%@-]*"
# What says that the next word is a credential, and no file or host: a name, a scheme, or a URL's user.
_NAMED = (
    r"(?i)(?:(?:key|token|secret|pass|pwd|auth|credential|cookie|bearer|basic)[\w-]*[\"']?[ \t]*[=:]?[ \t]*"
    r"|://[\w.-]*:)[\"']?\Z"
)
# With any of these, a value may be run after all.
_RUNS_VALUES = (
    r"[$`]|<\(|\b(?:(?:ba|z|da|k|fi)?sh|eval|exec|source|xargs|base64|base32|xxd|openssl|printenv|system"
    r"|subprocess|python[\d.]*|node|perl|ruby|php|pwsh|powershell|alias)\b"
)


class Shown(NamedTuple):
    text: str
    hides: Literal["", "cut", "masked"] = ""  # why it may be less than all that would run


def shown(text: str) -> Shown:
    whole = visible(text[: MAX_CHARS + 1000])
    found = find(whole)
    masked = without(whole, found)
    if len(text) > MAX_CHARS:
        return Shown(cut(masked, min(MAX_CHARS, len(masked) - 1), len(text)), "cut")
    inert = all(
        re.fullmatch(_PLAIN_VALUE, whole[start:end])
        and ".." not in whole[start:end]
        and re.search(_NAMED, whole[max(0, start - 80) : start])
        for start, end in found
    )
    return Shown(masked, "masked" if found and (not inert or re.search(_RUNS_VALUES, whole)) else "")


def visible(text: str) -> str:
    """Characters that would show as nothing, or move the text around them, are spelt out."""
    return re.sub(r"[^\n\t -~]", _spelt, text)


def _spelt(match: re.Match[str]) -> str:
    hidden = unicodedata.category(match[0]) in ("Cc", "Cf", "Cs", "Zl", "Zp")
    return match[0].encode("unicode_escape").decode() if hidden else match[0]
