"""Connecting taskwarden to the agents and the service manager, and checking the result."""

from dataclasses import asdict
from typing import Any

import click

from taskwarden.agents.installer import Check
from taskwarden.cli import output
from taskwarden.cli.options import Registered
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.install import targets
from taskwarden.messages.words import Words, joined, say, worded
from taskwarden.system import os_errors
from taskwarden.text.clean import plain
from taskwarden.warden import Warden

_OK, _NOTE, _FAIL = (Words("ok"), "green"), (Words("note"), "yellow"), (Words("FAIL"), "red")


@click.command()
@click.argument(
    "target", type=Registered(lambda settings: [*targets.names(settings), "notify"]), required=False
)
@click.option("--dry-run", is_flag=True, help="Say what would be done, and do nothing.")
@click.option("--remove", is_flag=True, help="Undo an earlier setup.")
def setup(target: str | None, dry_run: bool, remove: bool) -> int:
    """Connect an agent or a chat, or install the service.

    With no target, sets up the service and each agent that is found on this machine. `notify` asks where
    alerts shall go, pairs you and sends a test.
    """
    if target == "notify":
        from taskwarden.cli.answering import setup_notify

        return setup_notify.set_up(dry_run=dry_run, remove=remove)
    results = [
        _set_up(name, dry_run, remove, asked=bool(target))
        for name in ([target] if target else targets.names(Settings()))
    ]
    errors = [joined(": ", [result["target"], result["error"]]) for result in results if not result["ok"]]

    def show() -> None:
        for result in results:
            click.secho(result["target"], bold=True)
            for text in result["actions"]:
                click.echo(f"  {plain(text)}")
            if not result["ok"]:
                click.secho(f"  {plain(result['error'])}", fg="red")
        if not (dry_run or remove or errors):
            click.echo("\n" + say("Next: taskwarden doctor"))

    problem = {"error": joined("; ", errors)} if errors else {}
    output.emit({"ok": not errors, **problem, "dry_run": dry_run, "targets": results}, show)
    return int(bool(errors))


def _set_up(name: str, dry_run: bool, remove: bool, *, asked: bool) -> dict[str, Any]:
    """A target that fails does not keep the others from being set up."""
    settings = Settings()
    try:
        installer = targets.installer(settings, name)
        if remove:
            actions = installer.remove(settings, dry_run) or [say("nothing to remove")]
        elif asked or installer.found(settings):
            actions = installer.install(settings, dry_run) or []
        else:
            actions = [say("not found here; `taskwarden setup {name}` tries all the same", name=name)]
    except Exception as error:
        return {"target": name, "ok": False, "actions": [], "error": os_errors.explained(error)}
    return {"target": name, "ok": True, "actions": actions}


@click.command()
def doctor() -> int:
    """Check that an alert would reach someone.

    Looks at the store, the daemon, the spool, the channels, the recipients and each agent's setup.
    Sends nothing.
    """
    from taskwarden.install.doctor import examine

    try:
        checks = examine(Warden())
    except Refusal as error:
        checks = [
            Check(say("settings"), False, str(error), say("correct it, and run `taskwarden doctor` again"))
        ]
    problems = [
        joined(": ", [check.name, check.detail]) for check in checks if not check.ok and not check.advice
    ]

    def show() -> None:
        from rich.cells import set_cell_size

        for check in checks:
            mark, colour = _OK if check.ok else _NOTE if check.advice else _FAIL
            padded = set_cell_size(mark.say(), 4)
            click.echo(f"{click.style(padded, fg=colour)}  {plain(joined(': ', [check.name, check.detail]))}")
            if not check.ok:
                click.echo("      " + plain(say("fix: {fix}", fix=check.fix)))

    problem = {"error": joined("; ", problems)} if problems else {}
    entries = [asdict(check) | {"name": worded(check.name, "en")} for check in checks]
    output.emit({"ok": not problems, **problem, "checks": entries}, show)
    return int(bool(problems))
