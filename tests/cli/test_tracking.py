import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import write_config

KEY = "sk-ant-api03-Zq8xV2mN4bT6yK1wR9pL3dF7"


def files(env):
    return {path: path.read_bytes() for path in Path(env["HOME"]).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("args", "words"),
    [
        *(
            ((name, "nobody"), "Task nobody not found")
            for name in ("complete", "timeout", "cancel", "pause", "status")
        ),
        (("fail", "nobody", "why"), "not found"),
        (("checkpoint", "nobody", "a", "done"), "not found"),
        (("tool-call", "nobody", "Bash"), "not found"),
        (("init", "../escape", "g", "a"), "not a valid task id"),
        (("export", "../escape", "out"), "not a valid task id"),
        (("init", "", "g", "a"), "empty"),
        (
            ("init", "u", "g", "a", "--stale-threshold", "-5"),
            "--stale-threshold: '-5' is not a duration: it cannot be negative",
        ),
        (("init", "u", "g", "a", "--timeout", "0"), "more than 0"),
        (("init", "u", "g", "a", "--parent", "nobody"), "nobody not found"),
        (("init", "u", "g", "a", "--steps", "a," * 1001), "at most 1000 steps"),
        (("init", "t", "another goal", "a"), "already exists"),
        (("watch", "--timeout", "-1"), "negative"),
        (("run", "--retries", "-1", "true"), "Retries"),
    ],
)
def test_a_bad_request_gets_a_clear_error_and_changes_nothing(cli, env, args, words):
    cli("init", "t", "goal", "agent")
    before = files(env)
    assert words in cli.refused(*args)
    assert files(env) == before


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("timeout = ", "not valid TOML"),
        ("timeuot = 5", "unknown key 'timeuot'; did you mean 'timeout'?"),
        ("timeout = -5", "timeout: '-5' is not a duration"),
        ('timezone = "Mars/Base"', "timezone: 'Mars/Base'"),
        ('autostart = "maybe"', "autostart must be true or false"),
        ("notify = 3", "notify must be a table"),
        ("[team]\nmax_paralel = 2", "team.max_paralel"),
    ],
)
def test_a_broken_config_is_named_and_changes_nothing(cli, env, text, words):
    write_config(env, text)
    before = files(env)
    error = cli.refused("init", "t", "goal", "agent")
    assert words in error
    assert "config.toml" in error
    assert files(env) == before


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "asia/shanghai", "+08:00", "UTC+8", "+0800"])
def test_a_config_as_people_save_it(cli, env, zone):
    write_config(
        env, f'\ufeff# mine\r\n\r\nTimeZone = "{zone}"\r\nstale-threshold = "5M"\r\nlanguage = "zh-CN"\r\n'
    )
    cli("init", "t", "goal", "agent")
    result = cli("complete", "t")
    assert result["completed_at"].endswith("+08:00")
    assert result["output"] == "任务已完成"


def test_repeats_are_harmless(cli):
    for _ in "12":
        cli("init", "t", "goal", "agent", "--steps", " a， b ,")
        cli("checkpoint", "t", "a", "done")
    first = cli("complete", "t", "--output", "first")
    assert cli("complete", "t", "--output", "second") == first
    assert "already exists" in cli.refused("init", "t", "goal", "agent")
    assert "has ended" in cli.run("checkpoint", "t", "b", "done").stderr
    status = cli("status", "t")
    assert (status["status"], status["progress_pct"], status["result"]["output"]) == (
        "completed",
        50,
        "first",
    )


def test_pause_resume_cancel_and_children(cli):
    cli("init", "parent", "goal", "agent")
    cli("init", "child", "goal", "agent", env={"TASKWARDEN_TASK": "parent"})
    assert cli("pause", "child")["state"] == "paused"
    rows = cli("list", "--status", "RUNNING")["tasks"]
    assert [(row["task_id"], row["state"], row["parent_id"]) for row in rows] == [
        ("child", "paused", "parent"),
        ("parent", "working", None),
    ]
    assert cli("resume", "child")["state"] == "working"
    assert cli("cancel", "child")["status"] == "cancelled"
    assert "cannot be paused" in cli.refused("pause", "child")


