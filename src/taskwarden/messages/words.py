"""Our own sentences: written in English where they are used, and translated by the `zh.json` files."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from taskwarden.messages.catalog import chinese

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = ("en", "zh")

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
    values: Mapping[str, object] | list[str]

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

    def in_each_language(self, **values: object) -> dict[Language, str]:
        """For an alert, whose sender may have another language than whoever raised it."""
        return {language: self.say(language, **values) for language in LANGUAGES}


def say(template: str, /, **values: object) -> Sentence:
    """`template` must be a literal, so that the tests find it and ask for its translation."""
    return sentence(template, values)


def joined(separator: str, parts: Iterable[str]) -> Sentence:
    """`separator.join(parts)`, without the empty parts. Chinese has its own commas and semicolons."""
    return sentence(separator, [part for part in parts if part])


def worded(text: str, language: Language | None = None) -> str:
    """A sentence in `language`. Any other text is somebody else's, and stays as it is."""
    return sentence(text.key, text.values, language) if isinstance(text, Sentence) else text


def sentence(
    key: str, values: Mapping[str, object] | list[str], language: Language | None = None
) -> Sentence:
    language = language or _language
    template = translated(key, language)
    if isinstance(values, list):
        text = template.join(worded(part, language) for part in values)
    else:
        if "n" in values:
            template = template.split("|")[0 if values["n"] in (1, "1") else -1]
        shown = {name: worded(it, language) if isinstance(it, str) else it for name, it in values.items()}
        text = template.format(**shown)
    made = Sentence(text)
    made.key, made.values = key, values
    return made


def translated(english: str, language: Language | None = None) -> str:
    return chinese().get(english, english) if (language or _language) == "zh" else english
