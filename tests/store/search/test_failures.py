import statistics

import pytest

from taskwarden.api import Tracker
from taskwarden.core.events import Alive, End, Open, Tick
from taskwarden.formats import search_replies
from taskwarden.store import stats
from taskwarden.store.search.selection import Selection
from taskwarden.warden import Warden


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
    space = search_replies.failures(warden.db, None, "", 0)["causes"][0]
    assert (space["later_success"], space["similar_success"]["task_id"]) == (None, "fixed")
    assert search_replies.failures(warden.db, None, "PUS", 0)["total_failed_tasks"] == 3
    assert search_replies.failures(warden.db, None, "", warden.now())["total_failed_tasks"] == 0


def causes(warden):
    return search_replies.failures(warden.db, None, "", 0)["causes"]


def test_every_task_of_a_cause_is_examined_for_a_later_success(warden, past):
    for n in range(19):
        past(f"failed-{n}", f"load shard {n}", error="disk full")
    for n in range(16):
        past(f"again-{n}", f"load shard {n}")
    (cause,) = causes(warden)
    assert (cause["later_succeeded"], cause["later_success"]["task_id"]) == (16, "again-15")
    assert Selection(made_good=True).ids(warden.db) == {f"failed-{n}" for n in range(16)}


def test_other_work_is_never_a_later_success(database, warden, clock):
    main = {"project": "shop", "checkout": "/a/shop", "branch": "main"}
    pairs = [
        ("Create the production database backup", "Delete the production database", main),
        ("修复登录页面的错误", "修复支付页面的错误", main),
        ("make test", "make test", main | {"branch": "fix"}),
        ("make lint", "make lint", main | {"checkout": "/b/shop"}),
    ]
    for n, (failed, completed, place) in enumerate(pairs):
        for task_id, goal, status, own in (
            (f"earlier-{n}", failed, "completed", main),
            (f"failed-{n}", failed, "failed", main),
            (f"other-{n}", completed, "completed", place),
        ):
            warden.apply(
                Open(task_id, clock.now, goal, "a", place=own), End(task_id, clock.advance(1), status)
            )
    (cause,) = causes(warden)
    assert (cause["later_succeeded"], cause["later_success"]) == (0, None)
    assert cause["similar_success"]["task_id"] == "other-3"


def test_one_command_in_another_folder_is_other_work(cli, tmp_path, monkeypatch):
    for folder, ending in (("a/app", "fail"), ("b/app", "complete"), ("a/app", "complete")):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        warden = Warden()
        monkeypatch.chdir(tmp_path / folder)
        getattr(Tracker(warden).init(f"{folder[0]}-{ending}", "make test", "sh"), ending)("broken")
        warden.close()
        assert cli("failures")["causes"][0]["later_succeeded"] == ((folder, ending) == ("a/app", "complete"))


def test_the_lists_say_how_many_groups_they_leave_out(warden, past):
    for letter in "abcdefghijkl":
        past(letter, "goal", error=f"{letter} is broken", step=letter if letter < "l" else "a")
    answer = search_replies.failures(warden.db, None, "", 0)
    assert (len(answer["causes"]), answer["more_causes"], answer["more_patterns"]) == (10, 2, 1)


def test_causes_that_an_earlier_release_stored_are_found_anew(warden, past):
    for status in (401, 500, 500):
        past(f"t{warden.now()}", "goal", error=f"HTTP {status}")
    warden.db.execute("UPDATE digests SET cause = 'HTTP <n>'")
    assert [(one["cause"], one["count"]) for one in causes(warden)] == [("HTTP 500", 2), ("HTTP 401", 1)]


def test_a_time_limit_is_told_apart_from_a_silence(warden, tracker, clock):
    tracker.init("silent", "goal").timeout()
    tracker.init("slow", "goal")
    warden.apply(End("slow", clock.now, "timeout", "Ended at its time limit\nerror: noise", overran=True))
    assert {one["cause"] for one in causes(warden)} == {"timed out", "timed out: Ended at its time limit"}


def test_a_stall_counts_when_it_happened_and_a_busy_silence_is_none(warden, tracker, clock):
    task, start = tracker.init("t", "goal", "agent", timeout=1000), clock.now
    warden.apply(Tick("t", clock.advance(301)))
    task.beat()
    for _ in range(12):
        warden.apply(Alive("t", clock.advance(200), "busy"))
    assert len(warden.outbox.select("lane = 'people' AND type = 'stale'", ())) == 2
    task.complete()
    assert Selection().stalls(warden.db) == [("t", "agent", start + 301)]
    assert [search_replies.stats(warden.db, start + since)["stalls"] for since in (301, 302)] == [1, 0]


@pytest.mark.parametrize(
    ("share", "shown"), [(2 / 3, 67), (0.125, 13), (0.999, 99), (0.001, 1), (0, 0), (1, 100)]
)
def test_a_percentage_is_rounded_but_never_to_none_or_all(share, shown):
    assert stats.percent(share) == f"{shown}%"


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
