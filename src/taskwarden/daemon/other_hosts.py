"""Judging the other hosts of a shared store, and reporting one that falls silent.

A host's tasks are dated by that host's clock, and are judged only up to `seen_at`, the moment until which it
has passed on all that it heard. So neither a skewed clock nor a spool that waits can look like silence.
"""

import math
import time

from taskwarden.core.effects import PEOPLE, SIGNAL
from taskwarden.core.links import TaskLink
from taskwarden.core.result import own_trouble
from taskwarden.core.states import AlertType
from taskwarden.daemon import judge
from taskwarden.messages import tasks as messages
from taskwarden.store import hosts, tasks
from taskwarden.store.hosts import Host
from taskwarden.store.ledger import Ledger
from taskwarden.store.memos import Memo
from taskwarden.warden import Warden

BEAT = 1.0
# A lost host's tasks still get a result, but only after this much more silence: its agents may be well.
LOST_LAG = 3600
_LISTED = 20
# Whom a task's alerts are for: its notify_user, requester and default user.
_People = tuple[str, ...]


class OtherHosts:
    def __init__(self) -> None:
        # For each host with running tasks: its last `seen_at`, and when we first saw that, by our own watch.
        self._heard: dict[str, tuple[float | None, float]] = {}
        self._cut_off_at = -math.inf

    def forget(self) -> None:
        """We were cut off ourselves, so what we did not hear says nothing about the others."""
        self._heard.clear()
        self._cut_off_at = time.monotonic()

    def beat(self, warden: Warden, drained_at: float) -> None:
        """Say how far this host has come, then judge the others as far as they have."""
        db = warden.db
        db.measure_skew()
        hosts.update(db, warden.host, seen_at=drained_at, skew=db.skew)
        for host in hosts.everyone(db):
            if host.lost_at is not None and (host.name == warden.host or (host.seen_at or 0) > host.lost_at):
                _find(warden, host)
            elif host.name != warden.host:
                self._look_after(warden, host)

    def _look_after(self, warden: Warden, host: Host) -> None:
        if not tasks.any_running(warden.db, host.name):
            self._heard.pop(host.name, None)
            return
        if host.name not in self._heard or self._heard[host.name][0] != host.seen_at:
            self._heard[host.name] = (host.seen_at, time.monotonic())
        silence, limit = time.monotonic() - self._heard[host.name][1], warden.settings.general.host_timeout
        their_now = warden.now() + warden.db.skew - host.skew
        if host.seen_at is None:  # nothing ever watched there; its commands write straight to the store
            if time.monotonic() - self._cut_off_at >= limit:
                judge.judge_due(warden, host.name, their_now, batches=5)
        elif host.lost_at is not None:
            if tasks.any_running(warden.db, host.name, opened=(host.lost_at, their_now - limit)):
                _lose(warden, host, their_now, silence)
            now = max(host.seen_at, their_now - LOST_LAG)
            judge.judge_due(warden, host.name, now, quiet_before=host.lost_at, batches=5)
        elif silence >= limit:
            _lose(warden, host, their_now, silence)
        else:
            judge.judge_due(warden, host.name, host.seen_at, batches=5)


def _lose(warden: Warden, host: Host, their_now: float, silence: float) -> None:
    """One alert for each set of people with tasks there that no earlier one has listed."""
    with warden.ledger() as ledger:
        if hosts.declare_lost(warden.db, host, their_now):
            groups = _by_people(ledger, host.name, opened_after=host.lost_at or 0)
            for people, ids in groups.items():
                _announce(ledger, AlertType.HOST_LOST, host.name, people, ids, silence)
            ledger.remember(_told_memo(host.name), sorted(_told(ledger, host.name) | groups.keys()))


def _find(warden: Warden, host: Host) -> None:
    with warden.ledger() as ledger:
        if hosts.declare_back(warden.db, host.name):
            groups = _by_people(ledger, host.name)
            for people in _told(ledger, host.name):
                _announce(ledger, AlertType.HOST_BACK, host.name, people, groups.get(people, []))
            ledger.remember(_told_memo(host.name), None)


def _told_memo(host: str) -> Memo[list[_People]]:
    """Who has heard that the host is lost."""
    return Memo(f"host lost {host}")


def _told(ledger: Ledger, host: str) -> set[_People]:
    return set(map(tuple, ledger.recall(_told_memo(host)) or ()))


def _by_people(ledger: Ledger, host: str, opened_after: float = 0) -> dict[_People, list[str]]:
    groups: dict[_People, list[str]] = {}
    for task in tasks.running(ledger.db, host):
        if task.created_at > opened_after:
            people = (task.notify_user, task.requester, task.links.get(TaskLink.DEFAULT_USER, ""))
            groups.setdefault(people, []).append(task.id)
    return groups


def _announce(
    ledger: Ledger, type: AlertType, host: str, people: _People, ids: list[str], silence: float = 0
) -> None:
    listed = ", ".join(ids[:_LISTED]) + (", …" if len(ids) > _LISTED else "")
    words = messages.HOST_LOST if type == AlertType.HOST_LOST else messages.HOST_BACK
    text = words.say(host=host, count=len(ids), tasks=listed or "-")
    alert = own_trouble(type, f"host-{host}", host, ledger.outbox.now(), text)
    addressed = alert._replace(notify_user=people[0], requester=people[1], default_user=people[2])
    ledger.announce(addressed._replace(elapsed=silence, related=ids), lanes=(SIGNAL, PEOPLE))
