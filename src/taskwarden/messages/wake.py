"""The words of waking, in both languages."""

from taskwarden.text.durations import Language

_TEXTS: dict[str, dict[Language, str]] = {
    # States
    "to_be_woken": {"en": "to be woken", "zh": "等待唤醒"},
    "being_woken": {"en": "being woken", "zh": "正在唤醒"},
    # Why an agent was not woken
    "paused": {"en": "it is paused", "zh": "任务已暂停"},
    "needs_input": {"en": "a permission dialog or a question is open", "zh": "有权限确认或提问尚未回答"},
    "interrupted": {"en": "a person interrupted it, and has not prompted it since", "zh": "用户已中断该会话"},
    "unanswered": {
        "en": "no activity followed {count} wake-up(s)",
        "zh": "已唤醒 {count} 次，但之后没有任何活动",
    },
    "budget": {
        "en": "it has used its budget of {count} wake-ups; `taskwarden wake` wakes it and renews the budget",
        "zh": "{count} 次唤醒额度已用完；运行 `taskwarden wake` 可唤醒并重置额度",
    },
    # Why it is woken
    "wake_at": {"en": "the time you asked for has come", "zh": "约定的唤醒时间已到"},
    "idle": {"en": "your idle timeout has passed", "zh": "空闲已超时"},
    "max_wake_at": {"en": "your latest wake time has come", "zh": "已到兜底唤醒时间"},
    "released": {"en": "what you waited for has ended", "zh": "你等待的任务或进程已结束"},
    "asked": {"en": "a wake-up was requested", "zh": "收到唤醒请求"},
    "limit": {"en": "the usage limit has reset", "zh": "用量限额已重置"},
    "error": {"en": "an API error ended your last turn", "zh": "上一轮因 API 错误中止"},
    "loop": {"en": "you seem to be going in circles", "zh": "你似乎在原地循环"},
    "death": {"en": "your process died, and the session was resumed", "zh": "进程意外退出，会话已恢复"},
    # The message and the brief
    "headline": {"en": "Task {id}: {reason}.", "zh": "任务 {id}：{reason}。"},
    "go_on": {"en": "Please go on.", "zh": "请继续。"},
    "change_course": {
        "en": "Try another way, or stop and say what blocks you.",
        "zh": "请换一种做法，或停下来说明遇到的阻碍。",
    },
    "task": {"en": "Task", "zh": "任务"},
    "subtasks": {"en": "Subtasks ({done}/{total} done)", "zh": "子任务 (已完成 {done}/{total})"},
    "windows": {"en": "Windows", "zh": "窗口"},
    "children": {"en": "Child tasks", "zh": "下级任务"},
    "awaited": {"en": "Waited for", "zh": "等待的任务"},
    "next_action": {"en": "Next action", "zh": "下一步"},
    "more": {"en": "and {count} more", "zh": "另有 {count} 项"},
    "read_brief": {"en": "`{command}` shows all your notes.", "zh": "完整记录见 `{command}`。"},
    "read_file": {"en": "All your notes are in {file}.", "zh": "完整记录见 {file}。"},
    "report": {"en": "Confirm with `{command}`.", "zh": "请先运行 `{command}` 确认。"},
    "report_file": {"en": "Confirm by updating {file}.", "zh": "请先更新 {file} 以确认。"},
}


def say(key: str, language: Language, **values: object) -> str:
    return _TEXTS[key][language].format(**values)
