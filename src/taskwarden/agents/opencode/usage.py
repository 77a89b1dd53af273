"""The token counts in OpenCode's database."""

from typing import TYPE_CHECKING

from taskwarden.agents.meter import MeterReading, ModelCall, Spender, SqliteMeter, Tokens, token_count
from taskwarden.agents.opencode import names
from taskwarden.agents.payload import number, parse, table, text
from taskwarden.agents.sessions.polling.claims import SessionMeter
from taskwarden.config.settings import Settings
from taskwarden.text.clean import Json

if TYPE_CHECKING:
    from sqlite3 import Connection

_ROWS = 500
# A reply that was cut off is never completed.
_MOST_OPEN = 100
_OVERLAP_MS = 600_000
_MESSAGES = """
SELECT rowid, id, time_created, session_id, CASE WHEN data LIKE '%"assistant"%' THEN CAST(data AS BLOB) END
FROM message WHERE {} ORDER BY rowid LIMIT ?
"""


class OpenCodeMeter(SessionMeter, SqliteMeter):
    def transcripts(self, settings: Settings) -> list[str]:
        return [names.database(settings.env)]

    def take(self, db: "Connection", bookmark: Json) -> MeterReading:
        """A reply's row is written when it begins, and gets its counts when it is complete."""
        waiting = list(bookmark.get("open", ()))
        again = db.execute(_MESSAGES.format(f"id IN ({', '.join('?' * len(waiting))})"), (*waiting, _ROWS))
        earlier = again.fetchall()
        new = db.execute(_MESSAGES.format("rowid > ?"), (_resume_after(db, bookmark), _ROWS)).fetchall()
        last = dict(zip(("row", "id", "created"), new[-1][:3], strict=True)) if new else {}
        reading, still_open = MeterReading(bookmark | last), []
        for _, key, _, session_id, data in (*earlier, *new):
            message = parse(data or b"")
            if text(message, "role") != "assistant":
                continue
            if not number(table(message, "time"), "completed"):
                still_open.append(key)
            elif any(tokens := _tokens(table(message, "tokens"))):
                reading.calls.append(self._call(db, session_id, message, tokens))
        reading.bookmark["open"], reading.more = still_open[-_MOST_OPEN:], len(new) == _ROWS
        return reading

    def _call(self, db: "Connection", session_id: str, message: Json, tokens: Tokens) -> ModelCall:
        root, times, model = root_of(db, session_id), table(message, "time"), text(message, "modelID")
        session = self.agent.task_id(root)
        thread = session if root == session_id else f"{session}.{session_id}"
        spender = Spender(thread, session, text(table(message, "path"), "cwd"), model)
        # A fork copies its history under new ids.
        key = f"{model} {number(times, 'created')} {number(times, 'completed')} {tuple(tokens)}"
        return ModelCall(key, number(times, "completed") / 1000, spender, tokens)


def root_of(db: "Connection", session_id: str) -> str:
    for _ in range(20):
        parent = db.execute("SELECT parent_id FROM session WHERE id = ?", (session_id,)).fetchone()
        if not (parent and parent[0]):
            break
        session_id = str(parent[0])
    return session_id


def _resume_after(db: "Connection", bookmark: Json) -> int:
    """The number of a deleted row is given out again, and a VACUUM may change them all."""
    row = int(number(bookmark, "row"))
    same = "SELECT 1 FROM message WHERE rowid = ? AND id = ?"
    if not row or db.execute(same, (row, text(bookmark, "id"))).fetchone():
        return row
    older = "SELECT MIN(rowid) - 1 FROM message WHERE time_created > ?"
    return db.execute(older, (number(bookmark, "created") - _OVERLAP_MS,)).fetchone()[0] or 0


def _tokens(counts: Json) -> Tokens:
    """Its `input` leaves out the cached ones, and its `output` the reasoning."""
    cache, output = table(counts, "cache"), token_count(counts, "output") + token_count(counts, "reasoning")
    return Tokens(
        token_count(counts, "input"), output, token_count(cache, "write"), token_count(cache, "read")
    )
