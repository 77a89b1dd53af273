import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.core.errors import Refusal
from taskwarden.team.attempts.reconcile import reconcile
from taskwarden.team.commands import edits, reports
from taskwarden.team.git.leaks import holds_secret
from taskwarden.team.layout import note_history
from tests.team.clone import actions

KEY = "sk-ant-" + "a1B2" * 8


@pytest.fixture
def checkout(clone):
    """With task `a` claimed by an agent that pulls its work."""
    clone.add("a", payload={"product": "P1"})
    clone.add("b", depends_on="a")
    clone.publish()
    reports.take(checkout := clone.checkout(), "coder")
    return checkout


def test_an_agent_pulls_does_and_reports_its_work(clone, new_clone):
    clone.add("later", priority="P2")
    clone.add("first", priority="P0", payload={"product": "P1"})
    clone.publish()
    agent = new_clone("agent")
    claimed = agent.team("claim", "--agent", "Coder")
    assert claimed["task_id"] == "first"
    assert "taskwarden team done first" in claimed["prompt"]
    assert "busy with first" in clone.team("claim", "later", "--agent", "coder", code=1)["error"]
    clone.git("pull", "-q")
    clone.write("meanwhile.md", "1")
    clone.publish()

    agent.write("报告.md", "结论")
    (agent.root / "README.md").unlink()
    assert (
        agent.team("done", "task-first", "--summary", "写完报告", "--output", "报告.md")["status"]
        == "completed"
    )

    assert {"报告.md", "meanwhile.md", "README.md"} & set(clone.shared_files()) == {"报告.md", "meanwhile.md"}
    assert clone.shared("log", "--format=%s", "--", "报告.md") == "coder P1: 写完报告"
    assert clone.shared("rev-list", "--merges", "main") == ""
    assert [row["status"] for row in agent.reply(agent.start("list"))["tasks"]] == ["completed"]
    reconcile(clone.checkout())
    assert actions(clone.card("first")) == ["claimed", "done", "verified", "notified"]


@pytest.mark.parametrize(
    ("task", "agent", "env", "message"),
    [
        ("b", "", {}, "has not been started"),
        ("a", "writer", {}, "not the executor"),
        ("a", "side-research", {}, "not the executor"),
        ("a", "", {"TASKWARDEN_TEAM_TASK": "b"}, "cannot report for a"),
        ("a", "coder", {"TASKWARDEN_TEAM_TASK": "a", "TASKWARDEN_TASK": "older"}, "no longer held"),
        ("nope", "", {}, "not found"),
    ],
)
def test_only_the_executor_may_report(clone, checkout, task, agent, env, message):
    with pytest.raises(Refusal, match=message):
        reports.done(clone.checkout(**env), task, "did it", agent=agent)
    assert clone.card("a")["status"] == "in_progress"


def test_a_change_that_holds_a_secret_is_refused_whether_committed_or_not(clone, checkout):
    before = clone.shared("rev-parse", "main")
    clone.write("配置.env", f"KEY={KEY}\n")
    with pytest.raises(Refusal, match=r"配置\.env holds a secret") as refusal:
        reports.done(checkout, "a", "configured")
    assert KEY not in str(refusal.value)
    assert clone.git("rev-parse", "HEAD") == before
    clone.git("add", "-A")
    clone.git("commit", "-qm", "Configure")
    clone.write("配置.env", "KEY=\n")
    with pytest.raises(Refusal, match="rewrite commit"):
        reports.done(checkout, "a", "configured")
    assert clone.shared("rev-parse", "main") == before

    clone.git("commit", "-qa", "--amend", "--no-edit")
    reports.done(checkout, "a", f"set {KEY}")
    assert KEY not in clone.shared("log", "-p", "main")


