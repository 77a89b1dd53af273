"""Subagents, ACP runs and background commands as tasks."""

import json
import sys

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskwarden.core.events import Ask, Checkpoint, End, Open
from taskwarden.store import tasks
from taskwarden.text.recipients import parse_target
from tests.agents.conftest import Agent
from tests.agents.openclaw.scene import MAIN, key, sample
from tests.support import alerts, until

FEISHU = {"channel": "feishu", "to": "ou_owner"}


def test_a_childs_activity_keeps_it_alive_and_its_parents_does_not(scene, database):
    busy, hung = scene.spawn("busy"), scene.spawn("hung")
    for _ in range(4):
        scene.wait(100)
        scene.hook("pulse", {}, sessionKey=key("busy"))
        scene.hook("turn", {}, sessionKey=MAIN)
        scene.tool(MAIN, "process", {"action": "list"})
    assert scene.told() == scene.told("requester") == [("stale", hung)]
    assert scene[busy].state == "working"


def test_the_chat_that_asked_is_the_recipient_when_the_key_names_nobody(scene):
    assert scene[scene.spawn("a", requester=FEISHU)].notify_user == "user:ou_owner"
    slack = scene.spawn("b", requester={"channel": "slack", "to": "channel:C1"})
    assert parse_target(scene[slack].notify_user)[:2] == ("slack", "channel:C1")
    assert scene[scene.spawn("c", requester={"channel": "webchat", "to": "x"})].notify_user == ""
    scene.hook("origin", FEISHU, sessionKey=MAIN)
    assert scene[scene.background("calm-sea")].notify_user == "user:ou_owner"


def test_the_plugins_settings(scene, tmp_path):
    scene.settings = {
        "staleTimeoutMs": 20_000,
        "claudeStaleTimeoutMs": 40_000,
        "execStaleTimeoutMs": 1000,
        "execMinDurationMs": 30_000,
        "userOpenId": "ou_fallback",
        "signalDir": str(tmp_path / "signals"),
    }
    scene.warden.delivers = False
    order = [scene.spawn("a"), scene.background("calm-sea"), scene.spawn("b", kind="acp")]
    scene.wait(11)
    for count in (1, 2, 3):
        scene.wait(10)
        assert scene.told() == [("stale", task_id) for task_id in order[:count]]
    assert alerts(scene.warden)[0]["extra"]["fallback_user"] == "ou_fallback"
    assert len(list((tmp_path / "signals").glob("*_stale.json"))) == 3


def test_acp_progress_is_sent_only_when_asked_for_and_paced(scene):
    for name, asked in (("a", {}), ("b", {"claudeNotifyIntervalMs": 60_000})):
        scene.settings = asked
        task_id = scene.spawn(name, kind="acp")
        for n in range(10):
            data = {"eventType": "tool_call", "title": "Read", "toolCallId": f"t{n}", "status": "completed"}
            scene.hook("onAgentEvent", {"stream": "acp", "data": data}, sessionKey=key(name, "acp"))
            scene.clock.advance(10)
    assert scene.told() == [("progress", task_id)] * 2


def test_the_gateways_environment_speaks_for_its_tasks(scene, tmp_path):
    scene.head = {"env": {"DEFAULT_NOTIFY_USER": "ou_env", "SIGNAL_DIR": "~/signals", "HOME": str(tmp_path)}}
    task_id = scene.spawn("a")
    scene.reply("a", "")
    assert alerts(scene.warden)[0]["default_user"] == "ou_env"
    assert scene[task_id].links["signal_dir"] == str(tmp_path / "signals")


class TestQueue:
    @pytest.fixture
    def children(self, scene):
        scene.head = {"slots": 1}
        children = scene.spawn("a"), scene.spawn("b")
        scene.lifecycle("a", "start")
        scene.wait(1)
        return children

    def test_waiting_for_a_slot_is_no_stall_and_not_taking_a_free_one_is(self, scene, children):
        for _ in range(10):
            scene.wait(200)
            scene.hook("pulse", {}, sessionKey=key("a"))
        assert (scene[children[1]].state, scene.told()) == ("waiting", [])
        scene.reply("a", "done")
        scene.wait(1)
        scene.wait(299)
        assert scene.told() == []
        scene.wait(2)
        assert scene.told() == [("stale", children[1])]

    def test_it_does_not_wait_for_ever_behind_a_hung_child(self, scene, children):
        for _ in range(15):
            scene.wait(100)
        assert scene.told() == [(type, child) for child in children for type in ("stale", "timeout")]


