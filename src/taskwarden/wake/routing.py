"""Which route leads to a task's agent."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from taskwarden.agents.base import agent_named, agents_with, all_agents
from taskwarden.agents.route import Route
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.core.links import Link, Links, TaskLink
from taskwarden.core.task import Task
from taskwarden.core.wake.attempt import wake_state
from taskwarden.registry import load
from taskwarden.store.ledger import Ledger

MAX_VIA = 1000


class WakeLink(Link):
    # A task that an agent opened under a name of its own is woken through its session's task.
    SESSION_TASK = "session_task"
    # Marks the tasks that wait for a process, so that one indexed query finds them.
    AWAITS_PROCESS = "awaits_process"


def _named(settings: Settings, name: str) -> Route | None:
    if agent := agent_named(settings, name):
        return agent.route()
    route: Route | None = load(path)(name) if (path := settings.registry.routes.get(name)) else None
    return route


def routes(settings: Settings) -> Iterator[Route]:
    """Best first, each imported as it is reached. A plugin's broken one is passed over; `doctor` names it."""
    for name in (*agents_with(settings, "route"), *settings.registry.routes):
        route = None
        with suppress(Refusal):
            route = _named(settings, name)
        if route:
            yield route


def forms(settings: Settings) -> str:
    return ", ".join(route.name + route.target for route in routes(settings))


def parse(settings: Settings, via: str) -> tuple[Route, str]:
    """The route and the target in what `--via` takes."""
    name, _, target = (part.strip() for part in via.partition(":"))
    if len(via) > MAX_VIA or not (route := _named(settings, name.lower().replace("_", "-"))):
        raise Refusal(f"{via[:100]!r} is not a route: use one of {forms(settings)}")
    if (target and not route.target) or (not target and route.target.startswith(":")):
        raise Refusal(f"Write the route {via!r} as {route.name}{route.target}")
    route.check_target(settings, target)
    return route, target


def spelled(settings: Settings, via: str) -> str:
    """A route as it is stored, or a Refusal. "auto" is no route: it is then found."""
    if via.strip().lower() in ("", "auto"):
        return ""
    route, target = parse(settings, via)
    return f"{route.name}:{target}" if target else route.name


def choose(ledger: Ledger, task: Task, via: str = "") -> tuple[str, Task]:
    """The route as `--via` spells it, or "" if there is none, and the task whose links it follows."""
    via = via or wake_state(task).via
    session = ledger.get(task.links[WakeLink.SESSION_TASK]) if WakeLink.SESSION_TASK in task.links else None
    agent = session if session and via in ("", session.links.get(TaskLink.PROGRAM)) else task
    return via or next((route.name for route in routes(ledger.settings) if route.reaches(agent)), ""), agent


def session_here(ledger: Ledger, env: Mapping[str, str]) -> Task | None:
    """The task of the agent session that runs this command."""
    found = (agent.session_task(ledger, env) for agent in all_agents(ledger.settings))
    # One agent may have started the other, and passed its variables on.
    return max(filter(None, found), key=lambda task: task.created_at, default=None)


def links_here(ledger: Ledger, task: Task, via: str) -> Links:
    """What this command's environment says about the way back to whoever runs it."""
    settings = ledger.settings
    if via:
        route, target = parse(settings, via)
        if (links := route.links_when_chosen(task, settings.env, target)) is not None:
            return links
    if task.bound or TaskLink.SESSION_ID in task.links or TaskLink.WOKEN_BY in task.links:
        return {}
    if session := session_here(ledger, settings.env):
        return {WakeLink.SESSION_TASK: session.id}
    return next(filter(None, (agent.links_back(settings.env) for agent in all_agents(settings))), {})
