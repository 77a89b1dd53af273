"""Every command, as a Chinese user sees it on a terminal. The tasks' own texts are Chinese too."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import click
import pytest
from rich.cells import cell_len

from taskwarden.api import Tracker
from taskwarden.cli import main, output, start
from taskwarden.cli.team import maintenance, rounds
from taskwarden.core.events import Amend, Ask, Rest
from taskwarden.core.links import TaskLink
from taskwarden.text.clean import plain
from taskwarden.warden import Warden
from tests import manual
from tests.support import write_config

COMMANDS = {context.command_path[len("taskwarden ") :]: context.command for context in manual.commands()}
GROUPS = {name for name, command in COMMANDS.items() if isinstance(command, click.Group)}

# Each command's arguments, a call to a line. One that begins with ! must be refused.
CALLS = {
    "run": ["! --timeout 很久 -- true", "! --notify-on 全部 -- true"],
    "demo": [],  # it takes ten seconds, and its words are those of `list` and of the alerts
    "watch": ["! --interval 0", "! --notify-user 谁:我"],
    "watchdog": [""],
    "signals": [""],
    "top": ["--once"],
    "serve": ["! --host ' '"],
    "init": ["新 目标 甲", "! 失败/了 目标 甲"],
    "checkpoint": ["工作 设计 done", "失败 1 done", "! 无 1 done"],
    "tool-call": ["工作 查询", "! 无 查询"],
    "prompt-snapshot": ["工作 --prompt 你好", "! 无"],
    "complete": ["工作 --output 好了", "! 无"],
    "fail": ["工作 坏了", "! 无 坏了"],
    "timeout": ["工作", "! 无"],
    "cancel": ["工作", "! 无"],
    "pause": ["工作", "! 无"],
    "resume": ["暂停", "! 无"],
    "status": ["工作", "失败", "超支", "提问", "等待", "! 无"],
    "list": ["", "--status cancelled", "--project 无", "! --since 那时"],
    "trace-summary": ["工作", "! 无"],
    "trace": ["工作", "失败", "暂停", "等待", "提问", "! 无"],
    "similar": ["编写报告", "毫不相干"],
    "search": ["报告", "毫不相干"],
    "failures": [""],
    "stats": [""],
    "usage": ["", "--by task", "! --since 那时"],
    "spend": ["工作 --cost-usd 1", "! 工作 --input-tokens -1"],
    "budget": ["今天", "工作 $5", "! 工作 很多"],
    "digest": ["", "! --send"],
    "questions": [""],
    "answer": ["! 工作 --allow", "! 无 --allow"],
    "away": [""],
    "back": [""],
    "mute": ["工作", "! 无"],
    "pair": ["--list", "! --remove 无", "!"],
    "heartbeat": [
        "工作 --status waiting --wake-in 10m",
        "暂停 --status working --timeout 5",
        "! 工作 --recover 无",
    ],
    "progress": ["工作 --task 写作 --next-action 继续", "!"],
    "brief": ["等待", "! 无"],
    "wake": ["! 工作", "! 工作 --via 无"],
    "clawteam init": ["乙队 目标"],
    "clawteam gate": ["甲队 1", "! 无 1"],
    "clawteam notify": ["甲队 甲 你好", "无 甲 你好"],
    "clawteam complete": ["甲队 好了", "! 无"],
    "clawteam fail": ["甲队 坏了", "! 无"],
    "clawteam status": ["甲队", "! 无"],
    "setup": [
        "--dry-run",
        "claude-code",
        "codex",
        "qwen-code",
        "opencode",
        "service",
        "--remove",
        "! openclaw",
        "! notify --remove",
    ],
    "doctor": ["!"],
    "notify list": ["", "--limit 1", "--status sent"],
    "notify retry": ["--task 完成", "!", "! 无"],
    "notify dismiss": ["--all", "!"],
    "notify test": ["!"],
    "hook": [],  # it becomes a shell; see test_locales.py
    "completion": [],  # it prints a script
    "cleanup": [""],
    "import": ["! 无"],
    "export": ["失败 导出", "! 失败 /dev/null/导出", "! 无 导出"],
    "backup": ["备份", "! /dev/null/备份"],
    "migrate": ["!"],
}
# In this order, on one team.
TEAM_CALLS = [
    "init",
    "init",
    "add 调研 --assign 甲 --deadline 2020-01-01 --output 报告.md",
    "add 选型 --assign 甲",
    "add 写稿 --assign 甲",
    "add 校对 --assign 丙 --depends-on 002",
    "add 翻译 --assign 乙",
    "add 排版",
    "! add 发布 --deadline 那时",
    "! edit 002 --depends-on 004",
    "edit 006 --priority 高",
    "split 006 上册 下册",
    "plan",
    "run",
    "! run 无",
    "list",
    "! list --status 无",
    "show 002",
    "audit --fix",
    "! check",
    "answer 002 选乙方",
    "! answer 002 选甲方",
    "! accept 001",
    "accept 003",
    "claim 005 --agent 乙",
    "! claim 004 --agent 乙",
    "! done 004 --summary 好了",
    "done 005 --summary 好了",
    "decline 004 --reason 不会",
    "block 002 --reason 没钱",
    "! broadcast",
    "tidy",
]

NOT_PROSE = (
    r"`[^`]*`",  # a command to type
    r"\btaskwarden(?: [a-z][a-z-]*){0,2}",
    r"--?[a-z][a-z-]*",
    r"\S*/[!-~]*",  # a path or a URL
    r"\[notify[\w.]*\]|\[[a-z]+\]",  # a table of config.toml
    r"\w*(?:\.\w+)+|\b[A-Z]+_[A-Z_]+",  # a file, a key or a variable
    r"\b(?:user|chat|dingtalk|email):\w*",  # a target
    r"\b(?:GATE\d|ct)\b\S*",  # ClawTeam's names
    r"'[\w$ -]*'|\"[^\"]*\"",  # a value to type
    r"\b(?:\d+[a-zA-Z])+\b|\b[0-9a-f]{4,}\b",
)
WORD = r"[A-Za-z][A-Za-z_]+"
NAMES = (
    "ID PID API HTTP JSON URL AI TERM KILL PATH Ctrl SQLite PostgreSQL OpenClaw ClawTeam Claude Code Codex "
    "Qwen OpenCode qwen-code opencode "
    "claude-code codex openclaw clawteam-team service token tokens shell cron systemd launchd autostart "
    f"default_user {os.uname().nodename}"
)
# Values that are typed in English, and that help or a refusal therefore names.
VALUES = {
    "help": "completed cancelled done today pending in_progress limit error loop death all none "
    "tmux command safari chrome bash zsh fish eval source git audit partial "
    "time_limit task-traces team-directory",
    "run": "completed cancelled progress",
    "heartbeat": "waiting limit error loop death all none",
    "wake": "tmux command safari chrome SESSION PANE TITLE NAME",
    "spend": "input_tokens",
    "budget": "usd",
    "setup": "LANG set",  # the service's variables, and the line for cron
    "team": "git team agents schedule deadline pending in_progress completed blocked cancelled retry "
    "needs_review failed",
    "timeout": "Agent",  # as in the legacy report
}


def english_in(text, allowed):
    text = re.sub("|".join(NOT_PROSE), " ", plain(text), flags=re.ASCII)
    return sorted(set(re.findall(WORD, text)) - set(re.findall(WORD, f"{NAMES} {allowed}")))


@pytest.fixture
def terminal(env, capsys, monkeypatch):
    """Runs a command line, and returns its exit code with all that it showed."""
    write_config(env, 'language = "zh"\n')
    (project := Path(env["HOME"], "项目")).mkdir()
    monkeypatch.chdir(project)
    monkeypatch.setenv("COLUMNS", "300")  # help keeps to 80 all the same; a table would fold its paths
    monkeypatch.setenv("USER", "主人")
    monkeypatch.setattr(output, "stdout_is_taken", False)
    monkeypatch.setattr(output, "json_wanted", False)
    start.choose_language()

    def run(line):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        return main.run(shlex.split(line)), "".join(capsys.readouterr())

    return run


@pytest.fixture
def tasks(terminal, env, tmp_path_factory):
    """They are made once, and each test gets a copy."""
    if not (made := tmp_path_factory.getbasetemp() / "chinese-tasks").exists():
        make_tasks(terminal)
        shutil.copytree(env["TASKWARDEN_HOME"], made)
    shutil.copytree(made, env["TASKWARDEN_HOME"], dirs_exist_ok=True)


def make_tasks(terminal):
    tracker = Tracker(warden := Warden())
    for name in ("工作", "完成", "失败", "暂停", "超支", "提问", "等待"):
        task = tracker.init(name, "编写报告", "甲", steps=["设计", "实现"])
        task.checkpoint(1, note="想好了")
        task.tool_call("查询", result="找到了")
    tracker.task("完成").complete("写好了")
    tracker.task("失败").fail("磁盘坏了")
    tracker.task("暂停").pause()
    now = warden.now()
    warden.apply(Amend("超支", now, links={TaskLink.OVER_BUDGET: "钱用完了"}), Rest("超支", now))
    warden.apply(Ask("提问", now, "用哪个方案？"))
    terminal("heartbeat 等待 --status waiting --wake-in 1h")
    terminal("spend 完成 --cost-usd 2 --model 模型")
    terminal("clawteam init 甲队 目标")
    warden.close()


def test_every_command_is_walked():
    team = {f"team {call.removeprefix('! ').split()[0]}" for call in TEAM_CALLS}
    assert set(COMMANDS) - GROUPS == {*CALLS, *team}


def test_help_and_usage_errors(terminal):
    for name in COMMANDS:
        command = COMMANDS[name]
        typed = " ".join(
            [*COMMANDS, *(str(param.to_info_dict()["type"].get("choices")) for param in command.params)]
        )
        allowed = f"{typed} {VALUES['help']}"
        code, shown = terminal(f"{name} --help")
        assert (name, code, english_in(shown, allowed)) == (name, 0, [])
        assert [line for line in shown.splitlines() if cell_len(line) > 80] == []
        code, shown = terminal(f"{name} --json=1")
        assert (name, code, english_in(shown, allowed)) == (name, 2, [])


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("init 甲", "错误：缺少参数 '目标'。"),
        ("doctr", "错误：没有 'doctr' 这个命令。 是不是想用 'doctor'？"),
        ("list --projet", "是不是想用 '--project'？"),
        ("list 甲", "错误：有多余的参数（甲）"),
        ("list --status 甲", "错误：'--status' 的值无效：'甲' 不是可选的值"),
        ("serve --port 甲", "'甲' 不是有效的整数。"),
        ("serve --port -1", "-1 不在 0<=x<=65535 的范围内。"),
        ("serve --port", "错误：选项 '--port' 需要一个值。"),
        ("hook", "错误：缺少参数 '{claude-code|codex|qwen-code|opencode}'。可选："),
        ("progress --subtask 甲", "'甲' 不符合“ID=状态”的格式"),
        ("trace", "错误：请指定一个任务"),
        ("completion", "错误：请指明你的 shell"),
    ],
)
def test_clicks_own_words(terminal, line, error):
    code, shown = terminal(line)
    assert code == 2
    assert error in shown


@pytest.mark.parametrize("name", [name for name in CALLS if CALLS[name]])
def test_output_and_refusals(terminal, tasks, name):
    for call in CALLS[name]:
        code, shown = terminal(f"{name} {call.removeprefix('!')}")
        assert (bool(code), bool(shown)) == (call.startswith("!"), True), f"{call}: {shown}"
        assert english_in(shown, VALUES.get(name, "")) == [], f"{call}: {shown}"


def test_a_teams_output_refusals_files_and_prompts(terminal, env, monkeypatch):
    monkeypatch.setattr(rounds, "stop_on_signals", threading.Event)
    monkeypatch.setattr(maintenance, "stop_on_signals", threading.Event)
    act = "cat > ~/提示; test $TASKWARDEN_TEAM_TASK != 002 || taskwarden team block 002 --reason 选哪个 >~/答"
    agents = f'[team.agents."甲"]\ncommand = ["sh", "-c", "{act}"]\n[team.agents."乙"]\nkind = "pull"'
    write_config(env, f'language = "zh"\n[team]\nstart_gap = 0\ncoordinator = "组长"\n{agents}')
    subprocess.run(["git", "init", "-q"], check=True)
    start.choose_language()
    for call in TEAM_CALLS:
        code, shown = terminal(f"team {call.removeprefix('!')}")
        assert (bool(code), bool(shown)) == (call.startswith("!"), True), f"{call}: {shown}"
        allowed = (
            f"{VALUES['team']} {'task_id title created_at assigned_to' * call.startswith('claim')} owner"
        )
        assert english_in(re.sub(r"\bteam-\S+", "", shown), allowed) == [], f"{call}: {shown}"
    written = [*Path("open-questions").glob("*.md"), *Path(".agent-coordination").glob("*.md")]
    assert len(written) > 3
    for file in (*written, Path(env["HOME"], "提示")):
        prose = re.sub(r"(?s)```.*?```|<!--.*?-->|\n\{.*\n\}", "", file.read_text())
        assert english_in(prose, f"{VALUES['team']} UTF ISO audit claim status") == [], file


def test_a_result_that_was_stored_in_english_is_read_in_chinese(terminal, env):
    write_config(env, "")
    Tracker(warden := Warden()).init("旧", "编写报告", "甲").timeout()
    warden.close()
    write_config(env, 'language = "zh"\n')
    assert english_in(terminal("status 旧")[1], VALUES["timeout"]) == []


def test_a_task_that_is_stopped_for_its_budget_says_so(terminal, tasks, env):
    assert re.search("超支 +超出预算", plain(terminal("list")[1]))
    write_config(env, "")
    assert re.search("超支 +over budget", plain(terminal("list")[1]))
    rows = json.loads(terminal("list --json")[1].splitlines()[0])["tasks"]
    assert [(row["task_id"], row["state"]) for row in rows if row["over_budget"]] == [("超支", "idle")]


def test_json_keeps_the_names_that_programs_match_on(terminal):
    checks = json.loads(terminal("doctor --json")[1])["checks"]
    assert {"store", "daemon", "recipients", "codex hooks"} <= {check["name"] for check in checks}
    assert "0 个任务" in checks[0]["detail"]


@pytest.mark.parametrize(
    ("agent", "hooks"), [("claude-code", ".claude/settings.json"), ("codex", ".codex/hooks.json")]
)
def test_the_skill_follows_the_language_and_the_hooks_do_not(terminal, env, agent, hooks):
    skill = (hooks := Path(env["HOME"], hooks)).with_name("skills") / "taskwarden/SKILL.md"
    terminal(f"setup {agent}")
    registered = hooks.read_bytes()
    assert (list(skill.parent.iterdir()), "唤醒" in skill.read_text()) == ([skill], True)
    write_config(env, "")
    start.choose_language()
    assert "out of date" not in terminal("doctor")[1]
    terminal(f"setup {agent}")
    assert (hooks.read_bytes(), "唤醒" in skill.read_text()) == (registered, False)
    terminal(f"setup {agent} --remove")
    assert not hooks.parent.exists()
