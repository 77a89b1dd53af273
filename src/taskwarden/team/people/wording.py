"""What people are told about a task, in English and Chinese."""

import shlex
from datetime import tzinfo

from taskwarden.team.queue.card import Card
from taskwarden.text.clean import clean
from taskwarden.text.dates import show_time
from taskwarden.text.durations import Language

# By reason: the heading and the decision that is needed, each in English and in Chinese.
REASONS: dict[str, tuple[str, str, str, str]] = {
    "completed": ("Task completed", "任务已完成", "", ""),
    "blocked": (
        "Task blocked",
        "任务受阻",
        "Remove the obstacle, then run: {edit} --status pending",
        "请排除障碍，然后运行：{edit} --status pending",
    ),
    "failed": (
        "Task failed",
        "任务失败",
        "Try again ({edit} --status pending) or cancel it",
        "请决定重试（{edit} --status pending）还是取消",
    ),
    "needs_review": (
        "Task needs review",
        "任务待审核",
        "Accept it ({accept}) or have it redone ({edit} --status pending)",
        "请验收（{accept}）或要求重做（{edit} --status pending）",
    ),
    "review_overdue": (
        "Review overdue",
        "审核已超时",
        "Accept it ({accept}) or have it redone ({edit} --status pending)",
        "请验收（{accept}）或要求重做（{edit} --status pending）",
    ),
    "overdue": (
        "Task overdue",
        "任务已逾期",
        "Move the deadline ({edit} --deadline DATE), reassign it or cancel it",
        "请调整截止时间（{edit} --deadline 日期）、改派或取消",
    ),
    "long_pending": (
        "Task still not started",
        "任务长期未启动",
        "Start a round, reassign it ({edit} --assign AGENT) or cancel it",
        "请启动一轮调度、改派（{edit} --assign 智能体）或取消",
    ),
    "no_agent": (
        "Task has no agent",
        "任务无人承接",
        "Name an agent that can do it: {edit} --assign AGENT",
        "请指定能承接的智能体：{edit} --assign 智能体",
    ),
    "stuck": (
        "Task cannot start",
        "任务无法启动",
        "Correct its dependencies ({edit} --depends-on IDS) or cancel it",
        "请修正依赖（{edit} --depends-on 任务）或取消",
    ),
    "dead_claim": (
        "Task abandoned",
        "任务已无人执行",
        "Have it redone ({edit} --status pending) or cancel it",
        "请要求重做（{edit} --status pending）或取消",
    ),
}
_LABELS = {
    "en": ("Status: ", "Summary: ", "Cause: ", "Decision needed: ", "Deadline: ", "none"),
    "zh": ("状态：", "产出：", "原因：", "需要决定：", "截止时间：", "无"),
}
_PLAN = {"en": "What comes next: taskwarden team plan", "zh": "查看后续任务：taskwarden team plan"}
_LANGUAGES: tuple[Language, ...] = ("en", "zh")

# By part of the message ("title", "text", "advice"), then by language.
Words = dict[str, dict[str, str]]


def about_card(card: Card, reason: str, detail: str, zone: tzinfo | None) -> Words:
    name = shlex.quote(card.id)
    commands = {"edit": f"taskwarden team edit {name}", "accept": f"taskwarden team accept {name}"}
    outcome = card.result.get("status") if card.status == "completed" else None
    words: Words = {"title": {}, "text": {}, "advice": {}}
    for language in _LANGUAGES:
        status, summary, cause, decide, deadline, none = _LABELS[language]
        title, decision = REASONS[reason][language == "zh" :: 2]
        lines = (
            status + card.status + (f" ({outcome})" if outcome else ""),
            detail and (cause if decision else summary) + clean(detail, 1000),
            deadline + (show_time(card.deadline, zone) if card.deadline else none),
        )
        words["title"][language] = title
        words["text"][language] = "\n".join(filter(None, lines))
        words["advice"][language] = decide + decision.format(**commands) if decision else _PLAN[language]
    return words


def about_checkout(detail: str) -> Words:
    return {
        "title": {"en": "Team needs attention", "zh": "团队需要处理"},
        "text": dict.fromkeys(_LANGUAGES, clean(detail, 1000)),
        "advice": {
            "en": "In that checkout, run: taskwarden team check",
            "zh": "请在该目录运行：taskwarden team check",
        },
    }
