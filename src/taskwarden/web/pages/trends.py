"""The page of outcomes, stalls and durations."""

from starlette.responses import Response

from taskwarden.store import stats
from taskwarden.store.search.selection import ENDED, NAMELESS, STATUS_GROUPS
from taskwarden.store.stats import Tally
from taskwarden.web.incoming import Incoming
from taskwarden.web.pages.charts import counts_plot, plot
from taskwarden.web.pages.periods import Period
from taskwarden.web.render import render, wording_for

MOST_AGENTS = 100


def page(incoming: Incoming) -> Response:
    db, wording = incoming.warden.db, wording_for(incoming)
    period = Period(incoming, wording)
    parts, labels = [stats.endings(db, part) for part in period.parts], period.labels
    agents, columns = stats.by_agent(db, period.whole, parts), [Tally(part.values()) for part in parts]
    for _, _, at in period.whole.stalls(db):
        columns[period.part_at(at)].stalls += 1
    means = [one.mean or 0 for one in columns]
    unit = next(unit for unit in (3600, 60, 1) if max(2, *means) >= 2 * unit)
    return render(
        incoming,
        "trends.html",
        period=period,
        total=Tally(agents.values()),
        columns=columns,
        outcomes=counts_plot(labels, columns, STATUS_GROUPS[ENDED], wording.label, height=170),
        rates=plot(
            labels,
            {"good": [100 * (one.success_rate or 0) for one in columns]},
            lambda _, rate: stats.percent(rate / 100),
            unit="{:.0f}%".format,
        ),
        stalls=plot(labels, {"stalled": [one.stalls for one in columns]}, lambda _, count: f"{count:,.0f}"),
        durations=plot(
            labels,
            {"working": [mean / unit for mean in means]},
            lambda _, mean: wording.span(mean * unit),
            unit=lambda level: wording.span(level * unit),
        ),
        agents=[
            (agent or NAMELESS, tally, stats.spread(db, agent, period.whole.since, tally.ended))
            for agent, tally in list(agents.items())[:MOST_AGENTS]
        ],
        agent_count=len(agents),
    )