def test_the_abort_of_a_stalled_child_is_told_and_is_no_recovery(scene):
    task_id = scene.spawn("a")
    scene.wait(301)
    scene.tool(key("a"), "exec", {"command": "make"}, error="Aborted")
    scene.lifecycle("a", "error", aborted=True, stopReason="aborted", executionSettled=True)
    assert scene[task_id].status == "cancelled"
    assert scene.told() == [("stale", task_id), ("cancelled", task_id)]


def test_a_real_result_replaces_our_timeout(scene):
    task_id = scene.spawn("a")
    scene.wait(700)
    scene.reply("a", "late, but here")
    assert (scene[task_id].status, scene[task_id].result.output) == ("completed", "late, but here")


def test_an_error_that_may_be_retried_or_is_another_turns_ends_nothing(scene):
    task_id = scene.spawn("a")
    scene.lifecycle("a", "error", error="overloaded")
    scene.lifecycle("a", "error", run="a-queued-message", aborted=True, executionSettled=True)
    assert scene[task_id].running


def test_no_reply_is_fine_only_where_none_was_asked_for(scene):
    asked, unasked = scene.spawn("a"), scene.spawn("b", expectsCompletionMessage=False)
    for name in "ab":
        scene.lifecycle(name, "end", executionSettled=True, terminalReply={"disposition": "silent"})
    assert scene.told() == [("failed", asked)]
    assert "none was asked for" in scene[unasked].result.output


def test_an_end_with_no_start(scene):
    scene.ended("fine")
    scene.ended("broken", "error", error="no such model")
    scene.ended("broken", "error", error="no such model")
    [task] = scene.tasks()
    assert (task.result.output, task.requester) == ("no such model", MAIN)
    assert scene.told() == [("failed", task.id)]


def test_a_follow_up_in_an_ended_childs_session_is_a_task_of_its_own(scene):
    first = scene.spawn("a")
    scene.reply("a", "one")
    event = {"phase": "started", "runId": "again", "childSessionKey": key("a")}
    scene.hook("subagent_progress", event, requesterSessionKey=MAIN)
    scene.clock.advance(1)
    scene.reply("a", "two", run="again")
    assert sorted(task.result.output for task in scene.tasks()) == ["one", "two"]
    assert scene[first].result.output == "one"


def test_repeating_a_call_is_a_loop_and_waiting_for_a_command_is_not(scene):
    loops, waits = scene.spawn("loops"), scene.spawn("waits")
    for _ in range(12):
        scene.clock.advance(1)
        scene.tool(key("loops"), "read", {"path": "a"}, output="the same")
        scene.tool(key("waits"), "process", {"action": "poll"}, {"status": "running"}, "(no new output)")
    assert scene.told() == [("looping", loops)]
    assert scene[waits].state == "working"


def test_secrets_are_masked_wherever_text_is_kept(scene):
    secret = "sk-ant-api03-" + "Ab1" * 15
    scene.warden.apply(Open("plan", scene.clock(), "goal", "coder"))
    scene.spawn("a", label="plan", task=f"use {secret}")
    scene.spawn("b", kind="acp", task=f"use {secret}")
    scene.reply("a", f"used {secret}")
    scene.background("calm-sea", f"curl -H 'x-api-key: {secret}'")
    for table in ("tasks", "events", "memos"):
        assert "Ab1Ab1" not in str(scene.warden.db.execute(f"SELECT * FROM {table}"))


