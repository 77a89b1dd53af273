"""Who is told, through which channel, and of what."""

import json
from pathlib import Path

import pytest

from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Checkpoint, End, Open
from taskwarden.notify import worker
from taskwarden.store import hosts
from tests.notify.vendors import DingTalkApi, DingTalkRobot, FeishuApi, Receiver
from tests.support import write_config


def ways(notifier):
    notifier.deliver(10)
    return [(row.lane, row.target, row.status) for row in notifier.rows()]


@pytest.mark.parametrize("first", range(1, 7))
def test_the_order_of_recipients(notifier, serve, env, first):
    def given(rank, value):
        return value if rank >= first else ""

    api, notes = serve(FeishuApi), Path(env["HOME"], ".openclaw/workspace/USER.md")
    notes.parent.mkdir(parents=True)
    notes.write_text(given(4, "- open_id: ou_4"), encoding="utf-8-sig")
    notifier.configure('[notify]\ndefault_user = "ou_6"', api.config, DEFAULT_NOTIFY_USER=given(3, "ou_3"))
    notifier.alert(
        notify_user=given(1, "user:ou_1"),
        requester=given(2, "agent:main:feishu:direct:ou_2") or "agent:main:main",
        extra={"fallback_user": given(5, "ou_5")},
    )
    notifier.deliver()
    assert [seen.to for seen in api.received] == [f"ou_{first}"]


def test_a_nested_subagent_inherits_the_person_behind_its_parent(notifier, serve, clock):
    api = serve(FeishuApi)
    notifier.configure(api.config, DEFAULT_NOTIFY_USER="ou_default")
    notifier.warden.apply(
        Open("top", clock(), "g", "a", requester="agent:main:feishu:group:oc_1"),
        Open("mid", clock(), "g", "a", parent_id="top", requester="agent:main:subagent:1"),
        Open("low", clock(), "g", "a", parent_id="mid", requester="agent:main:subagent:2"),
        End("low", clock(), "failed", "boom"),
    )
    assert ways(notifier) == [("feishu", "chat:oc_1", "sent")]


def test_the_default_user_of_the_shell_that_opened_the_task_counts(notifier, serve):
    api = serve(FeishuApi)
    notifier.configure(api.config, DEFAULT_NOTIFY_USER="ou_daemon")
    notifier.alert(default_user="ou_shell")
    assert ways(notifier) == [("feishu", "user:ou_shell", "sent")]


def test_groups_hear_everything_and_the_person_hears_it_too(notifier, serve):
    api, robot, receiver = serve(DingTalkApi), serve(DingTalkRobot), serve(Receiver)
    notifier.configure(api.config, robot.config, receiver.config)
    notifier.alert(notify_user="dingtalk:lead")
    assert ways(notifier) == [
        ("dingtalk", "dingtalk:lead", "sent"),
        ("dingtalk_webhook", "dingtalk:lead", "sent"),
        ("webhook", "", "sent"),
    ]


def test_each_of_several_owners_hears_it_and_a_webhook_hears_it_once(notifier, serve):
    notifier.configure(serve(DingTalkApi).config, serve(Receiver).config)
    notifier.alert(notify_user="dingtalk:lead", extra={"also": ["dingtalk:deputy", "ou_away"]})
    assert sorted(way for way in ways(notifier) if way[2] == "sent") == [
        ("dingtalk", "dingtalk:deputy", "sent"),
        ("dingtalk", "dingtalk:lead", "sent"),
        ("webhook", "", "sent"),
    ]
    assert "no channel reaches ou_away" in [row.error for row in notifier.rows()]


def test_a_named_person_who_cannot_be_reached_is_never_passed_over_in_silence(notifier, serve):
    api = serve(FeishuApi)
    notifier.configure(api.config, DEFAULT_NOTIFY_USER="ou_1")
    notifier.alert(notify_user="dingtalk:lead")
    assert ways(notifier) == [("people", "", "failed"), ("feishu", "user:ou_1", "sent")]
    assert notifier.rows()[0].error == "no channel reaches dingtalk:lead"
    assert "Could not be delivered to: dingtalk:lead" in api.texts[0]


def test_a_requester_on_another_service_gives_way_to_the_default(notifier, serve):
    notifier.configure(serve(FeishuApi).config, DEFAULT_NOTIFY_USER="ou_1")
    notifier.alert(requester="agent:main:slack:channel:C1")
    assert ways(notifier) == [("feishu", "user:ou_1", "sent")]


