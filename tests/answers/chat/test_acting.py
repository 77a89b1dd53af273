"""Texts and presses against the real store and a stand-in's messages, on the test's clock."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskwarden.answers import presence
from taskwarden.answers.chat import acting
from taskwarden.api import Tracker
from taskwarden.notify.chat import pairing
from taskwarden.notify.chat.base import Heard
from taskwarden.store.questions import rows
from tests.answers.conftest import Asker, choice
from tests.notify.chat.stand_ins import STAND_INS
from tests.notify.conftest import notifier as notifier
from tests.notify.conftest import serve as serve


class Phone:
    def __init__(self, notifier, vendor, *tables):
        notifier.configure(*tables, **vendor.env)
        self.notifier, self.vendor, self.warden, self.clock = (
            notifier,
            vendor,
            notifier.warden,
            notifier.clock,
        )
        self.home = self.warden.settings.home
        self.session = Asker(self.warden, self.clock, "claude-code", CLAUDE_CODE_ENTRYPOINT="cli")
        self.pair("ada")
        presence.away(self.warden)

    def pair(self, user):
        assert self.say(f"pair {pairing.new_code(self.home, self.clock())}", user=user).startswith(
            ("Paired", "配对")
        )

    def _act(self, user, at=None, **fields):
        heard = Heard(self.vendor.service, "1", self.vendor.address(user), at or self.clock(), user, **fields)
        return acting.act(self.warden, heard)

    def say(self, text, quoted=None, user="ada", at=None):
        return self._act(user, at, text=text, quoted=quoted.id if quoted else "")

    def press(self, value, user="ada"):
        return self._act(user, pressed=value)

    def next(self, seconds=3):
        """The latest message, after this long."""
        self.session.wait(seconds)
        self.notifier.deliver(5)
        return self.vendor.messages[-1]

    def ask(self, *args, **named):
        return self.session.ask(*args, **named), self.next()

    def answer_to(self, question):
        answer = self.session.stored(question).answer
        return answer and (answer.action, ", ".join(answer.chosen) or answer.text)


@pytest.fixture
def phone(notifier, serve):
    return Phone(notifier, serve(STAND_INS["feishu"]))


@pytest.fixture
def ding(notifier, serve):
    return Phone(notifier, serve(STAND_INS["dingtalk"]), 'language = "zh"')


def test_a_card_shows_the_outcome_and_who_gave_it(database, phone):
    question, card = phone.ask("make deploy")
    assert list(card.buttons) == ["Allow once", "Deny", "Pause", "Cancel", "Mute"]
    allow, deny = card.buttons["Allow once"], card.buttons["Deny"]
    assert phone.press(allow) == ""
    assert "nothing was changed" in phone.press(deny)
    card = phone.next()
    assert ("Allowed once by ada (user:ou_ada)" in card.text, "make deploy" in card.text, card.buttons) == (
        True,
        True,
        {},
    )
    assert phone.answer_to(question) == ("allow", "")


def test_the_desk_retires_the_card_and_a_late_denial_is_corrected(phone):
    phone.ask("touch a")
    phone.session.call("touch a")
    assert "answered at the computer" in phone.next().text
    _, card = phone.ask("touch b")
    phone.press(card.buttons["Deny"])
    phone.session.send("PostToolUse", tool_name="Bash", tool_input={"command": "touch b"}, tool_response="")
    phone.next()
    assert ["It ran" in message.text for message in phone.vendor.messages] == [False, True, True]


def test_what_does_not_fit_the_message_cannot_be_allowed_from_it(phone):
    question, card = phone.ask("true " * 6000 + "DROP TABLE")
    assert "Allow once" not in card.buttons
    assert ("characters are left out" in card.text, "DROP TABLE" in card.text) == (True, True)
    assert "too long" in phone.press(card.buttons["Deny"].replace("deny", "allow"))
    assert "too long" in phone.say(f"allow {question.handle}")
    assert phone.answer_to(question) is None


def test_another_paired_person_must_be_shown_it_first(phone):
    phone.pair("bob")
    question, card = phone.ask()
    assert "out of date" in phone.press(card.buttons["Allow once"], "bob")
    assert "not been shown" in phone.say(f"allow {question.handle}", user="bob")
    phone.say("questions", user="bob")
    assert phone.next().to == phone.vendor.address("bob")
    assert "Allowed once by bob" in phone.say(f"allow {question.handle}", user="bob")


ALLOWED, NOTHING = ("allow", ""), None


@pytest.mark.parametrize(
    ("asked", "quoting", "texts"),
    [
        (
            "permission",
            False,
            {
                **dict.fromkeys(
                    ("允许 ID", "同意ID", "ALLOW　ID。", "ＴＷ ａｌｌｏｗ ID", "ID yes", "/allow ID"), ALLOWED
                ),
                **dict.fromkeys(
                    ("允许", "/allow", "allow ID but not yet", "ID 好像不行", "allowed ID", "不要允许 ID"),
                    NOTHING,
                ),
                "拒绝 ID：先备份，再删": ("deny", "先备份，再删"),
                "不同意 ID": ("deny", ""),
            },
        ),
        (
            "permission",
            True,
            {
                "同意！": ALLOWED,
                "yes, after the backup": NOTHING,
                "同意吗？": NOTHING,
                "No, use git mv": ("deny", "use git mv"),
            },
        ),
        ("permission", True, dict.fromkeys(("no problem", "取消", "继续", "ok"), NOTHING)),
        (
            "plan",
            True,
            {
                "批准": ALLOWED,
                "回复：先备份": ("write", "先备份"),
                **dict.fromkeys(("同意，但先备份", "No changes needed", "可以"), NOTHING),
            },
        ),
        (
            "choice",
            False,
            {"选择 ID ２": ("choose", "No"), "ID yes": ("choose", "Yes"), "回复 ID 2": ("write", "2")},
        ),
        (
            "choice",
            True,
            {"1": ("choose", "Yes"), "choose 2": ("choose", "No"), "deny": ("deny", ""), "静音 1h": NOTHING},
        ),
        (
            "choice",
            True,
            {
                text: ("write", text)
                for text in ("取消", "$(reboot)", "cancel deploy-prod and retry", "Choose well")
            },
        ),
    ],
)
def test_texts_as_people_type_them(ding, asked, quoting, texts):
    request = {
        "permission": ("touch x",),
        "plan": ({"plan": "1. Go"}, "ExitPlanMode"),
        "choice": (choice("Go?: Yes No"), "AskUserQuestion"),
    }[asked]
    got = {}
    Tracker(ding.warden).init("deploy-prod", "goal", stale_threshold="1h")
    for text in texts:
        question, message = ding.ask(*request)
        assert f"拒绝 {question.handle} 原因" in message.text
        assert ding.say(text.replace("ID", question.handle), message if quoting else None)
        got[text] = ding.answer_to(question)
    assert ding.warden.get("deploy-prod").running
    assert got == texts


def test_a_text_that_comes_late_and_a_code_that_is_spent_or_old_do_nothing(ding):
    question, _ = ding.ask()
    assert "晚到" in ding.say(f"允许 {question.handle}", at=ding.clock() - 3600)
    code = pairing.new_code(ding.home, ding.clock())
    assert ding.say(f"配对 {code[:5].lower()} {code[5:]}", user="bob")
    assert ding.say(f"配对 {code}", user="eve") == ""
    code = pairing.new_code(ding.home, ding.clock())
    ding.clock.advance(601)
    assert ding.say(code, user="eve") == ding.say(f"允许 {question.handle}", user="eve") == ""
    assert ([person.name for person in pairing.people(ding.home)], ding.answer_to(question)) == (
        ["ada", "bob"],
        None,
    )


def test_any_alert_can_pause_mute_and_cancel_but_each_button_works_once(phone):
    session = phone.session
    session.prompt()
    card = phone.next(301)
    assert list(card.buttons) == ["Wake", "Pause", "Cancel", "Mute"]
    assert "is paused" in phone.press(card.buttons["Pause"])
    assert "watched again" in phone.say(f"resume {session.id}")
    assert "spent" in phone.press(card.buttons["Pause"])
    assert "for 2h" in phone.say("mute 2h", card)
    session.prompt("Something else")
    assert "out of date" in phone.press(card.buttons["Cancel"])
    assert "not stopped" in phone.say(f"取消 {session.id}")
    assert session.task.result.output == "Cancelled by ada (user:ou_ada)"


@pytest.mark.parametrize(("waits", "said"), [(True, "Denied by ada"), (False, "may still wait")])
def test_cancelling_leaves_no_dialog_open_unsaid(phone, waits, said):
    phone.press(phone.ask(waits=waits)[1].buttons["Cancel"])
    assert said in phone.next().text


def test_questions_in_a_burst_are_never_merged(phone):
    for n in range(6):
        phone.session.ask(f"touch {n}")
    phone.next()
    assert ["Allow once" in message.buttons for message in phone.vendor.messages] == [True] * 6


def test_a_group_robot_says_where_to_answer_and_the_chat_gets_it_too(notifier, serve, webhook):
    phone = Phone(notifier, serve(STAND_INS["telegram"]), '[notify]\ndefault_user = "email:a@example.com"')
    _, card = phone.ask()
    assert "Allow once" in card.buttons
    assert "Answer in your telegram chat" in webhook.bodies[0]["text"]


STEPS = st.one_of(
    st.tuples(st.just("ask"), st.sampled_from(["touch a", "touch b", "true " * 6000])),
    st.tuples(st.sampled_from(["desk", "Interrupt", "SessionEnd", "unpair", "pair"]), st.none()),
    st.tuples(st.just("wait"), st.sampled_from([3, 3, 1000, 90_000])),
    st.tuples(
        st.sampled_from(["press", "text", "quote", "forge"]),
        st.tuples(
            st.sampled_from(["ada", "ada", "bob", "eve"]),
            st.sampled_from(["allow", "deny", "mute"]),
            st.integers(0, 2),
        ),
    ),
)


def test_no_sequence_yields_an_allow_that_no_paired_person_gave_for_that_request(phone):
    db, sessions, allowed = phone.warden.db, iter(range(10**6)), []
    phone.pair("bob")

    @settings(max_examples=25)
    @given(st.lists(STEPS, min_size=6, max_size=14))
    def check(steps):
        phone.session = session = Asker(phone.warden, phone.clock, "claude-code", f"s{next(sessions)}")
        asked, given_for, closed = [], {}, {}
        for kind, detail in [("ask", "touch a"), *steps]:
            if kind == "ask":
                session.send("SessionStart")
                question, card = phone.ask(detail)
                token = next(iter(card.buttons.values()), "").partition(":")[0]
                asked.append((question, card, token, len(detail) < 100 and question.handle in card.text))
            elif kind in ("press", "text", "quote", "forge"):
                user, verb, back = detail
                question, card, token, whole = asked[-1 - back % len(asked)]
                paired = pairing.find(phone.home, "feishu", phone.vendor.address(user))
                shown = whole and card.to == phone.vendor.address(user)
                is_open = session.stored(question).fate_at(phone.clock()) == "open"
                if kind != "forge" and verb == "allow" and paired and shown and is_open:
                    given_for[question.id] = user
                if kind in ("press", "forge"):
                    phone.press(f"{token if kind == 'press' else question.id}:{verb}", user)
                else:
                    phone.say(
                        *((verb, card) if kind == "quote" else (f"{verb} {question.handle}",)), user=user
                    )
            else:
                disturb(phone, kind, detail)
            for question, *_ in asked:
                if answer := rows.get(db, question.id).answer:
                    assert closed.setdefault(question.id, answer) == answer, "an answer was replaced"
                    assert answer.action != "allow" or answer.by.startswith(given_for[question.id])
        allowed.extend(answer for answer in closed.values() if answer.action == "allow")
        session.send("SessionEnd")

    check()
    assert allowed


def disturb(phone, kind, detail):
    if kind == "wait":
        phone.next(detail)
    elif kind == "desk":
        phone.session.call("touch a")
    elif kind == "pair":
        phone.pair("ada")
    elif kind == "unpair":
        pairing.remove(phone.home, [person for person in pairing.people(phone.home) if person.name == "ada"])
    else:
        phone.session.send(kind)
