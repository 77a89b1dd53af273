"""The token counts in OpenClaw's transcripts, which each of its agents keeps in an SQLite file.

The plugin would hear of them only once a turn, and only with a permission to read conversations.
"""

import os
import re
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from taskwarden.agents.meter import Claim, MeterReading, ModelCall, Spender, SqliteMeter, Tokens, token_count
from taskwarden.agents.openclaw.config import binding, state_dir
from taskwarden.agents.openclaw.names import OpenClawLink
from taskwarden.agents.payload import number, parse, table, text
from taskwarden.config.settings import Settings
from taskwarden.core.task import Task
from taskwarden.system.compression import zstd
from taskwarden.text.clean import Json

if TYPE_CHECKING:
    from sqlite3 import Connection

_ROWS = 200
_LARGEST_ROW = 4 << 20
# Rows are not written quite in the order of their dates.
_OVERLAP_MS = 600_000
_COUNTS = ("input", "output", "cacheWrite", "cacheRead", "cacheWrite1h")
# A long row is compressed, and has a summary beside it.
_EVENTS = """
SELECT e.rowid, e.created_at, session_id, session_key,
    CASE WHEN event_json LIKE '%"usage"%' THEN CAST(event_json AS BLOB) END,
    CASE WHEN navigation_json LIKE '%"assistant"%' THEN event_zstd END
FROM transcript_events e LEFT JOIN session_windows USING (session_id)
WHERE e.rowid > ? ORDER BY e.rowid LIMIT ?
"""


class OpenClawMeter(SqliteMeter):
    links = (OpenClawLink.CHILD,)

    def claim(self, task: Task) -> Claim | None:
        session = _task_id(task.links.get(OpenClawLink.CHILD, ""))
        return Claim(session, session) if session else None

    def transcripts(self, settings: Settings) -> list[str]:
        kept = binding(settings)
        agents = os.path.join(state_dir(settings, kept.selectors if kept else settings.env), "agents")
        with suppress(OSError):
            return [
                os.path.join(agents, name, "agent", "openclaw-agent.sqlite") for name in os.listdir(agents)
            ]
        return []

    def transcripts_of(self, settings: Settings, claim: Claim) -> list[str]:
        return self.transcripts(settings)

    def take(self, db: "Connection", bookmark: Json) -> MeterReading:
        return _read(db, bookmark)


def _task_id(session_key: str) -> str:
    """As `tracking.runs` names a child's first run."""
    return re.sub(r"[^A-Za-z0-9._-]", "_", session_key)[:180]


def _read(db: "Connection", bookmark: Json) -> MeterReading:
    reading, folders, count = MeterReading(bookmark), dict[str, str](), 0
    for row_id, created, session_id, session_key, plain, packed in db.execute(
        _EVENTS, (_resume_after(db, bookmark), _ROWS)
    ):
        reading.bookmark, count = {"row": row_id, "created": created}, count + 1
        entry = parse(plain or _unpacked(packed)) if plain or packed else {}
        message, session_key = table(entry, "message"), session_key or session_id
        tokens = Tokens(*(token_count(table(message, "usage"), name) for name in _COUNTS))
        # Where it only drives a coding agent, that one's own transcripts have the counts.
        driven = ":acp:" in session_key or text(message, "provider") == "claude-cli"
        if text(message, "role") == "assistant" and any(tokens) and not driven:
            if session_id not in folders:
                folders[session_id] = _folder(db, session_id)
            session = _task_id(session_key)
            spender = Spender(session, session, folders[session_id], text(message, "model"))
            reading.calls.append(ModelCall(_key(entry), _time(message, created), spender, tokens))
    reading.more = count == _ROWS
    return reading


def _resume_after(db: "Connection", bookmark: Json) -> int:
    """The number of a deleted row is given out again, and a VACUUM may change them all."""
    row_id, created = int(number(bookmark, "row")), int(number(bookmark, "created"))
    same = "SELECT 1 FROM transcript_events WHERE rowid = ? AND created_at = ?"
    if not row_id or db.execute(same, (row_id, created)).fetchone():
        return row_id
    newer = "SELECT MIN(rowid) - 1 FROM transcript_events WHERE created_at > ?"
    first: int | None = db.execute(newer, (created - _OVERLAP_MS,)).fetchone()[0]
    return sys.maxsize if first is None else first


def _unpacked(packed: bytes) -> bytes:
    with suppress(zstd.ZstdError):
        return zstd.ZstdDecompressor().decompress(packed, _LARGEST_ROW)
    return b""


def _folder(db: "Connection", session_id: str) -> str:
    sql = "SELECT CAST(event_json AS BLOB) FROM transcript_events WHERE session_id = ? ORDER BY seq LIMIT 1"
    first = db.execute(sql, (session_id,)).fetchone()
    return text(parse((first and first[0]) or b""), "cwd")


def _key(entry: Json) -> str:
    """From the message, since a rewritten history may copy it into an entry with another id."""
    message = table(entry, "message")
    source = text(table(message, "__openclaw"), "runId") + text(message, "responseId")
    began = number(message, "timestamp")
    return f"{source} {began}" if source and began else f"{text(entry, 'id')} {text(entry, 'timestamp')}"


def _time(message: Json, created: int) -> float:
    began = number(message, "timestamp") / 1000
    return began if 1e9 < began < 1e10 else created / 1000
