"""What every route offers.

A route is a module in `wake/routes/`, named in `config.wake.ROUTES`, with these functions:

    send(wakeup) -> str       hand the text over and say how, for the task's history
    reaches(task) -> bool     whether the task's links show that this route leads to its agent

Only `send` is required. It returns within a minute, once the text is accepted, and never waits for the
agent's turn. Checking the task first, retrying, confirming and alerting are done for it.
"""

import re
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from taskwarden.config.settings import Settings
from taskwarden.config.wake import Wake
from taskwarden.core.task import Process, Task
from taskwarden.system import daemon_contact, processes
from taskwarden.text.clean import line

# A program that takes longer is taken to be running the agent's turn, and is left to it.
PATIENCE = 10


@dataclass(frozen=True, kw_only=True)
class Wakeup:
    id: str  # differs with each attempt, so it can serve as an idempotency key
    task: Task  # the one whose links lead to the agent
    text: str  # plain, and never starts with a character that an agent takes for a command
    settings: Settings
    target: str = ""  # what follows the colon in `--via`
    attempt: int = 1
    started: list[Process] = field(default_factory=list)  # what `launch` left running

    @property
    def options(self) -> Wake:
        return self.settings.section(Wake)

    @property
    def env(self) -> dict[str, str]:
        """For a program that acts for the task."""
        return daemon_contact.detached(self.settings.env, self.settings.home) | {
            "TASKWARDEN_TASK": self.task.id
        }

    @property
    def prompt(self) -> str:
        """The text for an agent's input box, where "@name" would attach that file unasked."""
        return re.sub(r"(?<![A-Za-z0-9@\\])@(?=\S)", r"\\@", self.text)


class NotWoken(Exception):
    """The agent did not get the text. It is tried again later, unless that cannot help."""

    def __init__(self, reason: str, *, permanent: bool = False) -> None:
        super().__init__(reason)
        self.permanent = permanent


class Unsafe(NotWoken):
    """Sending could do harm just now, so a person is told at once."""


def call(
    command: Sequence[str], *, stdin: str = "", timeout: float = 30, env: Mapping[str, str] | None = None
) -> str:
    """Run a route's helper program, without a shell, and return what it prints."""
    try:
        done = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            env=env,
        )
    except subprocess.TimeoutExpired:
        raise NotWoken(f"{Path(command[0]).name} did not finish within {timeout:g} s") from None
    except OSError as error:
        raise _unstartable(command, error) from None
    if done.returncode:
        raise _failed(command, done.returncode, done.stderr or done.stdout)
    return done.stdout


def launch(wakeup: Wakeup, command: Sequence[str], text: str, *, env: Mapping[str, str], cwd: str) -> None:
    """Start a program that may run a whole turn, with `text` on its stdin. Raises if it fails early."""
    # Files, not pipes: it can neither block on us nor be cut off when we exit.
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as output:
        stdin.write(text.encode())
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                command, stdin=stdin, stdout=output, stderr=output, env=env, cwd=cwd, start_new_session=True
            )
        except OSError as error:
            raise _unstartable(command, error) from None
        reaper = threading.Thread(target=process.wait, daemon=True)
        reaper.start()
        reaper.join(PATIENCE)
        if process.returncode is None:
            wakeup.started.append(processes.identify(process.pid))
        elif process.returncode:
            output.seek(max(0, output.seek(0, 2) - 1000))
            raise _failed(command, process.returncode, output.read().decode(errors="replace"))


def resume(wakeup: Wakeup, command: Sequence[str], env: Mapping[str, str]) -> None:
    """Start a session again, without a terminal, in the folder that it worked in."""
    cwd = wakeup.task.links.get("cwd", "")
    if not cwd or not Path(cwd).is_dir():
        raise NotWoken(f"the session's folder {cwd} is gone", permanent=True)
    launch(wakeup, command, wakeup.prompt, env=env, cwd=cwd)


def session_of(wakeup: Wakeup, program: str) -> str:
    """The id of the task's session with this program. It came from a payload, and becomes an argument."""
    links = wakeup.task.links
    if links.get("program") != program or not re.fullmatch(r"\w[\w.-]*", links.get("session_id", "")):
        advice = f"run `taskwarden setup {program}`, so that its hooks record one"
        raise NotWoken(f"no {program} session is known for this task: {advice}", permanent=True)
    return links["session_id"]


def _unstartable(command: Sequence[str], error: OSError) -> NotWoken:
    missing = isinstance(error, FileNotFoundError | PermissionError)
    return NotWoken(f"cannot run {command[0]}: {error.strerror}", permanent=missing)


def _failed(command: Sequence[str], code: int, output: str) -> NotWoken:
    return NotWoken(f"{Path(command[0]).name} exited with {code}: {line(output, 1000)}".removesuffix(": "))
