"""The digest, on the screen or to the phone."""

from contextlib import suppress

import click

from taskwarden.cli import options, output
from taskwarden.core.effects import OWN_ID, PEOPLE
from taskwarden.core.errors import Unavailable
from taskwarden.digest import gathering, sending, wording
from taskwarden.messages.words import joined
from taskwarden.text.clean import Json, plain
from taskwarden.text.dates import iso
from taskwarden.text.since import read_since
from taskwarden.usage import intake, totals
from taskwarden.warden import Warden


@click.command()
@options.since_option
@click.option("--send", is_flag=True, help="Also send it, as one message.")
def digest(since: str | None, send: bool) -> int:
    """Sum up what happened, what it cost and what needs you.

    By default, in the last 24 hours.
    """
    warden = Warden()
    now, zone, language = warden.now(), warden.settings.zone, warden.settings.language
    start = now - sending.DAY if since is None else read_since(since, now, zone)
    with suppress(Unavailable):
        warden.drain()
        intake.catch_up(warden)
    projects = gathering.gather(warden, start)
    total = wording.whole(projects)
    reply = {
        "ok": True,
        "since": iso(start, zone),
        "text": wording.for_phone(projects, language),
        "projects": list(map(wording.as_json, projects)),
        "waited_seconds": round(total.waited),
        **totals.json_of(total.spend),
    }
    reply |= _send(warden, projects, start) if send else {}

    def show() -> None:
        click.echo(plain(wording.text(projects, language)))
        if "error" in reply:
            output.warn(str(reply["error"]))

    output.emit(reply, show)
    return int(not reply["ok"])


def _send(warden: Warden, projects: list[gathering.Project], since: float) -> Json:
    from taskwarden.daemon.workers import LaneWorkers
    from taskwarden.notify import delivery_log
    from taskwarden.store import deliveries

    began, warden.delivers = warden.outbox.now(), True
    with warden.ledger() as ledger:
        ledger.announce(alert := sending.alert(warden, projects, since), lanes=[PEOPLE])
    LaneWorkers(OWN_ID).flush(warden, patience=5, limit=60)
    logged = deliveries.log(warden.outbox, task_id=OWN_ID, limit=50)
    rows = [row for row in logged if row.type == alert.type and row.created_at >= began]
    entries = [delivery_log.entry(row, warden.settings.zone) for row in rows]
    if any(row.status == "pending" for row in rows):
        warden.delivers = False
        warden.ensure_daemon()
    errors = joined("; ", dict.fromkeys(row.error for row in rows if row.error and row.status != "sent"))
    arrived = any(row.status == "sent" or (row.status == "pending" and not row.error) for row in rows)
    return {"deliveries": entries} | (
        {} if arrived else {"ok": False, "error": errors or delivery_log.ADD_CHANNEL.say()}
    )
