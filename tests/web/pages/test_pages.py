import json
import os
import re
import time
from html import unescape

import pytest

from taskwarden.config.checkouts import remember_checkout
from taskwarden.core.effects import Alert
from taskwarden.core.events import Amend, Ask, Checkpoint, End, Fault, Open, Prompt, Remark, Tick
from taskwarden.core.links import TaskLink
from taskwarden.core.questions.question import Choice, QuestionKind
from taskwarden.core.states import Status
from taskwarden.core.task import Process
from taskwarden.core.wake import attempt
from taskwarden.core.wake.schedule import WakeOptions
from taskwarden.notify import dispatch
from taskwarden.notify.addressing import Destination
from taskwarden.notify.delivery import delivery_of
from taskwarden.store import hosts
from tests.support import write_config
from tests.web import scene

PAGES = ("/", "/history", "/failures", "/trends", "/cost", "/team", "/deliveries")


def read(web, path, part="main", **params):
    """The words in one part of a page."""
    html = web.get(path, params=params or None).raise_for_status().text
    pattern = "<main.*</main>" if part == "main" else f'<section id="{part}".*?</section>'
    found = re.search(pattern, html, re.DOTALL)
    return " ".join(unescape(re.sub("<[^>]+>", " ", found[0])).split()) if found else ""


@pytest.fixture
def scanned(warden, clock):
    return lambda: hosts.update(warden.db, warden.host, seen_at=clock.now)


def test_every_page_of_a_busy_store(database, web, warden, clock):
    scene.stage(warden, clock.now, count=25)
    for path, words in {
        "/": "3 tasks need you",
        "/tasks/orders": "Stalled 8m",
        "/tasks/deploy": "registry returned 429",
        "/history": "Older",
        "/failures": "registry returned 429 after <n>",
        "/trends": "Success rate 8",
        "/team": "depends on inventory, which is missing",
        "/deliveries": "HTTP 404 from the webhook",
    }.items():
        assert words in read(web, path)
        assert read(web, path, lang="zh", days=1) != read(web, path, days=1)


def test_empty_pages_say_what_to_do(database, web):
    advice = (
        "taskwarden run",
        "taskwarden import",
        "longer period",
        "longer period",
        "taskwarden usage",
        "team init",
        "notify test",
    )
    for path, words in zip(PAGES, advice, strict=True):
        assert words in read(web, path)
    assert "Nothing needs you" in read(web, "/")


def test_trouble_comes_first_and_children_stand_below_their_parent(database, web, warden, tracker, clock):
    for task_id, parent in (("parent", None), ("silent", None), ("child", "parent"), ("asks", None)):
        clock.advance(1)
        tracker.init(task_id, f"goal-{task_id}", parent=parent)
    warden.apply(Tick("silent", clock.advance(310)), Ask("asks", clock.now, "May I push?"))
    warden.apply(Open("broken", clock.now, "goal-broken", "a"), Fault("broken", clock.now, "API Error: 500"))
    assert re.findall(r"goal-(\w+)", read(web, "/", "trouble")) == ["silent", "broken"]
    assert re.findall(r"goal-(\w+)", read(web, "/"))[0] == "asks"
    assert re.findall(r"goal-(\w+)", read(web, "/", "running")) == [
        "parent",
        "child",
        "silent",
        "asks",
        "broken",
    ]


def test_a_question_has_only_the_controls_that_can_work(web, warden, tracker, clock):
    tracker.init("t", "goal")
    at, options = clock.now, [Choice(["red", "blue"])]
    expected = {
        scene.ask(warden, "t", at, "ls"): ["allow", "deny"],
        scene.ask(warden, "t", at, "masked", hides="masked"): ["deny"],
        scene.ask(warden, "t", at, "no hook", waiter=None): [],
        scene.ask(warden, "t", at, "a dead hook", waiter=Process(1, "long ago")): [],
        scene.ask(warden, "t", at, "plan", QuestionKind.PLAN): ["allow", "write", "deny"],
        scene.ask(warden, "t", at, "which", QuestionKind.CHOICE, choices=options): [
            "choose",
            "write",
            "deny",
        ],
        scene.ask_for_a_team(warden, "t", "Which licence?"): ["write"],
    }
    html, words = web.get("/").text, read(web, "/")
    assert {key: re.findall(f"/api/questions/{key}/(\\w+)", html) for key in expected} == expected
    assert words.startswith("2 tasks need you")
    assert "A masked part" in words
    assert words.count("only in the agent") == 2
    assert "Which licence?" not in read(web, "/tasks/t")


