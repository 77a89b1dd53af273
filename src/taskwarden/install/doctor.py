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
from taskwarden.core.errors import Refusal
from taskwarden.core.states import AlertType, Status
from taskwarden.install import answer_checks, service, targets
from taskwarden.messages.words import joined, say
from taskwarden.notify import delivery_log, http
from taskwarden.notify.addressing import Addresser
from taskwarden.notify.channel import Channel, Undelivered
from taskwarden.notify.delivery import delivery_of
from taskwarden.notify.trying import attempt
from taskwarden.registry import AGENTS, ROUTES
from taskwarden.store import deliveries, spool, tasks
from taskwarden.store.memos import Memo
from taskwarden.system import daemon_contact, os_errors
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
    store = _guarded(say("store"), _store, warden)
    if not all(check.ok for check in store):
        # A daemon that is stuck may be what keeps the store locked.
        return store + (
            _guarded(say("daemon"), _daemon, warden) if daemon_contact.runs(warden.settings.home) else []
        )
    parts: dict[str, _Part] = {
        say("daemon"): _daemon,
        say("spool"): _spool,
        say("channels"): _channels,
        say("dead-man URL"): _deadman,
        say("recipients"): _recipients,
        say("deliveries"): _deliveries,
        say("answers"): answer_checks.checks,
        say("plugins"): _plugins,
        **{name: partial(_target, name) for name in targets.names(warden.settings)},
    }
    return store + [check for name, part in parts.items() for check in _guarded(name, part, warden)]


def _guarded(name: str, part: _Part, warden: Warden) -> list[Check]:
    try:
        return list(part(warden))
    except Exception as error:
        fix = say("remove that cause, and run `taskwarden doctor` again")
        return [Check(name, False, os_errors.explained(error), fix)]


def _store(warden: Warden) -> Iterator[Check]:
    db = warden.db
    db.check()
    if disk_is_full(warden.settings.home):
        detail = say("the disk that holds {home} is full", home=warden.settings.home)
        fix = say("free some space")
        yield Check(say("store"), False, detail, fix)
        return
    with warden.ledger() as ledger:
        ledger.remember(Memo[None]("doctor"), None)  # a write, which a read-only store refuses
    detail = say(
        "{name}: {count} tasks, {running} running",
        name=db.name,
        count=tasks.count(db),
        running=tasks.count(db, Status.RUNNING),
    )
    yield Check(say("store"), True, detail)


def _daemon(warden: Warden) -> Iterator[Check]:
    settings, home = warden.settings, warden.settings.home
    holder, beat = daemon_contact.holder_of(home), daemon_contact.last_beat(home)
    if holder and beat is not None:
        pid = holder.get("pid")
        restart = say(
            "stop pid {pid}, then run `taskwarden setup service` or `taskwarden watch` from this shell",
            pid=pid,
        )
        if daemon_contact.outdated_pid(home):
            detail = say("pid {pid} is of an earlier version, which cannot use the store", pid=pid)
            yield Check(say("daemon"), False, detail, restart)
        elif quiet := _unanswered(warden, beat):
            fix = joined("; ", [say("read {path}", path=os.path.join(home, daemon_contact.LOG)), restart])
            stuck = say(
                "pid {pid} has finished no scan for {span}", pid=pid, span=span(quiet, settings.language)
            )
            yield Check(say("daemon"), False, joined(": ", [stuck, _told(home)]), fix)
        elif missing := _unknown_to(pid, settings):
            detail = say("pid {pid} was started without this {names}", pid=pid, names=", ".join(missing))
            yield Check(say("daemon"), False, detail, restart)
        else:
            yield Check(say("daemon"), True, say("running as pid {pid}", pid=pid))
    elif service.in_crontab(settings):
        yield Check(say("daemon"), True, say("none, but cron runs `taskwarden watchdog`"))
    else:
        fix = say("run `taskwarden setup service`, or `taskwarden watch`")
        if tasks.any_running(warden.db, warden.host) and not daemon_contact.starting(home):
            yield Check(say("daemon"), False, say("tasks are running and nothing watches them"), fix)
        elif settings.autostart:
            yield Check(say("daemon"), True, say("not running; it starts with the first task"))
        else:
            yield Check(say("daemon"), False, say("not running, and autostart is off"), fix, advice=True)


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
    with (
        suppress(OSError),
        open(os.path.join(home, daemon_contact.OUTAGE), encoding="utf-8", errors="replace") as file,
    ):
        return file.read(500)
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
            fix = say("repair it, or take it out of `plugins`")
            yield Check(say("plugin {name}", name=name), False, str(error), fix)


def _target(name: str, warden: Warden) -> list[Check]:
    return targets.installer(warden.settings, name).checks(warden)


def _spool(warden: Warden) -> Iterator[Check]:
    folder = warden.settings.spool_dir
    if os.path.exists(folder) and not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        detail = say("hooks cannot write to {folder}", folder=folder)
        fix = say("run `chmod u+rwx {folder}`", folder=folder)
        yield Check(say("spool"), False, detail, fix)
        return
    yield Check(say("spool"), True, say("{count} events were waiting", count=warden.drain()))
    if bad := spool.waiting(aside := os.path.join(folder, spool.BAD)):
        detail = say("{count} events could not be applied", count=len(bad))
        fix = say("look at the files in {folder}, then delete them", folder=aside)
        yield Check(say("spool"), False, detail, fix, advice=True)


