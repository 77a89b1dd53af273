"""The socket through which a command hands a report to the daemon.

A request is a line with its length, and then texts with a NUL between them. The answer is what to print, or
nothing. The command imports only this, so it uses the C module: `socket` alone would cost a third more.
"""

import _socket
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

NAME = "daemon.socket"
# After this long the command stores the report itself.
_PATIENCE = 0.5
_LONGEST_ADDRESS = 100


def reach(home: str, act: "Callable[[str], object]") -> None:
    """Call `act` with the socket's address. Linux has a short name for a path that is too long for one."""
    path = os.path.join(home, NAME)
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        act(path)
        return
    folder = os.open(home, os.O_RDONLY)
    try:
        act(f"/proc/self/fd/{folder}/{NAME}")
    finally:
        os.close(folder)


def ask(home: str, texts: list[str]) -> bytes | None:
    """The answer, which is empty if the report may or may not be stored. None if no daemon has seen it."""
    connection, answer = None, None
    try:
        connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        connection.settimeout(_PATIENCE)
        reach(home, connection.connect)
        request, answer = "\0".join(texts).encode(errors="surrogatepass"), b""
        connection.sendall(b"%d\n%b" % (len(request), request))
        while not answer.endswith(b"\n") and (more := connection.recv(1 << 16)):
            answer += more
    except OSError:
        pass
    if connection:
        connection.close()  # from now on the daemon will not begin to store it
    return answer if answer is None or answer.endswith(b"\n") else b""


def texts_in(received: bytes) -> list[str] | None:
    """None until the request is whole. Raises ValueError if it is none."""
    length, complete, request = received.partition(b"\n")
    if not complete or len(request) < int(length):
        return None
    return request.decode(errors="surrogatepass").split("\0")
