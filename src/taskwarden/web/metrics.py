"""Prometheus metrics. Every label has a bounded set of values, so no agent can swell the series."""

import math
from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.responses import Response

from taskwarden.core.states import STATUSES, State
from taskwarden.store import stats
from taskwarden.store.overview import running_by_state
from taskwarden.store.search.index import DURATION_BUCKETS
from taskwarden.warden import Warden
from taskwarden.web import counters
from taskwarden.web.health import check
from taskwarden.web.incoming import Incoming


class _Store(Collector):
    def __init__(self, warden: Warden) -> None:
        self._warden = warden

    def collect(self) -> Iterator[Metric]:
        db, now = self._warden.db, self._warden.now()
        running, totals, health = running_by_state(db), stats.totals(db), check(self._warden)

        states = GaugeMetricFamily("taskwarden_tasks", "Running tasks, by state.", labels=["state"])
        for state in State:
            states.add_metric([state], running.get(state, 0))
        yield states
        ended = CounterMetricFamily("taskwarden_tasks_ended", "Endings, by status.", labels=["status"])
        for status in STATUSES[1:]:
            ended.add_metric([status], totals.endings[status])
        yield ended
        yield CounterMetricFamily("taskwarden_stalls", "Times that a task has stalled.", totals.stalls)
        bounds = [*(str(float(bound)) for bound in DURATION_BUCKETS), "+Inf"]
        yield HistogramMetricFamily(
            "taskwarden_task_duration_seconds",
            "How long tasks took.",
            list(zip(bounds, accumulate(totals.buckets), strict=True)),
            totals.seconds,
        )
        scan_age = math.inf if health.scanned_at is None else max(now - health.scanned_at, 0)
        for name, about, value in (
            ("outbox_backlog", "Messages that wait to be delivered.", health.pending),
            ("outbox_oldest_age_seconds", "How long the oldest of them has waited.", health.waited),
            ("alerts_lost", "Alerts of the last 24 hours that reached nobody.", health.lost_alerts),
            ("last_scan_age_seconds", "Time since this host last judged its tasks.", scan_age),
            ("unwatched", "Whether tasks run on this host with no scan in a minute.", health.unwatched),
            ("daemon_up", "Whether a daemon runs on this host.", health.daemon),
            ("hosts_lost", "Hosts with running tasks that have gone silent.", len(health.lost_hosts)),
        ):
            yield GaugeMetricFamily(f"taskwarden_{name}", about, value)
        yield from self._spend()

    def _spend(self) -> Iterator[Metric]:
        tokens = CounterMetricFamily("taskwarden_tokens", "Tokens used.", labels=["agent", "model", "kind"])
        cost = CounterMetricFamily(
            "taskwarden_estimated_cost_usd", "Cost at list prices, in US dollars.", labels=["agent", "model"]
        )
        for agent, model, kind, _, value in counters.read(self._warden):
            if kind == counters.COST:
                cost.add_metric([agent, model], value)
            else:
                tokens.add_metric([agent, model, kind], value)
        yield from (tokens, cost)


def page(incoming: Incoming) -> Response:
    return Response(generate_latest(_Store(incoming.warden)), media_type="text/plain; version=0.0.4")
