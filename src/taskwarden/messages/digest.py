"""Every word of the digest."""

from taskwarden.messages.words import Words

TITLE = Words("The last {span}", "过去 {span}")
NOTHING = Words("Nothing has happened.", "没有任何动静。")
NO_PROJECT = Words("Other work", "其他")
WAITING = Words("{count} waiting for you", "{count} 项等你处理")
FAILED = Words("{count} failed", "{count} 项失败")
FINISHED = Words("{count} finished", "{count} 项完成")
RUNNING = Words("{count} still running", "{count} 项仍在运行")
COMMITS = Words("commits: {count}", "{count} 个提交")
WAITED = Words("{span} lost waiting", "等待回复 {span}")
MARKS = {
    "waiting": Words("Waits", "等待"),
    "failed": Words("Failed", "失败"),
    "finished": Words("Done", "完成"),
}
COMMIT = Words("Commit", "提交")
MORE_PROJECTS = Words("More projects: {count}", "另有 {count} 个项目")
SEPARATOR = Words(", ", "，")
ESTIMATE = Words("Costs are list-price estimates.", "费用按标价估算。")
ADVICE = Words("For all of it: taskwarden digest", "查看全部：taskwarden digest")
