import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskwarden.core.events import Tick
from taskwarden.store import tasks
from taskwarden.web.api.reports import VERBS, OpenBody
from taskwarden.web.app import ROUTES
from tests.support import alerts

OPENING = {"task_id": "t", "goal": "实现用户认证模块", "agent": "remote", "steps": "design,build"}


@pytest.fixture
def post(database, web):
    def send(path, body=None, code=200, key=None):
        reply = web.post(f"/api/tasks{path}", json=body, headers={"idempotency-key": key} if key else {})
        assert reply.status_code == code, reply.text
        assert reply.json()["ok"] == (code < 400)
        return reply.json()

    return send


def kinds(warden):
    return [record.kind for record in tasks.history(warden.db, "t")]


def test_a_whole_task_with_every_request_sent_twice(post, warden, web):
    post("", OPENING, 201)
    post("", OPENING)
    for verb, body in (
        ("checkpoint", {"step": 1}),
        ("heartbeat", {"note": "compiling"}),
        ("heartbeat", None),
        ("pause", None),
        ("resume", None),
        ("fail", {"reason": "no space left", "last_step": "build"}),
    ):
        assert post(f"/t/{verb}", body) == post(f"/t/{verb}", body)
    assert kinds(warden) == ["open", "checkpoint", "activity", "pause", "resume", "result"]
    assert [alert["type"] for alert in alerts(warden)] == ["failed"]
    task = web.get("/api/tasks/t").json()
    assert (task["status"], task["progress_pct"]) == ("failed", 50)


def test_a_key_makes_even_a_late_retry_harmless(post, warden):
    requests = [
        ("", OPENING),
        ("/t/checkpoint", {"step": "design", "status": "running"}),
        ("/t/tool-call", {"tool": "Bash", "args": {"command": "make"}}),
        ("/t/checkpoint", {"step": "design"}),
        ("/t/complete", {"output": "done"}),
    ]
    for n, (path, body) in enumerate(requests):
        post(path, body, 200 if n else 201, key=f"key-{n}")
        for earlier, (path, body) in enumerate(requests[: n + 1]):
            post(path, body, key=f"key-{earlier}")
    assert kinds(warden) == ["open", "checkpoint", "tool_call", "checkpoint", "result"]
    assert warden.get("t").steps_done == 1


def test_only_the_latest_keys_are_remembered(post, warden, monkeypatch):
    monkeypatch.setattr("taskwarden.web.api.reports._MOST_MARKS", 3)
    post("", OPENING, 201)
    for n in (0, 1, 2, 3, 1, 3, 0):
        post("/t/tool-call", {"tool": "Bash", "args": n}, key=str(n))
    assert warden.get("t").calls == 5


def test_retries_that_overtake_each_other_count_once(database, web, warden):
    def send_at_once(path, body):
        with ThreadPoolExecutor(6) as pool:
            replies = pool.map(
                lambda _: web.post(path, json=body, headers={"idempotency-key": "k"}), range(6)
            )
            return sorted(reply.status_code for reply in replies)

    for task_id in "abcdt":
        assert send_at_once("/api/tasks", OPENING | {"task_id": task_id}) == [200] * 5 + [201]
    assert send_at_once("/api/tasks/t/tool-call", {"tool": "Bash"}) == [200] * 6
    assert kinds(warden) == ["open", "tool_call"]


def test_heartbeats_and_waits_hold_off_a_stall(post, warden, clock):
    post("", OPENING | {"stale_threshold": "1m"}, 201)
    clock.advance(50)
    post("/t/heartbeat")
    assert warden.apply(Tick("t", clock.advance(50))).state == "working"
    post("/t/wait", {"duration": "10m"})
    assert warden.apply(Tick("t", clock.advance(590))).state == "waiting"
    assert warden.apply(Tick("t", clock.advance(80))).state == "stalled"
    assert post("/t/heartbeat")["state"] == "working"


def test_what_is_settled_stays(post, warden):
    post("", OPENING, 201)
    assert "already exists" in post("", OPENING | {"goal": "another"}, 409)["error"]
    post("/t/complete", {"output": "first"})
    post("/t/complete", {"output": "second"})
    assert "final" in post("/t/fail", {"reason": "late"}, 409)["error"]
    assert post("/t/heartbeat")["status"] == "completed"
    assert warden.get("t").result.output == "first"
    post("/unknown/heartbeat", code=404)
    post("/t/explode", code=404)


