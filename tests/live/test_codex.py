"""The real Codex, watched from `setup` on. Only its model is scripted."""

import time

import pytest

from tests.live.watched import Watched

pytestmark = pytest.mark.live

HEADLESS = ("codex", "exec", "--dangerously-bypass-hook-trust", "Work @@job")


def shell(command, **more):
    return {"tool": "exec_command", "input": {"cmd": command, **more}}


@pytest.fixture
def watched(lab):
    lab.add_codex()
    return Watched(lab, "codex")


def terminal(lab, *options):
    """Trusts the hooks as a user does."""
    pane = lab.terminal("codex", *options)
    pane.wait_for("Trust all and continue")
    config = lab.home / ".codex/config.toml"
    lab.wait(lambda: "Ask Codex" in pane.screen() or pane.press("2", "Enter") or time.sleep(2), "the prompt")
    lab.wait(lambda: "trusted_hash" in config.read_text(), "the trust")
    pane.submit("Work @@job")
    return pane


def test_a_usage_limit_in_the_shared_daemon(lab, watched):
    resets_at = int(time.time()) + 200_000
    error = {"type": "usage_limit_reached", "message": "limit", "plan_type": "plus", "resets_at": resets_at}
    lab.model.scripts["job"] = [{"status": 429, "error": error}]
    terminal(lab)
    watched.hears("rate_limited")
    task = watched.stored()
    assert 0 <= resets_at - task.until < 60
    assert (task.process, task.links.get("tmux_pane")) == (None, None)


def test_doctor_sees_that_untrusted_hooks_are_skipped(lab, watched):
    lab.run("codex", "exec", "Work")
    assert watched.rows() == []
    assert "not trusted" in lab.run("taskwarden", "doctor", check=False).stdout
