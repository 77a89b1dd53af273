"""Loops across turns, what a session waits for between them, and how a headless one ends."""

import socket
import sys
import time

import psutil
import pytest

from taskwarden.core.events import Pause, Resume
from tests.agents.conftest import standing
from tests.support import until


@pytest.fixture
def terminal(claude):
    claude.env["CLAUDE_CODE_ENTRYPOINT"] = "cli"
    return claude


@pytest.fixture
def headless(claude):
    claude.env["CLAUDE_CODE_ENTRYPOINT"] = "sdk-cli"
    return claude


@pytest.mark.parametrize("program", ["claude", "codex"])
@pytest.mark.parametrize(
    ("reply", "command", "heard"),
    [
        ("All done.", "", ["looping"]),
        ("", "", ["looping"]),
        ("Done at 10:00:{n}.", "", ["looping"]),
        ("Round {n}.", "git status", ["looping"]),
        ("Chapter {n}.", "", []),
        ("All done.", "edit file{n}", []),
    ],
)
def test_rounds_that_nobody_asked_for(request, program, reply, command, heard):
    agent = request.getfixturevalue(program)
    agent.prompt()
    for n in range(10, 25):
        if command:
            agent.call(command.format(n=n))
        agent.stop(reply.format(n=n), stop_hook_active=True)
    assert agent.heard == heard


@pytest.mark.parametrize(
    ("prompt", "heard"),
    [
        ("Go on", []),
        ("<task-notification><task-id>b{n}</task-id><summary>Part {n} ended</summary>", []),
        ("<task-notification><task-id>b{n}</task-id><summary>make failed</summary>", ["looping"]),
        ("[taskwarden #{n}] Go on", ["looping"]),
    ],
)
def test_a_person_or_news_starts_afresh(claude, prompt, heard):
    for n in range(10):
        claude.prompt(prompt.format(n=n))
        claude.call("git status")
        claude.stop("Nothing to do.")
    assert claude.heard == heard


def test_a_check_before_and_after_each_rounds_work_is_routine(claude):
    claude.prompt()
    for n in range(10):
        for command in ("git status", f"edit {n}", f"git commit -m {n}", "git status"):
            claude.call(command)
        claude.stop("One more done.", stop_hook_active=True)
    assert claude.heard == []


def test_a_scheduled_check_is_a_poll(terminal, clock):
    def check():
        terminal.prompt("Check the deploy")
        terminal.call("kubectl get pods", "pending")
        terminal.call("kubectl get events", "none")
        cron = {"prompt": "Check the deploy", "next_fire_at": (clock() + 600) * 1000}
        terminal.stop("Still pending.", session_crons=[cron])
        terminal.wait(600)

    for _ in range(11):
        check()
    assert terminal.heard == []
    for _ in range(10):
        check()
    assert terminal.heard == ["looping"]


@pytest.mark.parametrize(
    ("trigger", "command", "heard"),
    [("auto", "cat a", ["looping"]), ("auto", "cat {n}", []), ("manual", "", [])],
)
def test_compaction_after_compaction(claude, trigger, command, heard):
    claude.prompt()
    for n in range(8):
        claude.send("PreCompact", trigger=trigger)
        claude.wait(120)
        claude.send("SessionStart", source="compact")
        if command:
            claude.call(command.format(n=n))
    assert claude.heard == heard


def test_a_script_that_starts_the_same_session_again_and_again_is_no_person(headless, warden, clock):
    warden.apply(warden.opening("night", "Work", "script"))
    for n in range(6):
        session = headless.another(f"s{n}", TASKWARDEN_TASK="night")
        session.prompt("Work on PLAN.md")
        session.stop("Nothing is left to do.")
        session.send("SessionEnd", reason="other")
    assert headless.heard == ["looping"]


def leave(agent, command, reply, **options):
    agent.prompt()
    agent.call(
        {"command": command, "run_in_background": True, **options}, {"stdout": "", "backgroundTaskId": "b"}
    )
    agent.stop(reply, [{"id": "b", "type": "shell", "status": "running"}])


