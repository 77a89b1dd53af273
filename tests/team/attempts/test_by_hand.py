"""Agents and people who edit the files themselves, and use git in their own way."""

import json
import shlex
import sys

import pytest

from taskwarden.core.errors import Refusal
from taskwarden.team.attempts.reconcile import reconcile
from taskwarden.team.commands import edits, reports
from taskwarden.team.layout import lay_out
from tests.support import gone, until
from tests.team.clone import actions

PUSH = 'git add -A; git commit -qm "coder P1: $id"; git push -q'
COMPLETE = "card.update(status='completed', result={'status': 'success', 'summary': 'by hand'})"


def rewrite(*statements):
    """A worker's line that changes its own task file, known to these statements as `card`."""
    opening = "import json, sys; card = json.load(open(sys.argv[1]))"
    script = "; ".join([opening, *statements, "json.dump(card, open(sys.argv[1], 'w'), indent=1)"])
    return shlex.join([sys.executable, "-S", "-c", script]) + " .agent-coordination/tasks/task-$id.json"


def sign(action):
    """Agents imitate the entries that they find."""
    return f"card['audit'].append(dict(card['audit'][0], action='{action}', attempt='mine'))"


def outcomes(clone):
    return {row["task_id"]: row["status"] for row in clone.team("run")["attempts"]}


def test_an_agents_own_audit_entries_neither_take_its_claim_nor_verify_its_work(clone):
    clone.add("claimed", f"{rewrite(sign('claimed'))}; finish")
    clone.add("accepted", f"{rewrite(sign('accepted'), COMPLETE)}; {PUSH}", output_docs="missing.md")
    clone.add("after", depends_on="accepted")
    clone.add("done", rewrite(sign("done")))
    clone.add("declined", rewrite(sign("declined"), "card['status'] = 'pending'"))
    clone.publish()
    expected = {"claimed": "completed", "accepted": "needs_review", "done": "needs_review"}
    assert outcomes(clone) == expected | {"declined": "pending"}
    assert "declined by coder" in json.dumps(clone.team("plan")["held"])


def test_a_verdict_copied_from_another_task_counts_for_nothing(clone):
    clone.add("a")
    clone.add("b", scheduled_at="2090-01-01")
    clone.add("c", depends_on="b")
    clone.publish()
    clone.team("run")
    clone.change("b", status="completed", deadline="明天", audit=clone.card("a")["audit"])
    clone.publish()
    assert reconcile(clone.checkout()).get("b").status == "needs_review"


def test_an_agent_that_overwrites_the_audit_is_still_judged(clone):
    wipe = "card['audit'] = ['started']"
    clone.configure(max_attempts=2)
    clone.add("dies", f"{rewrite(wipe)}; exit 1")
    clone.add("edits", f"{rewrite(wipe, COMPLETE)}; {PUSH}")
    clone.add("reports", f"{rewrite(wipe)}; finish")
    clone.publish()
    assert outcomes(clone) == {"dies": "blocked", "edits": "completed", "reports": "completed"}
    assert clone.order().count("dies") == 2


def test_an_agent_may_archive_its_own_task_but_not_lose_it(clone):
    folder = ".agent-coordination"
    archive = f"mv {folder}/tasks/task-$id.json {folder}/archive"
    clone.add("a", f"{rewrite(COMPLETE)}; {archive}; {PUSH}; date > {folder}/scratch/log")
    clone.add("b", f"rm {folder}/tasks/task-$id.json", depends_on="a")
    clone.publish()
    clone.team("run")
    assert clone.order() == ["a", "b"]
    assert clone.told() == [("team_completed", "a"), ("team_escalation", "b")]


def test_a_task_that_was_open_under_taskwarden_is_never_history(new_clone):
    clone = new_clone("first")
    clone.git("rm", "-q", ".agent-coordination/taskwarden.json")
    clone.add("found")
    clone.add("old", status="completed")
    lay_out(checkout := clone.checkout())
    edits.add(checkout, "added", {"title": "Added", "assigned_to": "coder"})
    for name in ("found", "added", "old"):
        clone.change(name, status="completed")
        clone.add(f"after-{name}", depends_on=name)
    assert clone.team("plan")["order"] == ["after-old"]


def test_an_agent_that_pulls_need_not_wait_for_a_round_to_be_verified(clone):
    clone.add("a")
    clone.add("b", depends_on="a")
    clone.publish()
    reports.take(checkout := clone.checkout(), "coder")
    reports.done(checkout, "a", "made it")
    assert clone.told() == [("team_completed", "a")]
    assert reports.take(checkout, "coder").id == "b"
    with pytest.raises(Refusal, match="in progress"):
        reports.take(checkout, "coder", "b")


def test_a_dispatched_agent_may_claim_what_it_holds(clone):
    clone.add("a", 'taskwarden team claim "$id" && finish')
    clone.publish()
    assert outcomes(clone) == {"a": "completed"}


