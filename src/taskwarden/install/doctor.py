"""The checks of `doctor`: everything that an alert needs to reach a person."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import psutil

from taskwarden.agents.installer import Check
from taskwarden.config.channels import DeadmanSettings, with_environment
from taskwarden.config.settings import Settings
from taskwarden.core.change import alert_about
from taskwarden.core.effects import Alert
from taskwarden.core.errors import Refusal, described
from taskwarden.core.states import AlertType, Status
from taskwarden.install import answer_checks, service, targets
from taskwarden.notify import delivery_log, http
from taskwarden.notify.addressing import Addresser
from taskwarden.notify.channel import Channel, Undelivered
from taskwarden.notify.delivery import delivery_of
from taskwarden.notify.trying import attempt
from taskwarden.registry import AGENTS, ROUTES
from taskwarden.store import deliveries, spool, tasks
from taskwarden.store.memos import Memo
from taskwarden.system import daemon_contact
from taskwarden.system.files import disk_is_full
from taskwarden.text.clean import line
from taskwarden.text.durations import span
from taskwarden.text.recipients import parse_target
from taskwarden.warden import Warden

_Part = Callable[[Warden], Iterable[Check]]

# An undelivered alert fails the check for this long, and is only mentioned afterwards.
_RECENT = 24 * 3600
_MAX_FAILURES = 500
_ANSWER_SECONDS = 8


def examine(warden: Warden) -> list[Check]:
    store = _guarded("store", _store, warden)
    if not all(check.ok for check in store):
        # A daemon that is stuck may be what keeps the store locked.
        return store + (
            _guarded("daemon", _daemon, warden) if daemon_contact.runs(warden.settings.home) else []
        )
    parts: dict[str, _Part] = {
        "daemon": _daemon,
        "spool": _spool,
        "channels": _channels,
        "dead-man URL": _deadman,
        "recipients": _recipients,
        "deliveries": _deliveries,
        "answers": answer_checks.checks,
        "plugins": _plugins,
        **{name: partial(_target, name) for name in targets.names(warden.settings)},
    }
    return store + [check for name, part in parts.items() for check in _guarded(name, part, warden)]


def _guarded(name: str, part: _Part, warden: Warden) -> list[Check]:
    try:
        return list(part(warden))
    except Exception as error:
        return [Check(name, False, described(error), "remove that cause, and run `taskwarden doctor` again")]


def _store(warden: Warden) -> Iterator[Check]:
    db = warden.db
    db.check()
    if disk_is_full(warden.settings.home):
        yield Check("store", False, f"the disk that holds {warden.settings.home} is full", "free some space")
        return
    with warden.ledger() as ledger:
        ledger.remember(Memo[None]("doctor"), None)  # a write, which a read-only store refuses
    yield Check(
        "store", True, f"{db.name}: {tasks.count(db)} tasks, {tasks.count(db, Status.RUNNING)} running"
    )


def _daemon(warden: Warden) -> Iterator[Check]:
    settings, home = warden.settings, warden.settings.home
    holder, beat = daemon_contact.holder_of(home), daemon_contact.last_beat(home)
    if holder and beat is not None:
        pid = holder.get("pid")
        restart = f"stop pid {pid}, then run `taskwarden setup service` or `taskwarden watch` from this shell"
        if quiet := _unanswered(warden, beat):
            fix = f"read {os.path.join(home, daemon_contact.LOG)}; {restart}"
            yield Check(
                "daemon", False, f"pid {pid} has finished no scan for {span(quiet)}{_told(home)}", fix
            )
        elif missing := _unknown_to(pid, settings):
            yield Check("daemon", False, f"pid {pid} was started without this {', '.join(missing)}", restart)
        else:
            yield Check("daemon", True, f"running as pid {pid}")
    elif service.in_crontab(settings):
        yield Check("daemon", True, "none, but cron runs `taskwarden watchdog`")
    else:
        fix = "run `taskwarden setup service`, or `taskwarden watch`"
        if tasks.any_running(warden.db, warden.host) and not daemon_contact.starting(home):
            yield Check("daemon", False, "tasks are running and nothing watches them", fix)
        elif settings.autostart:
            yield Check("daemon", True, "not running; it starts with the first task")
        else:
            yield Check("daemon", False, "not running, and autostart is off", fix, advice=True)


def _unanswered(warden: Warden, beat: float) -> float:
    """Ask the daemon for a scan. If none comes, returns the seconds since the last that found all well."""
    home, deadline = warden.settings.home, time.monotonic() + _ANSWER_SECONDS
    while time.monotonic() < deadline and warden.now() - beat <= daemon_contact.STUCK_SECONDS:
        daemon_contact.send(home)
        time.sleep(0.05)
        if daemon_contact.last_beat(home) != beat:
            return 0
    return max(warden.now() - beat, 1)


def _told(home: str) -> str:
    with suppress(OSError), open(os.path.join(home, daemon_contact.OUTAGE), errors="replace") as file:
        return f": {file.read(500)}"
    return ""


def _unknown_to(pid: int | None, settings: Settings) -> list[str]:
    """The channels' variables that are set here and not, or differently, for the daemon."""
    env = settings.env
    prefixes = tuple(f"TASKWARDEN_{name.upper()}_" for name in (*settings.registry.channels, "deadman"))
    with suppress(psutil.Error):
        theirs = psutil.Process(pid).environ()
        return [name for name in env if name.startswith(prefixes) and env[name] != theirs.get(name, "")]
    return []


