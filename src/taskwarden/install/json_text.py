"""JSON with comments, changed in place so that the comments and the layout stay."""

import json
import re
from typing import Any, NamedTuple

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"|//[^\r\n]*|/\*.*?\*/', re.S)
_GAP = re.compile(r"[ \t\r\n,:]*")
_decode = json.JSONDecoder().raw_decode

_Edit = tuple[int, int, str]


class _Item(NamedTuple):
    key: str | None  # None in a list
    start: int
    value_at: int
    end: int
    value: Any


def without_comments(text: str) -> str:
    """All else keeps its place."""
    return _STRING_OR_COMMENT.sub(lambda m: m[0] if m[0][0] == '"' else re.sub(r"[^\r\n]", " ", m[0]), text)


def changed(text: str, document: Any, indent: str, newline: str) -> str:
    """`text`, which must be valid, with as few changes as make it say `document`."""
    editor = _Editor(text, without_comments(text), indent, newline)
    at = len(editor.bare) - len(editor.bare.lstrip())
    value, end = _decode(editor.bare, at)
    for start, stop, new in sorted(editor.edits(_Item(None, at, at, end, value), document, 0), reverse=True):
        text = text[:start] + new + text[stop:]
    return text


class _Editor(NamedTuple):
    text: str
    bare: str  # without its comments
    indent: str
    newline: str

    def edits(self, old: _Item, new: Any, depth: int) -> list[_Edit]:
        if old.value == new:
            return []
        if type(old.value) is not type(new) or not isinstance(new, dict | list):
            return [(old.value_at, old.end, self._dumped(new, depth))]
        items = self._items(old)
        kept, added = _paired(items, new)
        edits = [edit for item, value in kept for edit in self.edits(item, value, depth + 1)]
        staying = [item for item, _ in kept]
        for item in items:
            comma = self.bare[item.end : self._skip(item.end)].find(",")
            if item not in staying:
                edits.append((self._own_line(item.start), item.end, ""))
            needed = item in staying and bool(added or item is not staying[-1])
            if needed and comma < 0:
                edits.append((item.end, item.end, ","))
            elif comma >= 0 and not needed:
                edits.append((item.end + comma, item.end + comma + 1, ""))
        return edits + self._appended(old, added, depth, edits) if added else edits

    def _appended(
        self, old: _Item, added: list[tuple[str | None, Any]], depth: int, edits: list[_Edit]
    ) -> list[_Edit]:
        """On lines of their own before the closing bracket, and so after any comment."""
        at, line = self._own_line(old.end - 1), self.newline + self.indent * (depth + 1)
        keys = ("" if key is None else f"{json.dumps(key, ensure_ascii=False)}: " for key, _ in added)
        new = ",".join(
            line + key + self._dumped(v, depth + 1) for key, (_, v) in zip(keys, added, strict=True)
        )
        if (at, at, ",") in edits:  # two insertions in one place would have no order
            edits.remove((at, at, ","))
            new = f",{new}"
        return [(at, at, new)]

    def _own_line(self, at: int) -> int:
        """Where the line break before this place begins, if only blanks come between."""
        start = self.text.rfind("\n", 0, at)
        if start < 0 or self.text[start:at].strip():
            return at
        return start - (self.text[start - 1 : start] == "\r")

    def _items(self, container: _Item) -> list[_Item]:
        items, at = [], container.value_at + 1
        while (start := self._skip(at)) < container.end - 1:
            key, value_at = None, start
            if isinstance(container.value, dict):
                key, at = _decode(self.bare, start)
                value_at = self._skip(at)
            value, at = _decode(self.bare, value_at)
            items.append(_Item(key, start, value_at, at, value))
        return items

    def _skip(self, at: int) -> int:
        gap = _GAP.match(self.bare, at)
        return gap.end() if gap else at

    def _dumped(self, value: Any, depth: int) -> str:
        text = json.dumps(value, ensure_ascii=False, indent=self.indent)
        return text.replace("\n", self.newline + self.indent * depth)


def _paired(items: list[_Item], new: Any) -> tuple[list[tuple[_Item, Any]], list[tuple[str | None, Any]]]:
    """The items that stay, each with its new value, and what is to follow them."""
    if isinstance(new, dict):
        last = {item.key: item for item in items}  # of a key that is given twice, the last counts
        kept = [(one, new[one.key] if last[one.key] is one else one.value) for one in items if one.key in new]
        return kept, [(key, value) for key, value in new.items() if key not in last]
    kept, rest = [], list(new)
    for n, item in enumerate(items):
        if rest and (item.value == rest[0] or all(later.value != rest[0] for later in items[n + 1 :])):
            kept.append((item, rest.pop(0)))
    return kept, [(None, value) for value in rest]