@pytest.mark.parametrize(
    ("target", "channel"),
    [
        ("ou_1", "feishu"),
        ("dingtalk:lead", "dingtalk_webhook"),
        ("slack:channel:C1", "openclaw"),
    ],
)
def test_openclaw_carries_what_no_channel_of_our_own_reaches(
    notifier, serve, program, tmp_path, target, channel
):
    program("openclaw")
    notifier.configure(serve(FeishuApi).config, serve(DingTalkRobot).config, PATH=str(tmp_path / "bin"))
    notifier.alert(notify_user=target)
    worker.step(notifier.warden, "people")
    assert [row.lane for row in notifier.rows() if row.target] == [channel]


@pytest.mark.parametrize(("when", "shown"), [("undelivered", 1), ("never", 0)])
def test_with_no_recipient_the_alert_is_kept_and_the_desktop_is_tried(
    notifier, program, tmp_path, when, shown
):
    calls = program("notify-send")
    program("osascript", f"exec '{tmp_path}/bin/notify-send' \"$@\"")
    notifier.configure(
        f'[notify.desktop]\nwhen = "{when}"', PATH=str(tmp_path / "bin"), WAYLAND_DISPLAY="none"
    )
    notifier.alert()
    assert ways(notifier) == [("people", "", "failed"), ("desktop", "", "sent")][: 1 + shown]
    assert (notifier.rows()[0].error, len(calls())) == ("no recipient", shown)


@pytest.mark.parametrize(("when", "shown"), [("undelivered", []), ("always", ["desktop"])])
def test_the_desktop_is_left_alone_when_a_channel_has_the_alert(
    notifier, serve, program, tmp_path, when, shown
):
    program("notify-send")
    program("osascript")
    tables = (serve(Receiver).config, f'[notify.desktop]\nwhen = "{when}"')
    notifier.configure(*tables, PATH=str(tmp_path / "bin"), WAYLAND_DISPLAY="none")
    notifier.alert()
    assert [lane for lane, _, _ in ways(notifier)] == ["webhook", *shown]


def test_completion_and_progress_are_a_choice_per_task_or_channel(notifier, serve, clock):
    api, receiver, robot = serve(FeishuApi), serve(Receiver), serve(DingTalkRobot)
    notifier.configure(
        api.config,
        receiver.config + '\nevents = ["Default", "completed"]',
        robot.config + '\nevents = "failed"',
        DEFAULT_NOTIFY_USER="ou_1",
    )
    for task_id, wanted in (("plain", []), ("chatty", ["completed", "progress"])):
        notifier.warden.apply(Open(task_id, clock(), task_id, "coder", ("a", "b"), wanted=wanted))
        for event in (Checkpoint(task_id, clock(), "a", "done"), Checkpoint(task_id, clock(), "b", "done")):
            notifier.warden.apply(event)
            notifier.deliver(5)
        notifier.warden.apply(End(task_id, clock(), "completed", "built"))
        notifier.deliver(5)
    assert [(seen.body["task_id"], seen.body["type"]) for seen in receiver.received] == [
        ("plain", "completed"),
        ("chatty", "progress"),
        ("chatty", "completed"),
    ]
    assert [text.partition("\n")[0] for text in api.texts] == [
        "[taskwarden] Task progress: chatty",
        "[taskwarden] Task completed: chatty",
    ]
    assert not robot.requests
    assert {status for _, status in notifier.log()} == {"sent"}


def test_the_language_follows_the_locale(notifier, serve):
    receiver = serve(Receiver)
    notifier.configure(receiver.config, LANG="zh_CN.UTF-8")
    notifier.alert()
    notifier.deliver()
    assert "任务停滞" in receiver.texts[0]


def test_the_environment_beats_the_file(notifier, serve):
    api = serve(FeishuApi)
    table = api.config.replace(api.app_secret, "outdated")
    notifier.configure(table, TASKWARDEN_FEISHU_APP_SECRET=f" {api.app_secret}\n")
    notifier.alert(notify_user="ou_1")
    assert ways(notifier) == [("feishu", "user:ou_1", "sent")]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('[notify.feishu]\napp_id = "cli_1"', "TASKWARDEN_FEISHU_APP_SECRET"),
        ('[notify.dingtalk]\napp_secret = "s3cret"', "notify.dingtalk.app_key is missing"),
        ('[notify.email]\nhost = "127.0.0.1"\nusername = "apikey"', "notify.email.sender"),
        ('[notify.webhook]\nurl = "http://127.0.0.1:1/robot/send?access_token=s3cret"', "dingtalk_webhook"),
    ],
)
def test_a_channel_that_cannot_work_as_set_up_says_why(notifier, text, named):
    notifier.configure(text)
    notifier.alert(notify_user="ou_1")
    assert ways(notifier) == [("people", "", "failed")]
    assert named in notifier.rows()[0].error
    assert "s3cret" not in notifier.rows()[0].error


