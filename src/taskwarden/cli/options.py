"""Options that several commands share."""

from typing import Any

import click

from taskwarden.cli import output
from taskwarden.core.effects import OPTIONAL
from taskwarden.core.errors import Refusal
from taskwarden.core.task import split_steps
from taskwarden.text.durations import parse_duration


class _Duration(click.ParamType[float]):
    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            return parse_duration(value)
        except Refusal as error:
            raise Refusal(f"{param.opts[0] if param else 'duration'}: {error}") from None


DURATION = _Duration()


def _want_json(ctx: click.Context, param: click.Parameter, value: bool) -> None:
    output.json_wanted = output.json_wanted or value


def _optional_types(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
    types = [name.lower() for value in values for name in split_steps(value)]
    if unknown := set(types) - OPTIONAL:
        raise click.BadParameter(f"{unknown.pop()!r} is not one of {', '.join(sorted(OPTIONAL))}")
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
