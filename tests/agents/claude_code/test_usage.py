from pathlib import Path

import pytest

from taskwarden.agents.claude_code.usage import quotas_in
from taskwarden.agents.meter import Quota
from taskwarden.usage import quotas
from taskwarden.usage.totals import Spend
from tests.agents.conftest import sample
from tests.usage.rows import NOW, SONNET, append, counted, output_by, reply, stamp


@pytest.fixture
def folder(warden, tmp_path):
    warden.settings.env["CLAUDE_CONFIG_DIR"] = str(tmp_path)
    return Path(tmp_path, "projects", "shop")


def test_a_message_counts_once_by_its_largest_row(warden, folder):
    usage = {"cache_read_input_tokens": 500, "cache_creation_input_tokens": 300}
    usage["cache_creation"] = {"ephemeral_1h_input_tokens": 200}
    for output in (1, 70, 1):
        append(folder / "s1.jsonl", reply("a", output, usage=usage))
        total = counted(warden)
    assert total == Spend(100, 70, 300, 500, 0.003075)


def test_a_forks_history_stays_with_the_session_that_paid_for_it(warden, folder):
    append(
        folder / "s2.jsonl", reply("a", 1, session="s2", requestSessionId="s1"), reply("b", 2, session="s2")
    )
    counted(warden)
    append(folder / "s1.jsonl", reply("a", 1))
    assert output_by(warden, "task") == {"claude-s1": 1, "claude-s2": 2}


def test_the_project_is_where_the_session_began(warden, folder):
    for key, cwd in (("a", "/gone/shop"), ("b", "/gone/shop/src")):
        append(folder / "s1.jsonl", reply(key, cwd=cwd))
        assert list(output_by(warden, "project")) == ["shop"]


def test_a_compaction_is_counted(warden, folder):
    shared = {"type": "attachment", "agentId": "model-calls", "timestamp": stamp(NOW), "sessionId": "s1"}
    sent = {"type": "model_call", "sent": {"model": SONNET, "max_tokens": 9}}
    came = {"type": "model_call", "came": {"usage": {"output_tokens": 7}}}
    rows = [shared | {"uuid": str(n), "attachment": part} for n, part in enumerate((sent, came))]
    append(folder / "s1" / "subagents" / "model-calls" / "calls.jsonl.record", *rows)
    assert output_by(warden, "model") == {SONNET: 7}


def test_a_limit_is_a_quota_and_no_spend(warden, folder):
    append(folder / "s1.jsonl", *sample("claude-code/transcript/usage-limit"))
    assert counted(warden) == Spend()
    [quota] = quotas.current(warden.db, warden.host, 0)["claude-code"]
    assert quota[:3] == ("5h", 1, 1798754281)
    assert quotas.current(warden.db, warden.host, 1798754282) == {}


def test_a_rate_limit_event_tells_of_each_window():
    windows = {"five_hour": {"utilization": 0.91, "resetsAt": 50}, "seven_day": {"utilization": 0}, "odd": 3}
    info = {"status": "allowed_warning", "rateLimitType": "five_hour", "unifiedWindows": windows}
    assert quotas_in(info, 9) == [Quota("5h", 0.91, 50, 9), Quota("7d", 0, None, 9)]
    assert quotas_in({"status": "allowed", "rateLimitType": "five_hour"}, 9) == []
