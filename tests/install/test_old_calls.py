import pytest

from taskwarden.install.old_calls import old_calls


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('python3 "/my dir/task_tracker.py" tool-call t x', [(1, "tool-call")]),
        (
            "用`task_tracker.py complete`结束，再用query_api.py similar查询。",
            [(1, "complete"), (1, "similar")],
        ),
        ("运行“ｔａｓｋ＿ｔｒａｃｋｅｒ．ｐｙ”　fail", [(1, "fail")]),
        ("see **Task\\_Tracker.py** for this", [(1, "")]),
        ("a\r\npython3 task_tracker.py \\\r\n  init x", [(2, "init")]),
        (
            'BRIDGE="$HOME/clawteam-bridge.sh"\nbash "${BRIDGE}" gate a 0',
            [(1, "clawteam"), (2, "clawteam gate")],
        ),
        ("kill -0 $(cat data/watch.pid)", [(1, "setup service")]),
        ("$HOME/.claude/hooks/claude-progress.sh pre", [(1, "setup claude-code")]),
        ("pytest test_task_tracker.py task_tracker.pyc my-watchdog.sh; taskwarden init $ID", []),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_call_is_found_however_it_is_written(tmp_path, text, wanted, encoding):
    if encoding == "gbk":  # only its ASCII can be read
        text = text.replace("ｔａｓｋ＿ｔｒａｃｋｅｒ．ｐｙ”　", "task_tracker.py ")
    (path := tmp_path / "AGENTS.md").write_bytes(text.encode(encoding))
    found = [(call.line, call.successor) for call in old_calls(path)]
    assert found == [(line, f"taskwarden {command}".strip()) for line, command in wanted]


def test_what_is_no_file_calls_nothing(tmp_path):
    assert old_calls(tmp_path) == old_calls(tmp_path / "missing") == []
