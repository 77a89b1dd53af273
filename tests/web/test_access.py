import hmac
import json
import os
import socket
import subprocess
from pathlib import Path

import httpx
import pytest

from taskwarden.web.access import load_token
from taskwarden.web.app import MAX_BODY, ROUTES
from tests.support import write_config
from tests.web.conftest import TOKEN

PATHS = [
    (method, path.format(task_id="t", question_id="abcdef", verb="cancel")) for method, path, _ in ROUTES
]


def test_every_route_needs_the_token(stranger, tracker):
    task = tracker.init("t", "a private goal")
    for headers in ({}, {"authorization": "Bearer wrong"}, {"authorization": "Bearer 令牌".encode()}):
        for method, path in [*PATHS, ("GET", "/?token="), ("GET", "/?token=%ff"), ("GET", "/elsewhere")]:
            reply = stranger.request(method, path, headers=headers)
            assert reply.status_code == 401, path
            assert "a private goal" not in reply.text
            assert "set-cookie" not in reply.headers
    assert task.status().running


def test_the_link_shows_its_page_and_leaves_no_cookie(stranger, tracker):
    tracker.init("t", "a private goal")
    reply = stranger.get("/history", params={"token": TOKEN})
    assert "a private goal" in reply.text
    assert TOKEN not in reply.text
    assert not stranger.cookies


def test_the_cookie_of_earlier_releases_opens_nothing(stranger):
    name, value = (hmac.new(TOKEN.encode(), use, "sha256").hexdigest() for use in (b"name", b"read"))
    headers = {"cookie": f"taskwarden_{name[:8]}={value}"}
    assert {stranger.request(*route, headers=headers).status_code for route in PATHS} == {401}


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"host": "LOCALHOST:8377"}, 200),
        ({"host": "[::1]:8377"}, 200),
        ({"host": "host.docker.internal:8377"}, 200),
        ({"host": "localhost:8377", "origin": "http://localhost:8377"}, 200),
        ({"host": "other.example"}, 403),
        ({"host": "localhost.other.example"}, 403),
        ({"host": "["}, 403),
        ({"host": "localhost:8377", "origin": "http://localhost:9000"}, 403),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked_even_with_the_token(web, headers, code):
    assert web.post("/api/seen", headers=headers).status_code == code


@pytest.fixture
def opened_up(env):
    write_config(env, '[web]\nallowed_hosts = ["Agents.Example"]\npublic_metrics = true\n')


def test_settings_can_allow_a_name_and_open_the_metrics(opened_up, web, stranger):
    assert web.get("/", headers={"host": "agents.example"}).status_code == 200
    assert stranger.get("/metrics").status_code == 200
    assert stranger.get("/api/tasks").status_code == 401


def test_every_answer_confines_the_page(web, stranger):
    for reply in (web.get("/"), web.get("/api"), web.get("/tasks/none"), stranger.get("/")):
        policy = reply.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy


def test_static_files_are_only_those_of_the_pages(stranger):
    assert stranger.get("/static/app.css").status_code == 200
    assert stranger.get("/static/%2e%2e/access.py").status_code == 404


def test_a_large_body_is_refused_however_it_is_sent(web, tracker):
    task = tracker.init("t", "goal")
    body = json.dumps({"output": "x" * MAX_BODY}).encode()
    for content in (body, iter([body[:1000], body[1000:]])):
        assert web.post("/api/tasks/t/complete", content=content).status_code == 413
    assert task.status().running


def serve(cli, *args, **options):
    process = cli.start("serve", "--port", 0, *args, stdout=subprocess.PIPE, **options)
    return process, json.loads(process.stdout.readline())


def test_serve_prints_a_loopback_link_whose_token_lasts_until_replaced(cli, env):
    process, first = serve(cli)
    assert first["url"] == f"http://127.0.0.1:{first['port']}/?token={first['token']}"
    assert httpx.get(first["url"], trust_env=False).status_code == 200
    assert Path(env["TASKWARDEN_HOME"], "web.token").stat().st_mode & 0o777 == 0o600
    assert load_token(env["TASKWARDEN_HOME"]) == first["token"]
    renewed = serve(cli, "--new-token")[1]["token"]
    stale = httpx.get(first["url"], trust_env=False)
    assert (stale.status_code, "no longer valid" in stale.text) == (401, True)
    assert httpx.get(first["url"].replace(first["token"], renewed), trust_env=False).status_code == 200
    process.terminate()
    assert process.wait() == 0


def test_without_its_file_no_token_holds(web, stranger, env):
    Path(env["TASKWARDEN_HOME"], "web.token").unlink()
    assert {web.get("/api").status_code, stranger.get("/api?token=").status_code} == {401}


def test_serve_says_why_it_cannot_start(cli, env):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in cli.refused("serve", "--port", taken.getsockname()[1])
    os.makedirs(env["TASKWARDEN_HOME"], exist_ok=True)
    Path(env["TASKWARDEN_HOME"], "web.token").write_text("\n")
    assert "--new-token" in cli.refused("serve", "--port", 0)


def test_the_watching_outlives_the_web_process(cli, webhook):
    cli("init", "outer", "the task that started the server", "shell")
    cli.watch()
    process, link = serve(cli, env={"TASKWARDEN_TASK": "outer"})
    task = {"task_id": "remote", "goal": "goal", "stale_threshold": 2}
    reply = httpx.post(link["url"].replace("/?", "/api/tasks?"), json=task, trust_env=False, timeout=60)
    process.kill()
    assert reply.json()["parent_id"] is None
    webhook.wait("stale", "remote")
