"""Readers for other programs' JSON, which take a missing or odd field as an empty one."""

import json

from taskwarden.text.clean import Json

_PARSED_WHOLE = 3 << 20


def parse(data: bytes | memoryview) -> Json:
    """A JSON object, or an empty one. In a very large one, the longest values are shortened."""
    try:
        if len(data) <= _PARSED_WHOLE:
            value = json.loads(str(data, "utf-8", "replace").removeprefix("\ufeff"))
        else:
            from taskwarden.agents import large_json

            value = large_json.shortened(memoryview(data), _PARSED_WHOLE)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def text(fields: Json, key: str) -> str:
    value = fields.get(key)
    return value if isinstance(value, str) else ""


def number(fields: Json, key: str) -> float:
    value = fields.get(key)
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e14 else 0.0


def table(fields: Json, key: str) -> Json:
    value = fields.get(key)
    return value if isinstance(value, dict) else {}


def tables(fields: Json, key: str) -> list[Json]:
    value = fields.get(key)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
