"""What we say about a team's tasks."""

from taskwarden.messages.words import Words

# Why a task is held
NEEDS_MISSING = Words("depends on {id}, which is missing", "依赖的 {id} 不存在")
NEEDS_HELD = Words("depends on {id}, which is held", "依赖的 {id} 也在暂缓")
NEEDS_CANCELLED = Words("depends on {id}, which is cancelled", "依赖的 {id} 已取消")
NEEDS_BLOCKED = Words("depends on {id}, which is blocked", "依赖的 {id} 受阻")
NEEDS_IN_PROGRESS = Words("depends on {id}, which is in_progress", "依赖的 {id} 还在进行")
NEEDS_UNVERIFIED = Words(
    "depends on {id}, which is marked completed but not verified yet", "依赖的 {id} 已标记完成，但尚未核验"
)
NEEDS_OPEN = Words("depends on {id}, which is {status}", "依赖的 {id} 状态为 {status}")
NEEDS_FAILED = Words("depends on {id}, which failed", "依赖的 {id} 失败了")
NEEDS_ARCHIVED = Words(
    "depends on {id}, which was archived as {status}", "依赖的 {id} 已归档，状态为 {status}"
)
NEEDS_BROKEN = Words("depends on {id}, whose file {file} is broken", "依赖的 {id} 的文件 {file} 已损坏")
CYCLE = Words("dependency cycle: {ids}", "循环依赖：{ids}")
BEHIND_CYCLE = Words("held by a dependency cycle: {ids}", "受循环依赖影响：{ids}")
SCHEDULED = Words("scheduled for {time}", "计划于 {time} 开始")
NEXT_RETRY = Words("next retry at {time}", "将于 {time} 重试")
DECLINED = Words("declined by {agent}", "{agent} 已拒绝")
UNVERIFIED = Words("marked completed, but not verified yet", "已标记完成，但尚未核验")
BLOCKED = Words("blocked: {why}", "受阻：{why}")
IN_REVIEW = Words("needs_review: {why}", "待复核：{why}")
IN_PROGRESS = Words("in progress with {agents}", "{agents} 正在执行")
IN_PROGRESS_UNNAMED = Words("in progress with nobody named", "进行中，但未指定执行者")
STOPPED = Words("{status}: {why}", "{status}：{why}")
STATUS_ONLY = Words("{status}", "{status}")

# The heading of a notice, and the decision that it asks for
COMPLETED_TITLE = Words("Task completed", "任务已完成")
BLOCKED_TITLE = Words("Task blocked", "任务受阻")
BLOCKED_DECISION = Words(
    "Remove the obstacle, then run: {edit} --status pending", "请排除障碍，然后运行：{edit} --status pending"
)
FAILED_TITLE = Words("Task failed", "任务失败")
FAILED_DECISION = Words(
    "Try again ({edit} --status pending) or cancel it", "请决定重试（{edit} --status pending）还是取消"
)
NEEDS_REVIEW_TITLE = Words("Task needs review", "任务待审核")
NEEDS_REVIEW_DECISION = Words(
    "Accept it ({accept}) or have it redone ({edit} --status pending)",
    "请验收（{accept}）或要求重做（{edit} --status pending）",
)
REVIEW_OVERDUE_TITLE = Words("Review overdue", "审核已超时")
OVERDUE_TITLE = Words("Task overdue", "任务已逾期")
OVERDUE_DECISION = Words(
    "Move the deadline ({edit} --deadline DATE), reassign it or cancel it",
    "请调整截止时间（{edit} --deadline 日期）、改派或取消",
)
LONG_PENDING_TITLE = Words("Task still not started", "任务长期未启动")
LONG_PENDING_DECISION = Words(
    "Start a round, reassign it ({edit} --assign AGENT) or cancel it",
    "请启动一轮调度、改派（{edit} --assign 智能体）或取消",
)
NO_AGENT_TITLE = Words("Task has no agent", "任务无人承接")
NO_AGENT_DECISION = Words(
    "Name an agent that can do it: {edit} --assign AGENT", "请指定能承接的智能体：{edit} --assign 智能体"
)
STUCK_TITLE = Words("Task cannot start", "任务无法启动")
STUCK_DECISION = Words(
    "Correct its dependencies ({edit} --depends-on IDS) or cancel it",
    "请修正依赖（{edit} --depends-on 任务）或取消",
)
DEAD_CLAIM_TITLE = Words("Task abandoned", "任务已无人执行")
DEAD_CLAIM_DECISION = Words(
    "Have it redone ({edit} --status pending) or cancel it", "请要求重做（{edit} --status pending）或取消"
)

# The rest of a notice
STATUS = Words("Status: {status}", "状态：{status}")
SUMMARY = Words("Summary: {detail}", "产出：{detail}")
CAUSE = Words("Cause: {detail}", "原因：{detail}")
DECIDE = Words("Decision needed: {decision}", "需要决定：{decision}")
DEADLINE = Words("Deadline: {time}", "截止时间：{time}")
NO_DEADLINE = Words("Deadline: none", "截止时间：无")
SEE_PLAN = Words("What comes next: taskwarden team plan", "查看后续任务：taskwarden team plan")
CHECKOUT_TITLE = Words("Team needs attention", "团队需要处理")
CHECKOUT_ADVICE = Words(
    "In that checkout, run: taskwarden team check", "请在该目录运行：taskwarden team check"
)
ACCEPT = Words("Accept", "通过")
MOVED_ON = Words("task {id} is {status}, and waits for no decision", "任务 {id} 的状态是 {status}，无需决定")
