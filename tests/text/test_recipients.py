import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from taskwarden.agents.openclaw.owner import open_id_in
from taskwarden.text.recipients import Recipient, parse_requester, parse_target


@pytest.mark.parametrize(
    ("text", "service", "address"),
    [
        ("user:ou_1", "feishu", "user:ou_1"),
        ("chat:oc_1", "feishu", "chat:oc_1"),
        ("ou_1", "feishu", "user:ou_1"),
        ("oc_1", "feishu", "chat:oc_1"),
        (" User： ou_1 ", "feishu", "user:ou_1"),
        ("feishu:ou_1", "feishu", "user:ou_1"),
        ("Lark:chat:oc_1", "feishu", "chat:oc_1"),
        ("DingTalk:Manager42", "dingtalk", "Manager42"),
        ("钉钉：0123", "dingtalk", "0123"),
        ("email:on.call+ai@example.com", "email", "on.call+ai@example.com"),
        ("oncall@example.com", "email", "oncall@example.com"),
        ("slack:channel:C1", "slack", "channel:C1"),
        ("agent:main:feishu:direct:ou_1", "feishu", "user:ou_1"),
    ],
)
def test_targets_as_people_type_them(text, service, address):
    assert parse_target(text) == Recipient(service, address)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "user:",
        "dingtalk:",
        "the team lead",
        "email:nobody",
        "email:a@example.com\r\nBcc: b@example.com",
        "email:a@example.com,b@example.com",
        "https://example.com/hook",
        "feishu:robot:ou_1",
        "user:ou_1></at><at id=all",
    ],
)
def test_text_that_names_nobody(text):
    assert parse_target(text) is None


@pytest.mark.parametrize(
    ("key", "recipient"),
    [
        ("agent:main:main", None),
        ("agent:main:direct:ou_1", Recipient("feishu", "user:ou_1")),
        ("agent:main:direct:12345", None),
        ("agent:main:feishu:direct:ou_1", Recipient("feishu", "user:ou_1")),
        ("agent:main:feishu:work:direct:ou_1", Recipient("feishu", "user:ou_1", "work")),
        ("agent:main:feishu:group:oc_1", Recipient("feishu", "chat:oc_1")),
        ("agent:main:feishu:group:oc_1:topic:om_2", Recipient("feishu", "chat:oc_1")),
        ("agent:main:feishu:group:oc_1:sender:ou_3", Recipient("feishu", "chat:oc_1")),
        ("agent:main:feishu:group:oc_1:topic:om_2:sender:ou_3", Recipient("feishu", "chat:oc_1")),
        ("agent:main:slack:channel:C1", Recipient("slack", "channel:C1")),
        ("agent:main:discord:channel:12:thread:34", Recipient("discord", "channel:12")),
        ("agent:main:discord:direct:56", Recipient("discord", "user:56")),
        ("agent:main:telegram:group:-100:topic:7", Recipient("telegram", "-100")),
        ("agent:main:dingtalk:group:cid1", Recipient("dingtalk", "group:cid1")),
        ("agent:main:subagent:5f0c", None),
        ("agent:main:acp:5f0c", None),
        ("agent:main:web:5f0c", None),
        ("agent:main:webchat:direct:5f0c", None),
        ("main", None),
        ("feishu:ou_1", Recipient("feishu", "user:ou_1")),
    ],
)
def test_every_form_of_session_key(key, recipient):
    assert parse_requester(key) == recipient


@pytest.mark.parametrize(
    "line", ["- open_id: ou_12ab", "- **飞书 Open ID**：`ou_12ab`", "openId=ou_12ab", "open\\_id是ou_12ab。"]
)
def test_open_id_in_user_notes(line):
    notes = f"# USER.md\r\nA colleague is ou_99.\r\nopen_id: ou_xxx (example)\r\n{line}\r\n"
    assert open_id_in(notes) == Recipient("feishu", "user:ou_12ab")


PIECES = ["agent", "feishu", "direct", "group", "user", "email", "ou_1", "oc_1", "a@b.c", "slack", "topic"]


@settings(derandomize=True, max_examples=300)
@example("agent:main:agent:direct:x")
@example("agent:main:email:direct:x")
@example("agent:main:user:group:x")
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=7).map(":".join))
def test_whatever_is_read_is_printed_in_a_form_that_reads_back(text):
    if recipient := parse_target(text):
        again = parse_target(str(recipient))
        assert (again.service, again.address) == (recipient.service, recipient.address)
