"""Whoever raises an alert, and in whichever language, each channel tells it in its own."""

import logging
import re
from pathlib import Path

import pytest

from taskwarden.agents.meter import Quota
from taskwarden.agents.sessions.answering.requests import question_of
from taskwarden.config.channels import SignedUrlSettings
from taskwarden.config.settings import Settings
from taskwarden.core import events as e
from taskwarden.core.effects import PEOPLE, Alert
from taskwarden.core.errors import Refusal, Unavailable, Unknown
from taskwarden.core.questions.question import Choice, Question, QuestionKind, pick
from taskwarden.core.questions.rules import TurnOver
from taskwarden.core.states import AlertType, Status
from taskwarden.core.task import Process
from taskwarden.core.wake.schedule import Heartbeat
from taskwarden.daemon import judge, other_hosts
from taskwarden.daemon.log import keep_log
from taskwarden.daemon.outage.notices import Notices, Trouble
from taskwarden.daemon.workers import LaneWorkers
from taskwarden.digest import gathering, sending
from taskwarden.messages import watcher
from taskwarden.messages.catalog import chinese
from taskwarden.messages.words import say, set_language, worded
from taskwarden.notify import delivery_log
from taskwarden.notify.channel import Undelivered
from taskwarden.notify.channels.webhook import GenericWebhook
from taskwarden.notify.delivery import Delivery, delivery_of
from taskwarden.notify.trying import attempt
from taskwarden.notify.wording import Writer
from taskwarden.store import deliveries
from taskwarden.store.questions import rows as questions
from taskwarden.system.daemon_contact import LOG
from taskwarden.system.logger import log, log_failure
from taskwarden.text.secrets import mask
from taskwarden.usage import reports
from taskwarden.usage.budgets import quota_warnings
from taskwarden.wake import worker as waking
from taskwarden.warden import Warden
from tests.support import until, write_config

CHINESE = "[一-鿿]"
# What is typed, or is a name, in any language. The timeout's report keeps the legacy scripts' "Agent".
TYPED = r"\[taskwarden\]|taskwarden( [ -~]*)?|--\w+|API|pid|执行Agent"
DEAD = Process(7, "1")
TOLD = {
    "failed": ("died without reporting a result", "且没有报告结果"),
    "stale": ("did not go on in time after waiting", "等待到期后没有继续"),
    "looping": ("the same call, 4 times", "同一调用重复 4 次"),
    "needs_input": ("Permission to use 工具", "请求使用 工具"),
}


def get_into_trouble(warden, clock):
    now = clock()
    for number in "1234":
        warden.apply(e.Open(number, now, "目标", "甲", process=DEAD if number == "1" else None))
    warden.apply(e.Died("1", now, DEAD), e.Wait("2", now, "构建", now + 1))
    warden.apply(*[e.ToolCall("3", now, "工具", "同样", "同样")] * 4)
    asked = question_of({"tool_name": "工具", "tool_input": {"command": "删除"}}, "4", now)
    warden.apply(e.Ask("4", now, asked.text, asked), e.Activity("3", now + 200, passive=True))
    judge.judge_due(warden, warden.host, clock.advance(302))


@pytest.mark.parametrize(("ours", "theirs"), [("en", "zh"), ("zh", "en")])
def test_trouble_is_told_in_the_language_of_the_channel(database, env, webhook, clock, ours, theirs):
    write_config(env, f'language = "{ours}"\n[notify.webhook]\nlanguage = "{theirs}"')
    warden = Warden(Settings(env), clock)
    get_into_trouble(warden, clock)

    def delivered():
        clock.advance(1)
        LaneWorkers().flush(warden, patience=0, limit=30)
        return len(webhook.bodies) >= len(TOLD)

    until(delivered)
    warden.close()
    texts = {body["type"]: body["text"] for body in webhook.bodies}
    for type, (english, in_chinese) in TOLD.items():
        assert (english in texts[type], in_chinese in texts[type]) == (theirs == "en", theirs == "zh")


