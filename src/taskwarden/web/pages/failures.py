"""The page of what keeps going wrong."""

from starlette.responses import Response

from taskwarden.core.states import Status
from taskwarden.store.search import failures
from taskwarden.store.search.selection import NAMELESS, UNSUCCESSFUL
from taskwarden.store.stats import Tally
from taskwarden.web.incoming import Incoming
from taskwarden.web.pages.charts import counts_plot
from taskwarden.web.pages.periods import Period
from taskwarden.web.render import render, wording_for

MOST_SHOWN = 1000
_ENDINGS = (Status.FAILED, Status.TIMEOUT)


def page(incoming: Incoming) -> Response:
    db, wording = incoming.warden.db, wording_for(incoming)
    period, most = Period(incoming, wording), incoming.number("top", failures.MOST_PATTERNS, MOST_SHOWN)
    among = period.whole._replace(status=UNSUCCESSFUL, step=incoming.text("step"))
    found, columns = failures.failures(db, among), [Tally() for _ in period.parts]
    for failure in found:
        columns[period.part_at(failure.at)].counts[failure.status] += 1
    causes = failures.patterns(found, "cause")
    return render(
        incoming,
        "failures.html",
        period=period,
        among=among,
        total=len(found),
        columns=columns,
        over_time=counts_plot(period.labels, columns, _ENDINGS, wording.label, height=100),
        causes=failures.explain(db, among, causes[:most]),
        cause_count=len(causes),
        steps=failures.patterns(found, "step"),
        nameless=NAMELESS,
        most=most,
        next_most=min(most + 50, MOST_SHOWN),
    )
