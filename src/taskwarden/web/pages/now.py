"""The first screen: what needs a person, and what runs."""

from functools import partial

from starlette.responses import Response

from taskwarden.answers import presence
from taskwarden.store.overview import completed_lately, overview
from taskwarden.usage import totals
from taskwarden.web import spending
from taskwarden.web.api.actions import wakeable
from taskwarden.web.health import check
from taskwarden.web.incoming import Incoming
from taskwarden.web.pages.team_links import TeamLinks
from taskwarden.web.render import render


def page(incoming: Incoming) -> Response:
    warden, now, whole = incoming.warden, incoming.warden.now(), bool(incoming.text("all"))
    view, today = overview(warden.db, now, warden.host, whole=whole), spending.today(warden)
    return render(
        incoming,
        "now.html",
        live=True,
        view=view,
        whole=whole,
        completed=completed_lately(now),
        asked=view.asked,
        team=TeamLinks(warden.settings),
        away=presence.read(warden).said_away(now),
        health=check(warden),
        wakeable=wakeable(warden),
        today=today,
        costs=totals.of_tasks(warden.db, view.task_ids),
        holding=partial(spending.holding, warden, today.budget),
    )
