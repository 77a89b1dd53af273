"""Which documents are older copies of others: by name or title, and by what they hold."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from taskwarden.team.queue.documents import skim

_TEXTS = (".md", ".markdown")
_DOCUMENTS = (*_TEXTS, ".pdf", ".doc", ".docx", ".xlsx", ".pptx")
# Every folder may have its own, under the same name and title.
_FIXTURES = (
    "readme",
    "soul",
    "identity",
    "agents",
    "claude",
    "skill",
    "index",
    "license",
    "changelog",
    "user",
)
_FENCED = re.compile(r"(?ms)^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)")
_COPY = re.compile(r"(?:\s*[(（]\d{1,2}[)）]|[\s_-]+copy(?: \d+)?|[\s_-]*副本\d*|[\s_-]+v\d+)+$")
_NUMBER = re.compile(r"\d+|(?<=[第周])[一二三四五六七八九十日]+|[一二三四五六七八九十]+(?=[月日号期季])")
# The share of an older text that must be found in the newer.
_ALIKE = 0.8


def older_copies(root: Path, files: Iterable[str], age: Callable[[str], Any]) -> dict[str, str]:
    """Each with the newer file that replaces it.

    In one folder a name or a title makes two files worth comparing; across folders it takes both.
    """
    groups: dict[tuple[object, ...], list[str]] = defaultdict(list)
    for name in files:
        path = PurePosixPath(name.casefold())
        if path.suffix not in _DOCUMENTS or path.name.partition(".")[0] in _FIXTURES:
            continue
        stem = _COPY.sub("", path.stem)
        groups["name", path.parent, stem, path.suffix].append(name)
        if title := re.search(r"(?m)^(?:# +|title: *)(\S.*)", _FENCED.sub("", opening(root / name))):
            words = " ".join(title[1].casefold().strip("\"' ").split())
            # Numbers in a name, such as a date's, make it one of a series.
            groups["title", path.parent, words, *_NUMBER.findall(stem)].append(name)
            groups["name and title", stem, words].append(name)
        elif path.suffix not in _TEXTS:
            groups["name and size", stem, (root / name).stat().st_size].append(name)
    older: dict[str, str] = {}
    read = cache(lambda name: _Content(skim(root / name)))
    for (sameness, *_), twins in groups.items():
        kept: list[str] = []
        for name in sorted(twins, key=age, reverse=True) if len(twins) > 1 else ():
            copies = (
                newer
                for newer in kept
                if filecmp.cmp(root / name, root / newer, shallow=False)
                or (
                    name.lower().endswith(_TEXTS)
                    and read(name).is_in(read(newer), revised=sameness == "name")
                )
            )
            if newer := next(copies, None):
                older.setdefault(name, newer)
            else:
                kept.append(name)
    return older


class _Content:
    def __init__(self, text: str) -> None:
        body = re.sub(r"(?m)^#+ .*", "", text).casefold()  # any two reports may have the same headings
        letters = re.sub(r"[\W_]", "", body)
        self.pieces = {letters[n : n + 3] for n in range(max(len(letters) - 2, 1))}
        self.numbers = set(_NUMBER.findall(text))
        self.lines = {re.sub(r"[\W_]", "", one) for one in text.casefold().splitlines()} - {""}

    def is_in(self, newer: "_Content", *, revised: bool) -> bool:
        """Reports from one template differ in little but their figures. Only a revision may change those."""
        if self.lines <= newer.lines and (revised or 2 * len(self.lines) > len(newer.lines)):
            return True
        shared = len(self.pieces & newer.pieces - {""}) / len(self.pieces)
        return shared >= _ALIKE and (revised or self.numbers <= newer.numbers)


def opening(file: Path) -> str:
    return skim(file, 1000) if file.name.lower().endswith(_TEXTS) else ""
