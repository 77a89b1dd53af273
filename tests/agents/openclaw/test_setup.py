"""`setup openclaw`, and the commands in the texts that it gives to agents."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.agents.openclaw import setup
from taskwarden.agents.openclaw.config import installation
from taskwarden.agents.openclaw.plugin import instructions
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.install.marked_file import MarkedFile
from taskwarden.warden import Warden
from tests.support import write_config


@pytest.fixture
def workspace(env, openclaw):
    folder = Path(env["HOME"], ".openclaw", "workspace")
    folder.mkdir(parents=True)
    return folder


def files(env):
    return {path: path.read_bytes() for path in Path(env["HOME"]).rglob("*") if path.is_file()}


def install(env, dry_run=False, **more):
    return "\n".join(setup.install(Settings(env | more), dry_run))


def test_it_is_repeatable_and_undone_exactly(env, openclaw, workspace):
    openclaw.behave(agents=["coder"])
    (workspace / "AGENTS.md").write_bytes("\ufeff# 规则\r\n\r\nBe brief.".encode())
    write_config(env, '[notify]\ndefault_user = "ou_1"\n')
    before = files(env)
    assert "would install" in install(env, dry_run=True)
    assert (files(env), openclaw.calls()) == (before, [])

    install(env)
    after, settings = files(env), Settings(env)
    assert (settings.signal_dir, settings.trace_dir) == (
        f"{workspace}/data/signals",
        f"{workspace}/data/task-traces",
    )
    for folder in (workspace, workspace.with_name("workspace-coder")):
        assert "sessions_spawn" in (folder / "AGENTS.md").read_text()
    plugin = workspace.parent / "extensions" / "progress-monitor"
    assert json.dumps(env["TASKWARDEN_HOME"]) in (plugin / "index.js").read_text()
    assert sorted(path.parent.name for path in plugin.glob("skills/*/SKILL.md")) == [
        "task-coordinator",
        "team-coordinator",
        "trace-query",
    ]
    assert not (workspace / "HEARTBEAT.md").exists()

    assert install(env) == "OpenClaw is set up already"
    assert setup.remove(settings, True)[0].startswith("would")
    assert (files(env), len(openclaw.calls("plugins", "install"))) == (after, 1)
    setup.remove(settings, False)
    assert files(env) == before
    assert setup.remove(Settings(env), False) == ["nothing of ours is in OpenClaw"]
    assert "allow" not in str([argv[:3] for argv in openclaw.calls()])


def test_another_language_replaces_the_texts_and_is_no_damage(env, openclaw, workspace):
    openclaw.behave(version="2026.7.35")
    (workspace / "AGENTS.md").write_text("Be brief.\n")
    before = files(env)
    install(env, LANG="zh_CN.UTF-8")
    texts = list(workspace.parent.rglob("*.md"))
    assert sorted(path.name for path in texts) == ["AGENTS.md", "HEARTBEAT.md", *["SKILL.md"] * 3]
    assert all("任务" in path.read_text() for path in texts)
    assert "openclaw version" not in [check.name for check in setup.checks(Warden(Settings(env)))]
    install(env)
    assert not any("任务" in path.read_text() for path in texts)
    assert "\ntaskwarden watches" in (workspace / "AGENTS.md").read_text()
    setup.remove(Settings(env | {"LANG": "zh_CN.UTF-8"}), False)
    assert {path: data for path, data in files(env).items() if ".taskwarden" not in path.parts} == before


def test_lines_that_call_the_old_scripts_are_listed_and_kept(env, workspace):
    own = "\ufeff# 规则\r\n先运行：python3 ~/skills/task_tracker.py init “$ID”\r\n".encode()
    (workspace / "AGENTS.md").write_bytes(own)
    (workspace / "HEARTBEAT.md").write_text("- nohup python3 task_tracker.py watch &\n")
    wanted = [
        (f"{workspace}/AGENTS.md:2 still uses task_tracker.py", "replace it with `taskwarden init`"),
        (
            f"{workspace}/HEARTBEAT.md:1 still uses task_tracker.py",
            "replace it with `taskwarden setup service`",
        ),
    ]
    assert install(env).splitlines()[-2:] == [": ".join(pair) for pair in wanted]
    assert (workspace / "AGENTS.md").read_bytes().startswith(own)
    checks = setup.checks(Warden(Settings(env)))
    assert [(check.detail, check.fix) for check in checks if check.advice] == wanted


def test_a_folder_that_the_user_chose_is_kept(env, workspace):
    write_config(env, 'Signal-Dir = "/srv/signals"\n')
    install(env)
    assert (Settings(env).signal_dir, Settings(env).trace_dir) == (
        "/srv/signals",
        f"{workspace}/data/task-traces",
    )


def test_only_a_version_that_reads_heartbeat_md_gets_it(env, openclaw, workspace):
    (workspace / "HEARTBEAT.md").write_text("- check the mail\n")
    openclaw.behave(version="2026.7.35")
    assert "gateway restart" in install(env)
    assert "signals --clear" in (workspace / "HEARTBEAT.md").read_text()
    openclaw.behave()
    install(env)
    assert (workspace / "HEARTBEAT.md").read_text() == "- check the mail\n"


def test_an_older_version_is_not_given_flags_that_it_lacks(env, openclaw, workspace):
    openclaw.behave(
        errors={"--accept-capabilities": {"message": "error: unknown option '--accept-capabilities'"}}
    )
    install(env)
    assert openclaw.calls("plugins", "install")[-1][3:] == ["--force"]


@pytest.mark.parametrize(
    ("name", "value", "state"),
    [("OPENCLAW_PROFILE", "work", ".openclaw-work"), ("OPENCLAW_STATE_DIR", "~/my claw", "my claw")],
)
def test_a_profile_is_remembered_for_a_daemon_with_a_bare_environment(env, openclaw, name, value, state):
    install(env, **{name: value})
    assert Path(env["HOME"], state, "workspace", "AGENTS.md").exists()
    bare = env | {"PATH": "/nowhere", "OPENCLAW_PROFILE": "other"}
    found = installation(Settings(bare))
    assert found.program == str(openclaw.program)
    assert found.environment["OPENCLAW_STATE_DIR"] == str(Path(env["HOME"], state))
    assert not Path(env["HOME"], ".openclaw").exists()
    assert install(env) == "OpenClaw is set up already"
    with pytest.raises(Refusal, match="TASKWARDEN_HOME of its own"):
        install(env, OPENCLAW_PROFILE="other")


def test_a_profile_without_a_config_of_its_own_shares_the_usual_state(env, workspace):
    workspace.with_name("openclaw.json").write_text("{}")
    install(env, OPENCLAW_PROFILE="work")
    assert (workspace.parent / "extensions" / "progress-monitor").is_dir()


def test_a_legacy_tracker_is_noticed_and_nothing_of_it_is_lost(env, workspace):
    script = workspace / "skills/task-coordinator/scripts/task_tracker.py"
    plugin = workspace.parent / "extensions/progress-monitor/index.js"
    for path in (script, script.parents[1] / "SKILL.md", plugin):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("legacy")
    said = install(env)
    assert f"taskwarden import {workspace}/data" in said
    assert f"hide ours until you move them away: {script.parents[1]}" in said
    setup.remove(Settings(env), False)
    assert Path(env["TASKWARDEN_HOME"], "openclaw/legacy-plugin/index.js").read_text() == script.read_text()


@pytest.mark.parametrize(
    ("content", "why"),
    [(b"<!-- taskwarden:begin -->\nmy own notes", "needs one"), ("notes".encode("utf-16"), "UTF-8")],
)
def test_an_agents_md_that_cannot_be_edited_safely_stops_it_first(env, workspace, content, why):
    (workspace / "AGENTS.md").write_bytes(content)
    before = files(env)
    with pytest.raises(Refusal, match=why):
        install(env)
    assert files(env) == before


def test_a_failure_is_a_refusal_in_openclaws_words(env, openclaw, workspace):
    openclaw.behave(errors={"install": {"message": "blocked by security.installPolicy"}})
    with pytest.raises(Refusal, match="installPolicy"):
        install(env)
    with pytest.raises(Refusal, match="was not found"):
        install(env, PATH="/nowhere")


def test_a_symlink_and_its_mode_stay(env, workspace, tmp_path):
    real = tmp_path / "rules.md"
    real.write_text("rules\n")
    real.chmod(0o640)
    (workspace / "AGENTS.md").symlink_to(real)
    install(env)
    assert ("taskwarden:begin" in real.read_text(), real.stat().st_mode & 0o777) == (True, 0o640)


@given(st.text("a \r\n\ufeff规"), st.booleans())
def test_a_block_comes_out_as_it_went_in(tmp_path, text, at_top):
    path = tmp_path / "file"
    path.write_bytes(text.encode())
    for body in ("one\ntwo", "three"):
        file = MarkedFile(path, "# {}", at_top=at_top)
        file.save(file.with_block(body))
    assert MarkedFile(path, "# {}", at_top=at_top).without_block() == text


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ({"down": True}, "does not answer"),
        (
            {"errors": {"progress-monitor.ping": {"code": "INVALID_REQUEST", "message": "unknown method"}}},
            "without the plugin",
        ),
        ({}, "do not reach"),
    ],
)
def test_doctor_takes_nothing_but_an_arrived_event_for_proof(env, openclaw, workspace, how, words):
    warden = Warden(Settings(env))
    assert [check.advice for check in setup.checks(warden)] == [True]
    install(env)
    openclaw.behave(**how)
    check, daemon = setup.checks(warden)
    assert (daemon.ok, daemon.advice, "setup service" in daemon.fix) == (False, False, True)
    assert (check.ok, check.advice, words in check.detail) == (False, False, True)


@pytest.mark.parametrize(
    "names",
    [
        ["AGENTS.md", "HEARTBEAT.md"],
        [f"progress-monitor/skills/{skill}/SKILL.md" for skill in ("task-coordinator", "trace-query")],
    ],
)
@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_command_given_to_agents_works_without_us_on_the_path(env, cli, names, language):
    blocks = [
        block
        for name in names
        for block in re.findall(r"```sh\n(.*?)```", instructions(name, language), re.DOTALL)
    ]
    for command in "".join(blocks).splitlines():
        done = subprocess.run(
            ["/bin/sh", "-c", command], env=env | {"PATH": "/nowhere"}, capture_output=True, text=True
        )
        assert done.returncode == 0, command + done.stdout + done.stderr
        assert '"matched": false' not in done.stdout
    assert {task["status"] for task in cli("list")["tasks"]} in ({"completed"}, {"completed", "failed"})
