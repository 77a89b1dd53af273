import statistics

from taskwarden.core.events import Tick
from taskwarden.formats import search_replies
from taskwarden.store import stats


def test_failures_are_grouped_by_step_and_by_cause(warden, past, tracker):
    past("early", "deploy api to staging")
    past(
        "a",
        "deploy api to staging",
        error="no space on /var/lib/a1 after 30s",
        step="2",
        steps=["build", "push"],
    )
    past("b", "deploy web", agent="ops", error="No space on /tmp/x after 7s", step="push")
    past("c", "write the report", error="permission denied", step="push")
    tracker.init("d", "crawl the site").timeout()
    tracker.init("e", "never mind").cancel()
    answer = search_replies.failures(warden.db, None, "", 0)
    assert (answer["total_failed_tasks"], answer["timeouts"]) == (4, 1)
    assert [(p["step"], p["count"]) for p in answer["patterns"]] == [("push", 3), ("unknown", 1)]
    assert [example["task_id"] for example in answer["patterns"][0]["examples"]] == ["c", "b", "a"]
    space, timed_out, _ = answer["causes"]
    assert (space["cause"], space["agents"]) == ("No space on <path> after <n>", {"coder": 1, "ops": 1})
    assert space["last_seen"] == space["examples"][0]["at"]
    assert timed_out["cause"] == "timed out"
    assert space["later_success"] is None

    past("fixed", "deploy the api to staging")
    assert search_replies.failures(warden.db, None, "", 0)["causes"][0]["later_success"]["task_id"] == "fixed"
    assert search_replies.failures(warden.db, None, "PUS", 0)["total_failed_tasks"] == 3
    assert search_replies.failures(warden.db, None, "", warden.now())["total_failed_tasks"] == 0


def test_a_timeout_that_was_proved_wrong_is_no_failure(warden, tracker):
    task = tracker.init("t", "slow")
    task.timeout()
    task.complete()
    assert search_replies.failures(warden.db, None, "", 0)["total_failed_tasks"] == 0


def test_stats_by_agent(warden, past, tracker, clock):
    durations = [1, 2, 3, 4, 5, 6, 7, 8, 20, 100]
    for n, seconds in enumerate(durations):
        past(f"t{n}", "goal", seconds=seconds, error="no" if n < 2 else None)
    tracker.init("gone", "goal", "ops").cancel()
    tracker.init("stuck", "goal", "ops")
    warden.apply(Tick("stuck", clock.advance(301)))
    answer = search_replies.stats(warden.db, 0)
    coder, ops = answer["agents"]
    assert (coder["success_rate"], coder["failed"], coder["p90_seconds"]) == (0.8, 2, 20)
    assert (coder["median_seconds"], coder["mean_seconds"]) == (statistics.median(durations), 15.6)
    assert (ops["success_rate"], ops["running"], ops["cancelled"], ops["stalls"]) == (None, 1, 1, 1)
    assert (answer["total"], answer["stalls"], answer["success_rate"]) == (12, 1, 0.8)
    assert stats.agents(warden.db, 10) == ["coder", "ops"]


def test_totals_never_fall(warden, tracker, clock):
    task = tracker.init("t", "slow")
    seen = []
    for act in (
        lambda: warden.apply(Tick("t", clock())),
        task.timeout,
        task.beat,
        task.complete,
        task.complete,
        lambda: tracker.cleanup(0),
    ):
        clock.advance(400)
        act()
        totals = stats.totals(warden.db)
        seen.append((totals.endings.total(), totals.stalls))
    assert seen == [(0, 1), (1, 1), (1, 1), (2, 1), (2, 1), (2, 1)]


def test_the_commands_on_an_empty_store(cli):
    assert cli("failures", "--step-type", "x")["patterns"] == []
    assert cli("stats", "--since", "7d")["agents"] == []
