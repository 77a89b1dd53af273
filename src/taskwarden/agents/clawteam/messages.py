"""What we say about ClawTeam's teams and tasks."""

from taskwarden.messages.words import Words

TEAM = Words("ClawTeam team {team}", "ClawTeam 团队 {team}")
DONE = Words("Completed by {worker}", "已由 {worker} 完成")
WORKING = Words("Started by {worker}", "{worker} 已开始")
ABANDONED = Words("Its worker {worker} exited without finishing it", "Worker {worker} 已退出，任务未完成")
BLOCKED = Words("blocked by {others}", "被 {others} 阻塞")
QUEUED = Words("queued behind other work", "排队等待其他任务")
READY = Words("ready, and not started", "已就绪，尚未开始")
STUCK = Words(
    "blocked for good by {others}: missing, already completed, or in a cycle",
    "被 {others} 永久阻塞：依赖不存在、早已完成或形成循环",
)
ALL_DONE = Words("All {count} of its tasks are completed", "全部 {count} 个任务已完成")
DELETED = Words("Deleted from ClawTeam", "已从 ClawTeam 中删除")
TEAM_ENDED = Words("Its team has ended", "所属团队已结束")
DORMANT = Words("Nothing has happened in the team for {span}", "团队已有 {span} 没有任何动静")
UNSTARTED_TITLE = Words("Nobody starts this work", "任务无人认领")
UNSTARTED_TEXT = Words(
    "Team {team} has work that nobody has started for {span}.", "团队 {team} 有任务已 {span} 无人开始。"
)
UNSTARTED_ADVICE = Words(
    "Spawn or message a worker. To see the board: clawteam task list {team}",
    "请启动或通知 Worker。查看任务: clawteam task list {team}",
)
