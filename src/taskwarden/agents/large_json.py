"""Parsing a very large JSON value without building all of it, which can take ten times its size.

A text that is too long keeps its beginning and its end, and says how long it was. A list or an object keeps
its first items. Far more is kept than any field stores or any question shows.
"""

import codecs
import json
import zlib
from contextlib import suppress
from itertools import islice
from typing import Any

import msgspec

from taskwarden.text.clean import ending_of_cut

_MOST_ITEMS = 200
_MOST_DEPTH = 20
_PIECE = 1 << 20
_LONGEST_ESCAPE = len(r"\ud83c\udf89")
# Unlike a list, this passes over the items that it has no field for.
_FirstItems = msgspec.defstruct(
    "_FirstItems", [(f"item{n}", msgspec.Raw, msgspec.Raw()) for n in range(_MOST_ITEMS + 1)], array_like=True
)


def shortened(data: memoryview, size: int) -> Any:
    """With about `size` bytes of it. Raises ValueError if it is no JSON."""
    data = data[len(codecs.BOM_UTF8) :] if bytes(data[:3]) == codecs.BOM_UTF8 else data
    try:
        return _value(memoryview(msgspec.json.decode(data, type=msgspec.Raw)), size, _MOST_DEPTH)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if not bytes(data[-100:]).rstrip().endswith(b"}"):  # it was cut off
            raise ValueError(error) from None
        return _whole(data)  # JavaScript writes half a surrogate pair, which only this parser takes


def _whole(data: memoryview) -> Any:
    return json.loads(str(data, "utf-8", "replace"))


def _value(data: memoryview, size: int, depth: int) -> Any:
    if len(data) <= size or data[0] not in b'"[{':
        return _whole(data)
    if data[0] == ord('"') or not depth:
        return _as_text(data, size)
    names, parts = None, list[msgspec.Raw]()
    if data[0] == ord("{"):
        fields = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
        names, parts = list(islice(fields, _MOST_ITEMS)), list(islice(fields.values(), _MOST_ITEMS + 1))
    else:
        parts += filter(len, msgspec.structs.astuple(msgspec.json.decode(data, type=_FirstItems)))
    more = len(parts) > _MOST_ITEMS
    values = _shared(parts[:_MOST_ITEMS], size // (1 + more), depth)
    if more:  # one more item stands for the rest
        values.append(_as_text(data, size // 2))
    return values if names is None else dict(zip([*names, "..."], values, strict=False))


def _shared(parts: list[msgspec.Raw], size: int, depth: int) -> list[Any]:
    """The short ones stay whole, and the long ones share what is left."""
    values: list[Any] = [None] * len(parts)
    for done, index in enumerate(sorted(range(len(parts)), key=lambda index: len(parts[index]))):
        share = max(size // (len(parts) - done), _LONGEST_ESCAPE)
        values[index] = _value(memoryview(parts[index]), share, depth - 1)
        size -= min(len(parts[index]), share)
    return values


def _as_text(data: memoryview, size: int) -> str:
    quoted = data[0] == ord('"')
    rest, head, last, tail, length = data[1:-1] if quoted else data, "", "", "", 0
    while rest:
        used, text = _beginning(rest, min(size // 2, _PIECE) + _LONGEST_ESCAPE, quoted=quoted)
        head, last, tail = head or text, tail, text if head else ""
        rest, length = rest[used:], length + len(text)
    # The checksum keeps two results apart that differ only in the middle.
    return f"{head}\n{zlib.crc32(data)}\n{last}{tail}{ending_of_cut(length)}"


def _beginning(data: memoryview, most: int, *, quoted: bool) -> tuple[int, str]:
    """As many bytes as end between two characters, and their text."""
    for end in range(min(most, len(data)), max(most - _LONGEST_ESCAPE - 1, 0), -1) or [len(data)]:
        if end < len(data) and data[end] & 0xC0 == 0x80:  # inside a character of UTF-8
            continue
        with suppress(ValueError):  # or inside an escape
            text = str(data[:end], "utf-8", "replace")
            text = json.loads(f'"{text}"') if quoted else text
            if end == len(data) or not "\ud800" <= text[-1:] <= "\udbff":
                return end, text
    raise msgspec.DecodeError
