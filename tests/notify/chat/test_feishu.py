import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskwarden.notify.channel import Delayed, Rejected, Unreachable
from taskwarden.notify.chat.feishu_frames import DATA, FeishuFragments, FeishuFrame
from taskwarden.notify.message import Button
from tests.notify.chat.stand_ins import FeishuStandIn
from tests.notify.chat.stand_ins.listener import bot_fixture, soon

bot = bot_fixture(FeishuStandIn)
# As lark-oapi writes a frame with the largest LogID, a negative service and fields that we do not read.
OFFICIAL = (
    "08ac0210ffffffffffffffffff0118feffffffffffffffff012001"
    "2a0d0a047479706512056576656e743a046a736f6e42027b7d4a0178"
)


def test_a_frame_keeps_the_fields_that_we_do_not_read():
    frame = FeishuFrame.decode(data := bytes.fromhex(OFFICIAL))
    assert frame[:3] == (DATA, {"type": "event"}, b"{}")
    assert sorted(frame.encode()) == sorted(data)
    assert FeishuFrame.decode(frame.encode()) == frame


@settings(max_examples=60)
@given(st.integers(0, len(OFFICIAL) // 2), st.binary(max_size=12))
def test_any_bytes_are_a_frame_or_a_value_error(keep, tail):
    try:
        frame = FeishuFrame.decode(bytes.fromhex(OFFICIAL)[:keep] + tail)
    except ValueError:
        return
    assert FeishuFrame.decode(frame.encode()) == frame


def test_fragments_of_two_events_may_mix_and_repeat():
    fragments = FeishuFragments()

    def join(name, place, count=2):
        headers = {"message_id": name, "sum": str(count), "seq": str(place)}
        return fragments.join(FeishuFrame.new(1, DATA, headers, f"{name}{place}".encode()))

    assert [join("a", 1), join("b", 0), join("a", 1), join("a", 7), join("c", 0, 10**9)] == [None] * 5
    assert [join("b", 1), join("a", 0)] == [b"b0b1", b"a0a1"]


def test_a_long_text_comes_in_fragments(bot):
    listener = bot.listen()
    push = bot.far.say("alice", "长" * 9000)
    assert listener.next().text == "长" * 9000
    soon(lambda: push.acknowledged)


def test_the_fullest_card_has_room_for_its_buttons(bot):
    rows = tuple(tuple(Button("😀" * 39 + chr(65 + r * 3 + c), "v" * 64) for c in range(3)) for r in range(5))
    message = bot.message("长" * (bot.chat.max_bytes // 3 - 10), "chat:oc_team", buttons=rows)
    assert bot.chat.weigh(message.text) <= bot.chat.max_bytes
    bot.chat.send(message)
    assert len(bot.far.messages[0].buttons) == 15


def test_a_repeat_gives_the_first_id(bot):
    first, second = bot.message(), bot.message()
    assert [bot.chat.send(message) for message in (first, second, first)] == ["om_1", "om_2", "om_1"]


def test_only_a_recent_card_can_be_rewritten(bot, clock):
    text, card = bot.chat.send(bot.message(minimal=True)), bot.chat.send(bot.message())
    with pytest.raises(Rejected):
        bot.chat.rewrite(text, bot.message())
    clock.now += 15 * 86400
    with pytest.raises(Unreachable, match="14 days"):
        bot.chat.rewrite(card, bot.message())


def test_a_press_has_its_time_in_seconds(bot, clock):
    listener = bot.listen()
    bot.far.press("alice", bot.chat.send(bot.message()), "Allow")
    assert listener.next().at == clock()


@pytest.mark.parametrize("language", ["", "zh_cn"])
def test_rich_text_is_heard_as_text_and_only_our_mention_goes(bot, language):
    listener, event = bot.listen(), bot.far.text_event("alice", "", group="team")
    lines = [
        [{"tag": "at", "user_id": "@_user_1"}, {"tag": "text", "text": " ask "}],
        [{"tag": "at", "user_id": "@_user_10"}, {"tag": "img", "image_key": "k"}],
        [{"tag": "a", "text": "the plan", "href": "https://example.com/p"}],
        [{"tag": "code_block", "language": "GO", "text": "go test"}],
    ]
    post, message = {"title": "", "content": lines}, event["event"]["message"]
    message |= {"message_type": "post", "content": json.dumps({language: post} if language else post)}
    message["mentions"].append({"key": "@_user_10", "id": {"open_id": "ou_bob"}, "name": "Bob"})
    bot.far.push(event)
    assert listener.next().text == "ask \n@Bob\nthe plan (https://example.com/p)\ngo test"


def test_an_app_that_has_no_bot_yet_can_connect(bot):
    bot.far.script.append((400, {"code": 11205, "msg": "app do not have bot"}))
    listener, event = bot.listen(), bot.far.text_event("alice", "allow", group="team")
    event["event"]["message"]["mentions"][0]["mentioned_type"] = "bot"
    bot.far.push(event)
    assert listener.next().text == "allow"


def test_bots_pictures_and_other_cards_are_acknowledged_but_not_heard(bot):
    far, listener = bot.far, bot.listen()
    robot, picture = far.text_event("robot", "allow"), far.text_event("alice", "allow")
    robot["event"]["sender"]["sender_type"] = "bot"
    picture["event"]["message"]["message_type"] = "image"
    press = far.press_event("alice", far.shown(bot.chat.send(bot.message())), "a:1")
    press["event"]["action"]["value"] = {"command": "a:1"}
    pushes = [far.push(event) for event in (robot, picture, press)]
    soon(lambda: all(push.acknowledged for push in pushes))
    assert listener.heard.empty()
    assert pushes[-1].toast == ""


def test_pings_that_go_unanswered_end_the_connection(bot, monkeypatch):
    monkeypatch.setattr("taskwarden.notify.chat.feishu_events._PING_INTERVAL", 0.05)
    bot.far.ping_interval, bot.far.answers_pings = None, False
    assert isinstance(error := bot.start().end(), Delayed)
    assert "stopped answering" in str(error)
    soon(lambda: bot.far.pings == 2)


def test_a_rival_is_named(bot):
    bot.far.rivals = 1
    with pytest.raises(Unreachable, match="another program"):
        bot.chat.probe_listening(ours_is_open=False)
    bot.listen()
    with pytest.raises(Unreachable, match="another program"):
        bot.chat.probe_listening(ours_is_open=True)
    bot.far.rivals = 50
    assert "too many connections" in str(bot.start().end())
