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
_NUMBERED = re.compile(r"[(（]\d{1,2}[)）]\.\w+$")
# The share of a text that must be found in a revision of it.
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
                    and read(name).is_in(read(newer), revised=_is_revision(sameness, name, newer))
                )
            )
            if newer := next(copies, None):
                older.setdefault(name, newer)
            else:
                kept.append(name)
    return older


def _is_revision(sameness: object, older: str, newer: str) -> bool:
    """Its name says so. 合同(1) and 合同(2) may be two contracts."""
    return sameness == "name" and not (_NUMBERED.search(older) and _NUMBERED.search(newer))


class _Content:
    def __init__(self, text: str) -> None:
        self.lines = {"".join(one.split()).rstrip(".。") for one in text.casefold().splitlines()} - {""}
        body = re.sub(r"(?m)^#+ .*|[\W_]", "", text).casefold()  # any two reports may have the same headings
        self.pieces = {body[n : n + 3] for n in range(len(body) - 2)}

    def is_in(self, newer: "_Content", *, revised: bool) -> bool:
        """Reports from one template may differ in a single word, so only a revision may change a line."""
        if self.lines <= newer.lines:
            return revised or 2 * len(self.lines) > len(newer.lines)
        return revised and len(self.pieces & newer.pieces) >= _ALIKE * len(self.pieces) > 0


def opening(file: Path) -> str:
    return skim(file, 1000) if file.name.lower().endswith(_TEXTS) else ""
