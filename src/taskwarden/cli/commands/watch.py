"""The daemon, its one-shot form, and the signal files that they write."""

import os
import signal
import sys
from contextlib import suppress
from typing import Any

import click

from taskwarden.cli import options, output
from taskwarden.cli.views.labels import label
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.daemon.outage.good_settings import watching_settings
from taskwarden.formats import replies
from taskwarden.formats.signals import read_signals
from taskwarden.messages.words import joined, say, worded
from taskwarden.store.outbox import Row
from taskwarden.system.logger import log
from taskwarden.text.clean import line
from taskwarden.warden import Warden


@click.command()
@click.option("--interval", type=options.DURATION, default=60, help="The longest sleep.  [default: 60s]")
@options.stale_option
@options.timeout_option
@click.option("--notify-user", default="", help="Who hears about tasks that name nobody.")
@click.option("--heartbeat-file", type=click.Path(), help="Follow this heartbeat file, until it says done.")
@click.option("--progress-file", type=click.Path(), help="The progress file that goes with it.")
@click.option("--background", is_flag=True, hidden=True)
@click.option("--self-test", is_flag=True, hidden=True)  # a daemon asks this of the version that replaces it
def watch(interval: float, notify_user: str, background: bool, self_test: bool, **given: Any) -> None:
    """Watch all tasks, in the foreground.

    The thresholds apply to tasks that have none of their own.
    """
    from taskwarden.agents.heartbeat_file import handed_files
    from taskwarden.daemon.lock import AlreadyWatched
    from taskwarden.daemon.log import keep_log
    from taskwarden.daemon.loop import Daemon
    from taskwarden.daemon.outage import package

    if interval == 0:
        raise Refusal(say("The interval and the thresholds must be more than 0"))
    warden = Warden(_settings(notify_user, given))
    if self_test:
        package.load(warden.settings, package.TO_WATCH)
        return
    file = warden.settings.flags.get("wake", {}).get("heartbeat_file")

    def tell(text: str) -> None:
        """Programs read these lines, as they did the legacy script's, so only a terminal translates them."""
        log().info("%s", english := worded(text, "en"))
        with suppress(OSError):  # the terminal has gone, which is no reason to stop
            click.echo(f"[watch] {text if output.for_person() else english}")

    def announce(row: Row) -> None:
        tell(_news(row))

    daemon = Daemon(warden, interval=interval, background=background, on_signal=announce)
    for signum in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        if signum != signal.SIGHUP or signal.getsignal(signum) != signal.SIG_IGN:  # nohup
            signal.signal(signum, lambda *_: daemon.stop())
    # Before anyone relies on us: an upgrade may take these files away at any moment.
    package.preload(warden.settings, package.TO_TELL)
    try:
        if not daemon.lock.take():
            return
    except AlreadyWatched:
        if not file:
            raise
        handed_files.hand_over(warden)
        tell(say("Handed {file} to the daemon that is running.", file=file))
        return
    keep_log(warden.settings.home)
    if warden.settings.mistake:
        log().error("Going on with the last good settings: %s", warden.settings.mistake)
    policy = warden.settings.policy
    tell(
        say(
            "Started PID={pid} interval={interval:g}s stale={stale:g}s timeout={timeout:g}s",
            pid=os.getpid(),
            interval=interval,
            stale=policy.stale_after,
            timeout=policy.timeout_after,
        )
    )
    try:
        daemon.run()
    except Refusal as error:
        log().error("%s", error)
        raise
    if daemon.package.successor:
        daemon.package.successor.start(sys.argv[1:])
    tell(say("Stopped."))
    if not background and daemon.has_tasks and warden.settings.autostart:
        _leave_a_daemon(warden, with_file=bool(file) and not daemon.finished)


def _news(row: Row) -> str:
    kind = (label(row.type) if output.for_person() else row.type).upper()
    if row.type == "recovered":
        return joined(": ", [kind, row.task_id])
    minutes, step = int(row.payload["elapsed"] // 60), line(row.payload["last_step"], 80)
    return say(
        "{kind}: {id} elapsed={minutes}min last_step={step}",
        kind=kind,
        id=row.task_id,
        minutes=minutes,
        step=step,
    )


def _settings(notify_user: str, given: dict[str, Any]) -> Settings:
    from taskwarden.text.recipients import require_target

    flags = {key: value for key, value in given.items() if value is not None and not key.endswith("_file")}
    if 0 in flags.values():
        raise Refusal(say("The interval and the thresholds must be more than 0"))
    if files := {
        key: os.path.abspath(value) for key, value in given.items() if value and key.endswith("_file")
    }:
        flags["wake"] = files
    env = dict(os.environ)
    if notify_user:
        try:
            require_target(notify_user)
        except Refusal as error:
            raise Refusal(joined(": ", ["--notify-user", str(error)])) from None
        env["DEFAULT_NOTIFY_USER"] = notify_user
    return watching_settings(env, flags)


def _leave_a_daemon(warden: Warden, *, with_file: bool) -> None:
    """With our thresholds, or it would judge the tasks by others."""
    from taskwarden.agents.heartbeat_file import handed_files

    if not os.path.isdir(warden.settings.home):
        return
    with suppress(Refusal):
        if with_file:
            handed_files.hand_over(warden)
    flags = warden.settings.flags
    warden.ensure_daemon(
        options=[f"--{key.replace('_', '-')}={flags[key]}" for key in flags if key != "wake"]
    )


@click.command()
@click.option(
    "--max-age-minutes",
    type=click.FloatRange(0, 1e7),
    help="Silence that ends a task with no timeout of its own.",
)
def watchdog(max_age_minutes: float | None) -> None:
    """Judge what is due, deliver the alerts, and exit."""
    from taskwarden.daemon import watchdog as once

    warden = Warden(watching_settings())
    if warden.settings.mistake:
        output.warn(warden.settings.mistake)
    ended = once.watchdog(warden, None if max_age_minutes is None else max_age_minutes * 60)
    for task in ended:
        output.emit({"ok": True} | (replies.result(task, warden.settings.zone) or {}))
    stale = [
        {"task_id": task.id, "elapsed_min": int((warden.now() - task.quiet_since) // 60)} for task in ended
    ]
    output.emit({"ok": True, "stale_count": len(stale), "stale": stale})


@click.command()
@click.option("--clear", is_flag=True, help="Delete the ones that are shown.")
def signals(clear: bool) -> None:
    """Show the signal files."""
    found = read_signals(Settings().signal_dir)

    def show() -> None:
        from taskwarden.cli.views import display

        view = display.table(say("TIME"), say("TYPE"), say("TASK"), say("GOAL"))
        for item in found.values():
            at = str(item.get("created_at") or item.get("timestamp", ""))[:19].replace("T", " ")
            cells = (
                at,
                label(str(item["type"])),
                item.get("task_id", ""),
                line(str(item.get("goal", "")), 40),
            )
            view.add_row(*map(display.text, cells))
        display.console().print(view if found else say("No signals."))

    # Shown first: a signal that could not be printed must not be lost.
    output.emit({"ok": True, "count": len(found), "signals": list(found.values())}, show)
    for path in found if clear else ():
        with suppress(FileNotFoundError):
            os.unlink(path)
