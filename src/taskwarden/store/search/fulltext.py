"""Finds the tasks that mention every word of a query, anywhere in what they said or did."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from taskwarden.core.task import Task
from taskwarden.messages.words import Language, worded
from taskwarden.store.search import late
from taskwarden.store.search.index import load_readable, own_texts, texts_in
from taskwarden.store.search.selection import Selection
from taskwarden.store.search.terms import fold, pieces
from taskwarden.store.sql.database import Database
from taskwarden.store.tasks import read_line
from taskwarden.text.clean import plain

MOST_WORDS = 20
# The index knows letters and digits only, so a query such as "%" must read tasks one by one.
MOST_MISSES = 2000
_BATCH = 50
_ALL = Selection()
_BEFORE, _AFTER = 40, 120


class Mention(NamedTuple):
    task: Task
    where: str  # a field of the task, or the kind of an event
    excerpt: str
    seq: int | None = None


class Mentions(NamedTuple):
    mentions: list[Mention]
    more: bool  # older tasks may match too


def find(
    db: Database,
    text: str = "",
    *,
    among: Selection = _ALL,
    limit: int = 20,
    offset: int = 0,
    language: Language | None = None,
) -> Mentions:
    """Newest first. A word matches wherever it occurs, even inside another; no words match every task."""
    words = list(dict.fromkeys(fold(text).split()))
    found: list[Mention] = []
    misses = 0
    # With no words every candidate matches, so the database can do the skipping.
    skipped, offset = (0, offset) if words else (offset, 0)
    for task in _candidates(db, text, among, skipped):
        if mention := _mention(db, task, words, language):
            found.append(mention)
        else:
            misses += 1
        if len(found) > limit + offset or misses > MOST_MISSES:
            return Mentions(found[offset : offset + limit], True)
    return Mentions(found[offset:], False)


def _candidates(db: Database, text: str, among: Selection, offset: int) -> Iterator[Task]:
    where, params = among.where(db)
    conditions = [where]
    wanted = [piece[:100] for piece in sorted(pieces(text), key=len, reverse=True)[:MOST_WORDS]]
    grams = {piece[start : start + 3] for piece in wanted for start in range(len(piece) - 2)}
    # The `+ 0` keeps SQLite walking from the newest task, so that it can stop at a full page.
    if grams and db.dialect == "sqlite":
        conditions.append(
            f"(n + 0 IN (SELECT rowid FROM digest_pieces(?)) OR status = 'running' OR {late.MAY_HOLD})"
        )
        # One word may be in the digest and another among the late pieces, so any of those will do here.
        params += [" ".join(f'"{gram}"' for gram in sorted(grams)[:50]), "%"]
    for piece in wanted:
        conditions.append(
            f"(pieces LIKE ? OR {late.MAY_HOLD} OR status = 'running'"
            " AND EXISTS (SELECT 1 FROM events e WHERE e.task_id = digests.task_id AND lower(data) LIKE ?))"
        )
        # SQL's lower() may know ASCII only, so any other letter that has a capital matches anything.
        loose = "".join(c if c.isascii() or c == c.upper() else "_" for c in piece)
        params += [f"%{piece}%", f"%{piece}%", f"%{loose}%"]
    sql = f"SELECT task_id FROM digests WHERE {' AND '.join(conditions)} ORDER BY created_at DESC, task_id"
    batch = _BATCH
    while True:
        rows = db.execute(f"{sql} LIMIT {batch} OFFSET {offset}", params)
        yield from filter(None, (load_readable(db, task_id) for (task_id,) in rows))
        if len(rows) < batch:
            return
        offset, batch = offset + batch, batch * 4


def _mention(db: Database, task: Task, words: list[str], language: Language | None) -> Mention | None:
    """The passage with the most words, provided that the task has them all."""
    if not words:
        return Mention(task, "goal", "")
    missing, best, most = set(words), None, 0
    for where, texts, seq in _passages(db, task, words):
        folded = fold(passage := " · ".join(texts))
        held = [word for word in words if word in folded]
        if len(held) > most:
            translated = " · ".join(worded(text, language) for text in texts)
            excerpt = _excerpt(translated if held[0] in fold(translated) else passage, held[0])
            best, most = Mention(task, where, excerpt, seq), len(held)
        missing.difference_update(held)
        if not missing:
            return best
    return None


def _passages(db: Database, task: Task, words: list[str]) -> Iterator[tuple[str, list[str], int | None]]:
    for where, text in own_texts(task).items():
        yield where, [text], None
    hints = [max(pieces(word), key=len, default="") for word in words]
    rows = db.execute(
        "SELECT seq, at, kind, data FROM events WHERE task_id = ? ORDER BY seq DESC", (task.id,)
    )
    for seq, at, kind, data in rows:
        folded = fold(data)
        if any(hint in folded for hint in hints):
            yield kind, list(texts_in(read_line(at, kind, data).data)), seq


def _excerpt(passage: str, word: str) -> str:
    flat = " ".join(plain(passage).split())
    exact = re.search(re.escape(word), flat, re.IGNORECASE)
    at = exact.start() if exact else max(fold(flat).find(word), 0)
    start, end = max(at - _BEFORE, 0), at + _AFTER
    return "…" * (start > 0) + flat[start:end] + "…" * (end < len(flat))
