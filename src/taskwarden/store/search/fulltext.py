"""Finds the tasks that mention every word of a query, anywhere in what they said or did."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from taskwarden.core.task import Task
from taskwarden.messages.words import Language, worded
from taskwarden.store.events import reading
from taskwarden.store.search import texts
from taskwarden.store.search.index import load_readable, own_texts
from taskwarden.store.search.packed import PackedWord
from taskwarden.store.search.selection import Selection
from taskwarden.store.search.terms import fold
from taskwarden.store.sql.database import Database, like_literal
from taskwarden.text.clean import plain

# The index is asked about so many words, of at most this length. Reading the task settles the others.
_MOST_WORDS, _LONGEST_WORD = 20, 1000
_FIRST_BATCH, _LARGEST_BATCH = 25, 1600
_UPGRADING = "n + 0 IN (SELECT n FROM upgrades)"  # its digest is of the old kind
_HAS_PACKS = "n + 0 IN (SELECT n FROM digests WHERE task_id IN (SELECT task_id FROM packs))"
_HOLDS = (
    "(pieces LIKE ? ESCAPE '!' OR status = 'running' AND EXISTS (SELECT 1 FROM events e"
    " WHERE e.task_id = digests.task_id AND (data {like} ? ESCAPE '!' OR folded LIKE ? ESCAPE '!')))"
)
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
    if re.search("[\0\ud800-\udfff]", text):  # nothing that is stored holds these
        return Mentions([], False)
    found: list[Mention] = []
    packed = {word: PackedWord(db, word) for word in words}
    # With no words every candidate matches, so the database can do the skipping.
    skipped, offset = (0, offset) if words else (offset, 0)
    for task in _candidates(db, packed, among, skipped):
        if mention := _mention(db, task, packed, language):
            found.append(mention)
        if len(found) > limit + offset:
            return Mentions(found[offset : offset + limit], True)
    return Mentions(found[offset:], False)


def _candidates(db: Database, packed: dict[str, PackedWord], among: Selection, offset: int) -> Iterator[Task]:
    words = [word for word in sorted(packed, key=len, reverse=True) if len(word) <= _LONGEST_WORD]
    words, batch = words[:_MOST_WORDS], _FIRST_BATCH
    sql, params = _query(db, words, among)
    while True:
        rows = db.execute(f"{sql} LIMIT {batch} OFFSET {offset}", params)
        left = list(rows)
        for column, word in enumerate(words, 1):
            possible = packed[word].may_be_in([row[0] for row in left if not row[column]])
            left = [row for row in left if row[column] or row[0] in possible]
        for task_id, *held in left:
            if all(has or packed[word].newest_in(task_id) for word, has in zip(words, held, strict=True)):
                yield from filter(None, [load_readable(db, task_id)])
        if len(rows) < batch:
            return
        offset, batch = offset + batch, min(batch * 4, _LARGEST_BATCH)


def _query(db: Database, words: Sequence[str], among: Selection) -> tuple[str, list[Any]]:
    """For the tasks that may match: the id, and for each word whether it may be outside their packs."""
    where, params = among.where(db)
    order = "ORDER BY created_at DESC, task_id"
    if not words:
        return f"SELECT task_id FROM digests WHERE {where} {order}", params
    holds = [_HOLDS.format(like="LIKE" if db.dialect == "sqlite" else "ILIKE")] * len(words)
    patterns = [f"%{like_literal(form)}%" for word in words for form in (word, *[texts.as_stored(word)] * 2)]
    indexed = "1 = 1"
    grams = {word[start : start + 3] for word in words for start in range(len(word) - 2)}
    # The `+ 0` keeps SQLite walking from the newest task, so that it can stop at a full page.
    if grams and db.dialect == "sqlite":
        indexed = "(n + 0 IN (SELECT rowid FROM digest_pieces(?)) OR status = 'running')"
        params.append(" ".join('"{}"'.format(gram.replace('"', '""')) for gram in sorted(grams)[:50]))
    return (
        f"SELECT task_id, {', '.join(f'{_UPGRADING} OR {one}' for one in holds)} FROM digests WHERE {where}"
        f" AND ({_HAS_PACKS} OR {_UPGRADING} OR {indexed} AND {' AND '.join(holds)}) {order}",
        [*patterns, *params, *patterns],
    )


def _mention(
    db: Database, task: Task, packed: dict[str, PackedWord], language: Language | None
) -> Mention | None:
    """The passage with the most words, provided that the task has them all."""
    if not packed:
        return Mention(task, "goal", "")
    missing, best, most = dict(packed), None, 0
    for where, said, seq in _passages(db, task, missing):
        folded = fold(passage := " · ".join(said))
        held = [word for word in packed if word in folded]
        if len(held) > most:
            translated = " · ".join(worded(text, language) for text in said)
            excerpt = _excerpt(translated if held[0] in fold(translated) else passage, held[0])
            best, most = Mention(task, where, excerpt, seq), len(held)
        for word in held:
            missing.pop(word, None)
        if not missing:
            return best
    return None


def _passages(
    db: Database, task: Task, missing: dict[str, PackedWord]
) -> Iterator[tuple[str, list[str], int | None]]:
    """The caller takes the words that it has seen out of `missing`."""
    for where, text in own_texts(task).items():
        yield where, [text], None
    for seq, at, kind, data in _rows(db, task.id, missing):
        yield kind, texts.of_fields(reading.line(at, kind, data).data), seq


def _rows(db: Database, task_id: str, missing: dict[str, PackedWord]) -> Iterator[Any]:
    sql = "SELECT seq, at, kind, data FROM events WHERE task_id = ? ORDER BY seq DESC"
    hints = [texts.hint(word) for word in missing]
    for row in db.execute(sql, (task_id,)):
        folded = fold(str(row[3]))
        if any(hint in folded for hint in hints):
            yield row
    for word in list(missing):
        if word in missing and (row := missing[word].newest_in(task_id)):
            yield row


def _excerpt(passage: str, word: str) -> str:
    flat = " ".join(plain(passage).split())
    exact = re.search(re.escape(word), flat, re.IGNORECASE)
    at = exact.start() if exact else max(fold(flat).find(word), 0)
    start, end = max(at - _BEFORE, 0), at + _AFTER
    return "…" * (start > 0) + flat[start:end] + "…" * (end < len(flat))
