"""Answering the real Claude Code and Codex, as a person away from the desk would."""

import json
import os
import signal

import psutil
import pytest

from taskwarden.system.daemon_contact import holder_of
from tests.live import test_claude_code as claude_code
from tests.live import test_codex as codex_cli
from tests.live.test_claude_code import bash
from tests.live.watched import Watched

pytestmark = pytest.mark.live

FINISHED = {"text": "Finished."}
ESCALATED = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
REPLY = "保留这张表，先做备份。"
DATABASES = {
    "question": "Which database?",
    "header": "DB",
    "multiSelect": False,
    "options": [{"label": "SQLite", "description": "small"}, {"label": "Postgres", "description": "large"}],
}


@pytest.fixture
def claude(lab):
    lab.add_claude()
    return Watched(lab, "claude-code")


@pytest.fixture
def codex(lab):
    lab.add_codex()
    return Watched(lab, "codex")


def questions(lab):
    return Watched(lab).questions()


def asked(lab, kind, containing=""):
    return Watched(lab).asked(kind, containing)


def hooks(lab):
    return [p for p in lab._processes() if "--answer" in p.cmdline()]


def said_by_user(lab, text):
    """Whether the model got this as the whole of a text of the user's own."""
    for body in list(lab.model.requests):
        for message in body.get("messages") or body.get("input") or ():
            content = message.get("content") or ()
            parts = [content] if isinstance(content, str) else [part.get("text", "") for part in content]
            if message.get("role") == "user" and text in map(str.strip, parts):
                return True
    return False


@pytest.mark.short
def test_claude_is_allowed_denied_given_a_choice_and_a_reply(lab, claude):
    lab.model.scripts["job"] = [
        bash("touch allowed"),
        bash("touch denied"),
        {"tool": "AskUserQuestion", "input": {"questions": [DATABASES]}},
        {"text": "迁移写好了。要删除旧表吗？"},
    ]
    claude_code.terminal(lab)
    lab.taskwarden("answer", asked(lab, "permission", "touch allowed")["id"], "--allow")
    lab.taskwarden(
        "answer", asked(lab, "permission", "touch denied")["task_id"], "--deny", "--text", "use git mv"
    )
    choice = asked(lab, "choice")
    assert choice["options"] == ["SQLite", "Postgres"]
    lab.taskwarden("answer", choice["id"], "--choose", "postgres")
    lab.taskwarden("answer", asked(lab, "reply", "删除旧表")["id"], "--text", REPLY)
    lab.wait(lambda: said_by_user(lab, REPLY), "the reply")
    assert lab.model.heard("use git mv")
    assert lab.model.heard('"Which database?"="Postgres"')
    assert sorted(path.name for path in lab.project.iterdir()) == ["allowed"]
    claude.becomes("idle")
    assert (questions(lab), hooks(lab)) == ([], [])


def test_claude_has_its_plan_sent_back_and_then_approved(lab, claude):
    def plan(text):
        def step():
            prompt = json.dumps(lab.model.requests[-1])
            path = "/" + prompt.partition(".claude/plans/")[0].rpartition(" /")[2] + ".claude/plans/"
            path += prompt.partition(".claude/plans/")[2].partition(".md")[0] + ".md"
            return {"tool": "Write", "input": {"file_path": path, "content": text}}

        return [step, {"tool": "ExitPlanMode", "input": {}}]

    lab.model.scripts["job"] = [*plan("1. Drop it"), *plan("1. Back it up"), FINISHED]
    claude_code.terminal(lab, "--permission-mode", "plan")
    lab.taskwarden("answer", asked(lab, "plan", "Drop it")["id"], "--text", "先备份")
    lab.taskwarden("answer", asked(lab, "plan", "Back it up")["id"], "--allow")
    lab.wait(lambda: lab.model.heard("approved your plan"), "the approval")
    assert lab.model.heard("先备份")


def test_the_desk_says_no(lab, claude):
    lab.model.scripts["job"] = [bash("touch ran"), FINISHED]
    pane = claude_code.terminal(lab)
    question = asked(lab, "permission")
    pane.close("Do you want to proceed", "Escape")
    lab.wait(lambda: not hooks(lab) and not questions(lab), "the question's end")
    assert not lab.taskwarden("answer", question["id"], "--allow", check=False)["ok"]
    assert not (lab.project / "ran").exists()


@pytest.mark.parametrize("victim", ["agent", "daemon"])
def test_a_kill_while_claude_waits(lab, claude, victim):
    lab.model.scripts["job"] = [bash("touch ran"), FINISHED]
    claude_code.terminal(lab)
    question = asked(lab, "permission")
    daemon = lab.wait(lambda: holder_of(str(lab.home / ".taskwarden")), "the daemon")["pid"]
    os.kill(claude.stored().process.pid if victim == "agent" else daemon, signal.SIGKILL)
    answer = lab.taskwarden("answer", question["id"], "--allow", check=False)
    lab.wait(lambda: not hooks(lab), "the hook's end")
    if victim == "agent":
        assert "no longer waits" in answer["error"]
        claude.hears("failed")
    else:
        lab.wait((lab.project / "ran").exists, "the command")


