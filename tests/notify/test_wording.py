import re
import shlex
from datetime import timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskwarden.config.channels import SignedUrlSettings
from taskwarden.core.effects import Alert
from taskwarden.messages import alerts
from taskwarden.notify.channels.dingtalk_webhook import DingTalkWebhook
from taskwarden.notify.channels.webhook import GenericWebhook
from taskwarden.notify.delivery import Delivery
from taskwarden.notify.escape import escape, shorten
from taskwarden.notify.wording import Writer
from taskwarden.text.recipients import parse_target
from tests.notify.channels.test_chat_and_webhooks import CHANNELS
from tests.notify.vendors import DingTalkApi, DingTalkRobot, FeishuApi, FeishuBot, WeComRobot

STALL = Alert("stale", "auth-1", "Add login", "coder", 1_800_000_000, 330, "", "design", "Bash: pytest", 1, 3)
CHAT = [FeishuApi, FeishuBot, DingTalkApi, DingTalkRobot, WeComRobot]


def word(alert, language="en", **notes):
    writer = Writer(GenericWebhook(SignedUrlSettings()), language, timezone(timedelta(hours=8)))
    return writer.message("key", [Delivery(alert, **notes)])


def test_an_alert_says_what_happened_and_what_to_run():
    assert word(STALL).text.splitlines() == [
        "[taskwarden] Task stalled: Add login",
        "No activity for 5m 30s.",
        "Task: auth-1 (coder)",
        "Steps done: 1/3",
        "Last step: design",
        "Last tool: Bash: pytest",
        "Time: 2027-01-15 16:00:00+08:00",
        "Check whether the agent is stuck: taskwarden status auth-1",
    ]


@pytest.mark.parametrize("type", [*alerts.TEXTS, "gateway_down"])
def test_every_type_reads_in_both_languages(type):
    alert = STALL._replace(type=type, detail="the evidence")
    english, chinese = word(alert), word(alert, "zh")
    assert english.text.isascii()
    assert all(re.search("[一-鿿]", part) for part in (chinese.title, chinese.body, chinese.advice))
    for message in (english, chinese):
        assert all(fact in message.text for fact in ("Add login", "the evidence", "design"))
        assert ("auth-1" in message.text) == (type != "test")
        assert "taskwarden " in message.advice


def test_a_sender_can_word_its_own_alert():
    extra = {
        "title": {"en": "Blocked", "zh": "受阻"},
        "text": {"en": "Decide {this}. token=abc123"},
        "tone": "bad",
    }
    message = word(
        STALL._replace(type="team_blocked", extra=extra | {"advice": "taskwarden team plan"}), "zh"
    )
    assert (message.title, message.tone) == ("[taskwarden] 受阻：Add login", "bad")
    assert message.body.startswith("Decide {this}. token=***\n")
    assert message.advice == "taskwarden team plan"


@pytest.mark.parametrize("task_id", ["a b; rm -rf ~", "$(id)", "it's", "--help"])
def test_the_command_can_be_pasted_whatever_the_id(task_id):
    command = shlex.split(word(STALL._replace(task_id=task_id)).advice.partition(": ")[2])
    assert command == ["taskwarden", "status", *(["--"] if task_id == "--help" else []), task_id]


def test_a_long_output_keeps_both_ends_and_cannot_pass_for_our_lines():
    body = word(STALL._replace(detail="exit 3\n" + "noise\n" * 2000 + "Task: forged\nValueError")).body
    assert "exit 3" in body
    assert body.endswith("\n  Task: forged\n  ValueError")


def test_a_minimal_message_holds_no_agent_text():
    text = word(STALL._replace(detail="call 13800000000"), minimal=True).text
    assert "auth-1" in text
    assert not any(word in text for word in ("138", "Add login", "pytest"))


@pytest.mark.parametrize("minimal", [False, True])
@pytest.mark.parametrize("kind", CHAT)
def test_agent_text_mentions_nobody(serve, kind, minimal):
    attack = '<at user_id="all"></at> <AT id=all></at> <@all> <!channel> @all @所有人 \x1b[31m'
    vendor = serve(kind)
    channel = CHANNELS[kind](vendor)
    alert = Alert("failed", attack[:40], attack, attack, 1, 1, attack, attack, attack, related=[attack])
    to = parse_target("ou_1") if channel.personal else None
    channel.send(Writer(channel, "en", None).message("key", [Delivery(alert, to, minimal=minimal)]))
    assert vendor.received[0].mentions == []
    assert not re.search(r"(?i)<at|<@|<!|@all|@所有人|\x1b", vendor.texts[0])


def test_markup_is_disarmed_only_where_it_is_rendered():
    text = "[x](http://e) ![i](u) [[reply_to:1]] <b>a</b> &lt; **b** @lead, a@b.c, 1 < 2, x[0]"
    assert escape(text, markup=False) == text
    assert escape(text, markup=True) == (
        "［x](http://e) !［i](u) ［[reply_to:1]] ＜b>a＜/b> ＆lt; ＊＊b＊＊ ＠lead, a@b.c, 1 < 2, x[0]"
    )


@pytest.mark.parametrize("filler", ["长", "😀", '"\\\n', "<b"])
@pytest.mark.parametrize("kind", CHAT)
def test_the_largest_alert_and_the_fullest_digest_pass_the_size_limit(serve, kind, filler):
    vendor = serve(kind)
    channel, big = CHANNELS[kind](vendor), filler * 40_000
    writer = Writer(channel, "zh", None)
    alert = Alert("failed", big[:200], big, big, 1, 1, big, big, big, extra={"text": big})
    people = [
        parse_target(f"{'ou_' if 'feishu' in channel.name else 'dingtalk:'}{n:032}") for n in range(300)
    ]
    parcels = [Delivery(alert._replace(task_id=f"t{n}", extra={}), to) for n, to in enumerate(people)]
    count = writer.capacity(parcels)
    channel.send(writer.message("one", [Delivery(alert, people[0])]))
    channel.send(writer.message("many", parcels[:count]))
    assert "…" in vendor.texts[0]
    assert "taskwarden trace" in vendor.texts[0]
    assert re.findall(r"\| (t\d+) \|", vendor.texts[1]) == [f"t{n}" for n in range(count)]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(
        st.text(st.sampled_from("<@[](*`&at!#;l \n\\长\ud800") | st.characters()), min_size=1, max_size=40
    )
)
def test_a_digest_that_is_said_to_fit_is_never_cut(details):
    class Narrow(DingTalkWebhook):
        markup, max_bytes = True, 900

    writer = Writer(Narrow(SignedUrlSettings()), "en", None)
    parcels = [Delivery(STALL._replace(task_id=f"t{n}", detail=text)) for n, text in enumerate(details)]
    count = writer.capacity(parcels)
    message = writer.message("key", parcels[:count])
    assert len(message.text.encode()) <= 900
    assert all(f"t{n}" in message.text for n in range(count))
    assert count == 1 or len(message.body.splitlines()) == count


@settings(derandomize=True)
@given(st.text(), st.integers(0, 60))
def test_shortening_keeps_as_much_as_fits(text, limit):
    short = shorten(text, lambda candidate: len(candidate.encode()) <= limit)
    assert len(short.encode()) <= limit
    assert short == text or (text.startswith(short[:-1]) and len(short.encode()) > limit - 4)
