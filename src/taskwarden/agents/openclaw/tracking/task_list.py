"""Reading OpenClaw's task list, for the ends of commands, what the plugin missed, and lost replies."""

from taskwarden.agents.openclaw import messages
from taskwarden.agents.openclaw.config import OpenClawSettings
from taskwarden.agents.openclaw.names import OpenClawAlert
from taskwarden.agents.openclaw.tracking.memory import Run
from taskwarden.agents.openclaw.tracking.runs import RunTasks
from taskwarden.agents.payload import number, table, text
from taskwarden.core.change import alert_about
from taskwarden.core.effects import REQUESTER, SIGNAL
from taskwarden.core.states import Status
from taskwarden.text.clean import Json

# The command line, the gateway and the plugin API each spell a row a little differently.
_STATUSES: dict[str, Status] = {
    "queued": Status.RUNNING,
    Status.RUNNING: Status.RUNNING,
    "succeeded": Status.COMPLETED,
    Status.COMPLETED: Status.COMPLETED,
    Status.FAILED: Status.FAILED,
    "lost": Status.FAILED,
    "timed_out": Status.TIMEOUT,
    Status.CANCELLED: Status.CANCELLED,
}
# The task list and the plugin date one event a little apart.
_SLACK = 5.0
# OpenClaw reports a kill again up to six minutes later, and that must not look new.
_KEEP_SECONDS = 900


def reconcile(runs: RunTasks, rows: list[Json], asked_at: float, now: float, *, whole: bool) -> None:
    """`rows` is the task list, or a part of it, as it stood some time between `asked_at` and `now`."""
    memory = runs.memory
    if memory.gateway and (down_at := memory.gateway.down_at):
        # A gateway that is down leaves its rows "running". A newer row means it is back, without the plugin.
        if all(number(row, "createdAt") / 1000 <= down_at + _SLACK for row in rows):
            return
        memory.gateway = None
    ordered = sorted(rows, key=lambda row: number(row, "createdAt"))
    for row in ordered:
        ended_at = number(row, "endedAt") / 1000
        # What ended before we first looked is history, not news.
        news = not ended_at or (memory.checked_at is not None and ended_at > memory.checked_at - _SLACK)
        if news or _known(runs, row):
            apply(runs, row, now)
    for row in ordered:
        if (run := _known(runs, row)) and not run.open and not run.announced and row.get("endedAt"):
            _check_delivery(runs, run, row, now)
    if not whole:  # what was left out must still count as news, and as undelivered, when it is seen
        memory.checked_at = memory.checked_at or asked_at
        return
    listed = {text(row, "runId") for row in rows}
    for run in memory.runs.values():
        run.announced = run.announced or ((run.ended_at or now) < asked_at and run.id not in listed)
    memory.checked_at = asked_at


def forget(runs: RunTasks, now: float) -> None:
    """Drop the runs of which nothing more can be heard."""
    memory = runs.memory
    horizon = max(memory.checked_at or 0, now - 86400) - _KEEP_SECONDS
    for run in list(memory.runs.values()):
        task = runs.task(run)
        over = run.ended_at or (task and task.result and task.result.at) or (not task and run.started_at)
        # A run that we have only timed out may still come back, for a day.
        if over and over < horizon - (0 if run.announced else 86400):
            del memory.runs[run.id]


def _known(runs: RunTasks, row: Json) -> Run | None:
    run = runs.memory.runs.get(text(row, "runId"))
    return run if run and (run.kind == "exec" or row.get("runtime") in ("subagent", "acp")) else None


def apply(runs: RunTasks, row: Json, now: float) -> None:
    status = _STATUSES.get(text(row, "status"))
    if not status or not (run := _run(runs, row, now)) or not run.open:
        return
    at = min(number(row, "endedAt") / 1000, now) or now
    summary = text(row, "progressSummary")
    if status == Status.RUNNING:
        active_at = number(row, "lastEventAt") or number(table(row, "execution"), "lastActivityAt")
        _catch_up(runs, run, min(active_at / 1000, now))
    elif run.kind == "exec" and status in (Status.COMPLETED, Status.FAILED):
        code = table(row, "detail").get("exitCode")
        output = text(row, "error") or text(row, "terminalSummary")
        runs.end(run, at, status, output, code=code if isinstance(code, int) else None)
    elif status != Status.COMPLETED:
        lost = messages.LOST.say() if row["status"] == "lost" else ""
        runs.stop(run, at, status, text(row, "error") or lost)
    elif row.get("deliveryStatus") == "pending" and (run.replied_at is not None or not summary):
        return  # its requester has yet to read the reply, or the task list to record it
    elif summary or run.reply or row.get("deliveryStatus") == "not_applicable":
        runs.keep_reply(run, run.reply or summary)
        runs.succeed(run, at)
    else:
        runs.end(run, at, Status.COMPLETED, messages.UNSEEN.say())


def _run(runs: RunTasks, row: Json, now: float) -> Run | None:
    run_id, session = text(row, "runId"), text(row, "childSessionKey")
    owner = text(row, "requesterSessionKey") or text(row, "sessionKey")
    started_at = min(number(row, "createdAt") / 1000, now) or now
    goal = text(row, "task") or text(row, "title")
    if run_id.startswith("exec:"):
        return runs.command(run_id, owner, started_at, goal)
    if row.get("runtime") not in ("subagent", "acp") or not run_id or not session:
        return None  # an ordinary turn or a cron job
    if run_id not in runs.memory.runs:
        latest = runs.memory.of_session(session)
        if (latest and latest.started_at > started_at) or runs.ledger.get(
            runs.child_task_id(run_id, session)
        ):
            return None  # dealt with, and forgotten
    run = runs.child(run_id, session, owner, started_at)
    runs.name(run, label=text(row, "label") or text(row, "title"), goal=goal)
    return run


def _catch_up(runs: RunTasks, run: Run, active_at: float) -> None:
    if (task := runs.task(run)) and active_at > task.active_at + _SLACK:
        runs.stir(run, active_at)


def _check_delivery(runs: RunTasks, run: Run, row: Json, now: float) -> None:
    delivery = text(row, "deliveryStatus")
    if delivery == "pending":
        patience = runs.ledger.settings.section(OpenClawSettings).announce_timeout
        # A parent that has yielded gets all its children's replies together, after the last one.
        siblings = [
            other for other in runs.memory.runs.values() if other.owner == run.owner and other.session
        ]
        if any(now - (other.ended_at or now) < patience for other in siblings if _counts(runs, other)):
            return
    run.announced = True
    lost = delivery in ("pending", "failed", "parent_missing") or row.get("terminalOutcome") == "blocked"
    if lost and (task := runs.task(run)):
        runs.ledger.announce(
            alert_about(task, OpenClawAlert.UNANNOUNCED, now, run.reply), lanes=[REQUESTER, SIGNAL]
        )
        runs.remark(run, now, messages.PASSED_ON.say())


def _counts(runs: RunTasks, sibling: Run) -> bool:
    """A sibling that has timed out is not waited for."""
    return not sibling.open or bool((task := runs.task(sibling)) and task.running)
