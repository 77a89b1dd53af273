import getpass
import json
import subprocess

import psutil
import pytest

from taskwarden.core.events import Open
from taskwarden.core.questions.question import Choice, QuestionKind
from taskwarden.store.questions import presence, rows
from taskwarden.system import processes
from tests.web import scene
from tests.web.conftest import TOKEN, program
from tests.web.pages.test_pages import read

ME = f"{getpass.getuser()}@127.0.0.1"


@pytest.fixture
def ask(warden, tracker, clock):
    tracker.init("t", "goal")
    return lambda *args, **more: scene.ask(warden, "t", clock.advance(1) - 10, *args, **more)


def test_an_answer_works_once_and_has_its_author(database, web, ask):
    key = ask("rm -r build")
    (listed,) = web.get("/api/questions").json()["questions"]
    assert (listed["id"], listed["text"], listed["actions"]) == (key, "rm -r build", ["allow", "deny"])
    done = web.post(f"/api/questions/{key[:6]}/deny", json={"text": "not that one"}).json()
    assert (done["action"], done["text"], done["by"]) == ("deny", "not that one", ME)
    late = web.post(f"/api/questions/{key}/allow")
    assert (late.status_code, "Denied by" in late.json()["error"]) == (409, True)
    assert web.get("/api/questions").json() == {"ok": True, "questions": []}
    assert f"Denied by {ME} (web) · not that one" in read(web, "/tasks/t", "events")
    assert "rm -r build" in read(web, "/tasks/t", "closed")


def test_refusals_have_their_codes_and_change_nothing(web, stranger, warden, tracker, clock, ask):
    plain, cut, unheard = ask("ls"), ask("long", hides="cut"), ask("no hook", waiter=None)
    choice = ask("which", QuestionKind.CHOICE, choices=[Choice(["red", "blue"])])
    tracker.init("idle", "goal")
    reply = scene.finish(warden, "idle", clock.now, "Shall I?", optional=False)
    for path, body, code in (
        (f"{plain}/write", {"text": "yes"}, 400),
        (f"{plain}/allow", {"text": "but only in /tmp"}, 400),
        (f"{plain}/deny", {"text": "x" * 20_001}, 400),
        (f"{choice}/choose", {"chosen": ["green"]}, 400),
        (f"{choice}/choose", {"chosen": [1, 2]}, 400),
        (f"{choice}/write", {"text": " "}, 400),
        (f"{plain}/approve", {}, 404),
        ("t/allow", {}, 404),
        ("%00%ff/allow", {}, 404),
        (f"{cut}/allow", {}, 409),
        (f"{unheard}/allow", {}, 409),
        (f"{reply}/write", {"text": "no route leads to it"}, 409),
    ):
        assert web.post(f"/api/questions/{path}", json=body).status_code == code, path
    allow = f"/api/questions/{plain}/allow"
    assert stranger.post(allow).status_code == 401
    assert web.post(allow, headers={"origin": "https://other.example"}).status_code == 403
    assert web.get(allow).status_code == 405
    assert len(rows.open_ones(warden.db, clock.now)) == 5
    assert "Answer failed" in read(web, "/tasks/idle", "events")
    assert web.post(f"/api/questions/{choice}/choose", json={"chosen": [2]}).json()["chosen"] == ["blue"]


@pytest.mark.parametrize("lists_all", [True, False])
def test_a_watched_agent_cannot_answer(site, warden, clock, env, ask, monkeypatch, lists_all):
    def denied(kind):
        raise psutil.AccessDenied

    if not lists_all:  # as on macOS
        monkeypatch.setattr(psutil, "net_connections", denied)
    url = f"{site}/api/questions/{ask('ls')}/allow"
    curl = [program("curl"), "-s", "-w", "\n%{http_code}", "-d", "", "-H", f"Authorization: Bearer {TOKEN}"]
    command = ["/bin/sh", "-c", 'read -r _; "$@"; true', "sh", *curl, url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as agent:
        warden.apply(Open("agent", clock.now, "goal", "a", process=processes.identify(agent.pid)))
        body, code = agent.communicate(b"\n")[0].splitlines()
    assert (code, "watched task agent" in json.loads(body)["error"]) == (b"403", True)
    assert rows.latest(warden.db, "t").answer is None


def test_mute_away_and_back(web, warden, tracker, clock):
    tracker.init("t", "goal")
    assert web.post("/api/tasks/t/mute", json={"duration": "1h"}).json()["muted"]
    assert warden.get("t").muted_until == clock.now + 3600
    assert web.post("/api/tasks/t/mute").json()["until"] is None
    assert not web.post("/api/tasks/t/unmute").json()["muted"]
    assert web.post("/api/tasks/none/mute").status_code == 404
    said = read(web, "/tasks/t", "events")
    assert (said.count(f"Muted by {ME}"), said.count(" until "), f"Unmuted by {ME}" in said) == (2, 1, True)
    assert web.post("/api/away", json={"duration": 60}).json()["away"]
    assert presence.read(warden.db).away_until == clock.now + 60
    web.post("/api/back")
    assert not presence.read(warden.db).said_away(clock.now)


def test_a_person_may_shorten_an_id_and_a_report_may_not(web, tracker):
    for task_id in (scene.LONG_ID, "claude-other"):
        tracker.init(task_id, "goal")
    assert web.get("/api/tasks/b9f3d2").json()["task_id"] == scene.LONG_ID
    assert web.get("/api/tasks/claude-5d/events").status_code == 200
    assert "could mean" in web.get("/api/tasks/claude").json()["error"]
    for verb, code in (("heartbeat", 404), ("complete", 404), ("mute", 200), ("pause", 200), ("cancel", 200)):
        assert web.post(f"/api/tasks/b9f3d2/{verb}").status_code == code, verb
