"""The lock that allows one daemon for each home, and the pipe by which others reach it."""

import json
import os
import select
import time
from contextlib import suppress

from filelock import FileLock, Timeout

from taskwarden.core.errors import Refusal
from taskwarden.system import daemon_contact, pending_reports
from taskwarden.system.files import make_private

_TAKEOVER_SECONDS = 20


class DaemonLock:
    def __init__(self, home: str, store: str, *, background: bool) -> None:
        self._home, self._store, self._background = home, store, background
        self._lock = FileLock(self._path(daemon_contact.LOCK), mode=0o600, thread_local=False)
        self._pipe: int | None = None

    def _path(self, name: str) -> str:
        return os.path.join(self._home, name)

    def take(self) -> bool:
        """A daemon that started by itself gives way to one started on purpose, and to nothing else."""
        make_private(self._home)
        deadline = time.monotonic() + _TAKEOVER_SECONDS
        while True:
            with suppress(Timeout):
                self._lock.acquire(timeout=0.1)
                break
            holder = daemon_contact.holder_of(self._home)
            if holder and self._background:
                self._arrived()
                return False
            if (holder and not holder.get("background", True)) or time.monotonic() > deadline:
                pid = holder.get("pid", "unknown") if holder else "unknown"
                raise Refusal(f"A daemon is already watching {self._home} (pid {pid})")
            daemon_contact.send(self._home, daemon_contact.GIVE_WAY)
        # Written in place, which needs no new space on a disk that is full.
        with (
            suppress(OSError),
            open(os.open(self._path(daemon_contact.INFO), os.O_WRONLY | os.O_CREAT, 0o600), "w") as file,
        ):
            json.dump({"pid": os.getpid(), "background": self._background, "store": self._store}, file)
            file.truncate()
        pending_reports.prepare(self._home)
        self.open()
        self._arrived()
        return True

    def _arrived(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path(daemon_contact.STARTING))

    def open(self) -> None:
        with suppress(FileExistsError):
            os.mkfifo(self._path(daemon_contact.PIPE), 0o600)
        # Open for writing too, or the pipe would read as ended whenever no writer has it.
        self._pipe = os.open(self._path(daemon_contact.PIPE), os.O_RDWR | os.O_NONBLOCK)

    def close(self) -> None:
        """From now on others see no daemon, and start one if they need it."""
        if self._pipe is not None:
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