class TestNested:
    @pytest.fixture
    def family(self, scene):
        return scene.spawn("lead", requester=FEISHU), scene.spawn("hand", owner=key("lead"))

    @pytest.mark.parametrize("first", [{"text": "", "yielded": True}, {"text": "spawned"}])
    def test_a_child_that_waits_for_its_own_ends_with_its_last_reply(self, scene, family, first):
        lead, hand = family
        scene.reply("lead", **first)
        for _ in range(5):
            scene.wait(200)
            scene.hook("pulse", {}, sessionKey=key("hand"))
        scene.reply("hand", "part")
        for turn, text in (("announce:1", "the whole"), ("announce:2", "")):
            scene.lifecycle("lead", "start", run=turn)
            scene.reply("lead", text, run=turn)
        assert scene[lead].running
        scene.ended("lead", runId="announce:2")
        assert (scene[lead].result.output, scene[hand].parent_id, scene.told()) == ("the whole", lead, [])

    def test_a_hung_grandchild_is_one_stall_for_the_person_who_asked(self, scene, family):
        scene.reply("lead", "", yielded=True)
        scene.clock.advance(1)
        scene.lifecycle("hand", "start")
        scene.wait(301)
        [alert] = alerts(scene.warden)
        assert (alert["task_id"], alert["notify_user"], alert["requester"]) == (
            family[1],
            "user:ou_owner",
            MAIN,
        )

    def test_a_hung_grandchild_is_one_timeout_too(self, scene, family):
        scene.reply("lead", "", yielded=True)
        scene.clock.advance(1)
        scene.lifecycle("hand", "start")
        scene.wait(301)
        scene.wait(301)
        assert [scene[task_id].status for task_id in family] == ["timeout"] * 2
        assert scene.told() == [("stale", family[1]), ("timeout", family[1])]

    def test_a_parent_that_is_never_resumed_stalls(self, scene, family):
        scene.reply("lead", "", yielded=True)
        scene.reply("hand", "part")
        scene.wait(301)
        assert scene.told() == [("stale", family[0])]


class TestJoining:
    @pytest.fixture(autouse=True)
    def _planned(self, scene):
        scene.warden.apply(Open("plan", scene.clock(), "the user's goal", "coder", ["one", "two"]))

    @pytest.mark.parametrize("kind", ["subagent", "acp"])
    def test_the_child_reports_to_the_task_that_its_label_names(self, scene, kind):
        scene.spawn("a", label="plan", kind=kind, requester=FEISHU)
        scene.wait(200)
        scene.hook("pulse", {}, sessionKey=key("a", kind))
        scene.wait(200)
        [task] = scene.tasks()
        assert (task.goal, task.state, task.requester) == ("the user's goal", "working", MAIN)
        assert task.notify_user == "user:ou_owner"
        assert [record.data["text"] for record in tasks.history(scene.warden.db, "plan", kind="prompt")] == [
            "do a"
        ]

    @pytest.mark.parametrize("verdict", ["completed", "failed"])
    def test_the_requester_has_the_last_word(self, scene, verdict):
        scene.spawn("a", label="plan")
        scene.reply("a", "the child's reply")
        scene.warden.apply(End("plan", scene.clock(), verdict, "the parent's verdict"))
        scene.ended("a")
        assert (scene["plan"].status, scene["plan"].result.output) == (verdict, "the parent's verdict")

    @pytest.mark.parametrize("announced", [True, False])
    def test_a_requester_that_forgets_to_close_it_causes_no_stall(self, scene, announced):
        scene.spawn("a", label="plan")
        scene.reply("a", "the child's reply")
        scene.ended("a") if announced else scene.wait(121)
        scene.wait(1000)
        assert (scene["plan"].result.output, scene.told()) == ("the child's reply", [])

    def test_it_stays_open_while_the_requester_goes_on(self, scene):
        scene.spawn("a", label="plan")
        scene.reply("a", "first")
        scene.warden.apply(Checkpoint("plan", scene.clock.advance(1), "one", "done"))
        scene.ended("a")
        scene.spawn("b", label="plan")
        scene.reply("b", "second")
        scene.spawn("c", label="plan")
        scene.ended("b")
        assert [(task.id, task.running) for task in scene.tasks()] == [("plan", True)]

    def test_an_empty_reply_fails_it_once(self, scene):
        scene.spawn("a", label="plan")
        scene.reply("a", "")
        scene.ended("a", "error")
        assert scene.told() == [("failed", "plan")]

    def test_a_second_child_at_once_goes_under_it_and_a_retry_stands_alone(self, scene):
        scene.spawn("a", label="plan")
        assert scene[scene.spawn("b", label="plan")].parent_id == "plan"
        scene.reply("a", "")
        assert scene[scene.spawn("c", label="plan")].parent_id is None

    def test_an_acp_run_sends_progress_for_it_too(self, scene):
        scene.settings = {"claudeNotifyIntervalMs": 60_000}
        scene.spawn("a", label="plan", kind="acp")
        assert (scene["plan"].wanted, scene["plan"].progress_every) == (["progress"], 60)

    def test_a_refused_spawn_leaves_its_reason(self, scene):
        scene.tool(MAIN, "sessions_spawn", {"label": "plan"}, {"status": "forbidden"}, error="not allowed")
        [call] = tasks.history(scene.warden.db, "plan", kind="tool_call")
        assert (call.data["result"], scene["plan"].running) == ("not allowed", True)


