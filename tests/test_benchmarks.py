"""The benchmark of everything leaves nothing out."""

import re

import click

from benchmarks import uses
from taskwarden.api import Handle, Tracker
from taskwarden.cli.main import cli
from taskwarden.web.api.reports import VERBS
from taskwarden.web.app import ROUTES


def commands(group, before=""):
    for name in group.list_commands(context := click.Context(group)):
        command = group.get_command(context, name)
        yield from commands(command, f"{name} ") if isinstance(command, click.Group) else [before + name]


def test_every_command_route_and_call_is_timed():
    typed = [f"{use} " for use in (*uses.COMMANDS, *uses.UNTIMED)]
    missing = [name for name in commands(cli) if not any(use.startswith(f"{name} ") for use in typed)]
    for method, path, _ in [*ROUTES, *(("POST", f"/api/tasks/{{id}}/{verb}", None) for verb in VERBS)]:
        pattern, known = (
            re.sub(r"{\w+}", "[^/]+", path) + r"(\?.*)?",
            uses.GETS if method == "GET" else uses.POSTS,
        )
        missing += [path] * (not any(re.fullmatch(pattern, use) for use in known))
    names = {name for name in (*vars(Handle), *vars(Tracker)) if name[0] != "_"} - {"opening"}
    assert missing + [name for name in names if f".{name}(" not in " ".join(uses.CALLS)] == []
