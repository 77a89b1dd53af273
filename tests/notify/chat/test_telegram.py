import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskwarden.config.settings import Settings
from taskwarden.notify import channels, http
from taskwarden.notify.channel import Delayed, Rejected, Undelivered, Unreachable
from taskwarden.notify.channels import telegram
from taskwarden.text.recipients import parse_target
from tests.notify.chat.stand_ins import TelegramStandIn
from tests.notify.chat.stand_ins.listener import bot_fixture, soon

bot = bot_fixture(TelegramStandIn)
LONG = "".join(f"  + line {number} 😀\n" for number in range(800)) + "DROP TABLE users"
ACCEPTED = (200, {"ok": True, "result": {"message_id": 900}})


def refusal(code, description="", **parameters):
    return code, {"ok": False, "error_code": code, "description": description, "parameters": parameters}


def test_it_writes_plain_text_to_numeric_ids(bot):
    targets = ("telegram:5", "telegram:-1005", "telegram:@name", "dingtalk:5")
    assert [bot.chat.reaches(parse_target(target)) for target in targets] == [True, True, False, False]
    bot.chat.probe()
    bot.chat.send(bot.message("*a* <b> https://example.com"))
    body = bot.far.received[0].body
    assert ("parse_mode" in body, body["link_preview_options"]) == (False, {"is_disabled": True})


def test_a_malformed_token_is_refused_unquoted(env):
    mistake = channels.mistakes(Settings(env | {"TASKWARDEN_TELEGRAM_TOKEN": "bot1:s3cret/x"}))["telegram"]
    assert "BotFather" in mistake
    assert "s3cret" not in mistake


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(["a", "😀", " ", "\n", "长 "]), st.integers(1, 4100)), max_size=9))
def test_whatever_fits_is_split_into_four_messages_at_most(runs):
    whole = "".join(filler * count for filler, count in runs).encode("utf-16-le")
    text = whole[: 2 * telegram.Telegram.max_bytes].decode("utf-16-le", "ignore")
    parts = telegram.split(text)
    assert len(parts) <= 4
    assert all(len(part.encode("utf-16-le")) <= 2 * 4096 for part in parts)
    assert "".join(parts).replace("……", "") == text


def test_a_long_message_arrives_whole_with_its_buttons_last(bot):
    far, listener = bot.far, bot.listen()
    sent = bot.chat.send(message := bot.message(LONG))
    assert "".join(shown.text for shown in far.messages).replace("\n……", "\n") == message.text
    assert [bool(shown.buttons) for shown in far.messages] == [False, False, False, True]
    far.say("alice", "no", quoted=far.messages[0])
    assert listener.next().quoted == sent == far.messages[-1].id
    bot.chat.rewrite(sent, bot.message("Denied", buttons=()))
    assert not any(shown.buttons for shown in far.messages)


def test_no_buttons_are_sent_after_a_part_that_failed(bot):
    bot.far.script.extend([ACCEPTED, refusal(429, retry_after=30)])
    with pytest.raises(Delayed):
        bot.chat.send(bot.message(LONG))
    assert ["reply_markup" in request.json for request in bot.far.requests] == [False, False]


def test_a_short_pause_between_parts_is_waited_out(bot):
    bot.far.script.extend([ACCEPTED, (*refusal(429), {"Retry-After": 0.01})])
    bot.chat.send(bot.message(LONG))
    assert [bool(shown.buttons) for shown in bot.far.messages] == [False, False, True]


def test_replies_are_judged(bot):
    token = bot.far.token
    for reply, verdict, words in [
        (refusal(429, "Too Many Requests", retry_after=7), Delayed, "429"),
        (refusal(502, f"no route to /bot{token}/"), Delayed, r"bot7001234567:\*\*\*/"),
        ((200, b"<html>Sign in</html>"), Delayed, "HTTP 200"),
        ((404, b"no such upstream"), Delayed, "HTTP 404"),
        (None, Delayed, "cannot reach 127.0.0.1"),
        (refusal(404, "Not Found"), Unreachable, "check the token"),
        (refusal(400, "Bad Request: chat not found"), Unreachable, "write to the bot once"),
        (refusal(403, "Forbidden: bot was blocked by the user"), Unreachable, "unblock"),
        (refusal(403, "Forbidden: user is deactivated"), Unreachable, "deactivated"),
        (refusal(400, "upgraded", migrate_to_chat_id=-1009), Unreachable, "now telegram:-1009"),
        (refusal(400, "Bad Request: BUTTON_DATA_INVALID"), Rejected, "BUTTON"),
        (refusal(418), Undelivered, "418"),
    ]:
        bot.far.script.append(reply)
        with pytest.raises(Undelivered, match=words) as caught:
            bot.chat.send(bot.message())
        assert type(caught.value) is verdict
        assert getattr(caught.value, "after", 0) == (7 if words == "429" else 0)


def test_our_name_is_taken_out_and_what_is_not_the_senders_own_is_passed_over(bot):
    far = bot.far
    for change in ({"forward_origin": {"type": "user"}}, {"from": {"id": 9, "is_bot": True}}, {"text": None}):
        event = far.text_event("alice", "allow")
        far.push(event | {"message": event["message"] | change})
    for text in (
        "/start AB12",
        "/deny@other_bot",
        "/deny@warden_bot too risky",
        "@Warden_bot ask @Warden_bot2",
    ):
        far.say("alice", text, group="team")
    listener = bot.listen()
    assert [listener.next().text for _ in range(3)] == ["/start AB12", "/deny too risky", "ask @Warden_bot2"]


def test_the_start_of_a_forum_topic_is_no_quote(bot):
    event = bot.far.text_event("alice", "allow", group="team", quoted="-1:2")
    event["message"]["reply_to_message"]["forum_topic_created"] = {"name": "ops"}
    bot.far.push(event)
    assert bot.listen().next().quoted == ""


def test_a_backlog_larger_than_other_replies_may_be_is_heard_in_order(bot):
    for number in range(25):
        bot.far.say("alice", f"{number:长<4096}")
    bot.chat.probe_listening(ours_is_open=False)
    listener = bot.listen()
    assert [int(listener.next().text.rstrip("长")) for _ in range(25)] == list(range(25))


def test_a_poll_may_outlast_other_requests(bot, monkeypatch):
    import httpx

    limits, stream = [], httpx.Client.stream
    monkeypatch.setattr(
        httpx.Client, "stream", lambda *args, **more: limits.append(more["timeout"]) or stream(*args, **more)
    )
    bot.listen()
    assert limits[-1].read == bot.far.requests[-1].json["timeout"] + http.TIMEOUT > http.TIMEOUT


def test_a_rival_and_a_webhook_are_named(bot):
    listener = bot.listen()
    bot.far.rival_polls()
    assert "another program is polling" in str(listener.end())
    bot.far.webhook = "https://example.com/s3cret"
    assert "has a webhook" in str(bot.start().end())
    with pytest.raises(Unreachable, match="has a webhook"):
        bot.chat.probe_listening(ours_is_open=False)


def test_a_press_counts_although_its_receipt_is_refused(bot):
    far, listener = bot.far, bot.listen()
    far.push(far.press_event("alice", far.shown(bot.chat.send(bot.message())), "a:1"))
    assert listener.next().pressed == "a:1"
    soon(lambda: any(request.path.endswith("answerCallbackQuery") for request in far.requests))
    far.say("alice", "thanks")
    assert listener.next().text == "thanks"
