"""The page of what was spent, by day and project."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from starlette.responses import Response

from taskwarden.messages import dashboard as messages
from taskwarden.messages.words import Words
from taskwarden.text import amounts
from taskwarden.text.clean import line
from taskwarden.text.since import start_of_day
from taskwarden.usage import totals
from taskwarden.usage.calls import UNKNOWN_MODEL
from taskwarden.usage.totals import Spend
from taskwarden.web import spending
from taskwarden.web.incoming import Incoming
from taskwarden.web.pages.charts import Plot, plot
from taskwarden.web.render import render, wording_for

K = TypeVar("K")
MOST_ROWS = 30
# More colours than these cannot be told apart in a column a few pixels wide.
_HUES = ("hue-1", "hue-2", "hue-3", "hue-4", "hue-5")
_REST = "plain"


def page(incoming: Incoming) -> Response:
    warden, wording, days = incoming.warden, wording_for(incoming), incoming.number("days", 30, 366)
    starts = [start_of_day(wording.now, wording.zone, back) for back in reversed(range(days))]
    dates = [wording.clock(start, "%F") for start in starts]
    found = totals.grouped(warden.db, ("day", "project", "model"), starts[0], wording.zone).items()
    projects = totals.dearest_first(_summed((project, spend) for (_, project, _), spend in found))
    total = totals.combined(spend for _, spend in projects)
    in_tokens = incoming.choice("unit", ("cost", "tokens")) == "tokens" or total.cost_usd is None
    ranked = sorted(projects, key=lambda item: -item[1].tokens) if in_tokens else projects
    hues = {project: hue for (project, _), hue in zip(ranked, _HUES, strict=False)}
    names = {hue: line(project, 40) or wording.say(messages.NO_PROJECT) for project, hue in hues.items()}
    if len(projects) > len(hues):
        names[_REST] = wording.say(messages.OTHER_PROJECTS)
    cells = _summed(((day, hues.get(project, _REST)), spend) for (day, project, _), spend in found)
    unknown = wording.say(Words("unknown"))
    return render(
        incoming,
        "cost.html",
        days=days,
        today=spending.today(warden),
        total=total,
        in_tokens=in_tokens,
        chart=_chart(dates, names, cells, in_tokens),
        names=names,
        cells=cells,
        by_day=_summed((day, spend) for (day, _), spend in cells.items()),
        projects=projects,
        models=totals.dearest_first(
            _summed((unknown if model == UNKNOWN_MODEL else model, spend) for (_, _, model), spend in found)
        ),
        most_rows=MOST_ROWS,
    )


def _summed(parts: Iterable[tuple[K, Spend]]) -> dict[K, Spend]:
    groups: dict[K, list[Spend]] = {}
    for key, spend in parts:
        groups.setdefault(key, []).append(spend)
    return {key: totals.combined(group) for key, group in groups.items()}


def _chart(
    dates: list[str], names: Mapping[str, str], cells: Mapping[tuple[str, str], Spend], in_tokens: bool
) -> Plot:
    def size(spend: Spend) -> float:
        """In cents, since an axis has whole steps."""
        return spend.tokens if in_tokens else 100 * (spend.cost_usd or 0)

    def words(value: float) -> str:
        return amounts.tokens(value) if in_tokens else amounts.dollars(value / 100)

    drawn = plot(
        [date[5:] for date in dates],
        {hue: [size(cells.get((date, hue), Spend())) for date in dates] for hue in names},
        lambda hue, value: f"{names[hue]} {words(value)}",
        unit=lambda level: words(level).removesuffix(" tokens").removesuffix(".00"),
        height=190,
    )
    # A day's column is too short if some of its use has no price, or was reported as a cost alone.
    short = {day for (day, _), spend in cells.items() if (not spend.tokens if in_tokens else spend.unpriced)}
    columns = [one._replace(short=date in short) for date, one in zip(dates, drawn.columns, strict=True)]
    return drawn._replace(columns=columns)
