"""Opening the store, and bringing it up to date.

Migrations are the files NNNN_name.sql, or NNNN_name.<dialect>.sql where the databases must differ.
"""

import os

from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal, Unavailable
from taskwarden.store.sql.database import Database
from taskwarden.store.sql.sqlite import Sqlite
from taskwarden.system import daemon_contact
from taskwarden.system.files import make_private

FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "migrations")


def connect(settings: Settings) -> Database:
    make_private(settings.home)
    daemon = daemon_contact.holder_of(settings.home) or {}
    # Tasks put in another store would be watched by nobody. As an outage, reports reach the daemon's.
    if daemon.get("store", settings.store) != settings.store:
        raise Unavailable(
            f"This home's daemon (pid {daemon['pid']}) watches {daemon['store']}, not {settings.store}. "
            "Use its database settings, or another TASKWARDEN_HOME; or stop it, and move its tasks with "
            "`taskwarden migrate`"
        )
    if settings.database_url:
        from taskwarden.store.sql.postgres import Postgres

        return migrate(Postgres(settings.database_url))
    return open_file(sqlite_path(settings))


def sqlite_path(settings: Settings) -> str:
    return os.path.join(settings.home, "taskwarden.db")


def open_file(path: str) -> Sqlite:
    db = Sqlite(path)
    migrate(db)
    db.choose_journal()
    return db


def migrate(db: Database, folder: str = FOLDER) -> Database:
    names = sorted(
        name for name in os.listdir(folder) if name.partition(".")[2] in ("sql", f"{db.dialect}.sql")
    )
    try:
        if _version(db, len(names)) < len(names):
            with db.transaction():
                db.lock("migrate")
                done = _version(db, len(names))
                db.execute("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)")
                for version, name in enumerate(names[done:], done + 1):
                    with open(os.path.join(folder, name), encoding="utf-8") as file:
                        db.execute_script(file.read())
                    db.execute("INSERT INTO migrations VALUES (?)", (version,))
    except BaseException:
        db.close()
        raise
    return db


def _version(db: Database, latest: int) -> int:
    tables = db.tables()
    if "migrations" not in tables:
        if tables:
            raise Refusal(f"{db.name} holds another program's tables and was left untouched")
        return 0
    version: int = db.value("SELECT MAX(version) FROM migrations") or 0
    if version > latest:
        raise Refusal(
            f"The store {db.name} was written by a newer taskwarden (format {version}; this one reads up to "
            f"{latest}) and was left untouched. Upgrade taskwarden"
        )
    return version
