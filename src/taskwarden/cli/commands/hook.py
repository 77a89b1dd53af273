"""`hook` as the help shows it. A real call goes straight to cli/hook.py."""

import click

from taskwarden.agents.base import all_agents
from taskwarden.cli.hook import main
from taskwarden.cli.options import Registered


@click.command()
@click.argument(
    "agent", type=Registered(lambda settings: [a.name for a in all_agents(settings) if a.hook_script])
)
def hook(agent: str) -> None:
    """Take one payload of an agent's hook on stdin.

    The payload waits in the spool until the daemon or the next command takes it in. Nothing is printed,
    and the exit code is never 2. `taskwarden setup` registers a faster script that does the same.
    """
    main([agent])
