import random
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.core.effects import HistoryLine
from taskwarden.core.events import Activity, Checkpoint, End, Open, Pause, Resume, Tick, ToolCall, Wait
from taskwarden.core.wake.schedule import Heartbeat
from taskwarden.store import history
from taskwarden.web.pages import graph
from taskwarden.web.pages.charts import plot
from taskwarden.web.pages.timeline import SLOTS, Timeline


@pytest.fixture
def timeline(warden):
    def after(*events, now=2000):
        task = warden.apply(Open("t", 1000, "goal", "agent", ("plan", "build", "test")), *events)
        return Timeline(task, history.outline(warden.db, "t"), now)

    return after


@pytest.mark.parametrize(
    ("events", "silences"),
    [
        ([Activity("t", 1200), Activity("t", 1400)], []),
        ([Activity("t", 1100), Tick("t", 1450), Activity("t", 1500)], [(1100, 1500, "stalled")]),
        ([Tick("t", 1350)], [(1000, 2000, "stalled")]),
        ([Tick("t", 1350), Tick("t", 1700)], [(1000, 1700, "stalled")]),
        ([Activity("t", 1100), Tick("t", 1900)], [(1100, 1900, "stalled")]),
        ([Wait("t", 1100, "CI"), ToolCall("t", 1800, "Bash")], [(1100, 1800, "waiting")]),
        ([Heartbeat("t", 1100, "waiting", 5000)], [(1100, 2000, "waiting")]),
        ([Pause("t", 1100), ToolCall("t", 1200, "Bash"), Resume("t", 1300)], [(1100, 1300, "paused")]),
    ],
)
def test_silences(timeline, events, silences):
    assert [stretch[:3] for stretch in timeline(*events).silences()] == silences


def test_time_goes_to_the_steps_and_the_last_to_the_one_that_failed(timeline):
    found = timeline(Checkpoint("t", 1200, "1", "done"), End("t", 1500, "failed", "broken", "build"))
    assert found.steps() == [(1000, 1200, "plan", "completed"), (1200, 1500, "build", "failed")]
    assert found.alerts() == [(1500, "failed")]


@pytest.mark.parametrize(
    ("events", "named", "step"),
    [
        ([], "", "plan"),
        ([Checkpoint("t", 1200, "1", "done")], "", "build"),
        ([Checkpoint("t", 1100, "test", "running"), Checkpoint("t", 1200, "plan", "done")], "", "test"),
        ([Checkpoint("t", 1200, "plan", "done")], "deploy", None),
    ],
)
def test_the_step_that_was_under_way_is_marked_though_nobody_named_it(timeline, events, named, step):
    found = timeline(*events, End("t", 1500, "failed", "broken", named))
    assert [one.name for one in found.steps() if one.tone == "failed"] == [step] * bool(step)


def test_failed_calls_are_counted(database, timeline):
    found = timeline(ToolCall("t", 1100, "Bash", error=True), ToolCall("t", 1100, "Bash", {"error": True}))
    assert [(burst.calls, burst.errors) for burst in found.bursts()] == [(2, 1)]


def test_a_long_history_draws_no_more_than_a_short_one(timeline):
    chance = random.Random(1)
    kinds = ("tool_call", "checkpoint", "alert", "wake", "wait")
    records = [
        HistoryLine(chance.uniform(1000, 2000), chance.choice(kinds), {"step": n, "status": "done"})
        for n in range(10_000)
    ]
    found = Timeline(timeline().task, records, 2000)
    for lane in (found.steps(), found.bursts(), found.silences(), found.alerts(), found.wakes()):
        assert 0 < len(lane) <= SLOTS
    assert sum(burst.calls for burst in found.bursts()) == sum(r.kind == "tool_call" for r in records)


names = st.sampled_from("abcdefgh")


@given(st.dictionaries(names, st.lists(names, max_size=4)))
def test_no_two_cards_share_a_place_even_in_a_cycle(needs):
    laid = graph.lay_out(needs)
    assert laid.places.keys() == needs.keys()
    assert all(one != other for one, other in combinations(laid.places.values(), 2))


@given(st.dictionaries(names, st.lists(names, max_size=4)))
def test_a_card_stands_to_the_right_of_what_it_waits_for(needs):
    needs = {
        node: [other for other in before if other < node and other in needs] for node, before in needs.items()
    }
    places = graph.lay_out(needs).places
    assert all(places[other][0] < places[node][0] for node in needs for other in needs[node])


@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=40))
def test_columns_fit_their_chart(values):
    chart = plot(["day"] * len(values), {"a": values, "b": values[::-1]}, lambda name, value: name)
    assert all(0 <= y <= chart.height for column in chart.columns for _, y, _ in column.parts)
