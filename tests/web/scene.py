"""A month of invented work that puts something on every page."""

import json
import random
from pathlib import Path

from taskwarden.agents.meter import Quota, Tokens
from taskwarden.config.checkouts import remember_checkout
from taskwarden.core.events import Amend, Ask, Checkpoint, End, Open, Prompt, Rest, Tick, ToolCall, Wait
from taskwarden.core.questions.question import Question, QuestionKind, new_id
from taskwarden.core.questions.rules import TurnOver
from taskwarden.core.wake.schedule import Heartbeat
from taskwarden.notify import dispatch
from taskwarden.notify.addressing import Destination
from taskwarden.notify.delivery import delivery_of
from taskwarden.store import tasks
from taskwarden.store.overview import SEEN
from taskwarden.store.questions import rows
from taskwarden.system import processes
from taskwarden.text.recipients import parse_target
from taskwarden.usage import quotas, storing
from taskwarden.usage.calls import Account, CountedCall, call_id
from taskwarden.usage.pricing.prices import PriceList

PAST = [
    ("Migrate the orders table to the new schema", "claude-code", "dump,transform,load,verify"),
    ("Migrate the invoices table", "claude-code", "dump,transform,load,verify"),
    ("Deploy the API to staging", "codex", "build,push,smoke test"),
    ("Upgrade the payment SDK", "codex", "read changelog,edit,test"),
    ("实现用户认证模块", "openclaw", "设计模型,实现接口,编写测试"),
    ("整理本周竞品动态", "openclaw", "抓取,汇总"),
    ("Nightly evaluation run", "run", "prepare,evaluate"),
]
ERRORS = [
    "registry returned 429 after {n}s",
    "No space left on device: /var/tmp/build-{n}/layer.tar",
    "Traceback (most recent call last):\n  ...\nConnectionError: db-{n}.internal:5432 refused the connection",
    "第{n}次请求被拒绝：令牌已过期",
]
COMMANDS = [
    "pytest tests/orders -x",
    "git diff --stat",
    "psql -f schema.sql",
    "rg order_id src/",
    "make lint",
]
SESSION = {"program": "claude-code"}
PLACE = {"project": "shop-api", "branch": "remove-flags", "pane": "%3"}
LONG_ID = "claude-5d1c07aa-93be-4f60-8a21-7c44e0b9f3d2"


def ask(store, task_id, at, text, kind=QuestionKind.PERMISSION, **more):
    """Opens a dialog, for which this process is the waiting hook. `store` is a warden or a ledger."""
    question = Question(new_id(task_id, at, text), task_id, kind, text, at, waiter=processes.current())
    store.apply(Ask(task_id, at, text[:100], question._replace(**more)))
    return question.id


def finish(store, task_id, at, reply, **more):
    question = Question(new_id(task_id, at), task_id, QuestionKind.REPLY, reply, at, optional=True)
    store.apply(Rest(task_id, at, reply))
    store.apply(TurnOver(task_id, at, question._replace(**more)))
    return question.id


def ask_for_a_team(warden, card_id, text):
    now = warden.now()
    question = Question(new_id(card_id), card_id, QuestionKind.TEAM, text, now, expires_at=now + 3600)
    with warden.ledger() as ledger:
        rows.add(ledger.db, question._replace(checkout=warden.settings.env["HOME"], host=warden.host))
    return question.id


def stage(warden, now, count=220):
    chance = random.Random(4)
    with warden.ledger() as ledger:
        for n in range(count):
            _past(ledger, chance, f"run-{n}", now - 3600 - (count - n) * 29 * 86400 / count)
        ledger.remember(SEEN, now - 3000)
        _present(ledger, chance, now)
    _deliveries(warden)
    _team(warden)


def _past(ledger, chance, task_id, at):
    goal, agent, steps = chance.choice(PAST)
    steps = steps.split(",")
    ledger.apply(Open(task_id, at + chance.uniform(-90_000, 0), goal, agent, steps, muted=True))
    at, luck = ledger.get(task_id).created_at, chance.random()
    for step in steps[: None if luck > 0.16 else chance.randint(1, len(steps))]:
        if chance.random() < 0.06:
            ledger.apply(Tick(task_id, at := at + 320))
        ledger.apply(Checkpoint(task_id, at := at + chance.uniform(30, 280), step, "done"))
    if luck < 0.04:
        ledger.apply(Tick(task_id, at + 2400))
    elif luck < 0.16:
        ledger.apply(End(task_id, at, "failed", chance.choice(ERRORS).format(n=chance.randint(2, 90))))
    else:
        ledger.apply(End(task_id, at, "completed", "Done; all checks pass."))


def _calls(ledger, chance, task_id, start, end):
    while (start := start + chance.expovariate(1 / 14)) < end:
        failed = chance.random() < 0.07
        result = f"FAILED test_total: expected {start:.0f}" if failed else f"{start % 9973:.0f} rows checked"
        ledger.apply(
            ToolCall(task_id, start, "Bash", {"command": chance.choice(COMMANDS)}, result, error=failed)
        )


