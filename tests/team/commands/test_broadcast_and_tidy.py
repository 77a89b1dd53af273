import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.team.commands.tidy import tidy
from taskwarden.team.layout import note_history
from taskwarden.team.queue.broadcast_file import read_items
from taskwarden.team.queue.duplicates import older_copies

AGENTS = ("coder", "writer")


def addressed(text):
    return [(item.text, item.agents) for item in read_items(text, AGENTS, ["lead"])]


@pytest.mark.parametrize(
    ("text", "items"),
    [
        (
            "# News\n\nRead these.\n\n- @Coder fix it\n  soon\n- [x] @coder old\n2. writer：写稿\n- tidy up",
            [("@Coder fix it\n  soon", ("coder",)), ("writer：写稿", ("writer",)), ("tidy up", AGENTS)],
        ),
        (
            "## coder\n- one\n## 全体\n* two",
            [("coder\none", ("coder",)), ("全体\ntwo", AGENTS)],
        ),
        (
            "## Launch\n- 负责人：writer\n- by Friday",
            [("Launch\n- 负责人：writer\n- by Friday", ("writer",))],
        ),
        (
            "| who | what |\n|---|---|\n| coder | a |\n| writer | b |",
            [("| who | what |\n| coder | a |", ("coder",)), ("| who | what |\n| writer | b |", ("writer",))],
        ),
        ("- 请@coder处理 a@writer.com", [("请@coder处理 a@writer.com", ("coder",))]),
        ("- @all stop, @coder too", [("@all stop, @coder too", AGENTS)]),
        ("- @stranger hello", [("@stranger hello", ())]),
        ("<!-- - hidden -->\n", []),
    ],
)
def test_items_reach_whom_they_address(text, items):
    assert addressed(text) == items


@pytest.mark.parametrize(
    ("text", "to"),
    [
        ("- @coder请更新", "coder"),
        ("- ＠翻译请把周报翻成英文", "翻译"),
        ("- @翻译组长看一下", "翻译组长"),
        ("- @coder2 请更新", ""),
        ("-@coder 请更新", "coder"),
        ("2.coder：写手册", "coder"),
        ("（3）翻译：合同", "翻译"),
        ("(12) coder: manual", "coder"),
        ("三、coder：写手册", "coder"),
        ("① coder：写手册", "coder"),
        ("- 请 coder 负责发布", "coder"),
        ("- 由翻译负责合同", "翻译"),
        ("- @coder 汇总已完成的任务", "coder"),
        ("- @coder 把 ~~旧价~~ 改成新价", "coder"),
        ("- @coder 确认是否已完成", "coder"),
        ("- @coder 找 @Lead 确认", "coder"),
        ("- @Lead 请确认预算", ""),
        ("- @Lead 请审批，大家等你", ""),
        ("- @coder 请把状态改为：已完成", "coder"),
        ("- @coder 把通过的条目标上 ✅", "coder"),
        ("- @coder 调研（已完成）请再补充日本", "coder"),
        ("- @coder 汇总\n  - [x] @翻译 查乙", "coder"),
        ("- 除 @coder 外，所有人提交日报", "翻译 翻译组长"),
        ("- 请 coder、翻译 各写一份", "coder 翻译"),
        ("- coder和翻译：各写一份", "coder 翻译"),
        ("- @coder 旧事 已完成（1月2日）", None),
        ("- @所有人请填写", "all"),
        ("- 请翻译合同", "all"),
        ("- 预算请 @lead确认，先别采购", "all"),
        ("3.5 元一件，先别采购", "all"),
        ("- ~~@coder 不做了~~", None),
        ("- @coder ~~不做了~~", None),
        ("- ✅ @coder 旧事", None),
        ("- @coder 旧事 ✔️", None),
        ("- [√] @coder 旧事", None),
        ("- 【已完成】coder：旧事", None),
        ("- coder：已完成：旧事", None),
        ("- @coder 旧事（已完成）", None),
        ("- @coder 旧事 - 已完成", None),
        ("## 已完成\n- @coder 旧事", None),
        ("## 旧事\n- 负责人：coder\n- 状态：已完成", None),
        ("| 负责人 | 状态 |\n|---|---|\n| coder | 已完成 |", None),
    ],
)
def test_an_item_is_read_as_it_is_typed_in_chinese(text, to):
    agents = ("coder", "翻译", "翻译组长")
    expected = [] if to is None else [agents if to == "all" else tuple(to.split())]
    assert [item.agents for item in read_items(text, agents, ["lead"])] == expected