@pytest.mark.parametrize(
    ("command", "reply", "awaited"),
    [
        ("pytest tests/server", "Done.", True),
        ("until curl localhost:3000; do sleep 5; done", "Done with the edits.", True),
        ("gh pr checks 12 --watch", "Pushed.", True),
        ("./job.sh", "I'll merge when it ends.", True),
        ("./job.sh", "任务已在后台启动，跑完后我再汇报。", True),
        ("./job.sh", "Started it.", True),
        ("./job.sh", "It is not finished yet.", True),
        ("cargo build -p server", "Started it.", True),
        ("npm run dev", "Fixed. I'll be here if you need more.", False),
        ("python3 -m http.server 8000", "Here you are.", False),
        ("npx jest --watch", "Done.", False),
        ("python app.py", "All done. It is up at http://localhost:5000.", False),
        ("./run.sh", "已完成，服务在 8080 端口运行。", False),
    ],
)
def test_background_work_that_is_waited_for_alerts_once(terminal, command, reply, awaited):
    leave(terminal, command, reply)
    terminal.wait(7100)
    assert (terminal.heard, standing(terminal.task)) == ([], "waiting")
    for seconds in (200, 1000, 9000):
        terminal.wait(seconds)
    assert standing(terminal.task) == ("waiting" if awaited else "idle")
    terminal.stop(reply, [{"id": "b", "type": "shell", "status": "running"}], stop_hook_active=True)
    terminal.wait(9000)
    terminal.prompt("Anything else?")
    terminal.stop("No.", [{"id": "b", "type": "shell", "status": "running"}])
    terminal.wait(9000)
    # The turn that follows the long wait is news too.
    assert terminal.heard == ["stale", "finished"] * awaited


def test_background_work_is_overdue_at_its_own_timeout(terminal):
    leave(terminal, "make", "Building.", timeout=600_000)
    terminal.wait(590)
    assert terminal.heard == []
    terminal.wait(20)
    assert "longer than expected, for background work: make" in terminal.alerts[0]["detail"]


def test_a_command_that_listens_on_a_port_is_a_server(terminal, spawn, clock, tmp_path):
    (tmp_path / "app.py").write_text(
        "import socket, time\ns = socket.create_server(('127.0.0.1', 0))\nopen('up', 'w')\ntime.sleep(600)"
    )
    command = f"{sys.executable} app.py"
    shell = spawn("sh", "-c", f"{command} & read _; kill $!", cwd=tmp_path, stdin=-1)
    until((tmp_path / "up").exists)
    clock.now, terminal.env["CLAUDE_PID"] = time.time(), shell.pid
    leave(terminal, command, "There.")
    terminal.wait(7300)
    terminal.wait(7300)
    assert (terminal.heard, standing(terminal.task)) == ([], "idle")
    shell.communicate()


def test_a_teammate_outlives_the_leads_turn_and_a_resting_one_is_no_work(terminal):
    who, listed = {"agent_id": "a1", "agent_type": "reviewer"}, [{"id": "t9", "type": "teammate"}]
    terminal.prompt()
    terminal.send("SubagentStart", **who)
    terminal.stop("On it.", listed)
    terminal.wait(301)
    assert [(alert["task_id"], alert["type"]) for alert in terminal.alerts] == [("claude-s1.a1", "stale")]
    terminal.send("SubagentStop", last_assistant_message="Reviewed.", **who)
    terminal.wait(9000)
    assert (standing(terminal.task), standing(terminal.child("a1"))) == ("idle", "completed")


def refuse(agent, tool, arguments, said="This command requires approval"):
    call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": "refused"}
    agent.send("PreToolUse", **call)
    agent.send("PostToolBatch", tool_calls=[call | {"tool_response": said}])


