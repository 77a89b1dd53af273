import json
from datetime import UTC
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskwarden.core.errors import Refusal
from taskwarden.team.queue.audit_log import seal
from taskwarden.team.queue.board import Board, find_root
from taskwarden.team.queue.card import read_card
from taskwarden.team.queue.order import make_plan
from tests.team.files import NOW, write_card

CLAIM = {"action": "claimed", "agent": "coder"}


def plan(root):
    shown = make_plan(Board(find_root(root), UTC), NOW).as_json()
    return shown["order"], {row["task_id"]: row["reason"] for row in shown["held"]}, shown["problems"]


def test_dependencies_come_first_then_priority_then_deadline(tmp_path):
    write_card(tmp_path, "after", priority="P0", depends_on=["task-URGENT"])
    write_card(tmp_path, "someday", priority="P1")
    write_card(tmp_path, "later", priority="P1", deadline="2026-09-02")
    write_card(tmp_path, "sooner", priority="P1", deadline="2026/9/1")
    write_card(tmp_path, "urgent", priority="P0", depends_on="old")
    write_card(tmp_path, "old", "archive/2025", status="completed")
    assert plan(tmp_path) == (["urgent", "sooner", "later", "someday", "after"], {}, [])


@pytest.mark.parametrize(
    ("dependency", "reason"),
    [
        ({"status": "cancelled"}, "which is cancelled"),
        ({"status": "blocked"}, "which is blocked"),
        ({"status": "needs_review"}, "which is in review"),
        ({"status": "in_progress"}, "which is in progress"),
        ({"status": "completed", "result": {"status": "failed"}}, "which failed"),
        ({"status": "completed", "audit": [CLAIM | {"seal": seal("a", CLAIM)}]}, "not verified"),
        ({"status": "completed", "result": {"status": "skipped"}}, "which was skipped"),
        ({"status": None, "状态": "已完成", "结果": {"状态": "已跳过"}}, "which was skipped"),
        ({"folder": "archive"}, "archived as pending"),
        ({"scheduled_at": "2026-08-14"}, "which is held"),
        ({"deadline": "明天"}, "task-a.json is broken"),
        (None, "which is missing"),
    ],
)
def test_an_unmet_dependency_holds_its_dependents_and_nothing_else(tmp_path, dependency, reason):
    if dependency:
        write_card(tmp_path, "a", **dependency)
    write_card(tmp_path, "b", depends_on=["a"])
    write_card(tmp_path, "c", depends_on=["b"])
    write_card(tmp_path, "free")
    order, held, _ = plan(tmp_path)
    assert order == ["free"]
    assert reason in held["b"]
    assert held["c"] == "depends on b, which is held"


def test_times_hold_a_task_until_they_pass(tmp_path):
    write_card(tmp_path, "due", status="retry", next_retry="2026-08-13 11:59")
    write_card(tmp_path, "early", status="retry", next_retry="2026-08-13 12:01")
    assert plan(tmp_path)[:2] == (["due"], {"early": "next retry at 2026-08-13 12:01"})


def test_a_cycle_is_named(tmp_path):
    for name, other in ("ab", "bc", "ca", "da", "ee"):
        write_card(tmp_path, name, depends_on=other)
    _, held, _ = plan(tmp_path)
    assert held["a"] == held["c"] == "dependency cycle: a -> b -> c -> a"
    assert held["d"] == "held by a dependency cycle: a -> b -> c -> a"
    assert held["e"] == "dependency cycle: e -> e"


def test_a_copied_file_does_not_take_the_id_of_the_original(tmp_path):
    write_card(tmp_path, "a")
    write_card(tmp_path, "a copy", task_id="a")
    write_card(tmp_path, "x1", task_id="x")
    write_card(tmp_path, "x2", task_id="x")
    order, _, problems = plan(tmp_path)
    assert order == ["a"]
    assert [Path(row["file"]).stem for row in problems] == ["task-a copy", "task-x1", "task-x2"]


def test_a_folder_without_a_team_is_refused(tmp_path):
    with pytest.raises(Refusal, match="team init"):
        plan(tmp_path)


def board_of(documents):
    board = Board(Path("/nonexistent"), UTC)
    for name, document in documents.items():
        board.cards[name] = read_card(f"task-{name}.json", json.dumps(document).encode(), UTC)
    return board


NAMES = st.sampled_from("abcdefgh")
CARDS = st.fixed_dictionaries(
    {
        "status": st.sampled_from(["pending"] * 6 + ["completed", "cancelled", "blocked"]),
        "priority": st.integers(0, 2),
        "deadline": st.none() | st.integers(2_000_000_000, 2_000_000_003),
        "depends_on": st.lists(NAMES, max_size=2),
    }
)


@settings(max_examples=200)
@given(st.dictionaries(NAMES, CARDS, min_size=3))
def test_the_order_is_that_of_taking_one_layer_of_ready_tasks_at_a_time(documents):
    def rank(name):
        return documents[name]["priority"], documents[name]["deadline"] or 3e9, name

    done = {name for name, card in documents.items() if card["status"] == "completed"}
    waiting = {name for name, card in documents.items() if card["status"] == "pending"}
    expected = []
    while layer := [name for name in waiting - done if done >= set(documents[name]["depends_on"])]:
        expected += sorted(layer, key=rank)
        done |= set(layer)

    first = make_plan(board_of(documents), NOW)
    assert [card.id for card in first.order] == expected
    assert waiting - set(expected) == first.held.keys() & waiting

    # A round plans again after every task, and must keep to that order.
    for name in expected:
        assert make_plan(board_of(documents), NOW, first.levels).ready()[0].id == name
        documents[name]["status"] = "completed"


def test_a_long_chain_needs_no_deep_stack():
    chain = {f"t{n}": {"depends_on": [f"t{n + 1}"]} for n in range(3000)}
    assert len(make_plan(board_of(chain | {"t3000": {}}), NOW).order) == 3001
    assert "(2982 more)" in make_plan(board_of(chain | {"t3000": {"depends_on": "t0"}}), NOW).why("t7")
