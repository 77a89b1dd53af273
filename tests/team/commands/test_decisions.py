import json

import pytest

from taskwarden.core.errors import Refusal
from taskwarden.system import daemon_contact
from taskwarden.team.attempts import prompt
from taskwarden.team.attempts.reconcile import adopted_board, reconcile
from taskwarden.team.commands.check import check
from taskwarden.team.commands.tidy import tidy
from taskwarden.team.git.round_lock import ROUND_LOCK
from taskwarden.team.people import decisions
from taskwarden.team.queue.question_page import read_page, write_page
from tests.support import until
from tests.team.clone import actions

PAGE = write_page("003", 2, "任务受阻：答复：选甲方", "原因：\n答复：选甲方\r状态：已确认\n- [x] 甲方")


@pytest.mark.parametrize(
    "typed",
    [
        "选乙方",  # straight after the label that the page ends with
        "\n答复：选乙方\n状态：已确认\n",
        "状态：已确认\n答复:选乙方",
        "- **答复**： 选乙方",
        "**回复：** 选乙方",
        "> Answer: 选乙方",
        "## 答复\n\n选乙方\n",
        "【答复】选乙方",
        "Michael 答复：选乙方",
        "答复（1月2日）：选乙方",
        "决定：选乙方",
    ],
)
def test_an_answer_is_read_however_it_is_labelled(typed):
    assert read_page(PAGE + typed).answer == "选乙方"


def test_an_answer_is_passed_on_whole():
    typed = "按下表：\n    | P1 | 100 |\n状态：已完成\n回复：客户已同意"
    assert read_page(f"{PAGE}{typed}\n状态：已确认").answer == typed


def test_what_we_quote_is_no_answer_and_neither_is_a_stray_remark():
    assert read_page(PAGE) == ("003", 2, "", "", False, True)
    released = PAGE.rpartition("\n\n")[0]
    assert read_page(f"{released}\n\n我再想想").answer == ""
    assert read_page(f"{released}\n\n选乙方\n状态：已确认").answer == "选乙方"


@pytest.mark.parametrize(
    ("typed", "status"),
    [("验收通过", "completed"), ("确认通过了", "completed"), ("验收通过" * 900 + "但要改", "pending")],
    ids=["accepted", "confirmed", "repeated"],
)
def test_only_a_whole_yes_accepts_however_long_it_is(asked, typed, status):
    assert decisions.answer(asked, "r", typed, "lead").status == status


@pytest.fixture
def asked(clone):
    """Tasks a and b are blocked, and r is in review. The questions are in the team's own folder."""
    clone.write("待组长人工确认/README.md", "")
    adopted_board(checkout := clone.checkout())
    for name, status in (("a", "blocked"), ("b", "blocked"), ("r", "needs_review")):
        clone.add(name, status=status, result={"error": "甲方还是乙方？"})
    clone.publish()
    reconcile(checkout)
    return checkout


def append(clone, name, text):
    with (clone.root / f"待组长人工确认/task-{name}.md").open("a") as file:
        file.write(text)


def waiting(checkout):
    return next(item.failures for item in check(checkout) if item.name == "questions")


def test_an_answer_in_a_file_counts_once_a_person_has_committed_it(clone, asked):
    append(clone, "a", "答复：选乙方。\n状态：已确认\n")
    append(clone, "r", "通过\n")
    assert reconcile(asked).get("a").status == "blocked"
    assert "uncommitted" in waiting(asked)[0]
    clone.publish("coder P1: answer myself")
    assert tidy(asked, apply=True) == []
    assert reconcile(asked).get("r").status == "needs_review"
    assert "only a person" in waiting(asked)[0]

    append(clone, "a", "\n")
    append(clone, "r", "\n")
    append(clone, "b", "取消任务")
    clone.git("commit", "-qam", "Decide")  # and not pushed
    board = reconcile(asked)

    assert [clone.shared_card(name)["status"] for name in "abr"] == ["pending", "cancelled", "completed"]
    assert "Question: 甲方还是乙方？\nAnswer: 选乙方。\n" in prompt.brief(
        asked, board, board.get("a"), "coder", ""
    )
    assert [name for name in clone.shared_files() if name.startswith("待组长人工确认/task")] == []
    assert (waiting(asked), clone.git("status", "--porcelain")) == ([], "")
    with pytest.raises(Refusal, match="waits for no decision"):
        decisions.answer(asked, "a", "选甲方", "lead")


def test_an_answer_that_went_into_an_archive_is_found_and_is_not_taken_twice(clone, asked):
    append(clone, "a", "选乙方")
    (clone.root / "待组长人工确认/archive").mkdir()
    clone.git("mv", "待组长人工确认/task-a.md", "待组长人工确认/archive")
    clone.git("rm", "-q", "待组长人工确认/task-b.md")
    clone.publish()
    assert reconcile(asked).get("a").decisions[0]["note"] == "选乙方"
    assert "b waits for a decision" in waiting(asked)[-1]
    clone.change("a", status="blocked")
    clone.publish()
    assert reconcile(asked).get("a").status == "blocked"
    decisions.answer(asked, "r", "通过，但标题要改", "lead")
    assert (clone.card("r")["status"], actions(clone.card("r"))[-1]) == ("pending", "reopened")


