"""What `setup notify`, `pair` and the check of answers say."""

from taskwarden.messages.words import Words

NOBODY = Words(
    "Nobody who is paired is called {who}; see `taskwarden pair --list`.",
    "没有已配对的 {who}；请查看 `taskwarden pair --list`。",
)
NOBODY_PAIRED = Words("Nobody is paired.", "还没有人配对。")
NO_CHAT = Words(
    "No chat is set up that can take an answer. Run `taskwarden setup notify`.",
    "还没有可以接收回复的聊天渠道。请运行 `taskwarden setup notify`。",
)
NO_DAEMON = Words(
    "no daemon runs to hear the code; start one with `taskwarden watch`",
    "没有守护进程来接收配对码；请运行 `taskwarden watch`",
)
SEND_THIS = Words(
    "Within 10 minutes, send this to the bot on {chat}:  {text}",
    "请在 10 分钟内向 {chat} 上的机器人发送：  {text}",
)
CODE_EXPIRED = Words(
    "The code has expired. Run `taskwarden pair` for a new one.",
    "配对码已过期。请重新运行 `taskwarden pair`。",
)
NOW_PAIRED = Words("Paired: {who}", "已配对：{who}")
