"""Who sent a request, as far as its connection shows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import psutil
from starlette.requests import Request


class RequestSender(NamedTuple):
    name: str  # the token names nobody, so this is an address, with the user if the process is known
    pid: int | None = None


def sender_of(request: Request) -> RequestSender:
    if not request.client:
        return RequestSender("?")
    ends = _end(request.client), _end(request.scope["server"])
    address = ends[0][0]
    pid = next((pid for pid, own, other in _connections() if (_end(own), _end(other)) == ends), None)
    if pid:
        with suppress(psutil.Error):
            return RequestSender(f"{psutil.Process(pid).username()}@{address}", pid)
    return RequestSender(address, pid)


def _end(address: Sequence[Any]) -> tuple[str, int]:
    """One end of a connection may use IPv6 for what is IPv4 to the other."""
    return address[0].removeprefix("::ffff:").partition("%")[0], address[1]


def _connections() -> Iterator[tuple[int | None, Sequence[Any], Sequence[Any]]]:
    try:
        yield from ((one.pid, one.laddr, one.raddr) for one in psutil.net_connections("tcp") if one.raddr)
    except (psutil.Error, OSError):  # macOS lists them all only for root
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                found = process.net_connections("tcp")
                yield from ((process.pid, one.laddr, one.raddr) for one in found if one.raddr)