class TestAcpSession:
    """With the payloads of Claude Code's own hooks."""

    @pytest.fixture
    def claude(self, scene):
        return Agent(scene.warden, scene.clock, "claude-code", CLAUDE_CODE_ENTRYPOINT="sdk-ts")

    @pytest.fixture
    def run(self, scene, claude):
        task_id = scene.spawn("a", kind="acp", task="Fix the\nlogin page", requester=FEISHU)
        unrelated = claude.another("own")
        unrelated.prompt("Fix the login page, then the rest")
        unrelated.stop()
        claude.prompt("[Working directory: ~/app]\n\nFix the\nlogin page")
        return task_id

    def test_they_are_one_piece_of_work_with_one_alert(self, scene, claude, run):
        assert (claude.task.parent_id, scene["claude-own"].parent_id) == (run, None)
        scene.wait(200)
        claude.call("make")
        scene.wait(200)
        assert scene.told() == []
        scene.wait(101)
        scene.wait(300)
        assert scene.told() == scene.told("signal") == [("stale", run), ("timeout", run)]

    def test_its_prompt_may_be_reported_before_the_spawn_is(self, scene, claude):
        earlier = claude.another("earlier")
        earlier.prompt("Fix the login page")
        scene.clock.advance(100)
        claude.prompt("Fix the login page")
        run = scene.spawn("a", kind="acp", task="Fix the login page")
        assert (claude.task.parent_id, earlier.task.parent_id) == (run, None)

    def test_the_session_ends_with_the_run(self, scene, claude, run):
        scene.lifecycle("a", "error", kind="acp", error="agent exited", executionSettled=True)
        scene.wait()
        claude.send("SessionEnd", reason="other")
        assert (claude.task.status, scene.told()) == ("failed", [("failed", run)])

    def test_an_api_error_that_comes_back_as_a_reply_is_a_failure(self, scene, claude, run):
        claude.send("StopFailure", error="server_error", last_assistant_message="API Error: 500")
        scene.reply("a", "API Error: 500", kind="acp")
        scene.wait(10)
        assert (scene[run].status, scene.told()) == ("failed", [("failed", run)])

    def test_what_only_the_session_can_see_is_told_once(self, scene, claude, run):
        scene.warden.apply(Ask(claude.id, scene.clock(), "Run make?"))
        for _ in range(5):
            scene.wait(200)
        assert scene.told() == [("needs_input", run)]

    def test_a_later_turn_of_the_session_speaks_for_itself(self, scene, claude, run):
        claude.stop("fixed")
        scene.reply("a", "fixed", kind="acp")
        scene.wait(60)
        claude.prompt("Now the logout page")
        scene.wait(301)
        [alert] = alerts(scene.warden)
        assert (alert["type"], alert["task_id"], alert["notify_user"]) == (
            "stale",
            claude.id,
            "user:ou_owner",
        )


