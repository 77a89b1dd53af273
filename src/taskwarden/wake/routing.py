"""Which route leads to a task's agent."""

from collections.abc import Mapping
from importlib import import_module
from types import ModuleType

from taskwarden.core.task import Task
from taskwarden.core.wake.attempt import wake_state
from taskwarden.core.wake.recovery import RESUMING_ROUTES
from taskwarden.store.ledger import Ledger

# The routes that can be found from a task's links, best first.
_FOUND = ("claude-code", "codex", "openclaw", "tmux")
# A task that an agent opened under a name of its own is woken through its session's task.
SESSION_TASK = "session_task"
_SESSION_VARIABLES = {"CLAUDE_CODE_SESSION_ID": "claude", "CODEX_THREAD_ID": "codex"}


def module(name: str) -> ModuleType:
    return import_module(
        f"taskwarden.agents.{name.replace('-', '_')}.wake"
        if name in _FOUND[:3]
        else f"taskwarden.wake.routes.{name}"
    )


def choose(ledger: Ledger, task: Task, via: str = "") -> tuple[str, Task]:
    """The route as `--via` spells it, or "" if there is none, and the task whose links it follows."""
    via = via or wake_state(task).via
    session = ledger.get(task.links[SESSION_TASK]) if SESSION_TASK in task.links else None
    agent = session if session and via in ("", *RESUMING_ROUTES) else task
    return via or next((name for name in _FOUND if module(name).reaches(agent)), ""), agent


def session_here(ledger: Ledger, env: Mapping[str, str]) -> Task | None:
    """The task of the agent session that runs this command."""
    enclosing = ledger.get(env.get("TASKWARDEN_TASK", ""))
    found = []
    for variable, prefix in _SESSION_VARIABLES.items():
        if session := env.get(variable):
            hosted = enclosing and enclosing.links.get("session_id") == session
            found.append(enclosing if hosted else ledger.get(f"{prefix}-{session}"))
    # One agent may have started the other, and passed its variables on.
    return max(filter(None, found), key=lambda task: task.created_at, default=None)


def links_here(ledger: Ledger, task: Task, via: str) -> dict[str, str]:
    """What this command's environment says about the way back to whoever runs it."""
    env = ledger.settings.env
    name, _, target = via.partition(":")
    if name == "tmux":
        # The hooks know a session's pane better: Codex's shared server passes on that of another session.
        if not target and task.links.keys() & {"session_id", "tmux_pane"}:
            return {}
        return dict(module(name).server_links(env, target))
    if task.bound or task.links.keys() & {"session_id", "openclaw_session"}:
        return {}
    if session := session_here(ledger, env):
        return {SESSION_TASK: session.id}
    return dict(module("openclaw").links_here(env)) if "TASKWARDEN_REQUESTER" in env else {}
