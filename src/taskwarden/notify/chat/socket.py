"""What listening chats share: a WebSocket that notices when it is dead, and waits that end when told to."""

import logging
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import unquote, urlsplit

from taskwarden.messages.words import say
from taskwarden.notify import http
from taskwarden.notify.channel import Delayed, Undelivered, Unreachable
from taskwarden.notify.chat.base import Heard, Listening
from taskwarden.system.logger import log_failure

if TYPE_CHECKING:
    from websockets.http11 import Response
    from websockets.sync.client import ClientConnection

T = TypeVar("T")
# A ping goes out this often, and has as long for its answer.
KEEPALIVE = 20.0
# How often a wait looks at `stop`. What it waits for ends it at once.
GLANCE = 0.4
_CLOSING = 0.3
# websockets would log the URL with its ticket, and every frame.
_UNLOGGED = logging.Logger(__name__)
_UNLOGGED.disabled = True


class ListeningStopped(Exception):
    """Ends `listen` from inside a wait."""


def unless_stopped(
    stop: threading.Event, action: Callable[[], T], undo: Callable[[], object] = lambda: None
) -> T:
    """Wait for a call that cannot be interrupted. If it is left to end alone, `undo` follows it."""
    if stop.is_set():
        raise ListeningStopped
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(action())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="chat request", daemon=True).start()
    while True:
        done = wait([outcome], GLANCE).done
        if stop.is_set():
            outcome.add_done_callback(lambda _: undo())
            raise ListeningStopped
        if done:
            return outcome.result()


def kept(listening: Listening, heard: Heard | None) -> bool:
    """Whether the service may be told that all is well."""
    try:
        if heard:
            listening.keep(heard)
    except OSError as error:
        log_failure(say("Cannot store an answer from chat"), error)
        return False
    return True


class ChatSocket:
    def __init__(self, connection: "ClientConnection", stop: threading.Event) -> None:
        self._connection, self._stop = connection, stop

    def receive(self) -> bytes:
        """The next frame, or nothing if none comes for a moment."""
        if self._stop.is_set():
            raise ListeningStopped
        try:
            return self._connection.recv(GLANCE, decode=False)
        except TimeoutError:
            return b""

    def send(self, frame: str | bytes) -> None:
        self._connection.send(frame)


@contextmanager
def connect(
    url: str, listening: Listening, explain: Callable[["Response"], Undelivered | None] = lambda _: None
) -> Iterator[ChatSocket]:
    """Errors name the host at most, since the URL holds a ticket. `explain` reads a refused handshake."""
    from websockets.exceptions import ConnectionClosed

    stack = ExitStack()
    connection = unless_stopped(listening.stop, lambda: _open(url, stack, explain), undo=stack.close)
    try:
        listening.connected()
        yield ChatSocket(connection, listening.stop)
    except ConnectionClosed:
        raise Delayed(say("the connection to {host} was lost", host=urlsplit(url).hostname)) from None
    finally:
        stack.close()


def _open(
    url: str, stack: ExitStack, explain: Callable[["Response"], Undelivered | None]
) -> "ClientConnection":
    from websockets import exceptions
    from websockets.sync import client
    from websockets.uri import parse_uri

    try:
        address = parse_uri(url)
    except (exceptions.InvalidURI, ValueError):
        raise Undelivered(say("the service gave no WebSocket address")) from None
    host = address.host
    try:
        opening = client.connect(
            url,
            ssl=_tls() if address.secure else None,
            user_agent_header="taskwarden",
            open_timeout=http.TIMEOUT,
            ping_interval=KEEPALIVE,
            ping_timeout=KEEPALIVE,
            close_timeout=_CLOSING,
            logger=_UNLOGGED,
            **_way_to(host, address.port, http.proxy_for("http" + url[2:])),
        )
        connection: ClientConnection = stack.enter_context(opening)
    except exceptions.InvalidProxy:
        raise Unreachable(http.BAD_PROXY.say()) from None
    except exceptions.InvalidStatus as error:
        refusal = Delayed(
            say(
                "{host} refused the connection with HTTP {status}",
                host=host,
                status=error.response.status_code,
            )
        )
        raise explain(error.response) or refusal from None
    except (OSError, exceptions.ProxyError) as error:
        raise Delayed(say("cannot connect to {host}: {error}", host=host, error=error)) from None
    except (exceptions.WebSocketException, ValueError, EOFError) as error:
        raise Delayed(
            say("cannot connect to {host}: {error}", host=host, error=type(error).__name__)
        ) from None
    return connection


def _tls() -> ssl.SSLContext:
    context = http.trust()
    # websockets reads in one thread while it writes in another. The session tickets of TLS 1.3 arrive just
    # as the handshake is written, and now and then that hangs it.
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    return context


def _way_to(host: str, port: int, proxy: str | None) -> dict[str, Any]:
    """The options of `client.connect` that lead through the proxy."""
    if proxy and proxy.startswith("socks5"):
        return {"sock": _through_socks(proxy, host, port)}
    if proxy and not proxy.startswith(("http://", "https://")):
        raise Unreachable(http.BAD_PROXY.say())
    return {"proxy": proxy} | ({"proxy_ssl": _tls()} if proxy and proxy.startswith("https") else {})


def _through_socks(proxy: str, host: str, port: int) -> socket.socket:
    """websockets would need one more package for this; socksio comes with httpx."""
    from socksio import SOCKSError, socks5

    parts, talk = urlsplit(proxy), socks5.SOCKS5Connection()
    methods = socks5.SOCKS5AuthMethod
    method = methods.USERNAME_PASSWORD if parts.username else methods.NO_AUTH_REQUIRED
    # Each request, with the field of its reply that must have a certain value.
    steps: list[tuple[Any, str, object]] = [(socks5.SOCKS5AuthMethodsRequest([method]), "method", method)]
    if parts.username:
        user, password = (unquote(part or "").encode() for part in (parts.username, parts.password))
        steps.append((socks5.SOCKS5UsernamePasswordRequest(user, password), "success", True))
    onward = socks5.SOCKS5CommandRequest.from_address(socks5.SOCKS5Command.CONNECT, (host, port))
    steps.append((onward, "reply_code", socks5.SOCKS5ReplyCode.SUCCEEDED))
    with ExitStack() as on_failure:
        line = socket.create_connection((parts.hostname, parts.port or 1080), http.TIMEOUT)
        on_failure.enter_context(line)
        for request, field, wanted in steps:
            talk.send(request)
            line.sendall(talk.data_to_send())
            try:
                answer = getattr(talk.receive_data(line.recv(4096)), field, None)
            except SOCKSError:
                answer = None
            if answer != wanted:
                raise ConnectionError(say("the SOCKS proxy refused"))
        on_failure.pop_all()
    line.settimeout(None)
    return line