def raise_every_type(warden, clock):
    get_into_trouble(warden, clock)
    now = clock()
    for number in range(5, 12):
        wanted = ["completed", "cancelled", "progress"]
        warden.apply(e.Open(str(number), now, "目标", "甲", wanted=wanted, supervised=number == 7))
    warden.apply(e.Activity("2", now), e.End("2", now, Status.TIMEOUT), e.Checkpoint("5", now, "一", "完成"))
    warden.apply(e.End("5", now, Status.COMPLETED), e.End("6", now, Status.CANCELLED))
    warden.apply(e.Throttle("7", now, "限额", now + 900), e.Fault("8", now, "出错"))
    reply = Question("1234", "9", QuestionKind.REPLY, "好吗？", now)
    warden.apply(
        e.Rest("9", now, reply.text), TurnOver("9", now, reply), Heartbeat("10", now, "waiting", now)
    )
    warden.apply(e.Amend("11", now, budget="$1"))
    reports.add(warden, "11", cost_usd=2)
    warden.defer(e.End("13", now, Status.FAILED, "出错"), Unavailable(""))
    warden.drain()
    judge.judge_due(warden, warden.host, clock.advance(60))
    waking.step(warden, "wake", None)
    digest = sending.alert(warden, gathering.gather(warden, now - 900), now - 900)
    notices, lost = Notices(warden.settings, clock), str(Refusal(say("{path} is gone", path="家")))
    with warden.ledger() as ledger:
        quota_warnings.note(ledger, "甲", [Quota("一周", 0.9, now + 900, now)], now)
        for type in (AlertType.HOST_LOST, AlertType.HOST_BACK):
            other_hosts._announce(ledger, type, "乙", ("", "", ""), ["1"])
        ledger.announce(notices._alert(Trouble(watcher.STORE, lost)))
        ledger.announce(notices._alert(Trouble(watcher.DISK_FULL, type=AlertType.DISK_FULL), home="家"))
        ledger.announce(digest)
        ledger.announce(Alert(AlertType.TEST, "", "", "", now))


def test_no_type_of_alert_has_any_of_our_english_in_chinese(warden, clock, monkeypatch, tmp_path):
    monkeypatch.setattr("os.uname", lambda: type("Host", (), {"nodename": "主机"}))
    raise_every_type(warden, clock)
    writer = Writer(GenericWebhook(SignedUrlSettings()), "zh", None)
    rows = warden.outbox.select("lane = ?", [PEOPLE])
    assert {row.type for row in rows} == set(AlertType)
    texts = [writer.message("key", [delivery_of(row)]).text for row in rows]
    names = f"host-|{questions.latest(warden.db, '4').handle}"
    assert [text for text in texts if re.search("[A-Za-z]{2}", re.sub(f"{TYPED}|{names}", "", text))] == []


def test_an_alert_that_a_release_stored_in_each_language_is_still_worded():
    alert = Alert("watcher", "", "", "", 0, extra={"text": {"en": "It is stuck", "zh": "卡住了"}})
    writer = Writer(GenericWebhook(SignedUrlSettings()), "zh", None)
    assert writer.message("key", [Delivery(alert)]).body == "卡住了"


def test_why_a_delivery_failed_is_read_in_any_language(database, warden):
    warden.apply(e.Open("t", warden.now(), "goal", "agent"), e.End("t", warden.now(), Status.FAILED))
    LaneWorkers().flush(warden, patience=0, limit=30)
    set_language("zh")
    assert [delivery_log.entry(row, None)["error"] for row in deliveries.log(warden.outbox)] == ["没有接收人"]
    delivery_log.dismiss_all(warden)
    [row] = deliveries.log(warden.outbox, status="dismissed")
    assert (row.error, worded(row.error)) == ("dismissed: no recipient", "已忽略：没有接收人")


def test_a_channels_credentials_are_struck_from_the_values_of_its_error():
    channel = GenericWebhook(SignedUrlSettings(secret="plainword"))

    def send():
        raise Undelivered(say("Cause: {detail}", detail="plainword is wrong"))

    assert worded(str(attempt(channel, send)), "zh") == "原因：*** is wrong"


def test_an_option_of_ours_is_chosen_in_either_language():
    choices = [Choice(["Other", say("Approve")])]
    assert pick(choices, ["批准"]) == pick(choices, ["approve"]) == [[1]]


def test_nothing_in_our_chinese_is_taken_for_a_secret():
    texts = (re.sub("{[^}]*}", "build7", text) for text in chinese().values() if "password@" not in text)
    assert [text for text in texts if re.search(CHINESE, text) and mask(text) != text] == []


def test_the_daemon_follows_a_change_of_language(cli, env, webhook):
    cli.watch()
    write_config(env, 'language = "zh"')
    until(lambda: "Settings reloaded" in Path(env["TASKWARDEN_HOME"], LOG).read_text("utf-8"))
    for command in (("init", "t", "goal", "agent"), ("fail", "t", "")):
        cli(*command)
    assert "任务失败，未给出原因" in webhook.wait("failed")["text"]


def test_the_log_stays_english_where_the_terminal_is_chinese(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(log(), "handlers", [])
    monkeypatch.setattr(logging, "raiseExceptions", True)
    set_language("zh")
    keep_log(str(tmp_path))
    log_failure(say("Task failed"), Unknown("100%"))
    log().info("Seen: %s", Unknown("t"))
    log().handlers[0].close()
    log().setLevel(logging.NOTSET)
    assert capsys.readouterr().err == "taskwarden: 任务失败：找不到任务 100%\n"
    written = [line.split(" ", 2)[2] for line in (tmp_path / LOG).read_text().splitlines()]
    assert written == ["Task failed: Task 100% not found", "Seen: Task t not found"]
