"""Transcript rows, in the shapes that the real agents write."""

import json
from datetime import UTC, datetime

from taskwarden.usage import intake, totals

NOW = 1_800_000_000.0  # where the `clock` fixture starts
SONNET = "claude-sonnet-4-5"  # $3 and $15 for a million tokens in and out


def stamp(at):
    return datetime.fromtimestamp(at, UTC).isoformat()


def reply(key, output=10, *, at=NOW, session="s1", model=SONNET, usage=None, **fields):
    """Claude Code's, with 100 tokens of input."""
    message = {
        "id": key,
        "model": model,
        "usage": {"input_tokens": 100, "output_tokens": output, **(usage or {})},
    }
    row = {"type": "assistant", "timestamp": stamp(at), "sessionId": session, "cwd": "/gone/shop"}
    return row | {"message": message} | fields


def encoded(*rows):
    return b"".join(row if isinstance(row, bytes) else json.dumps(row).encode() + b"\n" for row in rows)


def append(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(encoded(*rows))


def counted(warden):
    intake.catch_up(warden)
    return totals.overall(warden.db)


def output_by(warden, grouping):
    intake.catch_up(warden)
    return {name: total.output_tokens for (name,), total in totals.grouped(warden.db, [grouping]).items()}


def output_of(warden, *task_ids):
    found = totals.of_tasks(warden.db, task_ids)
    return [found[task_id].output_tokens if task_id in found else None for task_id in task_ids]
