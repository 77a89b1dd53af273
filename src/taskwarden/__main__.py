"""The `taskwarden` command."""

import gc
import os
import sys

from taskwarden.cli import start

# Agents run these at every step, so they avoid importing Click, which alone costs more than they do.
_QUICK = ("checkpoint", "tool-call")
_LONG_RUNNING = ("watch", "run", "serve", "top", "demo", "team", "import", "migrate", "backup")


def main() -> None:
    start.mend_encoding()
    argv = sys.argv[1:]
    command = argv[0] if argv else ""
    if command == "hook" and not {"-h", "--help"} & set(argv):
        from taskwarden.cli import hook

        sys.exit(hook.main(argv[1:]))
    words = argv[3:] if argv[1:2] in (["-C"], ["--checkout"]) else argv[1:]
    short = command not in _LONG_RUNNING or (command == "team" and words[:1] == ["plan"])
    if short:
        gc.disable()
    start.choose_language()
    code = None
    if command in _QUICK:
        from taskwarden.cli import reporting

        code = reporting.quick(command, argv[1:])
    if code is None:
        from taskwarden.cli import main

        code = main.run(argv)
    if not short:
        sys.exit(code)
    # Everything is committed and printed; tearing the interpreter down would add a tenth to the cost.
    from taskwarden.cli.output import flush

    flush()
    os._exit(code)


if __name__ == "__main__":
    main()
