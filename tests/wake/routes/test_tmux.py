"""The tmux route on a real, private tmux server. The agents' screens are recordings of the real ones."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.core.errors import Refusal
from taskwarden.wake import now
from taskwarden.wake.routes import tmux as route
from taskwarden.wake.routes.screen import Screen
from tests.support import gone, until
from tests.wake.conftest import required

SCREENS = Path(__file__).with_name("screens")
MESSAGE = "续命; touch ran #\n!touch ran\n$(touch ran)"
END = "<end>"

# Draws a recorded screen with its cursor at X, Y, and keeps every key. It shows ECHO once a paste has come.
AGENT = r"""
import os, sys, tty
screen, x, y, echo = sys.argv[1:]
tty.setraw(0)
rows = open(screen, encoding="utf-8").read().removesuffix("\n").replace("\n", "\r\n")
os.write(1, f"\x1b[?2004h\x1b[?7l{rows}\x1b[0m\x1b[{int(y) + 1};{int(x) + 1}H\x1b]2;ready\a".encode())
with open("keys", "ab", buffering=0) as keys:
    while data := os.read(0, 65536):
        keys.write(data)
        if data.endswith(b"\x1b[201~"):
            os.write(1, b"\x1b[K" + echo.encode())
"""


class Tmux:
    def __init__(self, waker, folder):
        self.waker, self.folder = waker, folder
        (folder / "claude").write_text(AGENT)
        (folder / "keys").touch()

    def __call__(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", *map(str, arguments)]
        options = {"env": self.waker.env, "cwd": self.folder, "capture_output": True, "encoding": "utf-8"}
        return subprocess.run(command, **options).stdout.strip()

    def ask(self, fact, pane="work"):
        return self("display-message", "-p", "-t", pane, f"#{{{fact}}}")

    def start(self, *command, front=None, name="work"):
        self("new-session", "-d", "-s", name, "-x", 160, "-y", 50, *command)
        until(lambda: not front or self.ask("pane_current_command", name).startswith(front))

    def agent_command(self, screen, x=2, y=47, echo="[Pasted text #1 +3 lines]"):
        return [sys.executable, "claude", str(SCREENS / f"{screen}.txt"), str(x), str(y), echo]

    def agent(self, *how, **more):
        self.start(*self.agent_command(*how, **more))
        until(lambda: self.ask("pane_title") == "ready")

    def wake(self, via="tmux:work"):
        self.waker.beat("waiting", via=via)
        return now.wake(self.waker.warden, "job", message=MESSAGE)

    def refuses(self, why, via="tmux:work"):
        with pytest.raises(Refusal, match=why) as refusal:
            self.wake(via)
        return str(refusal.value)

    def keys(self):
        """All that the stand-in was sent before now."""
        self("send-keys", "-t", "work", "-l", END)
        until(lambda: (self.folder / "keys").read_bytes().endswith(END.encode()))
        return (self.folder / "keys").read_bytes().decode().removesuffix(END)


@pytest.fixture
def tmux(waker, env, tmp_path):
    sockets = tempfile.mkdtemp(prefix="tmux")  # a socket's path must be short
    Path(sockets, "tmux").symlink_to(required("tmux"))
    env |= {"TMUX_TMPDIR": sockets, "SHELL": "/bin/sh", "PATH": f"{env['PATH']}:{sockets}"}
    waker.configure()
    tmux = Tmux(waker, tmp_path)
    yield tmux
    tmux("kill-server")
    shutil.rmtree(sockets)


@pytest.mark.parametrize(("screen", "y"), [("claude-idle", 47), ("claude-fresh", 47), ("codex-idle", 46)])
def test_an_empty_input_box_gets_one_paste_and_one_enter(tmux, screen, y):
    tmux.agent(screen, y=y)
    assert tmux.wake() == "tmux pane %0"
    keys = tmux.keys()
    assert keys.startswith("\x1b[200~[taskwarden #1] ")
    assert keys.endswith("\x1b[201~\r")
    assert MESSAGE.replace("\n", "\r") in keys
    assert tmux("list-buffers") == ""


@pytest.mark.parametrize("screen", sorted(path.stem for path in SCREENS.iterdir()))
def test_wherever_the_cursor_is_only_an_empty_box_is_typed_into(screen):
    rows = (SCREENS / f"{screen}.txt").read_text(encoding="utf-8").splitlines()
    views = [Screen(rows, x, y) for x in (0, 1, 2, 3, 12) for y in range(len(rows))]
    open_at = [v.x for v in views if (box := v.box()) and not v.busy(box) and not v.draft(box)]
    assert open_at == ([2] if screen.endswith(("idle", "fresh")) else [])


@pytest.mark.parametrize(
    ("screen", "y", "why"),
    [("codex-permission", 45, "a dialog"), ("claude-draft", 47, "a draft"), ("claude-busy", 47, "middle of")],
)
def test_no_key_reaches_a_dialog_a_draft_or_a_turn(tmux, screen, y, why):
    tmux.agent(screen, y=y)
    tmux.refuses(why)
    assert tmux.keys() == ""


@pytest.mark.parametrize("echo", ["", "mine [Pasted text #1]", "[Pasted text #1] mine", "\x1b[2J❯ 1. Yes"])
def test_enter_follows_only_if_the_box_holds_just_our_text(tmux, monkeypatch, echo):
    monkeypatch.setattr(route, "_ECHO_WAIT", 0.5)
    tmux.agent("claude-idle", echo=echo)
    tmux.refuses("nothing was sent")
    assert tmux.keys().endswith("\x1b[201~")


def test_copy_mode_and_synchronized_panes_are_left_alone(tmux):
    tmux.agent("claude-idle")
    tmux("copy-mode", "-t", "work")
    tmux.refuses("copy mode")
    tmux("send-keys", "-t", "work", "-X", "cancel")
    tmux("set-option", "-w", "-t", "work", "synchronize-panes", "on")
    tmux.refuses("synchronized")
    assert tmux.keys() == ""


def test_an_agent_that_a_script_started_is_woken(tmux):
    tmux.start("sh", "-c", '"$@"; echo over', "sh", *tmux.agent_command("claude-idle"))
    until(lambda: tmux.ask("pane_title") == "ready")
    assert tmux.wake() == "tmux pane %0"


def test_a_shell_behind_a_dead_agents_box_is_seen_through(tmux):
    """Even with another agent in its background."""
    (tmux.folder / "codex").write_text("import time; time.sleep(600)")
    screen = (
        r"printf '\033[?7l\033[2J\033[H%s\033[48;3H\033]2;ready\a' " + f'"$(cat {SCREENS}/claude-idle.txt)"'
    )
    tmux.start("bash", "--norc", front="bash")
    tmux("send-keys", "-t", "work", f"PS1=; {sys.executable} codex & {screen}", "Enter")
    until(lambda: tmux.ask("pane_title") == "ready")
    # Until the job and the shell's line editor have started, it is refused for other reasons.
    until(lambda: "a shell is in the foreground" in tmux.refuses("nothing was sent"))
    assert "taskwarden #" not in tmux("capture-pane", "-p", "-t", "work")


@pytest.mark.parametrize(
    "command",
    [
        ["bash", "--norc"],
        ["sh"],
        ["sh", "-c", "sleep 600; sh"],
        ["sh", "-c", 'eval "$(head -1)"'],
        [sys.executable, "-q"],
        [sys.executable, "-c", "input('Delete everything?\\n')"],
        [sys.executable, "-c", "import getpass; getpass.getpass('Secret\\n')"],
    ],
)
def test_no_shell_interpreter_or_question_gets_the_text(tmux, command):
    tmux.start(*command, front=Path(command[0]).name[:4])
    until(lambda: ("-c" in command[1:] and command[0] == "sh") or tmux("capture-pane", "-p", "-t", "work"))
    tmux.refuses("nothing was sent")
    assert "taskwarden #" not in tmux("capture-pane", "-p", "-t", "work")
    assert not (tmux.folder / "ran").exists()


def test_a_program_that_reads_lines_gets_one_unless_a_line_is_begun(tmux):
    tmux.start("tee", "keys", front="tee")
    tmux.wake()
    [text] = until(lambda: (tmux.folder / "keys").read_text(encoding="utf-8").splitlines())
    assert " ".join(MESSAGE.split()) in text
    tmux("send-keys", "-t", "work", "-l", "half")
    until(lambda: "half" in tmux("capture-pane", "-p", "-t", "work"))
    tmux.refuses("not empty")


def test_a_pane_is_never_guessed(tmux, waker, env):
    tmux.start("tee", "keys", front="tee", name="work2")
    tmux.refuses("can't find", via="tmux:work")
    tmux.refuses("no tmux pane is known", via="tmux")
    # Whoever asks for a wake-up sits in a pane of their own.
    env |= {"TMUX": f"{tmux.ask('socket_path', 'work2')},{tmux.ask('pid', 'work2')},0", "TMUX_PANE": "%0"}
    waker.configure()
    with pytest.raises(Refusal, match="no tmux pane is known"):
        now.wake(waker.warden, "job", via="tmux", local=True)
    assert (tmux.folder / "keys").read_text() == ""


def test_its_own_pane_is_found_but_not_one_of_that_number_after_a_restart(tmux, waker, env):
    tmux.start("tee", "keys", front="tee")
    server = tmux.ask("pid")
    env |= {"TMUX": f"{tmux.ask('socket_path')},{server},0", "TMUX_PANE": "%0"}
    waker.configure()
    assert tmux.wake("tmux") == "tmux pane %0"
    del env["TMUX"], env["TMUX_PANE"]
    tmux("kill-server")
    until(lambda: gone(int(server)))
    tmux.start("tee", "keys", front="tee")
    waker.configure()
    tmux.refuses("restarted", via="tmux")


def test_an_obstacle_is_told_at_once_and_the_wake_up_follows_when_it_is_gone(tmux, waker):
    tmux.agent("claude-idle")
    tmux("copy-mode", "-t", "work")
    waker.beat("waiting", via="tmux:work", wake_in=10)
    waker.wait(10)
    assert [(alert["type"], "copy mode" in alert["detail"]) for alert in waker.alerts] == [
        ("wake_failed", True)
    ]
    tmux("send-keys", "-t", "work", "-X", "cancel")
    waker.wait(15)
    waker.beat("working")
    assert (tmux.keys().count("[taskwarden #"), waker.heard) == (1, ["wake_failed", "recovered"])


_PIECES = st.sampled_from(["─" * 9, "❯ ", "> ", "1. ", "\x1b[2m", "\x1b[7m", "\x1b[38;5;2m", "\x1b[", " "])


@given(st.lists(st.lists(_PIECES | st.text(max_size=3)).map("".join), min_size=1, max_size=6), st.data())
def test_any_screen_can_be_read(rows, data):
    screen = Screen(rows, data.draw(st.integers(0, 4)), data.draw(st.integers(0, len(rows) - 1)))
    assert not (screen.awaits_line() and screen.row(screen.y).strip() not in ("", ">"))
    if box := screen.box():
        assert screen.y in box
        assert screen.draft(box) or not screen.holds(box, "text")
