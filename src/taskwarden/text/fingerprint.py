"""A short hash of any value."""

import json
import zlib
from typing import Any


def checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def fingerprint(value: Any) -> str:
    """A short hash of a whole input or output. It only has to tell a few dozen calls apart."""
    try:
        text = value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
    except (TypeError, ValueError):  # keys that JSON cannot sort or hold, or a value that holds itself
        text = repr(value)
    return f"{checksum(text):08x}"