class TestBackground:
    def finish(self, scene, name, started_at, status="failed"):
        row = {
            "runId": f"exec:{name}",
            "status": status,
            "createdAt": started_at * 1000,
            "error": "exit code 3",
        }
        scene.hook("ledger", row | {"endedAt": scene.clock() * 1000})

    def test_a_long_failure_is_told_and_a_short_one_only_recorded(self, scene, database):
        began, short, long = scene.clock(), scene.background("short"), scene.background("long")
        scene.wait(59)
        self.finish(scene, "short", began)
        scene.wait(2)
        self.finish(scene, "long", began)
        assert scene[short].status == scene[long].status == "failed"
        assert scene.told() == scene.told("signal") == [("failed", long)]

    def test_a_failure_that_the_agent_collected_itself_is_no_news(self, scene):
        task_id = scene.background("calm-sea")
        scene.wait(100)
        details = {"status": "failed", "sessionId": "calm-sea", "exitCode": 1, "aggregated": "2 tests failed"}
        scene.tool(MAIN, "process", {"action": "poll"}, details)
        assert (scene[task_id].result.exit_code, scene.told()) == (1, [])
        assert "2 tests failed" in scene[task_id].result.output

    def test_a_poll_counts_only_with_new_output(self, scene):
        task_id = scene.background("calm-sea")
        for output in ("1", "12", "12", "12"):
            assert scene.told() == []
            scene.clock.advance(140 if output == "12" else 290)
            scene.tool(
                MAIN, "process", {}, {"status": "running", "sessionId": "calm-sea", "aggregated": output}
            )
        scene.wait(21)
        assert scene.told() == [("stale", task_id)]

    def test_a_reused_name_is_another_task(self, scene):
        began, first = scene.clock(), scene.background("calm-sea")
        self.finish(scene, "calm-sea", began, "succeeded")
        scene.wait(50)
        second = scene.background("calm-sea")
        self.finish(scene, "calm-sea", began, "succeeded")
        assert (scene[first].status, scene[second].status) == ("completed", "running")

    @pytest.mark.parametrize("yielded", [False, True])
    def test_its_output_keeps_its_subagent_alive_only_if_that_waits_for_it(self, scene, yielded):
        child = scene.spawn("a")
        scene.background("ticks", owner=key("a"))
        if yielded:
            scene.reply("a", "", yielded=True)
        for n in range(4):
            scene.wait(101)
            scene.tool(MAIN, "process", {}, {"status": "running", "sessionId": "ticks", "aggregated": f"{n}"})
        assert scene.told() == ([] if yielded else [("stale", child)])

    def test_an_idle_server_is_no_stall_and_its_crash_is_told(self, scene, openclaw):
        scene.start_gateway()
        server = scene.process(sys.executable, "-m", "http.server", "0", "--bind", "127.0.0.1")
        began, task_id = scene.clock(), scene.background("serves", pid=server.pid)
        until(psutil.Process(server.pid).net_connections)
        for _ in range(14):
            scene.wait(60)
        assert (scene[task_id].state, scene.told(), len(openclaw.calls())) == ("waiting", [], 1)
        self.finish(scene, "serves", began)
        assert scene.told() == [("failed", task_id)]

    def test_where_its_process_is_hidden_a_declared_service_counts_as_one(self, scene):
        scene.background("serves", background=True, timeoutSeconds=0)
        job = scene.background("job", background=True)
        scene.wait(301)
        assert scene.told() == [("stale", job)]

    def test_a_command_that_works_in_silence_does_not_stall(self, scene):
        scene.start_gateway()
        process = scene.process(sys.executable, "-c", "while True: pass")
        working = scene.background("works", pid=process.pid)
        idle = scene.background("idles", pid=scene.process().pid)
        began = scene.clock()
        scene.wait()
        spent = psutil.Process(process.pid).cpu_times().user
        until(lambda: psutil.Process(process.pid).cpu_times().user > spent + 0.35)
        scene.wait(30)
        assert (scene[working].active_at, scene[idle].active_at) == (began + 30, began)


JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from(["\ud800", "a\0/b", ".."]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)
RECORDS = [
    record | {"ctx": record.get("ctx") or {"sessionKey": record["event"].get("sessionKey")}}
    for name in ("subagent-ok", "subagent-acp", "subagent-error", "exec-background", "gateway-lifecycle")
    for record in sample(name)
] + [{"hook": "ledger", "event": record["task"], "ctx": {}} for record in sample("task-ledger")]


@st.composite
def damaged(draw):
    record = json.loads(json.dumps(draw(st.sampled_from(RECORDS))))
    part = record[draw(st.sampled_from(["event", "event", "ctx"]))]
    while (
        part and isinstance(part[name := draw(st.sampled_from(sorted(part)))], dict) and draw(st.booleans())
    ):
        part = part[name]
    if part:
        part[name] = draw(JUNK)
    return record


@settings(max_examples=150)
@given(st.lists(damaged(), max_size=8))
def test_no_damaged_event_in_any_order_is_refused_or_alerts_twice(scene, records):
    with scene.warden.ledger() as ledger:
        for table in ("memos", "outbox", "events", "tasks"):
            ledger.db.execute(f"DELETE FROM {table}")
    for record in records:
        scene.hook(record["hook"], record["event"], **record["ctx"])
    endings = [told for told in scene.told() if told[0] == "failed"]
    assert len(endings) == len(set(endings))
