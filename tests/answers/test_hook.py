"""The installed hook that waits, as a real process, with the `answer` command."""

import json
import subprocess

import pytest

from taskwarden.answers import giving, presence
from taskwarden.core.errors import Refusal
from taskwarden.core.questions.question import Answer
from taskwarden.notify.chat import pairing
from tests.answers.conftest import choice
from tests.answers.hooked import decision
from tests.support import write_config

TOUCH = {"command": "touch x"}
KEY = "sk-ant-api03-" + "aB3dE5gH7j" * 4


def give(session, action, text="", *chosen):
    return giving.give(session.warden, session.waiting(), Answer(action, text, chosen, "ada", "terminal"))


def test_a_long_command_is_shown_whole_and_allowed_once(database, hooked, cli):
    session, command = hooked(), "psql <<END\n" + "SELECT 1;\n" * 900 + "DROP TABLE users;\nEND"
    hook = session.ask({"command": command, "description": "Look around"})
    session.waiting()
    [question] = cli("questions")["questions"]
    assert (question["task_id"], question["kind"], question["options"]) == (
        session.id,
        "permission",
        ["allow", "deny"],
    )
    assert question["text"] == f"Permission to use Bash\nIts reason: Look around\n{command}"
    assert cli("answer", question["id"][:6], "--allow")["action"] == "allow"
    assert decision(hook) == {"behavior": "allow"}
    assert "Allowed once by" in cli.refused("answer", session.id, "--deny")
    assert session.warden.get(session.id).state == "working"


def test_the_model_gets_a_secret_that_the_store_does_not(hooked, env):
    session = hooked()
    hook = session.ask(TOUCH)
    give(session, "deny", f"用这个 {KEY}")
    assert decision(hook) == {"behavior": "deny", "message": f"用这个 {KEY}"}
    assert KEY not in str(
        [session.warden.db.execute(f"SELECT * FROM {table}") for table in ("questions", "events")]
    )


def test_choices_and_plans_get_the_input_back(hooked):
    session, asked = hooked(), choice("Which?: SQLite Postgres", "Check?: lint unit", several=True)
    hook = session.ask(asked, "AskUserQuestion")
    give(session, "choose", "", "2", "unit", "LINT")
    answers = {"Which?": "Postgres", "Check?": "unit, lint"}
    assert decision(hook) == {"behavior": "allow", "updatedInput": asked | {"answers": answers}}
    hook = session.ask({"plan": "1. Do it"}, "ExitPlanMode")
    give(session, "allow")
    assert decision(hook) == {"behavior": "allow", "updatedInput": {"plan": "1. Do it"}}


def test_an_answer_to_a_repeated_request_goes_to_its_own_hook(hooked):
    session = hooked()
    first, stale = session.ask(TOUCH), session.waiting()
    session.send("PostToolUse", tool_name="Bash", tool_input=TOUCH, tool_response="")
    second = session.ask(TOUCH)
    assert decision(first) is None
    with pytest.raises(Refusal, match="at the computer"):
        giving.give(session.warden, stale, Answer("allow"))
    give(session, "deny")
    assert decision(second)["behavior"] == "deny"


@pytest.mark.parametrize(
    ("program", "more", "asker"),
    [
        ("codex", {}, {}),
        ("claude-code", {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}, {}),
        ("claude-code", {}, {"agent_id": "a"}),
    ],
)
def test_a_hook_that_would_hide_the_dialog_waits_only_while_away(hooked, program, more, asker):
    session = hooked(program, **more)
    assert decision(session.ask(TOUCH, **asker)) is None
    presence.away(session.warden)
    hook = session.ask({"command": "touch y"}, **asker)
    question = session.waiting()
    presence.back(session.warden)
    assert decision(hook) is None
    with pytest.raises(Refusal, match="own window"):
        giving.give(session.warden, question, Answer("allow"))


def test_a_headless_run_is_held_once_for_someone_paired_who_gives_no_sign(hooked, env):
    write_config(env, "hook_wait = 1")
    session, home = hooked(CLAUDE_CODE_ENTRYPOINT="sdk-cli"), env["TASKWARDEN_HOME"]
    pairing.redeem(home, pairing.new_code(home, 1), pairing.Person("telegram", "7", "", "", 2))
    hook = session.ask(TOUCH)
    assert session.waiting().holds
    assert decision(hook) is None
    assert decision(session.ask({"command": "touch y"})) is None
    assert [one.released_at > 0 for one in giving.listed(session.warden)] == [True, False]


def test_the_hook_leaves_with_a_killed_agent_and_with_a_broken_store(hooked, tmp_path):
    session = hooked()
    hook = session.ask(TOUCH)
    session.waiting()
    session.process.kill()
    assert (decision(hook), giving.listed(session.warden)) == (None, [])
    session.env["TASKWARDEN_HOME"] = str(tmp_path)
    (tmp_path / "taskwarden.db").write_text("not a database, and long enough to be looked at" * 9)
    assert decision(session.ask(TOUCH)) is None


def test_nothing_inside_a_watched_task_can_answer_or_pair(hooked, cli, env):
    session = hooked()
    session.ask(TOUCH)
    answer = f"taskwarden answer {session.waiting().id} --allow"
    bare = " ".join(f"{name}={env[name]}" for name in ("PATH", "TASKWARDEN_HOME"))
    done = cli.run(
        "run", "--id", "job", "--", "sh", "-c", f"env -i {bare} {answer}; setsid -w taskwarden pair"
    )
    assert ["task job" in json.loads(line)["error"] for line in done.stdout.splitlines()] == [True, True]
    orphan = subprocess.run(answer.split(), env=env | {"CLAUDE_CODE_SESSION_ID": "s1"}, capture_output=True)
    assert b"Only a person" in orphan.stdout
    assert len(giving.listed(session.warden)) == 1
