"""Pacing, merging, retrying and falling back, through the real store."""

import random
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.notify import http, worker
from taskwarden.notify.channel import Delayed
from taskwarden.notify.throttle import Throttling
from tests.notify.vendors import DingTalkApi, DingTalkRobot, FeishuApi, FeishuBot, Receiver, WeComRobot

TO_USER = '[notify]\ndefault_user = "ou_1"'


def ids_in(vendor):
    return sorted(re.findall(r"(?:Task: |\| )(job-\d+)", "\n".join(vendor.texts)))


def test_the_webhook_gets_the_public_body_once_per_alert(notifier, serve, database):
    receiver = serve(Receiver)
    notifier.clock.now = 1_800_000_000
    notifier.configure('timezone = "+08:00"', TASKWARDEN_WEBHOOK_URL=receiver.url)
    for type in ("stale", "recovered", "timeout", "failed", "looping", "needs_input"):
        notifier.alert(type)
    notifier.deliver()
    bodies = [seen.body for seen in receiver.received]
    assert [body["type"] for body in bodies] == [
        "stale",
        "recovered",
        "timeout",
        "failed",
        "looping",
        "needs_input",
    ]
    assert set(bodies[0]) == {"id", "type", "task_id", "goal", "agent", "text", "created_at"}
    assert bodies[0]["created_at"] == "2027-01-15T16:00:00.000000+08:00"
    assert len({body["id"] for body in bodies}) == 6


def test_retries_back_off_keep_the_id_and_keep_a_tasks_order(notifier, serve, database):
    receiver = serve(Receiver)
    receiver.script.extend([(500, {})] * 4)
    notifier.configure(receiver.config)
    notifier.alert("stale")
    notifier.alert("timeout")
    notifier.deliver(60)
    assert [request.at - receiver.requests[0].at for request in receiver.requests[:5]] == [0, 1, 3, 7, 15]
    assert len({request.json["id"] for request in receiver.requests[:5]}) == 1
    assert [seen.body["type"] for seen in receiver.received] == ["stale", "timeout"]


def test_one_message_that_is_never_taken_holds_up_no_other(notifier, serve):
    class Choking(Receiver):
        def answer(self, request):
            return (500, {}) if request.json["type"] == "looping" else super().answer(request)

    receiver = serve(Choking)
    notifier.configure(receiver.config)
    notifier.alert("looping", "t1")
    notifier.alert("timeout", "t1")
    notifier.alert("stale", "t2")
    notifier.deliver()
    assert [seen.body["task_id"] for seen in receiver.received] == ["t2"]
    notifier.deliver(900)
    assert receiver.received[-1].body["type"] == "timeout"


@pytest.mark.parametrize(
    ("kind", "most"), [(DingTalkRobot, 3), (DingTalkApi, 3), (FeishuApi, 3), (FeishuBot, 3), (WeComRobot, 10)]
)
def test_two_hundred_stalls_arrive_as_a_few_digests(notifier, serve, kind, most):
    vendor = serve(kind)
    notifier.configure(vendor.config, DEFAULT_NOTIFY_USER="ou_1" if kind is FeishuApi else "dingtalk:lead")
    ids = [f"job-{n:03}" for n in range(200)]
    for task_id in ids:
        notifier.alert("stale", task_id)
    notifier.deliver(120)
    assert ids_in(vendor) == ids
    assert len(vendor.received) <= most


def test_a_steady_flood_stays_under_twenty_a_minute(notifier, serve, database):
    robot, rng = serve(DingTalkRobot), random.Random(1)
    notifier.configure(robot.config)
    ids = [f"job-{n:03}" for n in range(120)]
    for task_id in ids:
        notifier.alert("stale", task_id, notify_user=f"dingtalk:owner{rng.randrange(5)}")
        notifier.deliver(rng.random() * 2)
    notifier.deliver(60)
    times = [request.at for request in robot.requests]
    assert max(sum(start <= at <= start + 60 for at in times) for start in times) <= 18
    assert ids_in(robot) == ids
    assert {user for seen in robot.received for user in seen.mentions} == {f"owner{n}" for n in range(5)}


def test_a_few_alerts_are_sent_in_full_and_people_never_share_a_digest(notifier, serve):
    api = serve(FeishuApi)
    notifier.configure(api.config)
    for n in range(3):
        notifier.alert("stale", f"job-{n}", notify_user="ou_1")
    notifier.deliver()
    assert [text.count("Task: ") for text in api.texts] == [1, 1, 1]
    for n in range(10, 20):
        notifier.alert("stale", f"job-{n}", notify_user=f"ou_{n % 2}")
    notifier.deliver(10)
    assert {seen.to: re.findall(r"\| job-1(\d)", seen.text) for seen in api.received[3:]} == {
        "ou_0": list("02468"),
        "ou_1": list("13579"),
    }


