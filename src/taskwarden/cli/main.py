"""The table of commands. A command's module is imported only when it is asked for."""

from importlib import import_module
from typing import Any

import click

from taskwarden.cli import output, short_ids
from taskwarden.cli.options import json_option
from taskwarden.messages.words import current_language

# Heading -> module -> its commands. A command is the module's attribute of the same name, or `<name>_`.
COMMANDS = {
    "Watch": {
        "commands.run": "run",
        "commands.demo": "demo",
        "commands.watch": "watch watchdog signals",
        "commands.top": "top",
        "commands.serve": "serve",
    },
    "Report": {
        "commands.track": "init checkpoint tool-call prompt-snapshot "
        "complete fail timeout cancel pause resume"
    },
    "Look": {
        "commands.show": "status list trace-summary trace",
        "commands.search": "similar search failures stats",
    },
    "Cost": {"cost.usage": "usage spend budget", "cost.digest": "digest"},
    "Answer": {"answering.questions": "questions answer away back mute", "answering.pairing": "pair"},
    "Wake": {"commands.wake": "heartbeat progress brief wake"},
    "Teams": {"team.rounds": "team", "commands.clawteam": "clawteam"},
    "Set up": {
        "commands.setup": "setup doctor",
        "commands.notify": "notify",
        "commands.hook": "hook",
        "commands.completion": "completion",
    },
    "Data": {"commands.data": "cleanup import export backup migrate"},
}
_MODULES = {
    name: module for group in COMMANDS.values() for module, names in group.items() for name in names.split()
}

# These take a handle or a prefix for an id. An agent's report to "build" must never land on "build-2".
_FOR_PEOPLE = (
    "status",
    "trace",
    "trace-summary",
    "similar",
    "brief",
    "wake",
    "pause",
    "resume",
    "cancel",
    "mute",
    "budget",
)
# No alert waits for these, so they finish a long migration of the store.
_LOOKING = {"usage", *" ".join(COMMANDS["Look"].values()).split()}
_MAY_WAIT = {*_LOOKING, "doctor", "top", "serve", *" ".join(COMMANDS["Data"].values()).split()}
_ENDINGS = ("complete", "fail", "timeout")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        members = vars(import_module(f"taskwarden.cli.{_MODULES[cmd_name]}"))
        name = cmd_name.replace("-", "_")
        command: click.Command = members.get(f"{name}_") or members[name]
        for param in command.params if cmd_name not in ("init", "run") else ():
            if param.name in ("task_id", "task"):
                param.shell_complete = _task_ids  # type: ignore[method-assign]
        if cmd_name in _FOR_PEOPLE + _ENDINGS:
            short_ids.accept(command, only_long=cmd_name in _ENDINGS)
        return _with_json(command)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand:  # Click can suggest only what has been imported
            raise click.NoSuchCommand(args[0], possibilities=list(_MODULES), ctx=ctx) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, group in COMMANDS.items():
            commands = [
                (name, self.get_command(ctx, name)) for names in group.values() for name in names.split()
            ]
            with formatter.section(heading):
                formatter.write_dl([(n.ljust(15), c.get_short_help_str(60)) for n, c in commands if c])


def _task_ids(ctx: click.Context, incomplete: str) -> list[Any]:
    from taskwarden.cli.commands.completion import task_ids

    return task_ids(incomplete)


def _with_json(command: click.Command) -> click.Command:
    if not any("--json" in param.opts for param in command.params):
        json_option(command)
    for inner in getattr(command, "commands", {}).values():
        _with_json(inner)
    return command


@click.group(
    cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="taskwarden", message="taskwarden %(version)s")
@json_option
@click.pass_context
def cli(ctx: click.Context) -> None:
    """A supervisor for AI agents that work unattended: no task ends in silence."""
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())
    elif ctx.invoked_subcommand in _MAY_WAIT:
        from taskwarden.cli import upgrading
        from taskwarden.warden import Warden

        looks = ctx.invoked_subcommand in _LOOKING
        Warden.at_first_connection[:] = [upgrading.finish_unless_awaited if looks else upgrading.finish]


def run(argv: list[str]) -> int:
    def invoke() -> int | None:
        try:
            code = cli.main(argv, prog_name="taskwarden", standalone_mode=False)
        except click.ClickException as error:
            error.show()
            return error.exit_code
        except click.Abort:
            return 130
        return code if isinstance(code, int) else 0

    if current_language() == "en":
        return output.guarded(invoke)
    from taskwarden.cli.chinese_help import speaking_chinese

    with speaking_chinese():
        return output.guarded(invoke)
