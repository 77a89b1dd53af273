"""A figure is what the commands say, and leads to exactly the tasks that it counts."""

import random
import re
from datetime import datetime
from html import unescape
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

import pytest

from taskwarden.core.events import Activity, End, Open, Tick
from taskwarden.web.pages import history
from tests.support import write_config
from tests.web.pages.test_pages import read

STEPS = ("test", "Test", "integration test", "fetch latest", "测试", "集成测试", "Étape", "étape", "")
ERRORS = ("HTTP 401", "http 401", "HTTP 500 & more", "Exit code 2", "磁盘已满")


def figures(web, path, part="main", **params):
    """The text and the address of each."""
    html = web.get(path, params=params).raise_for_status().text
    html = re.search(f'id="{part}".*?</(section|details)>' if part != "main" else "<main.*", html, re.DOTALL)[
        0
    ]
    return [
        (text, unescape(href)) for href, text in re.findall('<a class="figure.*?href="(.*?)">(.*?)</a>', html)
    ]


def listed(web, address):
    return set(
        re.findall('<a class="goal clip" href="/tasks/(.*?)"', web.get(address).raise_for_status().text)
    )


def invent(warden, chance, now, midnights):
    """Returns what is true of each task. Many end or stall within a moment of where two days meet."""
    facts = {}
    with warden.ledger() as ledger:
        for n in range(36):
            edge = chance.choice([*midnights, now - 86400, now - chance.uniform(10, 5 * 86400)])
            at, task_id = edge + chance.choice([-301, -1, -0.25, 0, 1]), f"t{n}"
            stalls = [at - 300 + 2000 * back for back in range(-chance.choice([0, 0, 1, 2]) + 1, 1)]
            agent, goal = chance.choice(["codex", "小助手", ""]), f"goal {chance.randrange(6)}"
            ledger.apply(Open(task_id, at - 3000, goal, agent, stale_after=10, timeout_after=1e7, muted=True))
            for stalled_at in stalls:
                ledger.apply(Tick(task_id, stalled_at))
                ledger.apply(Activity(task_id, stalled_at + 1))
            status = chance.choice(
                ["running", "completed", "completed", "failed", "failed", "timeout", "cancelled"]
            )
            step, error = chance.choice(STEPS), chance.choice(ERRORS)
            if status != "running":
                ledger.apply(End(task_id, at, status, error, step))
            cause = error if status == "failed" else "timed out"
            facts[task_id] = (
                status,
                agent,
                now if status == "running" else at,
                stalls,
                step or "unknown",
                cause,
                goal,
            )
    return facts


def expected(facts, address, zone):
    """The tasks that an address asks for, each with its weight in the figure. The store has no say."""
    asked = dict(parse_qsl(urlsplit(address).query))
    bad = ("failed", "timeout")
    groups = {"unsuccessful": bad, "judged": ("completed", *bad), "ended": ("completed", "cancelled", *bad)}

    def within(at):
        day = datetime.fromtimestamp(at, zone).date().isoformat()
        by_day = asked.get("from", day) <= day <= asked.get("to", day)
        return by_day and float(asked.get("since", 0)) <= at < float(asked.get("until", "inf"))

    found = {}
    for task_id, (status, agent, at, stalls, step, cause, goal) in facts.items():
        wanted = asked.get("status", status)
        fits = status in groups.get(wanted, [wanted]) and asked.get("agent", agent).strip() == agent
        fits &= [asked.get("step", step).lower(), asked.get("cause", cause).lower()] == [
            step.lower(),
            cause.lower(),
        ]
        if "made_good" in asked:
            fits &= any(one[0] == "completed" and one[2] > at and one[6] == goal for one in facts.values())
        if weight := fits * sum(map(within, stalls if "stalled" in asked else [at])):
            found[task_id] = weight
    return found


