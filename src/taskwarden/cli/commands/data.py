"""Commands that move and delete what is stored."""

import os

import click

from taskwarden.api import Tracker
from taskwarden.cli import output, upgrading
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.formats import traces
from taskwarden.messages.words import say
from taskwarden.store.sql import schema
from taskwarden.store.sql.database import LONG_PATIENCE
from taskwarden.store.upkeep import copying
from taskwarden.system import daemon_contact
from taskwarden.warden import Warden

# For shell completion only: each command says itself what is wrong with a path.
_PATH = click.Path(readable=False)


@click.command()
@click.option(
    "--max-age-hours",
    type=click.FloatRange(0, 87600),
    default=72,
    help="Hours since it ended.  [default: 72]",
)
@click.option("--keep-results", is_flag=True, help="Drop only tool calls and prompts.")
def cleanup(max_age_hours: float, keep_results: bool) -> None:
    """Delete long-ended tasks and their signal files."""
    output.emit(
        {
            "ok": True,
            "cleaned": Tracker(Warden(patience=LONG_PATIENCE)).cleanup(
                max_age_hours * 3600, keep_results=keep_results
            ),
        }
    )


@click.command("import")
@click.argument("folder", metavar="DIR", type=_PATH)
def import_(folder: str) -> None:
    """Import a legacy data root, or its task-traces folder."""
    from taskwarden.formats import importer

    warden = Warden()
    sources = importer.find(folder)
    if output.for_person():
        from rich.progress import track

        report = importer.load(warden.ledger, track(sources, say("Importing"), transient=True), warden.now())
    else:
        report = importer.load(warden.ledger, sources, warden.now())

    def show() -> None:
        click.echo(
            say(
                "Imported {imported}, and passed over {skipped} that were there already.",
                imported=report.imported,
                skipped=report.skipped,
            )
        )
        for problem in report.damaged:
            output.warn(f"{problem['file']}: {problem['error']}")

    output.emit({"ok": True} | vars(report), show)


@click.command()
@click.argument("task_id")
@click.argument("folder", metavar="DIR", type=_PATH)
def export(task_id: str, folder: str) -> None:
    """Write a task's five legacy files to DIR/TASK_ID."""
    tracker = Tracker()
    warden = tracker.warden
    path = traces.export(
        warden.db, tracker.task(task_id).status(), os.path.abspath(folder), warden.settings.zone
    )
    output.emit({"ok": True, "task_id": task_id, "trace_dir": path})


@click.command()
@click.argument("file", type=_PATH)
def backup(file: str) -> None:
    """Copy the store to a new SQLite file, while it is in use."""
    warden = Warden(patience=LONG_PATIENCE)
    path = os.path.abspath(file)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    warden.drain()
    copying.backup(warden.db, path)
    output.emit({"ok": True, "file": path, "bytes": os.path.getsize(path)})


@click.command()
@click.argument("file", type=_PATH, required=False)
def migrate(file: str | None) -> None:
    """Copy an SQLite store into PostgreSQL, and check the copy.

    FILE is this home's store unless given; the target is $TASKWARDEN_DATABASE_URL. FILE is left as it is.
    """
    settings = Settings()
    path = os.path.abspath(file or schema.sqlite_path(settings))
    if not settings.database_url:
        raise Refusal(say("Set TASKWARDEN_DATABASE_URL to the PostgreSQL database to copy into"))
    if not os.path.isfile(path):
        raise Refusal(say("There is no SQLite store at {path}", path=path))
    if daemon_contact.runs(settings.home):
        raise Refusal(say("Stop this home's daemon first: it would go on writing to the old store"))
    source, warden = schema.open_file(path), Warden(settings, patience=LONG_PATIENCE)
    source.check(whole=True)
    upgrading.finish(warden, source)
    output.emit({"ok": True, "verified": True, "rows": copying.copy(source, warden.db, host=warden.host)})
    warden.ensure_daemon()
