"""The web application: routes, and what happens around every request."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal, Unavailable, Unknown
from taskwarden.daemon.reloading import SettingsFile
from taskwarden.messages.words import Words, say, set_language, worded
from taskwarden.warden import Warden
from taskwarden.web import metrics
from taskwarden.web.access import Guard
from taskwarden.web.api import actions, answers, queries, reports, spending
from taskwarden.web.incoming import Incoming
from taskwarden.web.pages import cost, deliveries, failures, history, now, task, team, trends
from taskwarden.web.render import render

MAX_BODY = 1 << 20
Endpoint = Callable[[Incoming], Response]
# For the refusals that Starlette words itself.
_PHRASES = {words.en: words for words in (Words("Not Found"), Words("Method Not Allowed"))}

ROUTES: list[tuple[str, str, Endpoint]] = [
    ("GET", "/", now.page),
    ("GET", "/tasks/{task_id}", task.page),
    ("GET", "/history", history.page),
    ("GET", "/failures", failures.page),
    ("GET", "/trends", trends.page),
    ("GET", "/cost", cost.page),
    ("GET", "/team", team.page),
    ("GET", "/deliveries", deliveries.page),
    ("GET", "/metrics", metrics.page),
    ("GET", "/api", queries.index),
    ("GET", "/api/health", queries.health),
    ("GET", "/api/tasks", queries.task_list),
    ("GET", "/api/tasks/{task_id}", queries.task),
    ("GET", "/api/tasks/{task_id}/events", queries.events),
    ("GET", "/api/questions", answers.questions),
    ("GET", "/api/similar", queries.similar),
    ("GET", "/api/search", queries.search),
    ("GET", "/api/failures", queries.failures),
    ("GET", "/api/stats", queries.stats),
    ("GET", "/api/usage", spending.usage),
    ("GET", "/api/budget", spending.day_budget),
    ("POST", "/api/budget", spending.set_day_budget),
    ("POST", "/api/tasks", reports.open_task),
    ("POST", "/api/tasks/{task_id}/spend", reports.spend),
    ("POST", "/api/tasks/{task_id}/budget", spending.set_task_budget),
    ("POST", "/api/tasks/{task_id}/wake", actions.wake),
    ("POST", "/api/tasks/{task_id}/mute", answers.mute),
    ("POST", "/api/tasks/{task_id}/unmute", answers.unmute),
    ("POST", "/api/tasks/{task_id}/{verb}", reports.report),
    ("POST", "/api/questions/{question_id}/{verb}", answers.answer),
    ("POST", "/api/away", answers.away),
    ("POST", "/api/back", answers.back),
    ("POST", "/api/deliveries/retry", actions.retry),
    ("POST", "/api/deliveries/dismiss", actions.dismiss),
    ("POST", "/api/seen", actions.seen),
]


def create_app(warden: Warden) -> ASGIApp:
    file = SettingsFile(warden.settings)

    def current_settings() -> Settings:
        """Only the event loop calls this, so it needs no lock."""
        if file.changed():
            warden.settings = file.settings
            warden.settings.mistake = file.mistake
            set_language(file.settings.language)
        return warden.settings

    def refuse(request: Request, status: int, message: str) -> Response:
        incoming = Incoming(warden, request, b"")
        if request.method == "GET" and not request.scope["path"].startswith(("/api", "/metrics")):
            return render(incoming, "refused.html", status, message=message)
        headers = {401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "5"}}.get(status)
        error = worded(message, incoming.language).encode(errors="replace").decode()
        return JSONResponse({"ok": False, "error": error}, status, headers)

    def answer(handler: Endpoint, incoming: Incoming) -> Response:
        try:
            with suppress(Unavailable):
                warden.drain()
            return handler(incoming)
        except Refusal as error:
            statuses = {Unknown: 404, Unavailable: 503, reports.Conflict: 409}
            return refuse(incoming.request, statuses.get(type(error), 400), str(error))

    # Few and lasting threads, as each keeps a connection. Nothing queues behind a slow page or wake-up.
    reporting, reading, acting, waking = (ThreadPoolExecutor(size) for size in (2, 3, 2, 8))

    def route(method: str, path: str, handler: Endpoint) -> Route:
        pool = reading if method == "GET" else reporting if handler.__module__ == reports.__name__ else acting
        pool = waking if handler is actions.wake else pool

        async def endpoint(request: Request) -> Response:
            incoming = Incoming(warden, request, await _body(request))
            return await asyncio.get_running_loop().run_in_executor(pool, answer, handler, incoming)

        return Route(path, endpoint, methods=[method])

    async def on_error(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            why = _PHRASES[error.detail].say() if error.detail in _PHRASES else error.detail
            return refuse(request, error.status_code, why)
        why = say("An internal error; the terminal that runs `taskwarden serve` has the details.")
        return refuse(request, 500, why)

    static = Mount("/static", StaticFiles(packages=[(__package__, "static")]))
    app = Starlette(
        routes=[*(route(*entry) for entry in ROUTES), static],
        exception_handlers={HTTPException: on_error, Exception: on_error},
    )
    return Guard(app, current_settings, refuse)


async def _body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY:
                raise HTTPException(413, say("The body is larger than 1 MB"))
    except ClientDisconnect:
        raise HTTPException(400, say("The body was cut off")) from None
    return bytes(body)
