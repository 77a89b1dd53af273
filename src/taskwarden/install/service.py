"""Keeps the daemon running: a systemd user unit, a launchd agent or, failing both, a cron line."""

import hashlib
import os
import plistlib
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from taskwarden.agents.base import all_agents
from taskwarden.agents.installer import Check
from taskwarden.config.checkouts import known_checkouts
from taskwarden.config.service_env import env_file, saved
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import Words, joined, say
from taskwarden.system.files import make_private, write_atomic
from taskwarden.warden import Warden

# A service inherits nothing from the shell, so what the daemon reads there is written down for it.
_CARRIED = re.compile(
    r"TASKWARDEN_(?!(TASK|TEAM_TASK|REQUESTER|AUTOSTART)$)\w+|SIGNAL_DIR|TASK_TRACE_DIR|DEFAULT_NOTIFY_USER"
    r"|PATH|TZ|LANG|LANGUAGE|LC_ALL|LC_MESSAGES|SSL_CERT_(FILE|DIR)|(?i:(HTTPS?|ALL|NO)_PROXY)",
    re.ASCII,
)
_TASKWARDEN = [sys.executable, "-P", "-m", "taskwarden"]
# macOS lets a terminal into these, but a launchd agent only with a permission of its own.
_PROTECTED = ("Desktop", "Documents", "Downloads", "Library/Mobile Documents", "Library/CloudStorage")

# What was done, and what a dry run says instead.
_WROTE_VARIABLES = (Words("wrote {path} with {names}"), Words("would write {path} with {names}"))
_WROTE = (Words("wrote {path}"), Words("would write {path}"))
_STARTED = (Words("started {name}"), Words("would start {name}"))
_STOPPED = (Words("stopped {name}"), Words("would stop {name}"))
_REMOVED = (Words("removed {path}"), Words("would remove {path}"))

_UNIT = """\
[Unit]
Description=taskwarden, the supervisor of unattended AI agents
StartLimitIntervalSec=0

[Service]
ExecStart={command}
EnvironmentFile={env_file}
Restart=always
RestartSec=5
# Agents that the daemon started outlive its restart.
KillMode=process

[Install]
WantedBy=default.target
"""


class _Manager:
    program: str
    path: Path

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.user_home = Path(settings.path("~"))
        # Each home has a service of its own.
        custom = settings.home != settings.path("~/.taskwarden")
        suffix = "-" + hashlib.sha256(os.fsencode(settings.home)).hexdigest()[:8] if custom else ""
        self.name = "taskwarden" + suffix

    def run(self, *args: str) -> subprocess.CompletedProcess[str]:
        return _run([*self.program.split(), *args], self.settings)

    def succeeds(self, *args: str) -> bool:
        return self.run(*args).returncode == 0

    def require(self, *args: str) -> None:
        done = self.run(*args)
        if done.returncode:
            raise Refusal(
                say("`{command}` failed: {why}", command=shlex.join(done.args), why=done.stderr.strip())
            )


class Systemd(_Manager):
    program = "systemctl --user"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        config = Path(settings.env.get("XDG_CONFIG_HOME") or self.user_home / ".config")
        self.path = config / "systemd" / "user" / f"{self.name}.service"
        self.logs = f"journalctl --user -u {self.name}"

    def available(self) -> bool:
        return self.succeeds("show-environment")

    def definition(self, env: Mapping[str, str]) -> bytes:
        command = " ".join(f'"{word}"' if " " in word else word for word in [*_TASKWARDEN, "watch"])
        unit = _UNIT.format(command=command, env_file=env_file(self.settings))
        return os.fsencode(unit.replace("%", "%%"))

    def start(self) -> None:
        self.require("daemon-reload")
        self.require("enable", self.path.name)
        self.require("restart", self.path.name)

    def stop(self) -> None:
        self.require("disable", "--now", self.path.name)

    def running(self) -> bool:
        return self.succeeds("is-active", "--quiet", self.path.name)


class Launchd(_Manager):
    program = "launchctl"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.label = f"local.{self.name}"
        self.path = self.user_home / "Library" / "LaunchAgents" / f"{self.label}.plist"
        self.domain = f"gui/{os.getuid()}"
        self.target = f"{self.domain}/{self.label}"
        # Not in the home: launchd starts no job whose log it cannot open.
        self.errors = self.user_home / "Library" / "Logs" / f"{self.name}.log"
        self.logs = f"tail {shlex.quote(str(self.errors))}; launchctl print {self.target}"

    def available(self) -> bool:
        return self.succeeds("print", self.domain)

    def definition(self, env: Mapping[str, str]) -> bytes:
        return plistlib.dumps(
            {
                "Label": self.label,
                "ProgramArguments": [*_TASKWARDEN, "watch"],
                "EnvironmentVariables": dict(env),
                "RunAtLoad": True,
                "KeepAlive": True,
                # Why it could not start, which is before it has a log of its own.
                "StandardErrorPath": str(self.errors),
                # Agents that the daemon started outlive its restart.
                "AbandonProcessGroup": True,
            }
        )

    def start(self) -> None:
        self.stop()
        self.errors.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(self.errors, "")  # launchd would make it readable by all
        self.require("enable", self.target)
        self.require("bootstrap", self.domain, str(self.path))

    def stop(self) -> None:
        self.run("bootout", self.target)
        # bootout returns before the job is gone, and a bootstrap fails until it is.
        deadline = time.monotonic() + 30
        while self.succeeds("print", self.target) and time.monotonic() < deadline:
            time.sleep(0.2)

    def running(self) -> bool:
        return "state = running" in self.run("print", self.target).stdout


