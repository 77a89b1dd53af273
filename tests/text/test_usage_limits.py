from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.text.usage_limits import is_usage_limit, reset_in, reset_time

NOW = datetime(2026, 8, 13, 12, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "sentence",
    [
        "You've hit your limit · resets 9:58pm (UTC)",
        "You’ve hit your usage limit. Upgrade to Pro, or try again at 1:00 PM.",
        "5-hour limit reached ∙ resets 3pm",
        "Weekly limit reached",
        "Claude AI usage limit reached",
        "You're out of extra usage · resets 7am (Asia/Shanghai)",
        '{"type":"usage_limit_reached"}',
    ],
)
def test_a_session_and_a_team_both_know_a_spent_allowance(sentence):
    assert is_usage_limit(sentence)
    assert reset_in(sentence, NOW, 3600, "UTC") > NOW


@pytest.mark.parametrize(
    "sentence",
    [
        "Request rejected (429) · too many requests",
        "请求过于频繁",
        "API Error: 429 You have reached your rate limit",
        "You exceeded your current quota, please check your plan",
        "当前额度不足",
    ],
)
def test_too_many_requests_pause_a_team_but_are_no_usage_limit(sentence):
    assert not is_usage_limit(sentence)
    assert reset_in(sentence, NOW, 3600) == NOW + 3600


@pytest.mark.parametrize(
    "output", ["error: recursion limit reached while expanding a macro", "docs: explain the usage limit"]
)
def test_a_programs_other_limits_do_not_pause_a_team(output):
    assert reset_in(output, NOW, 3600) is None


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


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("You've hit your limit · resets 9:58pm (UTC)", "2026-12-31 21:58"),
        ("resets 9:56pm (UTC)", "2026-12-31 21:56"),
        ("resets 12am (UTC)", "2027-01-01 00:00"),
        ("resets 7am (Asia/Shanghai)", "2026-12-31 23:00"),
        ("resets Jan 3, 5am (America/New_York)", "2027-01-03 10:00"),
        ("resets Jan 3 at 5:30pm (UTC)", "2027-01-03 17:30"),
        ("or try again at 10:00\u202fPM.", "2026-12-31 22:00"),
        ("Try again at Jan 3rd, 2027 6:21 AM.", "2027-01-03 06:21"),
        ("resets 22:15", "2026-12-31 22:15"),
        ("resets Feb 31, 5am", None),
        ("Request rejected (429) · resets 3 times", None),
    ],
)
def test_reset_times(sentence, expected):
    at = reset_time(sentence, datetime(2026, 12, 31, 21, 56, 22, tzinfo=UTC).timestamp(), "UTC")
    assert (at and f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M}") == expected
