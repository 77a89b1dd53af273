import json
import subprocess

import pytest

from taskwarden.answers import presence, raising
from taskwarden.api import Tracker
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.text.amounts import parse_amount
from taskwarden.usage import intake
from taskwarden.wake import now as waking
from tests.answers.chat.test_acting import phone as phone
from tests.answers.conftest import hooked as hooked
from tests.notify.conftest import notifier as notifier
from tests.notify.conftest import serve as serve
from tests.support import alerts, write_config
from tests.usage.rows import append, reply


@pytest.fixture
def tracker(warden, env):
    def configured(text=""):
        write_config(env, text)
        warden.settings = Settings(env)
        return Tracker(warden)

    return configured


def said(warden, type="budget"):
    return [(alert["task_id"], alert["detail"]) for alert in alerts(warden) if alert["type"] == type]


def test_one_alert_at_80_and_one_at_100_with_children_counted(database, warden, tracker):
    tracker = tracker('[budget]\nper_task = "$10"')
    parent, child = tracker.init("job", "goal"), tracker.init("part", "goal", parent="job")
    for handle, cost in ((parent, 7.9), (child, 0.1), (child, 1), (parent, 1), (child, 30)):
        handle.spend(cost_usd=cost)
    assert said(warden) == [
        ("job", "It has used $8.00 of $10 (80%). It goes on."),
        ("job", "It has used $10.00 of $10 (100%). It goes on."),
    ]
    assert raising.set_budget(warden, "job", None, "ada") == "The budget of job is now $70."
    parent.spend(cost_usd=20)
    assert said(warden)[2:] == [("job", "It has used $60.00 of $70 (85%). It goes on.")]


def test_a_jump_past_both_is_one_alert_and_old_history_is_none(warden, tracker, clock):
    tracker = tracker('[budget]\nper_task = "$1"\naction = "stop"')
    tracker.init("tokens", "goal", budget="1k tokens").spend(
        model="mine", input_tokens=400, cache_read_tokens=900
    )
    (old := tracker.init("old", "goal")).complete()
    clock.advance(3600)
    old.spend(cost_usd=5)
    assert said(warden) == [
        ("tokens", "It has used 1.3k tokens of 1,000 tokens (130%). We have no way to stop it.")
    ]


def test_a_budget_in_dollars_says_once_what_it_cannot_see(warden, tracker):
    for task_id in ("a", "b"):
        tracker().init(task_id, "goal", budget=5).spend(model="my-relay", input_tokens=10**6)
    assert ["No price is known for my-relay" in text for _, text in said(warden)] == [True]


def test_a_use_that_is_not_known_is_not_shown_as_zero(cli):
    def standing():
        budget = cli("status", "job")["budget"]
        return budget["used"], budget["percent"]

    cli("init", "job", "goal", "agent", "--budget", "5usd")
    assert standing() == (None, None)
    cli("spend", "job", "--model", "home-made", "--input-tokens", "9")
    assert standing() == (None, None)
    cli("spend", "job", "--cost-usd", "1")
    assert standing() == (1, 20)


def test_the_day_starts_afresh_in_the_users_zone(database, warden, tracker, clock):
    handle = tracker('timezone = "+08:00"\n[budget]\nper_day = 100').init("job", "goal", stale_threshold="9d")
    for seconds in (0, 7.5 * 3600, 3600, 0):  # the clock starts at 16:00 there
        clock.advance(seconds)
        handle.spend(cost_usd=45)
    assert [text for task_id, text in said(warden) if task_id == "taskwarden"] == 2 * [
        "Today's work has used $90.00 of $100 (90%)."
    ]


@pytest.mark.parametrize(
    ("usual", "far"), [([1] * 5, 10), ([0.1] * 9, 5), ([1] * 4 + [30] * 4, 300), ([1] * 4, 50)]
)
def test_with_nothing_configured_a_runaway_is_told_once_and_never_stopped(warden, tracker, usual, far):
    tracker = tracker('[budget]\naction = "stop"')
    for n, cost in enumerate(usual):
        presence.back(warden)
        (handle := tracker.init(f"earlier-{n}", "goal")).spend(cost_usd=cost)
        handle.complete()
    presence.away(warden)
    handle = tracker.init("runaway", "goal")
    handle.spend(cost_usd=far - 0.01)
    assert said(warden) == []
    handle.spend(cost_usd=0.02)
    assert handle.spend(cost_usd=500).running
    assert ["It is not stopped" in text for _, text in said(warden)] == [True]


