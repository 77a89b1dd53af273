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

WHERE = Words("Where shall alerts go?", "告警发到哪里？")
WHICH = Words("Number or name", "序号或名称")
CHANNELS = {
    "feishu": Words("a Feishu app; answer with buttons", "飞书自建应用；用按钮回复"),
    "dingtalk": Words("a DingTalk app; answer by text", "钉钉企业内部应用；用文字回复"),
    "telegram": Words("a Telegram bot; answer with buttons", "Telegram 机器人；用按钮回复"),
    "openclaw": Words("OpenClaw's own bot; answer by text", "OpenClaw 自己的机器人；用文字回复"),
    "feishu_webhook": Words("a Feishu group robot; one-way", "飞书群机器人；不能回复"),
    "dingtalk_webhook": Words("a DingTalk group robot; one-way", "钉钉群机器人；不能回复"),
    "wecom": Words("a WeCom group robot; one-way", "企业微信群机器人；不能回复"),
    "webhook": Words("a URL of your own; one-way", "你自己的 URL；不能回复"),
}
_ROBOT = Words(
    "Add a custom robot in the group's settings, and copy its address. "
    "A secret is needed only if it checks signatures.",
    "在群设置中添加自定义机器人，并复制它的地址。只有开启了签名校验才需要 secret。",
)
STEPS = {
    "feishu": Words(
        "At open.feishu.cn/app, make an app for taskwarden alone and turn on its bot. Grant it\n"
        "im:message:send_as_bot and im:message.p2p_msg:readonly, and publish it.",
        "在 open.feishu.cn/app 创建一个 taskwarden 专用的应用并开启机器人能力，\n"
        "开通 im:message:send_as_bot 和 im:message.p2p_msg:readonly 权限，然后发布。",
    ),
    "dingtalk": Words(
        "At open-dev.dingtalk.com, make an internal app for taskwarden alone, with a robot in Stream mode.\n"
        "Grant it qyapi_robot_sendmsg, and publish it.",
        "在 open-dev.dingtalk.com 创建一个 taskwarden 专用的企业内部应用，添加 Stream 模式的机器人，\n"
        "开通 qyapi_robot_sendmsg 权限，然后发布。",
    ),
    "telegram": Words(
        "Send /newbot to @BotFather, and copy the token.", "向 @BotFather 发送 /newbot，并复制 token。"
    ),
    "openclaw": Words(
        "Answers come through our plugin, which `taskwarden setup openclaw` installs.",
        "回复经由我们的插件送达；请先用 `taskwarden setup openclaw` 安装它。",
    ),
    "feishu_webhook": _ROBOT,
    "dingtalk_webhook": _ROBOT,
    "wecom": Words(
        "Add a robot in the group's settings, and copy its address.", "在群设置中添加机器人，并复制它的地址。"
    ),
    "webhook": Words(
        "Each alert is POSTed as JSON, signed if you give a secret.",
        "每条告警以 JSON 形式 POST；填写 secret 则会签名。",
    ),
}
FEISHU_CONSOLE = Words(
    "taskwarden connects now. While it waits, open Events and Callbacks in the app's console, choose the\n"
    "long connection for both, add im.message.receive_v1 and card.action.trigger, and publish again.",
    "taskwarden 即将连接。等待期间，请在应用后台的“事件与回调”中为事件和回调都选择长连接，\n"
    "添加 im.message.receive_v1 和 card.action.trigger，然后再次发布。",
)
NOT_LISTED = Words("That is not in the list.", "列表中没有这一项。")
NOT_ACCEPTED = Words("That was not accepted: {why}", "未通过：{why}")
UNCHANGED = Words("Nothing was changed.", "未做任何更改。")
NO_INPUT = Words(
    "`setup notify` asks questions, so run it in a terminal. Nothing was changed.",
    "`setup notify` 需要交互，请在终端中运行。未做任何更改。",
)
NO_REMOVAL = Words(
    "To undo it, delete the channel's table from config.toml, and see `taskwarden pair --remove`.",
    "要撤销，请从 config.toml 中删除该渠道的配置，并参见 `taskwarden pair --remove`。",
)
WROTE = Words("Wrote {file}", "已写入 {file}")
WOULD_WRITE = Words("Would write {file}", "将会写入 {file}")
TESTED = Words(
    "Sent a test message to {target}. Next: taskwarden doctor",
    "已向 {target} 发送测试消息。下一步：taskwarden doctor",
)
TEST_FAILED = Words(
    "{file} is written, but the test message failed: {why}", "已写入 {file}，但测试消息发送失败：{why}"
)
UNTOLD = Words(
    "nobody was told of this ({why}); run `taskwarden setup notify`",
    "没有人收到通知（{why}）；请运行 `taskwarden setup notify`",
)

# doctor
ONLY_HERE = Words(
    "nobody is paired, so questions can be answered only at this computer",
    "还没有人配对，只能在这台电脑上回复",
)
CAN_ANSWER = Words("{who} can answer", "{who} 可以回复")
THROUGH = Words("{who} can answer by text through {agent}", "{who} 可以通过 {agent} 用文字回复")
NO_WAY = Words(
    "{who} is paired, but no channel hears {service}", "{who} 已配对，但没有渠道接收 {service} 的消息"
)
ONLY_CRON = Words("only a daemon hears answers, and none will start", "只有守护进程能接收回复，但它不会启动")
FIX_PAIR = Words("run `taskwarden setup notify`", "请运行 `taskwarden setup notify`")
FIX_DAEMON = Words("run `taskwarden setup service`", "请运行 `taskwarden setup service`")
FIX_BOT = Words(
    "give taskwarden a bot of its own, and check the network", "请为 taskwarden 单独创建机器人，并检查网络"
)
