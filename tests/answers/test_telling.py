"""When a person hears of a dialog or of a turn's end."""

import os
import pty
import subprocess
import time

import pytest

from taskwarden.answers import giving, presence, steering
from taskwarden.config.settings import Settings
from taskwarden.system import idle
from tests.answers.conftest import Asker
from tests.notify.conftest import notifier as notifier
from tests.notify.conftest import program as program
from tests.support import Receiver, alerts, until, write_config


def told_after(session, limit=400):
    """The seconds until the next alert."""
    known = len(session.heard)
    return next((n for n in range(5, limit, 5) if session.wait(5) or len(session.heard) > known), None)


def test_presence_delays_a_message_by_five_minutes_at_most(claude):
    claude.prompt()
    claude.ask("touch a")
    assert told_after(claude) in (295, 300)
    claude.answer(giving.find(claude.warden, claude.id), "allow")
    claude.work(600)
    claude.ask("touch b")
    assert told_after(claude) in (30, 35)


def test_away_sends_what_was_put_off_until_it_runs_out(claude):
    claude.prompt()
    claude.ask()
    claude.wait(60)
    presence.away(claude.warden, 100)
    assert told_after(claude) == 5
    claude.wait(100)
    claude.prompt("Next")
    claude.ask()
    assert told_after(claude) > 200


def test_a_prompt_long_after_away_is_the_return(claude):
    presence.away(claude.warden)
    for seconds, away in ((60, True), (600, False)):
        claude.clock.advance(seconds)
        claude.prompt()
        assert presence.read(claude.warden).said_away(claude.clock()) == away


@pytest.mark.parametrize("away", [False, True])
def test_a_delay_that_the_user_has_set_is_kept(claude, env, away):
    write_config(env, "input_delay = '88s'")
    claude.warden.settings = Settings(env)
    presence.away(claude.warden, 1000 * away)
    claude.prompt()
    claude.ask()
    assert told_after(claude) == 90


@pytest.mark.parametrize(
    ("seconds", "reply", "told", "listed"),
    [(0, "PR is open.", False, 0), (180, "PR is open.", True, 0), (0, "Should I drop the table?", True, 1)],
)
def test_a_turn_is_told_if_it_was_long_or_asks(claude, seconds, reply, told, listed):
    claude.prompt()
    claude.work(seconds)
    claude.stop(reply)
    claude.wait(300)
    assert [(alert["type"], alert["detail"]) for alert in claude.alerts] == [("finished", reply)] * told
    assert (len(giving.listed(claude.warden)), claude.task.state) == (listed, "idle")
    claude.wait(1000)
    assert len(claude.heard) == told + listed


@pytest.mark.parametrize("then", ["prompt", "exit", "esc", "subagent"])
def test_a_turn_that_someone_has_looked_at_or_that_goes_on_is_not_told(claude, then):
    claude.prompt()
    claude.work(240)
    if then == "esc":
        claude.send("Interrupt")
    else:
        claude.stop(work=[{"id": "a", "type": "workflow", "status": "running"}] * (then == "subagent"))
    if then in ("prompt", "exit"):
        claude.send("UserPromptSubmit" if then == "prompt" else "SessionEnd", prompt="Thanks")
    claude.wait(296)
    assert claude.heard == []


def test_work_in_the_background_counts_towards_the_turn_that_reports_it(claude):
    claude.prompt()
    claude.stop("Started.", [{"id": "b", "type": "shell", "status": "running", "command": "make"}])
    claude.wait(1200)
    claude.prompt("<task-notification><task-id>b</task-id><status>completed</status>")
    claude.stop("It builds.")
    claude.wait(31)
    assert [(alert["type"], alert["detail"]) for alert in claude.alerts] == [("finished", "It builds.")]


@pytest.mark.parametrize(("reply", "told"), [("Done.", []), ("要删除吗？", ["finished"])])
def test_a_headless_turn_is_told_only_if_it_was_long_and_asks(claude, reply, told):
    session = Asker(claude.warden, claude.clock, "claude-code", CLAUDE_CODE_ENTRYPOINT="sdk-cli")
    session.prompt()
    session.work(240)
    session.stop(reply)
    session.send("SessionEnd")
    assert (session.task.status, session.heard, len(giving.listed(claude.warden))) == (
        "completed",
        told,
        len(told),
    )


