"""`checkpoint` and `tool-call`, which agents run at every step.

In their plain form they skip Click. A daemon that runs stores them, so that they import next to nothing and
take no lock. Whatever it does not simply accept is done here after all, so refusals have one source.
"""

import os
import time

from taskwarden.cli import start
from taskwarden.system import report_socket
from taskwarden.system.home import home_folder

FORMS = {
    "checkpoint": (("task_id", "step", "status"), ("--note",)),
    "tool-call": (("task_id", "tool"), ("--args", "--result", "--context", "--error")),
}


def run(command: str, argv: list[str]) -> int | None:
    """None leaves it to Click."""
    if (given := _parsed(command, argv)) is None:
        return None
    at, answer = time.time(), None
    if not os.isatty(1):
        head = [command, repr(at), os.environ.get("TASKWARDEN_DATABASE_URL", "")]
        answer = report_socket.ask(home_folder(), head + [text for pair in given.items() for text in pair])
    if answer and _printed(answer):
        return 0
    start.choose_language()
    from taskwarden.cli import output, reporting

    return output.guarded(lambda: reporting.step(command, given, None if answer is None else at))


def _parsed(command: str, argv: list[str]) -> dict[str, str] | None:
    """Arguments, then options with values."""
    wanted, known = FORMS[command]
    count = len(wanted)
    arguments, names, values = argv[:count], argv[count::2], argv[count + 1 :: 2]
    if len(arguments) < count or len(names) != len(values) or not set(names) <= set(known):
        return None
    options = {option[2:]: value for option, value in zip(names, values, strict=True)}
    if any(word.startswith("-") for word in (*arguments, options.get("error", ""))):  # it needs no value
        return None
    return dict(zip(wanted, arguments, strict=True)) | options


def _printed(answer: bytes) -> bool:
    try:
        while answer:
            answer = answer[os.write(1, answer) :]
    except OSError:
        return False
    return True
