"""Whether a process is still the one that we saw."""

import os
import sys
from functools import cache

from taskwarden.core.task import Process

# Start times are coarse, and a payload is dated a moment after its process began.
START_SLACK = 2.0


def identify(pid: int, seen_at: float | None = None) -> Process:
    """The process that has this pid. If it began after `seen_at`, the one that was seen is gone."""
    started = _started(pid)
    if started and seen_at is not None and _began_after(pid, seen_at):
        started = ""
    return Process(pid, started)


def alive(process: Process) -> bool:
    return bool(process.started) and _started(process.pid) == process.started


def _began_after(pid: int, at: float) -> bool:
    import psutil

    try:
        return psutil.Process(pid).create_time() > at + START_SLACK
    except psutil.Error:
        return False


if sys.platform == "linux":

    @cache
    def _boot() -> str:
        with open("/proc/sys/kernel/random/boot_id") as file:
            return file.read(8)

    def _started(pid: int) -> str:
        # Ticks since boot. psutil adds the boot time, which moves when the clock is set: a false death.
        try:
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
                fields = file.read(4096).rpartition(b")")[2].split(maxsplit=20)
        except (FileNotFoundError, ProcessLookupError):
            return ""
        return "" if not fields or fields[0] in b"ZX" else f"{_boot()}-{int(fields[19])}"

else:

    def _started(pid: int) -> str:
        import psutil

        # The kernel's figure never changes, but psutil adds to it however far the boot time has moved since
        # its import, as after sleep: a false death. 0 turns that off, also for our other uses of its times.
        if macos := sys.modules.get("psutil._psosx"):
            macos.INIT_BOOT_TIME = 0
        try:
            process = psutil.Process(pid)
            return "" if process.status() == psutil.STATUS_ZOMBIE else f"{process.create_time():.2f}"
        except (psutil.NoSuchProcess, ValueError):
            return ""


def current() -> Process:
    return identify(os.getpid())