def test_nothing_is_started_or_reported_on_a_persons_own_branch(clone):
    clone.configure(worktrees=False)
    clone.add("a", "git checkout -qb idea; git push -qu origin idea; finish")
    clone.add("b")
    clone.publish()
    for _ in range(2):
        assert "the team works on main" in clone.team("run", code=1)["error"]
    assert (clone.order(), clone.told()) == (["a"], [("team_escalation", "team")])
    assert clone.shared("rev-parse", "idea") == clone.shared("rev-parse", "main")


def test_a_report_gets_through_while_a_persons_draft_stops_the_pull(clone, new_clone):
    other = new_clone("second")
    upstream = f"cd {other.root}; git pull -q; echo theirs > README.md; {PUSH}"
    clone.add("a", f"({upstream}); finish")
    clone.publish()
    clone.write("README.md", "mine")
    assert "README.md" in clone.team("run", code=1)["error"]
    assert clone.shared_card("a")["status"] == "completed"
    assert (clone.root / "README.md").read_text() == "mine"

    clone.git("checkout", "README.md")
    clone.team("run")
    assert clone.order() == ["a"]
    assert actions(clone.shared_card("a")) == ["claimed", "done", "verified", "notified"]
    assert clone.git("rev-parse", "HEAD") == clone.shared("rev-parse", "main")


@pytest.mark.parametrize("cause", ["conflict", "remote"])
def test_work_that_cannot_be_pushed_goes_to_review(clone, new_clone, cause):
    clone.configure(worktrees=False)
    other = new_clone("second")
    trouble = {
        "conflict": f"(cd {other.root}; git pull -q; echo theirs > README.md; {PUSH})",
        "remote": f"mv {clone.remote} $STAGE/away",
    }
    clone.add("a", f"{trouble[cause]}; echo ours > README.md; finish")
    clone.publish()
    clone.team("run", code=1)
    assert clone.card("a")["status"] == "needs_review"
    assert clone.told() == [("team_escalation", "a"), ("team_escalation", "team")]
    assert (clone.root / "README.md").read_text() == "ours\n"


def test_a_result_that_lies_wholly_in_a_persons_draft_is_not_done(clone):
    clone.configure(worktrees=False)
    clone.add("a", 'echo more >> README.md; taskwarden team done "$id" --summary added')
    clone.publish()
    clone.write("README.md", "a draft\n")
    assert outcomes(clone) == {"a": "needs_review"}


def test_a_stand_in_takes_over_what_the_last_agent_left(clone):
    clone.configure({"coder": {}, "writer": {"capabilities": ["prose"]}})
    leave = 'echo half > out-a-writer.md; taskwarden team decline "$id" --reason "too hard"'
    clone.add("a", [leave], requires="prose", output_docs="out-a-writer.md")
    clone.publish()
    assert outcomes(clone) == {"a": "completed"}


@pytest.mark.parametrize("how", ["command", "edit"])
def test_a_task_that_another_clone_cancels_ends_its_agent(clone, new_clone, how):
    clone.add("a", "await never")
    clone.publish()
    process, other = clone.start("team", "run"), new_clone("second")
    until(clone.starts)
    if how == "command":
        edits.edit(other.checkout(), "a", {}, status="cancelled")
    else:
        other.git("pull", "-q")
        other.change("a", status="已取消")
        other.publish()
    (attempt,) = clone.reply(process)["attempts"]
    assert (attempt["status"], clone.told()) == ("cancelled", [])
    assert gone(int(clone.starts()[0][2]))


def test_an_agents_work_is_its_worktrees_wherever_it_reports_from_and_on_whichever_branch(clone):
    report = f'cd {clone.root}; taskwarden team done a --summary "made it"'
    mine = f"cd {clone.root}; echo draft > README.md; echo secret > .netrc; rm keep.md"
    clone.add("a", f"({mine}); git checkout -qb idea; date > own.md; {report}")
    clone.write("keep.md", "keep")
    clone.publish()
    assert outcomes(clone) == {"a": "completed"}
    assert {"own.md", "keep.md", ".netrc"} & set(clone.shared_files()) == {"own.md", "keep.md"}
    assert clone.shared("show", "main:README.md") == "A project"
    assert clone.git("status", "--porcelain").splitlines() == [" M README.md", " D keep.md", "?? .netrc"]


def test_an_unreadable_soul_stops_no_other_agent(clone):
    clone.write("agents/writer/SOUL.md", "")
    (clone.root / "agents/writer/SOUL.md").write_bytes("能力：翻译".encode("gbk"))
    clone.add("a")
    clone.add("unassigned", assigned_to=None)
    clone.add("prose", assigned_to="writer")
    clone.publish()
    summary = clone.team("run")
    assert clone.order() == ["a"]
    assert "save it as UTF-8" in json.dumps(summary["held"])
    assert clone.told() == [("team_completed", "a"), ("team_escalation", "team")]
