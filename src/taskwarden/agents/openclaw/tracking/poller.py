"""Looking for what no event tells: a dead gateway, a command that still works, and the task list."""

from typing import Literal

from taskwarden.agents.openclaw import messages
from taskwarden.agents.openclaw.client import OpenClawError
from taskwarden.agents.openclaw.config import OpenClawSettings, installation
from taskwarden.agents.openclaw.tracking import acp, gateway, task_list
from taskwarden.agents.openclaw.tracking.memory import OpenClawMemory, Run, recall, recalled
from taskwarden.agents.openclaw.tracking.runs import HOLD_SECONDS, RunTasks
from taskwarden.core.events import Activity, Wait
from taskwarden.core.states import State, Status
from taskwarden.core.task import Process
from taskwarden.messages.words import Words, say
from taskwarden.system import process_load, processes
from taskwarden.system.logger import log
from taskwarden.system.process_load import Load
from taskwarden.text.durations import YEAR
from taskwarden.warden import Warden

_BUSY_PAUSE, _IDLE_PAUSE = 1.0, 3.0
# The plugin reports a command's end within a second or two. After this long, ask the task list ourselves.
_EXIT_SECONDS = 5.0
# A gateway under load may not answer the first request.
_CANCELS = 3
_Intervention = Literal["nudge", "cancel"]
_OUTCOMES: dict[_Intervention, tuple[Words, Words]] = {
    "nudge": (messages.NUDGE_DONE, messages.NUDGE_FAILED),
    "cancel": (messages.CANCEL_DONE, messages.CANCEL_FAILED),
}


def poll(warden: Warden, bound: bool) -> float | None:
    """Returns the seconds until the next look."""
    options = warden.settings.section(OpenClawSettings)
    memory = recall(warden.reader)
    missing = memory.gateway if gateway.vanished(memory) else None
    if missing:
        warden.drain()  # its last words may be a clean stop, or results
    efforts = _measure(warden, memory)
    now = warden.now()
    with warden.ledger() as ledger, recalled(ledger) as memory:
        runs = RunTasks(ledger, memory)
        if missing and missing == memory.gateway:
            gateway.handle_vanished(runs, now)
        for run in memory.runs.values():
            _check_run(runs, run, efforts.get(run.id), now)
        _show_queue(runs, now)
        task_list.forget(runs, now)
        interventions = _interventions(runs, options)
        ask = not missing and _task_list_due(runs, options, now)
        memory.asked_at = now if ask else memory.asked_at
    for run, intervention in interventions:
        _intervene(warden, run, intervention)
    if ask:
        _reconcile(warden)
    if memory.open_runs():
        return _BUSY_PAUSE
    # The plugin cannot start a daemon, so the one that runs must stay for as long as work may come.
    return _IDLE_PAUSE if bound or (memory.gateway and not memory.gateway.down_at) else None


def _measure(warden: Warden, memory: OpenClawMemory) -> dict[str, Load]:
    """Outside any transaction: other writers should not wait for a walk through the process table."""
    efforts, now = {}, warden.now()
    for run in memory.open_runs():
        if run.process and (task := warden.find(run.task_id)) and processes.alive(Process(*run.process)):
            last = Load(*run.effort) if run.effort else None
            if process_load.due(
                last and last.at, now, task.stale_after or warden.settings.policy.stale_after
            ):
                efforts[run.id] = process_load.measure(process_load.tree(run.process[0]), now, ports=True)
    return efforts


def _check_run(runs: RunTasks, run: Run, measured: Load | None, now: float) -> None:
    if run.agent_task:
        acp.relay(runs.ledger, run, now)
    if not run.open:
        return
    if not run.task_id and now - run.started_at > _EXIT_SECONDS:
        runs.name(run)
    if measured:
        _judge_load(runs, run, measured, now)
    if run.process and not processes.alive(Process(*run.process)):
        run.process, run.exited_at = None, now
    if run.replied_at is not None and (task := runs.task(run)):
        busy = any(other.owner == run.session and other.session for other in runs.memory.open_runs())
        if not busy and now - task.active_at >= HOLD_SECONDS:
            runs.succeed(run, now)