def _plugins(warden: Warden) -> Iterator[Check]:
    """A channel that cannot be loaded is named with the other channels."""
    registry = warden.settings.registry
    for name in registry.agents | registry.routes:
        try:
            if name not in AGENTS | ROUTES:
                registry.route(name)
                registry.table_class(f"{'' if name in registry.agents else 'wake.'}{name.replace('-', '_')}")
        except Refusal as error:
            yield Check(f"plugin {name}", False, str(error), "repair it, or take it out of `plugins`")


def _target(name: str, warden: Warden) -> list[Check]:
    return targets.installer(warden.settings, name).checks(warden)


def _spool(warden: Warden) -> Iterator[Check]:
    folder = warden.settings.spool_dir
    if os.path.exists(folder) and not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        yield Check("spool", False, f"hooks cannot write to {folder}", f"run `chmod u+rwx {folder}`")
        return
    yield Check("spool", True, f"{warden.drain()} events were waiting")
    if bad := spool.waiting(aside := os.path.join(folder, spool.BAD)):
        detail = f"{len(bad)} events could not be applied"
        yield Check("spool", False, detail, f"look at the files in {aside}, then delete them", advice=True)


def _channels(warden: Warden) -> Iterator[Check]:
    addresser = Addresser(warden.settings)
    found = list(addresser.channels.values())
    with ThreadPoolExecutor() as pool:
        failures = list(pool.map(lambda channel: attempt(channel, channel.probe), found))
    for channel, failure in zip(found, failures, strict=True):
        yield _channel(warden, channel, str(failure or ""))
    for name, mistake in addresser.mistakes.items():
        yield Check(f"channel {name}", False, mistake, "correct it, or remove that channel's settings")
    for entry in addresser.config.fallback:
        if not addresser.resolve(entry):
            fix = "configure a channel for it, or take it out of `fallback`"
            yield Check("fallback", False, f"no channel reaches {entry}", fix)


def _channel(warden: Warden, channel: Channel, failure: str) -> Check:
    name = f"channel {channel.name}"
    fix = f"check its settings and the network, then run `taskwarden notify test {channel.name}`"
    if failure:
        return Check(name, False, failure, fix)
    last = deliveries.last_tried(warden.outbox, channel.name)
    if last and last.status != "sent":
        # The desktop is a last resort, and a personal channel may have failed for one person only.
        minor = channel.name == "desktop" or (channel.personal and last.status == "failed")
        return Check(name, False, f"its last message failed: {last.error}", fix, advice=minor)
    return Check(name, True, "its last message was accepted" if last else "configured; nothing sent yet")


def _deadman(warden: Warden) -> Iterator[Check]:
    """It is not pinged: that would vouch for the daemon."""
    if url := with_environment(warden.settings, DeadmanSettings).url:
        try:
            http.try_connecting(url)
        except Undelivered as error:
            yield Check("dead-man URL", False, str(error), "check the URL and the network", advice=True)
        else:
            yield Check("dead-man URL", True, "configured")


def _recipients(warden: Warden) -> Iterator[Check]:
    addresser = Addresser(warden.settings)
    target = addresser.default_variable
    if target and not parse_target(target):
        yield Check(
            "recipients", False, "DEFAULT_NOTIFY_USER is not a target", "set it to user:ou_ID or the like"
        )
    personal = any(channel.personal for channel in addresser.channels.values())
    fix = "set default_user under [notify] in config.toml" if personal else delivery_log.NO_CHANNEL
    plan = addresser.plan(Alert(AlertType.STALE, "", "", "", warden.now()))
    if destinations := plan.destinations or addresser.fallbacks(None)[:1]:
        named = ", ".join(
            f"{destination.channel} ({destination.to})" if destination.to else destination.channel
            for destination in destinations
        )
        yield Check("recipients", True, f"a task that names nobody is reported to {named}")
    else:
        desktop = "desktop" in addresser.channels
        where = "show only on this desktop" if desktop else "reach nobody"
        detail = f"unless a task names someone, its alerts {where}: {plan.miss or 'no channel takes stalls'}"
        yield Check("recipients", False, detail, fix, advice=desktop)
    missed: dict[str, list[str]] = {}
    for task in tasks.running(warden.db, warden.host):
        if task.notify_user and (
            miss := addresser.plan(alert_about(task, AlertType.STALE, warden.now())).miss
        ):
            missed.setdefault(miss, []).append(task.id)
    for miss, ids in missed.items():
        detail = f"{miss}, for {line(', '.join(ids), 200)}"
        yield Check(
            "recipients", False, detail, "configure a channel for that person", advice=bool(destinations)
        )


def _deliveries(warden: Warden) -> Iterator[Check]:
    outbox = warden.outbox
    failed = delivery_log.failures(outbox, limit=_MAX_FAILURES)
    lost = [
        row for row in failed if all(other.status == "failed" for other in delivery_log.siblings(outbox, row))
    ]
    fix = (
        "see `taskwarden notify list`, remove the cause, then run `taskwarden notify retry`; "
        "or let them go with `taskwarden notify dismiss --all`"
    )
    if rows := lost or failed:
        recent = bool(lost) and outbox.now() - (lost[-1].finished_at or 0) < _RECENT
        what = "reached nobody" if lost else "missed one of their channels"
        count = len({delivery.origin if (delivery := delivery_of(row)) else row.id for row in rows})
        yield Check("deliveries", False, f"{count} {what}; the last: {rows[-1].error}", fix, not recent)
    waiting = deliveries.log(outbox, status="pending")
    if late := [row for row in waiting if outbox.now() - row.created_at > daemon_contact.STUCK_SECONDS]:
        oldest = late[-1]
        detail = f"{len(late)} have waited up to {span(outbox.now() - oldest.created_at)}"
        yield Check("deliveries", False, f"{detail}: {oldest.error or 'nothing has tried them'}", fix)
    elif not failed:
        yield Check("deliveries", True, f"{len(waiting)} on their way, none lost")
