"""Whether the watching itself is in order: the daemon, the other hosts and the messages to people."""

import os
from contextlib import suppress
from typing import NamedTuple

from taskwarden.notify import delivery_log
from taskwarden.store import deliveries, hosts, tasks
from taskwarden.store.outbox import Outbox, Row
from taskwarden.store.overview import DAY
from taskwarden.system import daemon_contact
from taskwarden.warden import Warden

_MOST_LOST = 100


class Health(NamedTuple):
    daemon: bool  # one runs for this home
    scanned_at: float | None
    unwatched: bool  # tasks run here, and nothing has scanned lately
    lost_hosts: list[str]
    pending: int  # messages
    waited: float  # seconds, by the oldest of them
    lost_alerts: int  # of the last day, that reached nobody

    @property
    def delayed(self) -> bool:
        return self.waited > daemon_contact.STUCK_SECONDS


def check(warden: Warden) -> Health:
    db, home, outbox = warden.db, warden.settings.home, warden.outbox
    everyone = hosts.everyone(db)
    # `watchdog` leaves its mark in the store, and the daemon on a file.
    scans = [host.seen_at for host in everyone if host.name == warden.host and host.seen_at]
    with suppress(FileNotFoundError):
        scans.append(os.stat(os.path.join(home, daemon_contact.INFO)).st_mtime)
    scanned_at = max(scans, default=None)
    fresh = scanned_at is not None and warden.now() - scanned_at <= daemon_contact.STUCK_SECONDS
    pending, oldest = deliveries.backlog(outbox, "pending")
    return Health(
        daemon_contact.runs(home),
        scanned_at,
        not fresh and not daemon_contact.starting(home) and tasks.any_running(db, warden.host),
        [host.name for host in everyone if host.lost_at and tasks.any_running(db, host.name)],
        pending,
        0 if oldest is None else max(outbox.now() - oldest, 0),
        len(lost_alerts(outbox)),
    )


def lost_alerts(outbox: Outbox) -> list[Row]:
    """One row of each."""
    recent = (
        delivery_log.siblings(outbox, row)
        for row in deliveries.log(outbox, status="failed", limit=_MOST_LOST)
        if row.type != "test" and outbox.now() - (row.finished_at or 0) < DAY
    )
    return list(
        {rows[0].id: rows[0] for rows in recent if {row.status for row in rows} == {"failed"}}.values()
    )
