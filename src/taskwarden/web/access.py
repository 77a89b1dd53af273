"""Who may ask: the token, the Host and Origin checks, and the headers that confine a page.

No cookie grants anything: browsers send cookies to every port of a host, and other users of the machine may
listen on those. A browser keeps the token in storage that is bound to the origin, port included. It is
refused each page that it navigates to, and the script of the refusal asks again with the token.
"""

import hmac
import ipaddress
import os
import secrets
import socket
from collections.abc import Callable
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from taskwarden.config.settings import Settings
from taskwarden.config.web import WebSettings
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.system.files import write_atomic

TOKEN_FILE = "web.token"
SHORTEST_TOKEN = 16
_LOCAL_NAMES = ("localhost", "host.docker.internal", "host.containers.internal")
_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "strict-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


def load_token(home: str, *, renew: bool = False) -> str:
    """The token lasts across restarts, so that bookmarks, agents and Prometheus go on working."""
    path = os.path.join(home, TOKEN_FILE)
    if renew or not os.path.exists(path):
        write_atomic(path, secrets.token_urlsafe(24).encode() + b"\n", mode=0o600)
    if token := _stored_token(home):
        return token
    raise Refusal(say("{path} does not hold a usable token; run `taskwarden serve --new-token`", path=path))


def _stored_token(home: str) -> str:
    """Empty if there is no usable one."""
    try:
        with open(os.path.join(home, TOKEN_FILE), encoding="utf-8-sig", errors="replace") as file:
            token = file.read(1000).strip()
    except OSError:
        return ""
    is_plain = token.isascii() and token.replace("-", "").replace("_", "").isalnum()
    return token if is_plain and len(token) >= SHORTEST_TOKEN else ""


class Guard:
    """It reads the token and the settings for each request, so a change holds on every server at once."""

    def __init__(
        self, app: ASGIApp, settings: Callable[[], Settings], refuse: Callable[[Request, int, str], Response]
    ) -> None:
        self.app, self.settings, self.refuse = app, settings, refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, settings = Request(scope), self.settings()
        token = _stored_token(settings.home)
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        scope["signs_in"] = _same(request.query_params.get("token", ""), token)
        has_token = scope["signs_in"] or (scheme.lower() == "bearer" and _same(bearer.strip(), token))
        objection = _objection(request, settings.section(WebSettings), has_token)

        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self.refuse(request, *objection) if objection else self.app)(scope, receive, send_confined)


def _objection(request: Request, web: WebSettings, has_token: bool) -> tuple[int, str] | None:
    host, own = request.headers.get("host", "").lower(), socket.gethostname()
    names = {_hostname(name) for name in (*_LOCAL_NAMES, own, f"{own}.local", web.host, *web.allowed_hosts)}
    # A hostile site can point a name of its own at this machine, but never a bare address.
    if _hostname(host) not in names - {""} and not _is_address(_hostname(host)):
        return 403, say("This host name is not allowed. Add it to allowed_hosts under [web] in config.toml.")
    if request.headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
        return 403, say("Requests from other sites are not allowed.")
    open_paths = ("/static/", "/metrics") if web.public_metrics else ("/static/",)
    if has_token or (request.scope["path"].startswith(open_paths) and request.method in ("GET", "HEAD")):
        return None
    return 401, say("The token is missing or wrong. Open the link that `taskwarden serve` prints.")


def _same(given: str, secret: str) -> bool:
    return bool(secret) and hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _hostname(host: str) -> str:
    try:
        return urlsplit(host if "//" in host else f"//{host}").hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
