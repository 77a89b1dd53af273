import os
import re
import subprocess
import time

import pytest
from rich.cells import cell_len
from rich.console import Console

from taskwarden.cli.views import top
from taskwarden.core.events import Ask, Open
from tests.support import TASKWARDEN, until
from tests.web import scene
from tests.web.conftest import program

LOUD = "\x1b]0;title\x07\x1b[2J[bold]迁移" + "很长的目标" * 30


@pytest.mark.parametrize(("width", "height"), [(80, 24), (60, 12), (140, 40)])
def test_a_frame_fits_its_screen_and_holds_no_escape_codes(warden, clock, width, height):
    scene.stage(warden, clock.now, count=0)
    for n in range(40):
        warden.apply(Open(f"任务-{n}" * 9, clock.now, LOUD, LOUD, [LOUD]))
    warden.apply(Open("loud", clock.now - 5000, LOUD, LOUD), Ask("loud", clock.now - 4000, LOUD))
    console = Console(width=width, color_system=None)
    with console.capture() as capture:
        console.print(top.frame(warden, console, height))
    lines = capture.get().splitlines()
    assert lines[0].startswith("4 tasks need you")
    assert "[bold]迁移" in capture.get()
    assert not set(capture.get()) & set("\x1b\x07")
    assert re.fullmatch(r"and \d+ more", lines[-1].strip())
    assert len(lines) <= height
    assert max(map(cell_len, lines)) <= width


def test_a_frame_shows_questions_requests_places_replies_and_handles(warden, clock):
    scene.stage(warden, clock.now, count=0)
    question_id = scene.ask_for_a_team(warden, "audit", "Which licence?")
    console = Console(width=100, color_system=None)
    with console.capture() as capture:
        console.print(top.frame(warden, console))
    shown = capture.get()
    assert shown.startswith("4 tasks need you")
    assert f"{question_id[:6]}  Which licence?" in shown
    assert re.search(r"Fix the flaky one.* b9f3d2 .*\n *The test raced.*\n *shop-api \(login\)", shown)


def test_top_for_a_program(cli):
    cli("init", "parent", "goal", "agent")
    cli("init", "child", "goal", "agent", "--parent", "parent")
    cli("init", "broken", "goal", "agent")
    cli("fail", "broken", "why")
    found = cli("top")
    assert [task["task_id"] for task in found["trouble"]] == ["broken"]
    assert [(task["task_id"], task["depth"]) for task in found["tasks"]] == [("parent", 0), ("child", 1)]


def test_top_follows_the_tasks_until_q(cli):
    ours, theirs = os.openpty()
    top = cli.start("top", "--interval", "0.1", stdin=theirs, stdout=theirs, env={"TERM": "xterm"})
    os.set_blocking(ours, False)
    with open(ours, "r+b", buffering=0) as terminal:
        seen = bytearray()

        def shows(text):
            seen.extend(terminal.read() or b"")
            return text.encode() in seen

        until(lambda: shows("Nothing is running"))
        cli("init", "t", "整理周报", "agent")
        until(lambda: shows("整理周报"))
        terminal.write(b"q")
        until(lambda: shows("\x1b[?1049l"))  # back on the ordinary screen
        assert top.wait() == 0
    os.close(theirs)


def test_bash_completes_commands_options_and_ids(warden, env):
    for task_id in ("deploy-1", "deploy-$(date)", "部署-2"):
        warden.apply(Open(task_id, time.time(), "goal", "agent"))
    script = f"""eval "$({TASKWARDEN} completion bash)"
    for line in "sim" "similar --st" "status dep" "pause 部"; do
        COMP_WORDS=(taskwarden $line) COMPREPLY=()
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _taskwarden_completion taskwarden
        echo "${{COMPREPLY[*]}}"
    done"""
    done = subprocess.run([program("bash"), "-c", script], env=env, capture_output=True, encoding="utf-8")
    assert done.stdout.splitlines() == ["similar", "--status", "deploy-1", "部署-2"]


def test_completion_finds_the_shell_or_asks(cli):
    assert "#compdef taskwarden" in cli.run("completion", env={"SHELL": "/bin/zsh"}).stdout
    assert cli.run("completion", env={"SHELL": "/bin/csh"}).returncode == 2
