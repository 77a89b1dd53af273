import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskwarden.core.errors import Refusal
from taskwarden.formats import legacy_files
from taskwarden.store import task_body
from tests.formats.test_legacy_commands import SAMPLES
from tests.support import write_config
from tests.text.test_text import JSON

STATUSES = {
    "claude-sess-0001": "completed",
    "ct-my-game-init": "running",
    "orphan-result": "completed",
    "task-deploy-fail": "failed",
    "task-hung": "timeout",
    "task-recovered": "running",
    "task-user-auth": "completed",
    "task-watchdog": "timeout",
}


@pytest.fixture
def root(tmp_path):
    """The sample data root, dated well in the past."""
    root = Path(shutil.copytree(SAMPLES, tmp_path / "data"))
    for path in root.rglob("*.json*"):
        path.write_text(
            path.read_text(encoding="utf-8").replace("2027-01-01T", "2026-04-12T"), encoding="utf-8"
        )
    return root


def statuses(cli):
    return {row["task_id"]: row["status"] for row in cli("list")["tasks"]}


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("folder", [".", "task-traces"])
def test_import_is_whole_and_repeatable(database, cli, root, folder):
    assert cli("import", root / folder) == {"ok": True, "imported": 8, "skipped": 0, "damaged": []}
    before = cli("trace", "task-user-auth")
    assert cli("import", root / folder)["skipped"] == 8
    assert statuses(cli) == STATUSES
    assert cli("trace", "task-user-auth") == before
    calls = cli("trace", "claude-sess-0001")["tool_calls"]["calls"]
    assert [(call["tool_name"], call["result"]) for call in calls] == [
        ("Bash", ""),
        ("Grep", "auth.py"),
        ("Edit", "string not found"),
    ]


@pytest.mark.parametrize("name", ["task-user-auth", "task-hung"])
def test_export_gives_back_what_was_imported(cli, env, root, tmp_path, name):
    write_config(env, 'timezone = "+08:00"')
    cli("import", root)
    cli("export", name, tmp_path / "out")
    for old in (root / "task-traces" / name).iterdir():
        theirs, ours = read(old), read(tmp_path / "out" / name / old.name)
        if old.stem == "progress":
            theirs, ours = (
                {"events": [event | {"time": ""} for event in file["events"]]} for file in (theirs, ours)
            )
        if old.stem == "task_plan":
            del theirs["completed_at"]  # theirs is a moment later than the result's
        assert theirs == {key: ours[key] for key in theirs}
    assert cli("import", tmp_path / "out", env={"TASKWARDEN_HOME": tmp_path / "other"})["imported"] == 1


def test_old_running_tasks_get_a_result_and_nobody_is_alerted(cli, root, webhook):
    cli("import", root)
    assert cli("watchdog")["stale_count"] == 2
    assert (webhook.bodies, cli("signals")["count"]) == ([], 0)
    cli("checkpoint", "task-recovered", "fetch", "done")
    cli("fail", "task-recovered", "for real")
    cli("watchdog")
    assert webhook.types() == ["failed"]


def test_damaged_files_are_listed_and_the_rest_is_saved(cli, root):
    traces = root / "task-traces"
    (traces / "task-user-auth/task_plan.json").write_text("")
    (traces / "task-user-auth/tool_calls.json").write_text('{"calls": [{"tool_na')
    (traces / "task-hung/progress.json").write_bytes(b"\xff\xfe\x00")
    (traces / "task-watchdog/progress.json").write_text('{"events": 3}')
    log = root / "claude-progress/sess-0001.jsonl"
    log.write_text(log.read_text().replace('"tool": "Grep",', '"tool": "Gr', 1))
    reply = cli("import", root)
    assert sorted(Path(item["file"]).name for item in reply["damaged"]) == [
        *("progress.json", "progress.json", "sess-0001.jsonl", "task_plan.json", "tool_calls.json")
    ]
    assert statuses(cli) == STATUSES
    summary = cli("trace-summary", "task-user-auth")
    assert (summary["goal"], summary["tool_calls_count"]) == ("实现用户认证模块", 2)
    assert cli("trace-summary", "claude-sess-0001")["tool_calls_count"] == 2


def test_a_later_import_brings_what_the_old_scripts_added_but_never_replaces_our_own(cli, root):
    cli("init", "task-hung", "ours", "agent")
    assert "different task" in cli("import", root)["damaged"][0]["error"]
    cli("cancel", "ct-my-game-init")
    result = json.dumps(
        {"status": "Completed", "output": "done", "completed_at": datetime.now(UTC).isoformat()}
    )
    for name in ("task-recovered", "ct-my-game-init"):
        (root / "task-traces" / name / "result.json").write_text(f"\ufeff{result}\r\n", encoding="utf-8")
    assert cli("import", root)["imported"] == 1
    assert statuses(cli) == STATUSES | {
        "task-recovered": "completed",
        "ct-my-game-init": "cancelled",
        "task-hung": "running",
    }


def test_a_duration_may_be_text_and_a_bad_status_is_blamed_on_its_own_file(root):
    folder, complaints = root / "task-traces/task-user-auth", []
    result = read(folder / "result.json")
    (folder / "result.json").write_text(json.dumps(result | {"duration_ms": " 1,500"}))
    assert legacy_files.task_folder(folder, print).task.result.duration_ms == 1500
    (folder / "result.json").write_text(json.dumps(result | {"status": "finished?"}))
    legacy_files.task_folder(folder, lambda path, why: complaints.append(path.name))
    assert complaints == ["result.json"]


def test_a_wrong_folder_is_refused(cli, tmp_path):
    assert "not a folder" in cli.refused("import", tmp_path / "nowhere")
    assert "no task-traces" in cli.refused("import", tmp_path)


def mutate(value, data):
    if isinstance(value, dict | list) and value and data.draw(st.integers(0, 5)):
        key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        value[key] = mutate(value[key], data)
        return value
    return data.draw(JSON)


@settings(max_examples=150)
@given(st.data())
def test_any_value_anywhere_is_read_or_named(tmp_path, data):
    folder = Path(shutil.copytree(SAMPLES / "task-traces/task-user-auth", tmp_path / "t", dirs_exist_ok=True))
    path = folder / f"{data.draw(st.sampled_from(list(legacy_files.FILES)))}.json"
    path.write_text(json.dumps(mutate(read(path), data)))
    try:
        past = legacy_files.task_folder(folder, lambda path, why: None)
    except Refusal:
        return
    assert task_body.decode("t", task_body.encode(past.task)) == past.task


def test_an_id_too_long_for_a_folder_name_survives_export_and_import(cli, tmp_path):
    cli("init", task_id := "长" * 200, "goal", "agent")
    cli("export", task_id, tmp_path / "out")
    other = {"TASKWARDEN_HOME": tmp_path / "other"}
    cli("import", tmp_path / "out", env=other)
    assert [row["task_id"] for row in cli("list", env=other)["tasks"]] == [task_id]
