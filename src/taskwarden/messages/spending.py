"""What we say about cost, budgets and quotas."""

from taskwarden.messages.words import Words

COST = Words("Cost (list-price estimate)", "费用（按标价估算）")
BY_LIST_PRICE = Words("list-price estimate", "按标价估算")
NO_PRICE = Words("no price known", "价格未知")

NEAR_TITLE = Words("Task is near its budget", "任务即将用完预算")
OVER_TITLE = Words("Task has used its budget", "任务已用完预算")
DAY_NEAR_TITLE = Words("Today's budget is nearly used", "今日预算即将用完")
DAY_OVER_TITLE = Words("Today's budget is used", "今日预算已用完")
DAY_STOPPED_TITLE = Words("Task is stopped by today's budget", "任务因今日预算用完被停止")
USED = Words("It has used {used} of {limit} ({percent}%).", "已用 {used}，预算 {limit}（{percent}%）。")
DAY_USED = Words(
    "Today's work has used {used} of {limit} ({percent}%).", "今天已用 {used}，预算 {limit}（{percent}%）。"
)
USE_UNKNOWN = Words(
    "The budget is {limit}. No spend is known that counts towards it.",
    "预算 {limit}，目前没有已知的可计入用量。",
)
GOES_ON = Words("It goes on.", "任务仍在继续。")
WILL_STOP = Words("It will be stopped at 100%.", "达到 100% 时将被停止。")
STOPS = Words("It is being stopped.", "正在停止该任务。")
CANNOT_STOP = Words("We have no way to stop it.", "我们无法停止该任务。")
DAY_STOPS = Words(
    "Until tomorrow, whatever spends is stopped, and teams start nothing.",
    "明天之前，产生花费的任务都会被停止，团队也不再派发任务。",
)
TO_RAISE = Words(
    "To raise it: taskwarden budget {id} '{amount}'", "提高预算：taskwarden budget {id} '{amount}'"
)
TO_LIMIT = Words(
    "To set a limit: taskwarden budget {id} '{amount}'", "设置预算：taskwarden budget {id} '{amount}'"
)
STOPPED = Words(
    "taskwarden has stopped this: {why} To go on, a person must run: taskwarden budget {id} '{amount}'",
    "taskwarden 已停止此任务：{why}如需继续，须由人运行：taskwarden budget {id} '{amount}'",
)
ENDED = Words("Stopped for its cost. {why}", "因超出预算被停止。{why}")
RAISED = Words("The budget of {id} is now {amount}.", "{id} 的预算现为 {amount}。")
DAY_RAISED = Words("Today's budget is now {amount}.", "今日预算现为 {amount}。")
SET_BY = Words("budget set to {amount} by {by}", "{by} 将预算设为 {amount}")
NO_BUDGET = Words("It has no budget, so name an amount.", "尚未设置预算，请指定金额。")
ALREADY_ENDED = Words(
    "Task {id} has ended, so a budget would change nothing.", "任务 {id} 已结束，设置预算不再有效。"
)
PROMPT_IT = Words(
    "{id} could not be woken: prompt it in its own window.", "无法唤醒 {id}：请在它的窗口中让它继续。"
)
GO_ON = Words("The budget has been raised.", "预算已提高。")

UNUSUAL_TITLE = Words("Task is spending far more than usual", "任务花费远超平常")
UNUSUAL = Words(
    "It has spent {used} with nobody present, where a usual task here takes {usual}. It is not stopped.",
    "在无人在场时已花费 {used}，而这里的任务通常只需 {usual}。任务不会被停止。",
)
MUCH = Words(
    "It has spent {used} with nobody present. It is not stopped.",
    "在无人在场时已花费 {used}。任务不会被停止。",
)
UNPRICED_TITLE = Words("A budget cannot be checked", "无法核对预算")
UNPRICED = Words(
    "No price is known for {models}, so that use does not count towards a budget in dollars.",
    "{models} 没有已知价格，因此其用量不计入以美元计的预算。",
)
UNREAD = Words(
    'Team task {id} has started without its budget: "{typed}" is not one like "$20" or "5M tokens".',
    '团队任务 {id} 已启动，但它的预算没有生效：“{typed}”不是 "$20" 或 "5M tokens" 这样的写法。',
)
SET_PRICE = Words(
    "Set a price under [prices] in config.toml, or a budget in tokens.",
    "请在 config.toml 的 [prices] 中设置价格，或改用 token 预算。",
)

QUOTA_TITLE = Words("{agent} is running out of quota", "{agent} 的额度即将用完")
QUOTA = Words("{percent}% of its {window} limit is used.", "{window} 限额已用 {percent}%。")
RESETS = Words("It resets in {span}.", "{span}后重置。")
QUOTA_ADVICE = Words(
    "Leave what can wait. For the use so far: taskwarden usage",
    "不急的任务请稍后再做。查看用量：taskwarden usage",
)
HELD_FOR_DAY = Words("today's budget is used", "今日预算已用完")
HELD_FOR_QUOTA = Words(
    "{agent} has used {percent}% of its {window} quota", "{agent} 的 {window} 额度已用 {percent}%"
)
ESTIMATE = Words(
    "Costs are estimates at list prices, in US dollars. A subscription is billed otherwise.",
    "费用是按标价估算的美元金额，订阅套餐另行计费。",
)
