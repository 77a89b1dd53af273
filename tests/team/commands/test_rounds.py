import json
import os
import signal
import time
from collections import Counter
from datetime import datetime

import psutil
import pytest

from taskwarden.team.git.round_lock import ROUND_LOCK
from tests.support import gone, until
from tests.team.clone import actions

CARD = ".agent-coordination/tasks/task-$id.json"
MARK_COMPLETED = f'sed \'s/"in_progress"/"completed"/\' {CARD} > $STAGE/t-$id; cp $STAGE/t-$id {CARD}'


def statuses(clone, names):
    return {name: clone.shared_card(name)["status"] for name in names}


def test_a_graph_with_workers_that_succeed_hang_die_lie_and_hit_a_limit(clone):
    clone.configure({"coder": {}, "writer": {}, "sleeper": {"timeout": 1}}, max_attempts=2)
    clone.write("agents/coder/SOUL.md", "I write parsers.")
    clone.write("agents/writer/SOUL.md", "I write prose.")
    clone.add("base", priority="P0", payload={"product": "P1"}, output_docs=["out-base-coder.md"])
    clone.add("hangs", "exec sleep 600", priority="P1", assigned_to="sleeper")
    clone.add("flaky", ["kill -9 $$"], deadline="2090-01-01")
    clone.add("dies", "echo no such table; exit 3", deadline="2090-01-02")
    clone.add("lies", "echo all done", deadline="2090-01-03")
    clone.add("limited", ["echo 'HTTP 429, retry after 1s'; exit 1"], deadline="2090-01-04")
    clone.add("report", depends_on=["base", "flaky"], priority="P0")
    clone.add("joint", depends_on="report", assigned_to="coder+writer")
    clone.add("after-lie", depends_on="lies")
    clone.add("after-hang", depends_on="hangs")
    clone.publish()

    summary = clone.team("run")

    assert clone.order() == [
        *("base", "hangs", "hangs", "flaky", "flaky", "dies", "dies", "lies"),
        *("limited", "limited", "report", "joint", "joint"),
    ]
    expected = dict.fromkeys(("base", "flaky", "limited", "report", "joint"), "completed")
    expected |= {"hangs": "blocked", "dies": "blocked", "lies": "needs_review"}
    expected |= {"after-lie": "pending", "after-hang": "pending"}
    assert statuses(clone, expected) == expected
    assert {row["task_id"] for row in summary["held"]} == {"hangs", "dies", "lies", "after-lie", "after-hang"}
    assert actions(clone.card("flaky")) == ["claimed", "retry", "claimed", "done", "verified", "notified"]
    assert actions(clone.card("limited"))[:3] == ["claimed", "rate_limited", "claimed"]
    assert "exited 3. It said: no such table" in clone.card("dies")["result"]["error"]
    assert clone.card("joint")["result"]["summary"] == "coder: made joint; writer: made joint"
    assert "coder P1: made base" in clone.shared("log", "--format=%s").splitlines()
    assert all(gone(int(start[2])) for start in clone.starts())
    assert clone.git("status", "--porcelain") == ""
    assert not (clone.root / ROUND_LOCK).exists()

    prompt = (clone.stage / "prompt-report-coder").read_text()
    assert all(part in prompt for part in ("Job report", "I write parsers.", "made base", "made flaky"))
    assert not any(part in prompt for part in ("I write prose.", "Job lies", "Job joint"))

    tracked = clone.reply(clone.start("list", "--all"))["tasks"]
    assert {row["task_id"] for row in tracked} == {row["attempt"] for row in summary["attempts"]}
    ended = Counter(row["status"] for row in tracked)
    assert ended == {"timeout": 2, "failed": 5, "completed": 6}  # the one that lied is no success

    assert clone.team("run")["attempts"] == []
    assert clone.told() == sorted(
        [("team_completed", name) for name, status in expected.items() if status == "completed"]
        + [("team_blocked", "dies"), ("team_blocked", "hangs"), ("team_escalation", "lies")]
    )


