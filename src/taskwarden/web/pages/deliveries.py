"""What was sent to people, and whether the watching itself is in order."""

from starlette.responses import Response

from taskwarden.core.errors import Refusal
from taskwarden.notify import channels, delivery_log
from taskwarden.store import deliveries, hosts
from taskwarden.web.health import check
from taskwarden.web.incoming import Incoming
from taskwarden.web.render import render

MOST_ROWS = 50


def page(incoming: Incoming) -> Response:
    warden, status = incoming.warden, incoming.choice("status", ("failed", "pending", "sent")) or ""
    outbox = warden.outbox
    rows = deliveries.log(outbox, status=status or None, limit=MOST_ROWS + 1)
    try:
        names, error = list(channels.configured(warden.settings)), ""
    except Refusal as refusal:
        names, error = [], str(refusal)
    # The daemon may have been started with a channel that this process does not know.
    entries = [(row, delivery_log.entry(row, None)) for row in rows[:MOST_ROWS]]
    names += [entry["channel"] for _, entry in entries if entry["channel"]]
    return render(
        incoming,
        "deliveries.html",
        live=True,
        health=check(warden),
        status=status,
        entries=entries,
        more=len(rows) > MOST_ROWS,
        channels={name: deliveries.last_tried(outbox, name) for name in dict.fromkeys(names)},
        error=error,
        hosts=[host for host in hosts.everyone(warden.db) if host.name],
    )