def test_lists_show_the_request_the_place_and_the_reply(web, warden, clock):
    warden.apply(Open(scene.LONG_ID, clock.now, "the first prompt", "a", place=scene.PLACE | {"label": "qa"}))
    for prompt in ("the first prompt", "the latest request"):
        warden.apply(Prompt(scene.LONG_ID, clock.now, prompt, turn=True))
    question_id = scene.finish(warden, scene.LONG_ID, clock.advance(900), "The PR is open.")
    warden.apply(Tick(scene.LONG_ID, clock.advance(300)))
    for path in ("/", "/history", "/tasks/b9f3d2"):
        assert "the latest request" in read(web, path)
        assert f"qa · shop-api (remove-flags) · {os.uname().nodename} · pane %3" in read(web, path)
    assert "the first prompt" not in read(web, "/") + read(web, "/history")
    assert "The PR is open." in read(web, "/", "running")
    assert read(web, "/", "questions") == ""
    assert f"{question_id}/write" in web.get("/tasks/b9f3d2").text
    assert "本轮完成" in read(web, "/tasks/b9f3d2", "events", lang="zh")
    clock.advance(30 * 86400)  # nothing takes a reply any more
    assert "The PR is open." in read(web, "/tasks/b9f3d2", "reply")


def test_marking_as_seen_spares_a_failure_that_was_not_shown(database, web, tracker, clock):
    tracker.init("first", "goal-first").fail("broken")
    body = unescape(re.search('data-body="([^"]+)"', web.get("/").text)[1])
    clock.advance(1)
    tracker.init("second", "goal-second").fail("broken")
    web.post("/api/seen", content=body).raise_for_status()
    assert re.findall(r"goal-(\w+)", read(web, "/", "unseen")) == ["second"]


def test_marking_as_seen_clears_only_what_is_shown_and_the_rest_is_a_link_away(database, web, tracker):
    for letter in "abcdefgh":
        tracker.init(letter, f"goal-{letter}").fail("broken")
    assert '"/?all=1#unseen">and 3 more' in web.get("/").text
    assert re.findall(r"goal-(\w)", read(web, "/", "unseen", all=1)) == list("abcdefgh")
    body = unescape(re.search('data-body="([^"]+)"', web.get("/").text)[1])
    assert [web.post("/api/seen", content=body).json()["seen"] for _ in "12"] == [5, 0]
    assert re.findall(r"goal-(\w)", read(web, "/", "unseen")) == list("fgh")


def test_a_teams_failed_attempt_needs_nobody(database, web, warden, clock, scanned):
    opening = Open("team-a-1-00", clock(), "Try once", "coder", links={TaskLink.TEAM_TASK: "a"})
    warden.apply(opening, End(opening.task_id, clock(), Status.FAILED))
    assert "Try once" not in web.get("/").text
    assert "Try once" in web.get("/history").text


def test_a_run_that_a_budget_ended_needs_a_person(database, web, warden, clock):
    for task_id, supervised in (("run", True), ("session", False)):
        warden.apply(
            Open(task_id, clock.now, f"goal-{task_id}", "a", supervised=supervised),
            Amend(task_id, clock.now, links={"over_budget": "Stopped"}),
            End(task_id, clock.now, "cancelled", "It spent $21 of $20" * supervised),
        )
    assert "1 task needs you" in read(web, "/")
    assert "Over budget goal-run It spent $21 of $20" in read(web, "/", "unseen")


def test_a_killed_command_and_its_alert_name_the_same_cause(web, cli, clock, webhook):
    scripts = {
        "Killed by SIGKILL": "echo retrying after error 429; echo training; kill -9 $$",
        "KeyError: user_id": "echo E KeyError: user_id; echo uploading report: 0 errors; exit 1",
    }
    for script in scripts.values():
        cli.run("run", "--goal", "job", "--", "sh", "-c", script)
    clock.now = time.time()
    digest = json.dumps(cli("digest"))
    assert "uploading" not in digest
    for cause in scripts:
        assert f"job {cause}" in read(web, "/", "unseen")
        assert cause in digest
        assert f"Cause: {cause}\\n" in json.dumps(webhook.bodies)


def test_a_run_that_timed_out_says_what_to_do_and_labels_its_output(web, cli, clock):
    cli.run("run", "--id", "t", "--timeout", "0.5", "--", "sh", "-c", "echo step one; exec sleep 60")
    clock.now = time.time()
    result = read(web, "/tasks/t", "result")
    assert "Its command has been ended. Run it again" in result
    assert result.endswith("Its last output: step one")
    assert "Result Timed out" in read(web, "/tasks/t", "events", kind="alert")


