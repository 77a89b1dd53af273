"""A Bloom filter of the runs of one to four bytes in a set of words.

It says for certain that a text occurs nowhere inside those words, whatever its script or its signs. The
database tests it, so a search fetches only the few packs that may match.
"""

import struct
from collections.abc import Iterable

# A run is a number, and sets the bit at that number modulo the filter's size less each of these. A text of
# up to three bytes has a single run to go by, so the short runs set more bits.
_SHORT, _LONG = (1, 3, 5), (7, 9)
_SPREAD = 1_000_003  # or a number below the size would set the same bit each time
_BITS_EACH = 2.2  # which leaves nearly two thirds of them clear
_MOST_TESTS = 24
_GAP = b"\0\0\0"


def build(words: Iterable[str]) -> bytes:
    text = _GAP.decode().join(words).encode(errors="replace") + _GAP
    fours: set[int] = set()
    for start in range(4):
        fours.update(struct.unpack_from(f"<{(len(text) - start) // 4}I", text, start))
    threes = {run & 0xFFFFFF for run in fours if run & 0xFF}
    twos = {run & 0xFFFF for run in threes}
    short = [run * _SPREAD for run in threes | twos | {run & 0xFF for run in twos}]
    long = [run for run in fours if run > 0xFFFFFF and run & 0xFF]
    size = int(_BITS_EACH * (len(short) * len(_SHORT) + len(long) * len(_LONG))) // 8 + 8
    digits, one = bytearray(b"0") * (8 * size), ord("1")
    for runs, lessened in ((short, _SHORT), (long, _LONG)):
        for modulus in (8 * size - less for less in lessened):
            for run in runs:
                digits[run % modulus] = one
    return int(digits[::-1], 2).to_bytes(size, "little")


def may_hold(column: str, text: str) -> str:
    """An SQL condition on the column of filters."""
    raw = text.encode(errors="replace")
    tests = [
        (int.from_bytes(raw[start : start + length], "little") * factor, less)
        for length, factor, lessened in ((4, 1, _LONG), (min(len(raw), 3), _SPREAD, _SHORT))
        for less in lessened
        for start in range(len(raw) - length + 1)
    ]
    return " AND ".join(
        f"get_bit({column}, CAST({run} % (8 * length({column}) - {less}) AS INTEGER)) = 1"
        for run, less in list(dict.fromkeys(tests))[:_MOST_TESTS]
    )
