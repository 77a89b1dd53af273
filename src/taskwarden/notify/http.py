"""The HTTP that channels share. httpx is imported on first use: most passes have nothing to send."""

import json
import logging
import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from taskwarden.messages.words import Words, say
from taskwarden.notify.channel import Delayed, Undelivered, Unreachable

if TYPE_CHECKING:
    import ssl

    import httpx

TIMEOUT = 10.0
_MAX_REPLY = 64 * 1024
BAD_PROXY = Words("the proxy variable is not an http://, https:// or socks5:// URL")


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    # Empty unless the body is a JSON object.
    body: dict[str, Any]
    raw: bytes = b""

    def code(self, key: str) -> int | None:
        """A numeric code of the body. DingTalk has been seen to send it as a string."""
        try:
            return int(str(self.body.get(key)))
        except ValueError:
            return None

    def pause(self, header: str = "retry-after") -> float:
        """The seconds that a header asks us to wait."""
        try:
            seconds = float(self.headers.get(header, 0))
        except ValueError:
            return 0
        return max(seconds, 0) if math.isfinite(seconds) else 0

    @property
    def busy(self) -> bool:
        return self.status >= 500 or self.status in (408, 425, 429)

    @property
    def unrouted(self) -> bool:
        """What a proxy says while the service behind it is being replaced."""
        return self.status in (404, 405)

    def reason(self, code_key: str, text_key: str) -> str:
        if code_key in self.body:
            return f"{self.body[code_key]}: {self.body.get(text_key, '')}".removesuffix(": ")
        return say("HTTP {status} without the service's own verdict", status=self.status)

    def failure(self, code_key: str, text_key: str) -> Undelivered:
        """The verdict on a reply whose code the channel does not know."""
        reason = self.reason(code_key, text_key)
        # Without the service's own verdict, these come from a proxy or a captive portal, and pass.
        if self.busy or ((self.status == 200 or self.unrouted) and code_key not in self.body):
            return Delayed(reason, self.pause())
        return Undelivered(reason)

    def without(self, secret: str) -> "Reply":
        """An error may quote a credential back."""
        body = {k: v.replace(secret, "***") if isinstance(v, str) else v for k, v in self.body.items()}
        return Reply(self.status, self.headers, body)


def encode(body: object) -> str:
    """JSON in raw UTF-8: escapes would double the size of Chinese text, and services count bytes."""
    return json.dumps(body, ensure_ascii=False, separators=(",", ":"))


def decode(data: str | bytes) -> dict[str, Any]:
    """A JSON object, or an empty one for anything else."""
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def value_at(body: object, *keys: str) -> object:
    """What stands under these keys of a service's JSON, whatever shape it turns out to have."""
    for key in keys:
        body = body.get(key) if isinstance(body, dict) else None
    return body


def text_at(body: object, *keys: str) -> str:
    """A string or a whole number, as text that can be stored: JSON can spell half a surrogate pair."""
    value = value_at(body, *keys)
    return str(value).encode(errors="replace").decode() if type(value) in (str, int) else ""


def number_at(body: object, *keys: str) -> int:
    """A count or a time, also if it comes as a string. Otherwise 0."""
    text = text_at(body, *keys)
    return int(text) if text.isdecimal() and len(text) < 20 else 0


def list_at(body: object, *keys: str) -> list[object]:
    value = value_at(body, *keys)
    return value if isinstance(value, list) else []


def post(url: str, body: object, headers: Mapping[str, str] | None = None) -> Reply:
    return request("POST", url, encode(body).encode(), headers)


