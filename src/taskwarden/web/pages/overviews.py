"""The pages that are about many tasks."""

from bisect import bisect_right
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise

from starlette.responses import Response

from taskwarden.answers import presence
from taskwarden.core.states import STATUSES, Status
from taskwarden.store import stats
from taskwarden.store.history import folded
from taskwarden.store.overview import overview
from taskwarden.store.search import failures as failed
from taskwarden.store.search import fulltext
from taskwarden.store.search.similar import Goals
from taskwarden.store.summaries import Summary
from taskwarden.usage import totals
from taskwarden.web import spending
from taskwarden.web.api.actions import wakeable
from taskwarden.web.health import check
from taskwarden.web.incoming import Incoming
from taskwarden.web.pages.charts import plot
from taskwarden.web.render import render, wording_for
from taskwarden.web.wording import Wording

PAGE = 30
MOST_AGENTS = 100
ENDINGS = STATUSES[1:]


def now(incoming: Incoming) -> Response:
    warden = incoming.warden
    view, today = overview(warden.db, warden.now(), warden.host), spending.today(warden)
    return render(
        incoming,
        "now.html",
        live=True,
        view=view,
        asked=view.asked,
        away=presence.read(warden).said_away(warden.now()),
        health=check(warden),
        wakeable=wakeable(warden),
        today=today,
        costs=totals.of_tasks(warden.db, view.task_ids),
        holding=partial(spending.holding, warden, today.budget),
    )


def history(incoming: Incoming) -> Response:
    db, text, agent = incoming.warden.db, incoming.text("q"), incoming.text("agent")
    status, page = incoming.choice("status", STATUSES) or "", incoming.number("page", 1, 100_000)
    offset = (page - 1) * PAGE
    if text or status or agent:  # a command may match where its session does not
        found = fulltext.find(db, text, status=status, agent=agent, limit=PAGE, offset=offset)
        commands: dict[str, list[Summary]] = {}
    else:
        found, commands = folded(db, PAGE, offset)
    return render(
        incoming,
        "history.html",
        q=text,
        status=status,
        statuses=STATUSES,
        agent=agent,
        agents=sorted({*stats.agents(db, MOST_AGENTS), agent} - {""}),
        page=page,
        found=found,
        commands=commands,
        costs=totals.of_tasks(db, (mention.task.id for mention in found.mentions)),
        alike=[] if found.mentions or agent else Goals(db).like(text, status=status),
    )


def _period(incoming: Incoming, wording: Wording) -> tuple[int, list[float], list[str]]:
    """The days asked for, and the start and label of each column: an hour, or a calendar day."""
    days = incoming.number("days", 30, 366)
    hour = datetime.fromtimestamp(wording.now, wording.zone).replace(minute=0, second=0, microsecond=0)
    if days == 1:
        starts = [hour.timestamp() - 3600 * back for back in reversed(range(25))]
    else:
        starts = [(hour.replace(hour=0) - timedelta(back)).timestamp() for back in reversed(range(days))]
    return days, starts, [wording.clock(start, "%H:%M" if days == 1 else "%m-%d") for start in starts]


def _counted(wording: Wording) -> Callable[[str, float], str]:
    return lambda name, count: f"{wording.label(name)} {count:,.0f}"


def failures(incoming: Incoming) -> Response:
    db, wording, step = incoming.warden.db, wording_for(incoming), incoming.text("step")
    days, starts, labels = _period(incoming, wording)
    found = failed.failures(db, step=step, since=starts[0])
    series: dict[str, list[int]] = {status: [0] * len(starts) for status in (Status.FAILED, Status.TIMEOUT)}
    for failure in found:
        series[failure.status][bisect_right(starts, failure.at) - 1] += 1
    return render(
        incoming,
        "failures.html",
        days=days,
        step=step,
        total=len(found),
        over_time=plot(labels, series, _counted(wording), height=100),
        causes=failed.explain(db, failed.patterns(found, "cause")),
        steps=failed.patterns(found, "step"),
    )


def trends(incoming: Incoming) -> Response:
    db, wording = incoming.warden.db, wording_for(incoming)
    days, starts, labels = _period(incoming, wording)
    slices = [stats.by_agent(db, *bounds) for bounds in pairwise([*starts, stats.END_OF_TIME])]
    columns = [stats.Tally(tallies.values()) for tallies in slices]
    names = {agent for tallies in slices for agent in tallies}
    agents = {agent: stats.Tally(tallies[agent] for tallies in slices if agent in tallies) for agent in names}
    busiest = sorted(agents.items(), key=lambda item: (-item[1].ended, item[0]))[:MOST_AGENTS]
    unit = next(unit for unit in (3600, 60, 1) if max(2, *(one.mean for one in columns)) >= 2 * unit)
    return render(
        incoming,
        "trends.html",
        days=days,
        total=stats.Tally(columns),
        outcomes=plot(
            labels, {s: [one.counts[s] for one in columns] for s in ENDINGS}, _counted(wording), height=170
        ),
        stalls=plot(labels, {"stalled": [one.stalls for one in columns]}, _counted(wording)),
        durations=plot(
            labels,
            {"working": [one.mean / unit for one in columns]},
            lambda _, mean: wording.span(mean * unit),
            unit=lambda level: wording.span(level * unit),
        ),
        agents=[(agent, tally, stats.spread(db, agent, starts[0], tally.ended)) for agent, tally in busiest],
    )