def test_a_digest_whose_answer_was_lost_is_repeated_as_it_was(notifier, serve, database):
    class Forgetful(FeishuApi):
        def answer(self, request):
            reply = super().answer(request)
            return None if len(self.requests) == 2 else reply

    api = serve(Forgetful)
    notifier.configure(TO_USER, api.config)
    for n in range(5):
        notifier.alert("stale", f"job-{n}")
    notifier.deliver()
    notifier.alert("stale", "job-5")
    notifier.deliver(30)
    first, *later = [request.json for request in api.requests[1:]]
    assert first in later
    assert ids_in(api) == [f"job-{n}" for n in range(6)]


@pytest.mark.parametrize(("kind", "lane"), [(FeishuApi, "feishu"), (Receiver, "webhook")])
def test_after_an_outage_a_stall_that_recovered_is_one_message(notifier, serve, database, kind, lane):
    api = serve(kind)
    notifier.configure(TO_USER, api.config)
    api.down = True
    notifier.alert("stale")
    notifier.deliver(100)
    notifier.alert("recovered")
    notifier.deliver(100)
    api.down = False
    notifier.deliver(400)
    [text] = api.texts
    assert "stalled and has recovered" in text
    assert notifier.log() == [(lane, "merged"), (lane, "sent")]


def test_after_an_outage_a_stalled_task_that_completed_is_one_message(notifier, serve):
    robot = serve(DingTalkRobot)
    notifier.configure(robot.config)
    robot.down = True
    notifier.alert("stale")
    notifier.deliver(100)
    notifier.alert("completed", wanted=["completed"])
    robot.down = False
    notifier.deliver(400)
    [text] = robot.texts
    assert "Task completed" in text


def test_what_piles_up_while_offline_leaves_as_a_digest(notifier, serve, monkeypatch):
    def offline(*_):
        raise Delayed("cannot connect", unsent=True)

    robot = serve(DingTalkRobot)
    notifier.configure(robot.config)
    with monkeypatch.context() as patch:
        patch.setattr(http, "request", offline)
        for n in range(12):
            notifier.alert("failed", f"job-{n:02}")
            notifier.alert("progress", "busy", wanted=["progress"])
            notifier.deliver(70)
    notifier.deliver(120)
    assert len(ids_in(robot)) == 12
    assert len(robot.received) <= 2
    assert "\n".join(robot.texts).count("Task progress") == 1


def test_the_pause_that_a_service_asks_for_holds_the_whole_channel(notifier, serve):
    api = serve(FeishuApi)
    api.script.append((429, {"code": 99991400}, {"x-ogw-ratelimit-reset": 42}))
    notifier.configure(TO_USER, api.config)
    notifier.alert("stale", "t1")
    notifier.alert("stale", "t2")
    notifier.deliver(41)
    assert len(api.requests) == 2
    notifier.deliver(2)
    assert len(api.received) == 2


def test_refused_content_is_tried_once_more_as_minimal_text(notifier, serve):
    api = serve(FeishuApi)
    api.script.append((400, {"code": 230028, "msg": "leak filter"}))
    notifier.configure(TO_USER, api.config)
    notifier.alert(detail="call 13800000000")
    notifier.deliver(5)
    assert "138" not in api.texts[0]
    api.script.extend([(400, {"code": 230028, "msg": "leak filter"})] * 3)
    notifier.alert()
    notifier.deliver(60)
    assert notifier.log() == [("feishu", "sent"), ("feishu", "failed")]
    assert len(api.script) == 1


def test_a_permanent_failure_walks_down_the_fallbacks(notifier, serve, database):
    api, robot, receiver = serve(FeishuApi), serve(DingTalkRobot), serve(Receiver)
    api.outside_range = {"ou_1", "ou_2"}
    fallback = 'fallback = ["user:ou_2", "email:no@example.com", "dingtalk_webhook", "webhook"]'
    notifier.configure(TO_USER, fallback, api.config, robot.config, receiver.config)
    notifier.alert()
    notifier.alert(task_id="t2", notify_user="ou_3")
    notifier.deliver(60)
    assert [(row.lane, row.target, row.status) for row in notifier.rows() if row.task_id == "t1"] == [
        ("feishu", "user:ou_1", "failed"),
        ("feishu", "user:ou_2", "failed"),
        ("dingtalk_webhook", "", "sent"),
    ]
    [text] = robot.texts
    assert "Could not be delivered to: user:ou_1" in text
    assert not receiver.requests


