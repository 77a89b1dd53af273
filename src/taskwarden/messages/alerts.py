"""Every word that an alert says, in English and Chinese."""

from typing import Literal, NamedTuple

from taskwarden.core.states import AlertType, AnyAlertType
from taskwarden.messages.words import Words

Tone = Literal["bad", "warning", "good", "neutral"]


class AlertText(NamedTuple):
    """How one type of alert reads. `news` may use {elapsed}; `advice` leads up to the command."""

    tone: Tone
    title: Words
    news: Words
    detail: Words
    advice: Words
    command: str = "status"


_NOTHING = Words("", "")
_CAUSE = Words("Cause", "原因")
_DETAIL = Words("Detail", "详情")
_LOOK = Words("See where it stands", "查看当前状态")
_RELAX = Words("Nothing to do. For details", "无需处理。查看详情")

TEXTS: dict[AnyAlertType, AlertText] = {
    AlertType.STALE: AlertText(
        "warning",
        Words("Task stalled", "任务停滞"),
        Words("No activity for {elapsed}.", "已有{elapsed}没有任何动静。"),
        _DETAIL,
        Words("Check whether the agent is stuck", "请确认智能体是否卡住"),
    ),
    AlertType.RECOVERED: AlertText(
        "good",
        Words("Task recovered", "任务已恢复"),
        Words("Active again after {elapsed} of silence.", "沉寂{elapsed}后已恢复活动。"),
        _DETAIL,
        _RELAX,
    ),
    AlertType.TIMEOUT: AlertText(
        "bad",
        Words("Task timed out", "任务超时"),
        Words("Marked as timed out after {elapsed} without activity.", "{elapsed}没有动静，已标记为超时。"),
        _DETAIL,
        Words("Read its report, then run it again if needed", "请查看报告，必要时重新执行"),
        "trace",
    ),
    AlertType.FAILED: AlertText(
        "bad",
        Words("Task failed", "任务失败"),
        Words("It failed after {elapsed}.", "运行{elapsed}后失败。"),
        _CAUSE,
        Words("Fix the cause, then run it again. Its history", "请排除原因后重新执行。查看经过"),
        "trace",
    ),
    AlertType.COMPLETED: AlertText(
        "good",
        Words("Task completed", "任务完成"),
        Words("It took {elapsed}.", "用时{elapsed}。"),
        Words("Output", "产出"),
        _RELAX,
    ),
    AlertType.CANCELLED: AlertText(
        "neutral",
        Words("Task cancelled", "任务已取消"),
        Words("It was cancelled after {elapsed}.", "运行{elapsed}后被取消。"),
        _CAUSE,
        Words("Start it again if it is still needed. For details", "如仍需要，请重新发起。查看详情"),
    ),
    AlertType.LOOPING: AlertText(
        "warning",
        Words("Task is looping", "任务陷入循环"),
        Words("It is active, but keeps repeating itself.", "仍有活动，但在不断重复。"),
        Words("Evidence", "依据"),
        Words("Redirect or stop the agent. Its calls", "请纠正或停止智能体。查看调用"),
        "trace-summary",
    ),
    AlertType.NEEDS_INPUT: AlertText(
        "warning",
        Words("Task needs your input", "任务等待你的回复"),
        Words("It has waited {elapsed} for an answer.", "已等待回复{elapsed}。"),
        Words("Question", "问题"),
        Words("Answer in the agent's own window. For details", "请在智能体的窗口中回复。查看详情"),
    ),
    AlertType.FINISHED: AlertText(
        "good",
        Words("Agent has finished", "智能体已完成本轮工作"),
        Words("It worked for {elapsed}, and now waits for you.", "工作了{elapsed}，现在等待你的指示。"),
        Words("Reply", "回复"),
        _LOOK,
    ),
    AlertType.RATE_LIMITED: AlertText(
        "warning",
        Words("Task hit a usage limit", "任务触及用量限额"),
        Words("The agent is out of quota.", "智能体的额度已用完。"),
        _CAUSE,
        Words("Wait for the reset, or raise the limit. For details", "请等待重置或提高限额。查看详情"),
    ),
    AlertType.API_ERROR: AlertText(
        "bad",
        Words("Task stopped on an API error", "任务因 API 错误中断"),
        Words("The agent stopped {elapsed} ago.", "智能体已于{elapsed}前停止。"),
        _CAUSE,
        Words(
            "Fix the cause, then tell the agent to go on. For details", "请排除原因后让智能体继续。查看详情"
        ),
    ),
    AlertType.PROGRESS: AlertText(
        "neutral",
        Words("Task progress", "任务进展"),
        Words("Running for {elapsed}.", "已运行{elapsed}。"),
        _DETAIL,
        _RELAX,
    ),
    AlertType.WAKE_FAILED: AlertText(
        "bad",
        Words("Agent could not be woken", "无法唤醒智能体"),
        Words("The task will not go on by itself.", "任务不会自行继续。"),
        _CAUSE,
        Words("Fix the cause, then wake it", "请排除原因后手动唤醒"),
        "wake",
    ),
    AlertType.BUDGET: AlertText("warning", Words("Budget", "预算"), _NOTHING, _DETAIL, _LOOK),
    AlertType.QUOTA: AlertText("warning", Words("Quota", "额度"), _NOTHING, _DETAIL, _LOOK),
    AlertType.DIGEST: AlertText("neutral", Words("Digest", "摘要"), _NOTHING, _DETAIL, _LOOK),
    AlertType.HOST_LOST: AlertText(
        "bad",
        Words("Host has gone silent", "主机失联"),
        Words("Nothing is watching its tasks.", "其上的任务已无人看护。"),
        _DETAIL,
        Words("Check that machine, and run there", "请检查该主机，并在其上运行"),
        "doctor",
    ),
    AlertType.HOST_BACK: AlertText(
        "good", Words("Host is back", "主机已恢复"), _NOTHING, _DETAIL, _RELAX, "doctor"
    ),
    AlertType.DISK_FULL: AlertText(
        "bad",
        Words("Disk is full", "磁盘已满"),
        _NOTHING,
        _DETAIL,
        Words("Free some space, then run", "请腾出空间，然后运行"),
        "doctor",
    ),
    AlertType.WATCHER: AlertText(
        "bad",
        Words("taskwarden is in trouble", "taskwarden 自身出现故障"),
        _NOTHING,
        _DETAIL,
        Words("On that machine, run", "请在该主机上运行"),
        "doctor",
    ),
    AlertType.REPORT_REFUSED: AlertText(
        "bad",
        Words("Report not stored", "报告未能写入"),
        _NOTHING,
        _DETAIL,
        Words("See which task has this id", "请查看这个编号对应的任务"),
        "status",
    ),
    AlertType.TEST: AlertText(
        "good",
        Words("Test message", "测试消息"),
        Words("Alerts can reach you here.", "告警可以送达这里。"),
        _DETAIL,
        Words("To check everything else", "检查其余各项"),
        "doctor",
    ),
}
OTHER = AlertText("warning", Words("Notice ({type})", "通知（{type}）"), _NOTHING, _DETAIL, _LOOK)
FOLDED = TEXTS[AlertType.RECOVERED]._replace(
    title=Words("Task stalled and has recovered", "任务曾停滞，现已恢复"),
    news=Words("It was silent for {elapsed}, and is active again.", "曾有{elapsed}没有动静，现已恢复活动。"),
)
ASKS = Words("Agent asks you", "智能体向你提问")
STAGES = {
    "reminder": Words("Reminder: {title}", "提醒：{title}"),
    "fallback": Words("Nobody has answered: {title}", "无人回复：{title}"),
}
STILL_WAITS = TEXTS[AlertType.NEEDS_INPUT].news

WHERE = Words("Where", "位置")
PANE = Words("pane {pane}", "窗格 {pane}")
FIELD = Words("{label}: {value}", "{label}：{value}")
TASK = Words("Task", "任务")
STEPS = Words("Steps done", "已完成步骤")
LAST_STEP = Words("Last step", "最后步骤")
LAST_TOOL = Words("Last tool", "最后调用")
RESETS = Words("Expected back", "预计恢复")
RELATED = Words("Tasks affected ({count})", "受影响的任务（{count} 个）")
TIME = Words("Time", "时间")
MEANT_FOR = Words("Could not be delivered to", "未能送达")
DIGEST = Words("{count} alerts", "{count} 条告警")
DIGEST_ADVICE = Words("For any of them: taskwarden status ID", "查看任一任务：taskwarden status ID")
WITHHELD = Words("The service refused the full text.", "完整内容被平台拒收。")
