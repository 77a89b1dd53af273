"""What the dashboard's code and `top` say. The templates' own texts are in web/zh.toml.

An English text may be "singular|plural", chosen by the value `n`.
"""

from taskwarden.core.states import AlertType, Kind, State, Status
from taskwarden.messages.words import Words

JUST_NOW = Words("just now", "刚刚")
AGO = Words("{span} ago", "{span}前")
UNTIL = Words("until {time}", "至 {time}")
SILENT_SINCE = Words("No sign of life since: {last}", "此后没有动静：{last}")
SILENT = Words("No sign of life", "没有任何动静")
NEEDED = Words("{n} task needs you|{n} tasks need you", "{n} 个任务需要你处理")
UNWATCHED = Words("Nobody is watching", "任务无人看守")
UNDELIVERED = Words("Messages are not getting through", "通知没有送达")
ALL_WELL = Words("Nothing needs you", "一切正常，无需处理")
NOT_SCANNING_FIX = Words(
    "Stalls go unnoticed until you run `taskwarden watch`.",
    "运行 `taskwarden watch` 之前，任务停滞不会被发现。",
)
NOT_SCANNING = Words("The daemon is not scanning.", "守护进程没有在扫描。")
HOST_LOST_FIX = Words(
    "Check that its daemon runs and can reach the database.", "请检查它的守护进程是否在运行、能否连上数据库。"
)
HOST_LOST = Words("Host {host} has gone silent.", "主机 {host} 已失联。")
ALERTS_LOST = Words("{n} alert reached nobody.|{n} alerts reached nobody.", "{n} 条告警没有送达任何人。")
ALERTS_LOST_FIX = Words(
    "`taskwarden doctor` says what to fix; then retry.", "运行 `taskwarden doctor` 查明原因，修复后重试。"
)
DELAYED = Words("A message has waited {span} to be sent.", "有通知已等待 {span}，仍未发出。")
DELAYED_FIX = Words("`taskwarden notify list` says why.", "运行 `taskwarden notify list` 查看原因。")
SILENT_FOR = Words("silent for {span}", "已沉寂 {span}")
MORE = Words("and {n} more", "还有 {n} 个")
NOTHING_RUNS = Words("Nothing is running", "没有正在运行的任务")
RUNNING_COUNT = Words("{n} running", "{n} 个运行中")
COMPLETED_COUNT = Words("{n} completed in 24 hours", "24 小时内完成 {n} 个")
STATE = Words("State", "状态")
GOAL = Words("Goal", "目标")
ID = Words("Id", "ID")
STEPS = Words("Steps", "步骤")
QUIET = Words("Quiet", "沉寂")
COST = Words("Est. cost", "估算费用")
TODAY = Words("today {cost} (list-price estimate)", "今日 {cost}（按标价估算）")
TODAY_TOKENS = Words("today {tokens}", "今日 {tokens}")
DAY_BUDGET = Words("budget: {used} of {limit}", "预算：已用 {used}，共 {limit}")
QUOTA = Words("{agent} {window} quota: {percent}% used", "{agent} {window} 额度：已用 {percent}%")
STOPPED = Words("Stopped until a person raises the budget", "已停止，提高预算后才能继续")
NO_PROJECT = Words("No project", "无项目")
OTHER_PROJECTS = Words("Other projects", "其他项目")
TIMED_OUT = Words("timed out", "超时")
UNKNOWN = Words("unknown", "未知")
STUCK = Words("Stuck", "卡住")
HELD = Words("Held", "暂缓")
READY = Words("Ready", "可开始")
QUEUED = Words("Queued", "排队中")
MISSING = Words("Missing", "不存在")
NO_QUESTION = Words("No question has the id {id}.", "没有编号为 {id} 的问题。")
TO_ANSWER = Words(
    "To read and answer questions: taskwarden questions", "查看全文并回复：taskwarden questions"
)
MUTED = Words("Muted by {by}", "{by} 已静音")
MUTED_UNTIL = Words("Muted by {by} until {time}", "{by} 已静音，至 {time}")
UNMUTED = Words("Unmuted by {by}", "{by} 已取消静音")
ANSWERED = {
    "allow": Words("Allowed once by {by} ({via})", "{by} 已允许一次（{via}）"),
    "deny": Words("Denied by {by} ({via})", "{by} 已拒绝（{via}）"),
    "choose": Words("Chosen by {by} ({via})", "{by} 已选择（{via}）"),
    "write": Words("Written by {by} ({via})", "{by} 已回复（{via}）"),
}