@pytest.mark.parametrize("place", ["undiffed", "utf-16", "message"])
def test_a_secret_is_found_where_a_plain_diff_does_not_show_it(clone, checkout, place):
    clone.write(".gitattributes", "*.ipynb -diff\n")
    if place == "message":
        clone.git("add", "-A")
        clone.git("commit", "-qm", f"Use {KEY}")
    else:
        name, encoding = ("a.env", place) if place == "utf-16" else ("a.ipynb", "utf-8")
        (clone.root / name).write_text(f"one\nuse {KEY}\n", encoding=encoding)
    with pytest.raises(Refusal, match="holds a secret"):
        reports.done(checkout, "a", "configured")


def test_a_persons_work_that_the_agent_commits_is_not_pushed(clone):
    clone.configure(worktrees=False)
    clone.add("a", 'date > own.md; git add -A; git commit -qm "coder P1: all"; finish')
    clone.add("b", depends_on="a")
    clone.publish()
    clone.write("private.md", "mine")
    clone.write("README.md", "half an edit")
    clone.team("run")
    assert [clone.shared_card(name)["status"] for name in "ab"] == ["completed"] * 2
    assert {"own.md", "private.md"} & set(clone.shared_files()) == {"own.md"}
    assert clone.shared("show", "main:README.md") == "A project"
    assert [(clone.root / name).read_text() for name in ("private.md", "README.md")] == [
        "mine",
        "half an edit",
    ]
    assert "README.md, private.md" in clone.card("a")["audit"][-1]["note"]


def test_archiving_an_open_task_as_completed_releases_nothing(clone):
    clone.add("a", assigned_to="nobody")
    clone.add("b", depends_on="a")
    clone.publish()
    reconcile(clone.checkout())
    clone.change("a", status="completed")
    clone.git("mv", ".agent-coordination/tasks/task-a.json", ".agent-coordination/archive/")
    clone.publish()
    assert clone.team("run")["attempts"] == []
    assert clone.card("a", "archive")["status"] == "needs_review"
    clone.team("accept", "a")
    assert [attempt["task_id"] for attempt in clone.team("run")["attempts"]] == ["b"]


def test_a_rate_limit_is_one_notice_with_its_reset(clone, webhook):
    clone.add("a", "echo 'API Error: 429, retry after 2h'; exit 1")
    clone.publish()
    assert clone.team("run", TASKWARDEN_WEBHOOK_URL=webhook.url)["paused_until"]
    assert webhook.types() == ["rate_limited"]
    assert "Expected back" in webhook.bodies[0]["text"]


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        (f"see {KEY}", True),
        ("AKIA" + "IOSFODNN7EXAMPLE", True),
        ('password = "hunter2000"', True),
        ("DB_PASSWORD=s3cr3tpw", True),
        ("postgres://app:s3cr3tpw@db/x", True),
        ("密码：Abc12345", True),
        ("-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEowIBAAKCAQEAxxxx\n", True),
        ("token = read_token()", False),
        ("password: str = ''", False),
        ("self.token = args.token2", False),
        ('api_key = os.environ["KEY"]', False),
        ("API_KEY=your-key-here-123", False),
        ("**Password:** required", False),
        ("max_token = 1000000", False),
        ("postgres://user:password@host/db", False),
        ("密码：请向负责人索取", False),
    ],
)
def test_a_credential_is_told_from_code_that_names_one(text, secret):
    assert holds_secret(text) is secret


RANDOM = "Zq8xV2mN4bT6yK1wR9pL3dF7"


