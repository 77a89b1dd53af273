"""On a Chinese page, none of our own words are English."""

import json
import os
import re
import time
from html.parser import HTMLParser
from pathlib import Path

from taskwarden.config.checkouts import remember_checkout
from taskwarden.core import events
from taskwarden.core.effects import Alert
from taskwarden.core.questions.question import Choice, QuestionKind
from taskwarden.core.states import AnyAlertType, Kind
from taskwarden.core.wake.schedule import Heartbeat
from taskwarden.daemon.workers import LaneWorkers
from taskwarden.messages.dashboard import LABELS
from taskwarden.notify import delivery_log
from taskwarden.store import spool
from tests.source import PACKAGE
from tests.support import write_config
from tests.web import scene
from tests.web.pages.test_pages import PAGES

# Names, units and the switch to the other language.
NO_WORDS = r"(?i)taskwarden|config\.toml|allowed_hosts|\[web\]|English|git|执行Agent|tokens?|API|ID|P90|JSON"
SPOKEN = ("title", "placeholder", "aria-label", "alt")
SCRIPTED = ("data-done", "data-doing", "data-confirm", "data-moved", "data-unanswered")


class Page(HTMLParser):
    """All that a reader can see or hear, and where it leads."""

    def __init__(self, html):
        super().__init__()
        self.texts, self.links = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.texts += [value for name, value in attrs if name in (*SPOKEN, *SCRIPTED)]
        self.links += [value for name, value in attrs if (tag, name) == ("a", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def english(*texts):
    """Commands, which stay as they are typed, are left out."""
    said = re.sub(r"`.*?`|taskwarden [\w ./~-]+|TASKWARDEN_\w+|\[\w+\]", "", "\n".join(texts))
    return set(re.findall("[A-Za-z]{2,}", re.sub(NO_WORDS, "", said)))


def stage(warden, now):
    """Every text that is not ours is Chinese."""
    ids = iter("甲乙丙丁戊己庚辛壬癸子丑寅卯")

    def task(*story):
        task_id = next(ids)
        links = scene.SESSION
        warden.apply(events.Open(task_id, now - 5000, "迁移订单表", "助手", ["导出", "导入"], links=links))
        for event, ago, *details in story:
            warden.apply(event(task_id, now - ago, *details))
        return task_id

    done = (events.Checkpoint, 4990, "导出", "done")
    task(done, (events.Checkpoint, 4980, "导入", "in_progress"), (events.End, 4900, "failed", "连接失败"))
    task((events.ToolCall, 4990, "搜索", "订单", "无", "", True), (events.End, 4000, "completed"))
    task((events.Tick, 4600), (events.Tick, 10))
    task((events.End, 10, "cancelled"))
    task(done, (events.Tick, 4600))
    task((events.Wait, 100, "训练", now + 900), (events.Mute, 90, now + 600, "小王"))
    task((events.Throttle, 100, "额度用完", now + 900), (events.Pause, 50))
    task((events.Fault, 100, "服务繁忙"))
    task((Heartbeat, 4000, "waiting", now - 3000), (events.Tick, 2999), (events.Tick, 2000))
    scene.finish(warden, task((events.Prompt, 4000, "继续")), now - 10, "做完了")
    for kind in (QuestionKind.PERMISSION, QuestionKind.CHOICE, QuestionKind.PLAN):
        scene.ask(warden, task(), now - 10, "可以吗", kind, choices=[Choice(["是", "否"])], hides="masked")
    scene.spend(
        warden, [("甲", now - 4950, "商城", "模型", 1000, 0.5), ("乙", now - 4950, "", "自研", 500, None)]
    )


def stage_others(warden, cli, now):
    """What the runner, a hook, a team and the sending of alerts leave, all in English."""
    cli.run("run", "--id", "辰", "--goal", "训练", "--agent", "脚本", "--", "sh", "-c", "echo 开始; exit 3")
    request = {"hook_event_name": "PermissionRequest", "tool_name": "删除", "tool_input": {}}
    spool.write(warden.settings.spool_dir, "claude-code", json.dumps(request | {"session_id": "1"}), now)
    (folder := Path(warden.settings.home, "项目", ".agent-coordination", "tasks")).mkdir(parents=True)
    card = {"task_id": "1", "title": "调研", "status": "pending", "depends_on": ["2"]}
    (folder / "task-1.json").write_text(json.dumps(card))
    remember_checkout(warden.settings, folder.parents[1])
    with warden.ledger() as ledger:
        ledger.announce(Alert("team_blocked", "1", "调研", "助手", now))
    LaneWorkers().flush(warden, patience=0, limit=30)
    lost = delivery_log.failures(warden.outbox)
    delivery_log.retry(warden, [lost[0].id])
    delivery_log.dismiss(warden, [lost[1].id])


def test_every_page_and_all_that_it_leads_to(web, warden, env, cli, clock):
    write_config(env, '[budget]\nper_day = "$0.60"\n')
    web.cookies["taskwarden_language"] = "zh"
    web.get("/api")
    clock.now = time.time()
    stage(warden, clock.now)
    stage_others(warden, cli, clock.now)
    waiting = [*PAGES, "/history?q=订单", "/history?q=没有&page=1", "/tasks/无", "/trends?days=0&"]
    seen, found = set(), {}
    # A handle, a parameter, an agent, folders, the host, and git's own complaint.
    names = rf"^[0-9a-f]{{6}}$|^days |claude-(code|1)|/\S*项目|^user|{os.uname().nodename}|git rev-parse.*"
    while waiting:
        # One address of each form will do.
        if (form := re.sub("=[^&]*", "", path := waiting.pop())) in seen:
            continue
        seen.add(form)
        page = Page(web.get(path).text)
        texts = [re.sub(names, "", text) for text in page.texts]
        found |= dict.fromkeys(english(*texts), path)
        waiting += [path.partition("?")[0] * link.startswith("?") + link for link in page.links]
    assert not found, found
    assert len(seen) > 60


def test_refusals(web, stranger, tracker):
    tracker.init("甲", "目标").complete()
    for client in (web, stranger):
        client.headers["accept-language"] = "zh-CN"
    pages = (
        stranger.get("/"),
        stranger.get("/?token=旧"),
        web.get("/", headers={"host": "elsewhere.example"}),
    )
    assert english(*(text for page in pages for text in Page(page.text).texts)) == set()
    refused = [
        stranger.post("/api/away"),
        web.post("/api/away", headers={"origin": "null"}),
        web.post("/api/away", content="[]"),
        web.get("/api/away"),
        web.get("/api/nowhere"),
        *(web.post(f"/api/tasks/甲/{verb}") for verb in ("pause", "resume", "cancel", "wake")),
    ]
    assert english(*(reply.json()["error"] for reply in refused)) == set()


def test_every_type_of_alert_has_a_label():
    types = [
        type
        for kind in AnyAlertType.__subclasses__()
        if kind.__module__.startswith("taskwarden")
        for type in kind
    ]
    assert [name for name in (*types, Kind.DAMAGED) if name not in LABELS] == []


def test_the_script_has_no_words_of_its_own():
    script = re.sub("//.*", "", (PACKAGE / "web/static/app.js").read_text("utf-8"))
    assert len(calls := re.findall(r"(?:toast|confirm|alert)\((.*?)[,)]", script)) > 4
    assert [text for text in calls if text.startswith(('"', "'", "`"))] == []
    assert re.findall(r"""["`][A-Z][a-z]+ [a-z]+.*?["`]""", script) == []