# What a state, a status, a line of a history, a type of alert, a question, a delivery or a step is called.
LABELS: dict[str, Words] = {
    Status.RUNNING: Words("Running", "运行中"),
    Status.COMPLETED: Words("Completed", "已完成"),
    Status.FAILED: Words("Failed", "失败"),
    Status.TIMEOUT: Words("Timed out", "超时"),
    Status.CANCELLED: Words("Cancelled", "已取消"),
    State.WORKING: Words("Working", "工作中"),
    State.STALLED: Words("Stalled", "停滞"),
    State.LOOPING: Words("Looping", "陷入循环"),
    State.WAITING: Words("Waiting", "等待中"),
    State.RATE_LIMITED: Words("Rate limited", "用量受限"),
    State.NEEDS_INPUT: Words("Needs input", "等你回复"),
    State.IDLE: Words("Idle", "空闲"),
    State.PAUSED: Words("Paused", "已暂停"),
    AlertType.API_ERROR: Words("API error", "API 错误"),
    Kind.OPEN: Words("Opened", "开始"),
    Kind.ACTIVITY: Words("Activity", "动态"),
    Kind.REMARK: Words("Note", "备注"),
    Kind.PROMPT: Words("Prompt", "提示词"),
    Kind.CHECKPOINT: Words("Step", "步骤"),
    Kind.TOOL_CALL: Words("Tool call", "工具调用"),
    Kind.REST: Words("Turn ended", "本轮结束"),
    Kind.WAIT: Words("Waiting", "等待中"),
    Kind.ASK: Words("Question", "提问"),
    Kind.ANSWER: Words("Answer", "回复"),
    Kind.ANSWER_UNDELIVERED: Words("Answer failed", "回复未送达"),
    Kind.MUTE: Words("Mute", "静音"),
    Kind.THROTTLE: Words("Rate limited", "用量受限"),
    Kind.FAULT: Words("API error", "API 错误"),
    Kind.PAUSE: Words("Paused", "已暂停"),
    Kind.RESUME: Words("Resumed", "已继续"),
    Kind.REOPEN: Words("Reopened", "重新开始"),
    Kind.RESULT: Words("Result", "结果"),
    Kind.ALERT: Words("Alert", "告警"),
    Kind.WAKE: Words("Wake", "唤醒"),
    AlertType.STALE: Words("Stalled", "停滞"),
    AlertType.RECOVERED: Words("Recovered", "已恢复"),
    AlertType.FINISHED: Words("Finished", "本轮完成"),
    AlertType.PROGRESS: Words("Progress", "进展"),
    AlertType.WAKE_FAILED: Words("Wake failed", "唤醒失败"),
    Kind.WAKE_SENT: Words("Wake sent", "已发出唤醒"),
    Kind.WAKE_UNDELIVERED: Words("Wake failed", "唤醒失败"),
    Kind.WAKE_CONFIRMED: Words("Woke up", "已醒来"),
    Kind.WAKE_CANCELLED: Words("Wake dropped", "取消唤醒"),
    Kind.WAKE_ABANDONED: Words("Wake given up", "放弃唤醒"),
    Kind.RECOVERY_PLANNED: Words("Wake planned", "计划唤醒"),
    Kind.RECOVERY_DROPPED: Words("Wake dropped", "取消唤醒"),
    Kind.HEARTBEAT: Words("Heartbeat", "心跳"),
    Kind.WAKE_OPTIONS: Words("Wake set up", "唤醒设置"),
    Kind.RELEASED: Words("Wait over", "等待结束"),
    Kind.EXITED: Words("Exited", "进程退出"),
    Kind.NOTE: Words("Note", "备注"),
    AlertType.HOST_LOST: Words("Host lost", "主机失联"),
    AlertType.HOST_BACK: Words("Host is back", "主机已恢复"),
    AlertType.DISK_FULL: Words("Disk full", "磁盘已满"),
    AlertType.BUDGET: Words("Budget", "预算"),
    AlertType.QUOTA: Words("Quota", "额度"),
    AlertType.DIGEST: Words("Digest", "摘要"),
    "over_budget": Words("Over budget", "超出预算"),
    AlertType.TEST: Words("Test", "测试"),
    "asks_permission": Words("Permission", "权限请求"),
    "asks_choice": Words("Question", "提问"),
    "asks_plan": Words("Plan", "计划"),
    "asks_reply": Words("Question", "提问"),
    "asks_team": Words("Team decision", "团队决定"),
    "web": Words("web", "网页"),
    "terminal": Words("terminal", "终端"),
    "sent": Words("Sent", "已送达"),
    "undelivered": Words("Undelivered", "未送达"),
    "merged": Words("Merged", "已合并"),
    "dismissed": Words("Dismissed", "已忽略"),
    "skipped": Words("Skipped", "已跳过"),
    "output": Words("Result", "结果"),
    "steps": Words("Steps", "步骤"),
    "pending": Words("Pending", "待处理"),
    "in_progress": Words("In progress", "进行中"),
    "blocked": Words("Blocked", "受阻"),
    "retry": Words("To retry", "待重试"),
    "needs_review": Words("Needs review", "待复核"),
}
WAKE_REASONS: dict[str, Words] = {
    "asked": Words("Somebody asked for it", "有人手动唤醒"),
    "wake_at": Words("Its time came", "约定的时间已到"),
    "max_wake_at": Words("Its upper bound came", "已到最迟唤醒时间"),
    "idle": Words("It was silent for as long as it had said", "沉寂已达约定时长"),
    "released": Words("What it waited for ended", "等待的对象已结束"),
    "limit": Words("After a usage limit", "用量限额解除后"),
    "error": Words("After an API error", "API 错误之后"),
    "loop": Words("It repeats itself", "陷入循环"),
    "death": Words("Its process died", "进程已退出"),
}