def test_the_alerts_of_a_task_include_a_bad_ending_and_no_good_one(database, web, tracker):
    tracker.init("bad", "goal", steps=["build", "push"]).fail("disk full")
    tracker.init("good", "goal").complete('{"status":"failed"}')
    assert "Failed · disk full" in read(web, "/tasks/bad", "events", kind="alert")
    assert "None of this kind" in read(web, "/tasks/good", "events", kind="alert")
    assert "build ended here push" in read(web, "/tasks/bad", "steps")


def test_a_repeated_wake_up_was_asked_for_by_nobody(web, warden, tracker, clock):
    tracker.init("t", "goal")
    warden.apply(attempt.WakeNow("t", clock.now), attempt.WakeClaimed("t", clock.now, 1))
    warden.apply(Tick("t", clock.advance(121)))
    assert re.search("Attempt 2: the agent has not gone on.*Somebody asked", events := read(web, "/tasks/t"))
    assert events.count("Somebody asked") == 1


def test_waking_a_task_that_timed_out_shows_in_its_lane(web, warden, tracker, env, clock):
    write_config(env, '[wake.commands]\nbell = ["true"]\n')
    task = tracker.init("t", "goal")
    warden.apply(WakeOptions("t", clock.now, "command:bell"))
    task.timeout()
    web.post("/api/tasks/t/wake").raise_for_status()
    assert "Wakes Wake sent" in read(web, "/tasks/t")


def test_newer_and_older_go_one_page_at_a_time(web, warden, clock):
    with warden.ledger() as ledger:
        ledger.apply(Open("t", clock.now, "goal", "a"))
        for n in range(120):
            ledger.apply(Checkpoint("t", clock.now, f"step {n}", "done"))
            ledger.apply(Remark("t", clock.now, "between"))

    def follow(query, name):
        html = web.get(f"/tasks/t{query}").text
        return unescape(re.search(f'href="([^"]*)">(← )?{name}', html)[1])

    first = "?kind=checkpoint"
    third = follow(second := follow(first, "Older"), "Older")
    assert (follow(third, "Newer"), follow(second, "Newer")) == (second, first)


def test_deliveries_are_in_plain_words_and_lead_only_to_pages_that_exist(
    web, warden, tracker, clock, tmp_path
):
    tracker.init("t", "deploy").fail("broken")
    with warden.ledger() as ledger:
        ledger.announce(Alert("team_blocked", "t", "a card", "a", clock.now))
        ledger.announce(Alert("digest", "taskwarden", "", "", clock.now))
    outbox = warden.outbox
    for row in outbox.select("lane = 'people'", ()):
        outbox.finish(row)
        dispatch.queue(outbox, Destination("webhook"), delivery_of(row))
    (sent,) = outbox.select("lane = 'webhook' AND type = 'failed'", ())
    outbox.finish(sent)
    warden.db.execute("UPDATE outbox SET error = 'refused' WHERE lane = 'webhook' AND type = 'team_blocked'")
    assert "Sent deploy Message: Task failed via webhook" in read(web, "/deliveries", status="sent")
    assert "Retrying a card Message: Team task blocked" in read(web, "/deliveries", status="failed")
    links = re.findall('<a class="goal clip" href="(.*?)">(.*?)<', web.get("/deliveries").text)
    assert sorted(links) == [("/tasks/t", "deploy"), ("/team#task-t", "a card")]
    for name, title in (("one", "another team's card"), ("two", "a card")):
        (folder := tmp_path / name / ".agent-coordination" / "tasks").mkdir(parents=True)
        (folder / "task-t.json").write_text(json.dumps({"task_id": "t", "title": title, "status": "blocked"}))
        remember_checkout(warden.settings, tmp_path / name)
    assert 'href="/team?checkout=2#task-t"' in web.get("/deliveries").text
    assert re.search('id="task-t".*>a card<', web.get("/team?checkout=2").text, re.DOTALL)


def test_a_change_to_the_settings_holds_at_once_and_a_mistake_is_shown(web, tracker, env):
    tracker.init("t", "goal")
    assert "No channel yet" in read(web, "/deliveries")
    write_config(env, 'timezone = "+08:00"\n[notify.webhook]\nurl = "http://127.0.0.1:9/"\n')
    assert "webhook Unused" in read(web, "/deliveries", "channels")
    assert "Started 2027-01-15 16:00:00" in read(web, "/tasks/t")
    write_config(env, 'timezone = "+08:00"\nlinger = "soon"\n')
    web.get("/")  # it may be half written
    assert re.search("has not been taken up.*linger.*Started 2027-01-15 16:00:00", read(web, "/tasks/t"))


