"""What commands print: JSON for programs, and something to read for a person at a terminal."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from taskwarden.core.errors import Refusal
from taskwarden.text.clean import plain, printed_json

# Set by --json.
json_wanted = False
# Set by `run`, whose stdout is its command's.
stdout_is_taken = False


def for_person() -> bool:
    return not json_wanted and sys.stdout.isatty()


def emit(data: Any, show: Callable[[], object] | None = None, *, indent: int | None = None) -> None:
    """Print `data` as JSON; on a terminal call `show` instead, or list the keys and values."""
    if not for_person():
        sys.stdout.buffer.write(printed_json(data, indent))
        sys.stdout.buffer.flush()
    elif show:
        show()
    else:
        from taskwarden.cli.views import display

        display.fields(data)


def user() -> str:
    """Who runs this command, for a task's history."""
    import getpass

    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "?"


def warn(text: str) -> None:
    with suppress(OSError):
        print(f"taskwarden: {plain(text)}", file=sys.stderr, flush=True)


def refuse(error: str) -> int:
    with suppress(OSError):  # the trouble may be with stdout itself
        if json_wanted or not (stdout_is_taken or for_person()):
            emit({"ok": False, "error": error})
            return 1
    warn(error)
    return 1


def guarded(action: Callable[[], int | None]) -> int:
    """Run a command, and turn what can go wrong in ordinary use into a message and an exit code."""
    try:
        return action() or 0
    except Refusal as error:
        return refuse(str(error))
    except BrokenPipeError:  # as in `taskwarden list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 141
    except (OSError, UnicodeEncodeError) as error:
        from taskwarden.system import os_errors

        return refuse(os_errors.explained(error))
    except KeyboardInterrupt:
        return 130


def flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
