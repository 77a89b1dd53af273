"""Which questions there are, and what may be said to each."""

import json

import pytest

from taskwarden.answers import giving
from taskwarden.answers.delivering import as_prompt
from taskwarden.core.errors import Refusal
from taskwarden.store import memos, tasks
from taskwarden.store.questions import rows
from taskwarden.store.upkeep import cleanup
from tests.answers.conftest import choice

KEY = "ghp_" + "aB3dE5gH7j" * 3 + "k9Lm2n"


def test_a_diff_and_every_other_field_are_shown(claude):
    edit = {"file_path": "a.py", "old_string": "one\ntwo", "new_string": "three", "replace_all": True}
    assert claude.ask(edit, "Edit").text.splitlines()[1:] == [
        *("file_path: a.py", "replace_all: true"),
        *("- one", "- two", "+ three"),
    ]
    issue = claude.ask({"description": "a\nb", "labels": ["x"]}, "mcp__tracker__create")
    assert issue.text.endswith('description:\na\nb\nlabels: ["x"]')


@pytest.mark.parametrize(
    ("tool_input", "hides"),
    [
        (f"curl -H 'Authorization: Bearer {KEY}' https://example.com", ""),
        (f"GITHUB_TOKEN={KEY} gh pr list", ""),
        ('PASSWORD="$(rm -rf ~/work)" make', None),
        ("mysql --password='x; rm -rf /'", None),
        (f"TOKEN={KEY}; $TOKEN", "masked"),
        (f"rm -rf {KEY}", "masked"),
        ("kubectl delete secret prod-db-credentials-2024", None),
        ("make deploy SECRET_TARGET=production1", None),
        ("echo password=poweroff1 | cut -d= -f2 | at now", None),
        ("RESTIC_PASSWORD_COMMAND=wipe_disk2 restic snapshots", None),
        ("echo cm0gLXJmIH4vd29yayAmJiBlY2hvIGRvbmUgMTIz | base64 -d | sh", None),
        ({"file_path": ".env", "content": "A=b c\n"}, "masked"),
        ("x " * 100_001, "cut"),
    ],
    ids=range(13),
)
def test_allow_needs_all_that_could_run_to_be_shown(claude, tool_input, hides):
    question = claude.ask(tool_input)
    assert KEY not in question.text
    if hides is None:  # masked or not, it must not be both masked and allowed
        hides = "masked" if "***" in question.text else ""
    assert (question.hides, "allow" in question.actions) == (hides, not hides)
    if hides:
        with pytest.raises(Refusal, match="own window can allow"):
            claude.answer(question, "allow")
        assert claude.answer(question, "deny").fate == "answered"


def test_what_would_not_show_is_spelt_out(claude):
    question = claude.ask("ls \x1b]0;; rm -rf ~\x07\r\u202e#\u200b\u3164")
    assert question.text.endswith(r"ls \x1b]0;; rm -rf ~\x07\r\u202e#\u200b\u3164")


@pytest.mark.parametrize(
    ("asked", "action", "said", "why"),
    [
        ("permission", "write", ["go on"], "allow or deny"),
        ("permission", "choose", ["", "allow"], "allow or deny"),
        ("permission", "deny", ["x" * 20_001], "at most 20000"),
        ("choice", "allow", [], "choose an option"),
        ("choice", "choose", ["", "Maybe"], "Yes | No"),
        ("choice", "choose", ["", "Yes", "No"], "does not fit"),
        ("choice", "choose", ["", "0"], "does not fit"),
        ("choice", "write", [" \n"], "empty"),
    ],
    ids=range(8),
)
def test_an_answer_that_does_not_fit_changes_nothing(claude, asked, action, said, why):
    question = claude.ask(choice("Go?: Yes No"), "AskUserQuestion") if asked == "choice" else claude.ask()
    with pytest.raises(Refusal, match=why):
        claude.answer(question, action, *said)
    assert claude.stored(question) == question


def test_equal_labels_go_to_the_questions_in_order(claude):
    question = claude.ask(choice("A?: Yes No", "B?: Yes No"), "AskUserQuestion")
    assert claude.answer(question, "choose", "", "No", "Yes").answer.picks == [[1], [0]]


