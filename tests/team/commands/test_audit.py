import json
import time

import pytest

from taskwarden.team.attempts.reconcile import reconcile
from taskwarden.team.commands import audit, check, edits, reports
from taskwarden.team.people import notices
from taskwarden.team.people.owners import owners_of
from taskwarden.team.queue.card import read_card
from taskwarden.text.dates import show_time
from tests.team.clone import actions

DAY = 86400


def ago(seconds):
    return show_time(time.time() - seconds, None)


def test_the_audit_finds_what_is_stuck_and_deals_with_each_once(clone):
    clone.configure({"coder": {}, "writer": {"capabilities": ["P3"]}})
    clone.add("fine", updated_at=ago(DAY))
    clone.add("fresh-review", status="needs_review", updated_at=ago(DAY - 600))
    clone.add("old-review", status="needs_review", updated_at=ago(DAY + 600))
    clone.add("late", deadline=ago(60), payload={"product": "P3"})
    clone.add("late-too", deadline=ago(60), payload={"product": "P30"})
    clone.add("forgotten", created_at=ago(4 * DAY))
    clone.add("abandoned", status="in_progress", assigned_to="writer", updated_at=ago(DAY))
    clone.add("walled", status="blocked", result={"error": "no access"})
    clone.add("orphan", depends_on="gone")
    clone.add("stray", assigned_to="nobody", requires=["p3"])
    clone.add("gate", title="P1 规模对齐", payload={"product": "P1"})
    clone.add("aligned", title="P2 规模对齐", payload={"product": "P2"})
    clone.publish()
    before = clone.git("rev-parse", "HEAD")

    found = {(row["task_id"], row["kind"]) for row in clone.team("audit")["findings"]}
    assert (clone.git("rev-parse", "HEAD"), clone.told()) == (before, [])

    expected = {
        ("old-review", "review_overdue"): "escalated",
        ("late", "overdue"): "reassigned to writer",
        ("late-too", "overdue"): "escalated",
        ("forgotten", "long_pending"): "escalated",
        ("abandoned", "dead_claim"): "escalated",
        ("walled", "blocked"): "escalated",
        ("orphan", "stuck"): "escalated",
        ("stray", "no_agent"): "reassigned to writer",
        ("aligned", "baseline"): "now depends on gate",
    }
    assert found == set(expected)
    fixed = clone.team("audit", "--fix")["findings"]
    assert {(row["task_id"], row["kind"]): row["action"] for row in fixed} == expected
    assert clone.shared_card("late")["assigned_to"] == "writer"

    again = {one.task_id: one.action for one in audit.fix(clone.checkout())}
    escalated = [name for (name, _), action in expected.items() if action == "escalated"]
    assert again == dict.fromkeys(escalated, "already escalated") | {"late": "escalated"}
    assert sorted(name for _, name in clone.told()) == sorted([*escalated, "late"])
    assert actions(clone.shared_card("walled")) == ["human_escalation"]


def test_a_block_reaches_the_owner_once_and_its_question_is_archived_when_settled(clone, webhook, database):
    clone.env |= {"TASKWARDEN_WEBHOOK_URL": webhook.url, "TASKWARDEN_DATABASE_URL": database or ""}
    clone.configure(questions_dir="待负责人人工确认")
    clone.write("team-directory.json", json.dumps({"members": [{"en": "Lead", "dingtalk_id": "42"}]}))
    clone.add("a", title="出口报价", deadline="2090-03-01 18:00", notify={"name": "lead"})
    clone.publish()
    reports.take(checkout := clone.checkout(), "coder")
    clone.team("block", "a", "--reason", "需要账号 token=abcdef123456")
    notices.send(checkout, reconcile(checkout).cards.values())
    audit.fix(checkout)

    webhook.wait("team_blocked", "a")
    assert webhook.types("a") == ["team_blocked"]
    text = webhook.bodies[0]["text"]
    assert all(
        part in text for part in ("出口报价", "blocked", "需要账号", "2090-03-01 18:00", "team answer a")
    )
    assert "abcdef123456" not in text + clone.shared("log", "-p", "main")
    assert [entry.get("to") for entry in clone.card("a")["audit"]] == [None, None, "dingtalk:42"]
    assert "待负责人人工确认/task-a.md" in clone.shared_files()

    edits.edit(checkout, "a", {}, status="pending")
    assert "待负责人人工确认/task-a.md" not in clone.shared_files()
    assert ".agent-coordination/archive/files/questions/task-a.md" in clone.shared_files()


