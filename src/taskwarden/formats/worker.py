"""The lane worker that writes signal files and trace folders."""

from taskwarden.config.settings import Settings
from taskwarden.core.effects import SIGNAL, Alert
from taskwarden.core.errors import Refusal, Unavailable
from taskwarden.formats import signals, traces
from taskwarden.store import tasks
from taskwarden.store.outbox import Outbox, Row

_BATCH = 100


def deliver(outbox: Outbox, settings: Settings, lane: str, task_id: str | None = None) -> list[Row]:
    """Write the files of some due rows. Returns the rows that were tried."""
    rows = outbox.claim(lane, _BATCH, task_id=task_id)
    errors: dict[str, Exception] = {}
    for row in rows:
        try:
            if lane == SIGNAL:
                signals.write_signal(
                    row.target or settings.signal_dir, Alert(**row.payload), row.id, settings.zone
                )
            elif task := tasks.load(outbox.db, row.task_id):
                traces.export(outbox.db, task, row.target, settings.zone)
        except (OSError, TypeError, Refusal) as error:
            errors[row.id] = error
    with outbox.db.transaction():
        for row in rows:
            problem = errors.get(row.id)
            if isinstance(problem, OSError | Unavailable):
                outbox.retry(row, str(problem))
            else:
                outbox.finish(row, "failed" if problem else "sent", str(problem or ""))
    return rows