def test_one_reminder_and_then_the_fallback(notifier, clock):
    with Receiver() as first, Receiver() as spare:
        notifier.configure(
            '[notify]\nfallback = ["wecom"]',
            f'[notify.webhook]\nurl = "{first.url}"',
            f'[notify.wecom]\nurl = "{spare.url}"',
        )
        session = Asker(notifier.warden, clock, "claude-code", TMUX_PANE="%3")
        session.prompt("Set it up")
        session.prompt("Now migrate")
        question = session.ask("true " * 200 + "DROP TABLE users")
        for seconds in (300, 900, 900, 900, 900):
            session.wait(seconds)
            notifier.deliver()
        titles = [body["text"].partition("\n")[0] for body in first.bodies]
        assert titles == [
            f"[taskwarden] {lead}Task needs your input: Now migrate" for lead in ("", "Reminder: ")
        ]
        assert {body["question_id"] for body in first.bodies} == {question.id}
        for part in (
            "DROP TABLE users",
            "Where: work · ",
            " · pane %3",
            f"taskwarden answer {question.handle} --allow",
        ):
            assert part in first.bodies[0]["text"]
        assert "Nobody has answered" in spare.attempts[0]["text"]["content"]
        first.shutdown(), spare.shutdown()


def test_a_muted_task_still_writes_signals_and_is_told_when_the_mute_ends(database, claude):
    claude.prompt()
    claude.send("SubagentStart", agent_id="a1", agent_type="Explore")
    steering.mute(claude.warden, claude.id, 3600, "ada")
    claude.wait(301)
    assert (claude.heard, {alert["type"] for alert in alerts(claude.warden, "signal")}) == ([], {"stale"})
    claude.ask()
    claude.wait(3000)
    assert claude.heard == []
    claude.wait(300)
    assert claude.heard == ["needs_input"]


def test_the_branch_follows_the_checkout(claude, tmp_path):
    def git(*words):
        subprocess.run(
            ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words], check=True, cwd=tmp_path
        )

    git("init", "-q", "-b", "main", "商店")
    git("-C", "商店", "commit", "-q", "--allow-empty", "-m", "start")
    git("-C", "商店", "worktree", "add", "-q", "-b", "fix/login", "../other")
    claude.prompt(cwd=str(tmp_path / "商店/src"))
    assert claude.task.place == (
        place := {"project": "商店", "branch": "main", "checkout": str(tmp_path / "商店")}
    )
    claude.stop(cwd=str(tmp_path / "other"))
    assert claude.task.place == place | {"branch": "fix/login"}


def test_a_key_in_tmux_is_a_sign_of_the_person(claude, clock, tmp_path, env):
    tmux, clock.now = ["tmux", "-S", str(tmp_path / "s"), "-f", "/dev/null"], time.time()
    subprocess.run([*tmux, "new-session", "-d", "cat"], check=True)
    master, terminal = pty.openpty()
    try:
        session = Asker(claude.warden, clock, "claude-code", TMUX=f"{tmp_path}/s,1,0", TMUX_PANE="%0")
        session.ask()
        assert (presence.poll(claude.warden), presence.read(claude.warden).seen_at) == (5, 0)
        client = subprocess.Popen(
            [*tmux, "attach"], stdin=terminal, stdout=terminal, env=env | {"TERM": "xterm"}
        )
        until(lambda: presence.poll(claude.warden) and presence.read(claude.warden).seen_at)
        session.wait(200)
        assert session.heard == []
    finally:
        subprocess.run([*tmux, "kill-server"], check=True)
        os.close(master), os.close(terminal)
    client.wait()


@pytest.mark.parametrize(
    ("platform", "name", "says", "variables"),
    [
        ("darwin", "ioreg", '  | "HIDIdleTime" = 4500000000', {}),
        ("linux", "xprintidle", "4500", {"DISPLAY": ":0"}),
        (
            "linux",
            "gdbus",
            "(uint64 4500,)",
            {"XDG_CURRENT_DESKTOP": "ubuntu:GNOME", "DBUS_SESSION_BUS_ADDRESS": "x"},
        ),
    ],
)
def test_the_desktops_idle_time(program, tmp_path, platform, name, says, variables):
    env = {"PATH": str(tmp_path / "bin"), **variables}
    assert idle.desktop_idle(env, platform) is None
    program(name, f"echo '{says}'")
    assert idle.desktop_idle(env, platform) == 4.5
