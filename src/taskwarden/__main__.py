"""The `taskwarden` command."""

import gc
import os
import sys

from taskwarden.cli import quick, start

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
    code = quick.run(command, argv[1:]) if command in quick.FORMS else None
    if code is None:
        start.choose_language()
        from taskwarden.cli import main

        code = main.run(argv)
    if not short:
        sys.exit(code)
    # Everything is committed and printed; tearing the interpreter down would add a tenth to the cost.
    if "taskwarden.cli.output" in sys.modules:
        sys.modules["taskwarden.cli.output"].flush()
    os._exit(code)


if __name__ == "__main__":
    main()