@pytest.mark.parametrize(
    ("zone", "now", "days"),
    [
        ("Asia/Shanghai", "2027-01-15T00:10", 3),
        ("America/New_York", "2027-03-15T09:30", 4),  # the clocks have just changed
        ("Asia/Kathmandu", "2027-01-15T13:20", 1),
    ],
)
def test_each_figure_leads_to_exactly_its_tasks(
    database, web, warden, env, clock, monkeypatch, zone, now, days
):
    monkeypatch.setattr(history, "PAGE", 100)
    write_config(env, f'timezone = "{zone}"\n')
    moment = datetime.fromisoformat(now).replace(tzinfo=ZoneInfo(zone))
    clock.now = moment.timestamp() + 0.123
    midnights = [moment.replace(day=day, hour=0, minute=0).timestamp() for day in (12, 13, 14, 15)]
    facts = invent(warden, random.Random(zone), clock.now, midnights)
    found = {one for path in ("/", "/failures", "/trends") for one in figures(web, path, days=days)}
    assert len(found) > 40
    lists = {address: listed(web, address) for address in {address for _, address in found}}
    for text, address in found:
        tasks = expected(facts, address, moment.tzinfo)
        assert lists[address] == tasks.keys(), address
        if count := re.fullmatch(r"(?:.*×)?(\d+)( [a-z].*)?", text):
            assert int(count[1]) == sum(tasks.values()), address
        elif text.endswith("%"):
            completed = sum(facts[task_id][0] == "completed" for task_id in tasks)
            assert abs(int(text[:-1]) - 100 * completed / len(tasks)) <= 0.5, address

    since = 86400 if days == 1 else clock.now - midnights[-days]
    stats, failures = (
        web.get(f"/api/{name}", params={"since": since}).json() for name in ("stats", "failures")
    )
    ended, rate, stalls, _ = (text for text, _ in figures(web, "/trends", days=days)[:4])
    assert (int(ended), int(stalls)) == (stats["total"] - stats["running"], stats["stalls"])
    assert abs(int(rate[:-1]) - 100 * stats["success_rate"]) <= 0.5
    by_step = [int(text) for text, _ in figures(web, "/failures", "steps", days=days)]
    assert by_step == [pattern["count"] for pattern in failures["patterns"]]
    assert listed(web, "/history?status=running") == {
        task["task_id"] for task in web.get("/api/tasks?status=running").json()["tasks"]
    }
    all_stalls = sum(len(fact[3]) for fact in facts.values())
    assert figures(web, "/trends", days=90)[2][0] == str(all_stalls)
    assert f"taskwarden_stalls_total {all_stalls}.0" in web.get("/metrics").text


def test_a_step_does_not_take_in_those_that_hold_its_name(web, tracker):
    for n, step in enumerate(["test", "integration test", "fetch latest", "测试", "集成测试", "test"]):
        tracker.init(f"t{n}", "goal").fail("broken", last_step=step)
    assert "2 tasks failed" in read(web, "/failures", step="test")
    assert "1 task failed" in read(web, "/failures", step="测试")


def test_a_stall_before_midnight_belongs_to_that_day(web, warden, tracker, env, clock):
    write_config(env, 'timezone = "Asia/Shanghai"\n')
    clock.now = datetime.fromisoformat("2027-01-14T23:49:00+08:00").timestamp()
    task = tracker.init("t", "goal")
    warden.apply(Tick("t", clock.advance(360)))
    clock.advance(300)
    task.complete()
    assert "01-15 100% 1 0 0 0 0 11m 01-14 – 0 0 0 0 1 –" in read(web, "/trends")


def test_an_agent_that_is_stalled_now_is_counted(web, warden, tracker, clock):
    tracker.init("t", "goal", "codex")
    warden.apply(Tick("t", clock.advance(301)))
    assert read(web, "/trends", "agents").endswith("codex – 1 1 0 0 1 – –")
    assert "1 task · 1 stall" in read(web, figures(web, "/trends")[0][1])


def test_a_day_is_24_hours_and_two_of_three_are_67_percent(web, tracker, clock):
    clock.now += 1800
    tracker.init("old", "goal").fail("broken")
    clock.advance(86400 + 600)
    for task_id in "ab":
        tracker.init(task_id, "goal").complete()
    tracker.init("c", "goal").fail("broken")
    assert "Tasks ended 3 Success rate 67%" in read(web, "/trends", days=1)


def test_lists_say_what_they_leave_out_and_lead_to_it(web, tracker):
    for letter in "abcdefghijkl":
        tracker.init(letter, "goal").fail(f"{letter} is broken", last_step=f"step-{letter}")
    for part in ("causes", "steps"):
        assert read(web, "/failures", part).endswith("and 2 more")
    more = unescape(re.search(r'href="([^"]*)#causes"', web.get("/failures").text)[1])
    assert "a is broken" in read(web, f"/failures{more}", "causes")


def test_history_filters_by_date_and_shows_why_a_task_failed(web, tracker, env, clock):
    write_config(env, 'timezone = "UTC"\n')
    for task_id in ("15th", "16th", "17th"):
        tracker.init(task_id, "goal").fail(f"starting\nKeyError: {task_id}\n0 errors")
        clock.advance(86400)
    assert listed(web, "/history?from=2027-01-16&to=2027-01-16") == {"16th"}
    assert listed(web, "/history?from=0001-01-01&to=9999-12-31") == {"15th", "16th", "17th"}
    assert "goal KeyError: 16th" in read(web, "/history")
    for query in ("from=soon", "to=2027-02-30", "since=nan", "until=1e400", "status=odd"):
        assert web.get(f"/history?{query}").status_code == 400
    for query in ("since=9999-12-31 23:59", "until=0001-01-01", "until=1900-01-01", "since=99999999999.5"):
        assert web.get(f"/history?{query}").status_code in (200, 400)
    assert listed(web, "/history?step=%00&cause=%ff&agent=%00&stalled=1&made_good=1") == set()
