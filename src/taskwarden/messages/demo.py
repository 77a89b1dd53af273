"""What `taskwarden demo` says."""

from taskwarden.messages.words import Words

INTRO = Words(
    "Here {stall} s of silence is a stall and {timeout} s a timeout (normally 5 and 10 minutes).\n",
    "演示中静默 {stall} 秒算停滞，{timeout} 秒算超时（平时是 5 分钟和 10 分钟）。\n",
)
NEXT = Words(
    "\nSee them on the dashboard:  taskwarden demo --serve\n"
    "Watch something of your own:  taskwarden run -- COMMAND",
    "\n在仪表盘上查看：taskwarden demo --serve\n监督你自己的命令：taskwarden run -- 命令",
)

# The goals of its tasks
FINISHES = Words("Write the release notes", "编写发布说明")
RECOVERS = Words("Crawl the docs site", "抓取文档站点")
HANGS = Words("Migrate the orders table", "迁移订单表")
CRASHES = Words("Deploy the API to staging", "部署 API 到预发环境")
