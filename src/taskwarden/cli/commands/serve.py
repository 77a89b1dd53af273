"""The dashboard, the HTTP API and the metrics."""

import gc
import signal
from contextlib import suppress

import click

from taskwarden.cli import output
from taskwarden.config.settings import Settings
from taskwarden.config.web import WebSettings
from taskwarden.messages.words import say
from taskwarden.store import tasks
from taskwarden.warden import Warden


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="0 takes any free one.  [default: 8377]")
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--new-token", is_flag=True, help="Replace the token, so that old links stop working.")
def serve(port: int | None, host: str | None, new_token: bool) -> None:
    """Serve the dashboard, the HTTP API and metrics."""
    flags = {name: value for name, value in (("port", port), ("host", host)) if value is not None}
    # Tasks opened over HTTP are no children of whatever task started the server.
    env = Settings().detached_env
    offer(Warden(Settings(env, {"web": flags})), new_token=new_token)


def offer(warden: Warden, port: int | None = None, *, new_token: bool = False) -> None:
    """Print the link, and serve until interrupted."""
    import ipaddress

    from taskwarden.web import access, server

    web = warden.settings.section(WebSettings)
    if tasks.any_running(warden.db, warden.host):
        warden.ensure_daemon(b"")
    with server.listen(web.host, web.port if port is None else port) as listener:
        token = access.load_token(warden.settings.home, renew=new_token)
        app = server.build(warden)
        host, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(host)
        if not address.is_loopback:
            output.warn(
                say("other machines can reach this over plain HTTP: use a trusted network, or a TLS proxy")
            )
        name = "localhost" if address.is_unspecified else f"[{host}]" if address.version == 6 else host
        url = f"http://{name}:{port}/?token={token}"
        greeting = say("Dashboard: {url}\nThe link is the key, so keep it private. Ctrl-C stops.", url=url)
        output.emit({"ok": True, "url": url, "port": port, "token": token}, lambda: click.echo(greeting))
        gc.freeze()  # or every large page would pay for a sweep of all that was imported
        with suppress(KeyboardInterrupt):
            # As on Ctrl-C, so that the caller tidies up.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            app.run([listener])
