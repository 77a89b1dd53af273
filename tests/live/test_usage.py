"""Our counts beside the real agents' own."""

import json
from contextlib import closing

import pytest

from taskwarden.config.settings import Settings
from taskwarden.usage import quotas, totals
from taskwarden.warden import Warden
from tests.agents.openclaw import gateway as openclaw
from tests.live.watched import Watched

pytestmark = pytest.mark.live

CACHED = {"cache_read_input_tokens": 5000, "cache_creation_input_tokens": 300}
CACHED["cache_creation"] = {"ephemeral_1h_input_tokens": 200, "ephemeral_5m_input_tokens": 100}
DELEGATE = {"description": "check", "prompt": "Check @@kid", "subagent_type": "general-purpose"}
CLAUDE_SCRIPTS = {
    "job": [{"tool": "Agent", "input": DELEGATE, "usage": CACHED}],
    "kid": [{"text": "Checked.", "usage": {"output_tokens": 777}, "delay": 1}],
}


@pytest.fixture
def store(lab):
    with closing(Warden(Settings(lab.env))) as warden:
        yield warden


def claudes_own(result):
    names = {"input_tokens": "inputTokens", "output_tokens": "outputTokens"}
    names |= {"cache_write_tokens": "cacheCreationInputTokens", "cache_read_tokens": "cacheReadInputTokens"}
    counts = {
        ours: sum(model[name] for model in result["modelUsage"].values()) for ours, name in names.items()
    }
    return counts | {"cost_usd": pytest.approx(result["total_cost_usd"])}


def claude(lab, *words):
    return json.loads(lab.run("claude", "-p", *words, "--output-format", "json").stdout)


def test_claude_code_with_a_subagent_a_compaction_and_a_fork(lab, store):
    lab.add_claude()
    watched = Watched(lab, "claude-code")
    lab.model.scripts |= CLAUDE_SCRIPTS
    first = claude(lab, "Work @@job")
    task_id = f"claude-{first['session_id']}"

    def counted():  # by the daemon alone
        return (totals.of_task(store.db, task_id) or totals.Spend()).figures()

    lab.wait(lambda: counted() == claudes_own(first), lambda: f"{counted()} to be {claudes_own(first)}")
    [child] = watched.children()
    assert totals.of_task(store.db, child["task_id"]).output_tokens == 777
    compacted = claude(lab, "--resume", first["session_id"], "/compact")
    # A fork's own figures include its history.
    fork = claude(lab, "--resume", first["session_id"], "--fork-session", "Go on")
    assert lab.taskwarden("usage")["totals"] == claudes_own(fork)
    assert counted() == claudes_own(compacted)


@pytest.mark.parametrize("hooks", [False, True])
def test_claude_code_under_run_counts_to_that_task(lab, hooks):
    lab.add_claude()
    if hooks:
        lab.run("taskwarden", "setup", "claude-code")
    lab.model.scripts |= CLAUDE_SCRIPTS
    done = lab.run("taskwarden", "run", "--", "claude", "-p", "Work @@job", "--output-format", "json")
    [task] = [row for row in lab.taskwarden("list", "--all")["tasks"] if not row["parent_id"]]
    shared = {"task_id": task["task_id"], "unpriced": []}
    assert lab.taskwarden("usage", "--by", "task")["rows"] == [shared | claudes_own(json.loads(done.stdout))]


