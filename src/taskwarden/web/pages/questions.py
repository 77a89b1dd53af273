"""A question's options as the controls of a page."""

from itertools import count
from typing import NamedTuple

from taskwarden.core.questions.question import Question


class Option(NamedTuple):
    number: int  # as in the question's text
    label: str
    word: str  # what chooses it


def options(question: Question) -> list[list[Option]]:
    """Labels may repeat, so numbers are sent, with the zeros that tell them from labels."""
    labels, numbers = {label.strip() for label in question.labels}, count(1)

    def option(number: int, label: str) -> Option:
        words = (f"{zeros}{number}" for zeros in ("0", "00"))
        return Option(number, label, next((word for word in words if word not in labels), label))

    return [[option(next(numbers), label) for label in choice.options] for choice in question.choices]
