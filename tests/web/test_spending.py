import json
import re
import subprocess
import time
from html import unescape

import pytest
from rich.cells import cell_len
from rich.console import Console

from taskwarden.agents.meter import Quota
from taskwarden.cli.views import top
from taskwarden.core.events import Open
from taskwarden.system import processes
from taskwarden.usage import quotas
from taskwarden.web import counters
from tests.support import write_config
from tests.web import scene
from tests.web.conftest import TOKEN, program
from tests.web.pages.test_pages import read
from tests.web.test_metrics import scrape

SESSION = {"program": "claude-code", "session_id": "s1"}


@pytest.fixture
def strict(env):
    write_config(env, '[budget]\nper_day = "$10"\naction = "stop"')


def frame(warden, width):
    console = Console(width=width, color_system=None)
    with console.capture() as capture:
        console.print(top.frame(warden, console))
    assert max(map(cell_len, capture.get().splitlines())) <= width
    return capture.get()


def test_spend_is_counted_once_and_shown_as_the_commands_show_it(web, cli, warden, clock):
    clock.now = time.time()
    opened = web.post("/api/tasks", json={"task_id": "t", "goal": "goal", "budget": 20}).json()
    assert (opened["cost_usd"], opened["budget"]["limit"]) == (None, 20)
    call = {"model": "m", "input_tokens": 100, "cost_usd": 1.5}
    for body, headers in ((call | {"key": "a"}, {}), (call, {"idempotency-key": "b"})):
        replies = [web.post("/api/tasks/t/spend", json=body, headers=headers).json() for _ in range(2)]
        assert [reply["added"] for reply in replies] == [True, False]
    assert web.post("/api/tasks/t/spend", json=call).json()["budget"]["used"] == 4.5
    for body in ({}, {"input_tokens": -1}, {"input_tokens": "9"}, {"cost": 1}):
        assert web.post("/api/tasks/t/spend", json=body).status_code == 400
    assert web.post("/api/tasks/none/spend", json=call).status_code == 404
    scene.ask(warden, "t", clock.now, "ls")
    assert web.get("/api/tasks/t").json() == cli("status", "t")
    assert web.get("/api/usage?since=7d&by=task").json() == cli("usage", "--since", "7d", "--by", "task")
    assert web.get("/api/tasks").json()["tasks"][0]["cost_usd"] == 4.5
    assert [web.get(f"/api/usage?{query}").status_code for query in ("by=week", "since=soon")] == [400, 400]


def test_the_list_is_filtered_by_time_and_project(web, warden, clock):
    for task_id, ago, project in (("old", 9000, "shop"), ("new", 5, "shop"), ("other", 5, "docs")):
        warden.apply(Open(task_id, clock.now - ago, "goal", "a", place={"project": project}))
    found = web.get("/api/tasks?since=1h&project=shop&limit=1").json()
    assert ([row["task_id"] for row in found["tasks"]], found["total"]) == (["new"], 1)