def test_two_clones_racing_start_each_task_once(clone, new_clone):
    names = [f"t{number}" for number in range(4)]
    for number, name in enumerate(names):
        clone.add(name, assigned_to=("coder", "writer")[number % 2])
    clone.publish()
    other = new_clone("second")
    rounds = [(one, one.start("team", "run")) for one in (clone, other)]
    for one, process in rounds:
        one.reply(process)
    assert sorted(clone.order()) == names
    assert set(statuses(clone, names).values()) == {"completed"}
    assert sorted(clone.told() + other.told()) == [("team_completed", name) for name in names]


def test_the_round_after_a_kill_ends_the_orphan_and_finishes_the_work(clone):
    clone.add("a", ["echo half > draft.md; touch $STAGE/working; exec sleep 600"])
    clone.add("b", depends_on="a")
    clone.publish()
    first = clone.start("team", "run")
    until((clone.stage / "working").exists)
    attempt = clone.card("a")["audit"][0]["attempt"]
    until(lambda: "child_pid" in clone.checkout().warden.get(attempt).links)
    assert clone.team("run")["ran"] is False
    first.kill()
    first.communicate()
    assert (clone.root / ROUND_LOCK).exists()
    clone.write("mine.md", "a person's, since the crash")

    clone.team("run")

    assert gone(int(clone.starts()[0][2]))
    assert clone.order() == ["a", "a", "b"]
    assert statuses(clone, "ab") == {"a": "completed", "b": "completed"}
    assert {"draft.md", "mine.md"} & set(clone.shared_files()) == {"draft.md"}
    assert clone.checkout().warden.get(attempt).status == "failed"


def test_an_agent_that_outlives_its_round_still_reports_and_its_worktree_is_removed(clone):
    clone.add("a", "exec >/dev/null 2>&1; await go; finish")
    clone.publish()
    first = clone.start("team", "run")
    until(clone.starts)
    first.kill()
    first.communicate()
    (clone.stage / "go").touch()
    until(lambda: gone(int(clone.starts()[0][2])))
    assert clone.team("run")["attempts"] == []
    assert clone.told() == [("team_completed", "a")]
    assert len(clone.git("worktree", "list").splitlines()) == 1


def test_work_that_aligns_with_a_baseline_does_not_start_before_it(clone):
    clone.add("gate", "exit 0", title="规模对齐", payload={"product": "P1"})
    clone.add("aligned", title="规模对齐", payload={"product": "P2"}, priority="P0")
    clone.publish()
    clone.team("run")
    assert clone.order() == ["gate"]


def test_a_stopped_round_ends_its_agent_and_gives_the_task_back(clone):
    clone.configure(max_attempts=1)
    clone.add("a", "exec sleep 600")
    clone.publish()
    process = clone.start("team", "run")
    until(clone.starts)
    process.send_signal(signal.SIGTERM)
    clone.reply(process, 130)
    assert gone(int(clone.starts()[0][2]))
    assert clone.shared_card("a")["status"] == "retry"
    assert not (clone.root / ROUND_LOCK).exists()


def test_an_agent_that_talks_forever_is_ended_at_the_time_limit(clone):
    clone.configure(max_attempts=1, time_limit=1)
    clone.add("a", "await never")
    clone.publish()
    clone.team("run")
    assert "time_limit" in clone.card("a")["result"]["error"]


