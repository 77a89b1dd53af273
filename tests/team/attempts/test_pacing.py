import json
import os
import time
from datetime import UTC, datetime

import pytest

from taskwarden.core.errors import Refusal
from taskwarden.team.git.round_lock import ROUND_LOCK, Locked, round_lock
from tests.support import until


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


def test_an_openclaw_agent_is_told_how_to_report_from_the_gateway(clone):
    clone.configure({"coder": {"kind": "openclaw", "command": [str(clone.stage / "worker")]}})
    # Like the gateway, it runs the prompt's command with another folder and environment.
    report = 'grep " done a " $STAGE/prompt-a-coder | (cd /; env -i PATH="$PATH" sh)'
    clone.add("a", f'echo "$@" > $STAGE/arguments; echo 1 > out.md; {report}')
    clone.publish()
    attempt = clone.team("run")["attempts"][0]
    assert attempt["status"] == "completed"
    assert f"--session-key=agent:coder:{attempt['attempt']}" in (clone.stage / "arguments").read_text()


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