@pytest.mark.parametrize(
    ("path", "text", "secret"),
    [
        ("init.sql", "ALTER USER app IDENTIFIED BY 'Tr0ub4dor';", True),
        ("pom.xml", "<password>Tr0ub4dor</password>", True),
        ("deploy.yaml", "- name: DB_PASSWORD\n  value: Tr0ub4dor", True),
        ("run.sh", f"DB_PASSWORD=p({RANDOM}", True),
        ("notes.md", "数据库密码是Tr0ub4dor，请保存", True),
        ("app.py", "PASSWORD = '20240117'", True),
        (".env", f"STRIPE={RANDOM}", True),
        ("yarn.lock", f"resolved https://bob:{RANDOM}@registry.invalid/a.tgz", True),
        ("tests/test_api.py", f"key = '{KEY}'", True),
        ("package-lock.json", f'"js-tokens": "4.0.0-rc1", "integrity": "sha512-{RANDOM}=="', False),
        ("go.sum", f"example.com/token v1.2.0 h1:{RANDOM}=", False),
        ("app.py", f"FOLDER = '{RANDOM}'", False),
        ("app.py", "MAX_KEY = 16777216", False),
        ("app.js", "const STORAGE_KEY = 'app-settings-v2'", False),
        ("app.js", "exports.Md5Password = AuthMD5Password;", False),
        ("tests/test_login.py", "login(user='bob', password='hunter2000')", False),
        ("src/login.test.ts", "const token = 'test-a1b2c3d4e5f6a7b8c9'", False),
        (".env.example", "API_KEY=your-key-1", False),
    ],
)
def test_the_file_counts_in_what_is_a_credential(path, text, secret):
    assert holds_secret(text, path) is secret


@given(st.lists(st.sampled_from(["token", "=", ": ", '"', "*", " ", "\n", "abc", "://", "@", "密码"])))
def test_a_key_is_found_after_any_text(pieces):
    assert holds_secret(f"{''.join(pieces)}\n{KEY}")


def test_work_that_cannot_be_pushed_is_not_done_until_it_is(clone, checkout):
    hook = clone.remote / "hooks" / "pre-receive"
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    clone.write("out.md", "1")
    with pytest.raises(Refusal, match="not pushed"):
        reports.done(checkout, "a", "made it")
    hook.unlink()
    reports.done(checkout, "a", "made it")
    reconcile(checkout)
    assert "out.md" in clone.shared_files()
    assert actions(clone.shared_card("a"))[-2:] == ["verified", "notified"]
    assert clone.git("rev-parse", "HEAD") == clone.shared("rev-parse", "main")


def test_a_conflict_is_never_forced_and_goes_to_review(clone, checkout, new_clone):
    other = new_clone("second")
    other.write("README.md", "theirs")
    other.publish()
    clone.write("README.md", "ours")
    with pytest.raises(Refusal, match=r"conflict with the remote in README\.md"):
        reports.done(checkout, "a", "rewrote it")
    assert clone.shared("show", "main:README.md") == "theirs"
    assert (clone.root / "README.md").read_text() == "ours"


def test_a_file_that_held_a_persons_draft_is_left_out_of_the_agents_commit(clone):
    clone.add("a", output_docs="README.md")
    clone.publish()
    clone.write("README.md", "a person's draft")
    reports.take(checkout := clone.checkout(), "coder", "a")
    clone.write("README.md", "a person's draft, and the agent's line")
    assert reports.done(checkout, "a", "wrote")[1] == ["README.md"]
    reconcile(checkout)
    assert clone.shared("show", "main:README.md") == "A project"
    assert clone.card("a")["status"] == "needs_review"


def test_history_is_accepted_but_a_later_completion_needs_an_executor(clone):
    clone.add("old", status="completed")
    for name in ("early", "bulk1", "bulk2", "signed", "empty"):
        clone.add(name)
    clone.add("next", depends_on=["old", "early"])
    clone.publish()
    clone.change("early", status="completed")
    clone.publish()
    note_history(checkout := clone.checkout())
    signature = {"status": "completed", "audit": [{"actor": "coder", "event": "finished"}]}
    clone.change("bulk1", **signature)
    clone.change("bulk2", **signature)
    clone.add("born", status="completed")
    clone.publish("coder P1: everything")
    clone.change("empty", **signature)
    clone.publish("coder P1: nothing")
    clone.change("signed", **signature)
    clone.write("thing.md", "made")
    clone.publish("coder P1: one thing")

    board = reconcile(checkout)

    doubted = {card.id for card in board.cards.values() if card.status == "needs_review"}
    assert doubted == {"early", "bulk1", "bulk2", "born", "empty"}
    assert "neither work nor a summary" in clone.card("empty")["result"]["error"]
    assert "no executor" in clone.card("early")["result"]["error"]
    assert "audit" not in clone.card("old")
    assert clone.team("plan")["order"] == []
    assert "for a person" in clone.team("accept", "early", code=1, TASKWARDEN_TEAM_TASK="next")["error"]
    clone.team("accept", "early")
    assert clone.team("plan")["order"] == ["next"]
    assert not (clone.root / "open-questions/task-early.md").exists()