def _judge_load(runs: RunTasks, run: Run, measured: Load, now: float) -> None:
    last, run.effort = Load(*run.effort) if run.effort else measured, list(measured)
    if measured.listens:
        runs.serve(run, now)
    elif run.serves or measured.computed_since(last) or measured.wrote_since(last):
        run.serves = False
        runs.stir(run, now)


def _show_queue(runs: RunTasks, now: float) -> None:
    """OpenClaw calls a child "running" while it waits for a slot. That is not the child's silence."""
    children = [run for run in runs.memory.open_runs() if run.kind == "subagent"]
    holders = [runs.task(run) for run in children if run.working]
    # Behind nothing but children that have timed out, it is stuck as well.
    full = 0 < runs.memory.slots <= len(holders) and any(task and task.running for task in holders)
    for run in children:
        if not run.turn and run.task_id and run.queued != full:
            run.queued = full
            waiting = Wait(run.task_id, now, messages.QUEUED.say(), now + YEAR)
            runs.report(run, waiting if full else Activity(run.task_id, now))


def _in_doubt(runs: RunTasks, run: Run) -> bool:
    """Whether the task list may soon know more. A server, or a run that we gave up, can last for days."""
    if not run.open:
        return not run.announced
    return not run.serves and not ((task := runs.task(run)) and not task.running)


def _task_list_due(runs: RunTasks, options: OpenClawSettings, now: float) -> bool:
    memory = runs.memory
    exits = (run.exited_at + _EXIT_SECONDS for run in memory.open_runs() if run.exited_at)
    down = memory.gateway and memory.gateway.down_at
    busy = not down and any(_in_doubt(runs, run) for run in memory.runs.values())
    pause = options.ledger_interval if busy else options.idle_ledger_interval
    return not 0 <= now - memory.asked_at < pause or any(memory.asked_at < at <= now for at in exits)


def _reconcile(warden: Warden) -> None:
    if not (openclaw := installation(warden.settings)):
        return
    asked_at = warden.now()
    try:
        found = openclaw.tasks()
    except OpenClawError as error:
        log().warning(say("Cannot read OpenClaw's task list: {error}", error=error))
        return
    warden.drain()  # the plugin's account of the same events is the fuller one
    with warden.ledger() as ledger, recalled(ledger) as memory:
        task_list.reconcile(RunTasks(ledger, memory), found.rows, asked_at, warden.now(), whole=found.whole)


def _interventions(runs: RunTasks, options: OpenClawSettings) -> list[tuple[Run, _Intervention]]:
    """The children to nudge or to cancel. Each try is counted first, so that a crash adds none."""
    interventions: list[tuple[Run, _Intervention]] = []
    for run in runs.memory.open_runs():
        if not run.session or run.replied_at is not None or not (task := runs.task(run)):
            continue
        if options.cancel and task.status == Status.TIMEOUT and task.result and run.cancels < _CANCELS:
            # The timeout stays its result: the abort that follows is neither activity nor a new ending.
            run.ended_at, run.announced, run.cancels = task.result.at, True, run.cancels + 1
            interventions.append((run, "cancel"))
        elif options.nudge and task.running and task.state == State.STALLED and not run.nudged:
            run.nudged = True
            interventions.append((run, "nudge"))
    return interventions


def _intervene(warden: Warden, run: Run, intervention: _Intervention) -> None:
    failure, (done, failed) = "", _OUTCOMES[intervention]
    try:
        if not (openclaw := installation(warden.settings)):
            raise OpenClawError(say("the openclaw program was not found"))
        if intervention == "nudge":
            openclaw.call("sessions.send", key=run.session, message=messages.NUDGE.say())
        else:
            openclaw.cancel(run.session)
    except OpenClawError as error:
        failure = failed.say(error=error)
    with warden.ledger() as ledger, recalled(ledger) as memory:
        RunTasks(ledger, memory).remark(run, warden.now(), failure or done.say())
        if failure and intervention == "cancel" and (kept := memory.runs.get(run.id)):
            kept.ended_at = None  # it lives on, and may yet bring a result
