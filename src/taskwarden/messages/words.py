"""Our own sentences: written in English where they are used, and translated by the `zh.json` files."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from taskwarden.messages.catalog import chinese

Language = Literal["en", "zh"]
Values = Mapping[str, object] | list[str]
LANGUAGES: tuple[Language, ...] = ("en", "zh")

# What formatting raises when values do not fit their template.
_MISFITS = (LookupError, ValueError, TypeError, AttributeError)

_language: Language = "en"


def set_language(language: Language) -> None:
    """Choose the language in which this process words a sentence whose reader it does not know."""
    global _language
    _language = language


def current_language() -> Language:
    return _language


class Sentence(str):
    """A text of ours that remembers how it was made, so that another reader can get it in their language."""

    key: str  # the English template, or the separator of parts that were joined
    values: Values
    language: Language  # of this text
    width = 0  # if set, it is one line of at most so many characters, in any language

    def __str__(self) -> str:
        """So that `str(refusal)` is still a sentence."""
        return self


class Words(NamedTuple):
    """A template with a name. Values are inserted as they are, and never read as templates.

    With a value `n`, the English may give two forms: "{n} task|{n} tasks".
    """

    en: str

    def say(self, language: Language | None = None, /, **values: object) -> Sentence:
        return sentence(self.en, values, language)


def say(template: str, /, **values: object) -> Sentence:
    """`template` must be a literal, so that the tests find it and ask for its translation."""
    return sentence(template, values)


def joined(separator: str, parts: Iterable[str]) -> str:
    """`separator.join(parts)`, without the empty parts. Chinese has its own commas and semicolons."""
    kept = [part for part in parts if part]
    return sentence(separator, kept) if len(kept) > 1 else worded(kept[0]) if kept else ""


def worded(text: str, language: Language | None = None) -> str:
    """A sentence in `language`. Any other text is somebody else's, and stays as it is.

    So does a sentence that another version has stored, if its key or its values mean nothing to this one.
    """
    language = language or _language
    if not isinstance(text, Sentence) or text.language == language:
        return text
    if text.key not in chinese() and re.search("[A-Za-z]{2}", re.sub("{[^}]*}", "", text.key)):
        return text
    try:
        return sentence(text.key, text.values, language, text.width)
    except _MISFITS:
        return text


def sentence(key: str, values: Values, language: Language | None = None, width: int = 0) -> Sentence:
    language = language or _language
    template = translated(key, language)
    if isinstance(values, list):
        text = template.join(worded(part, language) for part in values)
        if key == " ":  # no space follows a Chinese full stop
            text = text.replace("。 ", "。")
    else:
        values = {name: str(it) if isinstance(it, BaseException) else it for name, it in values.items()}
        if "n" in values:
            template = template.split("|")[0 if values["n"] in (1, "1") else -1]
        shown = {name: worded(it, language) if isinstance(it, str) else it for name, it in values.items()}
        text = template.format(**shown)
    return assembled(one_line(text, width) if width else text, key, values, language, width)


def assembled(text: str, key: str, values: Values, language: Language, width: int = 0) -> Sentence:
    """A sentence whose text is known already."""
    made = Sentence(text)
    made.key, made.values, made.language, made.width = key, values, language, width
    return made


def translated(english: str, language: Language | None = None) -> str:
    return chinese().get(english, english) if (language or _language) == "zh" else english


def one_line(text: str, width: int) -> str:
    flat = " ".join(text.split())
    return flat if len(flat) <= width else flat[: width - 1] + "…"


def first_line(text: str) -> str:
    if isinstance(text, Sentence) and text.key == "\n" and isinstance(text.values, list) and text.values:
        return first_line(text.values[0])
    return text.partition("\n")[0] if "\n" in text else text


def used_values(text: Sentence) -> Values:
    """Those that it shows, each as a text or a number."""
    if isinstance(text.values, list):
        return text.values
    names = {"n", *re.findall(r"{(\w+)", text.key)}
    used = {name: it for name, it in text.values.items() if name in names}
    return {name: it if isinstance(it, str | int | float) else str(it) for name, it in used.items()}


def edited(text: Sentence, change: Callable[[str], str]) -> Sentence:
    """With `change` made to its text, and to each text inside it. `change` is given no sentence."""

    def inside(part: str) -> str:
        return edited(part, change) if isinstance(part, Sentence) else change(part)

    values = used_values(text)
    if isinstance(values, list):
        values = list(map(inside, values))
    else:
        values = {name: inside(it) if isinstance(it, str) else it for name, it in values.items()}
    return assembled(change(text[:]), text.key, values, text.language, text.width)


def censored(text: Sentence, strike: Callable[[str], str]) -> str:
    """As `edited`, for taking something out. Plain text if only the whole shows what must go."""
    made = edited(text, strike)
    try:
        return made if _in_full(made) == strike(_in_full(text)) else made[:]
    except _MISFITS:
        return made[:]


def _in_full(text: Sentence) -> str:
    """All that its values hold, even where its text has been cut."""
    values = text.values
    if isinstance(values, list):
        values = [_in_full(part) if isinstance(part, Sentence) else part for part in values]
    else:
        values = {name: _in_full(it) if isinstance(it, Sentence) else it for name, it in values.items()}
    return sentence(text.key, values, text.language)[:]
