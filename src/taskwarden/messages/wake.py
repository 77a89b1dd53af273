"""What we say about waking, to people and to the agent that is woken."""

from taskwarden.core.wake.state import WakeReason
from taskwarden.messages.words import Words

TO_BE_WOKEN = Words("to be woken", "等待唤醒")
BEING_WOKEN = Words("being woken", "正在唤醒")

# Why an agent was not woken
PAUSED = Words("it is paused", "任务已暂停")
NEEDS_INPUT = Words("a permission dialog or a question is open", "有权限确认或提问尚未回答")
INTERRUPTED = Words("a person interrupted it, and has not prompted it since", "用户已中断该会话")
OVER_BUDGET = Words("it is stopped until its budget is raised", "已超出预算，提高预算后才能继续")
UNANSWERED = Words("no activity followed {count} wake-up(s)", "已唤醒 {count} 次，但之后没有任何活动")
BUDGET = Words(
    "it has used its budget of {count} wake-ups; `taskwarden wake` wakes it and renews the budget",
    "{count} 次唤醒额度已用完；运行 `taskwarden wake` 可唤醒并重置额度",
)


# The message and the brief
HEADLINE = Words("Task {id}: {reason}.", "任务 {id}：{reason}。")
GO_ON = Words("Please go on.", "请继续。")
CHANGE_COURSE = Words(
    "Try another way, or stop and say what blocks you.", "请换一种做法，或停下来说明遇到的阻碍。"
)
TASK = Words("Task", "任务")
SUBTASKS = Words("Subtasks ({done}/{total} done)", "子任务 (已完成 {done}/{total})")
WINDOWS = Words("Windows", "窗口")
CHILDREN = Words("Child tasks", "下级任务")
AWAITED = Words("Waited for", "等待的任务")
NEXT_ACTION = Words("Next action", "下一步")
MORE = Words("and {count} more", "另有 {count} 项")
READ_BRIEF = Words("`{command}` shows all your notes.", "完整记录见 `{command}`。")
REPORT = Words("Confirm with `{command}`.", "请先运行 `{command}` 确认。")

# Why it is woken
REASONS: dict[WakeReason, Words] = {
    "wake_at": Words("the time you asked for has come", "约定的唤醒时间已到"),
    "idle": Words("your idle timeout has passed", "空闲已超时"),
    "max_wake_at": Words("your latest wake time has come", "已到兜底唤醒时间"),
    "released": Words("what you waited for has ended", "你等待的任务或进程已结束"),
    "asked": Words("a wake-up was requested", "收到唤醒请求"),
    "limit": Words("the usage limit has reset", "用量限额已重置"),
    "error": Words("an API error ended your last turn", "上一轮因 API 错误中止"),
    "loop": Words("you seem to be going in circles", "你似乎在原地循环"),
    "death": Words("your process died, and the session was resumed", "进程意外退出，会话已恢复"),
}