def test_a_secret_pasted_with_a_space_works(notifier, serve):
    robot = serve(DingTalkRobot)
    notifier.configure(robot.config.replace(robot.secret, f"{robot.secret} "))
    notifier.alert()
    assert ways(notifier) == [("dingtalk_webhook", "", "sent")]


def test_an_alert_that_its_recipient_cannot_get_goes_to_the_next(notifier, serve, database):
    api = serve(FeishuApi)
    api.outside_range = {"ou_1", "ou_2"}
    notifier.configure(api.config, DEFAULT_NOTIFY_USER="ou_3")
    notifier.alert(notify_user="ou_1", requester="agent:main:feishu:direct:ou_2")
    assert [status for _, _, status in ways(notifier)] == ["failed", "failed", "sent"]
    [seen] = api.received
    assert (seen.to, "Could not be delivered to: user:ou_1" in seen.text) == ("ou_3", True)


def test_an_open_id_of_openclaws_own_app_goes_through_openclaw(notifier, serve, program, tmp_path):
    api = serve(FeishuApi)
    api.script.append((400, {"code": 99992361, "msg": "open_id cross app"}))
    program("openclaw")
    notifier.configure(api.config, PATH=str(tmp_path / "bin"))
    notifier.alert(requester="agent:main:feishu:direct:ou_1")
    for lane in ("people", "feishu"):
        worker.step(notifier.warden, lane)
    assert [(row.lane, row.target) for row in notifier.rows()][1:] == [("openclaw", "user:ou_1")]


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_a_host_with_no_channel_leaves_an_alert_to_one_that_has(notifier, serve, clock, database):
    receiver = serve(Receiver)
    notifier.configure('host = "bare"')
    hosts.update(notifier.warden.db, "wired", seen_at=notifier.warden.outbox.now())
    notifier.alert(task_id="unheard")
    notifier.deliver(10)
    notifier.alert()
    notifier.deliver(2)
    notifier.configure('host = "wired"', receiver.config)
    assert ways(notifier) == [("people", "", "failed"), ("webhook", "", "sent")]


def test_a_bad_variable_is_named_and_stops_no_other_channel(notifier, serve):
    notifier.configure(serve(Receiver).config, TASKWARDEN_WECOM_URL="qyapi.example/send?key=s3cret")
    notifier.alert()
    assert ways(notifier) == [("people", "", "failed"), ("webhook", "", "sent")]
    assert "TASKWARDEN_WECOM_URL" in notifier.rows()[0].error
    assert "s3cret" not in json.dumps(notifier.rows())


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('[notify]\nevents = ["complete"]', "notify.events"),
        ('[notify.feishu]\nevents = ["need_input"]', "notify.feishu.events"),
        ('[notify]\nfallback = ["dingtalk_webhok"]', "dingtalk_webhok"),
        ('[notify]\ndefault_user = "the lead"', "notify.default_user"),
        ('[notify.wecom]\nurl = "s3cret"', "notify.wecom.url"),
        ('[notify.deadman]\nurl = "https://[s3cret"', "notify.deadman.url"),
        ('[notify.webhook]\nurl = "https://example.com:s3cret/"', "notify.webhook.url"),
        ('[notify.webhook]\nurl = "https://example..com/s3cret"', "notify.webhook.url"),
        ("[notify.email]\nport = 70000", "notify.email.port"),
        ('[notify.apprise]\nurls = ["dingtalk://s3cret"]', "dingtalk_webhook"),
        ('[notify.feishu]\nsecret = "s3cret"', "app_secret"),
    ],
)
def test_a_mistake_in_the_settings_is_named_without_quoting_a_secret(env, text, named):
    write_config(env, text)
    with pytest.raises(Refusal, match=named) as caught:
        Settings(env)
    assert "s3cret" not in str(caught.value)