def test_a_joint_task_needs_both_reports(clone):
    clone.add("a", assigned_to="coder+writer")
    clone.add("b", assigned_to="writer", priority="P3")
    clone.publish()
    reports.take(checkout := clone.checkout(), "coder")
    assert reports.done(checkout, "a", "code", agent="coder")[0].status == "in_progress"
    with pytest.raises(Refusal, match="writer is busy with a"):
        reports.take(checkout, "writer", "b")
    reports.take(checkout, "writer")
    card, _ = reports.done(checkout, "a", "half the prose", agent="writer", outcome="partial")
    assert (card.status, card.result["status"]) == ("completed", "partial")


def test_a_claim_runs_out_unless_it_is_renewed(clone, checkout):
    reports.renew(clone.checkout(ahead=4 * 3600), "coder", "a")
    assert reconcile(clone.checkout(ahead=6 * 3600)).get("a").status == "in_progress"
    assert reconcile(clone.checkout(ahead=10 * 3600)).get("a").status == "retry"


def test_a_rewrite_keeps_unknown_keys_their_order_and_chinese(clone):
    typed = '\ufeff{"备注": "保留", "Status": "Pending",\r\n"assigned_to": "coder", "x": {"b": 1, "a": [2]}}'
    clone.write(".agent-coordination/tasks/task-a.json", typed)
    clone.publish()
    reports.take(clone.checkout(), "coder")
    text = (clone.root / ".agent-coordination/tasks/task-a.json").read_text()
    assert '"备注": "保留"' in text
    assert list(json.loads(text)) == ["备注", "Status", "assigned_to", "x", "updated_at", "audit"]
    assert list(json.loads(text)["x"].items()) == [("b", 1), ("a", [2])]


def test_an_edit_made_during_the_push_is_kept_and_not_committed(clone, checkout):
    path = clone.root / ".agent-coordination/tasks/task-b.json"
    (clone.stage / "edited").write_text(json.dumps(clone.card("b") | {"title": "Typed meanwhile"}))
    hook = clone.remote / "hooks" / "post-receive"
    hook.write_text(f"#!/bin/sh\ncp {clone.stage}/edited {path}\n")
    hook.chmod(0o755)
    edits.edit(checkout, "b", {"priority": "P0"})
    assert (clone.card("b")["title"], clone.card("b")["priority"]) == ("Typed meanwhile", "P0")
    assert (clone.shared_card("b")["title"], clone.shared_card("b")["priority"]) == ("Job b", "P0")


def test_a_change_made_offline_goes_out_later_but_nothing_is_claimed_offline(clone, new_clone):
    other = new_clone("second")
    away = clone.remote.rename(clone.stage / "away")
    edits.add(checkout := clone.checkout(), "a", {"title": "Offline", "assigned_to": "coder"})
    with pytest.raises(Refusal, match="Cannot reach origin"):
        reports.take(checkout, "coder")
    away.rename(clone.remote)
    other.write("meanwhile.md", "1")
    other.publish()
    checkout.committer.sync()
    assert clone.shared_card("a")["title"] == "Offline"
    assert clone.git("rev-parse", "HEAD") == clone.shared("rev-parse", "main")


def test_a_team_may_live_in_a_folder_of_a_larger_repository(clone):
    (clone.root / "export team").mkdir()
    clone.team("-C", "export team", "init")
    clone.publish()
    clone.team("-C", "export team", "add", "Sell", "--assign", "coder", "--output", "out-001-coder.md")
    clone.configure(worktrees=True)
    assert clone.team("-C", "export team", "run")["attempts"][0]["status"] == "completed"
    assert "export team/out-001-coder.md" in clone.shared_files()
