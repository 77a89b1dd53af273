from tests.notify.chat.stand_ins import DingTalkStandIn
from tests.notify.chat.stand_ins.listener import bot_fixture, soon

bot = bot_fixture(DingTalkStandIn)


def test_a_ping_is_echoed_and_a_disconnect_is_no_failure(bot):
    listener = bot.listen()
    ping = bot.far.ping()
    soon(lambda: ping.acknowledged)
    bot.far.disconnect()
    assert listener.end() is None
    soon(lambda: not bot.far.connected)
    bot.listen()
    assert len(set(bot.far.issued)) == 2


def test_only_the_organisations_own_people_are_heard(bot):
    far, listener = bot.far, bot.listen()
    guest, namesake = far.text_event("guest", "allow"), far.text_event("alice", "allow")
    del guest["senderStaffId"]
    pushes = [far.push(guest), far.push(namesake | {"senderCorpId": "dingother"})]
    soon(lambda: all(push.acknowledged for push in pushes))
    assert listener.heard.empty()


def test_rich_text_is_heard_without_the_mention(bot):
    listener, event = bot.listen(), bot.far.text_event("alice", "", group="team")
    nodes = [{"text": "@Warden"}, {"text": " like this:"}, {"type": "picture"}, {"text": "\n@Bob knows"}]
    bot.far.push(event | {"msgtype": "richText", "content": {"richText": nodes}})
    heard = listener.next()
    assert (heard.text, heard.name) == ("like this:\n@Bob knows", "Alice")


def test_a_quote_of_someone_elses_message_is_still_a_quote(bot):
    listener, event = bot.listen(), bot.far.text_event("alice", "allow", quoted="x")
    del event["originalProcessQueryKey"]
    bot.far.push(event)
    assert listener.next().quoted == "msgquoted=="
