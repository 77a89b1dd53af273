"""Every recording of the real programs, replayed, with the outcome that it must have."""

import os

import pytest

from taskwarden.store import summaries, tasks
from tests.agents.conftest import SAMPLES, Agent, sample, standing

# recording: (how each task stands afterwards, sessions first; the alerts)
OUTCOMES = {
    "claude-code/ask-user-question": ("idle", ""),
    "claude-code/async-rewake": ("idle", ""),
    "claude-code/background-bash": ("idle completed", ""),
    "claude-code/bash-timeout": ("idle completed", ""),
    "claude-code/clear": ("idle", ""),
    "claude-code/compact": ("idle", ""),
    "claude-code/cron-wakeup": ("idle", ""),
    "claude-code/esc-during-stream": ("idle", ""),
    "claude-code/exit": ("", ""),
    "claude-code/headless-background-bash": ("completed completed", ""),
    "claude-code/headless-resume": ("completed", ""),
    "claude-code/headless-subagent": ("completed completed", ""),
    "claude-code/headless-tools": ("completed", ""),
    "claude-code/inbox-socket-wake": ("idle", ""),
    "claude-code/interactive-529-default-retries": ("idle", "api_error"),
    "claude-code/interactive-two-turns-idle": ("idle", ""),
    "claude-code/kill-9": ("working", ""),
    "claude-code/pasted-long-text": ("idle", ""),
    "claude-code/permission-approved": ("idle", ""),
    "claude-code/permission-rejected": ("idle", ""),
    "claude-code/prompt-while-busy": ("idle", ""),
    "claude-code/sigterm": ("failed", "failed"),
    "claude-code/stop-hook-block": ("completed", "looping completed"),
    "claude-code/stopfailure-401": ("failed", "failed"),
    "claude-code/stopfailure-429": ("failed", "failed"),
    "claude-code/stopfailure-500": ("failed", "failed"),
    "claude-code/stopfailure-529": ("failed", "failed"),
    "claude-code/stopfailure-prompt-too-long": ("failed", "failed"),
    "claude-code/stream-hang": ("working", ""),
    "claude-code/subagent": ("idle completed", ""),
    "claude-code/task-list": ("completed", ""),
    "claude-code/terminal-closed": ("failed", "failed"),
    "claude-code/todo-write": ("completed", ""),
    "claude-code/usage-limit": ("idle", ""),
    "codex/esc-interrupt": ("idle", ""),
    "codex/exec-api-error": ("failed", "failed"),
    "codex/exec-resume": ("completed", ""),
    "codex/exec-tools": ("completed", ""),
    "codex/interactive-two-turns": ("idle", ""),
    "codex/interactive-usage-limit": ("working", ""),
    "codex/no-daemon-session": ("completed", ""),
    "codex/permission": ("idle", ""),
    "codex/queue-wake": ("idle", ""),
    "codex/stop-hook-block": ("completed", ""),
    "opencode/bad-key": ("idle", "api_error"),
    "opencode/ctrl-c": ("cancelled", ""),
    "opencode/esc-in-a-subagent": ("idle cancelled", ""),
    "opencode/permission-rejected": ("idle", ""),
    "opencode/question": ("idle", ""),
    "opencode/retries": ("idle", ""),
    "opencode/run-empty-reply": ("failed", "failed"),
    "opencode/run-refused": ("failed", "failed"),
    "opencode/sigterm": ("failed", "failed"),
    "opencode/subagent-permission": ("idle completed", ""),
    "opencode/todo-write": ("idle", ""),
    "opencode/two-dialogs": ("idle", ""),
    "qwen-code/api-error": ("idle", "api_error"),
    "qwen-code/cron": ("waiting", ""),
    "qwen-code/esc-during-stream": ("idle", ""),
    "qwen-code/esc-in-a-command": ("idle", ""),
    "qwen-code/esc-in-a-subagent": ("idle cancelled", ""),
    "qwen-code/headless-loop": ("idle", "looping"),
    "qwen-code/permission-approved": ("idle", ""),
    "qwen-code/terminal-closed": ("failed", "failed"),
    "qwen-code/two-dialogs": ("idle", ""),
}


@pytest.fixture
def replay(warden, clock):
    def replay(name, count=None, **changes):
        payloads = sample(name)[:count]
        agent = Agent(warden, clock, name.partition("/")[0], payloads[-1]["session_id"])
        for payload in payloads:
            agent.spool(payload | changes)
        agent.wait()
        return agent

    return replay


@pytest.mark.parametrize(("seconds", "outcome"), [(0, ("failed", ["failed"])), (3, ("idle", []))])
def test_in_a_server_only_a_refusal_that_came_at_once_fails_the_task(warden, clock, seconds, outcome):
    payloads = sample("opencode/run-refused")[:-1]
    agent = Agent(warden, clock, "opencode", payloads[0]["session_id"], parent=os.getpid())
    for payload in payloads:
        clock.advance(seconds * (payload["hook_event_name"] == "PermissionReplied"))
        agent.spool(payload | {"entrypoint": "server"})
    agent.wait(5)
    assert (standing(agent.task), agent.heard) == outcome


