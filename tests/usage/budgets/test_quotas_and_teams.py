import json
import time

from taskwarden.agents.meter import Quota
from taskwarden.answers import raising
from taskwarden.api import Tracker
from taskwarden.digest.gathering import gather
from taskwarden.team.attempts import spending
from taskwarden.text.amounts import parse_amount
from taskwarden.usage.budgets import quota_warnings
from tests.support import alerts, until
from tests.team.conftest import clone as clone
from tests.team.conftest import new_clone as new_clone


def report(warden, used, *, resets_in=3600, age=0, agent="codex"):
    now = warden.now()
    with warden.ledger() as ledger:
        quota_warnings.note(ledger, agent, [Quota("5h", used, now + resets_in, now - age)], now)


def test_one_warning_for_each_window(database, warden, clock):
    report(warden, 0.95, age=3000)
    for used in (0.5, 0.83, 0.9, 1):
        clock.advance(60)
        report(warden, used)
    clock.advance(3601)
    report(warden, 0.1)
    report(warden, 0.81, resets_in=90)
    assert [(alert["type"], alert["detail"]) for alert in alerts(warden)] == [
        ("quota", "83% of its 5h limit is used. It resets in 1h."),
        ("quota", "81% of its 5h limit is used. It resets in 1m 30s."),
    ]


def test_claudes_quota_is_read_from_its_output_under_run(cli, webhook):
    window = {"utilization": 0.91, "resetsAt": time.time() + 600}
    event = {"type": "rate_limit_event", "rate_limit_info": {"unifiedWindows": {"five_hour": window}}}
    cli.run("run", "--", "echo", json.dumps(event))
    assert "Claude Code is running out of quota" in webhook.wait("quota")["text"]


def test_no_attempt_starts_on_a_spent_quota_or_day(clone):
    clone.configure({"coder": {"kind": "codex"}, "writer": {}}, '[budget]\nper_day = 5\naction = "stop"')
    checkout = clone.checkout()
    report(checkout.warden, 0.9)
    assert spending.hold(checkout, "coder") is None
    report(checkout.warden, 0.99)
    assert [spending.hold(checkout, name) for name in ("coder", "writer")] == [
        "codex has used 99% of its 5h quota",
        None,
    ]
    assert spending.hold(clone.checkout(ahead=3601), "coder") is None
    Tracker(checkout.warden).init("other", "goal").spend(cost_usd=5)
    clone.add("001", assigned_to="writer")
    clone.publish()
    assert clone.team("run")["held"] == [{"task_id": "001", "reason": "today's budget is used"}]


def test_a_tasks_budget_covers_all_its_attempts(clone):
    clone.configure(extra='[budget]\naction = "stop"')
    spend = 'taskwarden spend "$TASKWARDEN_TASK" --cost-usd 2'
    clone.add("001", [f"{spend}; exit 1", f"{spend}; await never"], budget="３美元")
    clone.publish()
    clone.team("run")
    card = clone.shared_card("001")
    assert (card["status"], len(clone.starts())) == ("blocked", 2)
    assert "It has used $4.00 of $3" in card["result"]["error"]
    clone.team("edit", "001", "--status", "pending")
    (clone.stage / "act-001-3").write_text(f"{spend}; finish")
    clone.team("run")
    [project] = gather(clone.checkout().warden, 0)
    assert (project.failed, [item.name for item in project.finished]) == ([], ["001"])
    assert {commit.subject for commit in project.commits} - {"Start"} == {"coder 001: made 001"}


def test_a_budget_that_is_raised_on_an_attempt_holds_for_the_next(clone):
    clone.configure(extra='[budget]\naction = "stop"')
    spend = 'taskwarden spend "$TASKWARDEN_TASK" --cost-usd 1.7'
    clone.add("001", [f"{spend}; await raised; exit 1", f"{spend}; finish"], budget="$2")
    clone.publish()
    process, warden = clone.start("team", "run"), clone.checkout().warden
    [near] = until(lambda: [alert for alert in alerts(warden) if alert["type"] == "budget"])
    raising.set_budget(warden, near["task_id"], parse_amount("$50"), "ada")
    (clone.stage / "raised").touch()
    clone.reply(process)
    assert (clone.shared_card("001")["status"], len(clone.starts())) == ("completed", 2)


def test_a_budget_that_means_something_else_holds_nothing_up_and_is_told_once(clone):
    clone.configure()
    clone.add("001", ["exit 1", "exit 1", "exit 1"], budget="两周")
    clone.publish()
    clone.team("run")
    assert len(clone.starts()) == 3
    [told] = [alert for alert in alerts(clone.checkout().warden) if alert["type"] == "budget"]
    assert '"两周"' in told["detail"]