def test_mistakes_are_named(web, warden):
    for body, said in (
        (b"{'task_id': 't'}", "not valid JSON"),
        (b"\xff\xfe\xfd", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "JSON object"),
        (b'{"task_id": "t"}', "goal is missing"),
        (b'{"task_id": "t", "gaol": "g"}', "did you mean 'goal'"),
        (b'{"task_id": "a/b", "goal": "g"}', "not a valid task id"),
        (b'{"task_id": "t", "goal": "g", "timeout": "soon"}', "not a duration"),
        (b'{"task_id": "t", "goal": "g", "timeout": NaN}', "not a duration"),
        (b'{"task_id": "t", "goal": "g", "timeout": 0}', "more than 0"),
        (b'{"task_id": "t", "goal": "g", "notify_on": ["all"]}', "not one of"),
        (b'{"task_id": "t", "goal": "g", "pid": 1}', "unknown key"),
    ):
        reply = web.post("/api/tasks", content=body)
        assert (reply.status_code, said in reply.json()["error"]) == (400, True), reply.text
    assert tasks.count(warden.db) == 0


def test_a_body_as_windows_saves_it(web):
    body = "\ufeff" + json.dumps({"Task-Id": "t", "GOAL": "目标"}, indent=2, ensure_ascii=False)
    reply = web.post("/api/tasks", content=body.replace("\n", "\r\n").encode())
    assert (reply.status_code, reply.json()["goal"]) == (201, "目标")


def test_any_id_has_an_address_and_secrets_are_masked(post, web):
    task_id, key = "任务 #1?%2F&<b>", "sk-ant-api03-" + "a1B2" * 10
    post("", {"task_id": task_id, "goal": "goal"}, 201)
    post(f"/{quote(task_id, safe='')}/checkpoint", {"step": "s", "note": f"with {key}"})
    for path in ("/api/tasks/{}/events", "/tasks/{}"):
        text = web.get(path.format(quote(task_id, safe=""))).raise_for_status().text
        assert "with " in text
        assert key not in text


def test_queries(post, web):
    post("", OPENING, 201)
    post("/t/fail", {"reason": "port 5432 refused", "last_step": "build"})
    post("", OPENING | {"task_id": "again"}, 201)
    post("/again/complete")

    def get(path, **params):
        return web.get(f"/api/{path}", params=params).raise_for_status().json()

    assert [run["task_id"] for run in get("similar", goal="实现用户认证")] == ["again"]
    assert [task["task_id"] for task in get("search", q="REFUSED")["tasks"]] == ["t"]
    assert [task["task_id"] for task in get("tasks", status="failed")["tasks"]] == ["t"]
    assert get("failures", since="1d")["causes"][0]["cause"] == "port <n> refused"
    assert get("stats")["success_rate"] == 0.5
    assert get("health")["pending"] == 1
    (last,) = get("tasks/t/events", limit=1)["events"]
    assert [event["kind"] for event in get("tasks/t/events", before=last["seq"])["events"]] == ["open"]


texts = st.text(st.characters() | st.sampled_from("\0\ud800%_'\"*1"), max_size=12)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)


def test_no_request_is_an_internal_error(post, web):
    post("", OPENING, 201)
    shapes = {"": OpenBody} | {f"/t/{verb}": shape for verb, shape in VERBS.items()}
    names = "q goal k status agent limit page days step step_type since before kind checkout lang"
    names += " from to until cause stalled made_good top all"
    pages = [path for method, path, _ in ROUTES if method == "GET"]

    @settings(max_examples=120)
    @given(st.sampled_from(list(shapes)), st.data())
    def report(path, data):
        keys = shapes[path]._fields
        body = data.draw(st.fixed_dictionaries(dict.fromkeys(keys[:2], texts)))
        body |= data.draw(st.dictionaries(st.sampled_from(keys or ["x"]), texts | values, max_size=2))
        assert web.post(f"/api/tasks{path}", content=json.dumps(body)).status_code < 500

    @settings(max_examples=120)
    @given(st.sampled_from(pages), st.just("t") | texts, st.sampled_from(names.split()), texts)
    def ask(path, task_id, name, text):
        task_id, text = (quote(part, safe="", errors="surrogatepass") for part in (task_id, text))
        assert web.get(f"{path.format(task_id=task_id)}?{name}={text}").status_code < 500

    report()
    ask()