def test_every_recording_has_a_stated_outcome():
    assert {f"{path.parent.name}/{path.stem}" for path in SAMPLES.glob("*/*.jsonl")} == OUTCOMES.keys()


@pytest.mark.parametrize("name", OUTCOMES)
def test_outcome(warden, replay, name):
    agent = replay(name)
    found = [warden.get(task_id) for task_id in sorted(row.id for row in summaries.newest(warden.db))]
    assert (" ".join(map(standing, found)), " ".join(agent.heard)) == OUTCOMES[name]
    agent.wait(3600)
    silent_in_a_turn = OUTCOMES[name][0] == "working"
    assert " ".join(agent.heard) == ("timeout" if silent_in_a_turn else OUTCOMES[name][1])


@pytest.mark.parametrize(
    ("name", "count", "state", "reason"),
    [
        ("claude-code/ask-user-question", 3, "needs_input", "Which database?"),
        ("claude-code/ask-user-question", 5, "working", ""),
        ("claude-code/permission-approved", 4, "needs_input", "Bash: touch approved.txt"),
        ("claude-code/background-bash", 5, "waiting", "Run a command"),
        ("claude-code/subagent", 8, "waiting", "Check files"),
        ("claude-code/cron-wakeup", 5, "waiting", "scheduled"),
        ("claude-code/usage-limit", 3, "rate_limited", "hit your limit"),
        ("claude-code/usage-limit", 5, "working", ""),
        ("codex/permission", 3, "needs_input", "Bash: touch approved.txt"),
        ("codex/permission", 4, "working", ""),
    ],
)
def test_state_part_way(replay, name, count, state, reason):
    task = replay(name, count).task
    assert task.state == state
    assert reason in task.reason


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("401", "Invalid API key"),
        ("429", "429"),
        ("500", "500"),
        ("529", "Overloaded"),
        ("prompt-too-long", "too long"),
    ],
)
def test_an_api_error_is_the_result_and_the_alert(replay, name, cause):
    agent = replay(f"claude-code/stopfailure-{name}")
    assert cause in agent.task.result.output
    assert cause in agent.alerts[0]["detail"]


def test_each_tool_call_is_recorded_once(warden, replay):
    task = replay("claude-code/headless-tools").task
    calls = [
        (r.data["tool"], r.data.get("error", False))
        for r in tasks.history(warden.db, task.id, kind="tool_call")
    ]
    fine = [("Write", False), ("Read", False), ("Edit", False)]
    assert calls == [("Bash", False), ("Bash", True), *fine, ("Read", True), ("Edit", True)]
    assert (task.goal, task.agent, task.result.output) == ("Use some tools", "claude-code", "Done.")


def test_a_subagent_has_its_own_goal_calls_and_result(replay):
    agent = replay("claude-code/headless-subagent")
    child = agent.child("a807358bad1024720")
    assert (child.goal, child.parent_id, child.calls) == ("Check files", agent.id, 1)
    assert child.result.output == "Child finished."
    assert (agent.task.goal, agent.task.prompts) == ("Delegate", 2)


@pytest.mark.parametrize(("name", "first"), [("task-list", "completed"), ("todo-write", "in_progress")])
def test_todo_items_become_steps(replay, name, first):
    steps = replay(f"claude-code/{name}").task.steps
    assert [step[:2] for step in steps] == [("设计模型", first), ("编写测试", "pending")]


def test_a_pasted_prompt_loses_its_wrapping(replay):
    assert replay("claude-code/pasted-long-text").task.goal.startswith("第一行 line\n")


def test_the_reset_time_comes_from_claudes_transcript(clock, replay):
    clock.now = 1798754182
    transcript = SAMPLES / "claude-code/transcript/usage-limit.jsonl"
    agent = replay("claude-code/usage-limit", 3, transcript_path=str(transcript))
    assert [(alert["type"], alert["until"]) for alert in agent.alerts] == [("rate_limited", 1798754281)]


def test_esc_shows_in_claudes_transcript(replay):
    transcript = SAMPLES / "claude-code/transcript/interrupted.jsonl"
    last = sample("claude-code/transcript/interrupted")[-1]
    agent = replay(
        "claude-code/esc-during-stream", 2, transcript_path=str(transcript), prompt_id=last["promptId"]
    )
    assert (agent.task.state, agent.task.reason) == ("idle", "interrupted")


def test_a_usage_limit_shows_only_in_codexs_transcript(clock, replay):
    clock.now = 1798754381
    transcript = SAMPLES / "codex/transcript/turn-boundaries.jsonl"
    agent = replay("codex/interactive-usage-limit", transcript_path=str(transcript))
    assert (agent.task.state, agent.heard) == ("rate_limited", ["rate_limited"])
    assert "usage limit" in agent.alerts[0]["detail"]
