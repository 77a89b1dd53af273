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
# The places in which a word is only presented as a credential. After "delete secret" or "--key" it may
# just as well be what the command acts on.
_PRESENTED = (
    r"""(?i:\b(?:authorization: *(?:bearer|basic|token)|x-api-key:|private-token:) *)\Z"""
    r"|://[\w.-]*:\Z"
    r"""|^(?:\w+=[\w./-]* +)*[A-Z0-9_]*(?:PASSWORD|PWD|TOKEN|_KEY|SECRET)=["']?\Z"""
)
# Letters and marks by their category, but they show as nothing.
_BLANKS = r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
# With any of these, a value may be run after all.
_RUNS_VALUES = (
    r"[$`]|<\(|\b(?:(?:ba|z|da|k|fi)?sh|eval|exec|source|xargs|base64|base32|xxd|openssl|printenv|system"
    r"|subprocess|python[\d.]*|node|perl|ruby|php|pwsh|powershell|alias|env|set|export|make)\b"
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
        and len(before := whole[whole.rfind("\n", 0, start) + 1 : start]) < 2000
        and re.search(_PRESENTED, before)
        for start, end in found
    )
    return Shown(masked, "masked" if found and (not inert or re.search(_RUNS_VALUES, whole)) else "")


def visible(text: str) -> str:
    """Characters that would show as nothing, or move the text around them, are spelt out."""
    return re.sub(r"[^\n\t -~]", _spelt, text)


def _spelt(match: re.Match[str]) -> str:
    hidden = unicodedata.category(match[0]) in ("Cc", "Cf", "Cs", "Zl", "Zp") or re.match(_BLANKS, match[0])
    return match[0].encode("unicode_escape").decode() if hidden else match[0]