@pytest.mark.parametrize("remote", [True, False])
def test_parallel_agents_get_a_worktree_each_and_one_task_at_a_time(new_clone, remote):
    clone = new_clone("first", remote=remote)
    clone.configure(max_parallel=3)
    clone.add("a", "touch $STAGE/a; await b; finish; touch $STAGE/a-over", priority="P0")
    clone.add("b", "touch $STAGE/b; await a; finish", assigned_to="writer")
    clone.add("c", "test -e $STAGE/a-over && finish", priority="P1")
    clone.add(
        "joint",
        "touch $STAGE/$TASKWARDEN_TEAM_AGENT; await coder; await writer; finish",
        assigned_to="coder+writer",
    )
    clone.publish()
    clone.team("run")
    assert sorted(clone.order()) == ["a", "b", "c", "joint", "joint"]
    assert len({start[3] for start in clone.starts()} - {str(clone.root)}) == 5
    assert {clone.card(name)["status"] for name in ("a", "b", "c", "joint")} == {"completed"}
    assert len(list(clone.root.glob("out-*.md"))) == 5
    assert len(clone.git("worktree", "list").splitlines()) == 1
    assert clone.git("status", "--porcelain") == ""


def test_unpushed_work_in_a_worktree_is_kept_for_review(clone):
    clone.add("a", f"echo precious > out.md; {MARK_COMPLETED}")
    clone.publish()
    clone.team("run")
    card, folder = clone.shared_card("a"), clone.starts()[0][3]
    assert card["status"] == "needs_review"
    assert folder in card["result"]["error"]
    assert os.path.exists(f"{folder}/out.md")


def test_each_way_of_claiming_too_much_goes_to_review(clone):
    commit = 'git add -A; git commit -qm "coder P1: $id"'
    clone.configure(
        check=["sh", "-c", 'test "$TASKWARDEN_TEAM_TASK" != unchecked || { echo 2 failed; exit 1; }']
    )
    clone.add(
        "by-hand",
        f"echo 1 > one.md; {MARK_COMPLETED}; {commit}; git push -q",
        priority=0,
        output_docs="one.md",
    )
    clone.add("no-output", output_docs=["missing.md"], priority=1)
    clone.add("unchecked", priority=2)
    clone.add("unpushed", f"echo 2 > two.md; {MARK_COMPLETED}; {commit}", priority=3)
    clone.add("uncommitted", f"echo 3 > three.md; {MARK_COMPLETED}", priority=4)
    clone.add("honest", priority=5)
    clone.publish()
    clone.team("run")
    assert statuses(clone, ["by-hand", "honest"]) == {"by-hand": "completed", "honest": "completed"}
    causes = {"no-output": "missing.md is missing", "unchecked": "2 failed", "unpushed": "not pushed"}
    for name, cause in (causes | {"uncommitted": "three.md"}).items():
        card = clone.shared_card(name)
        assert card["status"] == "needs_review"
        assert cause in card["result"]["error"]
    assert not {"two.md", "three.md"} & set(clone.shared_files())

    clone.team("accept", "unpushed")
    clone.team("answer", "uncommitted", "通过。")
    assert {"two.md", "three.md"} <= set(clone.shared_files())
    assert "missing.md is missing" in clone.team("accept", "no-output", code=1)["error"]
    assert clone.team("accept", "no-output", "--as-is")["result"] == "partial"
    assert [line.split("/")[-1][:9] for line in clone.git("worktree", "list").splitlines()[1:]] == [
        "unchecked"
    ]


def test_a_persons_work_is_never_committed_pushed_or_lost(clone, new_clone):
    clone.add("a")
    clone.add("edited")
    clone.write("staged.md", "1")
    clone.publish()
    other = new_clone("second")
    other.write("theirs.md", "theirs")
    other.publish()
    clone.write("local.md", "unpushed")
    clone.git("add", "local.md")
    clone.git("commit", "-qm", "Not ready")
    clone.write("staged.md", "2")
    clone.git("add", "staged.md")
    for name in ("staged.md", "README.md", "笔记 1.md"):
        clone.write(name, "mine")
    clone.change("edited", title="Half typed")
    before = clone.git("status", "--porcelain")

    summary = clone.team("run")

    assert clone.order() == ["a"]
    assert "uncommitted edits" in summary["held"][0]["reason"]
    assert clone.git("status", "--porcelain") == before
    assert (clone.git("show", ":staged.md"), clone.git("stash", "list")) == ("2", "")
    assert clone.git("log", "--format=%s", "origin/main..") == "Not ready"
    assert not {"local.md", "笔记 1.md"} & set(clone.shared_files())
    assert clone.shared_card("a")["status"] == "completed"
    assert (clone.root / "theirs.md").exists()


