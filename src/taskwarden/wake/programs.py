"""Running the programs through which routes reach an agent."""

import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path

from taskwarden.agents.route import NotWoken, Wakeup
from taskwarden.messages.words import joined, say
from taskwarden.system import os_errors, processes
from taskwarden.text.clean import line

# A program that takes longer is taken to be running the agent's turn, and is left to it.
PATIENCE = 10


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
        raise NotWoken(
            say(
                "{program} did not finish within {seconds:g} s",
                program=Path(command[0]).name,
                seconds=timeout,
            )
        ) from None
    except OSError as error:
        raise _unstartable(command, error) from None
    if done.returncode:
        raise _failed(command, done.returncode, done.stderr or done.stdout)
    return done.stdout


def launch(wakeup: Wakeup, command: Sequence[str], text: str, *, env: Mapping[str, str], cwd: str) -> None:
    """Start a program that may run a whole turn, with `text` on its stdin. Raises if it fails early."""
    ending = Future[NotWoken | None]()
    # Files, not pipes: it can neither block on us nor be cut off when we exit.
    with tempfile.TemporaryFile() as stdin, ExitStack() as files:
        output = files.enter_context(tempfile.TemporaryFile())
        stdin.write(text.encode())
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                command, stdin=stdin, stdout=output, stderr=output, env=env, cwd=cwd, start_new_session=True
            )
        except OSError as error:
            raise _unstartable(command, error) from None
        files.pop_all()

    def reap() -> None:
        with output:
            code = process.wait()
            output.seek(max(0, output.seek(0, 2) - 1000))
            ending.set_result(
                _failed(command, code, output.read().decode(errors="replace")) if code else None
            )

    threading.Thread(target=reap, daemon=True).start()
    try:
        if failure := ending.result(PATIENCE):
            raise failure
    except TimeoutError:
        wakeup.started.append(processes.identify(process.pid))
        wakeup.endings.append(ending)


def _unstartable(command: Sequence[str], error: OSError) -> NotWoken:
    missing = isinstance(error, FileNotFoundError | PermissionError)
    return NotWoken(
        say("cannot run {program}: {why}", program=command[0], why=os_errors.reason(error)), permanent=missing
    )


def _failed(command: Sequence[str], code: int, output: str) -> NotWoken:
    ended = say("{program} exited with {code}", program=Path(command[0]).name, code=code)
    printed = line(output, 1000)
    return NotWoken(joined(": ", [ended, printed]), printed=printed)