def test_it_never_says_that_all_is_well_while_nobody_watches(database, web, tracker, clock, scanned):
    tracker.init("t", "goal")
    assert "Nobody is watching" in read(web, "/")
    scanned()
    assert "Nothing needs you" in read(web, "/")
    clock.advance(61)
    assert "taskwarden watch" in read(web, "/")


def test_an_alert_that_reached_nobody_is_news_for_a_day(web, warden, tracker, clock):
    tracker.init("t", "goal").fail("broken")
    web.post("/api/seen")
    assert "Nothing needs you" in read(web, "/")
    clock.advance(90)
    assert "has waited 1m 30s" in read(web, "/")
    (row,) = warden.outbox.select("lane = 'people'", ())
    warden.outbox.finish(row, "failed", "no recipient")
    assert "1 alert reached nobody" in read(web, "/")
    clock.advance(86401)
    assert "Nothing needs you" in read(web, "/")


def test_wake_is_offered_only_where_it_can_work(web, warden, tracker, clock):
    tracker.init("unreachable", "goal")
    for task_id in ("session", "asking", "ended"):
        warden.apply(Open(task_id, clock.now, "goal", "claude-code", links=scene.SESSION))
    warden.apply(Ask("asking", clock.now, "May I?"))
    tracker.task("ended").complete()
    ids = ("unreachable", "session", "asking", "ended")
    assert [task_id for task_id in ids if '/wake"' in web.get(f"/tasks/{task_id}").text] == ["session"]
    assert "is not woken" in web.post("/api/tasks/unreachable/wake").json()["error"]


def test_a_search_leads_to_the_event_in_a_long_history(database, web, tracker):
    task = tracker.init("t", "goal")
    for n in range(60):
        task.tool_call("Bash", {"command": f"step {n}"}, result="the needle" if n == 3 else "hay")
    assert "the needle" not in read(web, "/tasks/t")
    link = re.search('href="(/tasks/t[^"#]*)', web.get("/history", params={"q": "NEEDLE"}).text)[1]
    assert re.search("<details open>.*the needle", web.get(link).text, re.DOTALL)


def test_a_damaged_row_spoils_no_other(database, web, warden, tracker, clock):
    for task_id in ("good", "bad", "worse"):
        tracker.init(task_id, f"shared goal {task_id}")
        warden.apply(Tick(task_id, clock.advance(301)))
    tracker.task("worse").fail("broken")
    warden.db.execute("UPDATE tasks SET body = '{' WHERE id <> 'good'")
    warden.db.execute("UPDATE events SET data = '{'")
    warden.db.execute("UPDATE outbox SET payload = '{}'")
    for path in (*PAGES, "/tasks/good", "/metrics", "/api/tasks"):
        assert web.get(path).status_code == 200, path
    assert "shared goal good" in read(web, "/", "trouble")
    assert web.get("/tasks/bad").status_code == 400


def test_the_reasons_for_holding_a_team_task_come_in_chinese(web, warden, tmp_path):
    (folder := tmp_path / ".agent-coordination" / "tasks").mkdir(parents=True)
    cards = {
        "1": {"depends_on": ["0", "2"]},
        "2": {"status": "cancelled"},
        "3": {"depends_on": ["4"]},
        "4": {"depends_on": ["3"]},
        "5": {"depends_on": ["3"]},
        "6": {"scheduled_at": "2099-01-01T00:00:00Z"},
        "7": {"depends_on": ["6"]},
        "8": {"status": "blocked", "result": {"error": "缺少密钥"}},
        "9": {"depends_on": ["8"]},
    }
    for name, card in cards.items():
        card = {"task_id": name, "title": "任务", "status": "pending"} | card
        (folder / f"task-{name}.json").write_text(json.dumps(card))
    remember_checkout(warden.settings, tmp_path)
    reasons = re.findall('<p class="why">(.*?)</p>', web.get("/team?lang=zh").text)
    assert len(reasons) == 8
    assert not re.search("[a-z]{3}", " ".join(reasons))


@pytest.fixture
def chinese_settings(env):
    write_config(env, 'language = "zh"\n')


def test_the_browser_chooses_the_language(web):
    assert "一切正常" in web.get("/", headers={"accept-language": "zh-CN,zh;q=0.9"}).text


def test_the_setting_beats_the_browser_and_the_reader_beats_both(chinese_settings, web):
    assert "一切正常" in web.get("/", headers={"accept-language": "en"}).text
    assert "Nothing needs you" in web.get("/", headers={"cookie": "taskwarden_language=en"}).text