def test_a_pull_that_would_touch_uncommitted_work_stops_the_round_and_says_so_once(clone, new_clone):
    other = new_clone("second")
    other.write("README.md", "theirs")
    other.add("a")
    other.publish()
    clone.write("README.md", "mine")
    for _ in range(2):
        assert "README.md" in clone.team("run", code=1)["error"]
    assert (clone.root / "README.md").read_text() == "mine"
    assert (clone.order(), clone.told()) == ([], [("team_escalation", "team")])


def test_a_task_that_was_never_committed_runs_without_a_remote(new_clone):
    clone = new_clone("first", remote=False)
    clone.add("a")
    clone.add("broken").write_text("{")
    summary = clone.team("run")
    assert [row["status"] for row in summary["attempts"]] == ["completed"]
    assert clone.git("status", "--porcelain") == "?? .agent-coordination/tasks/task-broken.json"
    assert clone.told() == [("team_completed", "a"), ("team_escalation", "team")]


def test_a_long_limit_pauses_every_start_until_the_reset(clone):
    reset = int(time.time()) + 3000 | 1  # a whole minute would be taken for a rounded time
    event = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": reset}}
    clone.add("a", [f"echo '{json.dumps(event)}'; echo \"You've hit your limit\"; exit 1"])
    clone.add("b", assigned_to="writer")
    clone.publish()
    for _ in range(2):
        assert datetime.fromisoformat(clone.team("run")["paused_until"]).timestamp() == reset
    assert clone.order() == ["a"]
    assert datetime.fromisoformat(clone.card("a")["next_retry"]).timestamp() == reset
    clone.team("run", "--now")
    assert clone.order() == ["a", "b"]


def test_starts_are_spaced_and_only_scheduled_rounds_keep_the_round_gap(clone):
    clone.configure(start_gap=2)
    clone.add("a", "exit 0")
    clone.add("b", "exit 0")
    clone.publish()
    first, second = (row["attempt"] for row in clone.team("run", "--scheduled")["attempts"])
    warden = clone.checkout().warden
    assert warden.get(second).created_at - warden.get(first).created_at > 1.5

    clone.add("c", "exit 0")
    clone.add("d", "exit 0")
    clone.publish()
    assert clone.team("run", "--scheduled")["ran"] is False
    clone.team("run", "task-D")
    assert clone.order() == ["a", "b", "d"]


def test_a_declined_task_goes_to_an_agent_that_suits_it_or_to_a_person(clone):
    decline = 'taskwarden team decline "$id" --reason "not my field"'
    clone.write(".agent-coordination/agents/writer/IDENTITY.md", "# Writer\n\n能力：翻译、P3\n")
    clone.add("a", [decline], requires="翻译")
    clone.add("b", [decline], requires="welding")
    clone.add("c", assigned_to="stranger", command=["touch", "owned"])
    clone.publish()
    summary = clone.team("run")
    assert [start[:2] for start in clone.starts()] == [["a", "coder"], ["a", "writer"], ["b", "coder"]]
    held = {row["task_id"]: row["reason"] for row in summary["held"]}
    assert held["b"] == "declined by coder"
    assert "not under [team.agents]" in held["c"]
    assert clone.told() == [("team_completed", "a"), ("team_escalation", "b")]


def test_the_daemon_runs_a_round_on_its_schedule(clone):
    clone.configure(schedule="* * * * * *")
    clone.add("a")
    clone.publish()
    daemon = clone.start("watch")
    until(lambda: ("team_completed", "a") in clone.told())
    rounds = psutil.Process(daemon.pid).children()
    daemon.terminate()
    daemon.communicate()
    until(lambda: all(gone(one.pid) for one in rounds))
    assert clone.order() == ["a"]
