"""Typing into a tmux pane: only into an agent's empty input box, or a program that reads plain lines."""

import os
import re
import sys
import termios
import threading
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

import psutil

from taskwarden.agents.base import all_agents
from taskwarden.agents.route import NotWoken, Route, Unsafe, Wakeup
from taskwarden.core.links import Link, Links, TaskLink
from taskwarden.core.task import Task
from taskwarden.messages.words import Words, joined, say
from taskwarden.wake.names import TmuxLink
from taskwarden.wake.programs import call
from taskwarden.wake.routes.screen import Screen

_SHELLS = ("sh", "ash", "bash", "dash", "zsh", "fish", "ksh", "mksh", "csh", "tcsh", "nu", "xonsh", "pwsh")
# These pass their input on to a shell that we cannot see, or run it themselves.
_RELAYS = (
    "ssh",
    "docker",
    "podman",
    "kubectl",
    "nc",
    "socat",
    "telnet",
    "sudo",
    "su",
    "xargs",
    "busybox",
    "ed",
)
_INTERPRETER = re.compile(r"(python|pypy|node|deno|bun|perl|ruby|irb|lua|php|tclsh|sqlite|psql|mysql)[\d.]*")
_MORE_THAN_A_PROGRAM = re.compile(r"[;&|\n`(]|^\s*(eval|source|\.)\s")
_STATES = {
    "pane_dead": Words("its program has exited"),
    "pane_in_mode": Words("it is in copy mode"),
    "pane_input_off": Words("its input is switched off"),
    "pane_synchronized": Words("it is synchronized with other panes"),
}
_FACTS = ("pid", "pane_id", "pane_pid", "pane_tty", "cursor_x", "cursor_y", *_STATES, "pane_current_command")
# A terminal drops what goes beyond this in one line.
_MAX_LINE = 4000 if sys.platform == "linux" else 1000
# Both agents take an Enter right after a paste as part of it.
_SETTLE = 0.4
_ECHO_WAIT = 5.0
_typing: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


