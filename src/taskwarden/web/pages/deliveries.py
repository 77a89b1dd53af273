"""What was sent to people, and whether the watching itself is in order."""

from typing import NamedTuple
from urllib.parse import quote

from starlette.responses import Response

from taskwarden.core.errors import Refusal
from taskwarden.messages import alerts
from taskwarden.messages.words import Words
from taskwarden.notify import channels, delivery_log
from taskwarden.store import deliveries, hosts
from taskwarden.store.outbox import Outbox, Row
from taskwarden.store.search.index import load_readable
from taskwarden.team.people.notices import TeamAlert
from taskwarden.text.clean import Json
from taskwarden.web.health import check, lost_alerts
from taskwarden.web.incoming import Incoming
from taskwarden.web.pages.team_links import TeamLinks
from taskwarden.web.render import render

PAGE = 50
_TITLES: dict[str, Words] = {type: text.title for type, text in alerts.TEXTS.items()}


class LoggedMessage(NamedTuple):
    row: Row
    entry: Json  # as `notify list` has it
    title: str  # empty for a type that only has a label
    address: str  # of what it is about; empty if no page shows that


def page(incoming: Incoming) -> Response:
    warden, status = incoming.warden, incoming.choice("status", ("failed", "pending", "sent", "lost")) or ""
    outbox, number = warden.outbox, incoming.number("page", 1, 10_000)
    rows = _rows(outbox, status, number * PAGE + 1)[(number - 1) * PAGE :]
    try:
        names, error = list(channels.configured(warden.settings)), ""
    except Refusal as refusal:
        names, error = [], str(refusal)
    team = TeamLinks(warden.settings)
    logged = [_logged(outbox, row, team) for row in rows[:PAGE]]
    # The daemon may have been started with a channel that this process does not know.
    names += [one.entry["channel"] for one in logged if one.entry["channel"]]
    return render(
        incoming,
        "deliveries.html",
        live=True,
        health=check(warden),
        status=status,
        logged=logged,
        page=number,
        more=len(rows) > PAGE,
        channels={name: deliveries.last_tried(outbox, name) for name in dict.fromkeys(names)},
        error=error,
        hosts=[host for host in hosts.everyone(warden.db) if host.name],
    )


def _rows(outbox: Outbox, status: str, most: int) -> list[Row]:
    """Newest first. To a reader, what keeps failing is undelivered too, though it has not been given up."""
    if status == "lost":
        return lost_alerts(outbox)
    rows = deliveries.log(outbox, status=status or None, limit=most)
    if status == "failed":
        rows += [row for row in deliveries.log(outbox, status="pending") if row.error]
    return sorted(rows, key=lambda row: row.id, reverse=True)


def _logged(outbox: Outbox, row: Row, team: TeamLinks) -> LoggedMessage:
    entry = delivery_log.entry(row, None)
    if row.type in tuple(TeamAlert):  # its id is a card's, which a task may have too
        address = team.of_alert(row.task_id, entry["goal"])
    else:
        address = f"/tasks/{quote(row.task_id, safe='')}" if load_readable(outbox.db, row.task_id) else ""
    title = _TITLES[row.type].say() if row.type in _TITLES else ""
    return LoggedMessage(row, entry, title, address)
