"""Opening the store, and bringing it up to date.

Migrations are the files NNNN_name.sql, or NNNN_name.<dialect>.sql where the databases must differ.
"""

import _sqlite3
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal, Unavailable, Unusable
from taskwarden.messages.words import say
from taskwarden.store.sql.database import LONG_WAIT, PATIENCE, Database
from taskwarden.store.sql.sqlite import Sqlite
from taskwarden.system import daemon_contact
from taskwarden.system.files import make_private

FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "migrations")
# The first with the trigram tokenizer, which the search index uses.
_OLDEST_SQLITE = (3, 34)


def connect(settings: Settings, patience: float = PATIENCE) -> Database:
    make_private(settings.home)
    daemon = daemon_contact.holder_of(settings.home) or {}
    # Tasks put in another store would be watched by nobody. As an outage, reports reach the daemon's.
    if daemon.get("store", settings.store) != settings.store:
        raise Unavailable(
            say(
                "This home's daemon (pid {pid}) watches {theirs}, not {ours}. Use its database settings, "
                "or another TASKWARDEN_HOME; or stop it, and move its tasks with `taskwarden migrate`",
                pid=daemon["pid"],
                theirs=daemon["store"],
                ours=settings.store,
            )
        )

    def patience_now() -> float:
        """Nobody need sit out the whole wait for an outage that is known."""
        known = patience <= PATIENCE and os.path.exists(os.path.join(settings.home, daemon_contact.OUTAGE))
        return LONG_WAIT if known else patience

    db: Database
    if settings.database_url:
        from taskwarden.store.sql.postgres import Postgres

        db = migrate(Postgres(settings.database_url, patience_now))
    else:
        db = open_file(sqlite_path(settings), patience_now)
    if daemon.get("format", latest()) < latest():
        daemon_contact.name_successor(settings.home, latest(), settings.env)
    return db


def sqlite_path(settings: Settings) -> str:
    return os.path.join(settings.home, "taskwarden.db")


def open_file(path: str, patience: Callable[[], float] = lambda: PATIENCE) -> Sqlite:
    if tuple(map(int, _sqlite3.sqlite_version.split("."))) < _OLDEST_SQLITE:
        raise Refusal(
            say(
                "This Python has SQLite {version}, and taskwarden needs 3.34 or later. Install it under a "
                "Python with a newer one, or set TASKWARDEN_DATABASE_URL to use PostgreSQL",
                version=_sqlite3.sqlite_version,
            )
        )
    db = Sqlite(path, patience)
    with suppress(OSError):  # it has just been moved away
        if not os.path.getsize(path):
            db.shrink_at_each_commit()
    migrate(db)
    db.choose_journal()
    return db


@cache
def _our_files(dialect: str) -> list[str]:
    """Kept, as are their texts: an upgrade may change the folder under a process that is running."""
    return _files(FOLDER, dialect)


def _files(folder: str, dialect: str) -> list[str]:
    names = (name for name in os.listdir(folder) if name.partition(".")[2] in ("sql", f"{dialect}.sql"))
    return [os.path.join(folder, name) for name in sorted(names)]


@cache
def _script(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()


def latest() -> int:
    return len(_our_files("sqlite"))


def preload() -> None:
    """So that a store can be made in memory after our files have gone."""
    for path in _our_files("sqlite"):
        _script(path)


def verify(db: Database) -> None:
    """Refuse a store that has been migrated, or emptied, since it was opened."""
    if db.value("SELECT MAX(version) FROM migrations") != latest():
        _version(db, latest())
        raise Unusable(say("The store {name} has been replaced by one of an older format", name=db.name))


def migrate(db: Database, folder: str = "") -> Database:
    names = _files(folder, db.dialect) if folder else _our_files(db.dialect)
    try:
        if _version(db, len(names)) < len(names):
            with db.transaction():
                db.lock("migrate")
                done = _version(db, len(names))
                db.execute("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)")
                for version, name in enumerate(names[done:], done + 1):
                    db.execute_script(_script(name))
                    db.execute("INSERT INTO migrations VALUES (?)", (version,))
    except BaseException:
        db.close()
        raise
    return db


def _version(db: Database, latest: int) -> int:
    tables = db.tables()
    if "migrations" not in tables:
        if tables:
            raise Unusable(say("{name} holds another program's tables and was left untouched", name=db.name))
        return 0
    version: int = db.value("SELECT MAX(version) FROM migrations") or 0
    if version > latest:
        raise Unusable(
            say(
                "The store {name} was written by a newer taskwarden (format {version}; this one reads up "
                "to {latest}) and was left untouched. Upgrade taskwarden",
                name=db.name,
                version=version,
                latest=latest,
            )
        )
    return version
