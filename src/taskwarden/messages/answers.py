"""What we say about questions, answers and pairing."""

from taskwarden.messages.words import Words

FATES = {
    "open": Words("It is still open.", "仍在等待回复。"),
    "answered": Words("It has been answered.", "已回复。"),
    "desk": Words("It was answered at the computer.", "已在电脑上处理。"),
    "overtaken": Words(
        "It ran: it had been allowed at the computer a moment before the denial came.",
        "已执行：拒绝送达之前，电脑上已经允许。",
    ),
    "gone": Words("The agent no longer waits for an answer.", "智能体已不再等待回复。"),
    "unwatched": Words(
        "Its task was cancelled. The agent may still wait at its dialog.",
        "任务已取消。智能体可能仍停在对话框前。",
    ),
    "expired": Words("It has expired with no answer.", "无人回复，已过期。"),
}
ANSWERS = {
    "allow": Words("Allowed once by {by}.", "{by} 已允许（仅此一次）。"),
    "deny": Words("Denied by {by}.", "{by} 已拒绝。"),
    "choose": Words("Chosen by {by}:", "{by} 已选择："),
    "write": Words("Answered by {by}:", "{by} 已回复："),
}
SENT_BACK = Words("Sent back by {by}:", "{by} 已退回：")

# Why an answer is refused
CLOSED = Words(
    "Question {id} is closed, and nothing was changed. {fate}", "问题 {id} 已关闭，未做任何更改。{fate}"
)
HIDES = {
    "cut": Words(
        "The request is too long to be shown whole, so only the agent's own window can allow it.",
        "请求过长，无法完整显示，只能在智能体的窗口中允许。",
    ),
    "masked": Words(
        "A masked part of the request could matter, so only the agent's own window can allow it.",
        "请求中被遮盖的部分可能影响执行，只能在智能体的窗口中允许。",
    ),
}
TAKES = {
    "permission": Words(
        "Question {id} asks for permission: allow or deny it.", "问题 {id} 是权限请求：请允许或拒绝。"
    ),
    "plan": Words(
        "Question {id} is a plan: allow it, deny it, or write what to change.",
        "问题 {id} 是一份计划：请允许、拒绝，或写下修改意见。",
    ),
    "choice": Words(
        "Question {id} is a choice: choose an option, or write an answer.",
        "问题 {id} 是选择题：请选择一项，或写下回复。",
    ),
    "reply": Words("Question {id} takes a written answer.", "问题 {id} 需要文字回复。"),
    "team": Words("Question {id} takes a written decision.", "问题 {id} 需要写下你的决定。"),
}
NO_HOOK = Words(
    "This can be answered only in the agent's own window. Some agents wait for an answer from elsewhere only "
    "if you are away when they ask: `taskwarden away` says so.",
    "这个请求只能在智能体的窗口中处理。"
    "有些智能体只在你已离开时才等待远程回复：离开前可运行 `taskwarden away`。",
)
NO_ROUTE = Words(
    "Only the agent's own window can answer this: outside tmux, nothing can reach it as your own message.",
    "只能在智能体的窗口中回复：它不在 tmux 中运行，无法以你本人的身份把消息送给它。",
)
TOO_LONG = Words("An answer has at most {limit} characters.", "回复最多 {limit} 个字符。")
EMPTY = Words("The answer is empty.", "回复内容为空。")
NO_OPTION = Words(
    "That does not fit the options of question {id}, which are: {options}",
    "与问题 {id} 的选项不符。可选：{options}",
)
NO_QUESTION = Words(
    "No question, and no task with one, has the id {id}.", "没有编号为 {id} 的问题，也没有带问题的同名任务。"
)
NONE_OPEN = Words("Task {id} has no open question.", "任务 {id} 没有待回复的问题。")
SEVERAL = Words("{id} could mean any of these, so name one: {ids}", "{id} 可能指以下任一项，请指明：{ids}")
ELSEWHERE = Words(
    "Its agent runs on host {host}; answer from there.", "该智能体运行在主机 {host} 上，请在那里回复。"
)
UNDELIVERED = Words(
    "The answer was not delivered, and the question stays open: {why}", "回复未能送达，问题仍待回复：{why}"
)
INSIDER = Words(
    "Only a person may do this, and this command runs inside the watched task {id}. "
    "Use a terminal of your own.",
    "只有人才能执行此操作，而这条命令运行在被看护的任务 {id} 之内。请使用你自己的终端。",
)
ONE_ANSWER = Words(
    "Give one of --allow, --deny, --choose and --text. Only --deny can have --text beside it.",
    "请在 --allow、--deny、--choose、--text 中选用一个。只有 --deny 可以同时带 --text。",
)
NOTHING_OPEN = Words("No question is open.", "没有待回复的问题。")
REPLY_PREFIX = Words("Reply: ", "回复：")

