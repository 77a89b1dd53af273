"""The format of a pack: up to a block of a history's records, compressed together.

The body is lines of text. The first is JSON with the records' numbers, times and kinds, then comes each
record's data, and last the words that a search spells otherwise.
"""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from taskwarden.store.search import bloom, texts
from taskwarden.store.sql.database import to_json
from taskwarden.system.compression import zstd

Row = tuple[int, float, Any, str]  # a record's number, time, kind and data
_OPTIONS: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}


def encode(rows: Sequence[Row]) -> tuple[float, str, bytes, bytes]:
    """The columns `at`, `kinds`, `bloom` and `body`."""
    numbers, times, kinds, data = zip(*rows, strict=True)
    said = [text for one in data for text in texts.of_stored(one)]
    lines = "\n".join([to_json([numbers, times, kinds]), *data, texts.respelled(said)])
    body = zstd.compress(lines.encode(errors="replace"), options=_OPTIONS)
    return times[0], to_json(Counter(kinds)), bloom.build(texts.words_in(said)), body


def decode(body: bytes) -> list[Row] | None:
    """None if it is damaged."""
    with suppress(ValueError, TypeError):
        head, *data, _ = _opened(body).decode().split("\n")
        numbers, times, kinds = json.loads(head)
        return list(zip(numbers, times, kinds, data, strict=True))
    return None


def may_hold(body: bytes, word: str) -> bool:
    """Without parsing it, so a word in our own keys counts too."""
    wanted, text = texts.as_stored(word).encode(), _opened(body)
    return wanted in (text if wanted == wanted.upper() else text.lower())


def _opened(body: bytes) -> bytes:
    with suppress(zstd.ZstdError, TypeError):
        return zstd.decompress(body)
    return b""
