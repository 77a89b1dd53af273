"""Listening. This is a process of its own: the daemon neither knows of it nor needs it."""

import errno
import socket

import uvicorn

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.warden import Warden
from taskwarden.web.app import create_app
from taskwarden.web.render import templates


def listen(host: str, port: int) -> socket.socket:
    """Bind before anything is printed, so that the link works as soon as it can be read."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        taken = getattr(error, "errno", None) == errno.EADDRINUSE
        why = say("it is in use; choose another with --port") if taken else str(error)
        raise Refusal(
            say("Cannot listen on port {port} of {host}: {why}", port=port, host=host, why=why)
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def build(warden: Warden) -> uvicorn.Server:
    for name in templates.list_templates():
        templates.get_template(name)
    config = uvicorn.Config(
        create_app(warden),
        # An access log would record the token in the first link.
        access_log=False,
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)
