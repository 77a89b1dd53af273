"""Saying why a text is not TOML. The parser gives its reason and the place only as one English text."""

import re
import unicodedata

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import Words, joined, say

_REASONS = (
    Words("Invalid value"),
    Words("Invalid statement"),
    Words("Invalid initial character for a key part"),
    Words("Invalid date or datetime"),
    Words("Invalid hex value"),
    Words("Cannot overwrite a value"),
    Words("Expected '=' after a key in a key/value pair"),
    Words("Expected ']' at the end of a table declaration"),
    Words("Expected ']]' at the end of an array declaration"),
    Words("Expected newline or end of document after a statement"),
    Words("Unclosed array"),
    Words("Unclosed inline table"),
    Words("Unterminated string"),
    Words("Unescaped '\\' in a string"),
    Words("Cannot declare {what} twice"),
    Words("Duplicate inline table key {what}"),
    Words("Illegal character {what}"),
    Words("Found invalid character {what}"),
    Words("Expected {what}"),
)
# By their names in Unicode.
_LOOKALIKES = (
    Words("LEFT DOUBLE QUOTATION MARK"),
    Words("RIGHT DOUBLE QUOTATION MARK"),
    Words("LEFT SINGLE QUOTATION MARK"),
    Words("RIGHT SINGLE QUOTATION MARK"),
    Words("FULLWIDTH EQUALS SIGN"),
    Words("FULLWIDTH COMMA"),
    Words("FULLWIDTH COLON"),
    Words("FULLWIDTH NUMBER SIGN"),
    Words("LEFT BLACK LENTICULAR BRACKET"),
    Words("RIGHT BLACK LENTICULAR BRACKET"),
    Words("IDEOGRAPHIC FULL STOP"),
    Words("IDEOGRAPHIC SPACE"),
    Words("NO-BREAK SPACE"),
)


class NotToml(Refusal):
    """`line` counts from 1, and is None if the mistake showed only at the end."""

    def __init__(self, text: str, error: str) -> None:
        found = re.fullmatch(r"(?s)(.*) \(at (?:line (\d+), column (\d+)|end of document)\)", error)
        self.line = int(found[2]) if found and found[2] else None
        why, hint = error, ""
        if found and self.line:
            column = int(found[3])
            why = say(
                "{why} (at line {line}, column {column})",
                why=_reason(found[1]),
                line=self.line,
                column=column,
            )
            hint = _lookalike(text.split("\n")[self.line - 1][column - 1 : column])
        elif found:
            why = say("{why} (at end of document)", why=_reason(found[1]))
        super().__init__(joined("; ", [say("it is not valid TOML: {why}", why=why), hint]))


def _reason(english: str) -> str:
    for words in _REASONS:
        if found := re.fullmatch(re.escape(words.en).replace(r"\{what\}", "(?P<what>.+)"), english):
            return words.say(**found.groupdict())
    return english


def _lookalike(character: str) -> str:
    """Input methods and web pages supply quotes and spaces that look right, and are not."""
    if character.isascii() or character.isalpha():
        return ""
    name = unicodedata.name(character, ascii(character))
    shown = Words(name).say() if Words(name) in _LOOKALIKES else name
    return say("that character is a {name}, so retype it in ASCII", name=shown)
