import re
from pathlib import Path

import pytest

from taskwarden.text.telling import telling_line

_, *PARTS = re.split(
    r"(?m)^%% (.+?) => (.+)\n", Path(__file__).with_name("failed_commands.txt").read_text("utf-8")
)


@pytest.mark.parametrize(("line", "output"), list(zip(PARTS[1::3], PARTS[2::3], strict=True)), ids=PARTS[::3])
def test_real_output(line, output):
    assert telling_line(output) == line


@pytest.mark.parametrize(
    ("output", "line"),
    [
        ("Killed by SIGKILL\nretrying after error 429\ntraining", "Killed by SIGKILL"),
        ("被信号 SIGKILL 终止\nValueError: skipped one row", "被信号 SIGKILL 终止"),
        (
            "Killed by SIGABRT\nFATAL ERROR: heap out of memory\n 1: 0xb8 node",
            "FATAL ERROR: heap out of memory",
        ),
        ("Exit code 1\nretrying after error 429\ntraining", "Exit code 1"),
        ("Exit code 1\nE KeyError: user_id\nuploading report: 0 errors", "KeyError: user_id"),
        ("Exit code 1\nKeyError: user_id\ncleanup failed too", "KeyError: user_id"),
        (
            "Exit code 1\nTimeoutError: slow\nRetrying in 2s\nupload denied: no quota",
            "upload denied: no quota",
        ),
        (
            "Exit code 2\nCompiling thiserror\nsrc/errors.py\ntest_failure PASSED\nno errors found",
            "Exit code 2",
        ),
        ("退出码 1\n连接数据库失败\n上传报告：0 个错误", "连接数据库失败"),
        ('Traceback:\n  File "a.py"\n    raise KeyError(7)\n\x1b[31mKeyError: 7\x1b[0m\r\n', "KeyError: 7"),
        ("退出码 1\n错误：缺少 db_url\n共 3 项，成功 2 项，失败 1 项", "错误：缺少 db_url"),
        ("退出码 1\n连接被拒绝\n正在清理，忽略错误\n共 2 个用例失败", "连接被拒绝"),
        ("退出码 137\n警告：找不到缓存\n构建中", "退出码 137"),
        ("退出码 1\n磁盘已满\n超时时间：30 秒", "磁盘已满"),
        ("Exit code 1\nHTTP 401\nbye", "HTTP 401"),
        ("Exit code 1\nHTTP 200\nbye", "Exit code 1"),
        ("退出码 1\n接口返回429", "接口返回429"),
        ("the plan did not work out", "the plan did not work out"),
        (" \n", ""),
    ],
)
def test_what_only_mentions_trouble_is_passed_over(output, line):
    assert telling_line(output) == line
