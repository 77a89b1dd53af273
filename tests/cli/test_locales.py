"""Start-up, in real processes: the encoding and the language."""

import json
import os
from pathlib import Path

import pytest

from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from tests.support import write_config

ASCII = {"LC_ALL": "POSIX", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.parametrize("locale", [ASCII, {"PYTHONIOENCODING": "ascii"}], ids=["locale", "streams"])
def test_ascii_is_taken_for_utf_8(cli, env, locale):
    write_config(env, 'language = "zh"\ntrace_dir = "记录"\n')
    script = 'echo "$0" "$PYTHONUTF8"'
    done = cli.run("run", "--id", "甲", "--goal", "写报告", "--", "sh", "-c", script, "你好", env=locale)
    assert done.stdout.split() == ["你好", *filter(None, [locale.get("PYTHONUTF8")])]
    plan = Path(env["TASKWARDEN_HOME"], "记录", "甲", "task_plan.json")
    assert json.loads(plan.read_bytes())["goal"] == "写报告"
    assert "任务 甲 已结束" in cli.run("checkpoint", "甲", "1", "done", env=locale).stderr


@pytest.mark.parametrize(("encoding", "shown"), [("gbk", "用法："), ("latin-1", "???taskwarden")])
def test_another_encoding_is_kept_and_never_fails(cli, encoding, shown):
    done = cli.run("--help", env={"PYTHONIOENCODING": encoding, "LANG": "zh_CN.GBK"}, encoding=encoding)
    assert done.stdout.startswith(shown)


def test_the_paths_that_skip_click_speak_chinese_too(cli, env):
    write_config(env, 'language = "zh"\ntimeout = \n')
    assert "不是有效的 TOML" in cli.refused("checkpoint", "t", "1", "done")
    assert "不是有效的 TOML" in cli.run("hook", "nobody").stderr


def test_a_folder_that_the_locale_cannot_spell_is_a_mistake_in_the_settings(env, monkeypatch):
    write_config(env, 'signal_dir = "信号"\n')
    monkeypatch.setattr(os, "fsencode", lambda name: name.encode("latin-1"))  # few machines have that locale
    with pytest.raises(Refusal, match=r"signal_dir: This locale \(latin-1\) cannot spell '信号'"):
        Settings(env)
