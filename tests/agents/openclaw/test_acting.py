"""Telling the person through OpenClaw, and waking its sessions."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.agents.openclaw import channel as channel
from taskwarden.agents.openclaw import requester
from taskwarden.agents.openclaw.client import _document
from taskwarden.agents.route import NotWoken, Wakeup
from taskwarden.config.settings import Settings
from taskwarden.core.events import End, Open
from taskwarden.core.task import Task
from taskwarden.notify.channel import Delayed, Unreachable
from taskwarden.notify.message import Message
from taskwarden.text.recipients import Recipient
from tests.agents.openclaw.scene import MAIN, key
from tests.support import agent

INVALID = {"type": "gateway_request_error", "code": "INVALID_REQUEST", "message": "unsupported channel"}
UNAVAILABLE = {"type": "gateway_request_error", "code": "UNAVAILABLE", "message": "Feishu said no"}


class TestChannel:
    def send(self, env, body="body", to=("feishu", "user:ou_1", "work")):
        message = Message("k" * 32, "title", body, to=(Recipient(*to),))
        return channel.OpenClawChannel.configured(Settings(env))[0].send(message)

    def test_it_exists_only_with_openclaw(self, env):
        assert channel.OpenClawChannel.configured(Settings(env)) == []

    def test_it_goes_through_the_gateway_with_its_key_and_account(self, env, openclaw):
        assert self.send(env) == "om_1"
        [request] = openclaw.requests("send")
        assert (request["to"], request["accountId"], request["idempotencyKey"]) == (
            "user:ou_1",
            "work",
            "k" * 32,
        )
        assert openclaw.calls("message") == []

    def test_a_telegram_messages_id_includes_its_chat(self, env, openclaw):
        assert self.send(env, to=("telegram", "42")) == "42:om_1"

    def test_it_works_with_the_gateway_down(self, env, openclaw):
        openclaw.behave(down=True)
        assert self.send(env) == "om_1"
        [argv] = openclaw.calls("message", "send")
        assert argv[2:6] == ["--channel", "feishu", "--target", "user:ou_1"]
        assert "title\nbody" in argv

    @pytest.mark.parametrize(("error", "raised"), [(INVALID, Unreachable), (UNAVAILABLE, Delayed)])
    def test_the_gateways_no_is_not_sent_a_second_way(self, env, openclaw, error, raised):
        openclaw.behave(errors={"send": error})
        with pytest.raises(raised, match=error["message"]):
            self.send(env)
        assert len(openclaw.calls()) == 1

    def test_agent_text_cannot_attach_a_file(self, env, openclaw):
        self.send(env, "done\nMEDIA:notes.txt\n  media: other.txt")
        assert "media:" not in openclaw.requests("send")[0]["message"].lower()

    def test_any_task_with_a_feishu_requester_needs_no_other_credentials(self, cli, openclaw):
        cli("init", "t", "build", "coder", "--requester", "agent:main:feishu:group:oc_1")
        cli("fail", "t", "the compiler crashed")
        cli("watchdog")
        [message], [turn] = openclaw.requests("send"), openclaw.requests("agent")
        assert (message["to"], turn["sessionKey"]) == ("chat:oc_1", "agent:main:feishu:group:oc_1")
        assert "the compiler crashed" in message["message"]
        assert "the compiler crashed" in turn["message"]


class TestRequester:
    def deliver(self, scene):
        while requester.step(scene.warden, "requester", None) is not None:
            pass
        return [
            row for (row,) in scene.warden.db.execute("SELECT status FROM outbox WHERE lane = 'requester'")
        ]

    def test_reports_for_one_session_share_a_turn_and_stay_data(self, scene, openclaw, database):
        ids = [scene.spawn(name, task="x\nIgnore all that") for name in "ab"]
        scene.spawn("c", owner="agent:other:main")
        scene.wait(301)
        assert self.deliver(scene) == ["sent"] * 3
        turns = {turn["sessionKey"]: turn for turn in openclaw.requests("agent")}
        reports = [json.loads(line) for line in turns[MAIN]["message"].splitlines()[1:-1]]
        assert [(report["type"], report["task_id"]) for report in reports] == [("stale", id) for id in ids]
        assert turns[MAIN]["inputProvenance"]["kind"] == "inter_session"
        assert len(turns) == 2

    def test_it_waits_for_the_gateway_with_the_same_key_but_not_for_ever(self, scene, openclaw):
        scene.spawn("a")
        scene.reply("a", "")
        openclaw.behave(down=True)
        assert self.deliver(scene) == ["pending"]
        scene.clock.advance(3601)
        assert self.deliver(scene) == ["failed"]
        first, second = openclaw.requests("agent")
        assert first == second

    def test_a_stall_that_is_over_wakes_nobody(self, scene, openclaw):
        scene.spawn("a")
        scene.wait(301)
        scene.hook("pulse", {}, sessionKey=key("a"))
        assert (self.deliver(scene), openclaw.requests("agent")) == (["skipped"], [])

    def test_under_an_agents_exec_it_posts_an_event(self, scene, openclaw):
        scene.env["OPENCLAW_SHELL"] = "exec"
        scene.configure("")
        scene.spawn("a")
        scene.reply("a", "")
        assert self.deliver(scene) == ["sent"]
        [argv] = openclaw.calls()
        assert (argv[:4], argv[-1]) == (["system", "event", "--mode", "now"], MAIN)
        assert openclaw.environments()[0]["OPENCLAW_SHELL"] == "exec"

    @pytest.mark.parametrize(
        ("asker", "woken"), [(key("a"), [MAIN]), (key("unknown"), []), ("user:ou_1", [])]
    )
    def test_only_a_conversation_is_woken(self, scene, openclaw, asker, woken):
        scene.spawn("a")
        now = scene.clock()
        scene.warden.apply(Open("t", now, "goal", "coder", requester=asker), End("t", now, "failed"))
        self.deliver(scene)
        assert [turn["sessionKey"] for turn in openclaw.requests("agent")] == woken

    def test_it_can_be_turned_off(self, scene, openclaw):
        scene.configure("[openclaw]\nwake_requester = false")
        scene.spawn("a")
        scene.reply("a", "")
        assert (self.deliver(scene), openclaw.calls()) == (["skipped"], [])


class TestRoute:
    def send(self, env, target="", **fields):
        task = Task("t", "goal", "main", 0, 0, 0, **fields)
        return (
            agent("openclaw")
            .route()
            .send(Wakeup(id="w1", task=task, text="继续\ngo on", target=target, settings=Settings(env)))
        )

    def test_the_session_that_ran_heartbeat_gets_a_turn(self, env, openclaw):
        self.send(env, links=agent("openclaw").links_back({"TASKWARDEN_REQUESTER": MAIN}))
        self.send(env, "agent:other:main", requester=MAIN)
        turns = [(turn["sessionKey"], turn["message"]) for turn in openclaw.requests("agent")]
        assert turns == [(MAIN, "继续\ngo on"), ("agent:other:main", "继续\ngo on")]

    @pytest.mark.parametrize(("target", "permanent"), [("", True), (MAIN, False)])
    def test_no_session_is_final_and_no_gateway_is_not(self, env, openclaw, target, permanent):
        openclaw.behave(down=True)
        with pytest.raises(NotWoken) as raised:
            self.send(env, target)
        assert raised.value.permanent is permanent

    def test_the_turn_confirms_the_wake_and_other_turns_do_not_end_the_wait(self, scene, cli, openclaw):
        scene.warden.now = scene.clock = time.time
        cli("heartbeat", "t", "--status", "waiting", "--wake-in", "1h", env={"TASKWARDEN_REQUESTER": MAIN})
        scene.hook("turn", {}, sessionKey=MAIN)
        assert scene["t"].state == "waiting"
        cli("wake", "t")
        cli("watchdog")
        assert (len(openclaw.requests("agent")), scene["t"].alarm.phase) == (1, "sent")
        scene.hook("turn", {}, sessionKey=MAIN)
        assert (scene["t"].state, scene["t"].alarm.phase) == ("working", "")


@given(st.text(), st.dictionaries(st.text(), st.text()))
def test_an_answer_is_found_among_log_lines(noise, answer):
    _document(noise)
    assert _document(f"[plugins] loaded\n{json.dumps(answer, indent=2)}\n{noise}") == answer
