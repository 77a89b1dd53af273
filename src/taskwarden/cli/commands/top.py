"""The live view in a terminal."""

import os
import select
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from taskwarden.cli import options, output
from taskwarden.core.errors import Unavailable
from taskwarden.core.task import Task
from taskwarden.formats import question_replies, replies
from taskwarden.store.overview import is_stopped, overview
from taskwarden.text.clean import Json
from taskwarden.usage import totals
from taskwarden.warden import Warden


@click.command()
@click.option(
    "--interval", type=options.DURATION, default="1s", show_default=True, help="Time between updates."
)
@click.option("--once", is_flag=True, help="Show it once and exit, as it does when piped.")
def top(interval: float, once: bool) -> None:
    """Show what needs you and what is running, live. q quits."""
    warden = Warden()
    warden.drain()
    if not output.for_person():
        return output.emit(_snapshot(warden))

    from rich.live import Live

    from taskwarden.cli.views import display
    from taskwarden.cli.views import top as top_view

    screen = display.console()
    if once or screen.is_dumb_terminal:
        return screen.print(top_view.frame(warden, screen))
    with (
        suppress(KeyboardInterrupt),
        _keys_at_once(),
        Live(console=screen, screen=True, auto_refresh=False) as live,
    ):
        while True:
            try:
                warden.drain()
                live.update(top_view.frame(warden, screen, screen.height), refresh=True)
            except Unavailable as error:
                live.update(display.text(error, "bold red"), refresh=True)
            if _quits_within(max(interval, 0.1)):
                break
    return None


def _snapshot(warden: Warden) -> Json:
    view, zone = overview(warden.db, warden.now(), warden.host), warden.settings.zone
    spend = totals.of_tasks(warden.db, view.task_ids)

    def cost(task: Task) -> Json:
        return totals.json_of(spend.get(task.id)) | {"over_budget": is_stopped(task)}

    return {
        "ok": True,
        "needs_you": view.needy,
        "running": view.running_count,
        "trouble": [
            replies.status(task, zone) | cost(task)
            for task in (*view.asking.values(), *view.trouble, *view.unseen)
        ],
        "questions": [question_replies.question(one, warden.settings) for one, _ in view.asked],
        "tasks": [
            replies.row(task, zone) | cost(task) | {"depth": depth, "reply": task.reply}
            for depth, task in view.tree
        ],
    }


@contextmanager
def _keys_at_once() -> Iterator[None]:
    if not sys.stdin.isatty():
        yield
        return
    before = termios.tcgetattr(0)
    tty.setcbreak(0)
    try:
        yield
    finally:
        with suppress(termios.error):  # the terminal was closed
            termios.tcsetattr(0, termios.TCSADRAIN, before)


def _quits_within(seconds: float) -> bool:
    ready, _, _ = select.select([0] if sys.stdin.isatty() else [], [], [], seconds)
    return bool(ready) and os.read(0, 100).lower() in (b"q", b"\x04", b"")