def _present(ledger, chance, now):
    def open_(task_id, ago, goal, agent, steps="", done=0, **more):
        names = steps.split(",") if steps else []
        ledger.apply(Open(task_id, now - ago, goal, agent, names, **more))
        for name in names[:done]:
            ledger.apply(Checkpoint(task_id, now - ago, name, "done"))

    open_("release", 3400, "Prepare release 2.4", "openclaw", "plan,migrate,document,ship", 1)
    open_("orders", 3300, PAST[0][0], "claude-code", PAST[0][2], parent_id="release", links=SESSION)
    _calls(ledger, chance, "orders", now - 3300, now - 2750)
    ledger.apply(Checkpoint("orders", now - 2750, "dump", "done", "2.1 GB"))
    _calls(ledger, chance, "orders", now - 2750, now - 2300)
    ledger.apply(Tick("orders", now - 1960))
    _calls(ledger, chance, "orders", now - 1820, now - 1400)
    ledger.apply(Checkpoint("orders", now - 1400, "transform", "done"))
    ledger.apply(Checkpoint("orders", now - 1399, "load", "running"))
    _calls(ledger, chance, "orders", now - 1399, now - 1100)
    ledger.apply(Heartbeat("orders", now - 1100, "waiting", now - 560, message="Check the bulk load"))
    ledger.apply(Tick("orders", now - 560))
    _calls(ledger, chance, "orders", now - 550, now - 3)
    open_("notes", 700, "编写 2.4 版本的中文发布说明", "codex", "收集变更,撰写,校对", 2, parent_id="release")
    _calls(ledger, chance, "notes", now - 200, now - 20)

    open_("cleanup", 1500, "Remove the unused feature flags", "claude-code", place=PLACE)
    _calls(ledger, chance, "cleanup", now - 500, now - 260)
    ask(ledger, "cleanup", now - 250, "Allow Bash?\ngit push origin remove-flags")
    open_(
        LONG_ID,
        2600,
        "Look at the login tests",
        "claude-code",
        place=PLACE | {"branch": "login", "pane": "%5"},
    )
    ledger.apply(Prompt(LONG_ID, now - 901, "Look at the login tests", turn=True))
    ledger.apply(Prompt(LONG_ID, now - 900, "Fix the flaky one and open a pull request", turn=True))
    finish(ledger, LONG_ID, now - 90, "The test raced with the session cache. Pull request 412 is open.")
    open_("crawl", 1200, "抓取并汇总本周的行业新闻", "openclaw", "抓取,去重,汇总", 1, links=SESSION)
    ledger.apply(ToolCall("crawl", now - 410, "web_fetch", {"url": "https://news.example/weekly"}))
    ledger.apply(Tick("crawl", now - 110))
    open_("train", 9000, "Fine-tune the ranking model", "run", "prepare,train,evaluate", 1)
    ledger.apply(Wait("train", now - 1500, "training job", now + 2400))
    open_("deploy", 1000, PAST[2][0], "codex", PAST[2][2], 1)
    ledger.apply(End("deploy", now - 780, "failed", ERRORS[0].format(n=30), "push"))


def spend(warden, calls):
    """Each call is a task's id, a time, a project, a model, its tokens, and its cost or None."""
    with storing.opened(warden, PriceList(warden.settings)) as opened:
        for task_id, at, project, model, tokens, cost in calls:
            account = Account(task_id, "", "", "claude-code", project, model)
            key = call_id(task_id, f"{at} {project} {model}")
            opened.add_once(CountedCall(key, at, Tokens(tokens, 0, 0, 0), account, cost))


def stage_spend(warden, now):
    """On top of `stage`."""
    chance = random.Random(4)
    projects = ("shop-api", "ranking", "官网改版", "infra", "docs", "mobile", "")
    calls = [
        (f"run-{220 - day * 7 - n}", now - day * 86400, project, "claude-sonnet-4-5", int(cost * 9e5), cost)
        for day in range(1, 30)
        for n, project in enumerate(projects)
        if (cost := chance.uniform(-4, 14) / (n + 1)) > 0
    ]
    calls += [
        ("orders", at, "shop-api", "claude-opus-4-5", 70_000, chance.uniform(0.01, 0.14))
        for at, kind, _ in tasks.history(warden.db, "orders")
        if kind == "tool_call"
    ]
    calls += [("crawl", now - 500, "", "house-model", 420_000, None)]
    spend(warden, calls)
    with warden.ledger() as ledger:
        ledger.apply(Amend("orders", now, budget="$20"))
        quotas.keep(ledger.db, warden.host, "codex", [Quota("5h", 0.62, now + 5400, now - 20)])


def _deliveries(warden):
    outbox = warden.outbox
    for row in outbox.select("lane = 'people' ORDER BY id", ()):
        outbox.finish(row)
        dispatch.queue(outbox, Destination("feishu", parse_target("user:ou_7d8a6e6d")), delivery_of(row))
        dispatch.queue(outbox, Destination("webhook"), delivery_of(row))
    for row in outbox.select("status = 'pending'", ()):
        refused = (row.lane, row.task_id) == ("webhook", "deploy")
        outbox.finish(row, *(("failed", "HTTP 404 from the webhook") if refused else ()))


def _team(warden):
    root = Path(warden.settings.env["HOME"], "product")
    (folder := root / ".agent-coordination" / "tasks").mkdir(parents=True)
    for task_id, title, status, after in [
        ("survey", "Survey the competitors", "completed", []),
        ("spec", "Write the specification", "in_progress", ["survey"]),
        ("prices", "整理定价方案", "pending", ["survey"]),
        ("build", "Build the prototype", "pending", ["spec"]),
        ("page", "撰写产品介绍页", "pending", ["prices"]),
        ("launch", "Announce the launch", "pending", ["build", "page"]),
        ("audit", "Review the licences", "pending", ["inventory"]),
    ]:
        card = {
            "task_id": task_id,
            "title": title,
            "status": status,
            "depends_on": after,
            "assigned_to": "coder",
        }
        (folder / f"task-{task_id}.json").write_text(json.dumps(card))
    remember_checkout(warden.settings, root)
