"""A team's week, in Chinese: ten tasks, two decisions, a rate limit, and a lead who edits throughout."""

import json

from taskwarden.answers import giving
from taskwarden.core.questions.question import Answer

ASK = 'grep -q {answer} $STAGE/prompt-$id-* && finish || taskwarden team block $id --reason "{question}"'


def test_a_week(clone, new_clone):
    clone.configure(owner="组长", rate_limit_pause="1h")
    config = clone.home / "warden/config.toml"
    config.write_text(f'language = "zh"\n{config.read_text()}')
    clone.write("team-directory.json", '{"技术组": {"members": [{"name": "组长", "dingtalk_id": "lead1"}]}}')
    clone.write("待组长人工确认/README.md", "")
    clone.write("笔记.md", "旧")
    clone.write("旧稿.md", "留着")
    # The lead is at work in the checkout while each agent is.
    edit = f"(cd {clone.root}; echo $id >> 笔记.md; echo 密码 > .netrc; rm -f 旧稿.md)"
    acts = {
        "03": ASK.format(answer="选乙方", question="甲方还是乙方？"),
        "04": ASK.format(answer="华东", question="先做哪个区域？"),
        "06": "echo 半成品 > 手册.md",
        "07": "taskwarden team done $id --summary 没做 --result skipped",
        "09": "test -e $STAGE/reset && finish || { echo 错误 1302：您的账户已达到速率限制; exit 1; }",
    }
    needs = {"02": "01", "05": "03、04", "08": "07", "10": "09"}
    for name in (f"{number:02}" for number in range(1, 11)):
        card = {"标题": f"任务{name}", "负责人": "coder", "依赖": needs.get(name), "优先级": "中"}
        (clone.stage / f"act-{name}").write_text(f"{edit}; {acts.get(name, 'finish')}")
        clone.write(f".agent-coordination/tasks/task-{name}.json", json.dumps(card, ensure_ascii=False))
    clone.publish()

    monday = clone.team("run")
    assert clone.order() == ["01", "03", "04", "06", "07", "09"]
    assert monday["paused_until"]
    assert monday["held"] == clone.team("plan")["held"]

    phone = new_clone("phone")
    with (phone.root / "待组长人工确认/task-03.md").open("a") as file:
        file.write("选乙方。\n")
    phone.publish("组长 P3: 答复")
    warden = clone.checkout().warden
    giving.give(warden, giving.find(warden, "04"), Answer("write", "先做华东", by="组长"))
    clone.team("answer", "06", "通过")
    clone.team("edit", "08", "--status", "cancelled")
    (clone.stage / "reset").touch()
    card = phone.root / ".agent-coordination/tasks/task-09.json"
    phone.git("pull", "-q")
    card.write_text(json.dumps(json.loads(card.read_text()) | {"next_retry": None}))
    phone.publish()

    assert clone.team("run", "--now")["held"] == []
    assert clone.order()[6:] == ["02", "03", "04", "09", "05", "10"]
    clone.team("tidy", "--apply")

    board = {row["task_id"]: (row["result"], row["done_by"]) for row in clone.team("list")["tasks"]}
    done = dict.fromkeys(("01", "02", "03", "04", "05", "06", "09", "10"), ("success", "coder"))
    assert board == done | {"07": ("skipped", "coder"), "08": (None, None)}
    shown = clone.team("show", "03")
    assert [(one["question"], one["answer"]) for one in shown["decisions"]] == [
        ("甲方还是乙方？", "选乙方。")
    ]
    assert {entry["to"] for entry in shown["audit"] if "to" in entry} == {"dingtalk:lead1"}
    assert clone.told() == sorted(
        [("team_completed", name) for name in (*done, "07")]
        + [("team_blocked", "03"), ("team_blocked", "04"), ("team_escalation", "06")]
    )
    attempts = [row["status"] for row in clone.reply(clone.start("list", "--all"))["tasks"]]
    assert sorted(attempts) == ["cancelled"] + ["completed"] * 7 + ["failed"] * 4
    assert giving.listed(warden) == []

    assert {"手册.md", "旧稿.md", ".netrc"} & set(clone.shared_files()) == {"手册.md", "旧稿.md"}
    assert clone.shared("show", "main:笔记.md") == "旧"
    assert (clone.root / "笔记.md").read_text().count("\n") == 12
    assert len(clone.git("worktree", "list").splitlines()) == 1
