"""One pass of everything that the daemon does, for cron and for scripts."""

import threading
from collections.abc import Mapping

from taskwarden.core.errors import Finished, StoreTrouble
from taskwarden.core.task import Task
from taskwarden.daemon import deadman, judge, pollers
from taskwarden.daemon.outage.notices import Notices, Trouble
from taskwarden.daemon.workers import LaneWorkers
from taskwarden.messages import watcher as messages
from taskwarden.registry import AGENTS
from taskwarden.store import hosts, tasks
from taskwarden.system import daemon_contact, processes
from taskwarden.system.logger import log_failure
from taskwarden.warden import Warden

# Long enough for a paced channel's next digest, too short to sit out an outage.
_PATIENCE = 5
_LIMIT = 60
_PLUGIN_LIMIT = 5


def watchdog(warden: Warden, max_age: float | None = None) -> list[Task]:
    """Returns the tasks that it timed out. `max_age` stands in for the default timeout."""
    notices = Notices(warden.settings, warden.now)
    alone = not daemon_contact.runs(warden.settings.home)
    try:
        if alone:
            notices.check_settings()
        ended = _one_pass(warden, max_age)
    except (StoreTrouble, OSError) as error:
        if alone:
            notices.begin(daemon_contact.OUTAGE, Trouble(messages.STORE, str(error)))
        raise
    else:
        if alone:
            notices.end(daemon_contact.OUTAGE)
    finally:
        notices.flush(_LIMIT)
    return ended


def _one_pass(warden: Warden, max_age: float | None) -> list[Task]:
    warden.delivers = True
    dead = [process for process in tasks.processes(warden.db, warden.host) if not processes.alive(process)]
    now = warden.now()
    warden.drain()
    _poll(warden, pollers.observers(warden.settings))
    if not daemon_contact.runs(warden.settings.home):
        judge.publish_thresholds(warden)
    judge.discount_lost_time(warden)
    judge.fail_dead(warden, dead)
    ended, policy = [], None
    if max_age is not None:
        policy = warden.reader.policy(warden.host)._replace(timeout_after=max_age)
        ended = judge.judge(
            warden, tasks.running_ids(warden.db, warden.host, silent_since=now - max_age), now, policy
        )
    ended += judge.judge_due(warden, warden.host, now, policy=policy)
    hosts.update(warden.db, warden.host, seen_at=now, skew=warden.db.skew)
    _poll(warden, {"digest": pollers.digest})
    warden.outbox.reclaim()
    LaneWorkers().flush(warden, patience=_PATIENCE, limit=_LIMIT)
    _poll(warden, {"dead-man URL": deadman.poll})
    return ended


def _poll(warden: Warden, polls: Mapping[str, pollers.Poll]) -> None:
    for name, poll in polls.items():
        if name in AGENTS or name not in warden.settings.registry.agents:
            _look(warden, name, poll)
        else:  # a plugin's may hang or exit; ours are spared the cost of a second connection
            thread = threading.Thread(target=_look_and_close, args=(warden, name, poll), daemon=True)
            thread.start()
            thread.join(_PLUGIN_LIMIT)


def _look(warden: Warden, name: str, poll: pollers.Poll) -> None:
    try:
        poll(warden)
    except Finished:
        pass
    except Exception as error:
        log_failure(name, error)


def _look_and_close(warden: Warden, name: str, poll: pollers.Poll) -> None:
    try:
        _look(warden, name, poll)
    finally:
        warden.close()
