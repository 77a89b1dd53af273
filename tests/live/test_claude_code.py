"""The real Claude Code, watched from `setup` on. Only its model is scripted."""

import json
import signal
import subprocess
import time
import uuid

import pytest

from tests.live.programs import npm_install
from tests.live.watched import Watched

pytestmark = pytest.mark.live

BAD_REQUEST = {"status": 400, "error": {"type": "invalid_request_error", "message": "scripted refusal"}}


def bash(command, **more):
    return {"tool": "Bash", "input": {"command": command, **more}}


def delegate(script):
    return {"tool": "Agent", "input": {"description": "Check", "prompt": f"Check @@{script}"}}


@pytest.fixture
def watched(lab):
    lab.add_claude()
    return Watched(lab, "claude-code")


def headless(*more):
    return "claude", "-p", "Work @@job", "--allowedTools", "Bash", *more


def terminal(lab, *options):
    pane = lab.terminal("claude", "--permission-mode", "default", *options)
    pane.wait_for("❯")
    pane.submit("Work @@job")
    return pane


@pytest.mark.parametrize("version", ["with the Interrupt hook", "without"])
def test_esc_is_idle(lab, watched, version):
    if version == "without":
        settings = lab.home / ".claude/settings.json"
        settings.write_text(settings.read_text().replace('"Interrupt"', '"CwdChanged"'))
    lab.model.scripts["job"] = [{"hang": True}]
    pane = terminal(lab)
    lab.wait(lambda: lab.model.requests, "the request")
    watched.becomes("working")
    pane.press("Escape")
    watched.becomes("idle")
    assert watched.all_heard() == []


def test_esc_in_a_command_and_ctrl_c_on_a_subagent_are_no_trouble(lab, watched):
    lab.model.scripts |= {"job": [delegate("hang"), bash("sleep 600")], "hang": [{"hang": True}]}
    pane = terminal(lab, "--allowedTools", "Bash")
    lab.wait(lambda: watched.session() and "Bash: sleep 600" in watched.stored().last_tools, "the command")
    pane.press("Escape")
    watched.becomes("idle")
    if watched.children()[0]["status"] == "running":
        pane.press("C-c")
    lab.wait(lambda: watched.children()[0]["status"] == "cancelled", "the subagent's end")
    watched.becomes("idle")
    assert watched.all_heard() == []


def test_a_session_started_through_acp(lab, watched):
    lab.configure("input_delay = 1")
    lab.model.scripts["job"] = [bash("touch approved"), {"text": "Finished."}]
    adapter = npm_install("@agentclientprotocol/claude-agent-acp@0.117.1") / "claude-agent-acp"
    editor = lab.start(adapter, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=editor.stdin, flush=True)

    def call(method, **params):
        """The answer, or the adapter's own request if that comes first."""
        send(id=method, method=method, params=params)
        return next(message for message in map(json.loads, editor.stdout) if "id" in message)

    call("initialize", protocolVersion=1, clientCapabilities={})
    session = call("session/new", cwd=str(lab.project), mcpServers=[])["result"]["sessionId"]
    call("session/set_mode", sessionId=session, modeId="default")
    request = call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "Work @@job"}])
    watched.hears("needs_input")
    send(id=request["id"], result={"outcome": {"outcome": "selected", "optionId": "allow-once"}})
    watched.becomes("idle")
    editor.communicate()
    assert watched.becomes("completed")["task_id"] == f"claude-{session}"
    assert watched.all_heard() == ["needs_input"]


def test_a_usage_limit_has_its_real_reset_time(lab, watched):
    resets_at = int(time.time()) + 7217
    del lab.env["ANTHROPIC_API_KEY"]
    lab.env["CLAUDE_CODE_OAUTH_TOKEN"] = "scripted"
    limit = {"status": "rejected", "reset": resets_at, "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{key}": value for key, value in limit.items()}
    error = {"type": "rate_limit_error", "message": "limit"}
    lab.model.scripts["job"] = [{"status": 429, "error": error, "headers": headers}]
    terminal(lab)
    watched.hears("rate_limited")
    lab.wait(lambda: watched.stored().until == resets_at, "the exact reset time")
    assert watched.all_heard() == ["rate_limited"]


def test_a_failed_subagent_and_a_nested_session_are_children(lab, watched):
    lab.model.scripts |= {"job": [delegate("bad"), bash("claude -p @@slow")], "bad": [BAD_REQUEST]}
    lab.model.scripts["slow"] = [
        lambda: lab.wait(lambda: len(watched.children()) == 2, "both") and {"text": "Hi."}
    ]
    lab.run(*headless())
    watched.becomes("completed")
    assert sorted(child["status"] for child in watched.children()) == ["completed", "failed"]
    assert watched.all_heard() == ["failed"]


def test_a_workflow_and_a_structured_reply_complete(lab, watched):
    schema = json.dumps({"type": "object", "properties": {"verdict": {"type": "string"}}})
    answer = {"tool": "StructuredOutput", "input": {"verdict": "fine"}}
    script = "export const meta = {name: 'check', description: 'Check', phases: []};\n"
    script += f"return await agent('Check @@kid', {{schema: {schema}}});"
    lab.model.scripts |= {"job": [{"tool": "Workflow", "input": {"script": script}}], "kid": [answer]}
    lab.run(*headless("Workflow"))
    session = watched.becomes("completed")["task_id"].removeprefix("claude-")
    assert [child["status"] for child in watched.children()] == ["completed", "completed"]
    lab.run("claude", "-p", "--resume", session, "Sum up @@kid", "--json-schema", schema)
    watched.becomes("completed")
    assert (watched.stored().result.output, watched.all_heard()) == ('{"verdict": "fine"}', [])


def test_a_turn_that_was_sent_to_the_background_can_stall(lab, watched):
    lab.model.scripts["job"] = [{"hang": True}]
    pane = terminal(lab)
    lab.wait(lambda: lab.model.requests, "the request")
    pane.submit("/background")
    lab.wait(lambda: sorted(row["status"] for row in watched.rows()) == ["cancelled", "running"], "the fork")
    lab.configure("stale_threshold = 3\ntimeout = 600")
    watched.hears("stale")


def test_a_headless_session_that_hangs_after_a_blocked_stop_is_not_idle(lab, watched):
    block = {"type": "command", "command": "echo 'Go on @@hang' >&2; exit 2"}
    lab.model.scripts["hang"] = [{"hang": True}]
    lab.start(*headless("--settings", json.dumps({"hooks": {"Stop": [{"hooks": [block]}]}})))
    lab.wait(lambda: lab.model.heard("@@hang"), "the second request")
    watched.becomes("waiting")
    assert watched.stored().lapse == "working"


def test_a_session_that_is_cut_off_fails_and_can_be_resumed(lab, watched):
    session = str(uuid.uuid4())
    lab.model.scripts["job"] = [{"hang": True}]
    process = lab.start(*headless("--session-id", session))
    lab.wait(lambda: lab.model.requests, "the request")
    process.send_signal(signal.SIGTERM)
    watched.becomes("failed")
    lab.run("claude", "-p", "--resume", session, "Go on @@nothing")
    assert watched.becomes("completed")["task_id"] == f"claude-{session}"
