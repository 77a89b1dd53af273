"""What the real OpenCode does beyond the contract. Only its model is scripted."""

import os
import signal
import time

import pytest

from tests.live.coders import OpenCode, refusal
from tests.live.test_answering import DATABASES

pytestmark = pytest.mark.live


@pytest.fixture
def opencode(lab):
    return OpenCode(lab)


@pytest.fixture
def watched(opencode):
    return opencode.watched()


def test_a_choice_and_a_subagents_request_are_answered(lab, opencode, watched):
    choice = {"tool": "question", "input": {"questions": [DATABASES]}}
    lab.model.scripts |= {"job": [choice, opencode.delegate("kid")], "kid": [opencode.shell("touch ran")]}
    opencode.terminal()
    lab.taskwarden("answer", watched.asked("choice")["id"], "--choose", "Postgres")
    lab.taskwarden("answer", watched.asked("permission", "touch ran")["id"], "--allow")
    watched.becomes("idle")
    assert (lab.model.heard('"Which database?"="Postgres"'), (lab.project / "ran").exists()) == (True, True)


def test_retries_are_no_news_but_a_distant_one_is_a_limit(lab, opencode, watched):
    errors = iter([refusal(500, "Internal server error"), refusal(429, "Too many requests")])
    limit = refusal(429, "Rate limit reached", headers={"retry-after": 7200})
    lab.model.scripts["job"] = [lambda: next(errors, opencode.shell("true")), limit]
    lab.start(*opencode.headless())
    watched.hears("rate_limited")
    assert abs(watched.stored().until - time.time() - 7200) < 60
    assert watched.all_heard() == ["rate_limited"]


def test_a_kill_fails_only_the_session_that_was_in_use(lab, opencode, watched):
    lab.model.scripts["job"] = [{"hang": True}]
    pane = opencode.terminal("Hello")
    lab.wait(lambda: watched.session() and watched.stored().reply, "the reply")
    pane.submit("/new")
    pane.wait_for(opencode.ready)
    pane.submit("Work @@job now")
    lab.wait(lambda: len(watched.rows()) == 2, "the second session")
    os.kill(pane.pid, signal.SIGKILL)
    lab.wait(lambda: sorted(row["status"] for row in watched.rows()) == ["completed", "failed"], watched.rows)
    assert watched.all_heard() == ["failed"]


def test_a_servers_session_is_woken_as_the_agent_that_it_was(lab, opencode, watched):
    password = {"OPENCODE_SERVER_PASSWORD": "scripted-password"}
    server = lab.start("opencode", "serve", "--port=4555", env=password)
    attach = ("opencode", "run", "--attach=http://127.0.0.1:4555", "--agent=plan", "Hello")
    lab.wait(lambda: lab.run(*attach, env=password, check=False).returncode == 0, "the server")
    lab.taskwarden("wake", watched.becomes("idle")["task_id"])
    lab.wait(lambda: lab.model.heard("[taskwarden #") and watched.becomes("idle"), "the wake-up")
    assert watched.stored().links["opencode_agent"] == "plan"
    server.terminate()
    watched.becomes("completed")
    stored = b"".join(path.read_bytes() for path in (lab.home / ".taskwarden").rglob("*") if path.is_file())
    assert (b"scripted-password" in stored, watched.all_heard()) == (False, [])


def test_removal_leaves_nothing_of_ours(lab, opencode, watched):
    lab.run(*opencode.headless())
    lab.run("taskwarden", "setup", "opencode", "--remove")
    left = {path.name for path in (lab.home / ".config/opencode").iterdir()}
    assert lab.network.prefix == [] or left == {"opencode.json", ".gitignore"}
    assert not left & {"plugins", "skills", ".npmrc"}
