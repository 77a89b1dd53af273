"""The one type for a text that a person reads, in each of our languages."""

from typing import Literal, NamedTuple

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = ("en", "zh")


class Words(NamedTuple):
    """Both texts take the same {names}. A value is inserted as it is, and never read as a template."""

    en: str
    zh: str

    def say(self, language: Language, **values: object) -> str:
        return (self.zh if language == "zh" else self.en).format(**values)

    def in_each_language(self, **values: object) -> dict[Language, str]:
        """For an alert, whose sender may have another language than whoever raised it."""
        return {language: self.say(language, **values) for language in LANGUAGES}