REPORT = "# 市场分析\n\n本季度芯片市场稳中有升，主要客户集中在华东地区。\n竞争对手降价，我们的份额是 {}%。\n"


@pytest.mark.parametrize(
    ("older", "newer", "old_text", "new_text", "duplicate"),
    [
        ("P1/分析.md", "P2/分析.md", REPORT, REPORT.replace("\n", "\r\n"), True),
        ("P1/分析.md", "P2/分析.md", REPORT.format(12), REPORT.format(30), False),
        ("P1/分析.md", "P2/分析.md", REPORT, "# 市场分析\n电池市场，完全不同", False),
        ("P1/分析.md", "P2/分析.md", "# 市场分析\n", REPORT, False),
        ("分析.md", "分析（1）.md", REPORT.format(12), REPORT.format(30), True),
        ("分析.md", "分析 - 副本.md", REPORT, REPORT + "另附结论。\n" * 9, True),
        ("分析.md", "分析_v2.md", REPORT, "# 市场分析\n电池市场，完全不同", False),
        ("报价.md", "报价 - 副本.md", "# 报价甲", "# 报价乙", False),
        ("草稿.md", "定稿.md", REPORT, REPORT + "另附结论。", True),
        ("华为.md", "中兴.md", REPORT + "建议采用", REPORT + "不建议采用", False),
        ("P1/分析.md", "P2/分析.md", REPORT.format(-3.5), REPORT.format(35), False),
        ("P1/提纲.md", "P2/提纲.md", "# 提纲\n## 芯片", "# 提纲\n## 电池", False),
        ("合同(1).md", "合同(2).md", REPORT.format(100), REPORT.format(900), False),
        ("2026-12-01.md", "2026-12-02.md", "# 日报\n今日无事", "# 日报\n今日无事", False),
        ("周一.md", "周二.md", "# 日报\n今日无事", "# 日报\n今日无事", False),
        ("合同.pdf", "合同 (1).pdf", "same", "same", True),
        ("合同.pdf", "合同 (1).pdf", "some", "same", False),
    ],
)
def test_a_duplicate_is_alike_in_content_too(tmp_path, older, newer, old_text, new_text, duplicate):
    for name, text in ((older, old_text), (newer, new_text)):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert older_copies(tmp_path, [newer, older], [older, newer].index) == (
        {older: newer} if duplicate else {}
    )


@given(
    st.lists(st.sampled_from(["# ", "- ", "[x] ", "|", "```", "\n", "@", "coder", "to:", " ", "甲", "---"]))
)
def test_any_text_is_read_as_items(pieces):
    assert all(text.strip() and set(agents) <= set(AGENTS) for text, agents in addressed("".join(pieces)))


def test_a_broadcast_passes_each_new_or_changed_item_once(clone, new_clone):
    clone.add("broken").write_text("{")
    clone.write("broadcast_tasks.md", "- @coder upgrade the parser\n- @writer draft the notes\n")
    clone.publish()
    assert len(clone.team("broadcast", "--dry-run")["items"]) == 2
    assert clone.starts() == []
    assert clone.team("broadcast")["problems"] == []
    prompt = (clone.stage / "prompt-errand-coder").read_text()
    assert "upgrade the parser" in prompt
    assert "draft the notes" not in prompt

    other = new_clone("second")
    other.write("broadcast_tasks.md", "\ufeff1. @writer draft the   notes\r\n2. @coder upgrade the lexer\r\n")
    (clone.stage / "act-errand-3").write_text("exit 1")
    assert [row["text"] for row in other.team("broadcast")["items"]] == ["@coder upgrade the lexer"]
    assert [row["outcome"] for row in clone.team("broadcast")["agents"]] == ["delivered"]
    assert other.team("broadcast")["agents"] == []
    assert [start[1] for start in clone.starts()] == ["coder", "writer", "coder", "coder"]


