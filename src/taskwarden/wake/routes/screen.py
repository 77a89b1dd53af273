"""Reading a terminal's screen, to see whether typing there would reach only an empty input box."""

import re
from typing import NamedTuple

from taskwarden.text.clean import plain

_MARKS = ("❯ ", "› ", "> ")
_STYLE = re.compile(r"\x1b\[([\d;:]*)m")
_PASTED = re.compile(r"\[Pasted[^][]*\]")
_QUESTION = re.compile(r"[?？:：]\s*$|[\[(]\s*y(es)?\s*[/|]\s*no?\b|^\W*\d+[.)]\s|\benter\b|确认|是否", re.I)


class Screen(NamedTuple):
    rows: list[str]  # with their escape sequences
    x: int
    y: int

    def row(self, y: int) -> str:
        return plain(self.rows[y]).replace("\xa0", " ") if 0 <= y < len(self.rows) else ""

    def box(self) -> range | None:
        """The rows of the agent's input box, if the cursor is in one: a prompt mark between two rules."""
        top = next((y for y in range(self.y - 1, -1, -1) if self._is_rule(y)), None)
        bottom = next((y for y in range(self.y + 1, len(self.rows)) if self._is_rule(y)), None)
        if top is None or bottom is None:
            return None
        first = self.row(top + 1).ljust(2)
        return range(top + 1, bottom) if first.startswith(_MARKS) and not _is_choice(first) else None

    def _is_rule(self, y: int) -> bool:
        # A session's name may be set into the rule.
        return self.row(y).startswith("───") and self.row(y).rstrip().endswith("─")

    def draft(self, box: range) -> bool:
        """Whether the box holds anything but a hint, which is dim apart from the cell under the cursor."""
        return len(box) > 1 or self.x != 2 or bool(_solid(self.rows[self.y])[2:].strip())

    def holds(self, box: range, text: str) -> bool:
        """Whether the box shows this text and no more: its end, if it has scrolled, or a note of a paste."""
        shown = "".join("".join(self.row(y)[2:] for y in box).split())
        whole = "".join(text.split())
        ours = whole.endswith(shown) and (len(box) > 1 or shown == whole)
        return self.draft(box) and (ours or bool(_PASTED.fullmatch(shown)))

    def busy(self, box: range) -> bool:
        """A dialog may open at any moment of a turn, and would take the Enter."""
        near = range(box.start - 6, box.stop + 4)
        return any("esc to interrupt" in self.row(y).lower() for y in near)

    def awaits_line(self) -> bool:
        """Whether a program that reads plain lines is at the start of one, and has asked nothing."""
        above = next((row for y in range(self.y - 1, -1, -1) if (row := self.row(y).strip())), "")
        blank = (self.x, self.row(self.y).strip()) in ((0, ""), (2, ">"))
        return blank and not _QUESTION.search(above)


def _is_choice(row: str) -> bool:
    return bool(re.match(r". \d+\. ", row))


def _solid(row: str) -> str:
    """The row with its dim text blanked out."""
    pieces, dim, inverse = [], False, False
    parts = _STYLE.split(row)
    for text, style in zip(parts[::2], [*parts[1::2], ""], strict=True):
        pieces.append((plain(text), dim, inverse))
        # A colour's numbers are not attributes.
        for code in re.sub(r"\b[345]8;(5;\d+|2;\d+;\d+;\d+)", "39", style).split(";"):
            dim = code == "2" or (dim and code not in ("", "0", "22"))
            inverse = code == "7" or (inverse and code not in ("", "0", "27"))
    hinted = any(dim and text.strip() for text, dim, _ in pieces)
    return "".join(
        " " * len(text) if dim or (inverse and hinted and len(text) == 1) else text
        for text, dim, inverse in pieces
    )
