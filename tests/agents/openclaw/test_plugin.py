"""The plugin by itself, in Node."""

import json
import re
from pathlib import Path

import pytest

from tests.agents.openclaw.scene import MAIN, PLUGIN, key, play

CHILD = {"sessionKey": key("a")}


def spooled(env):
    files = sorted(Path(env["TASKWARDEN_HOME"], "spool").glob("openclaw.*"))
    return [json.loads(line) for file in files for line in file.read_text().splitlines()[1:]]


def stream(at, session, stream="assistant", **data):
    return {
        "at": at,
        "hook": "onAgentEvent",
        "event": {"sessionKey": session, "stream": stream, "data": data},
    }


def test_a_stream_is_thinned_and_its_text_left_out(node, env):
    play(node, env, [stream(1e12 + n * 10, key("a"), delta="private words") for n in range(1000)])
    events = spooled(env)
    assert [event["hook"] for event in events] == ["pulse"] * 10
    assert "private" not in json.dumps(events)


def test_a_main_sessions_own_work_is_not_forwarded(node, env):
    call = {"toolName": "read", "params": {"path": "diary.md"}}
    records = [
        {"at": 1, "hook": hook, "event": call, "ctx": {"sessionKey": MAIN}}
        for hook in ("before_tool_call", "after_tool_call")
    ]
    play(node, env, [*records, stream(1e12, MAIN, delta="x"), stream(1e12, MAIN, "lifecycle", phase="end")])
    assert spooled(env) == []


def test_no_input_makes_a_hook_throw_or_answer(node, env):
    odd = [None, 5, "x", [], {"toolName": "exec", "result": 5, "params": "<circular>", "data": None}]
    hooks = ("before_tool_call", "after_tool_call", "subagent_ended", "model_call_ended", "onAgentEvent")
    hooks += ("message_received", "before_dispatch")
    records = [{"at": 1, "hook": h, "event": e, "ctx": c} for h in hooks for e in odd for c in (*odd, CHILD)]
    assert set(play(node, env, records)["returned"]) == {None}
    assert any(event["hook"] == "before_tool_call" for event in spooled(env))


def test_an_unwritable_spool_is_one_warning(node, env):
    Path(env["TASKWARDEN_HOME"]).write_text("a file, where a folder should be")
    call = {"at": 1, "hook": "before_tool_call", "event": {"toolName": "exec"}, "ctx": CHILD}
    report = play(node, env, [call, {"at": 2, "hook": "gateway_stop"}, call])
    assert report["returned"] == [None] * 3
    assert len(report["warnings"]) == 1


def test_huge_outputs_are_cut_and_stay_different(node, env):
    calls = [{"toolName": "read", "result": {"content": [{"text": "x" * 2_000_000 + end}]}} for end in "aab"]
    play(node, env, [{"at": 1, "hook": "after_tool_call", "event": call, "ctx": CHILD} for call in calls])
    first, same, other = (event["event"]["result"]["content"][0]["text"] for event in spooled(env))
    assert first == same != other
    assert len(first) < 10_000


def test_the_spool_is_private(node, env):
    play(node, env, [stream(1e12, key("a"))])
    home = Path(env["TASKWARDEN_HOME"])
    assert {path.stat().st_mode & 0o077 for path in (home, *home.rglob("*"))} == {0}


def test_a_command_learns_its_requester_and_on_the_gateway_the_home(node, env):
    records = [
        {"at": 1, "hook": "resolve_exec_env", "event": {"sessionKey": MAIN, "host": host}}
        for host in ("gateway", "sandbox")
    ]
    assert play(node, env, records)["returned"] == [
        {"TASKWARDEN_REQUESTER": MAIN, "TASKWARDEN_HOME": env["TASKWARDEN_HOME"]},
        {"TASKWARDEN_REQUESTER": MAIN},
    ]


def test_the_ledger_is_asked_only_while_a_command_runs(node, env):
    event = {"toolName": "exec", "result": {"details": {"status": "running", "sessionId": "s"}}}
    record = {"at": 1, "hook": "after_tool_call", "event": event, "ctx": {"sessionKey": MAIN}}
    report = play(node, env, [record], ledger={"exec:s": [{"status": "failed"}] * 5}, linger=2300)
    assert report["lookups"] == 1
    assert spooled(env)[-1]["event"] == {"status": "failed"}


@pytest.mark.parametrize(("age", "told"), [(1_000, []), (300_000, [MAIN])])
def test_a_session_hears_once_that_nothing_reads_the_spool(node, env, age, told):
    play(node, env, [stream(1e12 - age, key("a"))])
    spawn = {"hook": "after_tool_call", "event": {"toolName": "sessions_spawn"}, "ctx": {"sessionKey": MAIN}}
    records = [spawn | {"at": 1e12}, {"at": 1e12, "hook": "wait", "event": 100}] * 2
    report = play(node, env, records, speed=10_000)
    assert [event["sessionKey"] for event in report["events"]] == told
    assert all("taskwarden setup service" in event["text"] for event in report["events"])


def test_it_needs_only_node_itself_and_starts_no_process():
    source = "".join(file.read_text() for file in PLUGIN.parent.glob("*.js"))
    imports = re.findall(r'^import .* from "(.*)";', source, re.MULTILINE)
    assert {name.partition(":")[0] for name in imports} == {"node", "./chat.js"}
    assert "child_process" not in source