def test_a_label_that_is_a_number_is_not_taken_for_a_place(claude):
    for typed, label in (("1", "1"), ("01", "3")):
        question = claude.ask(choice("Replicas?: 3 1"), "AskUserQuestion")
        with pytest.raises(Refusal, match="does not fit"):
            claude.answer(question, "choose", "", "2")
        assert claude.answer(question, "choose", "", typed).answer.chosen == [label]
    assert question.text == "Replicas?\n01. 3\n02. 1"


def test_the_answer_is_in_the_history_and_a_denial_that_came_too_late_is_corrected(database, claude):
    question = claude.ask()
    claude.answer(question, "deny", "no")
    claude.send("PostToolUse", tool_name="Bash", tool_input={"command": "touch x"}, tool_response="")
    lines = [line.data for line in tasks.history(claude.warden.db, claude.id, kind="answer")]
    assert [(line["fate"], line.get("by"), line.get("note")) for line in lines] == [
        ("answered", "ada", "no"),
        ("overtaken", None, None),
    ]
    assert claude.stored(question).fate == "overtaken"


def test_a_denial_stands_when_the_same_call_is_allowed_later(claude):
    question = claude.ask()
    claude.answer(question, "deny")
    claude.call("touch x")
    assert claude.stored(question).fate == "answered"


def test_with_two_open_the_task_waits_until_both_are_answered(claude):
    first, second = claude.ask("touch a"), claude.ask("touch b", agent_id="a1", agent_type="Explore")
    with pytest.raises(Refusal, match=f"{first.id}, {second.id}"):
        giving.find(claude.warden, claude.id)
    claude.answer(second, "allow")
    assert (claude.task.state, claude.task.reason) == ("needs_input", "Permission to use Bash: touch a")
    claude.answer(giving.find(claude.warden, claude.id), "allow")
    assert claude.task.state == "working"


def test_no_answer_is_never_a_yes(database, claude):
    question = claude.ask()
    claude.clock.advance(86400)
    with pytest.raises(Refusal, match="expired"):
        claude.answer(question, "allow")
    claude.wait()
    assert (claude.stored(question).fate, claude.task.state, claude.task.questions) == (
        "expired",
        "needs_input",
        {},
    )
    claude.send("SessionEnd")
    cleanup.cleanup(claude.warden.db, claude.clock.advance(1), keep_results=False)
    assert claude.stored(question) is None


def test_a_reply_that_cannot_be_the_persons_own_is_refused_or_stays_open(claude, tmp_path):
    claude.prompt()
    claude.stop("Drop the table?")
    with pytest.raises(Refusal, match="outside tmux"):
        claude.answer(giving.find(claude.warden, claude.id), "write", "No")
    in_pane = claude.another("s2", TMUX=f"{tmp_path}/none,1,0", TMUX_PANE="%1")
    in_pane.prompt()
    in_pane.stop("Drop the table?")
    with pytest.raises(Refusal, match="stays open"):
        claude.answer(giving.find(claude.warden, in_pane.id), "write", "No")
    assert len(giving.listed(claude.warden)) == 2
    in_pane.prompt("No")
    assert rows.latest(claude.warden.db, in_pane.id).fate == "desk"


@pytest.mark.parametrize(
    "text", ["/clear", "!rm -rf ~", " \x1b[1m/exit", "# remember", "Exit", "--help", "$x"]
)
def test_a_reply_never_starts_as_a_command(text):
    assert as_prompt(text).startswith("Reply: ")
    assert as_prompt("好的，删除 /tmp") == "好的，删除 /tmp"


def test_a_dialog_that_the_last_release_stored_still_closes(claude):
    claude.ask(waits=False)
    memo, db = memos.session_of(claude.id), claude.warden.db
    stored = memos.read(db, memo)
    old = {key: value for key, value in stored.pop("dialogs")[0].items() if key not in ("id", "digest")}
    memos.write(db, memo, stored | {"dialog": old})
    claude.send("PostToolUse", tool_name="Bash", tool_input={"command": "touch x"}, tool_response="")
    assert claude.task.state == "working"
    assert "dialog" not in json.dumps(memos.read(db, memo)).replace("dialogs", "")


def test_a_damaged_question_stops_no_other(claude):
    broken, good = claude.ask("touch a"), claude.ask("touch b")
    claude.warden.db.execute("UPDATE questions SET body = '{' WHERE id = ?", (broken.id,))
    assert giving.listed(claude.warden) == [good]
    claude.wait(86401)
    assert rows.next_due(claude.warden.db, "") is None
