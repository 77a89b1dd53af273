"""The lock that allows one daemon for each home, and the pipe by which others reach it."""

import json
import os
import select
import signal
import time
from contextlib import suppress

import psutil
from filelock import FileLock, Timeout

from taskwarden.core.errors import Refusal
from taskwarden.core.task import Process
from taskwarden.messages.words import say
from taskwarden.store.sql import schema, serial
from taskwarden.system import daemon_contact, dropped, processes, task_locks
from taskwarden.system.files import make_private

_TAKEOVER_SECONDS = 20
# After the machine has slept, a daemon that is well says so within a second.
_THAW_SECONDS = 3


class AlreadyWatched(Refusal):
    """Another daemon has the home, and does not give way."""


class DaemonLock:
    def __init__(self, home: str, store: str, *, background: bool) -> None:
        self._home, self._store, self._background = home, store, background
        self._lock = FileLock(self._path(daemon_contact.LOCK), mode=0o600, thread_local=False)
        self._pipe: int | None = None
        self.frozen_pid: int | None = None  # of the daemon that was ended to make way for this one

    def _path(self, name: str) -> str:
        return os.path.join(self._home, name)

    def take(self) -> bool:
        """A daemon that started by itself gives way to one started on purpose, and to nothing else."""
        make_private(self._home)
        began = time.monotonic()
        deadline = began + _TAKEOVER_SECONDS
        while True:
            with suppress(Timeout):
                self._lock.acquire(timeout=0.1)
                break
            if (pid := daemon_contact.outdated_pid(self._home)) and time.monotonic() < deadline:
                self._stop_outdated(pid)
                continue
            holder = daemon_contact.holder_of(self._home)
            if holder and daemon_contact.seems_frozen(self._home) and time.monotonic() < deadline:
                if time.monotonic() - began < _THAW_SECONDS:
                    continue
                if self._end(Process(holder.get("pid", 0), holder.get("started", ""))):
                    continue
            if holder and self._background:
                self._arrived()
                return False
            if (holder and not holder.get("background", True)) or time.monotonic() > deadline:
                known = (holder or {}).get("pid") or say("unknown")
                raise AlreadyWatched(
                    say("A daemon is already watching {home} (pid {pid})", home=self._home, pid=known)
                )
            daemon_contact.send(self._home, daemon_contact.GIVE_WAY)
        # Written in place, which needs no new space on a disk that is full.
        with (
            suppress(OSError),
            open(os.open(self._path(daemon_contact.INFO), os.O_WRONLY | os.O_CREAT, 0o600), "w") as file,
        ):
            facts = {"background": self._background, "store": self._store, "format": schema.latest()}
            json.dump(processes.current()._asdict() | facts, file)
            file.truncate()
        task_locks.prepare(self._home, task_locks.REPORTING)
        dropped.prepare(self._home)
        serial.publish(self._home, 0)
        self.open()
        self._arrived()
        return True

    def _stop_outdated(self, pid: int) -> None:
        """It gave no start time, so it is known by having our lock open. A service starts it anew."""
        daemon_contact.send(self._home, daemon_contact.GIVE_WAY)
        with suppress(psutil.Error):
            process, lock = psutil.Process(pid), os.path.realpath(self._path(daemon_contact.LOCK))
            if pid != os.getpid() and lock in (file.path for file in process.open_files()):
                process.terminate()

    def _end(self, frozen: Process) -> bool:
        """It may hold the store's lock too, so it is not enough to pass it by."""
        if processes.alive(frozen):
            with suppress(OSError):
                os.kill(frozen.pid, signal.SIGKILL)
                self.frozen_pid = frozen.pid
        return self.frozen_pid == frozen.pid

    def _arrived(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path(daemon_contact.STARTING))

    def open(self) -> None:
        daemon_contact.mark_alive(self._home, daemon_contact.FROZEN_SECONDS, os.getpid())
        with suppress(FileExistsError):
            os.mkfifo(self._path(daemon_contact.PIPE), 0o600)
        # Open for writing too, or the pipe would read as ended whenever no writer has it.
        self._pipe = os.open(self._path(daemon_contact.PIPE), os.O_RDWR | os.O_NONBLOCK)

    def close(self) -> None:
        """From now on others see no daemon, and start one if they need it."""
        if self._pipe is not None:
            if self.stands():
                daemon_contact.mark_alive(self._home, -1)
            pipe, self._pipe = self._pipe, None
            os.close(pipe)

    def leave(self) -> None:
        self.close()
        self._lock.release()

    def wait(self, seconds: float) -> bytes:
        """Sleep until someone writes to the pipe, or for `seconds`. Returns what was said."""
        assert self._pipe is not None
        return os.read(self._pipe, 65536) if select.select([self._pipe], [], [], max(seconds, 0))[0] else b""

    def beat(self) -> None:
        with suppress(OSError):
            os.utime(self._path(daemon_contact.INFO))

    def stands(self) -> bool:
        """False once the home has been deleted, or replaced by another."""
        try:
            return self._pipe is not None and os.path.samestat(
                os.fstat(self._pipe), os.stat(self._path(daemon_contact.PIPE))
            )
        except OSError:
            return False
