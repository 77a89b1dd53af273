import json
import os
import time
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.core.errors import Refusal
from taskwarden.team.attempts import launch
from taskwarden.team.git.round_lock import ROUND_LOCK, Locked, round_lock
from taskwarden.text.usage_limits import reset_in
from tests.support import until
from tests.team.files import NOW


def test_another_jobs_lock_is_honoured_for_five_minutes_however_it_is_written(clone):
    git = clone.checkout().repo
    for spell in (
        lambda at: f"4194000 {at:.0f}\n",
        lambda at: f"4194000\n{datetime.fromtimestamp(at, UTC).isoformat()}",
        lambda at: json.dumps({"pid": 4194000, "timestamp": int(at * 1000)}),
        lambda at: "",
    ):
        clone.write(ROUND_LOCK, text := spell(now := time.time()))
        with pytest.raises(Locked), round_lock(clone.root, git, lambda at=now + 290: at):
            pass
        assert (clone.root / ROUND_LOCK).read_text() == text
        with round_lock(clone.root, git, lambda at=now + 310: at):
            assert (clone.root / ROUND_LOCK).read_text().startswith(f"{os.getpid()} ")
        assert not (clone.root / ROUND_LOCK).exists()


def test_the_lock_is_kept_fresh_and_out_of_commits(clone, clock):
    with round_lock(clone.root, clone.checkout().repo, clock, refresh=0.01):
        clock.advance(1000)
        until(lambda: (clone.root / ROUND_LOCK).read_text().split()[1] == f"{clock():.0f}")
        assert clone.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("output", "wait"),
    [
        ("Error: 429 Too Many Requests", 3600),
        ("API rate limit reached. Please try again later.", 3600),
        ("HTTP/1.1 429\nRetry-After: 30", 30),
        ("rate_limit_error: try again in 1m30s.", 90),
        ("429: retry after 2 minutes, please", 120),
        ('{"api_error_status":429,"result":"You\'ve hit your limit · resets 1:30pm (UTC)"}', 5460),
        (
            '{"error":{"message":"You’ve hit your usage limit. Or try again at 1:00 PM."}}',
            3660,
        ),
        ("429, resets at 2026-08-13T22:00:00+08:00.", 7200),
        ("rate limited: try again after 2026-08-13T12:02:00Z", 120),
        ("请求过于频繁，请稍后再试", 3600),
        ("openai.RateLimitError: slow down", 3600),
        ("FAILED tests/test_api.py::test_rate_limited - assert 1 == 2", None),
        ("AssertionError: expected status 429, got 200", None),
        ("NameError: name 'is_rate_limited' is not defined in src/rate_limited.py", None),
        ('File "job.py", line 429, in main\nKeyError: 3', None),
        ("429 Too Many Requests\n" + "went on\n" * 6 + "disk full", None),
        ('{"type":"rate_limit_event","rate_limit_info":{"status":"allowed"}}', None),
    ],
)
def test_a_rate_limit_and_its_reset_are_read_from_the_last_words(output, wait):
    assert reset_in(output, NOW, 3600, "UTC") == (wait and NOW + wait)


@given(
    st.lists(st.sampled_from(["retry after ", "resets ", "9", "99999999", ".", "h", "pm", ":", " ", "at "]))
)
def test_a_pause_is_always_ahead_and_bounded(pieces):
    assert NOW < reset_in("429 " + "".join(pieces), NOW, 3600) <= NOW + 8 * 86400


def test_an_openclaw_agent_is_told_how_to_report_from_the_gateway(clone):
    clone.configure({"coder": {"kind": "openclaw", "command": [str(clone.stage / "worker")]}})
    # Like the gateway, it runs the prompt's command with another folder and environment.
    report = 'grep " done a " $STAGE/prompt-a-coder | (cd /; env -i PATH="$PATH" sh)'
    clone.add("a", f'echo "$@" > $STAGE/arguments; echo 1 > out.md; {report}')
    clone.publish()
    attempt = clone.team("run")["attempts"][0]
    assert attempt["status"] == "completed"
    assert f"--session-key=agent:coder:{attempt['attempt']}" in (clone.stage / "arguments").read_text()
    assert "inside an OpenClaw agent" in launch.obstacle(clone.checkout(OPENCLAW_SHELL="exec"), "coder")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_parallel": 0}, "team.max_parallel"),
        ({"schedule": "明天"}, '"明天" is not a cron expression'),
        ({"questions_dir": "../elsewhere"}, "inside the checkout"),
        ({"agents": {"coder": {"kind": "command"}}}, "needs a command"),
    ],
)
def test_a_bad_setting_is_named(clone, settings, message):
    clone.configure(**settings)
    with pytest.raises(Refusal, match=message):
        clone.checkout()