class TmuxPane:
    def __init__(self, wakeup: Wakeup) -> None:
        links = wakeup.task.links
        self._env = wakeup.env | ({"TMUX_TMPDIR": links[TmuxLink.FOLDER]} if TmuxLink.FOLDER in links else {})
        self._env.pop("TMUX", None)  # the daemon's own server says nothing about the task's
        server, *numbers = links.get(TmuxLink.SERVER, "").rsplit(",", 2)
        self._tmux = ["tmux", "-u", *(["-S", server] if server else [])]
        self.id = _exact(wakeup.target or links.get(TmuxLink.PANE, ""))
        # Unlike a name, a pane's number means another pane once the server has restarted.
        self._server_pid = numbers[0] if numbers and self.id[0] in "%@$" else ""
        self.look()

    def run(self, *arguments: str, stdin: str = "") -> str:
        return call([*self._tmux, *arguments], stdin=stdin, timeout=10, env=self._env)

    def look(self) -> Screen:
        """One command, so that screen and cursor belong together. It fails if there is no such pane."""
        template = "\t".join(f"#{{{name}}}" for name in _FACTS)
        capture, describe = (
            ("capture-pane", "-p", "-e", "-t", self.id),
            ("display-message", "-p", "-t", self.id),
        )
        *rows, values = self.run(*capture, ";", *describe, template).removesuffix("\n").split("\n")
        facts = dict(zip(_FACTS, values.split("\t", len(_FACTS) - 1), strict=True))
        self.id, self.pid, self.tty = facts["pane_id"], int(facts["pane_pid"]), facts["pane_tty"]
        self.in_front = _name(facts["pane_current_command"])
        if self._server_pid not in ("", facts["pid"]):
            raise self.unsafe(say("tmux has been restarted, so it is another pane"))
        for name, why in _STATES.items():
            if facts[name] not in ("", "0"):
                raise self.unsafe(why.say())
        return Screen(rows, int(facts["cursor_x"]), int(facts["cursor_y"]))

    def unsafe(self, why: str) -> Unsafe:
        return Unsafe(say("nothing was sent to tmux pane {id}: {why}", id=self.id, why=why))

    def programs(self) -> dict[int, list[str]]:
        """The command lines of the processes that can read this pane's terminal."""
        found = {}
        with suppress(psutil.Error):
            root = psutil.Process(self.pid)
            for process in (root, *root.children(recursive=True)):
                with suppress(psutil.Error, OSError):
                    active = process.status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_STOPPED)
                    if active and os.getsid(process.pid) == self.pid:
                        found[process.pid] = process.cmdline() or [process.name()]
        return found

    def modes(self) -> int:
        terminal = os.open(self.tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            return int(termios.tcgetattr(terminal)[3])
        finally:
            os.close(terminal)

    def paste(self, text: str, buffer: str, *options: str) -> None:
        self.run("load-buffer", "-b", buffer, "-", stdin=text)
        self.run("paste-buffer", "-d", "-b", buffer, "-t", self.id, *options)


def _exact(target: str) -> str:
    """tmux takes "work" for "work2" when there is no "work", and no target for whichever pane is active."""
    if not target or target.endswith(";"):
        raise NotWoken(say("no tmux pane is known: name it, as in --via tmux:%3"), permanent=True)
    return target if target[0] in "%@$=" else f"={target}" if ":" in target else f"={target}:"


class TmuxRoute(Route):
    target = "[:PANE]"

    def links_when_chosen(self, task: Task, env: Mapping[str, str], target: str) -> Links:
        """The server, and the pane if none is named."""
        # The hooks know a session's pane better: a shared server passes on that of another session.
        if not target and (TaskLink.SESSION_ID in task.links or TmuxLink.PANE in task.links):
            return {}
        found: dict[Link, str] = {
            TmuxLink.SERVER: env.get("TMUX", ""),
            TmuxLink.FOLDER: env.get("TMUX_TMPDIR", ""),
        }
        found[TmuxLink.PANE] = "" if target else env.get("TMUX_PANE", "")
        return {link: value for link, value in found.items() if value}

    def send(self, wakeup: Wakeup) -> str:
        pane, buffer = TmuxPane(wakeup), f"taskwarden-{wakeup.id}"
        with _typing[pane.tty]:
            if pane.modes() & termios.ICANON:
                _type_line(pane, wakeup.text, buffer)
            else:
                _type_prompt(pane, wakeup, buffer)
        return say("tmux pane {id}", id=pane.id)

    def reply(self, wakeup: Wakeup) -> str:
        pane = TmuxPane(wakeup)
        with _typing[pane.tty]:
            _type_prompt(pane, wakeup, f"taskwarden-{wakeup.id}")
        return say("tmux pane {id}", id=pane.id)

    def interrupt(self, wakeup: Wakeup) -> None:
        """Press Esc, if the task's own session is in the middle of a turn there."""
        pane, process = TmuxPane(wakeup), wakeup.task.process
        screen = pane.look()
        if not (process and process.pid in pane.programs() and (box := screen.box()) and screen.busy(box)):
            raise pane.unsafe(say("its session is not at work in it"))
        pane.run("send-keys", "-t", pane.id, "Escape")


def _name(word: str) -> str:
    return os.path.basename(word).lstrip("-").removesuffix(".js").removesuffix(".exe")


def _is_wrapped(pid: int, programs: dict[int, list[str]]) -> bool:
    """Whether a script runs it and waits. A shell that reads the keyboard puts each job in its own group."""
    with suppress(OSError, KeyError):
        return _name(programs[os.getpgid(pid)][0]) in _SHELLS
    return False


def _input_box(pane: TmuxPane, wakeup: Wakeup) -> tuple[Screen, range]:
    task, known = wakeup.task, [agent for agent in all_agents(wakeup.settings) if agent.terminal_program]
    names = {agent.terminal_program for agent in known}
    screen, programs = pane.look(), pane.programs()
    # A killed agent leaves its box on the screen.
    agents = [pid for pid, command in programs.items() if any(_name(w) in names for w in command[:2])]
    if not agents:
        titles = joined(" nor ", (agent.title for agent in known))
        raise pane.unsafe(say("neither {agents} runs in it", agents=titles))
    if pane.in_front in _SHELLS and not any(_is_wrapped(pid, programs) for pid in agents):
        raise pane.unsafe(say("a shell is in the foreground"))
    # Between turns, a session in a shared server has no process.
    own = next((agent for agent in known if agent.name == task.links.get(TaskLink.PROGRAM)), None)
    placed = (own and not own.shares_a_process) or (TaskLink.SESSION_ID in task.links and task.process)
    if placed and not task.supervised and not (task.process and task.process.pid in programs):
        raise pane.unsafe(say("the task's own session does not run in it"))
    if not (box := screen.box()):
        raise pane.unsafe(say("it shows a dialog, a menu or something else that is not the input box"))
    if screen.busy(box):
        raise NotWoken(say("the agent in tmux pane {id} is in the middle of a turn", id=pane.id))
    shown = {_name(word) for pid in agents for word in programs[pid][:2]}
    hints = all(agent.coloured_hints for agent in known if agent.terminal_program in shown)
    return screen._replace(coloured_hints=hints), box


def _type_prompt(pane: TmuxPane, wakeup: Wakeup, buffer: str) -> None:
    screen, box = _input_box(pane, wakeup)
    if screen.draft(box):
        raise pane.unsafe(say("its input box holds a draft"))
    pane.paste(wakeup.prompt, buffer, "-p")
    deadline = time.monotonic() + _ECHO_WAIT
    # Enter approves a dialog and sends a draft, so it follows only once the box holds our text and no other.
    while time.monotonic() < deadline:
        time.sleep(_SETTLE)
        screen, box = _input_box(pane, wakeup)
        if screen.holds(box, wakeup.prompt):
            pane.run("send-keys", "-t", pane.id, "Enter")
            return
    raise pane.unsafe(say("its input box does not hold just our text, so Enter was not pressed"))


def _runs_input(command: list[str]) -> bool:
    """Whether this process could take a line for a command, now or once the agent has exited."""
    name = _name(command[0])
    if name in _SHELLS:
        return command[1:2] != ["-c"] or len(command) != 3 or bool(_MORE_THAN_A_PROGRAM.search(command[2]))
    no_script = all(word.startswith("-") for word in command[1:]) or "-i" in command
    return name in _RELAYS or (no_script and bool(_INTERPRETER.fullmatch(name)))


def _type_line(pane: TmuxPane, text: str, buffer: str) -> None:
    programs = pane.programs()
    if pane.pid not in programs:
        raise pane.unsafe(say("its program cannot be seen"))
    if risky := next(filter(_runs_input, programs.values()), None):
        raise pane.unsafe(say("{program} could run the text as a command", program=_name(risky[0])))
    if not pane.modes() & termios.ECHO or not pane.look().awaits_line():
        raise pane.unsafe(say("it shows a question, or a line that is not empty"))
    flat = " ".join(text.split()).encode()[:_MAX_LINE].decode(errors="ignore")
    pane.paste(flat + "\n", buffer)
