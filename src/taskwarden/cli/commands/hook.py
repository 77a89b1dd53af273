"""`hook` as the help shows it. A real call goes straight to cli/hook.py."""

import click

from taskwarden.cli.hook import SOURCES, main


@click.command()
@click.argument("source", type=click.Choice(SOURCES))
def hook(source: str) -> None:
    """Take one hook payload of Claude Code or Codex on stdin.

    The payload waits in the spool until the daemon or the next command takes it in. Nothing is printed,
    and the exit code is never 2. `taskwarden setup` registers a faster script that does the same.
    """
    main([source])