def test_a_person_sets_a_budget_and_a_watched_agent_cannot(web, site, warden, tracker, clock, env):
    tracker.init("t", "goal")
    tracker.init("ended", "goal").complete()
    for path in ("/api/tasks/t/budget", "/api/budget"):
        assert web.post(path).status_code == 409
        assert web.post(path, json={"amount": "¥5"}).status_code == 400
        assert web.post(path, json={"amount": "$5"}).json()["budget"]["limit"] == 5
        assert web.post(path).json()["budget"]["limit"] == 10
    assert web.post("/api/tasks/ended/budget", json={"amount": 5}).status_code == 409
    assert web.post("/api/tasks/none/budget", json={"amount": 5}).status_code == 404
    assert "Budget of $10 Use unknown" in read(web, "/tasks/t", "cost")
    curl = [program("curl"), "-s", "-w", "%{http_code}", "-d", "", "-H", f"Authorization: Bearer {TOKEN}"]
    command = ["/bin/sh", "-c", 'read -r _; "$@"; true', "sh", *curl, f"{site}/api/budget"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as agent:
        warden.apply(Open("agent", clock.now, "goal", "a", process=processes.identify(agent.pid)))
        assert agent.communicate(b"\n")[0].endswith(b"403")
    assert web.get("/api/budget").json()["budget"]["limit"] == 10


def test_a_stopped_task_needs_a_person_until_each_budget_is_raised(strict, web, warden, clock):
    warden.apply(Open("t", clock.now, "goal", "claude-code", links=SESSION, budget="$8"))
    scene.spend(warden, [("t", clock.now, "shop", "m", 1000, 10.5)])
    assert "$10.50 used · 105%" in read(web, "/", "today")
    assert re.search(r"Over budget(.|\n)*taskwarden budget t '\$16'", frame(warden, 100))
    assert ["EST. COST" in frame(warden, width) for width in (79, 80)] == [False, True]
    for label in ("Raise budget to $16", "Raise today's budget to $20"):
        assert "1 task needs you" in read(web, "/")
        button = rf'data-post="([^"]+)"[^>]*data-body="([^>]+)">{re.escape(label)}<'
        path, body = re.search(button, unescape(web.get("/tasks/t").text)).groups()
        assert label in read(web, "/", "trouble")
        assert web.post(path, json=json.loads(body)).json()["ok"]
    assert read(web, "/", "trouble") == ""


def test_what_has_no_price_is_never_shown_as_free(strict, web, warden, tracker, clock):
    tracker.init("t", "goal")
    assert "No token use is known" in read(web, "/cost")
    scene.spend(warden, [("t", clock.now, "<b>shop", "house-model", 5000, None)])
    with warden.ledger() as ledger:
        quotas.keep(ledger.db, warden.host, "codex", [Quota("5h", 0.62, clock.now + 60, clock.now)])
    assert "Tokens by day <b>shop" in read(web, "/cost")
    for path in ("/", "/cost", "/tasks/t", "/history"):
        assert "$0" not in (shown := read(web, path))
        assert "5k tokens" in shown
    assert "codex quota, 5h 62% used" in read(web, "/", "today")
    assert "today 5k tokens · budget: unknown of $10 · codex 5h" in frame(warden, 100)
    assert not [name for name in scrape(web) if "cost" in name]
    scene.spend(warden, [("t", clock.now - 86400, f"p{n}", "m", 10, n + 1) for n in range(7)])
    assert "$28.00+ Tokens 5.1k No price is known for house-model" in read(web, "/cost", "total")
    table = read(web, "/cost", "by-day").partition("Day Total")[2]
    assert re.search(r"p2 Other projects \S+ unknown (– ){5}unknown \S+ \$28.00 \$7.00 .* \$3.00$", table)
    assert "按标价估算" in read(web, "/cost", lang="zh")
    assert web.get("/tasks/t").text.count('class="mark hue-1"') == 1


def test_history_folds_background_commands_and_a_search_finds_them(database, web, tracker):
    tracker.init("gone", "a session that is cleaned up").complete()
    tracker.init("orphan", "make watch", "claude-code:shell", parent="gone")
    tracker.cleanup(0)
    tracker.init("s", "the session", "claude-code")
    tracker.init("c", "npm run dev", "claude-code:shell", parent="s").fail("port in use")
    assert web.get("/history").text.count('class="row found"') == 2
    assert "1 background command · 1 failed Failed npm run dev" in read(web, "/history")
    assert "npm run dev" in read(web, "/history", q="npm")


def test_spend_counters_never_fall_and_their_labels_are_bounded(database, web, warden, tracker, clock):
    task, many = tracker.init("t", "goal"), counters.MOST_PAIRS + 5
    scene.spend(warden, [("t", clock.now, "", f"m{n}", 1000 - n, 2) for n in range(many)])
    first = scrape(web)
    assert sum("cost" in name for name in first) == counters.MOST_PAIRS + 1
    assert (first["estimated_cost_usd_total other other"], first["tokens_total claude-code input m0"]) == (
        10,
        1000,
    )
    task.complete()
    clock.advance(1)
    tracker.cleanup(0)
    with warden.ledger() as ledger:
        ledger.db.execute("UPDATE usage_sums SET cost = cost / 2")  # as a lower price does
    spent = {name: value for name, value in first.items() if "cost" in name or "tokens" in name}
    assert spent.items() <= scrape(web).items()
    scene.spend(warden, [("u", clock.now, "", model, 10**6, 3) for model in ("m0", "new")])
    last = scrape(web)
    assert last.keys() == first.keys()
    assert [last[f"estimated_cost_usd_total {pair}"] for pair in ("claude-code m0", "other other")] == [5, 13]
