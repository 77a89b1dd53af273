"""Wake-ups that nobody declared."""

import pytest

from taskwarden.config.wake import troubles
from taskwarden.core import events
from taskwarden.core.effects import WAKE
from taskwarden.core.errors import Refusal
from taskwarden.core.task import Process

AGENT = Process(2**22 + 1, "long gone")
SESSION = {"program": "claude-code", "session_id": "s1", "entrypoint": "cli"}
SESSION |= {"resumed_by": "claude-code", "goes_on_after_limit": "yes"}


def session(desk, via="command:bell", **said):
    desk.tell(events.Open, "Fix the build", "claude-code", links=SESSION, process=AGENT)
    desk.beat(None, via=via, **said)


def loop(desk):
    for _ in range(12):
        desk.tell(events.ToolCall, "Bash", {"command": "make test"}, "1 failed")


TROUBLES = {
    "limit": lambda desk: desk.tell(events.Throttle, "You've hit your limit", desk.clock() + 100),
    "error": lambda desk: desk.tell(events.Fault, "529 Overloaded", True),
    "loop": loop,
}


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize(
    ("setting", "own", "woken"),
    [("", None, False), ("recover = true", None, True), ("", "all", True), ("recover = true", "none", False)],
)
def test_recovery_is_opt_in(desk, bell, trouble, setting, own, woken):
    desk.configure(setting)
    session(desk, recover=own and troubles(own))
    TROUBLES[trouble](desk)
    desk.judge()
    desk.wait(110 if trouble != "limit" else 290)
    assert len(bell.texts) == woken
    assert ("recovery_planned" in desk.history()) == woken


def test_the_setting_passes_over_tasks_with_no_agent_to_wake(desk):
    desk.configure("recover = true")
    desk.tell(events.Open, "a script", "cron")
    desk.tell(events.Fault, "529", True)
    desk.wait(100)
    assert desk.heard == ["api_error"]


def test_after_a_limit_claude_code_may_go_on_by_itself(desk, bell):
    desk.configure(top="stale_threshold = 30")
    session(desk, recover=["limit"])
    TROUBLES["limit"](desk)
    desk.wait(100 + 85)
    assert (bell.texts, desk.heard, desk.task().state) == ([], ["rate_limited"], "waiting")
    desk.tell(events.Prompt, "Your usage limit has reset", turn=True)
    desk.tell(events.Rest, "Done.")
    desk.wait(3600)
    assert bell.texts == []
    assert "recovery_dropped" in desk.history()


def test_codex_is_woken_only_once_the_minute_of_its_reset_is_over(desk, bell):
    session(desk, recover=["limit"])
    desk.tell(events.Amend, links={"program": "codex", "goes_on_after_limit": "", "reset_margin": "60"})
    TROUBLES["limit"](desk)
    desk.wait(100 + 59)
    assert bell.texts == []
    desk.wait(17)
    assert len(bell.texts) == 1


def test_it_is_checked_again_just_before_sending(desk, bell):
    session(desk, recover=["limit"])
    TROUBLES["limit"](desk)
    desk.judge(300)
    assert WAKE in desk.warden.outbox.lanes()
    desk.tell(events.Prompt, "Your usage limit has reset", turn=True)
    desk.wait(10)
    assert bell.texts == []


@pytest.mark.parametrize("limit_first", [False, True])
def test_a_declared_wait_sits_out_a_limit(desk, bell, limit_first):
    session(desk, recover=["limit"] if limit_first else None)
    if limit_first:
        TROUBLES["limit"](desk)
    desk.beat("waiting", wake_in=10)
    TROUBLES["limit"](desk)
    desk.wait(279)
    assert bell.texts == []
    desk.wait(60)
    assert len(bell.texts) == 1


def test_an_error_is_retried_with_growing_pauses_and_told_only_if_that_fails(desk, bell):
    session(desk, recover=["error"])
    for pause in (15, 30, 60):
        TROUBLES["error"](desk)
        before = len(bell.texts)
        desk.wait(pause - 1)
        assert len(bell.texts) == before
        desk.wait(2)
        assert "529 Overloaded" in bell.texts[before]
        desk.tell(events.Prompt, bell.texts[before], turn=True)
    assert desk.heard == []
    TROUBLES["error"](desk)
    desk.wait(1000)
    assert (len(bell.texts), desk.heard) == (3, ["api_error"])


def test_a_retry_that_cannot_be_sent_tells_of_the_error(desk):
    session(desk, via="command:broken", recover=["error"])
    TROUBLES["error"](desk)
    desk.wait(3600)
    assert desk.heard == ["wake_failed"]
    assert "529 Overloaded" in desk.alerts[0]["detail"]


def test_a_lasting_error_is_not_retried(desk, bell):
    session(desk, recover=["error"])
    desk.tell(events.Fault, "Invalid API key")
    desk.wait(1000)
    assert (bell.texts, desk.heard) == ([], ["api_error"])


def test_a_looping_agent_is_shown_the_evidence_once(desk, bell):
    session(desk, recover=["loop"])
    loop(desk)
    desk.wait()
    loop(desk)
    desk.wait(200)
    [text] = bell.texts
    assert "the same call" in text
    assert "make test" in text
    assert desk.heard == ["looping"]


@pytest.mark.parametrize(
    ("recover", "before", "status"),
    [
        (None, None, "failed"),
        (["death"], None, "running"),
        (["death"], lambda desk: desk.tell(events.Rest, "Done."), "failed"),
        (["death"], lambda desk: desk.tell(events.Ask, "May I?"), "failed"),
        (["death"], lambda desk: desk.tell(events.Pause), "failed"),
        (None, lambda desk: desk.beat("waiting", wake_in=60, via=None), "running"),
        (None, lambda desk: desk.beat("waiting", wake_in=60, via="tmux:%1"), "failed"),
    ],
)
def test_only_a_session_that_is_to_be_resumed_survives_its_process(desk, recover, before, status):
    session(desk, via=None, recover=recover)
    if before:
        before(desk)
    assert desk.tell(events.Died, AGENT).status == status


def test_a_dead_session_that_cannot_be_resumed_fails_with_one_alert(desk):
    session(desk, via=None, recover=["death"])
    desk.configure('claude_command = ["/nowhere/claude"]')
    desk.tell(events.Died, AGENT)
    desk.wait(3600)
    assert (desk.task().status, desk.heard) == ("failed", ["wake_failed"])
    assert "/nowhere/claude" in desk.task().result.output


def test_what_to_recover_from_is_read_as_people_write_it():
    assert troubles(" Limit，ERROR ") == troubles(["error", "limit"]) == ["limit", "error"]
    with pytest.raises(Refusal, match="'crash'"):
        troubles("crash")
