"""What the real Qwen Code does beyond the contract. Only its model is scripted."""

import json
import subprocess

import pytest

from tests.live.coders import QwenCode
from tests.live.test_answering import DATABASES

pytestmark = pytest.mark.live

CHOICE = {"tool": "ask_user_question", "input": {"questions": [DATABASES]}}


@pytest.fixture
def qwen(lab):
    return QwenCode(lab)


@pytest.fixture
def watched(qwen):
    return qwen.watched()


def test_in_tmux_a_choice_two_dialogs_and_a_plan_are_answered(lab, qwen, watched):
    def plan(text):
        return {"tool": "exit_plan_mode", "input": {"plan": text}}

    both = qwen.shell("touch one") | {"beside": qwen.shell("touch two")}
    lab.model.scripts |= {"job": [CHOICE, both], "plan": [plan("1. Drop it"), plan("1. Back it up")]}
    pane = qwen.terminal()
    lab.taskwarden("answer", watched.asked("choice")["id"], "--choose", "Postgres")
    for name in ("one", "two"):
        lab.taskwarden("answer", watched.asked("permission", f"touch {name}")["id"], "--allow")
    lab.wait((lab.project / "two").exists, pane.screen)
    watched.becomes("idle")
    pane.submit("/plan Do it @@plan now")
    lab.taskwarden("answer", watched.asked("plan", "Drop it")["id"], "--text", "先备份")
    lab.taskwarden("answer", watched.asked("plan", "Back it up")["id"], "--allow")
    lab.wait(lambda: lab.model.heard("User approved"), pane.screen)
    assert (lab.model.heard("Which database? Postgres"), lab.model.heard("先备份")) == (True, True)


def test_outside_tmux_its_hook_waits_for_someone_who_is_away(lab, qwen, watched):
    qwen.interactive = ("env", "-u", "TMUX", "-u", "TMUX_PANE", *qwen.interactive)
    lab.model.scripts["job"] = [qwen.shell("touch ran"), CHOICE]
    lab.taskwarden("away")
    qwen.terminal()
    lab.taskwarden("answer", watched.asked("permission")["id"], "--allow")
    lab.taskwarden("answer", watched.asked("choice")["id"], "--choose", "Postgres")
    lab.wait(lambda: lab.model.heard("Which database? Postgres"), "the choice")
    assert (lab.project / "ran").exists()


def test_a_draft_survives_a_wake_up(lab, qwen, watched):
    pane = qwen.terminal("Hello")
    lab.wait(lambda: watched.session() and watched.stored().reply, "the reply")
    pane.press("-l", "half a thought")
    pane.wait_for("half a thought")
    task_id = watched.session()["task_id"]
    assert "draft" in lab.taskwarden("wake", task_id, "--via", "tmux", check=False)["error"]
    lab.taskwarden("wake", task_id)
    lab.wait(lambda: lab.model.heard("[taskwarden #"), pane.screen)
    assert ("half a thought" in pane.screen(), lab.model.heard("half a thought")) == (True, False)


@pytest.mark.parametrize("set_up", [False, True])
def test_a_headless_run_that_is_refused_its_tools_is_no_success(lab, qwen, set_up):
    lab.model.scripts["job"] = [qwen.shell("touch new")]
    if set_up:
        qwen.watched()
    lab.run("taskwarden", "run", "--", "qwen", "Work @@job")
    assert [(alert["type"], "touch new" in alert["text"]) for alert in lab.alerts] == [("failed", True)]


def test_a_session_in_an_editor_is_cancelled_and_then_completes(lab, qwen, watched):
    lab.model.scripts["job"] = [{"hang": True}]
    editor = lab.start("qwen", "--acp", stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(method, **fields):
        print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=editor.stdin, flush=True)

    def call(method, **params):
        send(method, id=method, params=params)
        return next(line for line in map(json.loads, editor.stdout) if line.get("id") == method)

    call("initialize", protocolVersion=1, clientCapabilities={})
    session = call("session/new", cwd=str(lab.project), mcpServers=[])["result"]["sessionId"]
    prompt = [{"type": "text", "text": "Work @@job"}]
    send("session/prompt", id=1, params={"sessionId": session, "prompt": prompt})
    lab.wait(lambda: lab.model.requests, "the request")
    watched.becomes("working")
    send("session/cancel", params={"sessionId": session})
    watched.becomes("idle")
    call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "Go on @@nothing"}])
    editor.communicate()
    assert (watched.becomes("completed")["goal"], watched.all_heard()) == ("Work @@job", [])
