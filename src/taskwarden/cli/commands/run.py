"""`taskwarden run`: starts a command under a supervisor."""

import os
import select
import shlex
import signal
import time
from contextlib import suppress
from typing import Any

import click

from taskwarden.api import Tracker
from taskwarden.cli import options, output
from taskwarden.cli.views.labels import label
from taskwarden.core.errors import Refusal, Unusable
from taskwarden.core.states import BAD_ENDINGS, Status
from taskwarden.daemon.outage.good_settings import watching_settings
from taskwarden.messages.words import say
from taskwarden.runner.supervisor import MAX_RETRIES, Job, Supervisor
from taskwarden.store.sql.database import WATCHER_PATIENCE
from taskwarden.text.clean import line
from taskwarden.text.secrets import mask
from taskwarden.warden import Warden

_FORWARDED = (
    signal.SIGINT,
    signal.SIGTERM,
    signal.SIGHUP,
    signal.SIGQUIT,
    signal.SIGUSR1,
    signal.SIGUSR2,
    signal.SIGALRM,
)


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--id", "task_id", help="The task's id; one opened with `init` is joined.  [default: made up]")
@click.option("--goal", help="What it is for.  [default: the command]")
@click.option("--agent", help="Who does it.  [default: the program's name]")
@options.stale_option
@click.option(
    "--timeout",
    type=options.DURATION,
    help="Silence that ends it, even if it is busy.  [default: 10m with no sign of life]",
)
@click.option("--max-time", type=options.DURATION, help="A limit on the whole run, whatever it shows.")
@click.option(
    "--retries", type=int, default=0, help=f"Tries after a failure or timeout, up to {MAX_RETRIES}."
)
@click.option(
    "--kill-after", type=options.DURATION, default=5, help="Time between TERM and KILL.  [default: 5s]"
)
@options.budget_option
@options.steps_option
@options.parent_option
@options.notify_user_option
@options.notify_on_option
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run(
    task_id: str | None,
    goal: str | None,
    agent: str | None,
    retries: int,
    kill_after: float,
    max_time: float | None,
    command: tuple[str, ...],
    **given: Any,
) -> int:
    """Run a command and supervise it.

    Its output, and whatever it reports for $TASKWARDEN_TASK, are activity. The exit code is the command's
    own, or 124 if it was ended for its silence or at --max-time.
    """
    output.stdout_is_taken = True
    if task_id is None:
        task_id = f"run-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
    for fd in (0, 1, 2):
        # A closed stream would hand its number to the next file that we open.
        try:
            os.fstat(fd)
        except OSError:
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)
    settings = watching_settings()
    if settings.mistake:
        output.warn(settings.mistake)
    tracker = Tracker(Warden(settings, patience=WATCHER_PATIENCE))
    opening = tracker.opening(
        task_id, goal or _words(command), agent or os.path.basename(command[0]), **given
    )
    opening.firm_timeout = given["timeout"] is not None
    job = Job(command, attached=True, retries=retries, kill_after=kill_after, max_time=max_time)
    supervisor = Supervisor(tracker.warden, opening, job)
    if isinstance(tracker.warden.outage, Unusable):
        output.warn(str(tracker.warden.outage))
    for signum in _FORWARDED:
        if signum != signal.SIGHUP or signal.getsignal(signum) != signal.SIG_IGN:  # nohup
            signal.signal(signum, lambda signum, _: supervisor.forward(signum))
    signal.signal(signal.SIGWINCH, lambda *_: supervisor.resize())
    signal.signal(signal.SIGTSTP, lambda *_: setattr(supervisor, "suspend_asked", True))
    outcome = supervisor.run()
    if _reader_listens() and (
        outcome.status == Status.TIMEOUT
        or outcome.code in (126, 127)
        or outcome.output_lost
        or (
            outcome.status == Status.CANCELLED
            and outcome.cause
            and not outcome.by_key
            and supervisor.task.result
            and not supervisor.task.result.reaped
        )
        or (outcome.status == Status.FAILED and os.isatty(2))
    ):
        silent = outcome.status == Status.TIMEOUT and not outcome.overran
        why = say("it was silent for too long") if silent else line(outcome.cause or outcome.said, 200)
        output.warn(
            say(
                "task {id}: {status} ({why}); see `taskwarden status {quoted}`",
                id=task_id,
                status=label(outcome.status),
                why=why,
                quoted=shlex.quote(task_id),
            )
        )
    if (
        outcome.status in BAD_ENDINGS
        and (outcome.status == Status.TIMEOUT or os.isatty(2))
        and _reader_listens()
    ):
        _warn_if_untold(tracker.warden, task_id)
    if outcome.signal == "SIGINT" and (os.isatty(0) or os.isatty(2)):
        # A shell leaves its loop or script only if Ctrl-C killed the command that it waits for.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if outcome.by_key:
            os.killpg(os.getpgrp(), signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
    return outcome.code


def _warn_if_untold(warden: Warden, task_id: str) -> None:
    from taskwarden.messages.setup import UNTOLD
    from taskwarden.store import deliveries

    with suppress(Refusal):
        rows = [] if warden.outage else deliveries.log(warden.outbox, task_id=task_id)
        if rows and all(row.status == "failed" for row in rows):
            output.warn(UNTOLD.say(warden.settings.language, why=rows[-1].error))


def _reader_listens() -> bool:
    return bool(select.select([], [2], [], 1)[1])


def _words(command: tuple[str, ...]) -> str:
    """Masked word by word, before quoting can hide a secret from the patterns."""
    return shlex.join(mask(word) for word in command)
