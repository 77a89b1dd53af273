"""Commands for an agent that stops and wants to be woken."""

from typing import Any

import click

from taskwarden.cli import options, output, reporting
from taskwarden.config.wake import troubles
from taskwarden.core.wake.attempt import obstacle
from taskwarden.core.wake.state import BEATS, TROUBLES, Beat
from taskwarden.messages import wake as messages
from taskwarden.messages.words import say
from taskwarden.text.clean import plain
from taskwarden.wake import heartbeats, routing
from taskwarden.warden import Warden

own_task = click.argument("task_id", required=False)


class _Via(click.Option):
    """Listing the routes imports them all, so only the help does it."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        self.help = say(
            "{routes}.  [default: found by the hooks]", routes=routing.forms(options.settings_for_help())
        )
        return super().get_help_record(ctx)


via_option = click.option("--via", cls=_Via, metavar="ROUTE")


def _id(warden: Warden, task_id: str | None) -> str:
    return heartbeats.own_task(warden) if task_id is None else task_id


@click.command()
@own_task
@click.option("--status", type=click.Choice(BEATS, case_sensitive=False), help="What the agent is doing.")
@click.option("--wake-in", type=options.DURATION, help="While waiting: wake it after this long.")
@click.option("--max-wake-in", type=options.DURATION, help="Wake it after this long even if it is working.")
@click.option(
    "--timeout", type=options.DURATION, help="With no --wake-in: after this much silence.  [default: 5m]"
)
@click.option("--wait-for", metavar="TASK", multiple=True, help="Wake it once these tasks have ended.")
@click.option(
    "--wait-pid", metavar="PID", type=click.IntRange(1, 2**31 - 1), multiple=True, help="And these processes."
)
@click.option("--message", help="What the wake-up says; with done, the result.")
@via_option
@click.option(
    "--recover", metavar="LIST", help=f"Wake it by itself after: {', '.join(TROUBLES)}, all or none."
)
@click.option("--goal", default="", help="What the task is for.")
@click.option("--agent", default="", help="Who does it, if the task is new.")
def heartbeat(task_id: str | None, status: Beat | None, recover: str | None, **given: Any) -> None:
    """Say what an agent is doing, and when to wake it.

    The task is opened if it is new. Without TASK_ID it is that of the session that runs this command.
    """
    timed = any(given[name] is not None for name in ("wake_in", "max_wake_in", "timeout", "message"))
    if not status and (timed or (recover is None and given["via"] is None)):
        raise click.UsageError(say("Missing option '--status'."))
    if status != "waiting" and (given["wake_in"] is not None or given["timeout"] is not None):
        output.warn(say("--wake-in and --timeout count only with --status waiting"))
    warden = reporting.reporting_tracker().warden
    kinds = None if recover is None else troubles(recover)
    task = heartbeats.heartbeat(
        warden, _id(warden, task_id), heartbeats.Declaration(status, recover=kinds, **given)
    )
    plan = heartbeats.schedule(warden, task)
    if status == "waiting" and (why := obstacle(task)) and why is not messages.NEEDS_INPUT:
        output.warn(say("it will not be woken for now: {why}", why=why.say()))
    elif plan["next_wake_at"] and not plan["via"]:
        output.warn(say("no route leads to its agent, so a person will be told instead; name one with --via"))
    elif status == "waiting" and task.supervised:
        output.warn(say("its command must keep running while it waits: the task ends when the command does"))
    reporting.answer(warden, task, plan)


def _pairs(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[dict[str, str]]:
    """A status has no "=", and an id may; a note may too, and then the id must not."""
    field = "status" if param.name == "subtask" else "note"
    form = say("ID=STATUS") if field == "status" else say("ID=TEXT")
    split = str.rpartition if field == "status" else str.partition
    pairs = [[part.strip() for part in split(value.replace("＝", "="), "=")] for value in values]
    for value, (name, sign, text) in zip(values, pairs, strict=True):
        if not name or not sign or (field == "status" and not text):
            raise click.BadParameter(say("{value!r} is not of the form {form}", value=value, form=form))
    return [{"id": name, field: text} for name, _, text in pairs]


@click.command()
@own_task
@click.option("--task", help="What it is working on.")
@click.option(
    "--subtask", metavar="ID=STATUS", multiple=True, callback=_pairs, help="pending, in_progress or done."
)
@click.option("--note", metavar="ID=TEXT", multiple=True, callback=_pairs, help="A note on a subtask.")
@click.option("--window", multiple=True, help="A window or pane to look at. Replaces the list.")
@click.option("--next-action", help="What to do first when woken.")
@click.option("--clear", is_flag=True, help="Drop the earlier notes first.")
def progress(
    task_id: str | None,
    subtask: list[dict[str, str]],
    note: list[dict[str, str]],
    window: tuple[str, ...],
    **given: Any,
) -> None:
    """Leave notes to read when woken.

    What is not given stays as it was.
    """
    warden = Warden()
    task = heartbeats.progress(
        warden, _id(warden, task_id), subtasks=subtask + note, windows=window or None, **given
    )
    reporting.answer(warden, task, {"task_id": task.id, **task.notes, "progress_pct": task.progress_pct})


@click.command()
@own_task
def brief(task_id: str | None) -> None:
    """Show a task's notes, and how its children stand."""
    warden = Warden()
    found = heartbeats.read_brief(warden, _id(warden, task_id))
    task = found.task

    def show() -> None:
        from taskwarden.cli.views.labels import label

        heading = f"{task.id} [{label(task.state if task.running else task.status)}]"
        click.echo(plain("\n".join([heading, *found.lines(warden.settings.language)])))

    output.emit({"ok": True} | found.data() | heartbeats.schedule(warden, task), show)


@click.command()
@click.argument("task_id")
@click.option("--message", default="", help="What to tell it.")
@via_option
def wake(task_id: str, message: str, via: str | None) -> None:
    """Wake a task's agent now."""
    from taskwarden.wake import now

    how = now.wake(Warden(), task_id, message=message, via=via or "", local=True)
    output.emit({"ok": True, "task_id": task_id, "sent": how})