def found(settings: Settings) -> bool:
    return _manager(settings) is not None


def install(settings: Settings, dry_run: bool) -> list[str]:
    manager, env = _manager(settings), _environment(settings)
    if not dry_run:
        make_private(settings.home)
        text = "".join(f"{name}={shlex.quote(value)}\n" for name, value in env.items())
        write_atomic(env_file(settings), os.fsencode(text))
    lines: list[str] = [_WROTE_VARIABLES[dry_run].say(path=env_file(settings), names=", ".join(env))]
    if manager is None:
        return [
            *lines,
            say("neither systemd nor launchd is here; add this line with `crontab -e`:"),
            cron_line(settings),
        ]
    if not dry_run:
        manager.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(manager.path, manager.definition(env))
        manager.start()
    lines += [_WROTE[dry_run].say(path=manager.path), _STARTED[dry_run].say(name=manager.name)]
    return lines + [joined("; ", [check.detail, check.fix]) for check in _advice(manager)]


def remove(settings: Settings, dry_run: bool) -> list[str]:
    managers = [manager for manager in _managers(settings) if manager.path.exists()]
    others = [Path(env_file(settings)), Launchd(settings).errors]
    files = [*(manager.path for manager in managers), *filter(Path.exists, others)]
    lines: list[str] = []
    for manager in managers:
        if manager.available():
            lines.append(_STOPPED[dry_run].say(name=manager.name))
            if not dry_run:
                manager.stop()
    for path in files:
        lines.append(_REMOVED[dry_run].say(path=path))
        if not dry_run:
            path.unlink()
    if files and not managers:
        lines.append(say("if you added the cron line, take it out with `crontab -e`"))
    return lines


def checks(warden: Warden) -> list[Check]:
    manager = _manager(warden.settings)
    if manager is None:
        return []
    fix = say("run `taskwarden setup service`")
    if not manager.path.exists():
        detail = say("nothing restarts the daemon after a crash")
        return [Check(say("service"), False, detail, fix, advice=True)]
    if not manager.running():
        detail = say("{name} is not running", name=manager.name)
        fix = say("see `{logs}`, then run `taskwarden setup service`", logs=manager.logs)
        down = Check(say("service"), False, detail, fix)
        return [down, *_protected(manager)]
    return [Check(say("service"), True, say("{name} is running", name=manager.name)), *_advice(manager)]


def cron_line(settings: Settings) -> str:
    command = f"set -a; . {shlex.quote(env_file(settings))}; {shlex.join(_TASKWARDEN)} watchdog >/dev/null"
    return "* * * * * " + command.replace("%", r"\%")


def in_crontab(settings: Settings) -> bool:
    """Whether cron runs `watchdog` for this user."""
    table = _run(["crontab", "-l"], settings).stdout
    return re.search(r"(?m)^[^#\n]*taskwarden watchdog", table) is not None


def _run(command: list[str], settings: Settings) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, env=settings.env, capture_output=True, text=True, errors="replace", timeout=120
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", str(error))


def _managers(settings: Settings) -> list[Systemd | Launchd]:
    return [Systemd(settings), Launchd(settings)]


def _manager(settings: Settings) -> Systemd | Launchd | None:
    return next((manager for manager in _managers(settings) if manager.available()), None)


def _advice(manager: Systemd | Launchd) -> list[Check]:
    return [*_linger(manager), *_protected(manager)]


def _protected(manager: Systemd | Launchd) -> list[Check]:
    """Only advice: whether the permission has been given cannot be seen from a terminal."""
    if not isinstance(manager, Launchd):
        return []
    settings = manager.settings
    used = [settings.home, settings.signal_dir, settings.trace_dir, sys.prefix, __file__]
    paths = [Path(path).resolve() for path in (*used, *map(str, known_checkouts(settings))) if path]
    folders = [(manager.user_home / name).resolve() for name in _PROTECTED]
    inside = [str(folder) for folder in folders if any(path.is_relative_to(folder) for path in paths)]
    detail = say("the service needs files in {names}, which macOS may deny it", names=", ".join(inside))
    fix = say(
        "move them elsewhere, or give Full Disk Access to {path}", path=os.path.realpath(sys.executable)
    )
    return [Check(say("protected folders"), False, detail, fix, advice=True)] if inside else []


def _linger(manager: Systemd | Launchd) -> list[Check]:
    user = manager.settings.env.get("USER")
    if isinstance(manager, Launchd) or not user or Path("/var/lib/systemd/linger", user).exists():
        return []
    detail = say("the service stops when you log out")
    fix = say("run `loginctl enable-linger`")
    return [Check(say("linger"), False, detail, fix, True)]


def _environment(settings: Settings) -> dict[str, str]:
    """What an earlier setup saved stays, so that a second one from a bare shell loses no credential."""
    theirs = {name for agent in all_agents(settings) for name in agent.service_variables}
    carried = {
        name: value for name, value in settings.env.items() if name in theirs or _CARRIED.fullmatch(name)
    }
    # The service has another working folder.
    folders = {
        name: settings.path(value) for name, value in carried.items() if value and name.endswith("_DIR")
    }
    merged = saved(settings) | carried | folders | {"TASKWARDEN_HOME": settings.home}
    return {name: value for name, value in sorted(merged.items()) if value}
