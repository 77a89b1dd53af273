"""The Markdown files around the task queue."""

import os
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.team.queue.board import read_bytes
from taskwarden.team.queue.fields import MAX_FILE


def read_text(file: Path) -> str:
    data = read_bytes(file)
    if len(data) > MAX_FILE:
        raise Refusal(say("{file} is larger than {size} MB", file=file, size=MAX_FILE // 1_000_000))
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise Refusal(say("{file} is not UTF-8 text: save it as UTF-8", file=file)) from None


def skim(file: Path, most: int = MAX_FILE) -> str:
    """The start of any file, to look for a mark in it."""
    with file.open(encoding="utf-8-sig", errors="replace") as handle:
        return handle.read(most)


def free_name(root: Path, wanted: str, taken: Collection[str] = ()) -> str:
    """`wanted`, or the first numbered name beside it that would overwrite nothing."""
    path, name, number = PurePosixPath(wanted), wanted, 1
    while name in taken or os.path.lexists(root / name):
        number += 1
        name = str(path.with_stem(f"{path.stem}.{number}"))
    return name