# How to answer
LEFT_OUT = Words("[… {count} characters are left out …]", "［……此处省略 {count} 个字符……］")
NOT_WHOLE = Words(
    "It is too long to be shown whole here, so it cannot be allowed from here. "
    "`taskwarden questions` shows all.",
    "内容过长，无法在此完整显示，因此不能在这里允许。`taskwarden questions` 可查看全文。",
)
BY_COMMAND = Words("To answer, run on that machine: {command}", "回复方法：在该主机上运行 {command}")
OR_IN_CHAT = Words(
    "This channel takes no answers. Answer in your {service} chat with the bot.",
    "此渠道不接收回复。请在 {service} 中与机器人的对话里回复。",
)
PAIR_FIRST = Words(
    "To answer from a phone: taskwarden setup notify", "想在手机上回复：taskwarden setup notify"
)
BY_TEXT = Words("To answer, send one of:", "回复方法，发送以下任一条：")
OR_BY_TEXT = Words("Or send:", "也可以发送：")
FORMS = {
    "allow": Words("allow {id}", "允许 {id}"),
    "deny": Words("deny {id} REASON", "拒绝 {id} 原因"),
    "choose": Words("choose {id} NUMBER", "选择 {id} 序号"),
    "write": Words("reply {id} TEXT", "回复 {id} 内容"),
}
MORE_NUMBERS = Words(" NUMBER…", " 序号…")
VERBS = {
    "allow": Words("Allow once", "允许一次"),
    "deny": Words("Deny", "拒绝"),
    "wake": Words("Wake", "唤醒"),
    "pause": Words("Pause", "暂停"),
    "resume": Words("Resume", "继续"),
    "cancel": Words("Cancel", "取消"),
    "mute": Words("Mute", "静音"),
    "raise": Words("Raise", "提高预算"),
}
APPROVE = Words("Approve", "批准")
TASK_FORMS = Words("Send {verbs} with {id}, as in: {example}", "可发送 {verbs} 加编号 {id}，例如：{example}")

# What a chat hears back
RECEIPT = Words("Passed on. The outcome follows.", "已转交，结果稍后告知。")
DONE = {
    "wake": Words("{id} was sent a wake-up.", "已向 {id} 发送唤醒。"),
    "pause": Words(
        "{id} is paused: it is neither judged nor woken, but its agent is not stopped. To go on: resume {id}",
        "{id} 已暂停：不再判定和唤醒，但智能体本身不会停下。恢复请发送：继续 {id}",
    ),
    "resume": Words("{id} is watched again.", "已恢复看护 {id}。"),
    "cancel": Words("{id} is cancelled, and its command is being ended.", "{id} 已取消，正在结束其命令。"),
    "mute": Words(
        "You will hear no more of {id}. To undo: unmute {id}", "不再通知 {id}。撤销请发送：取消静音 {id}"
    ),
    "unmute": Words("You will hear of {id} again.", "已恢复 {id} 的通知。"),
}
MUTED_FOR = Words("You will hear nothing of {id} for {span}.", "{span}内不再通知 {id}。")
ONLY_UNWATCHED = Words(
    "{id} is cancelled and no longer watched. We did not start its agent, so that is not stopped.",
    "{id} 已取消，不再看护。其智能体不是由我们启动的，因此不会被停止。",
)
CANCELLED_BY = Words("Cancelled by {by}", "由 {by} 取消")
STOP_WORK = Words("Stop working on this task.", "请停止这项任务。")
PAUSED_BY = Words("paused by {by}", "由 {by} 暂停")
AWAY = Words(
    "You are away: messages come at once, and agents wait for your answer.",
    "已设为离开：消息立即发送，智能体会等待你的回复。",
)
BACK = Words("You are back.", "已设为回来。")
STALE = Words(
    "That button is out of date, or spent. Nothing was changed.", "该按钮已过期或已用过，未做任何更改。"
)
UNCLEAR = Words("Nothing was changed. To answer, send one of:", "未做任何更改。请发送以下任一条来回复：")
LATE = Words(
    "A message of yours came {span} late, so nothing was done. If it still holds, send it again: {text}",
    "你的一条消息晚到了{span}，因此没有执行。如仍需要，请重新发送：{text}",
)
NOT_SHOWN = Words(
    "You have not been shown all of request {id} here, so it cannot be allowed from here. Send: {command}",
    "你还没有在这里看到请求 {id} 的全文，因此不能在这里允许。请发送：{command}",
)
PAIRED = Words("Paired. You can now answer from here.", "配对成功。现在可以在这里回复了。")
HELP = Words(
    "Nothing was done. Quote a message to answer it, or send one of:\n"
    "{p}allow ID\n{p}deny ID REASON\n{p}choose ID NUMBER\n{p}reply ID TEXT\n"
    "{p}wake ID (likewise pause, resume, cancel, mute, unmute, raise)\n{p}questions\n{p}away\n{p}back",
    "未执行任何操作。请引用某条消息来回复，或发送：\n"
    "{p}允许 编号\n{p}拒绝 编号 原因\n{p}选择 编号 序号\n{p}回复 编号 内容\n"
    "{p}唤醒 编号（暂停、继续、取消、静音、取消静音、提高预算同理）\n{p}问题\n{p}离开\n{p}回来",
)
FAILED = Words("That did not work: {why}", "操作未成功：{why}")
DEAF_TITLE = Words("Answers cannot arrive", "无法接收回复")
DEAF = Words("Answers through {channel} cannot arrive: {why}", "无法通过 {channel} 接收回复：{why}")
