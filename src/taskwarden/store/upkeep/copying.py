"""Copying the store: a backup, or a move to PostgreSQL."""

import os
from contextlib import closing, suppress
from typing import Any

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.store import task_body, tasks
from taskwarden.store.search import index
from taskwarden.store.sql import schema
from taskwarden.store.sql.database import Database
from taskwarden.store.sql.sqlite import Sqlite
from taskwarden.store.upkeep import file_copy

_BATCH = 500
# Each with its key, parents first. The search index is left out: it is built afresh on the other side.
_TABLES = {
    "tasks": "id",
    "events": "task_id, seq",
    "packs": "task_id, block",
    "upgrades": "n",
    "waits": "awaited, task_id",
    "outbox": "id",
    "memos": "key",
    "questions": "id",
    "chat_messages": "token",
    "usage_accounts": "id",
    "usage_calls": "id",
    "usage_sums": "account, quarter",
    "usage_claims": "thread, task_id",
}


def backup(db: Database, path: str) -> None:
    """Write the store as it is at one instant to a new SQLite file, whichever database holds it."""
    if os.path.lexists(path):
        raise Refusal(say("{path} already exists; a backup never overwrites", path=path))
    draft = os.path.join(os.path.dirname(path), f".{os.urandom(8).hex()}.tmp")
    os.close(os.open(draft, os.O_CREAT | os.O_EXCL, 0o600))
    try:
        if isinstance(db, Sqlite):
            file_copy.copy(db, draft)
        else:
            with closing(schema.open_file(draft)) as target:
                copy(db, target, host="")
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def copy(source: Database, target: Database, *, host: str) -> dict[str, int]:
    """Copy every row in one transaction, read each back and compare. Returns the rows by table.

    The tasks become `host`'s. A row that the target has already is left as it is if it is the same, so
    a copy can be repeated; if it differs, nothing is copied.
    """
    with source.transaction(), target.transaction():
        if source.dialect == "postgres":
            source.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            source.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        return {table: _copy_table(source, target, table, host) for table in _TABLES}


def _copy_table(source: Database, target: Database, table: str, host: str) -> int:
    key, width = _TABLES[table], _TABLES[table].count(",") + 1
    columns = source.columns(table)
    marks = ", ".join("?" * width)
    select = f"SELECT {', '.join(columns)} FROM {table}"
    copied, after = 0, ""
    last: tuple[Any, ...] = ()
    while rows := source.execute(f"{select} {after} ORDER BY {key} LIMIT {_BATCH}", last):
        moved = [_rehomed(dict(zip(columns, row, strict=True)), host) for row in rows]
        insert = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        target.execute_many(f"{insert} ON CONFLICT DO NOTHING", moved)
        keys = [value for row in moved for value in row[:width]]
        among = ", ".join([f"({marks})"] * len(moved))
        if wrong := set(moved) - set(target.execute(f"{select} WHERE ({key}) IN (VALUES {among})", keys)):
            raise Refusal(
                say(
                    "Nothing was copied: {store} holds a different {key!r} in {table}",
                    store=target.name,
                    key=next(iter(wrong))[0],
                    table=table,
                )
            )
        copied, after, last = copied + len(rows), f"WHERE ({key}) > ({marks})", rows[-1][:width]
    if table == "packs":
        _index_all(source, target)
    return copied


def _rehomed(row: dict[str, Any], host: str) -> tuple[Any, ...]:
    if row.get("host") is not None:
        row["host"] = host
    if "holder" in row:
        row["holder"] = None
    for task in tasks.readable([(row["id"], row["body"])] if "links" in row else []):
        task.host = host
        row["body"] = task_body.encode(task)
    return tuple(row.values())


def _index_all(source: Database, target: Database) -> None:
    last = ""
    while rows := source.execute(
        f"SELECT id, body FROM tasks WHERE id > ? ORDER BY id LIMIT {_BATCH}", (last,)
    ):
        for task in tasks.readable(rows):
            index.index(target, task)
        last = rows[-1][0]
