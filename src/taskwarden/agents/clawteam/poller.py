"""One look at ClawTeam's data folder, and at its workers' processes."""

from taskwarden.agents.clawteam import data_folder, messages
from taskwarden.agents.clawteam.config import ClawTeamSettings, TeamMemory, teams_memo
from taskwarden.agents.clawteam.mirror import Mirror
from taskwarden.agents.clawteam.phases import TeamState, Worker
from taskwarden.core.task import Process
from taskwarden.messages.words import say
from taskwarden.system import process_load, processes
from taskwarden.system.logger import log
from taskwarden.system.process_load import Load
from taskwarden.text.clean import clean
from taskwarden.text.durations import span
from taskwarden.warden import Warden

PAUSE = 2.0
# A file is dated a moment before it can be seen, and by a coarser clock.
_OVERLAP = 2.0
_CRASH = "exited unexpectedly"


def poll(warden: Warden, known: dict[str, dict[str, TeamMemory]]) -> float | None:
    # By folder: a daemon that is told of another one must not take these teams for deleted.
    root = data_folder.root(warden.settings)
    teams = _poll_teams(warden, root, known.get(root, {}))
    if teams != known.get(root, {}):
        kept = {folder: found for folder, found in (known | {root: teams}).items() if found}
        with warden.ledger() as ledger:
            ledger.remember(teams_memo(warden.host), kept or None)
    return PAUSE if teams else None


def _poll_teams(warden: Warden, root: str, known: dict[str, TeamMemory]) -> dict[str, TeamMemory]:
    """Takes and returns what is remembered of each team."""
    present, teams = data_folder.teams(root), {}
    for team in sorted({*present, *known}):
        try:
            if team in present:
                teams[team] = _look_at_team(warden, root, team, known.get(team, {}))
            else:
                _close(warden, team, messages.DELETED.say())
        except OSError as error:
            log().warning(say("Cannot read ClawTeam team {team}: {error}", team=team, error=error))
            teams[team] = known.get(team, {})
    return teams


def _look_at_team(warden: Warden, root: str, team: str, known: TeamMemory) -> TeamMemory:
    settings, now = warden.settings, warden.now()
    options, changed_at = settings.section(ClawTeamSettings), data_folder.changed_at(root, team)
    if known.get("closed_at", 0) > changed_at:
        return known
    workers = {name: Worker(**worker) for name, worker in known.get("workers", {}).items()}
    # Processes before tasks: a worker that finishes its task and then exits must not look dead at work.
    _check_processes(workers, data_folder.spawns(root, team), options.local_workers)
    for worker in workers.values():
        worker.gone_at = (worker.gone_at or warden.now()) if worker.alive is False else 0
    read_at = _read_traces(workers, root, team, known.get("read_at", 0), now)
    board = TeamState(data_folder.items(root, team, now), workers)
    unreadable = sorted(item_id for item_id, item in board.items.items() if not item)
    for item_id in set(unreadable).difference(known.get("unreadable", ())):
        log().warning(
            say("ClawTeam team {team}: task-{id}.json is not JSON with a known status", team=team, id=item_id)
        )
    _measure(board, now, warden)
    latest = max((changed_at, *(worker.active_at for worker in workers.values())))
    if now - latest > options.dormant_after:
        _close(warden, team, messages.DORMANT.say(span=span(now - latest)))
        return {"closed_at": now}
    description = data_folder.description(root, team)
    with warden.ledger() as ledger:
        watched = Mirror(ledger, team, warden.now()).show(board, description)
    if not watched and now - _OVERLAP > changed_at:
        return {"closed_at": now - _OVERLAP}
    kept = {name: vars(worker) for name, worker in workers.items()}
    return {"workers": kept, "read_at": read_at, "unreadable": unreadable}


def _close(warden: Warden, team: str, reason: str) -> None:
    with warden.ledger() as ledger:
        Mirror(ledger, team, warden.now()).close(reason)


def _check_processes(workers: dict[str, Worker], spawns: dict[str, data_folder.Spawn], local: bool) -> None:
    for name, spawn in spawns.items():
        worker = workers.setdefault(name, Worker())
        if not worker.spawned_at or (worker.process and worker.process[0] != spawn.pid):
            worker.spawned_at, worker.process, worker.effort = spawn.at, None, None
            worker.active_at = max(worker.active_at, spawn.at) if worker.alive is False else worker.active_at
        if not (local and spawn.pid):
            worker.process = None
        elif not worker.process:
            worker.process = list(processes.identify(spawn.pid, spawn.at))
        worker.alive = processes.alive(Process(*worker.process)) if worker.process else None


def _read_traces(workers: dict[str, Worker], root: str, team: str, since: float, now: float) -> float:
    """Returns from when to read next: the same while nothing is new, to spare the store a write."""
    found = sorted(data_folder.traces(root, team, since, now), key=lambda trace: trace.at)
    for trace in found:
        worker = workers.setdefault(trace.worker, Worker())
        if _CRASH in trace.message and trace.message.startswith(f"Agent '{trace.worker}'"):
            worker.crashed_at = trace.at
        elif trace.at > worker.active_at:
            worker.active_at, worker.message = trace.at, clean(trace.message, 500)
    return now - _OVERLAP if found else since


def _measure(board: TeamState, now: float, warden: Warden) -> None:
    """ClawTeam has no heartbeat, so a worker that computes counts as active, however little it says."""
    for item in board.items.values():
        if not item or item.status != "in_progress":
            continue
        worker = board.worker(item)
        last = Load(*worker.effort) if worker.effort else None
        if (
            worker.alive
            and worker.process
            and process_load.due(last and last.at, now, warden.settings.policy.stale_after)
        ):
            measured = process_load.measure(process_load.tree(worker.process[0]), now)
            worker.effort = list(measured)
            if last and measured.computed_since(last):
                worker.active_at, worker.message = now, ""
