"""Reading a terminal's screen, to see whether typing there would reach only an empty input box."""

import re
from typing import NamedTuple

from taskwarden.text.clean import plain

_MARKS = ("❯ ", "› ", "> ", "* ")
_STYLE = re.compile(r"\x1b\[([\d;:]*)m")
_BUSY = re.compile(r"esc to interrupt|· esc to cancel\)|· 按 ?esc ?取消", re.I)
_PASTED = re.compile(r"\[Pasted[^][]*\]")
_QUESTION = re.compile(r"[?？:：]\s*$|[\[(]\s*y(es)?\s*[/|]\s*no?\b|^\W*\d+[.)]\s|\benter\b|确认|是否", re.I)


class Screen(NamedTuple):
    rows: list[str]  # with their escape sequences
    x: int
    y: int
    coloured_hints: bool = False  # a hint in the input box is not dim, but in a colour that no draft has

    def row(self, y: int) -> str:
        return (
            plain(self.rows[y]).replace("\xa0", " ").replace("\u200b", "") if 0 <= y < len(self.rows) else ""
        )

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
        return len(box) > 1 or self.x != 2 or bool(_solid(self.rows[self.y], self.coloured_hints)[2:].strip())

    def holds(self, box: range, text: str) -> bool:
        """Whether the box shows this text and no more: its end, if it has scrolled, or a note of a paste."""
        shown = "".join("".join(self.row(y)[2:] for y in box).split())
        whole = "".join(text.split())
        ours = whole.endswith(shown) and (len(box) > 1 or shown == whole)
        return self.draft(box) and (ours or bool(_PASTED.fullmatch(shown)))

    def busy(self, box: range) -> bool:
        """A dialog may open at any moment of a turn, and would take the Enter."""
        near = range(box.start - 6, box.stop + 4)
        return any(_BUSY.search(self.row(y)) for y in near)

    def awaits_line(self) -> bool:
        """Whether a program that reads plain lines is at the start of one, and has asked nothing."""
        above = next((row for y in range(self.y - 1, -1, -1) if (row := self.row(y).strip())), "")
        blank = (self.x, self.row(self.y).strip()) in ((0, ""), (2, ">"))
        return blank and not _QUESTION.search(above)


def _is_choice(row: str) -> bool:
    return bool(re.match(r". \d+\. ", row))


def _solid(row: str, coloured_hints: bool) -> str:
    """The row with its hints blanked out."""
    pieces, dim, coloured, cursor = [], False, False, False
    parts = _STYLE.split(row)
    for text, style in zip(parts[::2], [*parts[1::2], ""], strict=True):
        pieces.append((plain(text), dim or (coloured and coloured_hints), cursor))
        # A colour's numbers are not attributes.
        for code in re.sub(r"\b([345]8);(5;\d+|2;\d+;\d+;\d+)", r"\1", style).split(";"):
            dim = code == "2" or (dim and code not in ("", "0", "22"))
            coloured = bool(re.fullmatch("[39][0-8]", code)) or (coloured and code not in ("", "0", "39"))
            cursor = code in ("4", "7") or (cursor and code not in ("", "0", "24", "27"))
    # The prompt mark may have a colour too.
    hinted = bool("".join(text if hint else " " * len(text) for text, hint, _ in pieces)[2:].strip())
    return "".join(
        " " * len(text) if hint or (cursor and hinted and len(text) == 1) else text
        for text, hint, cursor in pieces
    )