@pytest.mark.parametrize(
    ("story", "status"),
    [
        ("no-bash", "failed"),
        ("read ls no-write", "failed"),
        ("no-write read", "failed"),
        ("no-bash read", "completed"),
        ("make no-bash", "completed"),
        ("no-write make", "completed"),
        ("read", "completed"),
    ],
)
def test_a_headless_run_that_ends_on_refused_tools(headless, story, status):
    steps = {
        "read": lambda: headless.call({"file_path": "notes.md"}, "This requires approval.", tool="Read"),
        "ls": lambda: headless.call("ls -l | head; git status 2>&1"),
        "make": lambda: headless.call("make"),
        "no-bash": lambda: refuse(headless, "Bash", {"command": "npm install"}),
        "no-write": lambda: refuse(
            headless, "Write", {"file_path": "a"}, "Permission to use Write has been denied"
        ),
    }
    headless.prompt()
    for step in story.split():
        steps[step]()
    headless.stop("That is all.")
    headless.send("SessionEnd", reason="other")
    assert (standing(headless.task), headless.heard) == (status, ["failed"] * (status == "failed"))


@pytest.mark.parametrize(
    ("said", "when"), [("resets at 2031-01-01T00:00:00Z", "It can go on at 20"), ("", "does not say when")]
)
def test_headless_work_stopped_by_a_limit_says_when_and_how_to_go_on(headless, clock, said, when):
    clock.now = 1924990000
    headless.prompt()
    headless.send("StopFailure", error="rate_limit", last_assistant_message=f"Weekly limit reached {said}")
    headless.send("SessionEnd", reason="other")
    [alert] = headless.alerts
    assert alert["extra"]["advice"] == headless.task.result.advice
    assert when in headless.task.result.advice
    assert "taskwarden wake claude-s1" in headless.task.result.advice


def test_spent_credit_is_not_waited_out_whatever_the_agent_calls_it(claude):
    claude.prompt()
    claude.send(
        "StopFailure", error="rate_limit", last_assistant_message="API Error: 429 [1113][余额不足，请充值]"
    )
    claude.wait(1)
    assert (claude.heard, "out of credit" in claude.alerts[0]["detail"]) == (["api_error"], True)


def test_a_dialog_outlasts_a_pause(terminal, warden, clock):
    terminal.prompt()
    terminal.send("PermissionRequest", tool_name="Bash", tool_input={"command": "rm -r build"})
    warden.apply(Pause(terminal.id, clock()), Resume(terminal.id, clock()))
    terminal.wait(3600)
    assert (standing(terminal.task), terminal.heard) == ("needs_input", ["needs_input"])


def test_removal_in_mid_turn_raises_nothing(cli):
    cli("setup", "claude-code")
    cli.run("hook", "claude-code", input='{"session_id": "s", "hook_event_name": "UserPromptSubmit"}')
    cli("setup", "claude-code", "--remove")
    assert (cli("status", "claude-s")["status"], cli("signals")["count"]) == ("cancelled", 0)


READER = """import socket, sys
stream = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
while stream.recv(9999): pass"""


@pytest.mark.parametrize(("piece", "heard"), [(b"x" * 120, []), (b"x" * 36, ["stale"]), (b"", ["stale"])])
def test_a_reply_that_streams_is_activity_and_a_ping_is_not(terminal, spawn, piece, heard):
    with socket.create_server(("127.0.0.1", 0)) as model:
        terminal.env["CLAUDE_PID"] = spawn(sys.executable, "-c", READER, str(model.getsockname()[1])).pid
        with model.accept()[0] as stream:
            stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            terminal.prompt()
            for _ in range(11):
                for _ in range(30):
                    stream.send(piece)
                    time.sleep(0.001)
                terminal.wait(31)
    assert terminal.heard == heard


def test_a_call_that_computes_is_not_timed_out(terminal, spawn):
    shell = spawn("sh", "-c", "(while kill -0 $$; do cksum /bin/sh; sleep 0.01; done >/dev/null) & wait")
    [call] = until(psutil.Process(shell.pid).children)
    terminal.env["CLAUDE_PID"] = shell.pid
    terminal.prompt()
    terminal.send("PreToolUse", tool_name="Bash", tool_input={"command": "make"}, tool_use_id="1")
    for _ in range(30):
        read = call.io_counters().read_chars
        until(
            lambda before=read: call.io_counters().read_chars > before + 9999
        )  # it may have to wait its turn
        terminal.wait(100)
    assert (standing(terminal.task), terminal.heard) == ("working", ["stale"])
