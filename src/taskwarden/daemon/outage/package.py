"""Our own files, which an upgrade removes and replaces while we run."""

import json
import os
import pkgutil
import subprocess
import sys
import time
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

from taskwarden.config.settings import Settings
from taskwarden.core.effects import Alert
from taskwarden.core.states import AlertType
from taskwarden.daemon.outage.notices import Trouble
from taskwarden.messages import catalog
from taskwarden.messages import watcher as messages
from taskwarden.messages.words import say
from taskwarden.store.sql import schema
from taskwarden.system import daemon_contact

_FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
# What it takes to end a task and tell of it; and what else the daemon may come to need.
TO_TELL = ("core", "text", "messages", "notify", "daemon.outage.memory", "formats.worker", "store.deferred")
TO_WATCH = (*TO_TELL, "agents", "answers", "store", "usage", "wake")
_NOT_NEEDED = ("notify.channels.", "wake.routes.", "store.sql.postgres", "setup", "install", "launcher")
_WHOLE_EVERY, _SETTLED, _TRY_EVERY = 10.0, 1.5, 5.0


def preload(settings: Settings, parts: tuple[str, ...], *, sends: bool = True) -> None:
    """A module that is imported later may be gone by then, or of another version."""
    with suppress(Exception):  # whoever needs it will say what is wrong
        load(settings, parts, sends=sends)


def load(settings: Settings, parts: tuple[str, ...], *, sends: bool = True) -> None:
    from taskwarden.notify import http
    from taskwarden.notify.addressing import Addresser

    schema.preload()
    catalog.chinese()
    for part in (
        *parts,
        "store.search.index",
        "store.events",
        *["store.sql.postgres"] * bool(settings.database_url),
    ):
        module = import_module(f"taskwarden.{part}")
        for inner in pkgutil.walk_packages(getattr(module, "__path__", []), f"{module.__name__}."):
            if not any(name in inner.name for name in _NOT_NEEDED):
                import_module(inner.name)
    addresser = Addresser(settings)
    addresser.plan(Alert(AlertType.WATCHER, "", "", "", 0))
    if sends and addresser.channels:
        http.preload()


class Successor(NamedTuple):
    python: str
    env: dict[str, str]

    def complaint(self) -> str:
        """Why it cannot be started, if it cannot."""
        command = [self.python, "-P", "-m", "taskwarden", "watch", "--self-test"]
        try:
            done = subprocess.run(
                command, env=self.env, input="", capture_output=True, errors="replace", timeout=20
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
        return (
            ((done.stderr or done.stdout).strip().rpartition("\n")[2] or say("it failed"))
            if done.returncode
            else ""
        )

    def start(self, arguments: list[str]) -> None:
        """In place of this process, so that a service or a terminal keeps hold of it."""
        os.execve(self.python, [self.python, "-P", "-m", "taskwarden", *arguments], self.env)


class PackageFiles:
    def __init__(self) -> None:
        self._loaded = self._seen = _stamp()
        self._first = _first_file()
        self.changed_at = self._looked_at = self._tried_at = time.monotonic()
        self._complaint = ""
        self.successor: Successor | None = None

    def look(self, home: str, *, failing: bool) -> Trouble | None:
        """Sets `successor` once another version is ready to take our place."""
        now, first = time.monotonic(), _first_file()
        if (
            failing
            or first != self._first
            or self._seen != self._loaded
            or now - self._looked_at > _WHOLE_EVERY
        ):
            self._first, self._looked_at = first, now
            if (stamp := _stamp()) != self._seen:
                self.changed_at = now if self._seen == self._loaded else self.changed_at
                self._seen, self._tried_at = stamp, now + _SETTLED - _TRY_EVERY
        candidate = _named(home) if failing else None
        if self._seen != self._loaded:
            candidate = candidate or Successor(sys.executable, dict(os.environ))
        if not candidate:
            self._complaint = ""
        elif now - self._tried_at >= _TRY_EVERY or (failing and not self._complaint):
            self._tried_at, self._complaint = now, candidate.complaint()
            self.successor = None if self._complaint else candidate
        return Trouble(messages.PACKAGE, self._complaint) if self._complaint else None


def _named(home: str) -> Successor | None:
    """The newer installation that has migrated the store."""
    with (
        suppress(OSError, ValueError, LookupError, TypeError),
        open(os.path.join(home, daemon_contact.SUCCESSOR)) as file,
    ):
        facts = json.load(file)
        if facts["format"] > schema.latest() and (facts["python"], facts["path"]) != (
            sys.executable,
            os.environ.get("PYTHONPATH", ""),
        ):
            return Successor(facts["python"], dict(os.environ, PYTHONPATH=facts["path"]))
    return None


def _first_file() -> int:
    """Any installer writes this one too."""
    with suppress(OSError):
        return os.stat(os.path.join(_FOLDER, "__init__.py")).st_mtime_ns
    return 0


def _stamp() -> int:
    found = set()
    for folder, inner, names in os.walk(_FOLDER):
        inner[:] = [name for name in inner if name != "__pycache__"]
        for name in names:
            with suppress(OSError):
                if name.endswith((".py", ".sql")):
                    info = os.stat(path := f"{folder}/{name}")
                    found.add((path, info.st_mtime_ns, info.st_size))
    return hash(frozenset(found))