def request(
    method: str,
    url: str,
    content: bytes = b"",
    headers: Mapping[str, str] | None = None,
    *,
    held: float = 0,
    max_reply: int = _MAX_REPLY,
) -> Reply:
    """Make one request. Errors name the host at most, since webhook URLs are credentials.

    `held` is how long the service may keep a long poll waiting.
    """
    import httpx

    host = urlsplit(url).hostname
    deadline = time.monotonic() + 2 * TIMEOUT + held
    timeout = httpx.Timeout(TIMEOUT, read=TIMEOUT + held)
    headers = {"Content-Type": "application/json; charset=utf-8", **(headers or {})}
    data = b""
    try:
        client = _client(proxy_for(url), secure=url.lower().startswith("https") or not _is_loopback(host))
        with client.stream(method, url, content=content, headers=headers, timeout=timeout) as response:
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) > max_reply or time.monotonic() > deadline:
                    break
    except httpx.InvalidURL:
        raise Unreachable(say("the URL is not valid")) from None
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise Delayed(say("cannot connect to {host}: {error}", host=host, error=error), unsent=True) from None
    except httpx.TimeoutException:
        raise Delayed(
            say("no answer from {host} within {seconds:g} s", host=host, seconds=TIMEOUT + held)
        ) from None
    except httpx.HTTPError as error:
        raise Delayed(
            say("cannot reach {host}: {error}", host=host, error=str(error) or type(error).__name__)
        ) from None
    return Reply(response.status_code, response.headers, decode(data), data)


def preload() -> None:
    """For a process that must still be able to send after its files have gone."""
    with suppress(Undelivered):
        "ä".encode("idna")
        _client(proxy_for("https://"), secure=True)


def try_connecting(url: str) -> None:
    """Connect and hang up: any request to a webhook would be a message. Not done behind a proxy."""
    import socket

    if proxy_for(url):
        return
    parts = urlsplit(url)
    try:
        port = parts.port or (443 if parts.scheme == "https" else 80)
        socket.create_connection((parts.hostname, port), TIMEOUT).close()
    except OSError as error:
        raise Delayed(say("cannot connect to {host}: {error}", host=parts.hostname, error=error)) from None


def proxy_for(url: str) -> str | None:
    """The proxy for this URL alone: httpx, left to choose, fails on any proxy variable that it cannot use."""
    from urllib.request import getproxies, proxy_bypass

    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or _is_loopback(parts.hostname) or proxy_bypass(parts.hostname or ""):
        return None
    # GNOME's proxy settings say socks://.
    return proxy.replace("socks://", "socks5://") if "://" in proxy else f"http://{proxy}"


def _is_loopback(host: str | None) -> bool:
    return host in ("localhost", "127.0.0.1", "::1")


class Token:
    """An access token, fetched again shortly before it expires or after it was refused."""

    def __init__(self, fetch: Callable[[], tuple[str, int]], clock: Callable[[], float]) -> None:
        self._fetch = fetch
        self._clock = clock
        self._value = ""
        self._good_until = 0.0

    def renew(self) -> None:
        self._good_until = 0
        self._value, lifetime = self._fetch()
        self._good_until = self._clock() + lifetime - min(300, lifetime / 2)

    def use(self, call: Callable[[str], Reply], refused: Callable[[Reply], bool]) -> Reply:
        """Make the call, and once more with a new token if the service refuses the one we hold."""
        if self._clock() >= self._good_until:
            self.renew()
        reply = call(self._value)
        if refused(reply):
            self.renew()
            reply = call(self._value)
        return reply.without(self._value)


def trust() -> "ssl.SSLContext":
    import httpx

    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise Unreachable(say("cannot load SSL_CERT_FILE or SSL_CERT_DIR: {error}", error=error)) from None


@cache
def _client(proxy: str | None, *, secure: bool) -> "httpx.Client":
    import ssl

    import httpx

    # httpx logs every URL at INFO.
    for name in ("httpx", "httpcore"):
        logging.getLogger(name).setLevel(logging.WARNING)
    # Loading the trusted certificates is most of a client's cost, and plain loopback needs none.
    verify = trust() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return httpx.Client(verify=verify, proxy=proxy, trust_env=False, headers={"User-Agent": "taskwarden"})
    except (ValueError, httpx.InvalidURL):
        raise Unreachable(BAD_PROXY.say()) from None