def test_what_a_person_has_watched_or_asked_for_is_no_runaway(claude, clock):
    handle = Tracker(claude.warden).task(claude.id)
    for _ in range(3):
        claude.prompt()
        clock.advance(5)
        handle.spend(cost_usd=60)
        clock.advance(5)
    claude.prompt()
    clock.advance(700)
    handle.spend(cost_usd=10)
    assert said(claude.warden) == []
    handle.spend(cost_usd=45)
    assert "$55.00 with nobody present" in said(claude.warden)[0][1]


def test_what_a_resumed_session_spent_long_ago_is_no_runaway(claude, clock, tmp_path):
    path = tmp_path / "s1.jsonl"
    append(path, reply("old", 4_000_000, at=clock.now - 13 * 86400))
    claude.prompt(transcript_path=str(path))
    presence.away(claude.warden)
    append(path, reply("new", at=clock.advance(5)))
    intake.catch_up(claude.warden)
    assert said(claude.warden) == []
    append(path, reply("dear", 4_000_000, at=clock.advance(5)))
    intake.catch_up(claude.warden)
    assert "$60.00 with nobody present" in said(claude.warden)[0][1]


def test_each_task_that_the_day_stops_is_told_and_in_the_digest(cli, env, webhook):
    write_config(env, '[budget]\naction = "stop"\nper_day = 5')
    for name in ("one", "two"):
        cli.run(
            "run", "--id", name, "--", "sh", "-c", f"taskwarden spend {name} --cost-usd 6; exec sleep 600"
        )
    told = [body["task_id"] for body in webhook.bodies if body["type"] == "budget"]
    assert [task_id for task_id in told if task_id != "taskwarden"] == ["one", "two"]
    [project] = cli("digest")["projects"]
    assert sorted(item["task_id"] for item in project["failed"]) == ["one", "two"]


def test_run_is_ended_and_not_retried(cli, env, webhook):
    write_config(env, '[budget]\naction = "stop"')
    script = "taskwarden budget job 99; taskwarden spend job --cost-usd 3; echo try >> tries; exec sleep 600"
    done = cli.run("run", "--id", "job", "--budget", "$2", "--retries", "2", "--", "sh", "-c", script)
    assert ("Only a person" in done.stdout, "Stopped for its cost" in done.stderr, done.returncode) == (
        True,
        True,
        143,
    )
    status = cli("status", "job")
    assert (status["status"], status["result"]["cost_usd"], status["budget"]["percent"]) == (
        "cancelled",
        3,
        150,
    )
    assert (webhook.types(), webhook.bodies[0]["cost_usd"]) == (["budget"], 3)
    assert "Cost (list-price estimate): $3.00" in webhook.bodies[0]["text"]


def test_only_the_session_that_is_over_is_stopped_by_its_hook(env, hooked, tmp_path):
    write_config(env, '[budget]\nper_task = "1k tokens"\naction = "stop"')
    session, transcript = hooked(), tmp_path / "s1.jsonl"
    warden, [hook] = session.warden, session.hooks.ours_for("PreToolUse")

    def printed(session_id):
        call = {"tool_input": {"session_id": "s1"}, "tool_name": "Bash"}
        payload = json.dumps({"session_id": session_id, "hook_event_name": "PreToolUse", **call}).encode()
        return subprocess.run(
            hook["command"], shell=True, input=payload, env=session.env, capture_output=True
        ).stdout

    session.send("UserPromptSubmit", prompt="Go", transcript_path=str(transcript))
    append(transcript, reply("m1", 1000, at=warden.now()))
    warden.drain()
    intake.poll(warden)
    assert (json.loads(printed("s1"))["continue"], printed("s2")) == (False, b"")
    with pytest.raises(Refusal, match="until its budget is raised"):
        waking.wake(warden, session.id)
    assert warden.get(session.id).state == "idle"
    raising.set_budget(warden, session.id, parse_amount("1M tokens"), "ada")
    assert printed("s1") == b""


def test_a_new_day_lifts_a_stop(claude, tracker, clock, env):
    tracker = tracker('[budget]\nper_day = 1\naction = "stop"')
    claude.prompt()
    assert "over_budget" in tracker.task(claude.id).spend(cost_usd=2).links
    clock.advance(86400)
    intake.poll(claude.warden)
    assert "over_budget" not in claude.task.links


def test_a_button_raises_the_budget_once(phone):
    Tracker(phone.warden).init("job", "goal", budget="$10").spend(cost_usd=8)
    card = phone.next()
    assert phone.press(card.buttons["Raise"]) == "The budget of job is now $20."
    assert "spent" in phone.press(card.buttons["Raise"])
    assert phone.say("提高预算 50美元", card) == "The budget of job is now $50."
    assert phone.say("raise today $300") == "Today's budget is now $300."