def test_two_dialogs_at_once_each_take_their_own_answer(lab, claude):
    for name in "ab":
        (lab.root / name).write_text(f"content of {name}")
    first, second = ({"tool": "Read", "input": {"file_path": str(lab.root / name)}} for name in "ab")
    lab.model.scripts["job"] = [first | {"beside": second}, FINISHED]
    claude_code.terminal(lab)
    lab.taskwarden("answer", asked(lab, "permission", f"{lab.root}/a")["id"], "--deny")
    lab.taskwarden("answer", asked(lab, "permission", f"{lab.root}/b")["id"], "--allow")
    claude.becomes("idle")
    assert (lab.model.heard("content of a"), lab.model.heard("content of b")) == (False, True)


@pytest.mark.parametrize("away", [False, True])
def test_a_background_subagent_is_held_only_for_someone_away(lab, claude, away):
    lab.model.scripts |= {
        "job": [claude_code.delegate("kid"), FINISHED],
        "kid": [bash("touch ran"), FINISHED],
    }
    if away:
        lab.taskwarden("away")
    pane = claude_code.terminal(lab)
    if away:
        assert "touch ran" in claude.hears("needs_input")
        lab.taskwarden("answer", asked(lab, "permission")["id"], "--allow")
    else:
        pane.close("Do you want to proceed")
    lab.wait((lab.project / "ran").exists, "the command")


def test_headless_claude_waits_only_while_away_and_is_resumed_by_a_reply(lab, claude):
    lab.model.scripts["job"] = [bash("touch ran"), {"text": "Shall I push it?"}]
    command = ("claude", "-p", "Do it @@job", "--permission-mode", "default")
    lab.run(*command)
    assert not (lab.project / "ran").exists()
    lab.taskwarden("away")
    agent = lab.start(*command)
    permission = asked(lab, "permission")
    lab.taskwarden("answer", permission["id"], "--allow")
    assert (agent.wait(60), (lab.project / "ran").exists()) == (0, True)
    assert "Shall I push it?" in claude.hears("finished")
    lab.taskwarden("answer", permission["task_id"], "--text", REPLY)
    lab.wait(lambda: said_by_user(lab, REPLY), "the reply")


def test_a_quick_headless_run_is_resumed_with_its_own_rights(lab, claude):
    lab.model.scripts["job"] = [{"text": "Shall I?"}]
    lab.run("claude", "-p", "Do it @@job", "--disallowedTools", "Write", env={"TASKWARDEN_AUTOSTART": "0"})
    lab.taskwarden("answer", asked(lab, "reply")["id"], "--text", REPLY)
    lab.wait(lambda: said_by_user(lab, REPLY), "the reply")
    assert "Write" not in [tool["name"] for tool in lab.model.requests[-1]["tools"]]


def test_an_agent_cannot_answer(lab, claude):
    lab.model.scripts["job"] = [
        bash("env -i HOME=$HOME $(which taskwarden) pair; taskwarden answer x --allow"),
        FINISHED,
    ]
    lab.run("claude", "-p", "Do it @@job", "--allowedTools", "Bash")
    assert json.dumps(lab.model.requests[-1]).count("Only a person may do this") == 2


def test_codex_is_answered_while_away_and_shows_its_dialog_once_back(lab, codex):
    steps = [codex_cli.shell(f"touch {name}", **ESCALATED) for name in ("allowed", "denied", "at-the-desk")]
    lab.model.scripts["job"] = [*steps, {"text": "要删除旧表吗？"}]
    lab.taskwarden("away")
    pane = codex_cli.terminal(lab, "--no-daemon")
    first = asked(lab, "permission", "touch allowed")
    assert "May I?" in first["text"]
    pane.wait_for("Running hook")
    lab.taskwarden("answer", first["id"], "--allow")
    lab.taskwarden("answer", asked(lab, "permission", "touch denied")["id"], "--deny", "--text", "use git mv")
    asked(lab, "permission", "at-the-desk")
    lab.taskwarden("back")
    pane.wait_for("Yes, proceed")
    assert "own window" in lab.taskwarden("answer", first["task_id"], "--allow", check=False)["error"]
    pane.press("Enter")
    lab.taskwarden("answer", asked(lab, "reply")["id"], "--text", REPLY)
    lab.wait(lambda: said_by_user(lab, REPLY), "the reply")
    assert lab.model.heard("use git mv")
    assert sorted(path.name for path in lab.project.glob("[!.]*")) == ["allowed", "at-the-desk"]


@pytest.mark.parametrize("how", ["Esc", "kill", "daemon killed"])
def test_codex_is_disturbed_while_it_waits(lab, codex, how):
    lab.model.scripts["job"] = [codex_cli.shell("touch ran", **ESCALATED), FINISHED]
    lab.taskwarden("away")
    pane = codex_cli.terminal(lab)
    question = asked(lab, "permission")
    if how == "daemon killed":
        os.kill(lab.wait(lambda: holder_of(str(lab.home / ".taskwarden")), "it")["pid"], signal.SIGKILL)
        lab.taskwarden("answer", question["id"], "--allow")
        lab.wait((lab.project / "ran").exists, "the command")
        return
    pane.press("Escape") if how == "Esc" else psutil.Process(codex.stored().process.pid).kill()
    lab.wait(lambda: not hooks(lab) and not questions(lab), "the question's end")
    assert not lab.taskwarden("answer", question["id"], "--allow", check=False)["ok"]


def test_headless_codex_waits_for_a_bounded_time(lab, codex):
    lab.configure("hook_wait = 3")
    lab.model.scripts["job"] = [codex_cli.shell("touch ran", **ESCALATED), FINISHED]
    lab.taskwarden("away")
    lab.run(*codex_cli.HEADLESS, check=False)
    assert not (lab.project / "ran").exists()
    assert [q for q in questions(lab) if q["kind"] == "permission"] == []
