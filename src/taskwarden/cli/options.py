"""Options that several commands share."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import click

from taskwarden.cli import output
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.core.states import OPTIONAL, STATUSES
from taskwarden.core.task import split_steps
from taskwarden.messages.words import joined, say
from taskwarden.text.durations import parse_duration


class _DurationType(click.ParamType[float]):
    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            return parse_duration(value)
        except Refusal as error:
            raise Refusal(joined(": ", [param.opts[0] if param else "", str(error)])) from None


DURATION = _DurationType()
# By value: click would show the names of an enum's members.
STATUS = click.Choice(tuple(map(str, STATUSES)), case_sensitive=False)


def settings_for_help() -> Settings:
    """Help lists the parts of plugins too, and must work while config.toml is broken."""
    try:
        return Settings()
    except Refusal:
        return Settings(file={})


class Registered(click.Choice[str]):
    """A choice among names in the registry, which are looked up only when they are needed."""

    def __init__(self, names: Callable[[Settings], Iterable[str]]) -> None:
        self._names, self.case_sensitive = names, False

    @cached_property
    def choices(self) -> Sequence[str]:  # type: ignore[override]
        return tuple(self._names(settings_for_help()))


def _want_json(ctx: click.Context, param: click.Parameter, value: bool) -> None:
    output.json_wanted = output.json_wanted or value


def _optional_types(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
    types = [name.lower() for value in values for name in split_steps(value)]
    if unknown := set(types) - OPTIONAL:
        raise click.BadParameter(
            say("{value!r} is not one of {choices}", value=unknown.pop(), choices=", ".join(sorted(OPTIONAL)))
        )
    return types


json_option = click.option(
    "--json",
    is_flag=True,
    expose_value=False,
    is_eager=True,
    callback=_want_json,
    help="Print JSON, even on a terminal.",
)
stale_option = click.option(
    "--stale-threshold", type=DURATION, help="Silence that is a stall.  [default: 5m]"
)
timeout_option = click.option("--timeout", type=DURATION, help="Silence that ends a task.  [default: 10m]")
steps_option = click.option("--steps", default="", help="Its steps, separated by commas.")
parent_option = click.option("--parent", help="Its parent task.  [default: $TASKWARDEN_TASK]")
notify_user_option = click.option(
    "--notify-user",
    default="",
    help="Who hears of trouble: user:ou_…, chat:oc_…, dingtalk:ID or email:ADDRESS.",
)
notify_on_option = click.option(
    "--notify-on", multiple=True, callback=_optional_types, help="Also send: completed, cancelled, progress."
)
budget_option = click.option("--budget", metavar="AMOUNT", help="What it may spend: '$20' or '5M tokens'.")
since_option = click.option(
    "--since", metavar="WHEN", help="From then on: 7d, today, or a date such as 2026-08-13."
)
