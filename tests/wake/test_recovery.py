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


def session(waker, via="command:bell", **said):
    waker.tell(events.Open, "Fix the build", "claude-code", links=SESSION, process=AGENT)
    waker.beat(None, via=via, **said)


def loop(waker):
    for _ in range(12):
        waker.tell(events.ToolCall, "Bash", {"command": "make test"}, "1 failed")


TROUBLES = {
    "limit": lambda waker: waker.tell(events.Throttle, "You've hit your limit", waker.clock() + 100),
    "error": lambda waker: waker.tell(events.Fault, "529 Overloaded", True),
    "loop": loop,
}


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize(
    ("setting", "own", "woken"),
    [("", None, False), ("recover = true", None, True), ("", "all", True), ("recover = true", "none", False)],
)
def test_recovery_is_opt_in(waker, bell, trouble, setting, own, woken):
    waker.configure(setting)
    session(waker, recover=own and troubles(own))
    TROUBLES[trouble](waker)
    waker.judge()
    waker.wait(110 if trouble != "limit" else 290)
    assert len(bell.texts) == woken
    assert ("recovery_planned" in waker.history()) == woken


def test_the_setting_passes_over_tasks_with_no_agent_to_wake(waker):
    waker.configure("recover = true")
    waker.tell(events.Open, "a script", "cron")
    waker.tell(events.Fault, "529", True)
    waker.wait(100)
    assert waker.heard == ["api_error"]


def test_after_a_limit_claude_code_may_go_on_by_itself(waker, bell):
    waker.configure(top="stale_threshold = 30")
    session(waker, recover=["limit"])
    TROUBLES["limit"](waker)
    waker.wait(100 + 85)
    assert (bell.texts, waker.heard, waker.task().state) == ([], ["rate_limited"], "waiting")
    waker.tell(events.Prompt, "Your usage limit has reset", turn=True)
    waker.tell(events.Rest, "Done.")
    waker.wait(3600)
    assert bell.texts == []
    assert "recovery_dropped" in waker.history()


def test_codex_is_woken_only_once_the_minute_of_its_reset_is_over(waker, bell):
    session(waker, recover=["limit"])
    waker.tell(events.Amend, links={"program": "codex", "goes_on_after_limit": "", "reset_margin": "60"})
    TROUBLES["limit"](waker)
    waker.wait(100 + 59)
    assert bell.texts == []
    waker.wait(17)
    assert len(bell.texts) == 1


def test_it_is_checked_again_just_before_sending(waker, bell):
    session(waker, recover=["limit"])
    TROUBLES["limit"](waker)
    waker.judge(300)
    assert WAKE in waker.warden.outbox.lanes()
    waker.tell(events.Prompt, "Your usage limit has reset", turn=True)
    waker.wait(10)
    assert bell.texts == []


@pytest.mark.parametrize("limit_first", [False, True])
def test_a_declared_wait_sits_out_a_limit(waker, bell, limit_first):
    session(waker, recover=["limit"] if limit_first else None)
    if limit_first:
        TROUBLES["limit"](waker)
    waker.beat("waiting", wake_in=10)
    TROUBLES["limit"](waker)
    waker.wait(279)
    assert bell.texts == []
    waker.wait(60)
    assert len(bell.texts) == 1


def test_an_error_is_retried_with_growing_pauses_and_told_only_if_that_fails(waker, bell):
    session(waker, recover=["error"])
    for pause in (15, 30, 60):
        TROUBLES["error"](waker)
        before = len(bell.texts)
        waker.wait(pause - 1)
        assert len(bell.texts) == before
        waker.wait(2)
        assert "529 Overloaded" in bell.texts[before]
        waker.tell(events.Prompt, bell.texts[before], turn=True)
    assert waker.heard == []
    TROUBLES["error"](waker)
    waker.wait(1000)
    assert (len(bell.texts), waker.heard) == (3, ["api_error"])


def test_a_retry_that_cannot_be_sent_tells_of_the_error(waker):
    session(waker, via="command:broken", recover=["error"])
    TROUBLES["error"](waker)
    waker.wait(3600)
    assert waker.heard == ["wake_failed"]
    assert "529 Overloaded" in waker.alerts[0]["detail"]


def test_a_lasting_error_is_not_retried(waker, bell):
    session(waker, recover=["error"])
    waker.tell(events.Fault, "Invalid API key")
    waker.wait(1000)
    assert (bell.texts, waker.heard) == ([], ["api_error"])


def test_a_looping_agent_is_shown_the_evidence_once(waker, bell):
    session(waker, recover=["loop"])
    loop(waker)
    waker.wait()
    loop(waker)
    waker.wait(200)
    [text] = bell.texts
    assert "the same call" in text
    assert "make test" in text
    assert waker.heard == ["looping"]


@pytest.mark.parametrize(
    ("recover", "before", "status"),
    [
        (None, None, "failed"),
        (["death"], None, "running"),
        (["death"], lambda waker: waker.tell(events.Rest, "Done."), "failed"),
        (["death"], lambda waker: waker.tell(events.Ask, "May I?"), "failed"),
        (["death"], lambda waker: waker.tell(events.Pause), "failed"),
        (None, lambda waker: waker.beat("waiting", wake_in=60, via=None), "running"),
        (None, lambda waker: waker.beat("waiting", wake_in=60, via="tmux:%1"), "failed"),
    ],
)
def test_only_a_session_that_is_to_be_resumed_survives_its_process(waker, recover, before, status):
    session(waker, via=None, recover=recover)
    if before:
        before(waker)
    assert waker.tell(events.Died, AGENT).status == status


def test_a_dead_session_that_cannot_be_resumed_fails_with_one_alert(waker):
    session(waker, via=None, recover=["death"])
    waker.configure('claude_command = ["/nowhere/claude"]')
    waker.tell(events.Died, AGENT)
    waker.wait(3600)
    assert (waker.task().status, waker.heard) == ("failed", ["wake_failed"])
    assert "/nowhere/claude" in waker.task().result.output


def test_what_to_recover_from_is_read_as_people_write_it():
    assert troubles(" Limit，ERROR ") == troubles(["error", "limit"]) == ["limit", "error"]
    with pytest.raises(Refusal, match="'crash'"):
        troubles("crash")