def test_an_agent_that_pulls_gets_its_items_when_it_claims(clone):
    clone.configure({"coder": {"kind": "pull"}})
    clone.write("broadcast_tasks.md", "- freeze on Friday")
    clone.team("broadcast")
    assert clone.team("claim", "--agent", "coder")["broadcast"] == ["freeze on Friday"]
    assert clone.team("claim", "--agent", "coder")["broadcast"] == []


def contents(root):
    return sorted(file.read_bytes() for file in root.rglob("*.md") if ".git" not in file.parts)


def test_tidy_previews_then_moves_and_never_deletes_or_overwrites(clone):
    clone.configure(archive_dir="专项研究/归档", results_archive="归档")
    clone.add("done", status="completed", output_docs="P1/result.md")
    clone.add("dropped", status="cancelled")
    clone.add("dropped", folder="archive", status="cancelled", title="An earlier one")
    clone.add("open", depends_on="done2", output_docs="P1/x_临时.md")
    clone.add("done2", status="completed", output_docs="P1/needed.md")
    files = {
        "P1/result.md": "result",
        "P1/needed.md": "needed",
        "P1/x_临时.md": "in use",
        "P1/爬虫_错误日志.md": "log",
        "专项研究/归档/P1/爬虫_错误日志.md": "an earlier log",
        "P1/theory.md": "状态：已证伪",
        "P1/市场.md": "a text, old",
        "P1/a.md": "# Same title\nthe same words",
        "P1/notes.md": "# One",
        "P2/notes.md": "# Another",
        "P1/deploy.md": "```sh\n# install\n```",
        "P1/backup.md": "```sh\n# install\n```",
        "P1/招聘_临时工合同.md": "a contract",
        "P1/README.md": "# About",
        "P2/README.md": "# About",
    }
    for path, text in files.items():
        clone.write(path, text)
    clone.git("add", "-A")
    clone.git("commit", "-qm", "Earlier", "--date=2020-01-01T00:00:00")
    clone.write("P1/市场 (1).md", "a text, old\nand more")
    clone.write("P1/b.md", "# same  title\nThe same words.")
    os.utime(clone.root / "P1/b.md", (0, 0))
    clone.publish()
    note_history(clone.checkout())
    clone.add("unverified", status="completed")
    clone.publish()
    clone.write("P2/y_临时笔记.md", "never committed")
    before = contents(clone.root)

    preview = clone.team("tidy")["moves"]
    assert all((clone.root / move["source"]).exists() for move in preview)
    assert clone.team("tidy", "--apply")["moves"] == preview

    tasks, archive = ".agent-coordination/tasks/task-", ".agent-coordination/archive/task-"
    assert {move["source"]: move["target"] for move in preview} == {
        f"{tasks}done.json": f"{archive}done.json",
        f"{tasks}done2.json": f"{archive}done2.json",
        f"{tasks}dropped.json": f"{archive}dropped.2.json",
        "P1/result.md": "P1/归档/result.md",
        "P1/爬虫_错误日志.md": "专项研究/归档/P1/爬虫_错误日志.2.md",
        **{
            name: f"专项研究/归档/{name}"
            for name in ("P1/theory.md", "P1/市场.md", "P1/a.md", "P2/y_临时笔记.md")
        },
    }
    assert contents(clone.root) == before
    assert clone.card("done", "archive")["output_docs"] == ["P1/归档/result.md"]
    assert "专项研究/归档/P1/a.md" in clone.shared_files()
    assert not any("y_临时" in name for name in clone.shared_files())
    assert clone.team("plan")["order"] == ["open"]
    assert tidy(clone.checkout(), apply=False) == []