def test_secrets_reach_no_file_and_no_alert(cli, env, webhook, tmp_path):
    env["TASK_TRACE_DIR"] = f"{env['HOME']}/traces"
    cli("init", "t", f"deploy with {KEY}", "agent", "--steps", f"use {KEY}")
    cli("checkpoint", "t", "1", "done", "--note", "password=hunter2hunter2")
    cli(
        "tool-call",
        "t",
        "Bash",
        "--args",
        json.dumps({"api_key": "hunter2hunter2", "c": KEY}),
        "--result",
        KEY,
    )
    cli("prompt-snapshot", "t", "--prompt", KEY, "--metadata", f"not json {KEY}")
    cli("fail", "t", "postgres://app:hunter2hunter2@db/x refused")
    cli.run(
        "run",
        "--",
        "sh",
        "-c",
        f"echo {KEY}; echo 'DB_PASSWORD=\"hunter2hunter2\"'; exit 1",
        "--token",
        "hunter2hunter2",
    )
    cli("watchdog")
    assert webhook.types() == ["failed", "failed"]
    everything = b"".join(files(env).values()) + json.dumps(webhook.bodies).encode()
    assert b"postgres://app:***@db/x" in everything
    assert b"hunter2" not in everything
    assert KEY[-12:].encode() not in everything


def test_oversized_text_is_cut_with_a_marker(cli):
    cli("init", "t", "g" * 100_000, "agent")
    cli("prompt-snapshot", "t", "--prompt", "p" * 6000)
    trace = cli("trace", "t")
    assert trace["task_plan"]["goal"].endswith("... (truncated, total 100000 chars)")
    assert (
        trace["prompt_snapshots"]["snapshots"][0]["prompt_content"]
        == "p" * 5000 + "... (truncated, total 6000 chars)"
    )


def test_tool_call_takes_error_as_a_flag_or_with_a_message(cli):
    cli("init", "t", "goal", "agent")
    cli("tool-call", "t", "Bash", "--error", "--result", "exit 1")
    cli("tool-call", "t", "Bash", "--error", "no such file")
    cli("tool-call", "--result=fine", "t", "Bash")
    calls = cli("trace-summary", "t")["recent_tool_calls"]
    assert [(call["result"], call.get("error")) for call in calls] == [
        ("exit 1", True),
        ("no such file", True),
        ("fine", None),
    ]


def test_a_task_of_200_chinese_characters_gets_its_files(cli, env, tmp_path):
    name = "任" * 200
    folder = cli("init", name, "goal", "agent", env={"TASK_TRACE_DIR": tmp_path / "traces"})["trace_dir"]
    cli("fail", name, "why")
    assert sorted(os.listdir(folder)) == [
        f"{n}.json" for n in ("progress", "prompt_snapshots", "result", "task_plan", "tool_calls")
    ]
    assert [signal["task_id"] for signal in cli("signals")["signals"]] == [name]


def test_no_signal_overwrites_another_and_clear_spares_other_files(cli, env):
    folder = Path(env["TASKWARDEN_HOME"], "signals")
    cli("init", "t", "goal", "agent")
    for _ in "12":
        cli("timeout", "t")
        cli("checkpoint", "t", "a", "running")
    assert {"t_timeout.json", "t_recovered.json"} < set(os.listdir(folder))
    legacy_keys = {"task_id", "goal", "agent", "elapsed_min", "last_step", "action", "type", "created_at"}
    assert legacy_keys <= json.loads((folder / "t_timeout.json").read_text()).keys()
    (folder / "notes.json").write_text("[]")
    assert [signal["type"] for signal in cli("signals", "--clear")["signals"]] == ["timeout", "recovered"] * 2
    assert os.listdir(folder) == ["notes.json"]


def test_a_long_list_is_paged_unless_all_is_asked_for(cli, warden):
    with warden.ledger() as ledger:
        for n in range(510):
            ledger.apply(warden.opening(f"t{n:03}", "目" * 100, "agent"))
    page = cli.run("list")
    assert "500 of 510" in page.stderr
    assert "no daemon is watching" in page.stderr
    assert json.loads(page.stdout)["tasks"][0]["goal"] == "目" * 60
    assert [row["task_id"] for row in cli("list", "--all")["tasks"]] == [f"t{n:03}" for n in range(510)]


@pytest.mark.parametrize(
    ("args", "allowed"),
    [
        (["checkpoint", "t", "a", "done"], ""),
        (["tool-call", "t", "x"], ""),
        (["list"], "click"),
        (["watchdog"], "click"),
    ],
)
def test_hot_commands_import_nothing_heavy(cli, env, args, allowed):
    cli("init", "t", "goal", "agent")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "taskwarden", *args],
        env=env,
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "_sqlite3" in imported
    heavy = {"click", "rich", "httpx", "psutil", "filelock", "starlette", "psycopg", "asyncio"}
    assert imported & heavy <= {allowed}
    assert allowed or "dataclasses" not in imported
