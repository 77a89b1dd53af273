"""Which route leads to a task's agent."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from taskwarden.agents.base import agents_with, ask_each
from taskwarden.config.settings import Settings
from taskwarden.core.errors import AsRefusal, Refusal
from taskwarden.core.links import Links, TaskLink
from taskwarden.core.task import Task
from taskwarden.core.wake.attempt import wake_state
from taskwarden.messages.words import say
from taskwarden.store.ledger import Ledger
from taskwarden.wake.names import TmuxLink, WakeLink

if TYPE_CHECKING:
    from taskwarden.agents.route import Route

MAX_VIA = 1000


def _named(settings: Settings, name: str) -> "Route | None":
    route: Route | None = settings.registry.route(name)
    return route


def forms(settings: Settings) -> str:
    """Each route as `--via` spells it. A plugin's broken one is left out; `doctor` names it."""
    found = []
    for name in (*agents_with(settings, "route"), *settings.registry.routes):
        with suppress(Refusal):
            if route := _named(settings, name):
                found.append(name + route.target)
    return ", ".join(found)


def parse(settings: Settings, via: str) -> "tuple[Route, str]":
    """The route and the target in what `--via` takes."""
    name, _, target = (part.strip() for part in via.partition(":"))
    if len(via) > MAX_VIA or not (route := _named(settings, name.lower().replace("_", "-"))):
        raise Refusal(
            say("{via!r} is not a route: use one of {routes}", via=via[:100], routes=forms(settings))
        )
    if (target and not route.target) or (not target and route.target.startswith(":")):
        raise Refusal(
            say("Write the route {via!r} as {name}{target}", via=via, name=route.name, target=route.target)
        )
    with AsRefusal(say("the route {name} failed", name=route.name)):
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
    return via or _found(ledger.settings, agent), agent


def _found(settings: Settings, task: Task) -> str:
    """The best route that the task's links show."""
    if (program := task.links.get(TaskLink.PROGRAM, "")) and program in agents_with(settings, "route"):
        return program
    return task.links.get(TaskLink.WOKEN_BY) or ("tmux" if TmuxLink.PANE in task.links else "")


def session_here(ledger: Ledger, env: Mapping[str, str]) -> Task | None:
    """The task of the agent session that runs this command."""
    found = ask_each(ledger.settings, lambda agent: agent.session_task(ledger, env))
    # One agent may have started the other, and passed its variables on.
    return max(found, key=lambda task: task.created_at, default=None)


def links_here(ledger: Ledger, task: Task, via: str) -> Links:
    """What this command's environment says about the way back to whoever runs it."""
    settings = ledger.settings
    if via:
        route, target = parse(settings, via)
        with AsRefusal(say("the route {name} failed", name=route.name)):
            if (links := route.links_when_chosen(task, settings.env, target)) is not None:
                return links
    if task.bound or TaskLink.SESSION_ID in task.links or TaskLink.WOKEN_BY in task.links:
        return {}
    if session := session_here(ledger, settings.env):
        return {WakeLink.SESSION_TASK: session.id}
    return next(iter(ask_each(settings, lambda agent: agent.links_back(settings.env))), {})