def test_a_notice_that_a_crash_left_unsent_goes_out_with_the_next_round(clone):
    clone.add("a", status="blocked")
    clone.publish()
    checkout = clone.checkout()
    checkout.amend("a", lambda draft, board: notices.add_notice(checkout, draft, "blocked", "no access"))
    assert clone.told() == []
    clone.team("run")
    assert clone.told() == [("team_blocked", "a")]


def test_owners_are_found_by_id_or_by_name_and_none_is_invented(clone):
    team = {"name": "技术组", "dingtalk_id": "chat9", "members": [{"姓名": "组长", "钉钉ID": "lead"}]}
    people = {"销售": [{"EN": "Sales", "name": "销售主管", "dingtalk_id": 7}], "ops": {"dingtalk_id": "8"}}
    clone.write(".agent-coordination/team-directory.json", json.dumps(people | {"teams": [team]}))
    clone.configure(owner="ops")
    checkout = clone.checkout()

    def told(notify):
        found = owners_of(checkout, read_card("task-a.json", json.dumps({"notify": notify}).encode(), None))
        return " ".join(found.targets).replace("dingtalk:", ""), found.trouble

    for notify, targets in [
        ({"dingtalk_id": 123, "user_id": "other"}, "123"),
        ({"dingtalk_id": "plain"}, "plain"),
        ({"dingtalk_id": ["a1", "02"]}, "a1 02"),
        ({"dingtalk_id": "a1，02、a1"}, "a1 02"),
        ({"dingtalk_id": "组长"}, "lead"),
        ({"user_id": "0456"}, "0456"),
        ({"user_id": "lead"}, "lead"),
        ({"user_id": "ou_ab12"}, "ou_ab12"),
        ({"user_id": "sales"}, "7"),
        ({"name": "销售主管"}, "7"),
        ({"name": "技术组"}, "chat9"),
        (["＠Ｓales", "组长"], "7 lead"),
        (None, "8"),
    ]:
        assert told(notify) == (targets, "")
    assert told({"user_id": "Nobody"}) == ("8", "Nobody is not in team-directory.json")
    assert told({"name": "组长, 某人"}) == ("lead 8", "某人 is not in team-directory.json")
    clone.write(".agent-coordination/team-directory.json", '[{"en": "Sales"，"dingtalk_id": 7}]')
    targets, trouble = told({"user_id": "Sales"})
    assert (targets, "full-width comma" in trouble) == ("", True)


@pytest.fixture
def healthy(clone):
    clone.configure(["coder"], schedule="0 */5 * * *")
    clone.write("agents/coder/SOUL.md", "I code.")
    clone.add("a")
    clone.publish()
    return clone


def test_the_checklist_passes_a_healthy_team_and_names_each_fault(healthy):
    clone = healthy
    assert clone.team("check")["ok"]
    clone.configure(["coder"])
    clone.add("vague", deadline="明天")
    clone.add("stray", assigned_to="stranger")
    clone.add("doubted", status="needs_review")
    clone.add("gate", title="规模对齐", payload={"product": "P1"})
    clone.add("aligned", title="规模对齐", payload={"product": "P5"})
    clone.write("open-questions/price.md", "- [ ] Which price?")
    clone.git("commit", "--allow-empty", "-qm", "coder fixed things")
    assert [row["name"] for row in clone.team("check", code=1)["checks"] if row["ok"]] == []


def test_an_answered_question_passes_the_checklist(healthy):
    healthy.write("open-questions/price.md", "# 价格\r\n\r\n**状态**：已确认\r\n")
    healthy.write("open-questions/date.md", "# Date\r\r- [x] March\r")
    assert not any(item.failures for item in check.check(healthy.checkout()))
