"""How much a process and its descendants have done, for work that reports nothing by itself."""

from contextlib import suppress
from typing import NamedTuple

# An idle runtime ticks over at far less than this share of a core.
_BUSY_SHARE = 0.01
# CPU time is counted in steps of 10 ms.
_LEAST_CPU = 0.03


class Load(NamedTuple):
    at: float
    cpu: float  # seconds
    written: int  # bytes, to files, pipes or terminals; always 0 on macOS
    listens: bool = False  # on a TCP port, as a server does

    def computed_since(self, earlier: "Load") -> bool:
        return self.cpu - earlier.cpu >= max(_LEAST_CPU, _BUSY_SHARE * (self.at - earlier.at))


def measure(pid: int, now: float) -> Load:
    import psutil

    cpu, written, listens = 0.0, 0, False
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error, AttributeError):
                cpu += sum(process.cpu_times()[:4])  # its own, and that of the children it has reaped
                listens = listens or any(
                    s.status == psutil.CONN_LISTEN for s in process.net_connections("tcp")
                )
                written += process.io_counters().write_chars
    return Load(now, cpu, written, listens)


def due(last: Load | None, now: float, stale_after: float) -> bool:
    """Measuring walks the process table, so it is done only a few times per stall threshold."""
    return last is None or not 0 <= now - last.at < min(30, stale_after / 4)
