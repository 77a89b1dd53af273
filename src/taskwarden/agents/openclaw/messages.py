"""What this source says, in both languages."""

from taskwarden.text.durations import Language

_TEXTS: dict[str, dict[Language, str]] = {
    "untitled": {"en": "OpenClaw subagent", "zh": "OpenClaw 子智能体"},
    "empty": {
        "en": "The subagent ended with an empty reply: there is no result",
        "zh": "子智能体以空回复结束，没有任何结果",
    },
    "no_reply": {
        "en": "The subagent ended without a reply, and none was asked for",
        "zh": "子智能体已结束；未要求回复，也没有回复",
    },
    "unseen": {
        "en": "OpenClaw reports success, but the reply itself was not seen",
        "zh": "OpenClaw 报告成功，但没有看到回复内容",
    },
    "killed": {"en": "Cancelled in OpenClaw", "zh": "已在 OpenClaw 中取消"},
    "lost": {"en": "OpenClaw lost track of it", "zh": "OpenClaw 已丢失该任务"},
    "time_limit": {"en": "It ran into OpenClaw's time limit", "zh": "已达到 OpenClaw 的时间上限"},
    "exit": {"en": "Exit code {code}", "zh": "退出码 {code}"},
    "joined": {"en": "Subagent {session} took it on", "zh": "子智能体 {session} 已接手"},
    "replied": {"en": "Its subagent replied: {reply}", "zh": "子智能体已回复: {reply}"},
    "review": {"en": "its requester is reading the subagent's reply", "zh": "发起方正在查看子智能体的回复"},
    "yielded": {"en": "Waiting for its own subagents", "zh": "正在等待其子智能体"},
    "queued": {"en": "queued behind other subagents", "zh": "正在排队，等待其他子智能体结束"},
    "serving": {"en": "running as a server", "zh": "正在作为服务运行"},
    "nudge": {
        "en": "taskwarden: this task has shown no activity for a while. If you can go on, do so. "
        "If you cannot, reply now with what you have done and what is in the way.",
        "zh": "taskwarden: 该任务已有一段时间没有活动。如能继续请继续；"
        "如不能，请立即回复已完成的内容和遇到的障碍。",
    },
    "nudge_done": {"en": "Nudged the subagent", "zh": "已提醒子智能体"},
    "cancel_done": {"en": "Cancelled the subagent in OpenClaw", "zh": "已在 OpenClaw 中取消子智能体"},
    "nudge_failed": {"en": "Could not nudge the subagent: {error}", "zh": "无法提醒子智能体: {error}"},
    "cancel_failed": {"en": "Could not cancel the subagent: {error}", "zh": "无法取消子智能体: {error}"},
    "passed_on": {
        "en": "OpenClaw did not deliver the reply, so it is passed on to the requester",
        "zh": "OpenClaw 未送达回复，改由 taskwarden 转交给发起方",
    },
    "gateway_title": {"en": "OpenClaw's gateway went down", "zh": "OpenClaw 网关已中断"},
    "died": {"en": "The OpenClaw gateway died", "zh": "OpenClaw 网关进程意外退出"},
    "stopped": {"en": "The OpenClaw gateway was stopped", "zh": "OpenClaw 网关已被停止"},
    "cut_off": {"en": "{cause}, and these tasks were cut off:", "zh": "{cause}，以下任务已中断:"},
    "nothing_ran": {"en": "{cause}. No task was running.", "zh": "{cause}，当时没有任务在运行。"},
    "gateway_advice": {
        "en": "Check it with: openclaw gateway status. Interrupted work does not restart by itself.",
        "zh": "请执行 openclaw gateway status 检查。中断的任务不会自动重新开始。",
    },
}


def say(key: str, language: Language, **values: object) -> str:
    return _TEXTS[key][language].format(**values)