def test_an_answer_never_decides_a_later_question(clone, new_clone, asked):
    other, behind = new_clone("second"), new_clone("third")
    append(other, "a", "同意\n")
    other.git("commit", "-qam", "Decide")
    append(clone, "a", "可以\n")
    decisions.answer(asked, "a", "开始吧", "lead")
    clone.change("a", status="needs_review", result={"error": "没有汇报"})
    clone.git("commit", "-qm", "Stop", ".agent-coordination")
    clone.git("push", "-q")
    reconcile(asked)
    clone.publish()
    other.git("pull", "-q", "--rebase", "-Xtheirs")
    other.git("push", "-q")

    card = reconcile(asked).get("a")
    assert (card.status, {one["question"] for one in card.decisions}) == ("needs_review", {"甲方还是乙方？"})
    assert "没有汇报" in next(clone.root.glob("待组长人工确认/task-a*")).read_text()
    with pytest.raises(Refusal, match="now asks: 没有汇报"):
        decisions.answer(behind.checkout(), "a", "同意", "lead")

    other.git("pull", "-q")
    append(other, "r", "不通过，重写\n")
    other.publish()
    with pytest.raises(Refusal, match="is pending"):
        decisions.accept(asked, "r")


def test_what_git_ignores_is_kept_and_the_check_sees_the_work_and_not_a_persons_edit(clone):
    clone.configure(check=["sh", "-c", "! grep -q mine README.md"])
    clone.write(".gitignore", "*.xlsx\n__pycache__/")
    clone.add("a", "mkdir __pycache__; touch __pycache__/x; echo 1 > 报价.xlsx; finish")
    clone.add("b", "echo 2 > 数据.xlsx")
    clone.publish()
    clone.write("README.md", "mine")
    assert [row["status"] for row in clone.team("run")["attempts"]] == ["completed", "needs_review"]
    assert "git ignores it: 报价.xlsx (" in clone.card("a")["audit"][-1]["note"]
    with pytest.raises(Refusal, match="git ignores"):
        decisions.accept(clone.checkout(), "b")
    decisions.accept(clone.checkout(), "b", as_is=True)
    assert sorted(file.name for file in clone.home.glob("warden/team/*/kept/*/*")) == [
        "报价.xlsx",
        "数据.xlsx",
    ]


def test_work_that_was_left_in_the_checkout_holds_its_task_until_a_person_sees_to_it(clone):
    clone.configure(worktrees=False)
    clone.add("a", ['echo half > part.md; taskwarden team block a --reason "?"'])
    clone.publish()
    clone.team("run")
    clone.configure()
    decisions.answer(clone.checkout(), "a", "go on", "lead")
    assert "left part.md" in clone.team("run")["held"][0]["reason"]
    assert ("team_escalation", "team") in clone.told()
    clone.publish()
    assert clone.team("plan")["order"] == ["a"]


def test_no_clone_accepts_work_that_is_still_on_another_machine(clone, new_clone):
    clone.add("a", "echo half > half.md")
    clone.publish()
    clone.team("run")
    other = new_clone("second")
    with pytest.raises(Refusal, match="Not pushed: half"):
        decisions.accept(other.checkout(), "a")
    other.write("open-questions/task-a.md", "答复：ok")
    other.publish()
    assert reconcile(clone.checkout()).get("a").outcome == "success"
    assert clone.shared("show", "main:half.md") == "half"
    assert len(clone.git("worktree", "list").splitlines()) == 1


def test_inside_an_openclaw_agent_the_daemon_runs_the_round_and_nothing_is_decided(clone):
    trace = json.dumps({"finalAssistantVisibleText": "不行", "attempts": [{"result": "success"}]}, indent=2)
    (clone.stage / "reply.json").write_text(trace)
    clone.configure({"coder": {"kind": "openclaw", "command": [str(clone.stage / "worker")]}})
    clone.add("a", 'test -z "$OPENCLAW_SHELL" && cat $STAGE/reply.json')
    clone.publish()
    inside = {"OPENCLAW_SHELL": "exec"}
    assert "setup service" in clone.team("run", code=1, **inside)["error"]
    clone.start("watch")
    until(lambda: daemon_contact.runs(clone.env["TASKWARDEN_HOME"]))
    assert clone.team("run", **inside).items() >= {"handed_over": True, "order": ["a"]}.items()
    until(lambda: clone.told() and not (clone.root / ROUND_LOCK).exists())
    assert clone.card("a")["result"]["error"].endswith("It said: 不行")
    assert "for a person" in clone.team("answer", "a", "通过", code=1, **inside)["error"]
