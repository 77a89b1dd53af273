"""Copying an SQLite file as it is at one instant, while others write to it."""

import os
from contextlib import closing

from taskwarden.store.sql.sqlite import Sqlite

_PIECE = 1 << 18


def copy(db: Sqlite, path: str) -> None:
    """`path` is an empty file. The copy is checked, where that holds up nobody."""
    if db.value("PRAGMA journal_mode") == "wal":
        db.execute("VACUUM INTO ?", (path,))
    else:
        _copy_twice(db, path)
    with closing(Sqlite(path)) as copied:
        copied.name = db.name  # which a refusal is to name
        copied.check(whole=True)


def _copy_twice(db: Sqlite, path: str) -> None:
    """Without WAL a reader keeps writers waiting, and SQLite's backup begins anew after each of their writes.

    So the file is copied with no lock, and then under a lock only compared.
    """
    # Closing any descriptor of the store drops this process's locks, so it stays open until the end.
    with open(db.name, "rb") as source, open(path, "r+b") as target:
        _make_alike(source.fileno(), target.fileno())
        db.execute("BEGIN")
        try:
            db.tables()  # the first read takes the lock
            _make_alike(source.fileno(), target.fileno())
        finally:
            db.execute("ROLLBACK")
        os.fsync(target.fileno())


def _make_alike(source: int, target: int) -> None:
    done = 0
    while piece := os.pread(source, _PIECE, done):
        same = piece == os.pread(target, _PIECE, done)
        done += len(piece) if same else os.pwrite(target, piece, done)
    os.ftruncate(target, done)
