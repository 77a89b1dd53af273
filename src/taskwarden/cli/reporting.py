"""What the commands that report share. It does without Click, so that `quick.py` can."""

from collections.abc import Mapping
from typing import Any

from taskwarden.api import Tracker
from taskwarden.cli import output
from taskwarden.core.errors import Refusal
from taskwarden.core.task import Task
from taskwarden.formats import step_reports
from taskwarden.messages.words import say
from taskwarden.store import tasks
from taskwarden.system import daemon_contact
from taskwarden.warden import Warden


def warn_if_unwatched(warden: Warden) -> None:
    home = warden.settings.home
    beat = daemon_contact.last_beat(home)
    if beat is not None and warden.now() - beat > daemon_contact.STUCK_SECONDS:
        output.warn(
            say(
                "the daemon has finished no scan for {seconds} s; run `taskwarden doctor`",
                seconds=round(warden.now() - beat),
            )
        )
    elif not warden.settings.autostart and daemon_contact.outdated_pid(home):
        output.warn(say("the daemon is of an earlier version and sends no alerts; restart it"))
    elif beat is None and not daemon_contact.starting(home) and tasks.any_running(warden.db, warden.host):
        output.warn(
            say("tasks are running but no daemon is watching them; start one with `taskwarden watch`")
        )


def answer(warden: Warden, task: Task | None, keys: dict[str, Any], late: bool = False) -> None:
    """Print the reply to a report. `late` says that a report to an ended task deserves a word."""
    if task is None:
        output.warn(say("this report waits in the spool. {why}", why=str(warden.outage)))
        keys = keys | {"spooled": True}
    elif task.running:
        warn_if_unwatched(warden)
    elif late:
        from taskwarden.cli.views.labels import label

        output.warn(
            say(
                "task {id} has ended ({status}); this only goes into its history",
                id=task.id,
                status=label(task.status),
            )
        )
    output.emit({"ok": True} | keys)


def reporting_tracker() -> Tracker:
    """Whoever watches goes on after a mistake in config.toml, so they must still hear the agent."""
    try:
        return Tracker()
    except Refusal:
        from taskwarden.config.salvage import usable_settings

        settings = usable_settings()
        if not (daemon_contact.runs(settings.home) or "TASKWARDEN_TASK" in settings.env):
            raise
        output.warn(settings.mistake)
        return Tracker(Warden(settings))


def step(command: str, given: Mapping[str, Any], handed_at: float | None = None) -> None:
    """`checkpoint` or `tool-call`. `handed_at` is its date, if a daemon has had it and may have stored it."""
    warden = reporting_tracker().warden
    event = step_reports.event_of(command, given, handed_at or warden.now())
    task = warden.report(event, repeated=bool(handed_at))
    answer(warden, task, step_reports.reply_to(event, task), late=True)
