"""Finding secrets in text: by a known form, a name beside them, randomness, or the file they belong to.

Every text passes through here, and compiling all patterns would double the time of a short command. So a
text is split into words once, and a finder is imported and run only if those give it a reason.
"""

import re
from typing import Any

from taskwarden.messages.words import Sentence, censored
from taskwarden.text.secrets import clues, forms
from taskwarden.text.secrets.found import MASK, Found, without

__all__ = ["MASK", "find", "is_secret_field", "mask", "mask_file_values", "uncoloured"]

_COLOUR = r"(?:\x1b|\\(?:u001[bB]|x1[bB]|033))\[[0-9;]{0,30}[mK]"
# Finders see one spelling of each line break and sign. Lengths are kept, so that their positions hold, and
# \x1f marks a break that was an escape.
_ESCAPES = (("\\\\n", " \x1f\n"), ("\\n", "\x1f\n"), ("\\r\x1f", "\x1f\x1f\x1f"), ("\\t", " \t"))
_WIDE_SIGNS = tuple(zip("：＝（）｜\u3000\xa0“”「」『』【】‘’", ':=()|  """"""""\'\'', strict=True))


def mask(text: str, *, by_randomness: bool = True) -> str:
    """Replace API keys, tokens, passwords and private keys with ***."""
    if isinstance(text, Sentence):
        return censored(text, lambda part: mask(part, by_randomness=by_randomness))
    bare = uncoloured(text)  # a colour code can stand before a secret, or inside it
    found = find(bare, by_randomness=by_randomness)
    return without(bare, found) if found else text


def find(text: str, *, by_randomness: bool = True) -> list[Found]:
    """The secrets in uncoloured text, in order. They may overlap."""
    for spelling, usual in _ESCAPES * ("\\" in text) + _WIDE_SIGNS * (not text.isascii()):
        text = text.replace(spelling, usual)
    words = clues.words_in(text)
    found = forms.find(text, words)
    if stems := clues.stems_in(text, words):
        from taskwarden.text.secrets import names

        found += names.find(text, stems)
    if by_randomness and clues.MIXED_WORD in words:
        from taskwarden.text.secrets import randomness

        found += randomness.find(text)
    if (">" in text or b"tee" in words or b"kind" in words) and not clues.FILE_WORDS.isdisjoint(words):
        from taskwarden.text.secrets import files

        found += files.find(text)
    return sorted(found)


def mask_file_values(args: Any, result: str | None) -> tuple[Any, str | None]:
    """A tool call's arguments and result without the values of the file of secrets that it names, if any."""
    if not args or clues.FILE_WORDS.isdisjoint(clues.words_in(clues.subject_of(args))):
        return args, result
    from taskwarden.text.secrets import calls

    return calls.mask_call(args, result and uncoloured(str(result)))


def is_secret_field(key: str, value: object) -> bool:
    """Whether a JSON key or a variable's name says that this value is a secret."""
    if not value or value is True or not clues.has_stem(key):
        return False
    from taskwarden.text.secrets import names

    return names.is_field(key, value)


def uncoloured(text: str) -> str:
    return re.sub(_COLOUR, "", text) if "[" in text and ("\x1b" in text or "\\" in text) else text
