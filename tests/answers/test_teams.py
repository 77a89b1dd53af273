"""A team's decision is a question like any other."""

from taskwarden.answers import giving
from taskwarden.core.questions.question import Answer
from taskwarden.team.attempts import prompt
from taskwarden.team.attempts.reconcile import adopted_board
from taskwarden.team.commands import edits
from taskwarden.team.people import notices
from tests.team.conftest import clone as clone
from tests.team.conftest import new_clone as new_clone


def test_a_decision_reopens_the_task_and_reaches_its_next_prompt(clone):
    adopted_board(clone.checkout())
    for name, status in (("001", "blocked"), ("002", "blocked"), ("003", "needs_review")):
        clone.add(name, status=status, result={"error": "Which region?"})
    clone.publish()
    checkout = clone.checkout()
    notices.tell_of_standstills(checkout)
    first, _, review = giving.listed(warden := checkout.warden)
    assert (first.kind, first.task_id, "Which region?" in first.text) == ("team", "001", True)
    giving.give(warden, giving.find(warden, "001"), Answer("write", "用华东", by="ada"))
    giving.give(warden, review, Answer("write", "accept", by="ada"))
    edits.edit(checkout, "002", {}, status="cancelled")
    assert [clone.shared_card(name)["status"] for name in ("001", "003")] == ["pending", "completed"]
    assert clone.shared_card("001")["audit"][-1]["decided_by"] == "ada"
    board = checkout.board()
    assert "用华东" in prompt.brief(checkout, board, board.get("001"), "coder", "team")
    assert giving.listed(warden) == []