def test_a_spent_quota_is_not_asked_again_until_the_first(notifier, serve, clock):
    api, robot = serve(FeishuApi), serve(WeComRobot)
    api.quota, clock.now = 0, datetime(2027, 1, 15, tzinfo=UTC).timestamp()
    notifier.configure(TO_USER, 'fallback = ["wecom"]', api.config, robot.config)
    notifier.alert()
    notifier.deliver()
    api.quota, asked = 10, len(api.requests)
    clock.now = datetime(2027, 1, 31, 15, 59, tzinfo=UTC).timestamp()
    notifier.alert()
    notifier.deliver(61)
    assert (len(api.requests), len(robot.received)) == (asked, 2)
    notifier.alert()
    notifier.deliver()
    assert (len(api.received), len(robot.received)) == (1, 2)


@pytest.mark.parametrize(("reply", "tries"), [((503, b""), 7), ((200, {"errcode": 777}), 5)])
def test_a_channel_that_stays_broken_is_given_up_for_the_fallback(notifier, serve, reply, tries):
    robot, receiver = serve(DingTalkRobot), serve(Receiver)
    robot.script.extend([reply] * 50)
    notifier.configure('[notify]\nretry_for = "1m"\nfallback = "webhook"', robot.config, receiver.config)
    notifier.alert()
    notifier.deliver(600)
    assert notifier.log() == [("dingtalk_webhook", "failed"), ("webhook", "sent")]
    assert len(robot.requests) == tries


def test_rows_of_a_channel_that_is_gone_wait_a_while_and_then_move_on(notifier, serve):
    robot, receiver = serve(DingTalkRobot), serve(Receiver)
    notifier.configure(robot.config)
    notifier.alert()
    worker.step(notifier.warden, "people")
    notifier.configure('[notify]\nfallback = ["webhook"]', receiver.config)
    notifier.deliver(500)
    assert notifier.log() == [("dingtalk_webhook", "pending")]
    notifier.deliver(200)
    assert notifier.log() == [("dingtalk_webhook", "failed"), ("webhook", "sent")]


@pytest.mark.parametrize("payload", ["{", "{}", '{"type": 1, "task_id": 1, "goal": 1, "agent": 1, "at": 1}'])
@pytest.mark.parametrize("lane", ["people", "dingtalk_webhook"])
def test_a_damaged_row_stops_no_other(notifier, serve, lane, payload):
    robot = serve(DingTalkRobot)
    notifier.configure(robot.config)
    for n in range(6):
        notifier.alert("stale", f"job-{n}")
    if lane != "people":
        worker.step(notifier.warden, "people")
    notifier.warden.db.execute(
        "UPDATE outbox SET payload = ? WHERE lane = ? AND task_id = 'job-0'", (payload, lane)
    )
    notifier.deliver(10)
    assert ids_in(robot) == [f"job-{n}" for n in range(1, 6)]
    assert "damaged" in notifier.rows()[0].error


def test_an_error_that_quotes_the_credentials_is_stored_without_them(notifier, serve):
    robot = serve(DingTalkRobot)
    robot.script.append(
        (200, {"errcode": 310000, "errmsg": f"{robot.url} {robot.secret} dingtalk-hook-token"})
    )
    notifier.configure(robot.config)
    notifier.alert()
    notifier.deliver()
    assert notifier.rows()[0].error.startswith("310000: *** *** *** (check")


def test_a_clock_set_back_does_not_silence_a_channel(notifier, serve, clock):
    robot = serve(WeComRobot)
    notifier.configure(robot.config)
    notifier.alert()
    notifier.deliver(1)
    clock.advance(-86400)
    notifier.alert(task_id="t2")
    notifier.deliver(10)
    assert len(robot.received) == 2


@given(st.lists(st.floats(0, 10), max_size=200))
def test_the_pace_holds_however_alerts_arrive(pauses):
    pace, now, sent = Throttling(), 1000.0, []
    for pause in pauses:
        now = max(now + pause, pace.ready_at(3, 4))
        pace = pace.seen_at(now)
        assert pace.room(3, 4) >= 0
        pace = pace.sending(4)
        sent.append(now)
    assert all(later - earlier > 60 for earlier, later in zip(sent, sent[18:], strict=False))