def _channels(warden: Warden) -> Iterator[Check]:
    addresser = Addresser(warden.settings)
    found = list(addresser.channels.values())
    with ThreadPoolExecutor() as pool:
        failures = list(pool.map(lambda channel: attempt(channel, channel.probe), found))
    for channel, failure in zip(found, failures, strict=True):
        yield _channel(warden, channel, str(failure or ""))
    for name, mistake in addresser.mistakes.items():
        fix = say("correct it, or remove that channel's settings")
        yield Check(say("channel {name}", name=name), False, mistake, fix)
    for entry in addresser.config.fallback:
        if not addresser.resolve(entry):
            fix = say("configure a channel for it, or take it out of `fallback`")
            yield Check(say("fallback"), False, say("no channel reaches {entry}", entry=entry), fix)


def _channel(warden: Warden, channel: Channel, failure: str) -> Check:
    name = say("channel {name}", name=channel.name)
    fix = say(
        "check its settings and the network, then run `taskwarden notify test {name}`", name=channel.name
    )
    if failure:
        return Check(name, False, failure, fix)
    last = deliveries.last_tried(warden.outbox, channel.name)
    if last and last.status != "sent":
        # The desktop is a last resort, and a personal channel may have failed for one person only.
        minor = channel.name == "desktop" or (channel.personal and last.status == "failed")
        detail = say("its last message failed: {error}", error=last.error)
        return Check(name, False, detail, fix, advice=minor)
    detail = say("its last message was accepted") if last else say("configured; nothing sent yet")
    return Check(name, True, detail)


def _deadman(warden: Warden) -> Iterator[Check]:
    """It is not pinged: that would vouch for the daemon."""
    if url := with_environment(warden.settings, DeadmanSettings).url:
        try:
            http.try_connecting(url)
        except Undelivered as error:
            fix = say("check the URL and the network")
            yield Check(say("dead-man URL"), False, str(error), fix, advice=True)
        else:
            yield Check(say("dead-man URL"), True, say("configured"))


def _recipients(warden: Warden) -> Iterator[Check]:
    addresser = Addresser(warden.settings)
    target = addresser.default_variable
    if target and not parse_target(target):
        detail = say("DEFAULT_NOTIFY_USER is not a target")
        fix: str = say("set it to user:ou_ID or the like")
        yield Check(say("recipients"), False, detail, fix)
    personal = any(channel.personal for channel in addresser.channels.values())
    fix = (
        say("set default_user under [notify] in config.toml") if personal else delivery_log.ADD_CHANNEL.say()
    )
    plan = addresser.plan(Alert(AlertType.STALE, "", "", "", warden.now()))
    if destinations := plan.destinations or addresser.fallbacks(None)[:1]:
        named = ", ".join(
            f"{destination.channel} ({destination.to})" if destination.to else destination.channel
            for destination in destinations
        )
        detail = say("a task that names nobody is reported to {named}", named=named)
        yield Check(say("recipients"), True, detail)
    else:
        desktop = "desktop" in addresser.channels
        why = plan.miss or say("no channel takes stalls")
        if desktop:
            detail = say("unless a task names someone, its alerts show only on this desktop: {why}", why=why)
        else:
            detail = say("unless a task names someone, its alerts reach nobody: {why}", why=why)
        yield Check(say("recipients"), False, detail, fix, advice=desktop)
    missed: dict[str, list[str]] = {}
    for task in tasks.running(warden.db, warden.host):
        if task.notify_user and (
            miss := addresser.plan(alert_about(task, AlertType.STALE, warden.now())).miss
        ):
            missed.setdefault(miss, []).append(task.id)
    for miss, ids in missed.items():
        detail = say("{why}, for {tasks}", why=miss, tasks=line(", ".join(ids), 200))
        fix = say("configure a channel for that person")
        yield Check(say("recipients"), False, detail, fix, advice=bool(destinations))


def _deliveries(warden: Warden) -> Iterator[Check]:
    outbox = warden.outbox
    failed = delivery_log.failures(outbox, limit=_MAX_FAILURES)
    lost = [
        row for row in failed if all(other.status == "failed" for other in delivery_log.siblings(outbox, row))
    ]
    fix = say(
        "see `taskwarden notify list`, remove the cause, then run `taskwarden notify retry`; "
        "or let them go with `taskwarden notify dismiss --all`"
    )
    if rows := lost or failed:
        recent = bool(lost) and outbox.now() - (lost[-1].finished_at or 0) < _RECENT
        count = len({delivery.origin if (delivery := delivery_of(row)) else row.id for row in rows})
        if lost:
            detail = say("{count} reached nobody; the last: {error}", count=count, error=rows[-1].error)
        else:
            detail = say(
                "{count} missed one of their channels; the last: {error}", count=count, error=rows[-1].error
            )
        yield Check(say("deliveries"), False, detail, fix, not recent)
    waiting = deliveries.log(outbox, status="pending")
    if late := [row for row in waiting if outbox.now() - row.created_at > daemon_contact.STUCK_SECONDS]:
        oldest = late[-1]
        detail = say(
            "{count} have waited up to {span}",
            count=len(late),
            span=span(outbox.now() - oldest.created_at, warden.settings.language),
        )
        yield Check(
            say("deliveries"),
            False,
            joined(": ", [detail, oldest.error or say("nothing has tried them")]),
            fix,
        )
    elif not failed:
        yield Check(say("deliveries"), True, say("{count} on their way, none lost", count=len(waiting)))
