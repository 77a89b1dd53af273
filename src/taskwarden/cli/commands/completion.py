"""Shell completion."""

import os

import click
from click.shell_completion import CompletionItem, get_completion_class

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.text.clean import clean, line
from taskwarden.warden import Warden

SHELLS = ("bash", "zsh", "fish")
_MOST = 50


@click.command()
@click.argument("shell", type=click.Choice(SHELLS, case_sensitive=False), required=False)
@click.pass_context
def completion(ctx: click.Context, shell: str | None) -> None:
    """Print the script that completes commands, options and task ids.

    \b
    bash, in ~/.bashrc:    eval "$(taskwarden completion bash)"
    zsh, in ~/.zshrc:      eval "$(taskwarden completion zsh)"
    fish, in config.fish:  taskwarden completion fish | source
    """
    completer = get_completion_class(shell or os.path.basename(os.environ.get("SHELL", "")))
    if completer is None:
        raise click.UsageError(say("Name your shell: {names}.", names=", ".join(SHELLS)))
    click.echo(completer(ctx.find_root().command, {}, "taskwarden", "_TASKWARDEN_COMPLETE").source())


def task_ids(typed: str) -> list[CompletionItem]:
    """Running tasks first, then the newest."""
    try:
        rows = Warden().db.execute(
            "SELECT id, goal FROM tasks WHERE substr(id, 1, ?) = ?"
            f" ORDER BY status <> 'running', created_at DESC LIMIT {_MOST}",
            (len(typed), clean(typed, 200)),
        )
    except (Refusal, OSError):
        return []
    # Bash would put an id on the command line unquoted, so one with shell syntax in it is not offered.
    return [
        CompletionItem(task_id, help=line(goal, 50))
        for task_id, goal in rows
        if all(c.isalnum() or c in "-_.:@+=" for c in task_id)
    ]
