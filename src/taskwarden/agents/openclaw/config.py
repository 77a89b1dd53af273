"""The [openclaw] table, and which OpenClaw this home belongs to."""

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from taskwarden.agents.openclaw.agent import PATHS, SELECTORS
from taskwarden.config.checker import Duration, Table
from taskwarden.config.settings import Settings
from taskwarden.store.memos import Memo

if TYPE_CHECKING:
    from taskwarden.agents.openclaw.client import Installation


class OpenClawSettings(Table, table="openclaw"):
    program: str = ""
    wake_requester: bool = True
    nudge: bool = False
    cancel: bool = False
    ledger_interval: Duration = 60
    idle_ledger_interval: Duration = 900
    announce_timeout: Duration = 600


class Binding(NamedTuple):
    """What `setup openclaw` found. A service manager starts the daemon without those variables."""

    program: str
    node_dir: str
    selectors: dict[str, str]
    workspaces: list[str]  # the default agent's comes first
    created: list[str]  # files that setup had to create, for removal to delete again


def binding_file(settings: Settings) -> str:
    return os.path.join(settings.home, "openclaw", "binding.json")


def memory_memo(host: str) -> Memo[dict[str, Any]]:
    """Holds an `OpenClawMemory`."""
    return Memo(f"openclaw {host}")


def binding(settings: Settings) -> Binding | None:
    try:
        with open(binding_file(settings), encoding="utf-8") as file:
            return Binding(**json.load(file))
    except (OSError, ValueError, TypeError):
        return None


def state_dir(settings: Settings, env: Mapping[str, str]) -> str:
    """Where OpenClaw keeps its files, by its own rules. Asking it would take seconds."""
    if named := env.get("OPENCLAW_STATE_DIR"):
        return settings.path(named)
    usual, own = _profile_dir(settings, env, ""), _profile_dir(settings, env, _profile(env))
    # `--profile` moves the state. The variable alone moves only the workspace, and some run it that way.
    shared = os.path.exists(f"{usual}/openclaw.json") and not os.path.exists(f"{own}/openclaw.json")
    return usual if shared else own


def _profile(env: Mapping[str, str]) -> str:
    name = env.get("OPENCLAW_PROFILE", "").strip()
    return "" if name.lower() == "default" else name


def _profile_dir(settings: Settings, env: Mapping[str, str], profile: str) -> str:
    home = settings.path(env.get("OPENCLAW_HOME") or "~")
    return os.path.join(home, f".openclaw-{profile}" if profile else ".openclaw")


def workspace(settings: Settings) -> str:
    """The default agent's workspace."""
    if kept := binding(settings):
        return kept.workspaces[0]
    env = settings.env
    above = env.get("OPENCLAW_STATE_DIR") or _profile_dir(settings, env, _profile(env))
    return settings.path(env.get("OPENCLAW_WORKSPACE_DIR") or os.path.join(above, "workspace"))


def installation(settings: Settings, *, bound: bool = True) -> "Installation | None":
    """The OpenClaw that was set up or, if none was or `bound` is off, the one that this environment names."""
    from shutil import which

    from taskwarden.agents.openclaw.client import Installation

    env, kept = dict(settings.env), binding(settings) if bound else None
    path = env.get("PATH", os.defpath)
    if kept:
        env = {name: value for name, value in env.items() if name not in SELECTORS} | kept.selectors
        env["PATH"] = os.pathsep.join(filter(None, (kept.node_dir, path)))
    for name in PATHS:  # relative to this folder, where the program will not run
        if env.get(name):
            env[name] = settings.path(env[name])
    if (profile := _profile(env)) and (own := state_dir(settings, env)) == _profile_dir(
        settings, env, profile
    ):
        # What `--profile` would set.
        env = {"OPENCLAW_GATEWAY_PORT": "19001"} | env if profile == "dev" else env
        env["OPENCLAW_STATE_DIR"] = own
    chosen = env.get("OPENCLAW_BIN") or settings.section(OpenClawSettings).program
    for name in [chosen] if chosen else [*([kept.program] if kept else []), "openclaw"]:
        if program := which(settings.path(name) if os.sep in name else name, path=path):
            return Installation(os.path.abspath(program), env)
    return None
