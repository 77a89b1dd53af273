"""What `setup notify`, `pair` and the check of answers say."""

from taskwarden.messages.words import Words

NOBODY = Words("Nobody who is paired is called {who}; see `taskwarden pair --list`.")
NOBODY_PAIRED = Words("Nobody is paired.")
NO_CHAT = Words("No chat is set up that can take an answer. Run `taskwarden setup notify`.")
NO_DAEMON = Words("no daemon runs to hear the code; start one with `taskwarden watch`")
SEND_THIS = Words("Within 10 minutes, send this to the bot on {chat}:  {text}")
CODE_EXPIRED = Words("The code has expired. Run `taskwarden pair` for a new one.")
NOW_PAIRED = Words("Paired: {who}")

WHERE = Words("Where shall alerts go?")
WHICH = Words("Number or name")
CHANNELS = {
    "feishu": Words("a Feishu app; answer with buttons"),
    "dingtalk": Words("a DingTalk app; answer by text"),
    "telegram": Words("a Telegram bot; answer with buttons"),
    "openclaw": Words("OpenClaw's own bot; answer by text"),
    "feishu_webhook": Words("a Feishu group robot; one-way"),
    "dingtalk_webhook": Words("a DingTalk group robot; one-way"),
    "wecom": Words("a WeCom group robot; one-way"),
    "webhook": Words("a URL of your own; one-way"),
}
_ROBOT = Words(
    "Add a custom robot in the group's settings, and copy its address. "
    "A secret is needed only if it checks signatures."
)
STEPS = {
    "feishu": Words(
        "At open.feishu.cn/app, make an app for taskwarden alone and turn on its bot. Grant it\n"
        "im:message:send_as_bot and im:message.p2p_msg:readonly, and publish it."
    ),
    "dingtalk": Words(
        "At open-dev.dingtalk.com, make an internal app for taskwarden alone, with a robot in Stream mode.\n"
        "Grant it qyapi_robot_sendmsg, and publish it."
    ),
    "telegram": Words("Send /newbot to @BotFather, and copy the token."),
    "openclaw": Words("Answers come through our plugin, which `taskwarden setup openclaw` installs."),
    "feishu_webhook": _ROBOT,
    "dingtalk_webhook": _ROBOT,
    "wecom": Words("Add a robot in the group's settings, and copy its address."),
    "webhook": Words("Each alert is POSTed as JSON, signed if you give a secret."),
}
FEISHU_CONSOLE = Words(
    "taskwarden connects now. While it waits, open Events and Callbacks in the app's console, choose the\n"
    "long connection for both, add im.message.receive_v1 and card.action.trigger, and publish again."
)
NOT_LISTED = Words("That is not in the list.")
NOT_ACCEPTED = Words("That was not accepted: {why}")
UNCHANGED = Words("Nothing was changed.")
NO_INPUT = Words("`setup notify` asks questions, so run it in a terminal. Nothing was changed.")
NO_REMOVAL = Words(
    "To undo it, delete the channel's table from config.toml, and see `taskwarden pair --remove`."
)
WROTE = Words("Wrote {file}")
WOULD_WRITE = Words("Would write {file}")
TESTED = Words("Sent a test message to {target}. Next: taskwarden doctor")
TEST_FAILED = Words("{file} is written, but the test message failed: {why}")
UNTOLD = Words("nobody was told of this ({why}); run `taskwarden setup notify`")

# doctor
ONLY_HERE = Words("nobody is paired, so questions can be answered only at this computer")
CAN_ANSWER = Words("{who} can answer")
THROUGH = Words("{who} can answer by text through {agent}")
NO_WAY = Words("{who} is paired, but no channel hears {service}")
ONLY_CRON = Words("only a daemon hears answers, and none will start")
FIX_PAIR = Words("run `taskwarden setup notify`")
FIX_DAEMON = Words("run `taskwarden setup service`")
FIX_BOT = Words("give taskwarden a bot of its own, and check the network")
