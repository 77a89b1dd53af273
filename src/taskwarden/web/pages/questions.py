"""A question's options as the controls of a page."""

from itertools import count
from typing import NamedTuple

from taskwarden.core.questions.question import Question, has_numeric_label


class Option(NamedTuple):
    number: int  # as in the question's text
    label: str
    word: str  # what chooses it


def options(question: Question) -> list[list[Option]]:
    """For each choice. Labels may repeat, so numbers are sent; with a zero first if a label is a number."""
    labels, numbers = {label.strip() for label in question.labels}, count(1)
    zero = "0" * has_numeric_label(question.choices)

    def option(number: int, label: str) -> Option:
        words = (f"{zero}{number}".zfill(width) for width in range(1, 5))
        return Option(number, label, next((word for word in words if word not in labels), label))

    return [[option(next(numbers), label) for label in choice.options] for choice in question.choices]
