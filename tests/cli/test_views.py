import re

import pytest
from rich.cells import cell_len

from taskwarden.api import Tracker
from taskwarden.cli.views import display
from taskwarden.store import summaries, tasks

CODES = "\x1b]0;title\x07\x1b[2J\x9b\x08"
GOAL = "实现用户认证模块，包括登录、注册、找回密码以及第三方账号绑定，并补齐单元测试"


@pytest.mark.parametrize("task_id", ["认证", "claude-0b6c1f6e-52c1-4f0e-9d53-7a1c2e8b9f10"])
def test_chinese_fits_80_columns_with_the_id_whole_and_no_escape_codes(warden, task_id, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    handle = Tracker(warden).init(task_id, GOAL + CODES, CODES, steps=["设计模型" + CODES])
    handle.checkpoint(1, note=GOAL + CODES)
    handle.tool_call("Bash", {"command": "pytest" + CODES}, result=CODES)
    task = handle.fail(GOAL + CODES)
    display.task_list(summaries.newest(warden.db), warden.now())
    listed = capsys.readouterr().out
    display.trace(task, tasks.history(warden.db, task_id), warden)
    traced = capsys.readouterr().out
    for shown in (listed, traced):
        assert task_id in shown
        assert GOAL[:18] in shown
        assert all(cell_len(line) <= 80 and line.isprintable() for line in shown.splitlines())
    assert re.search(r"checkpoint +设计模型 \(completed\)", traced)