@pytest.mark.parametrize("hooks", [False, True])
def test_codex_with_a_subagent_and_a_quota(lab, store, hooks):
    lab.add_codex()
    if hooks:
        lab.run("taskwarden", "setup", "codex")
    limits = {"used-percent": 83.5, "window-minutes": 300, "reset-at": 4_000_000_000}
    spawn = {
        "tool": "spawn_agent",
        "input": {"message": "Check @@kid", "fork_context": True},
        "extra": {"namespace": "multi_agent_v1"},
        "usage": {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 600}},
        "headers": {f"x-codex-primary-{name}": value for name, value in limits.items()},
    }
    kid = {"text": "Checked.", "usage": {"input_tokens": 7, "output_tokens": 777}, "delay": 1}
    lab.model.scripts |= {"job": [spawn, {"text": "Finished.", "delay": 5}], "kid": [kid]}
    command = ("codex", "exec", "--json", "--dangerously-bypass-hook-trust", "Work @@job")
    done = lab.run(*(command if hooks else ("taskwarden", "run", "--", *command)))
    own = json.loads(done.stdout.splitlines()[-1])["usage"]  # without the subagent's
    answer = lab.taskwarden("usage", "--by", "task")
    task, child = sorted(lab.taskwarden("list", "--all")["tasks"], key=lambda row: bool(row["parent_id"]))
    [row] = answer["rows"]
    assert (row["task_id"], row["cost_usd"], answer["unpriced"]) == (task["task_id"], None, ["scripted"])
    assert row["input_tokens"] + row["cache_read_tokens"] == own["input_tokens"] + 7
    assert (row["cache_read_tokens"], row["output_tokens"]) == (600, own["output_tokens"] + 777)
    assert totals.of_task(store.db, child["task_id"])[:2] == (7, 777)
    assert quotas.current(store.db, store.host, store.now())["codex"][0][:3] == ("5h", 0.835, 4e9)


@pytest.fixture
def gateway(lab, monkeypatch):
    """A watched OpenClaw whose model counts 1,020 tokens for each reply."""
    usage = {"prompt_tokens": 1000, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 300}}
    counts, answer = json.dumps({"id": "c", "choices": [], "usage": usage}), openclaw._Handler.answer

    def with_counts(handler, text, *more, **named):
        answer(handler, text.replace("data: [DONE]", f"data: {counts}\n\ndata: [DONE]"), *more, **named)

    monkeypatch.setattr(openclaw._Handler, "answer", with_counts)
    lab.env["TASKWARDEN_AUTOSTART"] = "0"
    lab.configure('[budget]\naction = "stop"\nper_task = "4000 tokens"\n')
    gateway = openclaw.Gateway(lab, "work")
    assert lab.start("taskwarden", "setup", "openclaw", env={"OPENCLAW_PROFILE": "work"}).wait() == 0
    lab.start("taskwarden", "watch")
    gateway.start()
    return gateway


@pytest.mark.timeout(1200)
@pytest.mark.xdist_group("openclaw")
def test_openclaw_with_a_subagent_and_another_that_is_stopped(lab, store, gateway):
    long = {"text": "It is finished. " * 500}  # which it stores compressed
    gateway.turn("agent:main:one", [gateway.spawn("kid", [openclaw.tool("exec", command="true"), long])])
    ended = lambda: lab.taskwarden("list", "--status", "completed")["tasks"]  # noqa: E731
    [child] = lab.wait(ended, "the child's end", 240)
    lab.wait(
        lambda: (totals.of_task(store.db, child["task_id"]) or ())[:4] == (1400, 40, 0, 600), "its spend"
    )

    def both():
        own = gateway.call("usage.cost")["totals"]
        ours = list(lab.taskwarden("usage")["totals"].values())[:4]
        return ours, [own[name] for name in ("input", "output", "cacheWrite", "cacheRead")]

    lab.wait(lambda: (pair := both())[0] == pair[1], both)

    steps = [openclaw.tool("exec", command=f"sleep 2; echo {'x' * n}") for n in range(100)]
    gateway.turn("agent:main:two", [gateway.spawn("greedy", steps)])
    stopped = lambda: lab.taskwarden("list", "--status", "cancelled")["tasks"]  # noqa: E731
    [child] = lab.wait(stopped, "the child's stop", 240)
    assert 4000 <= sum(totals.of_task(store.db, child["task_id"])[:4]) < 50_000
    assert {alert["type"] for alert in lab.alerts if alert["task_id"] == child["task_id"]} == {"budget"}
