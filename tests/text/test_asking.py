import pytest

from taskwarden.text.asking import ends_with_question


@pytest.mark.parametrize(
    "reply",
    [
        "The migration is ready. Should I drop the table?",
        "Should I drop `users`? It cannot be undone.",
        "**Which do you prefer?**\n\n1. Postgres\n2. SQLite",
        "你想用哪种方案？\n\n方案 A：重写\n\n方案 B：打补丁",
        "迁移已写好，要删除旧表吗",
        "已完成分析。请确认后我再继续。",
        "Done.\r\n\r\nLet me know which one you want.",
        "Want me to run this?\n\n```sh\nrm x\n```",
        "Should I drop the table?\n\nI'll wait.",
        "Do you want A or B?\n\nI recommend A.",
        "Shall I deploy, or is there anything else to fix first?",
        "还有其他两个表也要删除吗？\n\n---",
        "如需删除旧表，请确认。",
        "Run this?\n```\nrm -rf build\n\nmake\n```",
    ],
)
def test_a_question(reply):
    assert ends_with_question(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "PR is open: https://example.com/pull?id=1",
        "Why did it fail? A race.\n\nIt is fixed, and the tests pass.",
        "It now reads `user?.name`, and uses a?.b.",
        'The dialog now says "Are you sure?" before it deletes.',
        "All done. Is there anything else you need?",
        "Why did it fail? The cache was stale. Fixed.",
        "Should I have used a lock?\n\n" + "It turned out that none is needed. " * 9,
        "Let me know if you need more.",
        "已完成。还有什么需要帮忙的吗？",
        "已修复。如有问题请告诉我。",
        "Done:\n```\nx = a ? b : c\n```",
        "?" * 200_000,
    ],
    ids=range(13),
)
def test_no_question(reply):
    assert not ends_with_question(reply)
